"""Diagnoses as a table for the terminal, and as CSV, JSON or an Excel workbook."""

import codecs
import textwrap
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from dga_core._utils.files import write_whole
from dga_core._utils.spreadsheet import as_workbook, csv_blocks, side_by_side
from dga_core.diagnosis.samples import Findings
from dga_core.reader.cells import column_text
from dga_core.reader.samples import READING_NOTE
from dga_core.rules import RULES, SUBTYPE_RULES
from dga_core.rules.duval import SUBTYPE_MEANINGS
from dga_core.vocabulary import GASES, MEANINGS

EXPLANATION = (
    "The level is 1, 2 or 3 by the five gases against Tables 1 and 2 of IEEE C57.104-2019. The status is the "
    "standard's whole test: it adds CO and CO2 and, for dated samples of a named transformer, the rises and rates of "
    "Tables 3 and 4. The fault is the likely type if a fault is active; high gas alone does not prove that one is. "
    "This is for mineral oil only, and is no substitute for an engineer."
)
CODE_MEANINGS = MEANINGS | SUBTYPE_MEANINGS
BELOW_GATE = "below gate"
_BLOCK_ROWS = 50_000


def counts(diagnoses: pd.DataFrame) -> str:
    level, higher = diagnoses["level"], (diagnoses["status"] > diagnoses["level"]).sum()
    parts = [f"{(level == n).sum():,} at level {n}" for n in (3, 2, 1)] + [f"{level.isna().sum():,} not diagnosed"]
    sentence = f"{len(level):,} sample{'s' * (len(level) != 1)}: {', '.join(parts)}."
    return sentence + f" A rise, CO or CO2 puts the status above the level in {higher:,}." * bool(higher)


def sample_names(
    findings: Findings, rows: np.ndarray, roles: tuple[str, ...] = ("id", "transformer", "date")
) -> pd.Series:
    """Each sample's row in the file, with its cells for `roles`. Without an id or a name, its first cell is added."""
    samples = findings.samples
    parts = [samples.text(role, rows) for role in roles if role in samples.taken]
    if not {"id", "transformer"} & set(samples.taken):
        others = [name for name in samples.table.columns[:1] if name not in (*GASES, *samples.taken.get("date", ()))]
        first = [column_text(samples.table[name].iloc[rows]).reset_index(drop=True) for name in others]
        parts[:0] = [text.mask(text.str.fullmatch("[0-9.,]+"), "") for text in first]  # A number may be a result.
    names = "row " + pd.Series(samples.table.index[rows]).astype("str")
    for text in parts:
        names += (" · " + text).where(text != "", "")
    return names


def in_words(findings: Findings, rows: np.ndarray) -> pd.DataFrame:
    """These rows of the diagnoses as text, in which N says what it stands for."""
    diagnoses = findings.table.iloc[rows].reset_index(drop=True)
    diagnoses["urgency"] = np.floor((10 * diagnoses["urgency"]).round(1)) / 10  # 3.96 must not read as 4.0.
    table = diagnoses.select_dtypes("str").fillna("").reindex(columns=diagnoses.columns)
    for name, pattern in (("level", "{}"), ("status", "{}"), ("urgency", "{:.1f}"), ("probability", "{:.0%}")):
        position, distinct = pd.factorize(diagnoses[name])
        words = [pattern.format(value).replace("%", " %") for value in distinct]
        table[name] = pd.array([*words, ""], dtype="str").take(position)

    rising = findings.status.any_rising[rows]
    table["fault"] = table["fault"].mask(table["level"] == "1", "not elevated")
    table["fault"] = table["fault"].mask((table["level"] == "1") & (table["status"] != "1"), "see reason")
    table["fault"] = table["fault"].mask((table["level"] == "1") & rising, "rising gas")
    gases = np.array([findings.samples.ppm[gas][rows] for gas in GASES])
    for rule, (_, enough_gas) in RULES.items():
        gated = ~enough_gas(gases) & (~rising | (rule == "doernenburg"))
        table[rule] = table[rule].mask((table[rule] == "N") & gated, BELOW_GATE)
    return table


def text_lines(findings: Findings) -> Iterator[str]:
    """A table in the file's order, in blocks of lines. A single sample is set out downwards."""
    size = len(findings.table)

    def block(rows: np.ndarray) -> pd.DataFrame:
        table = in_words(findings, rows)
        table.insert(0, "sample", sample_names(findings, rows))
        for name in ("sample", "fault", "candidates", "note"):  # A cell must not move the cursor or change colours.
            table[name] = table[name].str.replace(r"[\x00-\x1f\x7f-\x9f]", " ", regex=True)
        return table

    if size == 1:
        row = block(np.arange(1)).iloc[0].copy()
        for name in ("fault", *SUBTYPE_RULES):
            row[name] += f" ({CODE_MEANINGS[row[name]]})" if row[name] in CODE_MEANINGS else ""
        yield "\n".join(f"{name:18}{value}" for name, value in row.items() if value) + "\n"
    else:
        spread = block(np.unique(np.linspace(0, size - 1, 5000).astype(int))).drop(columns=["reason", "note"])
        widths = {name: max(len(name), int(text.str.len().quantile(0.999, "higher"))) for name, text in spread.items()}
        yield "  ".join(name.ljust(width) for name, width in widths.items()) + "  reason | note\n"
        for start in range(0, size, _BLOCK_ROWS):
            table = block(np.arange(start, min(start + _BLOCK_ROWS, size)))
            remarks = table["reason"] + (" | " + table["note"]).where(table["note"] != "", "")
            cells = [table[name].str.ljust(width) for name, width in widths.items()]
            yield side_by_side([*cells, remarks.str.removeprefix(" | ")], "  ")
    yield (
        "\n" + textwrap.fill(f'{EXPLANATION} A rule that is "{BELOW_GATE}" has too little gas to be used.', 110) + "\n"
    )


def with_input(findings: Findings) -> pd.DataFrame:
    """The input's columns and then ours. An input column whose name we also use gets " (input)" added."""
    samples, diagnoses = findings.samples.table, findings.table

    def free(name: str) -> str:
        return free(f"{name} (input)") if name in diagnoses or (name.endswith("(input)") and name in samples) else name

    renamed = {name: free(name) for name in samples if name in diagnoses}
    return samples.drop(columns=READING_NOTE, errors="ignore").rename(columns=renamed).join(diagnoses)


def machine_readable(findings: Findings, kind: str) -> Iterator[str]:
    """The input's columns and ours, as blocks of "csv" or "json"."""
    table = with_input(findings)
    if kind == "csv":
        yield from csv_blocks(table, _BLOCK_ROWS)
        return
    for start in range(0, len(table), _BLOCK_ROWS):
        block = table.iloc[start : start + _BLOCK_ROWS].to_json(orient="records", force_ascii=False, date_format="iso")
        yield ("," if start else "[") + block[1:-1]
    yield "]\n"


def write(findings: Findings, path: Path) -> None:
    """Write a .csv, .json or .xlsx file. CSV starts with the byte-order mark by which Excel recognises UTF-8."""
    kind = path.suffix.lower().removeprefix(".")
    if kind == "xlsx":
        write_whole(path, as_workbook(with_input(findings)))
    else:
        blocks = (block.encode() for block in machine_readable(findings, kind))
        write_whole(path, chain([codecs.BOM_UTF8 if kind == "csv" else b""], blocks))
