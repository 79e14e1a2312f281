"""The one reader of lab files."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.notes import Notes
from dga_core.reader.cells import Cells, column_text, table_cells
from dga_core.reader.files import read_cells
from dga_core.reader.layout import (
    check_no_samples_above,
    check_units_column,
    gas_positions,
    is_first_sample,
    one_column,
    units_and_samples,
    unread_gases,
    why_no_gases,
)
from dga_core.reader.names import ALL_GASES, ROLES, ppm_per_unit, role_named
from dga_core.reader.numbers import NumberColumn, PerCent, decimal_mark
from dga_core.reader.rows import shifted_rows, summary_rows
from dga_core.vocabulary import GASES

READING_NOTE = "reading_note"


def read_samples(
    path: str | Path | pd.DataFrame,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or parquet file of samples, or a table whose cells are to be read as those of a file.

    - `encoding` ("cp1251"), `decimal` ("." or ",") and `sheet` settle what the file leaves open.
    - `columns` gives the header of a gas, or "#3" for the third column. It can also name the column for "transformer",
      "site", "date", "age", "fluid", "compartment", "O2/N2" or "id", where "" means none. `diagnose` follows it.
    - `date_order` ("dmy", "mdy" or "ymd") tells `diagnose` how to read a date such as 03/04/2024.

    The result has a row for each sample: the file's other columns as typed, and then the gases in ppm, with CO, CO2,
    O2 and N2 if they are there. A missing or unreadable gas is NaN, one below detection is 0, and `reading_note` says
    which. The x of "<x" or ">x" is kept in a further column, such as "C2H2 detection limit" or "H2 lower bound". For a
    text file, `attrs["encoding"]` is the encoding in which it was read. Gases that may have been left unread give a
    warning, which is kept in `attrs["warnings"]`.

    >>> from dga_core._utils.files import CHECKOUT
    >>> read_samples(CHECKOUT / "data" / "example_lab.csv").loc[0, ["C2H2", "C2H2 detection limit"]].tolist()
    [0.0, 1.0]
    """
    return numbered_samples(path, encoding, decimal, sheet, columns, date_order).reset_index(drop=True)


def numbered_samples(
    path: str | Path | pd.DataFrame,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """As `read_samples`, but indexed by each sample's row as an editor or a spreadsheet numbers it."""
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
            cells = read_cells(
                Path(path),
                encoding,
                sheet,
                lambda row: len({*gas_positions(row, chosen)} & {*GASES}),
                lambda row: is_first_sample(row, chosen),
            )
        samples = _samples(cells, chosen, roles, decimal)
    except InputError as error:
        raise InputError(f"{'The table' if isinstance(path, pd.DataFrame) else path}: {error}") from None
    for warning in samples.attrs.get("warnings", ()):
        warnings.warn(warning, stacklevel=3)
    if cells.encoding:
        samples.attrs["encoding"] = cells.encoding
    if date_order:
        samples.attrs["date_order"] = date_order
    return samples


def detection_limit_header(gas: str) -> str:
    return f"{gas} detection limit"


def lower_bound_header(gas: str) -> str:
    return f"{gas} lower bound"


def _samples(cells: Cells, chosen: dict[str, str], roles: dict[str, str], decimal: str | None) -> pd.DataFrame:
    found = gas_positions(cells.header, chosen)
    if absent := [gas for gas in dict.fromkeys([*GASES, *chosen]) if gas not in found]:
        raise InputError(why_no_gases(cells, absent, chosen))
    check_no_samples_above(cells, chosen)
    units, body = units_and_samples(cells, found, chosen)
    check_units_column(cells, body)
    if body.empty:
        raise InputError("it has a header but no samples.")
    position = {gas: one_column(gas, found[gas], cells.header, units) for gas in ALL_GASES if gas in found}
    numbers = {gas: NumberColumn(_as_shown(cells, body[i])) for gas, i in position.items()}
    by_header = {cells.header[position[gas]]: column for gas, column in numbers.items()}
    mark = decimal or decimal_mark(by_header, cells.separator, cells.place)

    refusals = [check(cells, body, position.values()) for check in (summary_rows, shifted_rows)]
    gases = _gases(body, numbers, mark, {gas: units[i] for gas, i in position.items()}, refusals)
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
    samples = pd.DataFrame(table | gases).set_axis(body.index)
    if unread := [*cells.warnings, *unread_gases(cells, found, chosen, roles.values())]:
        samples.attrs["warnings"] = unread
    for role, header in roles.items():
        if header not in name_of:
            raise InputError(f'it has no column "{header}" to take for the {role}, only {", ".join(map(repr, table))}.')
        samples.attrs.setdefault("columns", {})[role] = name_of[header]
    return samples


def _as_shown(cells: Cells, column: pd.Series) -> pd.Series:
    """A workbook stores 39.4 % as 0.394, which must not pass for ppm."""
    rows = column.index.isin(cells.per_cent.get(column.name, ()))
    if not rows.any():
        return column
    return column.mask(rows, column[rows].map(lambda share: PerCent(100 * share)))


def _gases(
    body: pd.DataFrame,
    numbers: dict[str, NumberColumn],
    mark: str | None,
    units: dict[str, str],
    refusals: list[Notes],
) -> dict[str, Any]:
    """Each gas in ppm, and the reading note. A row in any of `refusals` gets the first such note and no gases."""
    unmeasured = Notes(len(body))
    all_dashes = np.all([numbers[gas].dash for gas in GASES], axis=0)
    unmeasured.add(all_dashes, "all five gases are dashes, so none was measured")
    notes, refused = Notes(len(body)), np.zeros(len(body), dtype=bool)
    for refusal in (unmeasured, *refusals):
        position, texts = pd.factorize(refusal.joined())
        notes.choose(np.where(refused, -1, position), list(texts))
        refused |= np.asarray(texts != "")[position]

    table, limits = {}, {}
    for gas, column in numbers.items():
        ppm, position, texts = column.read(gas, mark, ppm_per_unit(units[gas]))
        # Laboratories often skip the other gases, and leave a blank or a dash. No answer rests on them.
        skipped = refused | ((gas not in GASES) & (column.dash | column.missing[column.cell_of_row]))
        table[gas] = np.where(skipped, np.nan, ppm)
        for header, cells in ((detection_limit_header(gas), column.below), (lower_bound_header(gas), column.above)):
            bounds = np.where(refused, np.nan, column.bounds(cells, mark, ppm_per_unit(units[gas])))
            if not np.isnan(bounds).all():
                limits[header] = bounds
        notes.choose(np.where(skipped, -1, position), texts)
    return table | limits | {READING_NOTE: notes.joined()}
