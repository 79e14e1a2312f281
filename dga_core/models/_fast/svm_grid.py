"""Grid search for a one-versus-one RBF SVM, without the refits that cannot change its outcome."""

import heapq
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

from dga_core._utils.folds import Fold
from dga_core.models._fast import libsvm
from dga_core.models._fast.kernel import rbf, squared_distances

_MANY_FOLDS = 10  # With more folds than this, one extra fit on all rows saves more than it costs.


@cache
def _pair_layout(n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The first and the second class of each pair, in LIBSVM's order."""
    first, second = np.triu_indices(n_classes, 1)
    return first, second


class _OneVersusOne:
    """An SVM for each pair of the classes that the rows `train` hold, as an `SVC` fits them."""

    def __init__(self, kernel: np.ndarray, y: np.ndarray, C: float, train: np.ndarray) -> None:
        self.kernel, self.y, self.C = kernel, y, C
        self.classes = np.flatnonzero(np.bincount(y[train]))
        self.first, self.second = _pair_layout(len(self.classes))
        solution = libsvm.solve(kernel.take(train, 0).take(train, 1), y[train], C, kernel="precomputed")
        self.intercepts, support = solution.intercepts, train[solution.support]
        # In the SVM for the classes i < j, LIBSVM keeps the coefficients of class i in row j - 1, and those of
        # class j in row i. Here each SVM gets a column, and each row of the kernel a row.
        i, j, own = self.first, self.second, np.searchsorted(self.classes, y[support])[:, None]
        self.coefficients = np.zeros((len(y), len(i)))
        self.coefficients[support] = (own == i) * solution.coefficients[j - 1].T + (own == j) * solution.coefficients[
            i
        ].T

    def decide(self, rows: np.ndarray) -> np.ndarray:
        return self.kernel.take(rows, 0) @ self.coefficients + self.intercepts

    def vote(self, decisions: np.ndarray) -> np.ndarray:
        winners = np.where(decisions > 0, self.first, self.second)
        return self.classes[(winners[:, :, None] == np.arange(len(self.classes))).sum(axis=1).argmax(axis=1)]

    def decide_without(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """The decision values on `test` of a fit to `train` alone. Only SVMs with a support vector in `test` change."""
        decisions, labels = self.decide(test), self.y[train]
        for pair in np.flatnonzero(self.coefficients[test].any(axis=0)):
            first, second = labels == self.classes[self.first[pair]], labels == self.classes[self.second[pair]]
            if not (first.any() and second.any()):  # A class with no rows left loses all its votes.
                decisions[:, pair] = first.any()
                continue
            rows = train[first | second]
            solution = libsvm.solve(self.kernel.take(rows, 0).take(rows, 1), self.y[rows], self.C, kernel="precomputed")
            k = self.kernel.take(test, 0).take(rows[solution.support], 1)
            decisions[:, pair] = k @ solution.coefficients[0] + solution.intercepts[0]
        return decisions


def one_versus_one(kernel: np.ndarray, y: np.ndarray, C: float, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """What an `SVC` fitted on the rows `train` predicts for the rows `test`."""
    if np.ptp(y[train]) == 0:
        return np.full(len(test), y[train[0]])
    svms = _OneVersusOne(kernel, y, C, train)
    return svms.vote(svms.decide(test))


def _errors(kernel: np.ndarray, y: np.ndarray, C: float, folds: list[Fold], difficulty: np.ndarray) -> Iterator[int]:
    """One cell's cross-validation errors, a few at a time. `difficulty` counts each fold's errors over all cells."""
    needs_fit, whole = np.ones(len(folds), dtype=bool), None
    if len(folds) > _MANY_FOLDS and np.ptp(y) > 0:
        rows = np.arange(len(y))
        whole = _OneVersusOne(kernel, y, C, rows)
        wrong, is_support = whole.vote(whole.decide(rows)) != y, whole.coefficients.any(axis=1)
        fold_of = np.full(len(y), len(folds))
        for fold, (_, test) in enumerate(folds):
            fold_of[test] = fold
        size, n_wrong, n_support = (np.bincount(fold_of, w, len(folds) + 1)[:-1] for w in (None, wrong, is_support))
        # Leaving out rows that are no support vectors does not change the SVM. And a single row that is
        # misclassified when it is trained on is also misclassified when it is left out.
        needs_fit = (n_support > 0) & ~((size == 1) & (n_wrong == 1))
        yield int(n_wrong[~needs_fit].sum())
    while needs_fit.any():
        fold = int(np.where(needs_fit, difficulty, -1).argmax())  # Hard folds first, so that poor cells drop out soon.
        train, test = folds[fold]
        predicted = (
            whole.vote(whole.decide_without(train, test)) if whole else one_versus_one(kernel, y, C, train, test)
        )
        errors = int((predicted != y[test]).sum())
        needs_fit[fold] = False
        difficulty[fold] += errors
        yield errors


def best_cell(
    X: np.ndarray, y: np.ndarray, C_grid: Sequence[float], gamma_grid: Sequence[float], folds: list[Fold]
) -> tuple[float, float, float]:
    """(C, gamma, accuracy) of the cell with the fewest errors. A tie goes to the earlier C, then the earlier gamma.

    Only the cell with the fewest errors so far is worked on. Errors can only add up, so the first cell to finish all
    its folds is the best.
    """
    distances = squared_distances(X, X)
    kernels = {gamma: rbf(distances, gamma) for gamma in gamma_grid}
    cells, difficulty = list(product(C_grid, gamma_grid)), np.zeros(len(folds), dtype=int)
    remaining = [_errors(kernels[gamma], y, C, folds, difficulty) for C, gamma in cells]
    queue = [(0, cell) for cell in range(len(cells))]  # A heap of (errors so far, cell).
    while True:
        errors, cell = queue[0]
        more = next(remaining[cell], None)
        if more is None:
            return *cells[cell], 1 - errors / len(y)
        heapq.heapreplace(queue, (errors + more, cell))
