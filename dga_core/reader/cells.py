"""A file as a grid of cells under a header, before any cell is read as a number."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.reader.names import is_summary_row

MAX_BYTES = 300_000_000
MAX_ROWS = 2_000_000
MAX_CELLS = 50_000_000
HEADER_SEARCH_ROWS = 100

# How many of the five gases a row names.
GasCount = Callable[[Sequence[Any]], int]
# Whether the likeliest header is really the first sample.
IsSample = Callable[[Sequence[Any]], bool]


@dataclass
class Cells:
    header: list[str]
    # Columns by position, without those that have neither a header nor a cell. Rows as an editor numbers them.
    body: pd.DataFrame
    above: Sequence[Sequence[str]] = ()  # The rows over the header, which may state a unit.
    place: str = "line"
    separator: str | None = None
    encoding: str | None = None
    lengths: pd.Series | None = None  # The number of cells in each line of a text file.
    misshapen: pd.Index | None = None  # Lines with more cells than the header allows.
    merged_up: Mapping[int, set[int]] = field(default_factory=dict)  # By column, rows that continue a merged cell.
    per_cent: Mapping[int, set[int]] = field(default_factory=dict)  # By column, rows where 0.39 is shown as 39 %.
    warnings: Sequence[str] = ()  # About other parts of the file, which may hold samples too.


def as_text(cell: Any) -> str:
    """A cell as a spreadsheet shows it: 7, not 7.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).removesuffix(" 00:00:00")


def column_text(column: pd.Series) -> pd.Series:
    return (column.map(as_text, na_action="ignore") if column.dtype == object else column).astype("str").fillna("")


def name_keys(names: pd.Series) -> pd.Series:
    """Names in one spelling, without case, spaces, colour codes or characters that cannot be seen."""
    unseen = r"\x1b\[[\d;]*m|[\s\x00-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060\ufeff]"
    return names.str.normalize("NFKC").str.casefold().str.replace(re.compile(unseen), "", regex=True)


def check_size(n_bytes: int = 0, n_rows: int = 0, n_columns: int = 0) -> None:
    if n_bytes > MAX_BYTES or n_rows > MAX_ROWS + HEADER_SEARCH_ROWS or n_rows * n_columns > MAX_CELLS:
        limits = f"{MAX_BYTES // 10**6} MB unpacked, {MAX_ROWS:,} rows or {MAX_CELLS:,} cells"
        raise InputError(f"it is beyond the limit of {limits}. Split it into smaller files.")


def best_header(rows: Iterable[Sequence[Any]], count: GasCount) -> tuple[int, int]:
    """(gases named, position) of the first row that names the most, unless it only heads a table of limits."""
    most, position, n_limits = 0, 0, 0
    for number, row in enumerate(islice(rows, HEADER_SEARCH_ROWS)):
        n_gases = count(row)
        if n_gases > most or (n_gases == 5 and n_limits):
            most, position, n_limits = n_gases, number, 0
        elif most == 5 and is_summary_row(row):
            n_limits += 1
        elif most == 5 and sum(bool(re.match(r"\s*<?[0-9]", str(cell))) for cell in row) >= 3:
            break
    return most, position


def table_cells(table: pd.DataFrame) -> Cells:
    """A table that is in memory already. An index that has a name counts as a column."""
    table = table.reset_index(drop=not any(table.index.names))
    body = table.set_axis(range(table.shape[1]), axis=1).set_axis(range(1, len(table) + 1))
    return Cells(list(map(str, table.columns)), body, place="row")
