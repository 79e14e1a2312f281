"""Diagnoses as output: a table for the terminal, CSV, JSON, or one printable page."""

import base64
import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dga_core import __version__
from dga_core._utils.spreadsheet import as_csv
from dga_core.diagnosis.samples import STRAY_GASSING
from dga_core.reader.cells import column_text
from dga_core.reader.names import columns_for
from dga_core.reader.samples import READING_NOTE
from dga_core.rules import RULES
from dga_core.vocabulary import GASES, MEANINGS

EXPLANATION = (
    "Level 1, 2 or 3 is the gas-level part of the IEEE C57.104-2019 status, without rates of change. Above level 1, "
    "the fault is the likely type if a fault is active; high gas alone does not prove that one is. Candidates "
    "hold the true type for about nine in ten published cases. For mineral oil only, and no substitute for an engineer."
)
URGENCY = (
    "Arcing and hot spots",
    "Partial discharge, or high gas of no clear type",
    "Mild overheating or stray gassing",
    "Slightly elevated, no fault pattern",
    "Not diagnosed",
    "Not elevated",
)
MAX_REPORT_ROWS = 20_000
_BLOCK_ROWS = 50_000


def counts(diagnoses: pd.DataFrame) -> str:
    level = diagnoses["level"]
    parts = [f"{(level == n).sum():,} at level {n}" for n in (3, 2, 1)] + [f"{level.isna().sum():,} not diagnosed"]
    return f"{len(level):,} sample{'s' * (len(level) != 1)}: {', '.join(parts)}."


def urgency(diagnoses: pd.DataFrame) -> np.ndarray:
    """Each sample's position in URGENCY."""
    fault, stray = diagnoses["fault"], diagnoses["note"].str.contains(STRAY_GASSING, regex=False)
    hot_spot = (fault == "T12") & diagnoses["duval-pentagon-1"].isin(["T2", "T3"])
    cases = [
        (fault.isna(), 4),
        (diagnoses["level"].fillna(0) == 1, 5),
        (fault.isin(["D1", "D2", "T3"]) | hot_spot, 0),
        (fault == "N", 3),
        (stray | (fault == "T12"), 2),
    ]
    return np.select([case.to_numpy(dtype=bool) for case, _ in cases], [tier for _, tier in cases], 1)


def _sample_names(samples: pd.DataFrame) -> pd.Series:
    """The sample's number in the file, with its id, transformer and date, or else its first column."""
    dates = [name for name in samples if any(word in name.lower() for word in ("date", "day", "日期"))]
    named = [found[0] for found in (columns_for("id", samples), columns_for("transformer", samples), dates) if found]
    names = "#" + column_text(pd.Series(range(1, len(samples) + 1), samples.index))
    for header in named or [name for name in samples.columns[:1] if name not in GASES]:
        names += " · " + column_text(samples[header])
    return names


def _worded(samples: pd.DataFrame, diagnoses: pd.DataFrame) -> pd.DataFrame:
    table = diagnoses.apply(column_text)
    table.insert(0, "sample", _sample_names(samples))
    table["fault"] = table["fault"].mask(table["level"] == "1", "not elevated")
    table["probability"] = (column_text((100 * diagnoses["probability"]).round().astype("Int64")) + " %").replace(
        " %", ""
    )
    return table


def text_lines(samples: pd.DataFrame, diagnoses: pd.DataFrame) -> Iterator[str]:
    """A table in the file's order, in blocks of lines. One sample is set out downwards."""
    table = _worded(samples, diagnoses)
    for name in ("sample", "note"):  # A cell must not move the cursor or recolour the terminal.
        table[name] = table[name].str.replace(r"[\x00-\x1f\x7f-\x9f]", " ", regex=True)
    if len(table) == 1:
        row = table.iloc[0].copy()
        row["fault"] += f" ({MEANINGS[row['fault']]})" if row["fault"] in MEANINGS else ""
        yield "\n".join(f"{name:18}{value}" for name, value in row.items() if value)
    else:
        widths = {name: max(len(name), column.str.len().quantile(0.999, "higher")) for name, column in table.items()}
        widths["note"] = 0
        yield "  ".join(name.ljust(int(width)) for name, width in widths.items())
        for start in range(0, len(table), _BLOCK_ROWS):
            first, *rest = (
                table[name].iloc[start : start + _BLOCK_ROWS].str.ljust(int(w)) for name, w in widths.items()
            )
            yield "\n".join(first.str.cat(rest, sep="  ").str.rstrip())
    yield "\n" + textwrap.fill(EXPLANATION, 110)


def machine_readable(samples: pd.DataFrame, diagnoses: pd.DataFrame, kind: str) -> Iterator[str]:
    """The input's columns and ours, as blocks of CSV or JSON."""

    def free(name: str) -> str:
        return free(f"{name} (input)") if name in diagnoses or (name.endswith("(input)") and name in samples) else name

    renamed = {name: free(name) for name in samples if name in diagnoses}
    table = samples.drop(columns=READING_NOTE, errors="ignore").rename(columns=renamed).join(diagnoses)
    for start in range(0, len(table), _BLOCK_ROWS):
        block, last = table.iloc[start : start + _BLOCK_ROWS], start + _BLOCK_ROWS >= len(table)
        if kind == "csv":
            yield as_csv(block, header=not start)
        else:
            records = block.to_json(orient="records", force_ascii=False, date_format="iso")[1:-1]
            yield ("," if start else "[") + records + "]\n" * last


def html_report(samples: pd.DataFrame, diagnoses: pd.DataFrame, name: str) -> str:
    """Most urgent first: by kind, then by level, then by the amount of gas."""
    from dga_core._utils.pages import render
    from dga_core.plots import duval_diagrams

    tier, gases = urgency(diagnoses), samples[list(GASES)]
    order = np.lexsort((-gases.sum(axis=1), -diagnoses["level"].fillna(0).to_numpy(dtype=int), tier))[:MAX_REPORT_ROWS]
    table, tier, gases = _worded(samples, diagnoses).iloc[order], tier[order], gases.iloc[order]
    table = table.join(gases.map("{:.7g}".format, na_action="ignore").apply(column_text)).assign(
        rank=range(1, len(order) + 1)
    )
    table["rules"] = [_rule_answers(codes) for codes in table[list(RULES)].to_numpy()]
    picture = ""
    if (elevated := tier < URGENCY.index("Not diagnosed")).any():
        plot = duval_diagrams(gases[elevated], table["fault"][elevated], tags="12345")
        picture = base64.b64encode(plot.image()).decode()
    return render(
        "report.html",
        name=name,
        counts=counts(diagnoses),
        explanation=EXPLANATION,
        sections=[(URGENCY[i], table[tier == i].to_dict("records")) for i in np.unique(tier)],
        left_out=len(samples) - len(table),
        picture=picture,
        gases=GASES,
        meanings=MEANINGS,
        version=__version__,
    )


def _rule_answers(codes: np.ndarray) -> str:
    by_code: dict[str, list[str]] = {}
    for rule, code in zip(RULES, codes):
        by_code.setdefault(code, []).append(rule)
    said = (
        f"{code}: {'all seven' if len(rules) == len(RULES) else ', '.join(rules)}"
        for code, rules in by_code.items()
        if code
    )
    return "; ".join(said)
