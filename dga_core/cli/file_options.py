"""The options that settle how a file is read."""

from collections.abc import Callable
from typing import Any

import click


def _columns(_: Any, __: Any, pairs: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as NAME=HEADER, such as H2=Hydrogen")
    return dict(pair.split("=", 1) for pair in pairs) or None


def file_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--encoding", help="The file's text encoding, such as cp1251."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The file's decimal mark."),
        click.option("--sheet", help="The sheet to read."),
        click.option(
            "--column",
            "columns",
            multiple=True,
            callback=_columns,
            metavar="NAME=HEADER",
            help="The column of a gas or, for diagnosis, of the transformer, site, date, age, fluid, compartment, "
            "O2/N2 or id.",
        ),
    ):
        command = option(command)
    return command
