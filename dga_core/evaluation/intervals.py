"""95 % intervals from a score on each of several overlapping splits."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def _moments(values: Any) -> tuple[float, float, int]:
    values = np.asarray(values, dtype=float)
    values = values[~np.isnan(values)]
    return (
        values.mean() if len(values) else np.nan,
        values.std(ddof=1) if len(values) > 1 else np.nan,
        len(values),
    )


def _interval(values: Any, extra_variance: float, scale: float = 1) -> Estimate:
    mean, spread, n = _moments(values)
    half = stdtrit(n - 1, 0.975) * spread * np.sqrt(scale * extra_variance + 1 / max(n, 1))
    return Estimate(float(mean), float(mean - half), float(mean + half))


def mean_interval(values: Any, test_per_train: float) -> Estimate:
    """For the mean, widened because the training sets overlap (Nadeau & Bengio, 2003)."""
    return _interval(values, test_per_train)


def prediction_interval(values: Any, our_rows_per_theirs: float = 1) -> Estimate:
    """For the score of one more split. A test set larger than ours varies less, in proportion."""
    return _interval(values, 1, our_rows_per_theirs)


def p_value(differences: Any, test_per_train: float) -> float:
    """Two-sided, from the same corrected t statistic as `mean_interval`."""
    mean, spread, n = _moments(differences)
    if spread == 0:
        return float(mean == 0)
    return float(2 * stdtr(n - 1, -abs(mean) / (spread * np.sqrt(test_per_train + 1 / n))))
