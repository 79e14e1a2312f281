"""Recompute the stored benchmark: `python -m tools.benchmark [METHOD...]`."""

import click

from dga_core._utils.errors import InputError
from dga_core._utils.files import runs_folder
from dga_core.benchmark.frozen import freeze_folds
from dga_core.benchmark.store import run_benchmark
from dga_core.cli.options import scheduler_option
from dga_core.data.datasets import load_dataset
from dga_core.methods import METHODS


@click.command()
@click.argument("methods", nargs=-1, type=click.Choice(METHODS), metavar="[METHOD]...")
@click.option("--folds", is_flag=True, help="Only draw the frozen folds again, after a change to the corpus.")
@scheduler_option
def main(methods: tuple[str, ...], folds: bool) -> None:
    """Run the methods, by default all of them, and store their predictions. An interrupted run resumes."""
    if folds and methods:
        raise click.UsageError("--folds runs no method.")
    try:
        if folds:
            freeze_folds(load_dataset("corpus"))
            click.echo("Wrote the folds. If they changed, every method must be run again.")
            return
        for method in run_benchmark(runs_folder() / "benchmark-cache", methods or METHODS):
            click.echo(f"Stored {method}.")
    except InputError as error:
        raise click.ClickException(str(error)) from None
    click.echo("Notebook 06 draws the new results.")


if __name__ == "__main__":
    main()
