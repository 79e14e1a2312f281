"""Which columns of a grid hold the gases and in what unit, and which of its rows are samples."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, pairwise, zip_longest
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.reader.cells import HEADER_SEARCH_ROWS, Cells, as_text, column_text
from dga_core.reader.names import (
    closing_unit,
    columns_for,
    formula_in,
    gas_named,
    is_measure,
    is_summary_row,
    is_unit,
    may_repeat,
    ppm_per_unit,
    stated_unit,
)
from dga_core.reader.numbers import is_gas_value
from dga_core.vocabulary import GASES

_OTHER_TESTS = re.compile("furan|furfur|pcb|moisture|water|metal", re.IGNORECASE)
_MENTIONS_PPB = re.compile(r"(?:gas|dga|result|value).*ppb", re.IGNORECASE)


def gas_positions(row: Sequence[Any], chosen: dict[str, str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for position, cell in enumerate(row):
        text = cell.strip() if isinstance(cell, str) and len(cell) < 200 else None
        picked = [gas for gas, header in chosen.items() if header in (text, f"#{position + 1}")]
        gas = picked[0] if picked else gas_named(text) if text else None
        if gas and (picked or gas not in chosen):
            found.setdefault(gas, []).append(position)
    return found


def is_first_sample(row: Sequence[Any], chosen: dict[str, str]) -> bool:
    """Whether a file has no header: all five gases were chosen by position, and this row has gas values there."""
    if not all(chosen.get(gas, "").startswith("#") for gas in GASES):
        return False
    text = pd.Series([as_text(cell) for cell in row], dtype="str")
    if text[text != ""].tolist() == [str(i) for i in range((text != "").sum())]:  # pandas writes such a header.
        return False
    found = gas_positions(row, chosen)
    return bool(is_gas_value(text)[[i for gas in GASES for i in found.get(gas, [])]].any())


def check_no_samples_above(cells: Cells, chosen: dict[str, str]) -> None:
    """An earlier table whose header has a slip must not be taken for the title of a later one."""
    rows = [(number, row) for number, row in enumerate(cells.above, 1) if not is_summary_row(row)]
    for (number, row), (_, below) in pairwise(rows):
        named = gas_positions(row, chosen)
        positions = [named[gas][0] for gas in GASES if gas in named and named[gas][0] < len(below)]
        if len(positions) >= 3 and is_gas_value(pd.Series(below, dtype="str"))[positions].all():
            absent = ", ".join(gas for gas in GASES if gas not in named)
            raise InputError(
                f"{cells.place} {number} heads another table, which has no column for {absent}. Correct that header, "
                "or remove that table."
            )


def lists_the_gases(cells: Iterable[Any]) -> bool:
    """Whether a row or a column labels the gases. A column of key gases does not name each equally often."""
    counts = Counter(
        gas_named(cell) for cell in cells if isinstance(cell, str) and re.match(r"\s*[^\W\d].{,50}$", cell)
    )
    times = [counts[gas] for gas in GASES if counts[gas]]
    return len(times) >= 4 and len(set(times)) == 1


def unread_gases(
    cells: Cells, found: dict[str, list[int]], chosen: dict[str, str], taken: Collection[str]
) -> Iterator[str]:
    """Warnings of gases outside the columns that are read. `taken` are the headers that the user gave a role."""
    others = cells.body.drop(columns=[i for positions in found.values() for i in positions])
    repeats = {}
    for i, header in enumerate(cells.header):
        if header.strip() in (*taken, *chosen.values()):
            continue
        if (gas := formula_in(header)) and gas not in found:
            yield f"The column {header!r} was not read. If it holds {gas}, give --column '{gas}={header}'."
        elif (
            i in others
            and (gas := may_repeat(header)) in {*GASES} - {*chosen}
            and column_text(others[i]).str.contains("[1-9]").any()
        ):
            repeats[header] = gas
    if repeats:
        header, gas = next(iter(repeats.items()))
        yield (
            f"These columns were not read: {', '.join(map(repr, repeats))}. If they hold further results, give each "
            f"sample its own row, or choose a column as in --column '{gas}={header}'."
        )
    ends = others.drop(others.index[HEADER_SEARCH_ROWS:-HEADER_SEARCH_ROWS])
    places = [f"{cells.place} {line}" for line, *row in ends.itertuples(name=None) if lists_the_gases(row)]
    places += [f"column #{i + 1}" for i in ends if lists_the_gases(ends[i])]
    if places:
        yield f"The gases are named again in {places[0]}. A table there is not read: give it its own file."


def _unit_of_the_file(rows: Iterable[Sequence[str]]) -> str:
    """The unit in a title or a footnote, such as "Unit: %". It may take two cells, and no number may follow it."""
    stated = []
    for row in (row for row in rows if not re.search(_OTHER_TESTS, " ".join(row))):
        filled = [cell.strip() for cell in row if cell.strip() and len(cell) < 200]
        for one, two, three in zip_longest(filled, filled[1:], filled[2:], fillvalue=""):
            for text, following in ((one, two), (f"{one} {two}", three)):
                if (unit := stated_unit(text)) and not re.fullmatch(r"[\d.,]+", following):
                    stated.append(unit)
        if not stated and re.search(_MENTIONS_PPB, title := ", ".join(filled)):
            raise InputError(f"\"{title}\" may or may not give the gases' unit. Put each gas's unit in its header.")
    if unknown := [unit for unit in stated if not is_unit(unit)]:
        raise InputError(f"it gives the unit {unknown[0]}. Give the gases in ppm (µL/L).")
    if len(set(map(ppm_per_unit, stated))) > 1:
        raise InputError(f"it states the units {', '.join(dict.fromkeys(stated))}. Put each gas's unit in its header.")
    return stated[0] if stated else ""


def _headed_units(cells: Cells, gases: list[int], footnotes: list[list[str]]) -> list[str]:
    """Each header, with the unit of a heading above it, or else of the whole file, if it states none itself."""
    units, spanning, headings = [], "", list(cells.above[-1] if cells.above else ())[: len(cells.header)]
    for header, above in zip_longest(cells.header, headings, fillvalue=""):
        # The first part of "Gases in ppm; O2 in %" is the one that holds for the five gases.
        unit = closing_unit(re.split("(?i)(?<=ppm)[;,]", above)[0]) if above.strip() else spanning
        if above.strip():  # A heading runs on over blank cells only if it is about the gases: not "Furans (ppb)".
            spanning = unit if gas_named(header) in GASES or re.search("(?i)gas|dga|气体", above) else ""
        units.append(header if closing_unit(header) else f"{header} {unit}")
    general = "" if all(closing_unit(units[i]) for i in gases) else _unit_of_the_file([*cells.above, *footnotes])
    return [unit if closing_unit(unit) else f"{unit} {general}" for unit in units]


def check_units_column(cells: Cells, body: pd.DataFrame) -> None:
    for header in columns_for("units", cells.header):
        for unit in column_text(body[cells.header.index(header)]).unique():
            if is_measure(unit) and not (is_unit(unit) and ppm_per_unit(unit) == 1):
                raise InputError(f'column "{header}" gives the unit {unit}. Give the gases in ppm (µL/L).')


def _without_numbers(body: pd.DataFrame, positions: list[int]) -> pd.DataFrame:
    """As text, the rows with no number among their gases. Only those can be blank, headers or rows of units."""
    for i in positions:
        if pd.api.types.is_any_real_numeric_dtype(body[i]):
            body = body[body[i].isna()]
        else:
            body = body[~column_text(body[i]).str.contains("^ *[<>+-]? *[.,]?[0-9]")]
    return pd.DataFrame({i: column_text(body[i]).str.strip() for i in body}, index=body.index)


def units_and_samples(
    cells: Cells, found: dict[str, list[int]], chosen: dict[str, str]
) -> tuple[list[str], pd.DataFrame]:
    """The text that states each column's unit, and the body without blank rows, units rows and headers."""
    body, positions = cells.body, [i for gas in GASES for i in found[gas]]
    if absent := [i for gas in found.values() for i in gas if i not in body]:
        raise InputError(f"column #{absent[0] + 1} is empty.")
    # A sample whose gases are all merged down several rows is one sample.
    keep = pd.Series(
        ~body.index.isin(set.intersection(*(cells.merged_up.get(i, set()) for i in positions))), body.index
    )
    text = _without_numbers(body, positions)
    n_filled = (text != "").sum(axis=1)
    keep[text.index[n_filled == 0]] = False
    text = text[n_filled > 0]
    footnotes = text[n_filled[text.index] <= 2].drop_duplicates().tail(HEADER_SEARCH_ROWS)
    footnotes = footnotes.loc[[bool(stated_unit(" ".join(row))) for row in footnotes.to_numpy()]]
    units = _headed_units(cells, positions, footnotes.to_numpy().tolist())
    keep[footnotes.index] = False
    for _, rows in text.drop(footnotes.index).groupby(positions, sort=False):
        line, row = rows.index[0], rows.iloc[0].reindex(range(len(cells.header)), fill_value="").tolist()
        named = gas_positions(row, chosen)
        if len({*named} & {*GASES}) >= 3 and any(named[gas] != found[gas] for gas in named if gas in found):
            same = False  # A slip in one name must not hide that the others have moved.
        elif all(is_unit(row[i]) for i in positions):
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
            same = all(row.index(h) == cells.header.index(h) for h in cells.header if h and h in row)
            same &= bool(columns_for("transformer", cells.header)) or not columns_for("transformer", row)
            same &= all(ppm_per_unit(row[i]) == ppm_per_unit(cells.header[i]) for i in positions)
        elif not (same := all(row[i] == cells.header[i].strip() for i in positions)):
            continue
        if not same:
            raise InputError(f"{cells.place} {line} changes the columns or the units. Split the file there.")
        keep[rows.index] = False
    return units, body[keep]


