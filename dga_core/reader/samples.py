"""The one reader of lab files."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.reader.cells import HEADER_SEARCH_ROWS, Cells, column_text, read_cells, table_cells
from dga_core.reader.layout import check_units_column, gas_positions, one_column, units_and_samples
from dga_core.reader.names import ALL_GASES, ROLES, ppm_per_unit, role_named
from dga_core.reader.numbers import Readings, decimal_mark
from dga_core.vocabulary import GASES

READING_NOTE = "reading_note"
_SUMMARY = (
    r"\s*(?:totals?|sum|summe|average|mean|median|min(?:imum)?|max(?:imum)?|(?:.*\s)?limits?"
    r"|注意值|合计|总计|平均值?|итого)\s*:?\s*"
)


def read_samples(
    path: str | Path | pd.DataFrame,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or parquet file of samples.

    Parameters
    ----------
    path : str, Path or DataFrame
        The file, or a table whose headers and cells are to be read as those of a file.
    encoding : str, optional
        The text encoding, such as "cp1251".
    decimal : {".", ","}, optional
        The decimal mark, where the file leaves it open.
    sheet : str, optional
        The sheet of a workbook.
    columns : mapping, optional
        The header of a gas, or "#3" for the third column. It can also name the column for "transformer", "site",
        "date", "age", "fluid", "compartment", "O2/N2" or "id", where "" means none. `diagnose` follows these choices.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How `diagnose` is to read a date such as 03/04/2024.

    Returns
    -------
    DataFrame
        A row for each sample: the file's other columns as typed, and then the gases in ppm, with CO, CO2, O2 and N2
        if they are there. A missing or unreadable gas is NaN, one below detection is 0, and `reading_note` says
        which. A gas that is written as "<x" gets a further column, such as "C2H2 detection limit", that holds x.

    Examples
    --------
    >>> from dga_core._utils.files import CHECKOUT
    >>> read_samples(CHECKOUT / "data" / "example_lab.csv").loc[0, ["C2H2", "C2H2 detection limit"]].tolist()
    [0.0, 1.0]
    """
    roles = {role: header.strip() for key, header in (columns or {}).items() if (role := role_named(key))}
    chosen = {key.upper(): header.strip() for key, header in (columns or {}).items() if not role_named(key)}
    if unknown := set(chosen) - set(ALL_GASES):
        known = f"the gases {', '.join(ALL_GASES)}, nor one of {', '.join(ROLES)}"
        raise InputError(f"{', '.join(sorted(unknown))}: not one of {known}.")
    if decimal not in (None, ".", ","):
        raise InputError(f'The decimal mark is "." or ",", not {decimal!r}.')
    try:
        if isinstance(path, pd.DataFrame):
            cells = table_cells(path)
        else:
            cells = read_cells(Path(path), encoding, sheet, lambda row: len({*gas_positions(row, chosen)} & {*GASES}))
        samples = _samples(cells, chosen, roles, decimal)
    except InputError as error:
        raise InputError(f"{'The table' if isinstance(path, pd.DataFrame) else path}: {error}") from None
    if date_order:
        samples.attrs["date_order"] = date_order
    return samples


def detection_limit_header(gas: str) -> str:
    return f"{gas} detection limit"


def joined_notes(notes: Iterable[np.ndarray], n_rows: int) -> np.ndarray:
    """Each row's non-empty notes, with semicolons between."""
    joined = np.full(n_rows, "", dtype=object)
    for note in notes:
        rows = np.flatnonzero(note != "")
        joined[rows] = np.where(joined[rows] == "", note[rows], joined[rows] + "; " + note[rows])
    return joined


def _samples(cells: Cells, chosen: dict[str, str], roles: dict[str, str], decimal: str | None) -> pd.DataFrame:
    found = gas_positions(cells.header, chosen)
    if absent := [gas for gas in dict.fromkeys([*GASES, *chosen]) if gas not in found]:
        seen = ", ".join(repr(header[:30]) for header in cells.header[:15]) or "nothing"
        raise InputError(
            f"no column for {', '.join(absent)} in the first {HEADER_SEARCH_ROWS} rows; the likeliest header "
            f"has {seen}. Name it with --column {absent[0]}=HEADER, or give --encoding if the text is garbled."
        )
    units, body = units_and_samples(cells, found, chosen)
    check_units_column(cells, body)
    if body.empty:
        raise InputError("it has a header but no samples.")
    position = {gas: one_column(gas, found[gas], cells.header, units) for gas in ALL_GASES if gas in found}
    readings = {gas: Readings(body[i]) for gas, i in position.items()}
    by_header = {cells.header[position[gas]]: column for gas, column in readings.items()}
    mark = decimal or decimal_mark(by_header, cells.separator, cells.place)

    gases = _gases(cells, body, readings, mark, {gas: units[i] for gas, i in position.items()})
    table: dict[str, Any] = {}
    name_of = {"": ""}  # A column's name in the table, by its header and by its position.
    for i in body.columns.difference(list(position.values())):
        column = column_text(body[i]).str.strip() if body[i].dtype in (object, "str") else body[i]
        name = cells.header[i].strip()
        if period := re.search(r"(?i) \W*(months|days)\W*$", units[i][len(cells.header[i]) :]):
            name += f" ({period[1]})"  # An age is taken as years unless its header says otherwise.
        if name or (column != "").any():
            taken = name in (*table, *ALL_GASES, *gases, "")
            name = f"{name} (column {i + 1})".strip() if taken else name
            table[name] = column.array
            name_of = {cells.header[i].strip(): name, f"#{i + 1}": name} | name_of
    samples = pd.DataFrame(table | gases)
    for role, header in roles.items():
        if header not in name_of:
            raise InputError(f'it has no column "{header}" to take for the {role}, only {", ".join(map(repr, table))}.')
        samples.attrs.setdefault("columns", {})[role] = name_of[header]
    return samples


def _gases(
    cells: Cells, body: pd.DataFrame, readings: dict[str, Readings], mark: str | None, units: dict[str, str]
) -> dict[str, np.ndarray]:
    """Each gas in ppm, and the reading note."""
    misshapen, short = (body.index.isin([] if lines is None else lines) for lines in (cells.misshapen, cells.short))
    summary = column_text(body[0]).str.fullmatch(_SUMMARY, case=False).to_numpy()
    unmeasured = np.all([readings[gas].dash for gas in GASES], axis=0)
    table, limits, notes = {}, {}, []
    for gas, column in readings.items():
        ppm, note = column.read(gas, mark, ppm_per_unit(units[gas]))
        # Laboratories often skip the other gases, and leave a blank or a dash. No answer rests on them.
        skipped = (gas not in GASES) & (column.dash | (note == f"{gas} is missing"))
        table[gas] = np.where(misshapen | summary | unmeasured | skipped, np.nan, ppm)
        if not np.isnan(limit := column.detection_limits(mark, ppm_per_unit(units[gas]))).all():
            limits[detection_limit_header(gas)] = limit
        notes.append(np.where(skipped, "", note))
    notes.append(np.where(short, np.array("the line has fewer cells than the header", dtype=object), ""))
    said = joined_notes(notes, len(body))
    said[misshapen] = [f"the cells of line {line} do not line up with the header" for line in body.index[misshapen]]
    said[summary] = "a row of totals or limits, not a sample"
    said[unmeasured] = "all five gases are dashes, so none was measured"
    return table | limits | {READING_NOTE: said}
