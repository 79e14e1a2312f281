"""The one rule that turns a paper's claim and our measurements into a verdict."""

from typing import Any, NamedTuple

import numpy as np

from dga_core.evaluation.intervals import Estimate, prediction_interval

NO_EFFECT_POINTS = 2


class Claim(NamedTuple):
    claim: str
    reported: float | None
    ours: float | None
    low: float | None
    high: float | None
    verdict: str | None


def untestable(text: str, reported: float | None, reason: str) -> Claim:
    return Claim(f"{text} [{reason}]", reported, None, None, None, "untestable")


def _judged(text: str, reported: float | None, ours: Estimate, verdict: str | None) -> Claim:
    if np.isnan(ours.high):
        return untestable(text, reported, "this data lacks the rows or the labels for it")
    return Claim(text, reported, *ours, verdict)


def _against(ours: Estimate, threshold: float) -> str:
    return "reproduced" if ours.low > threshold else "not reproduced" if ours.high < threshold else "inconclusive"


def score(text: str, reported: float, values: Any, rows: tuple[float, float] = (1, 1), top: float = 100) -> Claim:
    """A score from one split, higher being better, up to `top`. `rows`: our test set's size and the paper's."""
    ours = Estimate(*np.clip(prediction_interval(values, rows[0] / rows[1]), 0, top).tolist())
    return _judged(text, reported, ours, "consistent" if reported <= ours.high else "not reproduced")


def beats(text: str, difference: Estimate) -> Claim:
    """One method beats another, or a trend holds: the paired difference lies above zero."""
    return _judged(text, None, difference, _against(difference, 0))


def margin(text: str, reported: float, difference: Estimate) -> Claim:
    """One method beats another by so much: the paired difference lies above that margin."""
    return _judged(text, reported, difference, _against(difference, reported))


def no_effect(text: str, difference: Estimate) -> Claim:
    inside = difference.low >= -NO_EFFECT_POINTS and difference.high <= NO_EFFECT_POINTS
    outside = difference.low > NO_EFFECT_POINTS or difference.high < -NO_EFFECT_POINTS
    return _judged(text, None, difference, "reproduced" if inside else "not reproduced" if outside else "inconclusive")


def context(text: str, reported: float | None, values: Any, top: float = 100) -> Claim:
    """A count or a baseline's score, beside our range for one split. It gets no verdict."""
    return _judged(text, reported, Estimate(*np.clip(prediction_interval(values), 0, top).tolist()), None)
