"""The commands that bring a method written in another language, such as MATLAB, to the benchmark."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dga_core.cli.file_options import file_options
from dga_core.cli.labels import label_options, load_and_say
lazy from dga_core.benchmark import assessment
lazy from dga_core.benchmark.exchange import export_folds


def _dataset_options(command: Callable[..., Any]) -> Callable[..., Any]:
    dataset = click.option("--dataset", metavar="FILE", help="Your labelled file, in the place of the corpus.")
    keep = click.option("--keep-t1-t2", is_flag=True, help="Do not merge that file's T1 and T2 into T12.")
    return dataset(keep(label_options(file_options(command))))


def _dataset(dataset: str | None, keep_t1_t2: bool, **options: Any) -> dict[str, Any]:
    """The arguments that name the data."""
    if dataset not in (None, "corpus"):
        return {"dataset": load_and_say(dataset, keep_t1_t2=keep_t1_t2, **options)}
    if any(options.values()):
        raise click.UsageError("The options for columns and labels describe the file that --dataset names.")
    return {"keep_t1_t2": keep_t1_t2}


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@_dataset_options
def folds(folder: Path, **options: Any) -> None:
    """Write the benchmark's training and test rows to FOLDER as CSV files."""
    readme = export_folds(folder, **_dataset(**options)) / "README.txt"
    click.echo(f"Wrote the trials. {readme} says what to do with them.")


@click.command()
@click.argument("predictions", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", "names", multiple=True, help="The method's name in tables and figures; one for each file.")
@click.option("--out", help="The folder for the tables and figures.")
@click.option("--method", "methods", multiple=True, help="Compare with this method only. Repeat it for several.")
@click.option("--language", type=click.Choice(["en", "zh"]), help="English or Chinese.")
@_dataset_options
def assess(
    predictions: tuple[Path, ...],
    names: tuple[str, ...],
    out: str | None,
    methods: tuple[str, ...],
    language: str | None,
    **options: Any,
) -> None:
    """Turn files of PREDICTIONS for the rows from `dga folds` into tables and figures for a paper.

    The other files' methods are compared with the first.
    """
    if (names or len(predictions) > 1) and not len(names) == len(set(names)) == len(predictions):
        raise click.UsageError("Give each file a --name of its own, in the same order.")
    given: dict[str, Any] = {"out": out, "methods": methods, "language": language}
    given = {option: value for option, value in given.items() if value}
    click.echo(assessment.assess(dict(zip(names, predictions)) or predictions[0], **given, **_dataset(**options)))
