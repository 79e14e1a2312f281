"""Scores of predicted probabilities. `truth` holds labels, and `p` has a column for each of `classes`."""

import numpy as np
import pandas as pd
from sklearn.metrics import auc, average_precision_score, precision_recall_curve, roc_curve

_GRID = np.linspace(0, 1, 51)
PROBABILITY_FLOOR = 1e-4  # Several methods give exact zeros, one of which would make the log loss infinite.


def _one_hot(truth: np.ndarray, classes: list[str]) -> np.ndarray:
    return truth[:, None] == np.array(classes, dtype=object)


def log_loss(truth: np.ndarray, p: np.ndarray, classes: list[str]) -> float:
    return float(-np.log(np.maximum(p[_one_hot(truth, classes)], PROBABILITY_FLOOR)).mean())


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


def reliability(truth: np.ndarray, p: np.ndarray, classes: list[str], n_bins: int = 5) -> pd.Series:
    """Confidence against accuracy, in per cent, in equally filled bins of the top probability."""
    confidence, right = 100 * p.max(axis=1), 100 * (np.array(classes)[p.argmax(axis=1)] == truth)
    bins = np.array_split(np.argsort(confidence.round(6), kind="stable"), min(n_bins, len(truth)))
    means = [{"confidence": confidence[rows].mean(), "accuracy": right[rows].mean()} for rows in bins]
    return pd.DataFrame(means).unstack()


def calibration_error(truth: np.ndarray, p: np.ndarray, classes: list[str]) -> float:
    """The mean gap between confidence and accuracy over those bins, in points."""
    bins = reliability(truth, p, classes)
    return float((bins["confidence"] - bins["accuracy"]).abs().mean())
