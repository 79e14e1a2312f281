"""Checks a labelled file for the defects that we found in the public ones."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dga_core.auditing.checks import all_findings
from dga_core.auditing.reference import Reference
from dga_core.data.datasets import load_dataset
from dga_core.data.sources import DataUnavailable
from dga_core.vocabulary import FAULTS, in_order

STRETCH_KINDS = ("exchanged-gases", "exchanged-labels", "rule-labelled", "series")
KINDS = ("duplicates", "conflicts", "in-corpus", *STRETCH_KINDS)


def audit(data: str | Path | pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Look for copies, exchanged gases or labels, labels that a rule computed, and runs of samples from one unit.

    Keep the rows in their published order, because most defects show as stretches of consecutive rows. A finding
    is evidence for a person to weigh, and an audit without findings does not prove that the labels are right.

    `data` is a labelled file or table, or the name of a source, which is then taken as published. The options are
    those of `load_dataset`, such as `label` and `labels`.

    The result has a row for each finding. `kind` is one of "duplicates", "conflicts", "in-corpus", "exchanged-gases",
    "exchanged-labels", "rule-labelled" and "series". `rows` lists the samples' positions, from 0, and `detail` gives
    the evidence. What could not be checked is issued as a warning, and is listed in `attrs["not_checked"]`.

    >>> rows = load_dataset("synthetic")
    >>> rows.loc[200:299, ["H2", "C2H4"]] = rows.loc[200:299, ["C2H4", "H2"]].to_numpy(copy=True)
    >>> audit(rows).query("kind == 'exchanged-gases'")["detail"].item()[:27]
    'H2 and C2H4 seem exchanged.'
    """
    findings = audit_rows(load_dataset(data, raw=True, **options), default_reference())
    for limit in findings.attrs["not_checked"]:
        warnings.warn(limit, stacklevel=2)
    return findings


def default_reference() -> Reference:
    """The corpus, or synthetic rows if it cannot be had."""
    try:
        return Reference(load_dataset("corpus"))
    except DataUnavailable:
        return Reference.synthetic()


def audit_rows(table: pd.DataFrame, reference: Reference) -> pd.DataFrame:
    """`audit` for a table that `load_dataset` has read, against any reference. Its index numbers the rows."""
    found = sorted(all_findings(table, reference), key=lambda finding: (KINDS.index(finding.kind), finding.rows[0]))
    numbers = table.index.to_numpy()
    records = [(kind, numbers[rows].tolist(), detail) for kind, rows, detail in found]
    findings = pd.DataFrame(records, columns=["kind", "rows", "detail"])
    findings.attrs["not_checked"] = _not_checked(table, reference)
    return findings


def _not_checked(table: pd.DataFrame, reference: Reference) -> list[str]:
    limits = []
    if not reference.is_real:
        limits.append(
            "The real data is not available, so the overlap with the corpus was not checked. The other checks compared "
            "the rows with the synthetic set, and may miss short stretches. `dga fetch` downloads the real data."
        )
    if len(others := table.loc[~table["fault"].isin(FAULTS), "fault"]):
        limits.append(
            f"{len(others):,} rows have labels that are not among the corpus's classes, such as "
            f"{', '.join(in_order(others)[:5])}. They were not checked for exchanged or rule-computed labels, and only "
            "copies of the corpus's rows can show that their gases are exchanged."
        )
    return limits


def row_ranges(rows: list[int]) -> list[str]:
    """Increasing row numbers in short form.

    >>> row_ranges([0, 1, 2, 7, 9, 10])
    ['0-2', '7', '9-10']
    """
    runs = np.split(np.array(rows), np.flatnonzero(np.diff(rows) != 1) + 1)
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def stretch_table(findings: pd.DataFrame) -> pd.DataFrame:
    """The findings that concern stretches, in brief: indexed by kind, first row and last row."""
    records = [
        (kind, rows[0], rows[-1], len(rows), re.split(r"[.:,] (?!with)", detail)[0])
        for kind, rows, detail in findings[findings["kind"].isin(STRETCH_KINDS)].itertuples(index=False)
    ]
    table = pd.DataFrame(records, columns=["kind", "first row", "last row", "rows", "finding"])
    return table.set_index(["kind", "first row", "last row"])
