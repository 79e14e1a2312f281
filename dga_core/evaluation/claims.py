"""The rules that turn a paper's claim and our measurements into a verdict. docs/verdicts.md explains them.

Every function takes the claim in words, with its unit, and `reported`, the paper's number, where it needs one. Each
also takes `section`, the place where the paper makes the claim; `primary`, which marks the paper's thesis; and
`headline`, which puts a further claim into the README.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.evaluation.intervals import Estimate, RepeatScores, RowScores, checked_scores, holm_levels

NEGLIGIBLE_POINTS = 2
FEWEST_REPEATS = 10
FEWEST_GROUPS = 10
_LACKING = "this data lacks the rows or the labels for it"

MEANINGS = {
    "reproduced": "What the paper claims holds on average on our data.",
    "not reproduced": "Our data contradicts the claim, or a study of the paper's size would not reach its number.",
    "negligible": f"Any gain is too small to matter: under {NEGLIGIBLE_POINTS} points of accuracy.",
    "inconclusive": "Our interval is too wide to decide.",
    "consistent": "One study of the paper's size could reach its number, if only by luck.",
    "untestable": "Our data cannot test the claim.",
}


@dataclass(frozen=True)
class _Comparison:
    """What is needed to judge a comparison again at a stricter level."""

    differences: Mapping[str, Estimate]  # Several, for a claim to beat every rival.
    negligible: float
    either_way: bool = False  # Whether the claim is of an effect in any direction.


@dataclass(frozen=True)
class Claim:
    """One claim of a paper, beside our measurement of it. docs/verdicts.md describes the fields."""

    claim: str
    reported: float | None = None
    ours: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: str | None = None
    kind: str = "context"
    section: str = ""
    primary: bool = False
    headline: bool = False
    confidence: float | None = None
    reach: float | None = None
    standard_error: float | None = None
    note: str = ""
    _comparison: _Comparison | None = field(default=None, repr=False, compare=False)


def untestable(text: str, reported: float | None, reason: str, kind: str = "comparison", **about: Any) -> Claim:
    """A claim that our data cannot test, with the reason."""
    return Claim(text, reported, verdict="untestable", kind=kind, note=reason, **about)


def _has_evidence(estimate: Estimate) -> bool:
    return not np.isnan(estimate.standard_error) and estimate.n_groups >= FEWEST_GROUPS


def _with_verdict(claim: Claim, estimate: Estimate, verdict: str) -> Claim:
    """The claim with its verdict, if there is enough evidence for one."""
    no_interval = replace(claim, low=None, high=None, confidence=None, _comparison=None)
    if not _has_evidence(estimate):
        return replace(no_interval, reach=None, verdict="untestable", note=_LACKING)
    measured: dict[str, Any] = {"ours": estimate.mean, "standard_error": estimate.standard_error}
    if estimate.n_repeats < FEWEST_REPEATS:
        return replace(no_interval, **measured, note=f"a verdict needs {FEWEST_REPEATS} repeats")
    return replace(claim, **measured, verdict=verdict)


def _from_one_study(claim: Claim, reported: float, scores: Any, n_test: int | None, limits: Any) -> Claim:
    scores = checked_scores(scores)
    if isinstance(scores, RepeatScores):
        found = scores.one_study()
    elif n_test is None:
        raise InputError("Scores by row need n_test, the number of test rows behind the paper's number.")
    else:
        found = scores.one_study(n_test)
    low, high = np.clip([found.low, found.high], *limits).tolist()
    reach = 100 * float(np.mean(found.studies >= reported - 1e-9)) if len(found.studies) else None
    claim = replace(claim, reported=reported, low=low, high=high, confidence=95, reach=reach)
    return _with_verdict(claim, found.estimate, "consistent" if reported <= high else "not reproduced")


def score(
    text: str,
    reported: float,
    scores: RowScores | RepeatScores,
    n_test: int | None = None,
    top: float = 100,
    **about: Any,
) -> Claim:
    """A score from the paper's one split of `n_test` rows: could a study of that size have reached it?

    Higher must be better, and `top` is the highest score possible. `scores` are ours by row, such as
    `results.right(name)`, or by repeat, such as `results.training_accuracy(name)`. The latter need no `n_test`, and
    must come from as many rows as the paper's.

    >>> score("Accuracy, %", 95, RepeatScores([70, 74, 71, 78, 72] * 2, 0.2)).verdict
    'not reproduced'
    """
    return _from_one_study(Claim(text, kind="score", **about), reported, scores, n_test, (0, top))


def margin(
    text: str, reported: float, differences: RowScores | RepeatScores, n_test: int | None = None, **about: Any
) -> Claim:
    """As `score`, for a lead in points, such as `results.right(a) - results.right(b)`."""
    return _from_one_study(Claim(text, kind="margin", **about), reported, differences, n_test, (-100, 100))


def _verdict_on_lead(mean: float, low: float, high: float, negligible: float) -> str:
    if low > 0:
        return "reproduced"
    if high < 0 and mean <= -negligible:
        return "not reproduced"
    return "negligible" if high < negligible else "inconclusive"


def _verdict_on_size(low: float, high: float, negligible: float, claimed_large: bool) -> str:
    small, large = -negligible <= low and high <= negligible, low > negligible or high < -negligible
    if not (small or large):
        return "inconclusive"
    return "reproduced" if large == claimed_large else "not reproduced"


def _weakest(comparison: _Comparison, alpha: float) -> tuple[str, float]:
    """The difference that a claim to beat every rival stands or falls with, and the level of its interval.

    A win needs every interval above zero, so their number gives it no extra chance. A single difference can defeat
    the claim, though, and their number does give that more chances, which Bonferroni's method takes back.
    """
    differences = comparison.differences
    if not all(found.interval(alpha)[0] > 0 for found in differences.values()):
        alpha /= len(differences)

    def strength(name: str) -> tuple[int, float]:
        found = differences[name]
        verdict = _verdict_on_lead(found.mean, *found.interval(alpha), comparison.negligible)
        rank = ["not reproduced", "negligible", "inconclusive", "reproduced"].index(verdict)
        return rank, found.mean / max(found.standard_error, 1e-12)

    return min(differences, key=strength), alpha


def _compared(claim: Claim, comparison: _Comparison, alpha: float = 0.05) -> Claim:
    name, alpha = _weakest(comparison, alpha)
    difference = comparison.differences[name]
    low, high = difference.interval(alpha)
    if claim.kind == "no-effect" or comparison.either_way:
        verdict = _verdict_on_size(low, high, comparison.negligible, comparison.either_way)
    else:
        verdict = _verdict_on_lead(difference.mean, low, high, comparison.negligible)
    note = f"weakest of {len(comparison.differences)}: {name}" if name else claim.note
    claim = replace(claim, low=low, high=high, confidence=100 * (1 - alpha), note=note, _comparison=comparison)
    return _with_verdict(claim, difference, verdict)


def beats(text: str, difference: Estimate, negligible: float = NEGLIGIBLE_POINTS, **about: Any) -> Claim:
    """One method beats another on average, or a trend holds: `results.difference(a, b)` lies above zero.

    `negligible` is the size below which a difference does not matter. The default suits percentage points.

    >>> beats("Beats KNN, points", Estimate(0.2, 0.5, 29, 30)).verdict
    'negligible'
    """
    return _compared(Claim(text, kind="comparison", **about), _Comparison({"": difference}, negligible))


def beats_all(text: str, differences: Mapping[str, Estimate], **about: Any) -> Claim:
    """Every one of several differences, named for a rival or a class, lies above zero. The weakest is shown."""
    usable = {name: found for name, found in differences.items() if _has_evidence(found)}
    if not usable:
        return untestable(text, None, _LACKING, **about)
    return _compared(Claim(text, kind="comparison", **about), _Comparison(usable, NEGLIGIBLE_POINTS))


def no_effect(text: str, difference: Estimate, negligible: float = NEGLIGIBLE_POINTS, **about: Any) -> Claim:
    """A change makes no difference that matters."""
    return _compared(Claim(text, kind="no-effect", **about), _Comparison({"": difference}, negligible))


def has_effect(text: str, difference: Estimate, negligible: float = NEGLIGIBLE_POINTS, **about: Any) -> Claim:
    """A change makes a difference that matters, in a direction that the paper does not give: `no_effect` reversed."""
    comparison = _Comparison({"": difference}, negligible, either_way=True)
    return _compared(Claim(text, kind="comparison", **about), comparison)


def context(text: str, reported: float | None, values: Any, **about: Any) -> Claim:
    """A count or a baseline's score, with the lowest and the highest of our repeats. It gets no verdict."""
    by_repeat = values.by_repeat() if isinstance(values, RowScores | RepeatScores) else values
    found = pd.Series(by_repeat, dtype=float).dropna()
    if found.empty:
        return Claim(text, reported, note=_LACKING, **about)
    return Claim(text, reported, found.mean(), found.min(), found.max(), standard_error=found.sem(), **about)


