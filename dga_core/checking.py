"""What a reported accuracy can and cannot show, from its number of test rows alone. docs/check.md explains it."""

import math
from decimal import Decimal, InvalidOperation
from numbers import Integral
from typing import Any, NamedTuple

import pandas as pd
from scipy.stats import binom, binomtest

from dga_core._utils.errors import InputError
from dga_core._utils.files import FIGURES
from dga_core.saved import SavedResults

MOST_TEST_ROWS = 10_000_000
_FLOAT_ERROR = 1e-9


class _Printed(NamedTuple):
    """A number as a manuscript prints it. `unit` is the size of its last digit."""

    value: float
    unit: float


def _printed(number: float | str, name: str) -> _Printed:
    try:
        digits = Decimal(str(number).strip().removesuffix("%"))
    except InvalidOperation:
        digits = Decimal("nan")
    if not (digits.is_finite() and 0 <= digits <= 100):
        raise InputError(f"The {name} must be a number from 0 to 100, such as 97.5 or 3.3; got {number!r}.")
    return _Printed(float(digits), 10.0 ** min(int(digits.as_tuple().exponent), 0))


def _whole_rows(percent: float, below: float, above: float, n_test: int) -> tuple[int, bool]:
    """The number of rows nearest to `percent`, and whether it lies less than `above` over it or up to `below` under."""
    exact = percent * n_test / 100
    nearest = sorted({math.floor(exact), math.ceil(exact)}, key=lambda rows: (abs(rows - exact), -rows))
    gaps = {rows: 100 * rows / n_test - percent for rows in nearest}
    fitting = [
        rows for rows, gap in gaps.items() if -below - _FLOAT_ERROR <= gap < max(above - _FLOAT_ERROR, _FLOAT_ERROR)
    ]
    return (fitting or nearest)[0], bool(fitting)


def _mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the rows that only one of two methods gets right."""
    return min(1.0, 2 * float(binom.cdf(only_second, only_first + only_second, 0.5)))


def _our_best() -> pd.Series:
    """The leaderboard's row with the highest accuracy, on either track."""
    saved = SavedResults(FIGURES / "06_benchmark")
    board = pd.concat([saved.table(f"leaderboard_{track}") for track in ("all", "faults")])
    return board.iloc[int(board["accuracy"].argmax())]


def check_claim(accuracy: float | str, n_test: int, margin: float | str | None = None) -> pd.Series:
    """Check an accuracy in per cent, from `n_test` test rows, and its `margin` in points over a rival on those rows.

    The number of decimals counts, so give a string such as "97.50" to keep a final zero. It needs no data.
    docs/check.md lists the entries of the result.

    >>> found = check_claim(97.5, n_test=120, margin=3.3)
    >>> found["correct"], round(found["low"], 1), round(found["high"], 1), found["best_p_value"]
    (117, 92.9, 99.5, 0.125)
    """
    if isinstance(n_test, bool) or not isinstance(n_test, Integral) or not 1 <= n_test <= MOST_TEST_ROWS:
        raise InputError(f"The test rows must be a whole number from 1 to {MOST_TEST_ROWS:,}; got {n_test!r}.")
    n_test, score = int(n_test), _printed(accuracy, "accuracy")
    if 0 < score.value <= 1:
        raise InputError(f"The accuracy is in per cent, and {accuracy} looks like a share. Give {100 * score.value:g}.")
    # A manuscript may round its last digit, or cut the rest off.
    correct, possible = _whole_rows(score.value, score.unit / 2, score.unit, n_test)
    low, high = map(float, binomtest(correct, n_test).proportion_ci(method="exact"))
    found: dict[str, Any] = {"correct": correct, "possible": possible, "low": 100 * low, "high": 100 * high}

    if margin is not None:
        lead = _printed(margin, "margin")
        if lead.value > score.value:
            raise InputError(f"A margin of {margin} points below {score.value:g} % leaves the rival under zero.")
        # The margin may be a difference of two rounded scores, so it can be out by a whole last digit.
        slack = max(lead.unit, score.unit)
        rows, margin_possible = _whole_rows(lead.value, slack, slack, n_test)
        rows = min(rows, correct)
        only_rival = min(n_test - correct, correct - rows)  # At most; at least it is none.
        found |= {"margin_rows": rows, "margin_possible": margin_possible}
        found |= {"best_p_value": _mcnemar(rows, 0), "worst_p_value": _mcnemar(rows + only_rival, only_rival)}

    best = _our_best()
    reach = float(binom.sf(correct - 1, n_test, best["accuracy"] / 100))
    found |= {"our_method": best.name, "our_accuracy": float(best["accuracy"])}
    found |= {"reach": 100 * reach, "reach_best_of_10": 100 * (1 - (1 - reach) ** 10)}
    return pd.Series(found, dtype=object)
