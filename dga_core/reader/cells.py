"""A file as a grid of cells under a header, before any cell is read as a number."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from dga_core._utils.errors import InputError

MAX_BYTES = 300_000_000
MAX_ROWS = 2_000_000
MAX_CELLS = 50_000_000
HEADER_SEARCH_ROWS = 100
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]

# How many of the five gases a row names.
GasCount = Callable[[Sequence[Any]], int]


@dataclass
class Cells:
    header: list[str]
    body: pd.DataFrame  # Columns by position; indexed by line or row, as an editor numbers them.
    above: Sequence[str] = ()  # The row over the header, which may state a unit.
    place: str = "line"
    separator: str | None = None
    misshapen: pd.Index | None = None  # Lines whose cells do not line up with the header.
    short: pd.Index | None = None  # Lines with fewer cells than most: trailing blanks left off, or a cell lost.


def as_text(cell: Any) -> str:
    """A cell as a spreadsheet shows it: 7, not 7.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).removesuffix(" 00:00:00")


def column_text(column: pd.Series) -> pd.Series:
    return (column.map(as_text, na_action="ignore") if column.dtype == object else column).astype("str").fillna("")


def _check_size(n_bytes: int = 0, n_rows: int = 0, n_columns: int = 0) -> None:
    if n_bytes > MAX_BYTES or n_rows > MAX_ROWS + HEADER_SEARCH_ROWS or n_rows * n_columns > MAX_CELLS:
        limits = f"{MAX_BYTES // 10**6} MB unpacked, {MAX_ROWS:,} rows or {MAX_CELLS:,} cells"
        raise InputError(f"it is beyond the limit of {limits}. Split it into smaller files.")


def _best_header(rows: Iterable[Sequence[Any]], count: GasCount) -> tuple[int, int]:
    """(gases named, position) of the first row that names the most."""
    counts = [0]
    for row in islice(rows, HEADER_SEARCH_ROWS):
        counts.append(count(row))
        if counts[-1] == 5:
            break
    return max(counts), max(int(np.argmax(counts)) - 1, 0)


def _delimited(data: bytes, encoding: str | None, count: GasCount) -> Cells:
    encoding = encoding or chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    try:
        text = data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"it cannot be read as text ({error}). Name its encoding with --encoding.") from None
    head = io.StringIO(text[:120_000], newline="").readlines()

    def rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    found = {mark: _best_header((next(rows([line], mark), []) for line in head), count) for mark in ",;\t| "}
    separator = max(found, key=lambda mark: found[mark][0])
    _check_size(n_rows=max(text.count("\n"), text.count("\r")))
    skipped = found[separator][1]
    reader = rows(islice(io.StringIO(text, newline=""), skipped, None), separator, strict=True)
    parts, lines, lengths, overflows = [], [], [], []
    try:
        header: list[str] = next(reader, [])
        width = len(header)
        _check_size(n_rows=text.count("\n"), n_columns=width)
        while block := [(reader.line_num, row) for row in islice(reader, 50_000)]:
            lines += [skipped + line for line, _ in block]
            lengths += [len(row) for _, row in block]
            overflows += [len(row) > width and any(map(str.strip, row[width:])) for _, row in block]
            parts.append(pd.DataFrame([(row + [""] * width)[:width] for _, row in block], dtype="str"))
    except csv.Error as error:
        raise InputError(
            f"a quotation mark is unbalanced at or before line {skipped + reader.line_num} ({error})."
        ) from None
    body = pd.concat(parts).set_axis(lines) if parts else pd.DataFrame(columns=range(width), dtype="str")
    # An unquoted "35,2" among commas, or a blank among spaces, moves every later cell of its line.
    length = np.array(lengths, dtype=int)
    usual = max(width, np.bincount(length, minlength=1).argmax())
    shifted = np.array(overflows, dtype=bool) | (length > usual) | ((separator == " ") & (length < width))
    above: list[str] = next(rows(head[:skipped][-1:], separator), [])
    short = length < min(width, np.bincount(length[length > 0], minlength=1).argmax())
    return Cells(header, body, above, "line", separator, body.index[shifted], body.index[short])


def _check_workbook(path: Path) -> None:
    """A sheet is held as a full rectangle, so its stated extent matters as much as its bytes."""
    with zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                if extent := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096)):
                    n_columns = sum((letter - 64) * 26**i for i, letter in enumerate(extent[1][::-1]))
                    _check_size(n_rows=int(extent[2]), n_columns=n_columns)


def _grid(sheet: Any) -> list[list[Any]]:
    """A cell merged down several rows, such as a transformer's name, belongs to each of them."""
    grid = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _workbook(path: Path, sheet: str | None, count: GasCount) -> Cells:
    if zipfile.is_zipfile(path):
        _check_workbook(path)
    with open(path, "rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    if sheet is not None and sheet not in book.sheet_names:
        raise InputError(f"it has no sheet {sheet!r}, only {', '.join(map(repr, book.sheet_names))}.")
    names = book.sheet_names if sheet is None else [sheet]
    grids = {name: _grid(book.get_sheet_by_name(name)) for name in names}
    found = {name: _best_header(grid, count) for name, grid in grids.items()}
    tables = [name for name, (gases, row) in found.items() if gases == 5 and len(grids[name]) > row + 1]
    if len(tables) > 1:
        raise InputError(f"sheets {', '.join(map(repr, tables))} all hold gases. Choose one with --sheet.")
    name = tables[0] if tables else max(found, key=lambda name: found[name][0])
    start = found[name][1]
    above = [as_text(cell) for cell in grids[name][start - 1]] if start else []
    header, *rows = grids[name][start:] or [[]]
    body = pd.DataFrame(rows, index=range(start + 2, start + 2 + len(rows)), columns=range(len(header)), dtype=object)
    return Cells([as_text(cell) for cell in header], body, above, f"sheet {name!r}, row")


def _parquet(path: Path) -> Cells:
    import pyarrow.parquet

    about = pyarrow.parquet.read_metadata(path)
    _check_size(n_rows=about.num_rows, n_columns=about.num_columns)
    return table_cells(pd.read_parquet(path))


def table_cells(table: pd.DataFrame) -> Cells:
    """A table that is in memory already. An index that has a name counts as a column."""
    table = table.reset_index(drop=not any(table.index.names))
    body = table.set_axis(range(table.shape[1]), axis=1).set_axis(range(1, len(table) + 1))
    return Cells(list(map(str, table.columns)), body, place="row")


def read_cells(path: Path, encoding: str | None, sheet: str | None, count: GasCount) -> Cells:
    """The file's first bytes tell its kind; names mislead, as with the many text exports called .xls."""
    try:
        _check_size(path.stat().st_size)
        data = path.read_bytes()
        if data.startswith(b"PAR1"):
            return _parquet(path)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _workbook(path, sheet, count)
        return _delimited(data, encoding, count)
    except InputError:
        raise
    except (OSError, ValueError, CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"it cannot be read: {getattr(error, 'strerror', None) or error}.") from None
