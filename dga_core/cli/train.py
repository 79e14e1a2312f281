"""The command that fits a model to a labelled file."""

from pathlib import Path
from typing import Any

import click

from dga_core._utils.errors import InputError
from dga_core.cli.file_options import file_options
from dga_core.cli.labels import label_options, load_and_say
lazy from dga_core.data.datasets import t1_t2_note
lazy from dga_core.diagnosis import shipped
lazy from dga_core.evaluation.fitting import fit_one
lazy from dga_core.gases import gas_array
lazy from dga_core.methods import get_method
lazy from dga_core.models.ensemble.saving import save_model
lazy from dga_core.vocabulary import MEANINGS, in_order

_FEW_ROWS = 10


def _model_file(_: Any, __: Any, path: Path) -> Path:
    if path.suffix.lower() != ".npz":  # This also keeps a slip from overwriting the data.
        raise click.BadParameter("the name of a model file must end in .npz")
    return path


def _check_normal_class(rows: Any, meanings: dict[str, str]) -> None:
    """`dga diagnose` names every class but N as a fault, so a healthy class must not go by a name of its own."""
    if (rows["fault"] == "N").any():
        return
    suspected = rows.assign(suspected=shipped.detector().suspects(gas_array(rows))).groupby("fault")["suspected"].mean()
    own = suspected.drop([*MEANINGS, *meanings.values()], errors="ignore")
    if own.min() < 0.5:
        label = own.idxmin()
        raise InputError(
            f"Most rows labelled {label!r} look healthy, but diagnosis would name that class as a fault. Give "
            f"--labels '{label}=N' if it means normal, or --labels '{label}={label}' if it is a fault."
        )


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
@click.option("--keep-t1-t2", is_flag=True, help="Keep T1 and T2 as two classes, and do not merge them into T12.")
@label_options
@file_options
def train(file: str, out: Path, seed: int, **options: Any) -> None:
    """Fit the ensemble to a labelled FILE, and save it for `dga diagnose --model`."""
    rows = load_and_say(file, **options)
    counts = rows["fault"].value_counts()[in_order(rows["fault"])]
    if len(counts) < 2:
        raise InputError(f"Training needs at least two classes, but every row of {file} is {counts.index[0]}.")
    _check_normal_class(rows, options["labels"] or {})
    if note := t1_t2_note(rows):
        click.echo(note, err=True)
    save_model(fit_one(get_method("ensemble"), rows, seed), out)
    classes = ", ".join(f"{label} {count:,}" for label, count in counts.items())
    click.echo(f"Trained on {len(rows):,} rows in {rows['group'].nunique():,} groups: {classes}.")
    if len(rare := counts.index[counts < _FEW_ROWS]):
        click.echo(f"Warning: too few rows (under {_FEW_ROWS}) to learn these well: {', '.join(rare)}.", err=True)
    click.echo(f"Saved {out}.")
