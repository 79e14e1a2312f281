"""Which columns of a grid hold the gases and in what unit, and which of its rows are samples."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.reader.cells import Cells, column_text
from dga_core.reader.names import closing_unit, columns_for, gas_named, is_unit, ppm_per_unit
from dga_core.vocabulary import GASES


def gas_positions(row: Sequence[Any], chosen: dict[str, str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for position, cell in enumerate(row):
        if isinstance(cell, str) and len(cell) < 200:
            picked = [gas for gas, header in chosen.items() if header in (cell.strip(), f"#{position + 1}")]
            gas = picked[0] if picked else gas_named(cell)
            if gas and (picked or gas not in chosen):
                found.setdefault(gas, []).append(position)
    return found


def _headed_units(cells: Cells) -> list[str]:
    """Each header, with the unit of a heading above it if it states none itself."""
    units, spanning = [], ""
    for header, above in zip_longest(cells.header, cells.above[: len(cells.header)], fillvalue=""):
        unit = closing_unit(above) if above.strip() else spanning
        if above.strip():  # A heading runs on over blank cells only if it is about the gases: not "Furans (ppb)".
            spanning = unit if gas_named(header) in GASES or re.search("(?i)gas|dga|气体", above) else ""
        units.append(header if closing_unit(header) else f"{header} {unit}")
    return units


def check_units_column(cells: Cells, body: pd.DataFrame) -> None:
    for header in columns_for("units", cells.header):
        for unit in column_text(body[cells.header.index(header)]).unique():
            if is_unit(unit) and ppm_per_unit(unit) != 1:
                raise InputError(f'column "{header}" gives the unit {unit}. Give the gases in ppm (µL/L).')


def units_and_samples(
    cells: Cells, found: dict[str, list[int]], chosen: dict[str, str]
) -> tuple[list[str], pd.DataFrame]:
    """The text that states each column's unit, and the body without blank rows, units rows and headers."""
    body, units, positions = cells.body, _headed_units(cells), [i for gas in GASES for i in found[gas]]
    text = pd.DataFrame({i: column_text(body[i]).str.strip() for i in body}, index=body.index)
    keep = (text != "").any(axis=1)
    # Only a row with no number among its gases can be a header or a row of units.
    wordy = keep & ~text[positions].apply(lambda column: column.str.match(r"[<>+-]?\s*[.,]?\d")).any(axis=1)
    for _, rows in text[wordy].groupby(positions, sort=False):
        line, row = rows.index[0], rows.iloc[0].tolist()
        named = gas_positions(row, chosen)
        if all(is_unit(row[i]) for i in positions):
            stated = [f"{header} {unit}" for header, unit in zip(cells.header, row)]
            units = stated if line == keep.idxmax() else units
            same = all(ppm_per_unit(stated[i]) == ppm_per_unit(units[i]) for i in positions)
        elif line == keep.idxmax() and not any(map(str.isalnum, "".join(row))) and len(row) > len(GASES):
            same, rows = True, rows.head(1)  # A rule drawn under the header, or units given as dashes.
        elif line == keep.idxmax() and all(re.search(r"\w\w\s*/|/\s*\w\w", row[i]) for i in positions):
            raise InputError(
                f'{cells.place} {line} gives the unit "{row[positions[0]]}". Give the gases in ppm (µL/L).'
            )
        elif set(GASES) <= set(named) and not any("#" in header for header in chosen.values()):
            same = all(named[gas] == found[gas] for gas in GASES)
            same &= all(ppm_per_unit(row[i]) == ppm_per_unit(cells.header[i]) for i in positions)
        elif not (same := all(row[i] == cells.header[i].strip() for i in positions)):
            continue
        if not same:
            raise InputError(f"{cells.place} {line} changes the gases' columns or units. Split the file there.")
        keep[rows.index] = False
    return units, body[keep]


def one_column(gas: str, positions: list[int], header: list[str], units: list[str]) -> int:
    # A key gas in per cent is a share, as in Duval's triangle; oxygen and nitrogen do come in per cent.
    usable = [i for i in positions if gas not in GASES or "%" not in units[i]]
    if not usable:
        raise InputError(f'column "{header[positions[0]]}" is in per cent. Give {gas} in ppm (µL/L).')
    if len(usable) > 1:
        both = " and ".join(f'#{i + 1} "{header[i]}"' for i in usable)
        raise InputError(f"columns {both} each hold {gas}. Choose one with --column '{gas}=#{usable[0] + 1}'.")
    return usable[0]
