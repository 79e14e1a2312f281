"""Run the solved lessons, store their outputs, and derive the students' copies and the teacher's guide."""

import re
import tempfile
from pathlib import Path
from typing import Any

import click
import nbformat

from dga_core.course.handout import COURSE, GUIDE, relinked, student_copy, write_copies
from dga_core.data.sources import fetch_all
from dga_core.runs.notebooks import NotebookFailed, execute, solved_lessons
from dga_core.study.run import Run
from tools.maintain import store_outputs


def guide() -> Any:
    """The teacher's guide as a notebook, because JupyterLab opens a Markdown file as plain text."""
    title, *paragraphs = (COURSE / "README.md").read_text("utf-8").strip().split("\n\n")
    paragraphs = [text for text in paragraphs if f"]({GUIDE.name})" not in text]  # It need not point to itself.
    sections = re.split(r"\n+(?=## )", "\n\n".join([f"{title}, as a notebook", *paragraphs]))
    cells = [nbformat.v4.new_markdown_cell(text, id=f"section-{i}") for i, text in enumerate(sections)]
    return nbformat.v4.new_notebook(cells=cells, metadata=nbformat.read(solved_lessons()[0], 4).metadata)


def repository_copies() -> dict[Path, Any]:
    """The students' copies and the guide, as the repository holds them."""
    moved = {solved: COURSE / solved.name for solved in solved_lessons()}
    copies = {target: relinked(student_copy(path), path, target, moved, True) for path, target in moved.items()}
    return copies | {GUIDE: guide()}


def store_lesson(solved: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        executed = Path(folder) / solved.name
        try:
            execute(solved, executed, {}, Run(folder, "default").environment())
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
