"""Scores of predicted probabilities. `truth` holds labels, and `p` has a column for each of `classes`."""

import numpy as np
import pandas as pd
from sklearn.metrics import auc, average_precision_score, precision_recall_curve, roc_curve

_GRID = np.linspace(0, 1, 51)
PROBABILITY_FLOOR = 1e-4  # Several methods give exact zeros, one of which would make the log loss infinite.


def _one_hot(truth: np.ndarray, classes: list[str]) -> np.ndarray:
    return truth[:, None] == np.array(classes, dtype=object)


def log_loss_by_row(truth: np.ndarray, p: np.ndarray, classes: list[str]) -> np.ndarray:
    return -np.log(np.maximum(p[_one_hot(truth, classes)], PROBABILITY_FLOOR))


def log_loss(truth: np.ndarray, p: np.ndarray, classes: list[str]) -> float:
    return float(log_loss_by_row(truth, p, classes).mean())


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Over the recorded classes; an answer outside them is a miss, not a class of its own."""
    classes = list(set(truth))
    true, said = _one_hot(truth, classes), _one_hot(predicted, classes)
    return float(np.mean(2 * (true & said).sum(axis=0) / (true.sum(axis=0) + said.sum(axis=0))))


def roc(truth: np.ndarray, p: np.ndarray, classes: list[str]) -> pd.Series:
    """The micro-averaged true-positive rate at each 2 % of false positives, then the "area"; in per cent."""
    false, true, _ = roc_curve(_one_hot(truth, classes).ravel(), p.ravel())
    return 100 * pd.Series([*np.interp(_GRID, false, true), auc(false, true)], [*range(0, 101, 2), "area"])


def precision_recall(truth: np.ndarray, p: np.ndarray, classes: list[str]) -> pd.Series:
    """The best micro-averaged precision at each 2 % of recall or more, then the "area" (average precision)."""
    hits = _one_hot(truth, classes).ravel()
    precision, recall, _ = precision_recall_curve(hits, p.ravel())
    curve = [precision[recall >= level].max() for level in _GRID]
    return 100 * pd.Series([*curve, average_precision_score(hits, p.ravel())], [*range(0, 101, 2), "area"])


def roc_area_of_hits(hits: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The ROC area of a table of scores in per cent, as a mean over rows, so that it can be given an interval.

    `hits` marks the scores that should be high. Each row gets the area plus its own influence on it (DeLong, DeLong &
    Clarke-Pearson, 1988).
    """

    def share_below(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        among = np.sort(among)
        return (np.searchsorted(among, values, "left") + np.searchsorted(among, values, "right")) / (2 * len(among))

    well_ordered = np.where(hits, share_below(scores, scores[~hits]), 1 - share_below(scores, scores[hits]))
    area, n_alike = well_ordered[hits].mean(), np.where(hits, hits.sum(), (~hits).sum())
    return 100 * (area + len(hits) * ((well_ordered - area) / n_alike).sum(axis=1))


def roc_area_by_row(truth: np.ndarray, p: np.ndarray, classes: list[str]) -> np.ndarray:
    """The micro-averaged ROC area, as `roc_area_of_hits` gives it."""
    return roc_area_of_hits(_one_hot(truth, classes), p)


def precision_recall_area_by_row(truth: np.ndarray, p: np.ndarray, classes: list[str]) -> np.ndarray:
    """The micro-averaged average precision in per cent, as a mean over rows in the same way."""
    hits = _one_hot(truth, classes)
    thresholds = np.sort(p[hits])
    n_called = p.size - np.searchsorted(np.sort(p, axis=None), thresholds)
    precision = (len(thresholds) - np.searchsorted(thresholds, thresholds)) / n_called
    # A probability takes part in the precision at every threshold that it reaches.
    n_reached = np.searchsorted(thresholds, p, "right")
    raises, lowers = (np.r_[0, terms.cumsum()][n_reached] for terms in (1 / n_called, precision / n_called))
    own_precision = precision[np.searchsorted(thresholds, p[hits])]
    return 100 * (own_precision + (hits * raises - lowers).sum(axis=1))


def confidence_bins(confidence: np.ndarray, n_bins: int = 5) -> np.ndarray:
    """Each row's number among equally filled bins, from the least confident to the most."""
    rank = np.argsort(np.argsort(confidence.round(6), kind="stable"))
    return rank * min(n_bins, len(rank)) // len(rank)


def calibration_error(truth: np.ndarray, p: np.ndarray, classes: list[str]) -> float:
    """The mean gap, in points, between the top probability and the accuracy over five such bins."""
    confidence, right = 100 * p.max(axis=1), 100 * (np.array(classes)[p.argmax(axis=1)] == truth)
    return float(pd.Series(confidence - right).groupby(confidence_bins(confidence)).mean().abs().mean())
