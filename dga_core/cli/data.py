"""The commands about labelled data."""

import json
import textwrap
import warnings
from typing import Any

import click
lazy import pandas as pd

from dga_core.cli.file_options import file_options
from dga_core.cli.labels import label_options, load_and_say
lazy from dga_core.auditing import audit_rows, default_reference, row_ranges
lazy from dga_core.benchmark.outside import score_on_new_rows
lazy from dga_core.data.corpus import zeroed_markers
lazy from dga_core.data.datasets import REAL_SETS
lazy from dga_core.data.sources import fetch_all
lazy from dga_core.methods import METHODS
lazy from dga_core.reader.samples import numbered_samples

_FINDINGS_SHOWN, _RANGES_SHOWN = 5, 8  # Of repeated samples, and of each finding's rows. JSON has them all.


@click.command()
def fetch() -> None:
    """Download the public sources into the cache, and check them."""
    paths = fetch_all()
    click.echo(f"{len(paths)} sources checked in {paths[0].parent}")


def _findings_as_text(findings: pd.DataFrame, numbers: str) -> str:
    lines = []
    for kind, found in findings.groupby("kind", sort=False):
        shown = found.head(_FINDINGS_SHOWN) if kind in ("duplicates", "conflicts") else found
        lines.append(f"\n{kind}: {sum(map(len, found['rows'])):,} rows")
        for rows, detail in zip(shown[numbers], shown["detail"]):
            ranges = row_ranges(rows)
            where = ", ".join(ranges[:_RANGES_SHOWN]) + ", ..." * (len(ranges) > _RANGES_SHOWN)
            lines.append(textwrap.fill(f"Rows {where}: {detail}", 100, initial_indent="  ", subsequent_indent="    "))
        if len(shown) < len(found):
            lines.append(f"  ... and {len(found) - len(shown):,} more; --format json lists them all.")
    return "\n".join(lines) or "\nNothing was found. That does not prove that the labels are right."


@click.command()
@click.argument("file")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help='A method to score on the new rows; repeat it for several, or give "all". By default, a few quick ones.',
)
@label_options
@file_options
def audit(file: str, form: str, methods: tuple[str, ...], **options: Any) -> None:
    """Check a labelled FILE for copies, exchanged gases or labels, and other defects.

    Methods that were trained on the corpus are then scored on those rows that the corpus does not hold.
    """
    table, reference = load_and_say(file, raw=True, **options), default_reference()
    findings = audit_rows(table, reference)
    not_checked = findings.attrs["not_checked"]
    if is_file := file not in (*REAL_SETS, "synthetic"):
        how_to_read = {name: options[name] for name in ("encoding", "decimal", "sheet", "columns")}
        with warnings.catch_warnings(action="ignore"):  # They have been given once.
            lines = numbered_samples(file, **how_to_read).index
        findings["lines"] = [lines[rows].tolist() for rows in findings["rows"]]
    if form == "table":
        numbering = "as an editor or a spreadsheet shows them" if is_file else "from 0, not counting the header"
        click.echo(f"Audited {len(table):,} rows. Rows are numbered {numbering}.")
        click.echo(_findings_as_text(findings, "lines" if is_file else "rows"))

    scored = None
    if reference.is_real:
        scored = score_on_new_rows(zeroed_markers(table), METHODS if "all" in methods else methods or None)
    else:
        not_checked = [*not_checked, "No method was scored, because the methods are trained on the corpus."]

    if form == "json":
        report = {"rows": len(table), "findings": findings.to_dict("records"), "not_checked": not_checked}
        report["scores"] = json.loads(scored.scores.reset_index().to_json(orient="records")) if scored else []
        click.echo(json.dumps(report | {"scores_note": scored.note if scored else None}))
        return
    for paragraph in [*not_checked, *([scored.note] if scored else [])]:
        click.echo("\n" + textwrap.fill(paragraph, 100))
    if scored and scored.n_new:
        click.echo(f"\nAccuracy in per cent, with its 95 % interval:\n{scored.scores.round(1).to_string()}")
