"""The command that fits a model to a labelled file."""

from pathlib import Path
from typing import Any

import click

from dga_core._utils.errors import InputError
from dga_core.cli.file_options import file_options
from dga_core.cli.labels import label_options, load_and_say

_FEW_ROWS = 10


def _model_file(_: Any, __: Any, path: Path) -> Path:
    if path.suffix.lower() != ".npz":  # This also keeps a slip from overwriting the data.
        raise click.BadParameter("the name of a model file must end in .npz")
    return path


@click.command()
@click.argument("file")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_model_file,
    help="The model file to write, such as my.npz.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="The random seed.")
@label_options
@file_options
def train(file: str, out: Path, seed: int, **options: Any) -> None:
    """Fit the ensemble to a labelled FILE, and save it for `dga diagnose --model`."""
    from dga_core.evaluation.fitting import fit_one
    from dga_core.methods import get_method
    from dga_core.models.ensemble.saving import save_model
    from dga_core.vocabulary import in_order

    rows = load_and_say(file, **options)
    counts = rows["fault"].value_counts()[in_order(rows["fault"])]
    if len(counts) < 2:
        raise InputError(f"Training needs at least two classes, but every row of {file} is {counts.index[0]}.")
    save_model(fit_one(get_method("ensemble"), rows, seed), out)
    classes = ", ".join(f"{label} {count:,}" for label, count in counts.items())
    click.echo(f"Trained on {len(rows):,} rows in {rows['group'].nunique():,} groups: {classes}.")
    if len(rare := counts.index[counts < _FEW_ROWS]):
        click.echo(f"Warning: too few rows (under {_FEW_ROWS}) to learn these well: {', '.join(rare)}.", err=True)
    click.echo(f"Saved {out}.")