def one_column(gas: str, positions: list[int], header: list[str], units: list[str]) -> int:
    # A key gas in per cent is a share, as in Duval's triangle; oxygen and nitrogen do come in per cent.
    usable = [i for i in positions if gas not in GASES or "%" not in units[i]]
    if not usable:
        raise InputError(
            f'column "{header[positions[0]]}" is stated to be in per cent. Give {gas} in ppm (µL/L), and state that '
            "unit. One per cent of the oil's volume is 10,000 ppm; shares of the total gas cannot be converted."
        )
    if len(usable) > 1:
        both = " and ".join(f'#{i + 1} "{header[i]}"' for i in usable)
        raise InputError(f"columns {both} each hold {gas}. Choose one with --column '{gas}=#{usable[0] + 1}'.")
    return usable[0]


def why_no_gases(cells: Cells, absent: list[str], chosen: dict[str, str]) -> str:
    """The likeliest reason why some gases have no column, with its remedy."""
    top = [*cells.above, cells.header, *cells.body.head(HEADER_SEARCH_ROWS).map(as_text).to_numpy().tolist()]
    if any(set(GASES) <= set(gas_positions(column, {})) for column in islice(zip_longest(*top), 20)):
        return (
            "the gases are named down a column, but each must head a column. Transpose the table, with Paste Special "
            "in a spreadsheet, so that each sample is a row."
        )
    if any(len(gas_positions(re.split(r"[,;\t|]", row[0].replace('"', "")), {})) >= 5 for row in top if row):
        return (
            "each line is a single cell. Remove the quotation marks around the lines, or split them with Text to "
            "Columns in a spreadsheet."
        )
    headers = [header for header in cells.header if header.strip()]
    if not headers and not len(cells.body):
        return "it is empty."
    shown = sorted(headers, key=lambda header: not (gas_named(header) or formula_in(header) in absent))
    shown = shown if len(headers) > 15 else headers
    seen = ", ".join(repr(header[:30]) for header in shown[:15]) or "nothing"
    cause = (
        f"no column for {', '.join(absent)} in the first {HEADER_SEARCH_ROWS} rows; the likeliest header has {seen}."
    )
    if len(headers) >= 5 and is_gas_value(pd.Series(headers, dtype="str")).sum() >= 5:
        return f"{cause} If it has no header, give each gas's position: --column 'H2=#1' --column 'CH4=#2' and so on."
    if sum(gas_named(header) is None for header in headers) >= len(absent):
        cause += f" If it is there under another name, give --column {absent[0]}=HEADER."
        garbled = cells.separator and not "".join(headers).isascii()
        cause += " If the text is garbled, give --encoding." * bool(garbled)
    if unmeasured := [gas for gas in absent if gas in GASES and gas not in chosen]:
        cause += f" All five gases are needed: if {unmeasured[0]} was not measured, use a laboratory's full analysis."
    return cause
