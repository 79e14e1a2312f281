"""The command that diagnoses a lab file."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
lazy import pandas as pd

from dga_core._utils.files import BENCHMARK, write_whole
from dga_core.cli.file_options import file_options
from dga_core.vocabulary import GASES
lazy from dga_core.diagnosis import output
lazy from dga_core.diagnosis.fault import fitted_model
lazy from dga_core.diagnosis.report import html_report
lazy from dga_core.diagnosis.samples import examine
lazy from dga_core.reader.roles import typed_samples
lazy from dga_core.reader.samples import numbered_samples

EXAMPLE_HISTORY = BENCHMARK.with_name("example_history.csv")
_SAMPLE_VALUES = (*GASES, "CO", "CO2", "O2", "N2", "age")
_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_NEW_FILE = click.Path(dir_okay=False, path_type=Path)


def _sample_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name in reversed(_SAMPLE_VALUES):
        about = "The transformer's age in years." if name == "age" else f"One sample's {name} in ppm."
        command = click.option(f"--{name.lower()}", name, type=click.FloatRange(0, 1e6), metavar="X", help=about)(
            command
        )
    return command


def _check_output(path: Path | None, option: str, endings: tuple[str, ...], inputs: list[Path | None]) -> None:
    if path and (
        path.suffix.lower() not in endings
        or (path.exists() and any(other and path.samefile(other) for other in inputs))
    ):
        raise click.UsageError(f"{option} needs a name that ends in {' or '.join(endings)} and is not the input's.")


@click.command()
@click.argument("file", required=False, type=_EXISTING_FILE)
@click.option("--format", "kind", type=click.Choice(["table", "csv", "json"]), help="What to print.  [default: table]")
@click.option("--out", type=_NEW_FILE, help="Write the results to a .csv, .xlsx or .json file, and print no table.")
@click.option("--report", type=_NEW_FILE, help="Also write a printable HTML page.")
@click.option("--model", type=_EXISTING_FILE, help="Use a model that dga train or save_model wrote.")
@click.option(
    "--transformer", metavar="NAME", help="Take the whole file as this one unit's history, as a monitor's is."
)
@click.option("--example", is_flag=True, help="Diagnose the invented fleet that comes with the package.")
@_sample_options
@file_options
@click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read a date such as 03/04/2024.")
def diagnose(
    file: Path | None,
    kind: str | None,
    out: Path | None,
    report: Path | None,
    model: Path | None,
    transformer: str | None,
    example: bool,
    **options: Any,
) -> None:
    """Diagnose each sample of a lab FILE, or one sample given as options."""
    if example and file:
        raise click.UsageError("Give a file or --example, not both.")
    file = EXAMPLE_HISTORY if example else file
    sample = {name: options.pop(name) for name in _SAMPLE_VALUES}
    given = {name: [sample[name]] for name in _SAMPLE_VALUES if sample[name] is not None}
    if file and given:
        raise click.UsageError("Give a file or one sample's values, not both.")
    if not file and (missing := [f"--{gas.lower()}" for gas in GASES if gas not in given]):
        raise click.UsageError(f"Give a file, or all five gases; {', '.join(missing)} missing.")
    _check_output(report, "--report", (".html", ".htm"), [file, model])
    _check_output(out, "--out", (".csv", ".xlsx", ".json"), [file, model])

    fitted = fitted_model(model)  # A wrong model file should not wait for a long file to be read.
    table = numbered_samples(file, **options) if file else pd.DataFrame(given, index=[1])
    findings = examine(typed_samples(table, name=transformer), fitted)
    if report:
        name, model_name = (click.format_filename(path, shorten=True) if path else None for path in (file, model))
        write_whole(report, html_report(findings, name or "One sample", model_name))
    if out:
        output.write(findings, out)
    if not out or kind not in (None, out.suffix.lower().removeprefix(".")):
        as_table = kind in (None, "table")
        for block in output.text_lines(findings) if as_table else output.machine_readable(findings, str(kind)):
            sys.stdout.buffer.write(block.encode())
        sys.stdout.buffer.flush()
    if file:
        click.echo(findings.samples.columns_taken(), err=True)
        # These two cannot always be told apart, while ASCII and Unicode can.
        if (encoding := findings.samples.table.attrs.get("encoding")) in ("Windows-1252", "GB18030"):
            click.echo(f"Read the text as {encoding}. If names are garbled, give --encoding cp1252 or gbk.", err=True)
    click.echo(output.counts(findings.table), err=True)
    if findings.table["level"].isna().all():
        raise click.ClickException("No row could be diagnosed; the notes say why.")
