"""How far a number may move between computers, and the comparison of two tables under those limits.

Processors and library builds round differently, and training amplifies the difference. A measured value may
therefore move by a small share of its own standard error. Everything else must stay as it is.
"""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# A distance, a share of the value such as "5%", or "any"; or one of those for each named column.
Tolerance = float | str | Mapping[str, float | str] | None

SHARE_OF_STANDARD_ERROR = 1 / 3
_ROUNDING = 1e-5  # Relative. Every computed value gets this much, which covers single-precision arithmetic.
_STANDARD_ERRORS_IN_INTERVAL = 2 * 1.96
_ESTIMATES = ("mean", "ours")
_DECIMAL = re.compile(r"-?\d+(\.\d+(e[+-]?\d+)?|e[+-]?\d+)")


class Drift(NamedTuple):
    """A value that moved within its tolerance."""

    share_of_tolerance: float
    description: str


@dataclass
class Comparison:
    """What differs between a run and the stored results, and what only drifted."""

    differences: list[str] = field(default_factory=list)
    drifts: list[Drift] = field(default_factory=list)

    def include(self, other: "Comparison", place: str) -> None:
        """Add the findings of another comparison, which was made in `place`."""
        self.differences += [f"{place}: {difference}" for difference in other.differences]
        self.drifts += [drift._replace(description=f"{place}: {drift.description}") for drift in other.drifts]

    def largest_drift(self) -> str:
        """A sentence about the value that used the largest share of its tolerance."""
        if not self.drifts:
            return "No value drifted."
        share, description = max(self.drifts)
        return f"The largest of {len(self.drifts)} drifts used {share:.0%} of its tolerance. It is in {description}."


def exact_columns(columns: Sequence[str], n_keys: int) -> set[str]:
    """The keys and the paper's values. In a table with a `mean` or `ours`, every column before it is a key."""
    first_estimate = next((i for i, name in enumerate(columns) if name in _ESTIMATES), 0)
    reported = {name for name in columns if re.search(r"(^|, )(reported\b|paper$)", name)}
    return {*columns[: max(n_keys, first_estimate)], *reported}


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _standard_error(row: Mapping[str, str], column: str) -> float:
    """The sampling error of one cell, from the other cells of its row. It is NaN if they do not tell."""
    # A context claim's ends are single repeats, which are far less steady than its mean.
    if row.get("standard_error") and (column == "ours" or row.get("kind") != "context"):
        return _number(row["standard_error"])
    ends = {end: re.sub(r"\b(mean|ours|low|high)\b", end, column) for end in ("low", "high")}  # As in "SVM, low".
    if ends["low"] == ends["high"] or ends["low"] not in row:
        ends = {"low": "low", "high": "high"}
    low, high = (_number(row.get(name, "")) for name in ends.values())
    return (high - low) / _STANDARD_ERRORS_IN_INTERVAL


def _declared(tolerance: float | str, value: float) -> float:
    if not isinstance(tolerance, str):
        return tolerance
    return math.inf if tolerance == "any" else abs(value) * float(tolerance.removesuffix("%")) / 100


def check_tolerance(tolerance: Tolerance, columns: Iterable[str]) -> None:
    """Refuse a tolerance that is misspelt, since it would otherwise show only on another computer."""
    by_column = tolerance if isinstance(tolerance, Mapping) else {}
    if unknown := set(by_column) - set(columns):
        raise ValueError(f"The tolerance names {sorted(unknown)}, but the columns are {list(columns)}.")
    for limit in by_column.values() or [tolerance]:
        if isinstance(limit, str) and not re.fullmatch(r"any|[\d.]+%", limit):
            raise ValueError(f'A tolerance is a number, a share such as "5%", or "any", and not {limit!r}.')


def _allowed(row: Mapping[str, str], column: str, tolerance: Tolerance) -> float:
    """How far one cell may move. Counts and words may not, unless `tolerance` names their column."""
    value, limits = _number(row[column]), [0.0]
    if isinstance(tolerance, Mapping) and column in tolerance:
        limits.append(_declared(tolerance[column], value))
    if _DECIMAL.fullmatch(row[column]):
        limits += [_ROUNDING * max(abs(value), 1e-3), SHARE_OF_STANDARD_ERROR * _standard_error(row, column)]
        if isinstance(tolerance, float | int | str):
            limits.append(_declared(tolerance, value))
    return max(limit for limit in limits if not math.isnan(limit))


def compare_tables(fresh: str, stored: str, n_keys: int = 0, tolerance: Tolerance = None) -> Comparison:
    """Compare two tables, given as CSV text. The limits come from the fresh one, so a stored file cannot widen them.

    >>> compare_tables("k,mean,low,high\\n3,70.2,66.0,74.0", "k,mean,low,high\\n3,70.0,66.0,74.0").differences
    []
    >>> compare_tables("k,mean,low,high\\n3,72.0,66.0,74.0", "k,mean,low,high\\n3,70.0,66.0,74.0").differences
    ['mean of row 1 (3) is 72, stored 70 (tolerance 0.68)']
    """
    new, old = (list(csv.reader(io.StringIO(text))) for text in (fresh, stored))
    if new[:1] != old[:1] or list(map(len, new)) != list(map(len, old)):
        return Comparison(["its rows or columns changed"])
    if {"low", "high"} <= {row[0] for row in new if row}:  # A summary that was turned on its side.
        new, old = ([list(column) for column in zip(*table)] for table in (new, old))
    columns, found = new[0], Comparison()
    exact, beyond = exact_columns(columns, n_keys), []
    for number, (new_row, old_row) in enumerate(zip(new[1:], old[1:]), 1):
        row = dict(zip(columns, new_row))
        keys = ", ".join(cell for name, cell in row.items() if name in exact and cell)
        for column, now, before in zip(columns, new_row, old_row):
            if now == before or math.isclose(_number(now), _number(before), rel_tol=1e-12, abs_tol=1e-12):
                continue
            allowed = 0 if column in exact else _allowed(row, column, tolerance)
            distance = abs(_number(now) - _number(before))
            place = f"{column} of row {number}" + f" ({keys})" * bool(keys)
            description = f"{place} is {_short(now)}, stored {_short(before)}"
            if distance <= allowed < math.inf:
                found.drifts.append(Drift(distance / allowed, description))
            elif allowed < math.inf:
                excess = distance / allowed if allowed and distance > 0 else math.inf
                beyond.append((excess, description + f" (tolerance {allowed:.2g})" * bool(allowed)))
    if beyond:
        worst = max(beyond, key=lambda cell: cell[0])[1]
        found.differences.append(worst + f"; it is the worst of {len(beyond)} cells that differ" * (len(beyond) > 1))
    return found


def _short(cell: str) -> str:
    return f"{float(cell):.7g}" if _DECIMAL.fullmatch(cell) else cell or "blank"
