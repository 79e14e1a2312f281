"""Students' copies of the lessons, and writing them without ever replacing a student's work."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat

from dga_core._utils.files import NOTEBOOKS, write_whole
from dga_core.runs.notebooks import find_notebooks, solved_lessons

COURSE = NOTEBOOKS / "course"
GUIDE = "teachers_guide.ipynb"
_TEACHERS_TAGS = {"hide-cell", "teacher"}  # Our assertions about the text, and the answers to the activities.
_LINK = re.compile(r"\[([^\[\]]*)\]\((?!\w+:|#)([^)#\s]+)(#[^)]*)?\)")


def with_answer(source: str, answer: str) -> str:
    """An exercise's code, with `answer` in place of the value on the line that ends in "# solution"."""
    return re.sub(r"(?m)^(\s*(?:return |\w+ = )).*  # solution$", lambda line: line[1] + answer, source)


def _without_teachers_cells(path: Path) -> Any:
    notebook = nbformat.read(path, 4)
    notebook.cells = [cell for cell in notebook.cells if not _TEACHERS_TAGS & set(cell.metadata.get("tags", ()))]
    return notebook


def student_copy(solved: Path) -> Any:
    """The lesson without answers, outputs or assertions."""
    notebook = _without_teachers_cells(solved)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source, cell.outputs, cell.execution_count = with_answer(cell.source, "..."), [], None
    return notebook


def guide() -> Any:
    """The teacher's guide as a notebook, because JupyterLab opens a Markdown file as plain text."""
    paragraphs = (COURSE / "README.md").read_text("utf-8").strip().split("\n\n")
    page = "\n\n".join(text for text in paragraphs if f"]({GUIDE})" not in text)  # It need not point to itself.
    sections = re.split(r"\n+(?=## )", page)
    cells = [nbformat.v4.new_markdown_cell(text, id=f"section-{i}") for i, text in enumerate(sections)]
    return nbformat.v4.new_notebook(cells=cells, metadata=nbformat.read(solved_lessons()[0], 4).metadata)


def relinked(notebook: Any, source: Path, target: Path, moved: Mapping[Path, Path], keep_others: bool) -> Any:
    """Correct the links of a notebook that goes from `source` to `target`, while other files are `moved` too.

    A link to a file that stays behind becomes plain text, unless `keep_others` is true.
    """

    def corrected(link: re.Match[str]) -> str:
        old = Path(os.path.normpath(source.parent / link[2]))
        if old not in moved and not keep_others:
            return link[1]
        return f"[{link[1]}]({Path(os.path.relpath(moved.get(old, old), target.parent)).as_posix()}{link[3] or ''})"

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _LINK.sub(corrected, cell.source)
    return notebook


def _fingerprint(notebook: Any) -> str:
    content = [(cell.source, cell.get("outputs")) for cell in notebook.cells]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def _is_untouched(path: Path) -> bool:
    """Whether a file is still exactly the copy that `write_copies` made."""
    try:
        notebook = nbformat.read(path, 4)
        return notebook.metadata.get("dga_copy") == _fingerprint(notebook)
    except (ValueError, AttributeError, nbformat.ValidationError):  # It is no notebook, so it is not ours.
        return False


def write_copies(copies: Mapping[Path, Any]) -> list[Path]:
    """Write notebooks, except over files that someone has changed or run. Those are kept, and returned."""
    kept = [path for path in copies if path.exists() and not _is_untouched(path)]
    for path, notebook in copies.items():
        if path not in kept:
            notebook.metadata["dga_copy"] = _fingerprint(notebook)
            write_whole(path, nbformat.writes(notebook) + "\n")
    return kept


def repository_copies() -> dict[Path, Any]:
    """The students' copies and the guide, as the repository holds them."""
    moved = {solved: COURSE / solved.name for solved in solved_lessons()}
    copies = {target: relinked(student_copy(path), path, target, moved, True) for path, target in moved.items()}
    return copies | {COURSE / GUIDE: guide()}


def class_copies(folder: Path, teacher: bool = False) -> dict[Path, Any]:
    """The students' copies and the paper notebooks, for a folder outside the repository."""
    whole = {path: folder / "papers" / path.name for path in find_notebooks()}
    if teacher:
        whole |= {path: folder / path.relative_to(COURSE) for path in [COURSE / GUIDE, *solved_lessons()]}
    lessons = {COURSE / solved.name: folder / solved.name for solved in solved_lessons()}
    # The lessons are derived again, because someone may have answered the copies in the repository.
    derived = repository_copies() | {path: _without_teachers_cells(path) for path in find_notebooks()}
    moved = lessons | whole
    return {
        target: relinked(derived.get(path) or nbformat.read(path, 4), path, target, moved, False)
        for path, target in moved.items()
    }
