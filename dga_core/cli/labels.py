"""The options that settle which columns of a labelled file hold its labels and its groups."""

import re
import warnings
from collections.abc import Callable
from typing import Any

import click

lazy from dga_core.data.datasets import load_dataset
lazy from dga_core.data.labelled import ColumnsChosen

# A label may contain commas and equals signs, as in "Thermal, >=700 °C", but the code after it has neither.
_PAIR = re.compile(r"(.+?)=([^=,]+)(?:,|$)")


def _meanings(_: Any, __: Any, texts: tuple[str, ...]) -> dict[str, str] | None:
    if any(_PAIR.sub("", text).strip() or not text for text in texts):
        raise click.BadParameter("write it as LABEL=CODE,LABEL=CODE, for example 1=PD,2=D1")
    return {label.strip(): code.strip() for text in texts for label, code in _PAIR.findall(text)} or None


def label_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --label, --labels and --group, which reach the command as the arguments of `load_dataset`."""
    for option in (
        click.option("--group", metavar="HEADER", help="The column that names each sample's transformer."),
        click.option(
            "--labels", multiple=True, callback=_meanings, metavar="1=PD,2=D1", help="What the file's labels mean."
        ),
        click.option("--label", metavar="HEADER", help="The column of true labels."),
    ):
        command = option(command)
    return command


def load_and_say(file: str, **options: Any) -> Any:
    """Call `load_dataset`, and say on standard error which columns it took."""
    with warnings.catch_warnings(action="ignore", category=ColumnsChosen):
        rows = load_dataset(file, **options)
    if "columns" in rows.attrs:
        click.echo(rows.attrs["columns"], err=True)
    return rows
