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


def one_versus_one(
    kernel: np.ndarray, y: np.ndarray, C: float, train: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What an `SVC` fitted on the rows `train` predicts for the rows `test`, and which rows are its support vectors."""
    classes = np.flatnonzero(np.bincount(y[train]))
    if len(classes) == 1:
        return np.full(len(test), classes[0]), train
    solution = libsvm.solve(kernel.take(train, 0).take(train, 1), y[train], C, kernel="precomputed")
    support = train[solution.support]
    # sums[query, c, i] adds up the support vectors of class i under row c of the coefficients. In the SVM for the
    # classes i < j, LIBSVM keeps the coefficients of class i in row j - 1, and those of class j in row i.
    terms = kernel.take(test, 0).take(support, 1)[:, None] * solution.coefficients
    sums = terms @ (y[support][:, None] == classes)
    i, j = _pair_layout(len(classes))
    winners = np.where(sums[:, j - 1, i] + sums[:, i, j] + solution.intercepts > 0, i, j)
    votes = (winners[:, :, None] == np.arange(len(classes))).sum(axis=1)
    return classes[votes.argmax(axis=1)], support


def _errors(kernel: np.ndarray, y: np.ndarray, C: float, folds: list[Fold], difficulty: np.ndarray) -> Iterator[int]:
    """One cell's cross-validation errors, a few at a time. `difficulty` counts each fold's errors over all cells."""
    needs_fit = np.ones(len(folds), dtype=bool)
    if len(folds) > _MANY_FOLDS:
        rows = np.arange(len(y))
        predicted, support = one_versus_one(kernel, y, C, rows, rows)
        wrong, is_support = predicted != y, np.isin(rows, support)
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
        errors = int((one_versus_one(kernel, y, C, train, test)[0] != y[test]).sum())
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
