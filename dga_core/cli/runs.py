"""The commands that run notebooks."""

import ast
import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
lazy from jupyterlab import labapp

from dga_core._utils.errors import InputError, install_command
from dga_core.cli.file_options import file_options
from dga_core.cli.labels import label_options
from dga_core.cli.options import scheduler_option
lazy from dga_core.runs import reproduce as single
lazy from dga_core.runs import series
lazy from dga_core.runs import verify as checks


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text


@click.command()
@click.argument("notebooks", nargs=-1)
@click.option("--quick", is_flag=True, help="Use few repeats and short training, to check that everything runs.")
@click.option(
    "--dataset", "datasets", multiple=True, metavar="NAME_OR_FILE", help="Run on this data set or labelled file."
)
@click.option("-p", "parameters", type=(str, str), multiple=True, metavar="NAME VALUE", help="Set a parameter.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Where to write the run.")
@scheduler_option
@file_options
@label_options
@click.option("--keep-t1-t2", is_flag=True, help="Keep the faults T1 and T2 apart, where the labels do.")
def reproduce(
    notebooks: tuple[str, ...], quick: bool, datasets: Any, parameters: Any, out: Path | None, **options: Any
) -> None:
    """Run all the notebooks, or those named (such as 03 or cnn), or one figure or table (such as 02/fig04).

    Repeat --dataset, or -p with the same name, to run each value into its own folder and collect the claims in one
    table: -p k_max 9 -p k_max 15.
    """
    # jsonschema would spend 2 s on loading this grammar for addresses, which it treats as optional and we never use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the kernels are shut down then too.
    values: dict[str, list[Any]] = {"dataset": list(datasets)} if datasets else {}
    for name, text in parameters:
        values.setdefault(name, []).append(_literal(text))
    if any(len(each) > 1 for each in values.values()):
        series.reproduce_each(values, notebooks, quick, out, options, click.echo)
    else:
        single.reproduce(notebooks, quick, {name: value for name, (value,) in values.items()}, out, options, click.echo)


@click.command()
@click.argument("parts", nargs=-1)
def verify(parts: tuple[str, ...]) -> None:
    """Check the stored results against a fresh run.

    PARTS are notebooks (such as 02), or the words lessons, benchmark, readings and ladders. The default is all.
    """
    found = checks.verify(parts, click.echo)
    click.echo(found.largest_drift())
    if found.differences:
        raise click.ClickException("\n  ".join(["The stored results were not reproduced.", *found.differences]))
    click.echo("Everything that was checked agrees with the stored results.")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def lab(arguments: tuple[str, ...]) -> None:
    """Open JupyterLab on this environment's kernel. ARGUMENTS, such as a folder, go to JupyterLab."""
    if find_spec("jupyterlab") is None:
        raise InputError(f"JupyterLab is not installed. To install it: {install_command('lab')}")
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    labapp.main(list(arguments))
