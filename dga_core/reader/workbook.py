"""The sheet of an Excel or OpenDocument workbook that holds the gases."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum
lazy from openpyxl import load_workbook

from dga_core._utils.errors import InputError
from dga_core.reader.cells import HEADER_SEARCH_ROWS, Cells, GasCount, IsSample, as_text, best_header, check_size
from dga_core.reader.layout import lists_the_gases

_Grid = list[list[Any]]
_RowsByColumn = dict[int, set[int]]


def workbook_cells(data: bytes, sheet: str | None, count: GasCount, is_sample: IsSample) -> Cells:
    has_errors_or_per_cent = data.startswith(b"PK") and _inspect_archive(data)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    if sheet is not None and sheet not in book.sheet_names:
        raise InputError(f"it has no sheet {sheet!r}, only {', '.join(map(repr, book.sheet_names))}.")
    # Excel's menus cannot show a "very hidden" sheet, so it holds a program's data and not the user's.
    shown = [about.name for about in book.sheets_metadata if about.visible != SheetVisibleEnum.VeryHidden]
    grids = {name: _grid(book.get_sheet_by_name(name)) for name in ([sheet] if sheet else shown or book.sheet_names)}
    name, start, unread = _sheet_with_gases({name: grid for name, (grid, _) in grids.items()}, count)
    grid, merged_up = grids[name]
    per_cent = _restore_errors_and_find_per_cent(data, name, grid) if has_errors_or_per_cent else {}

    above, rows = [[as_text(cell) for cell in row] for row in grid[:start]], grid[start:] or [[]]
    header = [""] * len(rows[0]) if is_sample(rows[0]) else [as_text(cell) for cell in rows.pop(0)]
    end = max(len(grid), 1) + 1
    columns = {i: cells for i, cells in enumerate(zip(*rows)) if header[i] or cells.count("") < len(cells)}
    body = pd.DataFrame(
        columns if rows else dict.fromkeys(range(len(header))), range(end - len(rows), end), dtype=object
    )
    return Cells(header, body, above, f"sheet {name!r}, row", merged_up=merged_up, per_cent=per_cent, warnings=unread)


def _inspect_archive(data: bytes) -> bool:
    """Refuse a workbook that is too large, and say whether it may hold error values or cells shown in per cent."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        if not any(name == "content.xml" or name.lower().startswith("xl/") for name in archive.namelist()):
            raise InputError("it is a zip archive, but not a workbook. Unpack it, or export the table as CSV or .xlsx.")
        found = False
        for name in archive.namelist():
            if name.endswith("/styles.xml"):
                found |= bool(re.search(rb'numFmtId="(?:9|10)"|formatCode="[^"]*%', archive.read(name)))
            elif re.search(r"worksheets/[^/]*\.xml$", name):
                _check_extent(xml := archive.read(name))
                found |= b' t="e"' in xml
    return found


def _check_extent(xml: bytes) -> None:
    """A sheet is held as a full rectangle, so one far cell matters as much as many. An empty cell does not count."""
    letters = max(set(re.findall(rb'c r="([A-Z]+)\d+"[^>/]*><[^/]', xml)), key=lambda x: (len(x), x), default=b"")
    n_rows = max(map(int, set(re.findall(rb'c r="[A-Z]+(\d+)"[^>/]*><[^/]', xml))), default=0)
    n_columns = sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1]))
    try:
        check_size(n_rows=n_rows, n_columns=n_columns)
    except InputError as error:
        reach = f"a sheet has cells as far as column {letters.decode()} and row {n_rows:,}"
        raise InputError(f"{reach}. If those are stray cells, delete them. Otherwise {error}") from None


def _grid(sheet: Any) -> tuple[_Grid, _RowsByColumn]:
    """The cells, and which of them continue a merged cell from the row above.

    A cell merged down several rows, such as a transformer's name, belongs to each of them.
    """
    grid, merged_up = sheet.to_python(skip_empty_area=False), defaultdict(set)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for number, row in enumerate(grid[top + 1 : bottom + 1], top + 2):
            merged_up[left].add(number)
            if left == right:
                row[left : left + 1] = grid[top][left : left + 1]
    return grid, dict(merged_up)


def _sheet_with_gases(grids: dict[str, _Grid], count: GasCount) -> tuple[str, int, list[str]]:
    """Its name, the position of its header, and warnings, so that no other sheet is passed over in silence."""
    found = {name: best_header(grid, count) for name, grid in grids.items()}
    tables = {name: gases for name, (gases, row) in found.items() if len(grids[name]) > row + 1}
    whole = [name for name, gases in tables.items() if gases == 5]
    if len(whole) > 1:
        raise InputError(f"sheets {', '.join(map(repr, whole))} all hold gases. Choose one with --sheet.")
    for name, gases in tables.items() if whole else ():
        if gases == 4:
            raise InputError(
                f"sheet {whole[0]!r} names all five gases, but sheet {name!r} names four gases and may hold samples "
                "too. Choose one with --sheet, and name a misspelt gas with --column GAS=HEADER."
            )
    # Three gases are often a calculation for Duval's triangle, but a header may also be absent or unknown to us.
    unread = [
        f"Only sheet {whole[0]!r} was read. If sheet {name!r} holds samples too, give --sheet."
        for name, grid in (grids.items() if whole else ())
        if name not in whole and (tables.get(name) == 3 or _may_hold_gases(grid))
    ]
    name = whole[0] if whole else max(found, key=lambda name: found[name][0])
    return name, found[name][1], unread


def _may_hold_gases(grid: _Grid) -> bool:
    """Whether a sheet has a row of four numbers, even as text, or the gases' names down a column beside numbers."""
    has_a_number = False
    for row in grid:
        n_numbers = sum(bool(re.fullmatch(r"[\s<>-]*[0-9.,]+\s*", str(cell))) for cell in row)
        if n_numbers >= 4:
            return True
        has_a_number |= n_numbers > 0
    return has_a_number and any(map(lists_the_gases, zip(*grid[:HEADER_SEARCH_ROWS])))


def _restore_errors_and_find_per_cent(data: bytes, name: str, grid: _Grid) -> _RowsByColumn:
    """calamine gives an error such as #REF! as an empty cell, and no formats. openpyxl has both, but is slower."""
    per_cent: _RowsByColumn = defaultdict(set)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # It lists the parts that it would drop on saving.
        try:
            sheet = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)[name]
        except (KeyError, TypeError) as error:
            raise InputError(f"its formats cannot be read ({error}). Save it again as .xlsx or CSV.") from None
        sheet.reset_dimensions()
        for number, (row, cells) in enumerate(zip(grid, sheet.iter_rows()), 1):
            for i, cell in enumerate(cells[: len(row)]):
                if cell.data_type == "e":
                    row[i] = cell.value
                # A per cent sign in quotation marks or after a backslash is only printed, and scales nothing.
                elif isinstance(cell.value, int | float) and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
                    per_cent[i].add(number)
    return dict(per_cent)
