from decimal import ROUND_DOWN, ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal
from math import comb

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from dga_core import check_claim, checking
from dga_core._utils.errors import InputError
from dga_core.cli import main

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module", autouse=True)
def leaderboard():
    best = checking._our_best()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checking, "_our_best", lambda: best)  # Read once, not for each example.
        yield best


def at_least(k, n, p):
    return sum(comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(k, n + 1))


def printed(correct, n, decimals, rounding=ROUND_HALF_UP):
    return str((Decimal(100 * correct) / n).quantize(Decimal(10) ** -decimals, rounding))


@st.composite
def studies(draw):
    n = draw(st.integers(2, 90))
    correct = draw(st.integers(1, n))
    return n, correct, draw(st.integers(0, correct))


@quick
@given(st.integers(1, 150), st.integers(101, 10_000), st.integers(0, 2))
def test_a_percentage_is_possible_exactly_if_some_count_prints_as_it(n, hundredths, decimals):
    text = printed(hundredths + 100 * (hundredths < 200), 10_000, decimals)
    ways = (ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_DOWN)
    counts = {k for k in range(n + 1) for way in ways if printed(k, n, decimals, way) == text}
    found = check_claim(text, n)
    assert found["possible"] == bool(counts) and (not counts or found["correct"] in counts)


@quick
@given(studies())
def test_the_interval_and_the_reach_are_binomial_tails(leaderboard, study):
    n, correct, _ = study
    found = check_claim(100 * correct / n, n)
    assert found["possible"] and found["correct"] == correct
    assert at_least(correct, n, found["low"] / 100) == pytest.approx(0.025)
    assert (
        found["high"] == 100 if correct == n else at_least(correct + 1, n, found["high"] / 100) == pytest.approx(0.975)
    )
    assert found["reach"] == pytest.approx(100 * at_least(correct, n, leaderboard["accuracy"] / 100))


@quick
@given(studies())
def test_the_p_values_bound_every_table_that_the_two_scores_allow(study):
    n, correct, rival = study
    margin = Decimal(printed(correct, n, 1)) - Decimal(printed(rival, n, 1))
    tables = [(correct - both, rival - both) for both in range(rival + 1) if correct + rival - both <= n]
    p_values = [min(1, 2 * at_least(first, first + second, 0.5)) for first, second in tables]
    found = check_claim(printed(correct, n, 1), n, str(margin))
    assert found["margin_possible"] and found["margin_rows"] == correct - rival
    assert [found["best_p_value"], found["worst_p_value"]] == pytest.approx([min(p_values), max(p_values)])


def test_our_best_is_the_top_of_the_stored_leaderboards(leaderboard):
    boards = (checking.FIGURES / "06_benchmark" / f"leaderboard_{track}.csv" for track in ("all", "faults"))
    assert leaderboard["accuracy"] == max(pd.read_csv(board)["accuracy"].max() for board in boards)


@pytest.mark.parametrize(
    "arguments",
    [(101, 20), (-1, 20), ("nan", 20), ("97,5", 120), (0.975, 120), (95, 0), (95, 20.5), (95, True), (95, 10**9)]
    + [(95, 20, -1), (95, 20, 96), (95, 20, "inf"), (None, 20)],
)
def test_impossible_input_is_refused(arguments):
    with pytest.raises(InputError):
        check_claim(*arguments)


@pytest.mark.parametrize(
    ("line", "code", "phrases"),
    [
        ("97.5 --test-rows 120 --margin 3.3", 0, ["117 right", "92.9 to 99.5", "is 4 rows", "0.125 at best", "cannot"]),
        ("93% --test-rows 20 --margin 2.0", 0, ["93 % is impossible", "19 right", "no whole number"]),
        ("95 --test-rows 1000 --margin 10", 0, ["is significant"]),
        ("90 --test-rows 100 --margin 7", 0, ["it depends"]),
        ("-5 --test-rows 20", 1, ["from 0 to 100"]),
    ],
)
def test_the_command_says_it_in_words(line, code, phrases):
    result = CliRunner().invoke(main, ["check", *line.split()])
    assert result.exit_code == code
    assert [phrase for phrase in phrases if phrase not in " ".join(result.output.split())] == []
