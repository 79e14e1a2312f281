"""The commands that bring a method written in another language, such as MATLAB, to the benchmark."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def folds(folder: Path) -> None:
    """Write the benchmark's training and test rows to FOLDER as CSV files."""
    from dga_core.benchmark.exchange import export_folds

    click.echo(f"Wrote the trials. {export_folds(folder) / 'README.txt'} says what to do with them.")


@click.command()
@click.argument("predictions", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", default="yours", show_default=True, help="The method's name in tables and figures.")
@click.option("--out", default="results", show_default=True, help="The folder for the tables and figures.")
@click.option(
    "--method", "methods", multiple=True, help="Compare with this method only. It can be given several times."
)
def assess(predictions: Path, name: str, out: str, methods: tuple[str, ...]) -> None:
    """Turn a file of PREDICTIONS for the rows from `dga folds` into tables and figures for a paper."""
    from dga_core.benchmark import assessment

    click.echo(assessment.assess(predictions, name=name, out=out, methods=methods or None))
