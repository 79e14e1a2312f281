"""The `dga` command. Imports wait until a command runs, so that `--help` is instant."""

import ast
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from dga_core import __version__
from dga_core.vocabulary import GASES, InputError


class PlainErrors(click.Group):
    """Reports a user's mistake, or a file that cannot be written, as a message instead of a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=PlainErrors)
@click.version_option(__version__)
def main() -> None:
    """Diagnose transformer faults from dissolved gases, and reproduce five papers that do."""


def _columns(_: Any, __: Any, pairs: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as GAS=HEADER")
    return dict(pair.split("=", 1) for pair in pairs) or None


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--encoding", help="The file's text encoding, such as cp1251."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The file's decimal mark."),
        click.option("--sheet", help="The sheet to read."),
        click.option(
            "--column", "columns", multiple=True, callback=_columns, metavar="GAS=HEADER", help="A gas's column."
        ),
    ):
        command = option(command)
    return command


def _use_scheduler(_: Any, __: Any, address: str | None) -> None:
    if address:
        os.environ["DGA_SCHEDULER"] = address


scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", callback=_use_scheduler, expose_value=False, help="Fit on a Dask cluster."
)


@main.command()
def fetch() -> None:
    """Download the six sources into the cache, and check them."""
    from dga_core.data.sources import fetch_all

    paths = fetch_all()
    click.echo(f"{len(paths)} sources checked in {paths[0].parent}")


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


@main.command()
@click.argument("notebooks", nargs=-1)
@click.option("--quick", is_flag=True, help="Few repeats and short training: a check that everything runs.")
@click.option("--dataset", metavar="NAME_OR_FILE", help="Run the papers on this data set or labelled file.")
@click.option("-p", "parameters", type=(str, str), multiple=True, metavar="NAME VALUE", help="Set a parameter.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Where to write the run.")
@scheduler_option
@reading_options
def reproduce(
    notebooks: tuple[str, ...], quick: bool, dataset: str | None, parameters: Any, out: Path | None, **reading: Any
) -> None:
    """Run all the notebooks, or those named (such as 03 or cnn)."""
    from dga_core.runs import reproduce as runs
    from dga_core.runs.notebooks import NotebookFailed

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the kernel is shut down then too.
    overrides = {name: _literal(value) for name, value in parameters} | ({"dataset": dataset} if dataset else {})
    try:
        runs.reproduce(notebooks, quick, overrides, out, reading, click.echo)
    except NotebookFailed as failure:
        raise click.ClickException(str(failure)) from None


def _sample_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name in ("age", "N2", "O2", "CO2", "CO", *GASES[::-1]):
        about = "The transformer's age in years." if name == "age" else f"One sample's {name} in ppm."
        command = click.option(f"--{name.lower()}", name, type=click.FloatRange(0, 1e6), metavar="X", help=about)(
            command
        )
    return command


@main.command()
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

    from dga_core import diagnosis
    from dga_core import report as layout
    from dga_core.data.reader import read_samples
    from dga_core.files import write_whole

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
