"""The comparison of two tables, under the limits that were stated when the fresh one was saved.

Processors and library builds round differently, and training amplifies the difference. A measured value may
therefore move by a small share of its own standard error. Everything else must stay as it is.
"""

import csv
import io
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dga_core.study.tolerances import Limits

SHARE_OF_STANDARD_ERROR = 1 / 3
_ROUNDING = 1e-5  # Relative. Every computed value gets this much, which covers single-precision arithmetic.
_STANDARD_ERRORS_IN_INTERVAL = 2 * 1.96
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

    def include(self, other: Comparison, place: str) -> None:
        """Add the findings of another comparison, which was made in `place`."""
        self.differences += [f"{place}: {difference}" for difference in other.differences]
        self.drifts += [drift._replace(description=f"{place}: {drift.description}") for drift in other.drifts]

    def largest_drift(self) -> str:
        """A sentence about the value that used the largest share of its tolerance."""
        if not self.drifts:
            return "No value drifted."
        share, description = max(self.drifts)
        return f"The largest drift used {share:.0%} of its tolerance. It is in {description}."


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _standard_error(row: Mapping[str, str], columns: list[str]) -> float:
    """From its own column, or from the two ends of a 95 % interval."""
    values = [_number(row[name]) for name in columns]
    return values[0] if len(values) == 1 else (values[1] - values[0]) / _STANDARD_ERRORS_IN_INTERVAL


def _declared(tolerance: float | str, value: float) -> float:
    if not isinstance(tolerance, str):
        return tolerance
    return math.inf if tolerance == "any" else abs(value) * float(tolerance.removesuffix("%")) / 100


def _allowed(row: Mapping[str, str], position: int, column: str, limits: Limits) -> float:
    """How far one cell may move. Counts and words may not, unless a tolerance was given for their column."""
    if column in limits["exact"]:
        return 0
    value, given, distances = _number(row[column]), limits["given"], [0.0]
    if isinstance(given, dict) and column in given:
        distances.append(_declared(given[column], value))
    if _DECIMAL.fullmatch(row[column]):
        distances.append(_ROUNDING * max(abs(value), 1e-3))
        for part in limits["sampled"]:
            if column in part["columns"] and (part["rows"] is None or position in part["rows"]):
                distances.append(SHARE_OF_STANDARD_ERROR * _standard_error(row, part["error"]))
        if isinstance(given, float | int | str):
            distances.append(_declared(given, value))
    return max(distance for distance in distances if not math.isnan(distance))


def compare_tables(fresh: str, stored: str, limits: Limits) -> Comparison:
    """Compare two tables, given as CSV text. The intervals are the fresh one's, so a stored file cannot widen them."""
    new, old = (list(csv.reader(io.StringIO(text))) for text in (fresh, stored))
    if new[:1] != old[:1] or list(map(len, new)) != list(map(len, old)):
        return Comparison(["its rows or columns changed"])
    columns, found, beyond = new[0], Comparison(), []
    for number, (new_row, old_row) in enumerate(zip(new[1:], old[1:]), 1):
        row = dict(zip(columns, new_row))
        keys = ", ".join(cell for name, cell in row.items() if name in ("claim", *limits["exact"]) and cell)
        for column, now, before in zip(columns, new_row, old_row):
            if now == before or math.isclose(_number(now), _number(before), rel_tol=1e-12, abs_tol=1e-12):
                continue
            allowed = _allowed(row, number - 1, column, limits)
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
