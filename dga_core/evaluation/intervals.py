"""Intervals for the two questions that a claim can ask, from repeated draws of one data set.

"Is it so on average?" is answered by `RowScores.estimate`, and "could one study of that size have given this
number?" by `RowScores.one_study`. tools/coverage.py measures how often each interval holds the truth.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import stdtr, stdtrit

from dga_core._utils.errors import InputError

_SIMULATED_STUDIES = 4000
# Most of what moves a difference between repeats is noise that averages out. Of 0, 1/4, 1/2 and 1, this is the
# smallest share of it to count as lasting that kept the simulated coverage at 94 % or more.
_PAIRED_TRAINING_WEIGHT = 0.25
# When most of a data set is trained on, few rows test each repeat, and their noise passes for the training rows'
# effect. Counting no larger share than this kept the simulated coverage at 95 % or more.
_LARGEST_SHARE_COUNTED = 0.25


@dataclass(frozen=True)
class Estimate:
    """A mean with its sampling error. `low` and `high` bound its 95 % interval."""

    mean: float
    standard_error: float
    degrees_of_freedom: float
    n_repeats: int
    n_groups: float = np.inf

    def interval(self, alpha: float = 0.05) -> tuple[float, float]:
        half_width = float(stdtrit(self.degrees_of_freedom, 1 - alpha / 2)) * self.standard_error
        return self.mean - half_width, self.mean + half_width

    @property
    def low(self) -> float:
        return self.interval()[0]

    @property
    def high(self) -> float:
        return self.interval()[1]

    def p_value(self, against: float = 0) -> float:
        """The two-sided p-value of the hypothesis that the true mean is `against`."""
        if self.standard_error == 0:
            return float(self.mean == against)
        return float(2 * stdtr(self.degrees_of_freedom, -abs(self.mean - against) / self.standard_error))


class StudyRange(NamedTuple):
    """The range that holds the result of 95 % of new studies, and the results of our own studies of that size."""

    estimate: Estimate
    low: float
    high: float
    studies: np.ndarray


UNKNOWN = Estimate(np.nan, np.nan, np.nan, 0)


@dataclass(frozen=True)
class RepeatScores:
    """One number for each repeat, such as a training accuracy or a count, measured on `share_of_rows` of the data set.

    Repeats that share one data set vary less than new data would, and however many there are, they cannot average
    out that data set's own luck. The intervals allow for this (Nadeau & Bengio, 2003), so they need the share.

    >>> round(RepeatScores([70, 74, 71, 78, 72], share_of_rows=0.2).estimate().high, 1)
    78.9
    """

    values: Any
    share_of_rows: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", np.asarray(self.values, dtype=float))

    def __sub__(self, other: RepeatScores) -> Self:
        return replace(
            self, values=self.values - other.values, share_of_rows=max(self.share_of_rows, other.share_of_rows)
        )

    def by_repeat(self) -> np.ndarray:
        return self.values

    def mean(self) -> float:
        return self.estimate().mean

    def estimate(self) -> Estimate:
        """The mean that the number would have over new data sets."""
        values = self.values[~np.isnan(self.values)]
        if len(values) < 2:
            return replace(UNKNOWN, mean=float(values[0])) if len(values) else UNKNOWN
        variance = values.var(ddof=1) * (1 / len(values) + self.share_of_rows / (1 - self.share_of_rows))
        return Estimate(float(values.mean()), float(np.sqrt(variance)), len(values) - 1, len(values))

    def one_study(self) -> StudyRange:
        """The range of the number in one more study of the same size, on new data."""
        values, estimate = self.values[~np.isnan(self.values)], self.estimate()
        between_studies = values.var(ddof=1) / (1 - self.share_of_rows) if len(values) > 1 else np.nan
        total = replace(estimate, standard_error=float(np.sqrt(estimate.standard_error**2 + between_studies)))
        return StudyRange(estimate, total.low, total.high, values)


@dataclass(frozen=True)
class RowScores:
    """A score for every test row in every repeat, such as 100 for a right answer and 0 for a wrong one.

    Subtracting one method's scores from another's gives their paired differences.
    """

    values: np.ndarray  # A line for each repeat and a column for each row; NaN where the repeat did not test the row.
    groups: np.ndarray  # Whole numbers. Groups are independent of each other, and their rows are not.
    weights: np.ndarray  # How much each row counts.
    training_share: float  # The share of the data set that one repeat trains on.
    paired: bool = False  # Whether these are differences between two methods.

    def __sub__(self, other: RowScores) -> Self:
        return replace(self, values=self.values - other.values, paired=True)

    def only(self, rows: Any) -> Self:
        """The scores of some of the rows, such as those of one class."""
        rows = np.asarray(rows, dtype=bool)
        return replace(self, values=self.values[:, rows], groups=self.groups[rows], weights=self.weights[rows])

    def where(self, counted: np.ndarray) -> Self:
        """The scores at those (repeat, row) places only."""
        return replace(self, values=np.where(counted, self.values, np.nan))

    def by_repeat(self) -> np.ndarray:
        """Each repeat's mean over its test rows; NaN if it had none."""
        return _weighted_mean(self.values, self.weights, axis=1)

    def estimate(self) -> Estimate:
        """The mean score that a method would have on new rows, averaged over new training sets of the same size.

        The variance allows for which rows the data set offers for testing, which it offers for training, the link
        between the two, and the limited number of repeats.
        """
        by_row = _weighted_mean(self.values, 1.0, axis=0)
        tested = ~np.isnan(by_row)
        means = self.by_repeat()
        n_repeats, n_groups = int((~np.isnan(means)).sum()), len(np.unique(self.groups[tested]))
        if n_repeats < 2 or n_groups < 2:
            return replace(UNKNOWN, mean=float(np.nanmean(means))) if n_repeats else UNKNOWN

        weights = self.weights[tested] / self.weights[tested].sum()
        by_group = np.bincount(self.groups[tested], weights * (by_row[tested] - weights @ by_row[tested]))
        from_test_rows = (by_group**2).sum() * n_groups / (n_groups - 1)

        # With each row's own difficulty taken out, what is left of a repeat's mean is due to its training rows.
        training_effects = _weighted_mean(self.values - by_row, self.weights, axis=1)
        share = min(self.training_share, _LARGEST_SHARE_COUNTED)
        overlap = (_PAIRED_TRAINING_WEIGHT if self.paired else 1) * share / (1 - share)
        from_repeats = np.nanvar(training_effects, ddof=1) * overlap + np.nanvar(means, ddof=1) / n_repeats
        # A row that is hard to predict also misleads as a training row, so the two effects tend to add up.
        used = ~np.isnan(means)
        from_repeats += max(0, -2 * np.cov(training_effects[used], (means - training_effects)[used])[0, 1])

        variance = from_test_rows + from_repeats
        # Satterthwaite's degrees of freedom, for a sum of two estimated variances.
        uncertainty = from_test_rows**2 / (n_groups - 1) + from_repeats**2 / (n_repeats - 1)
        degrees_of_freedom = variance**2 / uncertainty if uncertainty else n_repeats - 1
        return Estimate(float(np.nanmean(means)), float(np.sqrt(variance)), degrees_of_freedom, n_repeats, n_groups)

    def one_study(self, n_test: int) -> StudyRange:
        """The score of one study with a training set like ours and `n_test` test rows, all from a new sample.

        Each repeat's model is scored on many test sets of that size, drawn with replacement from its own test
        rows. The uncertainty of our mean is added to these scores, and the range is their central 95 %.
        """
        estimate, rng = self.estimate(), np.random.default_rng(0)
        if np.isnan(estimate.standard_error):
            return StudyRange(estimate, np.nan, np.nan, np.empty(0))
        repeats = [scores for scores in self.values if not np.isnan(scores).all()]
        n_sets = -(-_SIMULATED_STUDIES // len(repeats))
        studies = np.concatenate([self._small_test_sets(scores, n_test, n_sets, rng) for scores in repeats])
        our_error = estimate.standard_error * stdtrit(estimate.degrees_of_freedom, rng.random(len(studies)))
        low, high = np.quantile(studies + our_error, [0.025, 0.975])
        # A mean cannot lie outside the range of the scores that it is made of.
        low, high = np.clip([low, high], np.nanmin(self.values), np.nanmax(self.values))
        return StudyRange(estimate, float(low), float(high), studies)

    def _small_test_sets(self, scores: np.ndarray, n_test: int, n_sets: int, rng: np.random.Generator) -> np.ndarray:
        """The mean scores of `n_sets` test sets, each filled with whole groups until it has `n_test` rows."""
        tested = np.flatnonzero(~np.isnan(scores))
        rows = tested[np.argsort(self.groups[tested], kind="stable")]
        _, first, size = np.unique(self.groups[rows], return_index=True, return_counts=True)
        chance = np.add.reduceat(self.weights[rows], first) / size
        drawn = rng.choice(len(size), n_sets * n_test, p=chance / chance.sum())
        drawn = drawn[: np.searchsorted(size[drawn].cumsum(), n_sets * n_test) + 1]
        place_in_group = np.arange(size[drawn].sum()) - np.repeat(size[drawn].cumsum() - size[drawn], size[drawn])
        members = rows[np.repeat(first[drawn], size[drawn]) + place_in_group]
        return scores[members[: n_sets * n_test]].reshape(n_sets, n_test).mean(axis=1)


def checked_scores(scores: Any) -> RowScores | RepeatScores:
    """Bare numbers are refused: they do not say how much of the data they share, and their interval depends on it."""
    if not isinstance(scores, RowScores | RepeatScores):
        raise InputError(
            f"An interval cannot be computed from a {type(scores).__name__} alone. Give results.right(name), "
            "results.training_accuracy(name), results.each(...) or RepeatScores(values, share_of_rows)."
        )
    return scores


def _weighted_mean(values: np.ndarray, weights: Any, axis: int) -> np.ndarray:
    """The mean of the entries that are not NaN, and NaN where there is none."""
    total = (~np.isnan(values) * weights).sum(axis=axis)
    return np.nansum(values * weights, axis=axis) / np.where(total > 0, total, np.nan)


def holm_levels(p_values: Any, alpha: float = 0.05) -> np.ndarray:
    """The significance level at which Holm's method tests each hypothesis.

    The smallest of m p-values is tested at alpha / m, the next at alpha / (m - 1), and so on. From the first test
    that fails, the level stays where it is. An interval at its level therefore leaves out the tested value exactly
    when Holm's method rejects that value.

    >>> holm_levels([0.04, 0.001, 0.5]).round(4).tolist()
    [0.025, 0.0167, 0.025]
    """
    levels, remaining = np.empty(len(p_values)), len(p_values)
    for test in np.argsort(p_values, kind="stable"):
        levels[test] = alpha / remaining
        remaining -= p_values[test] < levels[test]
    return levels
