"""How far each value of a table may move between computers, as stated when the table is saved."""

import re
from collections.abc import Mapping
from typing import Any, TypedDict

import pandas as pd

from dga_core.saved import flat_table

# What a notebook gives: a distance, a share of the value such as "5%", or "any". A dict gives one of those for each
# named column, or "exact", or the two columns that hold the ends of its interval.
Tolerance = float | str | Mapping[str, float | str | tuple[str, str]] | None


class Limits(TypedDict):
    """All that a comparison knows of a table's columns."""

    exact: list[str]
    # Each has `columns`, which may move by a share of their standard error; `error`, the column of that error or the
    # two of a 95 % interval; and `rows`, the positions for which this holds, or None for all.
    sampled: list[dict[str, Any]]
    given: float | str | dict[str, float | str] | None


def _check(tolerance: Tolerance, columns: list[str]) -> None:
    """Refuse a tolerance that is misspelt, since it would otherwise show only on another computer."""
    by_column = tolerance if isinstance(tolerance, Mapping) else {}
    ends = [name for limit in by_column.values() if isinstance(limit, tuple) for name in limit]
    if unknown := {*by_column, *ends} - set(columns):
        raise ValueError(f"The tolerance names {sorted(unknown)}, but the columns are {columns}.")
    for limit in by_column.values() or [tolerance]:
        if isinstance(limit, str) and not re.fullmatch(r"any|[\d.]+%" + "|exact" * bool(by_column), limit):
            raise ValueError(f'A tolerance is a number, a share such as "5%", or "any", and not {limit!r}.')


def limits_of(table: pd.DataFrame, tolerance: Tolerance = None) -> Limits:
    """The index is exact. So is a summary's `reported`, while its other values follow `low` and `high`."""
    flat, n_keys = flat_table(table)
    columns = list(flat.columns)
    _check(tolerance, columns)
    exact = columns[:n_keys] + ["reported"] * ("reported" in columns)
    sampled: list[dict[str, Any]] = []
    if {"low", "high"} <= set(columns):
        sampled.append({"columns": columns[n_keys:], "error": ["low", "high"], "rows": None})
    if not isinstance(tolerance, Mapping):
        return Limits(exact=exact, sampled=sampled, given=tolerance)
    given: dict[str, float | str] = {}
    for name, limit in tolerance.items():
        if isinstance(limit, tuple):
            sampled.append({"columns": [name, *limit], "error": list(limit), "rows": None})
        elif limit == "exact":
            exact.append(name)
        else:
            given[name] = limit
    return Limits(exact=exact, sampled=sampled, given=given)


def limits_of_claims(claims: pd.DataFrame, tolerance: Tolerance = None) -> Limits:
    """The limits for a table from `claims.as_table`."""
    measured = ["ours", "low", "high", "standard_error"]
    given = (
        tolerance if isinstance(tolerance, Mapping) else dict.fromkeys(measured if tolerance else [], tolerance or 0)
    )
    # Neither has an interval of its own. Holm's method gives two comparisons each other's level if their order changes.
    limits = limits_of(claims, {"reach": 4.0, "confidence": 1.0, **given})
    # A context claim's ends are single repeats, which are far less steady than its mean.
    context = [position for position, kind in enumerate(claims["kind"]) if kind == "context"]
    limits["sampled"] = [
        {"columns": measured, "error": ["standard_error"], "rows": None},
        {"columns": measured[1:], "error": ["low", "high"], "rows": context},
    ]
    return limits
