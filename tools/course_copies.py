"""Run the solved lessons, store their outputs, and derive the students' copies and the teacher's guide."""

import tempfile
from pathlib import Path

import click

from dga_core.course.handout import repository_copies, write_copies
from dga_core.data.sources import fetch_all
from dga_core.runs.notebooks import NotebookFailed, execute, solved_lessons, store_outputs


def store_lesson(solved: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        executed = Path(folder) / solved.name
        try:
            execute(solved, executed, {}, {"DGA_RUN_DIR": folder, "DGA_RUN_KIND": "default"})
        except NotebookFailed as failure:
            raise click.ClickException(f"{solved.name} failed with {failure.cause or failure}") from None
        store_outputs(solved, executed)


@click.command(help=f"{__doc__} LESSONS, such as 3 or 4a, limits the run to those.")
@click.argument("lessons", nargs=-1)
@click.option("--no-run", is_flag=True, help="Only derive the copies.")
def main(lessons: tuple[str, ...], no_run: bool) -> None:
    chosen = [path for path in solved_lessons() if path.name.startswith(lessons or "")]
    if not chosen:
        raise click.BadParameter(f"no lesson starts with {' or '.join(lessons)}")
    if not no_run:
        fetch_all()  # Stored outputs come from the real data, never from the synthetic set.
        for solved in chosen:
            store_lesson(solved)
            click.echo(f"Stored {solved.name}")
    for path in write_copies(repository_copies()):
        click.echo(f"Kept {path}, which holds someone's work. For a fresh copy, move it away and run this again.")


if __name__ == "__main__":
    main()
