"""CSV and Excel files that a spreadsheet opens as data, and never runs as formulas."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy from openpyxl import Workbook
lazy from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

from dga_core._utils.errors import InputError

_EXCEL_ROWS, _EXCEL_CELL_LENGTH = 1_048_576, 32_767
# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one, even inside our quotes.
_FORMULA = '(^|[;\t\r\n])([ \f\v\u00a0\u3000"]*[=+@＝＋＠－-])'


def _defused(text: pd.Series) -> pd.Series:
    """A spreadsheet runs a cell that starts like a formula. An apostrophe in front keeps it text."""
    risky = text.str.contains(_FORMULA.replace("(", "(?:"))
    if risky.any():
        risky &= ~text.str.fullmatch(r"[+-]?[\d.,]*")
        text = text.mask(risky, text[risky].str.replace(_FORMULA, r"\1'\2", regex=True))
    return text


def as_typed(text: Any) -> Any:
    """A Series or Index of text from one of our CSV files, without the apostrophes that keep a spreadsheet safe."""
    return text.str.replace(_FORMULA.replace(")(", ")'("), r"\1\2", regex=True)


def as_csv(table: pd.DataFrame, header: bool = True) -> str:
    """A small table as CSV, with its numbers in full."""
    texts = table.select_dtypes(["object", "string", "category"])
    safe = table.assign(**{name: _defused(column.astype("str")) for name, column in texts.items()})
    safe = safe.set_axis(_defused(pd.Series(table.columns).astype("str")), axis=1)
    # A bare carriage return inside a cell is quoted only if the line end holds one.
    has_return = any(column.astype("str").str.contains("\r").any() for _, column in texts.items())
    return safe.to_csv(index=False, header=header, lineterminator="\r\n" if has_return else "\n")


def side_by_side(columns: Sequence[Any], separator: str) -> str:
    """Columns of text as lines, each with its line end."""
    between, end, nothing = (pa.scalar(text, pa.large_string()) for text in (separator, "\n", ""))
    lines = pc.binary_join_element_wise(*(pa.array(column, pa.large_string()) for column in columns), between)
    return "".join(pc.binary_join_element_wise(lines, end, nothing).to_pylist())


def _csv_cells(column: pd.Series) -> pd.Series:
    """Each distinct cell is written once, which is several times as fast as `to_csv` on a long table."""
    position, distinct = pd.factorize(column.astype("str") if column.dtype == object else column, use_na_sentinel=False)
    if column.dtype == float:  # Arrow writes the same shortest digits as Python, several times as fast, but 7.0 as 7.
        text = pd.Series(pa.array(distinct, from_pandas=True).cast(pa.large_string()), dtype="str").fillna("")
        return text.mask(text.str.fullmatch("-?[0-9]+"), text + ".0").take(position)
    text = pd.Series(distinct).astype("str").fillna("")
    if not pd.api.types.is_numeric_dtype(column):
        text = _defused(text)
        text = text.mask(text.str.contains('[",\r\n]'), '"' + text.str.replace('"', '""') + '"')
    return text.take(position)


def csv_blocks(table: pd.DataFrame, block_rows: int) -> Iterator[str]:
    """A table of any length as CSV, a block of lines at a time."""
    yield ",".join(_csv_cells(pd.Series(table.columns, dtype="str"))) + "\n"
    for start in range(0, len(table), block_rows):
        yield side_by_side([_csv_cells(cells) for _, cells in table.iloc[start : start + block_rows].items()], ",")


def as_workbook(table: pd.DataFrame) -> bytes:
    """A table as an .xlsx file. Text is stored as text, so that "007" keeps its zeros and "=1+1" is no formula."""
    if len(table) >= _EXCEL_ROWS:
        raise InputError(f"An Excel sheet holds {_EXCEL_ROWS - 1:,} rows, and there are {len(table):,}. Write CSV.")
    texts = table.select_dtypes(["object", "string"])
    if any((column.astype("str").str.len() > _EXCEL_CELL_LENGTH).any() for _, column in texts.items()):
        raise InputError(f"An Excel cell holds {_EXCEL_CELL_LENGTH:,} characters, and one here has more. Write CSV.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, pd.Timestamp):
            return value.tz_localize(None)
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        text.data_type = "s"
        return text if text.value else None

    sheet.append([cell(name) for name in table.columns])
    for row in table.astype(object).where(table.notna(), None).itertuples(index=False):
        sheet.append([cell(value) for value in row])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()
