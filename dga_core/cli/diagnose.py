"""The command that diagnoses a lab file."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from dga_core.cli.reading import reading_options
from dga_core.vocabulary import GASES


def _sample_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name in ("age", "N2", "O2", "CO2", "CO", *GASES[::-1]):
        about = "The transformer's age in years." if name == "age" else f"One sample's {name} in ppm."
        command = click.option(f"--{name.lower()}", name, type=click.FloatRange(0, 1e6), metavar="X", help=about)(
            command
        )
    return command


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--format", "kind", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True)
@click.option("--report", type=click.Path(dir_okay=False, path_type=Path), help="Also write a printable HTML page.")
@_sample_options
@reading_options
def diagnose(file: Path | None, kind: str, report: Path | None, **options: Any) -> None:
    """Diagnose each sample of a lab FILE, or one sample given as options."""
    reading = {name: options.pop(name) for name in ("encoding", "decimal", "sheet", "columns")}
    given = {name: [value] for name, value in options.items() if value is not None}
    if file and given:
        raise click.UsageError("Give a file or one sample's values, not both.")
    if not file and (missing := [f"--{gas.lower()}" for gas in GASES if gas not in given]):
        raise click.UsageError(f"Give a file, or all five gases; {', '.join(missing)} missing.")
    if report and (
        report.suffix.lower() not in (".html", ".htm") or (file and report.exists() and report.samefile(file))
    ):
        raise click.UsageError("The report needs a name that ends in .html and is not the input's.")

    import pandas as pd

    from dga_core._utils.files import write_whole
    from dga_core.diagnosis import report as layout
    from dga_core.diagnosis import samples as diagnosis
    from dga_core.reader.samples import read_samples

    samples = read_samples(file, **reading) if file else pd.DataFrame(given)
    diagnoses = diagnosis.diagnose(samples)
    if report:
        write_whole(report, layout.html_report(samples, diagnoses, file.name if file else "One sample"))
    if kind == "table":
        blocks: Iterator[str] = (f"{lines}\n" for lines in layout.text_lines(samples, diagnoses))
    else:
        blocks = layout.machine_readable(samples, diagnoses, kind)
    for block in blocks:
        sys.stdout.buffer.write(block.encode())
    sys.stdout.buffer.flush()
    click.echo(layout.counts(diagnoses), err=True)
    if diagnoses["level"].isna().all():
        raise click.ClickException("No row could be diagnosed; the notes say why.")
