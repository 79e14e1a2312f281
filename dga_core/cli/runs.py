"""The commands that run notebooks."""

import ast
import signal
from pathlib import Path
from typing import Any

import click

from dga_core.cli.options import scheduler_option
from dga_core.cli.reading import reading_options


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


@click.command()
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
