"""Which column of a table plays which role, and which transformer each row comes from."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.reader.cells import column_text, name_keys
from dga_core.reader.names import DITTO, ROLES, columns_for, is_measure, role_named

_NOT_GIVEN = rf"[-–—?]*|n/?a|nan|none|null|unknown|{DITTO}"


class ColumnFinder:
    """Finds each role's columns, by the user's choice or else by their headers, and records which were taken."""

    def __init__(self, table: pd.DataFrame, columns: Mapping[str, Any] | None = None) -> None:
        self.table = table
        self.taken: dict[str, list[Any]] = {}
        self.chosen = {role: name for role, name in table.attrs.get("columns", {}).items() if name in ("", *table)}
        for key, header in (columns or {}).items():
            if (role := role_named(key)) is None:
                raise InputError(f"{key} is not one of the columns that can be chosen: {', '.join(ROLES)}.")
            if header and header not in table:
                raise InputError(f'the table has no column "{header}" to take for the {role}.')
            self.chosen[role] = header

    def find(self, role: str) -> list[Any]:
        if role in self.chosen:
            return [self.chosen[role]] if self.chosen[role] else []
        return [header for header in columns_for(role, self.table.columns) if header not in self.chosen.values()]

    def take(self, role: str, headers: list[Any]) -> list[Any]:
        if headers:
            self.taken[role] = headers
        return headers

    def cells(self, header: Any) -> tuple[np.ndarray, pd.Series]:
        """Each row's position among the column's distinct cells, and those as text: "" if they say "unknown"."""
        position, distinct = pd.factorize(self.table[header], use_na_sentinel=False)
        text = column_text(pd.Series(np.asarray(distinct, dtype=object))).str.strip()
        position = _filled_down(position, text.str.fullmatch(DITTO, case=False).to_numpy()[position])
        return position, text.mask(text.str.fullmatch(_NOT_GIVEN, case=False), "")

    def is_given(self, header: Any) -> np.ndarray:
        position, text = self.cells(header)
        return (text != "").to_numpy()[position]


def find_transformers(finder: ColumnFinder) -> tuple[np.ndarray, list[str]]:
    """Each row's transformer as a number, or -1 if it has none, and the names.

    A name that recurs at other sites, in other phases or with other serial numbers stands for several transformers.
    """
    headers = finder.find("transformer")
    if "transformer" not in finder.chosen:  # "Unit" is a transformer only if it holds no unit of measurement.
        headers += [name for name in finder.find("units") if not any(map(is_measure, finder.cells(name)[1][:100]))]
    if not (headers := [header for header in headers if finder.is_given(header).any()]):
        return np.full(len(finder.table), -1), []
    headers = [header for header in headers if not _counts_rows(finder, header)] or headers[:1]
    number, names = _named(finder, headers[0])
    finder.take("transformer", headers[:1])

    travels = re.search("(?i)serial", str(headers[0])) and "site" not in finder.chosen
    for role, others in (("transformer", headers[1:]), ("site", [] if travels else finder.find("site"))):
        for header in others:
            other, other_names = _named(finder, header, _repeats_above(number))
            both = (number >= 0) & (other >= 0)
            is_shared = pd.Series(other[both]).groupby(number[both]).nunique().reindex(range(len(names))) > 1
            if (split := both & is_shared.to_numpy()[number]).any():
                finder.take(role, [*finder.taken.get(role, []), header])
                pair, pairs = pd.factorize(number[split] * len(other_names) + other[split])
                number[split] = len(names) + pair
                first, second = np.divmod(pairs, len(other_names))
                names = np.r_[names, names[first] + " (" + other_names[second] + ")"]
    return number, list(names)


def _named(finder: ColumnFinder, header: Any, same_name: np.ndarray | bool = False) -> tuple[np.ndarray, np.ndarray]:
    """A number for each row's name, or -1 if it has none, and the names. Case and spacing do not matter.

    A name may be written once for a block of rows. So an empty cell continues the one above it if the column never
    repeats a name on the next row, or if the transformer has the `same_name` as the one above.
    """
    position, text = finder.cells(header)
    key = name_keys(text.str.replace(r"^([0-9]+)\.0+$", r"\1", regex=True))
    distinct = pd.factorize(key.mask(key == ""))[0]
    number = distinct[position]
    is_empty = (column_text(finder.table[header]).str.strip() == "").to_numpy()
    number = _filled_down(number, is_empty & (same_name | (not _repeats_above(number).any())))
    return number, text[distinct >= 0].groupby(distinct[distinct >= 0]).first().to_numpy(dtype=object)


def _repeats_above(number: np.ndarray) -> np.ndarray:
    return (number >= 0) & (np.diff(number, prepend=-1) == 0)


def _filled_down(values: np.ndarray, continues: np.ndarray) -> np.ndarray:
    return values[np.maximum.accumulate(np.where(continues, 0, np.arange(len(values))))]


def _counts_rows(finder: ColumnFinder, header: Any) -> bool:
    """Whether a column such as "Serial No" counts the rows: close whole numbers, with none twice."""
    position, text = finder.cells(header)
    is_whole = len(text) == len(position) and text.str.fullmatch("[0-9]+").all()
    return bool(is_whole and np.ptp(text.to_numpy(dtype=float)) < 2 * len(text))
