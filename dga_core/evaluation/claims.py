"""The rules that turn a paper's claim and our measurements into a verdict. docs/verdicts.md explains them.

Every function takes the claim in words, with its unit. It also takes `section`, the place where the paper makes the
claim, and `primary`, which marks the paper's thesis.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.evaluation.intervals import Estimate, RowScores, holm_levels, one_more_repeat

NEGLIGIBLE_POINTS = 2
FEWEST_REPEATS = 10
FEWEST_GROUPS = 10


@dataclass(frozen=True)
class _Comparison:
    """What is needed to judge a comparison again at a stricter level."""

    difference: Estimate
    negligible: float
    either_way: bool = False  # Whether the claim is of an effect in any direction.
    n_candidates: int = 1  # How many differences this one was picked from.


@dataclass(frozen=True)
class Claim:
    """One claim of a paper, beside our measurement of it.

    Attributes
    ----------
    claim : str
        The claim in words, with its unit.
    reported : float or None
        The paper's number, if it gives one.
    ours, low, high : float or None
        Our mean, and the interval that the verdict rests on.
    verdict : str or None
        None for context, and for fewer than ten repeats.
    kind : {"score", "margin", "comparison", "no-effect", "context"}
    section : str
        Where the paper makes the claim.
    primary : bool
        Whether this is the paper's thesis.
    confidence : float or None
        The interval's level in per cent. It is above 95 after a correction for several comparisons.
    reach : float or None
        For a score or a margin, the per cent of our studies of the paper's size that reach its number.
    standard_error : float or None
        The sampling error of `ours`.
    note : str
        Why the claim cannot be tested, or which of several differences is shown.
    """

    claim: str
    reported: float | None = None
    ours: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: str | None = None
    kind: str = "context"
    section: str = ""
    primary: bool = False
    confidence: float | None = None
    reach: float | None = None
    standard_error: float | None = None
    note: str = ""
    _comparison: _Comparison | None = field(default=None, repr=False, compare=False)


def untestable(text: str, reported: float | None, reason: str, kind: str = "comparison", **about: Any) -> Claim:
    """A claim that our data cannot test, with the reason.

    Parameters
    ----------
    text : str
    reported : float or None
        The paper's number, if it gives one.
    reason : str
    kind : str, default "comparison"
    **about
        `section` and `primary`.

    Returns
    -------
    Claim
    """
    return Claim(text, reported, verdict="untestable", kind=kind, note=reason, **about)


def _with_verdict(claim: Claim, estimate: Estimate, verdict: str) -> Claim:
    """The claim with its verdict, if there is enough evidence for one."""
    if np.isnan(estimate.standard_error) or estimate.n_groups < FEWEST_GROUPS:
        reason = "this data lacks the rows or the labels for it"
        return untestable(claim.claim, claim.reported, reason, claim.kind, section=claim.section, primary=claim.primary)
    claim = replace(claim, ours=estimate.mean, standard_error=estimate.standard_error)
    if estimate.n_repeats < FEWEST_REPEATS:
        return replace(claim, low=None, high=None, confidence=None, note=f"a verdict needs {FEWEST_REPEATS} repeats")
    return replace(claim, verdict=verdict)


def _from_one_study(claim: Claim, reported: float, scores: Any, n_test: int | None, limits: Any) -> Claim:
    if isinstance(scores, RowScores):
        if n_test is None:
            raise InputError("Scores by row need n_test, the number of test rows behind the paper's number.")
        found = scores.one_study(n_test)
    else:
        found = one_more_repeat(scores, getattr(scores, "attrs", {}).get("share_of_rows", 0))
    low, high = np.clip([found.low, found.high], *limits).tolist()
    reach = 100 * float(np.mean(found.studies >= reported - 1e-9)) if len(found.studies) else None
    claim = replace(claim, reported=reported, low=low, high=high, confidence=95, reach=reach)
    return _with_verdict(claim, found.estimate, "consistent" if reported <= high else "not reproduced")


def score(text: str, reported: float, scores: Any, n_test: int | None = None, top: float = 100, **about: Any) -> Claim:
    """A score from the paper's one split: could a study of that size have reached it?

    Parameters
    ----------
    text : str
    reported : float
        The paper's score. Higher must be better.
    scores : RowScores or Series
        Our scores by row, such as `results.right(name)`, or one score for each repeat, such as
        `results.training_accuracy(name)`. The latter must come from as many rows as the paper's.
    n_test : int, optional
        The number of test rows behind the paper's score. Scores by row need it.
    top : float
        The highest score possible.

    Examples
    --------
    >>> score("Accuracy, %", 95, [70, 74, 71, 78, 72] * 2).verdict
    'not reproduced'
    """
    return _from_one_study(Claim(text, kind="score", **about), reported, scores, n_test, (0, top))


def margin(text: str, reported: float, differences: Any, n_test: int | None = None, **about: Any) -> Claim:
    """A lead from the paper's one split: could a study of that size have reached it?

    Parameters
    ----------
    text : str
    reported : float
        The paper's lead, in points.
    differences : RowScores or Series
        Such as `results.right(a) - results.right(b)`.
    n_test : int, optional
        The number of test rows behind the paper's lead. Differences by row need it.
    **about
        `section` and `primary`.

    Returns
    -------
    Claim
    """
    return _from_one_study(Claim(text, kind="margin", **about), reported, differences, n_test, (-np.inf, np.inf))


def _compared(claim: Claim, comparison: _Comparison, alpha: float = 0.05) -> Claim:
    alpha /= comparison.n_candidates
    low, high = comparison.difference.interval(alpha)
    small = -comparison.negligible <= low and high <= comparison.negligible
    large = low > comparison.negligible or high < -comparison.negligible
    if comparison.either_way:
        verdict = "reproduced" if large else "not reproduced" if small else "inconclusive"
    elif claim.kind == "no-effect":
        verdict = "reproduced" if small else "not reproduced" if large else "inconclusive"
    elif low > 0 or high < 0:
        verdict = "reproduced" if low > 0 else "not reproduced"
    else:
        verdict = "negligible" if small else "inconclusive"
    claim = replace(claim, low=low, high=high, confidence=100 * (1 - alpha), _comparison=comparison)
    return _with_verdict(claim, comparison.difference, verdict)


def beats(text: str, difference: Estimate, negligible: float = NEGLIGIBLE_POINTS, **about: Any) -> Claim:
    """One method beats another on average, or a trend holds: the paired difference lies above zero.

    Parameters
    ----------
    text : str
    difference : Estimate
        Such as `results.difference(a, b)`.
    negligible : float
        The size below which a difference does not matter. The default suits percentage points.

    Examples
    --------
    >>> beats("Beats KNN, points", Estimate(0.2, 0.5, 29, 30)).verdict
    'negligible'
    """
    return _compared(Claim(text, kind="comparison", **about), _Comparison(difference, negligible))


def beats_all(text: str, differences: Mapping[str, Estimate], **about: Any) -> Claim:
    """Every one of several differences lies above zero.

    The claim stands or falls with the weakest difference, which is the one shown. Its interval is widened by
    Bonferroni's method, because it was picked for being the weakest.

    Parameters
    ----------
    text : str
    differences : dict of Estimate
        By the name of the rival or of the class.
    **about
        `section` and `primary`.

    Returns
    -------
    Claim
    """

    def strength(name: str) -> float:
        return differences[name].mean / max(differences[name].standard_error, 1e-12)

    usable = [name for name, found in differences.items() if found.n_groups >= FEWEST_GROUPS and found.n_repeats]
    if not usable:
        return untestable(text, None, "this data lacks the rows or the labels for it", **about)
    weakest = min(usable, key=strength)
    claim = Claim(text, kind="comparison", note=f"weakest of {len(usable)}: {weakest}", **about)
    return _compared(claim, _Comparison(differences[weakest], NEGLIGIBLE_POINTS, n_candidates=len(usable)))


def no_effect(text: str, difference: Estimate, negligible: float = NEGLIGIBLE_POINTS, **about: Any) -> Claim:
    """A change makes no difference that matters.

    Parameters
    ----------
    text : str
    difference : Estimate
        Such as `results.difference(a, b)`.
    negligible : float
        The size below which a difference does not matter.
    **about
        `section` and `primary`.

    Returns
    -------
    Claim
    """
    return _compared(Claim(text, kind="no-effect", **about), _Comparison(difference, negligible))


def has_effect(text: str, difference: Estimate, negligible: float = NEGLIGIBLE_POINTS, **about: Any) -> Claim:
    """A change makes a difference that matters, in a direction that the paper does not give: `no_effect` reversed.

    Parameters
    ----------
    text : str
    difference : Estimate
        Such as `results.difference(a, b)`.
    negligible : float
        The size below which a difference does not matter.
    **about
        `section` and `primary`.

    Returns
    -------
    Claim
    """
    return _compared(Claim(text, kind="comparison", **about), _Comparison(difference, negligible, either_way=True))


def context(text: str, reported: float | None, values: Any, **about: Any) -> Claim:
    """A count or a baseline's score, with the lowest and the highest of our repeats. It gets no verdict.

    Parameters
    ----------
    text : str
    reported : float or None
        The paper's number, if it gives one.
    values : array or Series
        Our value in each repeat.
    **about
        `section` and `primary`.

    Returns
    -------
    Claim
    """
    values = pd.Series(values, dtype=float).dropna()
    if values.empty:
        return Claim(text, reported, note="this data lacks the rows or the labels for it", **about)
    return Claim(text, reported, values.mean(), values.min(), values.max(), standard_error=values.sem(), **about)


def _p_value(kind: str, comparison: _Comparison) -> float:
    """The level at which a comparison is just decided."""
    about_size = kind == "no-effect" or comparison.either_way
    boundary = np.copysign(comparison.negligible, comparison.difference.mean) if about_size else 0
    return comparison.difference.p_value(boundary) * comparison.n_candidates


def judged_together(claims: Sequence[Claim]) -> list[Claim]:
    """One paper's claims, with its secondary comparisons corrected by Holm's method.

    If no claim is marked as primary, the first one is.
    """
    claims = list(claims)
    if not any(claim.primary for claim in claims):
        claims[0] = replace(claims[0], primary=True)
    if sum(claim.primary for claim in claims) > 1 or len({claim.claim for claim in claims}) < len(claims):
        raise InputError("A paper has one primary claim, and no two of its claims have the same words.")
    family = {i: claim._comparison for i, claim in enumerate(claims) if claim._comparison and not claim.primary}
    levels = holm_levels([_p_value(claims[i].kind, comparison) for i, comparison in family.items()])
    for (i, comparison), level in zip(family.items(), levels):
        claims[i] = _compared(claims[i], comparison, level)
    return claims


def as_table(claims: Sequence[Claim]) -> pd.DataFrame:
    """A row for each claim, with the columns of claims.json."""
    columns = [column.name for column in fields(Claim) if not column.name.startswith("_")]
    numbers = ["reported", "ours", "low", "high", "confidence", "reach", "standard_error"]
    table = pd.DataFrame([[getattr(claim, column) for column in columns] for claim in claims], columns=columns)
    return table.astype(dict.fromkeys(numbers, float))
