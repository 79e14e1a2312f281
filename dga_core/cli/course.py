"""The command that hands out the lessons."""

from pathlib import Path

import click

lazy from dga_core.course.handout import GUIDE, class_copies, write_copies


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--teacher", is_flag=True, help="Add the teacher's guide and the solved lessons.")
def course(folder: Path, teacher: bool) -> None:
    """Copy the lessons, the thesis template and the paper notebooks into DIR.

    A file that has been changed or run is never replaced.
    """
    copies = class_copies(folder, teacher)
    kept = write_copies(copies)
    for path in kept:
        click.echo(f"Kept {path}, which holds someone's work. For a fresh copy, move it away and run this again.")
    first = GUIDE.name if teacher else next(iter(copies)).name
    click.echo(f'Wrote {len(copies) - len(kept)} notebooks. Run dga lab "{folder}" and open {first}.')
