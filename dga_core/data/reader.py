"""The one reader of lab files."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dga_core.data.cells import HEADER_SEARCH_ROWS, Cells, as_text, read_cells
from dga_core.data.names import ALL_GASES, gas_named, is_unit, ppm_per_unit
from dga_core.data.numbers import Readings, decimal_mark
from dga_core.vocabulary import GASES, InputError

READING_NOTE = "reading_note"
_SUMMARY = r"\s*(?:totals?|sum|summe|average|mean|median|minimum|maximum|合计|总计|平均值?|итого)\s*:?\s*"


def read_samples(
    path: str | Path,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """A CSV, TSV, Excel or parquet file as a table: its other columns as typed, then the gases in ppm.

    Every sample keeps its row. A missing or unreadable gas is NaN, one below detection is 0, and
    `reading_note` says which. CO, CO2, O2 and N2 are read too if they are there.

    The options settle what the file leaves open: `decimal` is "." or ",", and `columns` maps a gas to its
    header (or to "#3" for the third column).
    """
    chosen = {gas.upper(): header.strip() for gas, header in (columns or {}).items()}
    if unknown := set(chosen) - set(ALL_GASES):
        raise InputError(f"{', '.join(sorted(unknown))}: not one of the gases {', '.join(ALL_GASES)}.")
    if decimal not in (None, ".", ","):
        raise InputError(f'The decimal mark is "." or ",", not {decimal!r}.')
    try:
        cells = read_cells(Path(path), encoding, sheet, lambda row: len({*_gas_columns(row, chosen)} & {*GASES}))
        return _samples(cells, chosen, decimal)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def joined_notes(notes: Iterable[np.ndarray], n_rows: int) -> np.ndarray:
    """Each row's non-empty notes, with semicolons between."""
    joined = np.full(n_rows, "", dtype=object)
    for note in notes:
        rows = np.flatnonzero(note != "")
        joined[rows] = np.where(joined[rows] == "", note[rows], joined[rows] + "; " + note[rows])
    return joined


def _gas_columns(row: Sequence[Any], chosen: dict[str, str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for position, cell in enumerate(row):
        if isinstance(cell, str) and len(cell) < 200:
            picked = [gas for gas, header in chosen.items() if header in (cell.strip(), f"#{position + 1}")]
            gas = picked[0] if picked else gas_named(cell)
            if gas and (picked or gas not in chosen):
                found.setdefault(gas, []).append(position)
    return found


def _as_text(column: pd.Series) -> pd.Series:
    return (column.map(as_text, na_action="ignore") if column.dtype == object else column).astype("str").fillna("")


def _units_and_samples(
    cells: Cells, found: dict[str, list[int]], chosen: dict[str, str]
) -> tuple[list[str], pd.DataFrame]:
    """The text that states each column's unit, and the body without blank rows, units rows and headers."""
    body, units, positions = cells.body, cells.header, [i for gas in GASES for i in found[gas]]
    text = pd.DataFrame({i: _as_text(body[i]).str.strip() for i in body}, index=body.index)
    keep = (text != "").any(axis=1)
    # Only a row with no number among its gases can be a header or a row of units.
    wordy = keep & ~text[positions].apply(lambda column: column.str.match(r"[<>+-]?\s*[.,]?\d")).any(axis=1)
    for _, rows in text[wordy].groupby(positions, sort=False):
        line, row = rows.index[0], rows.iloc[0].tolist()
        named = _gas_columns(row, chosen)
        if all(is_unit(row[i]) for i in positions):
            stated = [f"{header} {unit}" for header, unit in zip(cells.header, row)]
            units = stated if line == keep.idxmax() else units
            same = all(ppm_per_unit(stated[i]) == ppm_per_unit(units[i]) for i in positions)
        elif line == keep.idxmax() and not any(map(str.isalnum, "".join(row))) and len(row) > len(GASES):
            same, rows = True, rows.head(1)  # A rule drawn under the header, or units given as dashes.
        elif set(GASES) <= set(named) and not any("#" in header for header in chosen.values()):
            same = all(named[gas] == found[gas] for gas in GASES)
            same &= all(ppm_per_unit(row[i]) == ppm_per_unit(cells.header[i]) for i in positions)
        elif not (same := all(row[i] == cells.header[i].strip() for i in positions)):
            continue
        if not same:
            raise InputError(f"{cells.place} {line} changes the gases' columns or units. Split the file there.")
        keep[rows.index] = False
    return units, body[keep]


def _one_column(gas: str, positions: list[int], header: list[str], units: list[str]) -> int:
    # A key gas in per cent is a share, as in Duval's triangle; oxygen and nitrogen do come in per cent.
    usable = [i for i in positions if gas not in GASES or "%" not in units[i]]
    if not usable:
        raise InputError(f'column "{header[positions[0]]}" is in per cent. Give {gas} in ppm (µL/L).')
    if len(usable) > 1:
        both = " and ".join(f'#{i + 1} "{header[i]}"' for i in usable)
        raise InputError(f"columns {both} each hold {gas}. Choose one with --column '{gas}=#{usable[0] + 1}'.")
    return usable[0]


def _samples(cells: Cells, chosen: dict[str, str], decimal: str | None) -> pd.DataFrame:
    found = _gas_columns(cells.header, chosen)
    if absent := [gas for gas in dict.fromkeys([*GASES, *chosen]) if gas not in found]:
        seen = ", ".join(repr(header[:30]) for header in cells.header[:15]) or "nothing"
        raise InputError(
            f"no column for {', '.join(absent)} in the first {HEADER_SEARCH_ROWS} rows; the likeliest header "
            f"has {seen}. Name it with --column {absent[0]}=HEADER, or give --encoding if the text is garbled."
        )
    units, body = _units_and_samples(cells, found, chosen)
    if body.empty:
        raise InputError("it has a header but no samples.")
    position = {gas: _one_column(gas, found[gas], cells.header, units) for gas in ALL_GASES if gas in found}
    readings = {gas: Readings(body[i]) for gas, i in position.items()}
    by_header = {cells.header[position[gas]]: column for gas, column in readings.items()}
    mark = decimal or decimal_mark(by_header, cells.separator, cells.place)

    table: dict[str, Any] = {}
    for i in body.columns.difference(list(position.values())):
        column = _as_text(body[i]).str.strip() if body[i].dtype in (object, "str") else body[i]
        name = cells.header[i].strip()
        if name or (column != "").any():
            taken = name in (*table, *ALL_GASES, READING_NOTE, "")
            table[f"{name} (column {i + 1})".strip() if taken else name] = column.array
    misshapen, notes = body.index.isin([] if cells.misshapen is None else cells.misshapen), []
    summary = _as_text(body[0]).str.fullmatch(_SUMMARY, case=False).to_numpy()
    for gas, column in readings.items():
        ppm, note = column.read(gas, mark, ppm_per_unit(units[position[gas]]))
        table[gas] = np.where(misshapen | summary, np.nan, ppm)
        # Most laboratories leave the other gases blank now and then, and no answer rests on them.
        notes.append(note if gas in GASES else np.where(note == f"{gas} is missing", "", note))
    table[READING_NOTE] = said = joined_notes(notes, len(body))
    said[misshapen] = [f"the cells of line {line} do not line up with the header" for line in body.index[misshapen]]
    said[summary] = "a summary of other rows, not a sample"
    return pd.DataFrame(table)
