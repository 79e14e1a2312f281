"""The command that redraws stored figures."""

from pathlib import Path
from typing import Any

import click

lazy from dga_core._utils.files import write_whole
lazy from dga_core.plots import redraw

_SIZE = click.FloatRange(1, 40)


@click.command()
@click.argument("name")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A PDF, SVG or PNG file.")
@click.option("--run", type=click.Path(exists=True, file_okay=False), help="Take the figure from this run's folder.")
@click.option("--width", type=_SIZE, help="In inches.")
@click.option("--font", help="The name of an installed font.")
@click.option("--font-size", type=_SIZE, help="In points.")
def figure(name: str, out: Path, **options: Any) -> None:
    """Draw a stored figure, such as 03/leads, again in your own style. Nothing is fitted."""
    if (kind := out.suffix.lower()[1:]) not in ("pdf", "svg", "png"):
        raise click.BadParameter("the name must end in .pdf, .svg or .png", param_hint="--out")

    write_whole(out, redraw(name, **{key: value for key, value in options.items() if value is not None}).image(kind))
    click.echo(f"Wrote {out}")
