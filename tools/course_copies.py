"""The students' copies of the lessons, derived from the solved ones."""

import re
from pathlib import Path
from typing import Any

import nbformat

from dga_core._utils.files import NOTEBOOKS, write_whole
from dga_core.runs.notebooks import execute, store_outputs

COURSE = NOTEBOOKS / "course"


def solved_lessons() -> list[Path]:
    return sorted((COURSE / "solutions").glob("*.ipynb"))


def with_answer(source: str, answer: str) -> str:
    """An exercise's code with `answer` in place of the value on its line marked "# solution"."""
    return re.sub(r"(?m)^(\s*(?:return |\w+ = )).*  # solution$", lambda line: line[1] + answer, source)


def student_copy(solved: Path) -> Any:
    """The lesson with its answers blanked. Other outputs stay, for those who read it without running it."""
    notebook = nbformat.read(solved, 4)
    for cell in notebook.cells:
        if cell.metadata.pop("wrong", None):
            cell.source, cell.outputs, cell.execution_count = with_answer(cell.source, "..."), [], None
    return notebook


def refresh_course(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for solved in solved_lessons():
        execute(solved, folder / solved.name, {}, {"DGA_RUN_DIR": str(folder), "DGA_RUN_KIND": "default"})
        store_outputs(solved, folder / solved.name)
        write_whole(COURSE / solved.name, nbformat.writes(student_copy(solved)) + "\n")
