"""Finding the stretches of a file in which a defect explains the rows better than soundness does."""

from typing import NamedTuple

import numpy as np

_LONG_GAP = 30  # Rows.


class Stretch(NamedTuple):
    rows: np.ndarray  # Consecutive positions.
    defect: int  # The column of the evidence that won.


def best_stretches(evidence: np.ndarray, cost: float | np.ndarray) -> list[Stretch]:
    """The stretches that do not overlap and together gain the most evidence, when each one has to pay `cost`.

    This is Viterbi's algorithm, and takes time in proportion to the number of rows.

    Parameters
    ----------
    evidence : ndarray of shape (n_rows, n_defects)
        For each row, the log likelihood ratio of each defect against a sound row.
    cost : float or ndarray of shape (n_defects,)
        The evidence that a stretch needs before it is reported.

    Examples
    --------
    >>> [found.rows.tolist() for found in best_stretches(np.array([[-1, 3, -1, 3, -9, 3]]).T, cost=4)]
    [[1, 2, 3]]
    """
    # `gain` and `start` describe the best account of the rows so far that ends inside a stretch of each defect.
    gain, start = np.full(evidence.shape[1], -np.inf), np.zeros(evidence.shape[1], dtype=int)
    best, ending_at = 0.0, {}
    for row, values in enumerate(evidence):
        start[gain <= best - cost] = row
        gain = np.maximum(gain, best - cost) + values
        if gain[defect := int(gain.argmax())] > best:
            best, ending_at[row] = gain[defect], (start[defect], defect)

    found: list[Stretch] = []
    for last, (first, defect) in reversed(ending_at.items()):
        if not found or last < found[-1].rows[0]:
            found.append(Stretch(np.arange(first, last + 1), defect))
    return found[::-1]


def trimmed(stretch: Stretch, evidence: np.ndarray, least: float) -> Stretch:
    """The stretch without any weak end that only a long run of uninformative rows joins to it.

    Such a run costs nothing to cross, so a stretch would otherwise reach any lucky rows on its far side.
    """
    evidence = evidence[:, stretch.defect]
    informative = stretch.rows[evidence[stretch.rows] != 0]
    pieces = np.split(informative, np.flatnonzero(np.diff(informative) > _LONG_GAP) + 1)
    strong = [piece for piece in pieces if evidence[piece].sum() >= least] or pieces
    return Stretch(np.arange(strong[0][0], strong[-1][-1] + 1), stretch.defect)
