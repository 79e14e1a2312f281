"""Exact grid search for a one-versus-one RBF SVM, without the refits that cannot change its outcome."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from dga_core._utils.folds import Fold
from dga_core.models._fast.kernel import one_versus_one_votes, rbf, squared_distances


def _errors(gram: np.ndarray, y: np.ndarray, C: float, folds: list[Fold], missed: np.ndarray) -> Iterator[int]:
    """One cell's cross-validation errors, in instalments. `missed` counts errors by fold over all cells."""
    waiting = np.ones(len(folds), dtype=bool)
    if len(folds) > 10:  # One fit on all rows then settles many folds.
        rows = np.arange(len(y))
        votes, support = one_versus_one_votes(gram, y, C, rows, rows)
        wrong, is_support = votes != y, np.isin(rows, support)
        # Leaving out rows that support nothing changes nothing; a row missed when seen is missed when unseen.
        waiting[:] = [is_support[test].any() and not (len(test) == 1 and wrong[test[0]]) for _, test in folds]
        yield sum(int(wrong[test].sum()) for (_, test), refit in zip(folds, waiting) if not refit)
    while waiting.any():
        fold = np.where(waiting, missed, -1).argmax()  # Hard folds first, so that poor cells drop out soon.
        train, test = folds[fold]
        errors = int((one_versus_one_votes(gram, y, C, train, test)[0] != y[test]).sum())
        waiting[fold] = False
        missed[fold] += errors
        yield errors


def best_cell(
    X: np.ndarray, y: np.ndarray, C_grid: Sequence[float], gamma_grid: Sequence[float], folds: list[Fold]
) -> tuple[float, float, float]:
    """(C, gamma, accuracy) of the cell with the fewest errors; a tie goes to the earlier C, then gamma.

    Only the cell with the fewest errors so far is advanced, so the first to finish is the best.
    """
    distances = squared_distances(X, X)
    grams = {gamma: rbf(distances, gamma) for gamma in gamma_grid}
    cells, missed = list(product(C_grid, gamma_grid)), np.zeros(len(folds), dtype=int)
    instalments = [_errors(grams[gamma], y, C, folds, missed) for C, gamma in cells]
    heap = [(0, cell) for cell in range(len(cells))]
    while (more := next(instalments[heap[0][1]], None)) is not None:
        heapq.heapreplace(heap, (heap[0][0] + more, heap[0][1]))
    errors, cell = heap[0]
    return *cells[cell], 1 - errors / len(y)
