from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dga_core.evaluation import claims
from dga_core.evaluation.intervals import Estimate, RepeatScores, RowScores, holm_levels
from tools.coverage import Design, simulate

SCORES = RepeatScores([70, 74, 71, 78, 72] * 2, 0)


def between(low, high, n_repeats=30):
    return Estimate((low + high) / 2, (high - low) / 2 / stats.t.ppf(0.975, 29), 29, n_repeats)


def fixed_rule(right, groups=None):
    """The scores of a method that needs no training: every repeat gives the same answers."""
    groups = np.arange(len(right)) if groups is None else groups
    return RowScores(np.tile(100.0 * np.array(right), (10, 1)), groups, np.ones(len(right)), 0.1)


def test_independent_repeats_get_students_intervals():
    plain, ours = stats.ttest_1samp(SCORES.values, 70), SCORES.estimate()
    assert ours.interval() == pytest.approx(tuple(plain.confidence_interval()))
    assert ours.p_value(70) == pytest.approx(plain.pvalue)
    # The variance is 80 / 9, and t for 9 degrees of freedom is 2.262.
    assert RepeatScores(SCORES.values, 0.2).estimate().high == pytest.approx(
        73 + 2.262 * np.sqrt(80 / 9 * 0.35), abs=0.01
    )
    assert SCORES.one_study().high == pytest.approx(73 + 2.262 * np.sqrt(80 / 9 * 1.1), abs=0.01)


def test_a_fixed_rule_gets_the_interval_of_its_rows_and_copies_add_nothing():
    right = np.arange(50) < 40
    expected = tuple(stats.ttest_1samp(100.0 * right, 0).confidence_interval())
    assert fixed_rule(right).estimate().interval() == pytest.approx(expected)
    assert fixed_rule(right.repeat(3), np.arange(50).repeat(3)).estimate().interval() == pytest.approx(expected)


def test_the_share_of_studies_that_reach_a_score_is_binomial():
    claim = claims.score("", 95, fixed_rule(np.arange(1000) < 800), n_test=20)
    assert claim.reach == pytest.approx(100 * stats.binom.sf(18, 20, 0.8), abs=1)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (claims.score("", 80, SCORES), "consistent"),
        (claims.score("", 81, SCORES), "not reproduced"),
        (claims.score("", 10, SCORES), "consistent"),
        (claims.score("", 90, RepeatScores(SCORES.values[:9], 0)), None),
        (claims.score("", 90, RepeatScores([np.nan] * 10, 0)), "untestable"),
        (claims.score("", 90, fixed_rule(np.arange(1000) < 800), 20), "consistent"),
        (claims.score("", 90, fixed_rule(np.arange(1000) < 800), 200), "not reproduced"),
        (claims.score("", 90, fixed_rule([0, 0, 0]), 20), "untestable"),
        (claims.margin("", 5, RepeatScores([-4, 4] * 5, 0)), "consistent"),
        (claims.margin("", 5, RepeatScores([-1, 1] * 5, 0)), "not reproduced"),
        (claims.beats("", between(0.1, 4)), "reproduced"),
        (claims.beats("", between(0.1, 4, n_repeats=2)), None),
        (claims.beats("", between(-0.1, 4)), "inconclusive"),
        (claims.beats("", between(-1.9, 1.9)), "negligible"),
        (claims.beats("", between(-1, -0.1)), "negligible"),
        (claims.beats("", between(-6, 1.9)), "negligible"),
        (claims.beats("", between(-4, -0.1)), "not reproduced"),
        (claims.beats_all("", {"a": between(0.1, 4), "b": between(0.1, 4), "c": between(0.1, 4)}), "reproduced"),
        (claims.beats_all("", {"a": between(-9, 5), "b": between(-0.5, 0.7)}), "negligible"),
        (claims.beats_all("", {"a": between(1, 4), "b": between(-4, -0.1)}), "negligible"),
        (claims.beats_all("", {"a": between(1, 4), "b": between(-4, -1)}), "not reproduced"),
        (claims.beats_all("", {"a": between(1, 4), "b": between(2, 4)}), "reproduced"),
        (claims.no_effect("", between(-1.9, 1.9)), "reproduced"),
        (claims.no_effect("", between(-2.1, 1.9)), "inconclusive"),
        (claims.no_effect("", between(2.1, 4)), "not reproduced"),
        (claims.has_effect("", between(-4, -2.1)), "reproduced"),
        (claims.has_effect("", between(0.1, 1.9)), "not reproduced"),
        (claims.context("", 12, SCORES), None),
    ],
)
def test_verdicts(claim, verdict):
    assert claim.verdict == verdict


@given(st.lists(st.floats(0, 0.1), min_size=1, max_size=8))
def test_holms_levels_reject_what_his_adjusted_p_values_reject(p):
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    if not np.isclose(adjusted, 0.05).any():
        assert ((p < holm_levels(p))[order] == (adjusted < 0.05)).all()


def test_bare_numbers_get_no_interval():
    for bare in ([70, 74] * 5, pd.Series([70, 74] * 5)):
        with pytest.raises(ValueError, match="RepeatScores"):
            claims.score("", 80, bare)


def test_a_withheld_verdict_stays_withheld():
    withheld = replace(claims.beats("rule-derived", between(5, 6)), verdict=None)
    assert claims.judged_together([withheld])[0].verdict is None


def test_only_secondary_comparisons_are_corrected():
    marginal = [
        claims.beats(name, between(0.1, 4), primary=name == "primary") for name in ("primary", "second", "third")
    ]
    judged = claims.judged_together([*marginal, claims.beats("clear", between(5, 6))])
    assert [claim.verdict for claim in judged] == ["reproduced", "inconclusive", "inconclusive", "reproduced"]
    assert [claim.confidence for claim in judged] == pytest.approx([95, 97.5, 97.5, 100 - 5 / 3])


def test_simulated_intervals_cover_and_true_claims_are_seldom_refuted():
    found = simulate(Design(400, 60, 30, n_draws=12), n_trials=60, n_studies=500)
    covers, refutes = found.xs("covers", level=1), found.xs("refutes", level=1)
    assert covers.mean() > 94 and covers.min() > 88  # Sixty trials leave each figure uncertain by 3 points.
    assert covers[["score", "margin"]].max() < 99 and refutes.max() < 6