def _p_value(kind: str, comparison: _Comparison) -> float:
    """The level at which a comparison is just decided."""
    differences = list(comparison.differences.values())
    if kind == "no-effect" or comparison.either_way:
        return differences[0].p_value(np.copysign(comparison.negligible, differences[0].mean))
    if behind := [found for found in differences if found.mean <= 0]:
        return min(found.p_value() for found in behind) * len(differences)
    return max(found.p_value() for found in differences)


def judged_together(claims: Sequence[Claim]) -> list[Claim]:
    """These claims, with the comparisons among them corrected by Holm's method.

    The primary claim is not corrected, and a claim whose verdict was withheld stays without one.
    """
    claims = list(claims)
    if sum(claim.primary for claim in claims) > 1 or len({claim.claim for claim in claims}) < len(claims):
        raise InputError("A paper has one primary claim, and no two of its claims have the same words.")
    family = {i: one._comparison for i, one in enumerate(claims) if one._comparison and one.verdict and not one.primary}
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


def verdict_in_words(verdict: str | None, reach: float | None) -> str:
    """`consistent` says only that luck could explain a number, so it never stands without saying how much luck.

    >>> verdict_in_words("consistent", 3.2)
    'consistent (3 % of our studies reach it)'
    """
    if verdict != "consistent" or reach is None:
        return verdict if isinstance(verdict, str) else ""
    return f"consistent ({'under 1' if reach < 1 else f'{reach:.0f}'} % of our studies reach it)"
