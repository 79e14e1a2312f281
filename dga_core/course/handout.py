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
GUIDE = COURSE / "teachers_guide.ipynb"
TEMPLATE = COURSE / "thesis_template.ipynb"
_TEACHERS_TAGS = {"hide-cell", "teacher"}  # Our assertions about the text, and the answers to the activities.
_SOLUTION = re.compile(r"(?m)^(\s*(?:return |\w+ = )).*  # solution$")
_LINK = re.compile(r"\[([^\[\]]*)\]\((?!\w+:|#)([^)#\s]+)(#[^)]*)?\)")


def _without_teachers_cells(path: Path) -> Any:
    notebook = nbformat.read(path, 4)
    notebook.cells = [cell for cell in notebook.cells if not _TEACHERS_TAGS & set(cell.metadata.get("tags", ()))]
    return notebook


def student_copy(solved: Path) -> Any:
    """The lesson without answers, outputs or assertions."""
    notebook = _without_teachers_cells(solved)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source, cell.outputs, cell.execution_count = _SOLUTION.sub(r"\1...", cell.source), [], None
    return notebook


def relinked(notebook: Any, source: Path, target: Path, moved: Mapping[Path, Path], keep_others: bool = False) -> Any:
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
    except ValueError, AttributeError, nbformat.ValidationError:  # It is no notebook, so it is not ours.
        return False


def write_copies(copies: Mapping[Path, Any]) -> list[Path]:
    """Write notebooks, except over files that someone has changed or run. Those are kept, and returned."""
    kept = [path for path in copies if path.exists() and not _is_untouched(path)]
    for path, notebook in copies.items():
        if path not in kept:
            notebook.metadata["dga_copy"] = _fingerprint(notebook)
            write_whole(path, nbformat.writes(notebook) + "\n")
    return kept


def class_copies(folder: Path, teacher: bool = False) -> dict[Path, Any]:
    """The lessons, the thesis template and the paper notebooks, for a folder outside the repository."""
    whole = {TEMPLATE: folder / TEMPLATE.name} | {path: folder / "papers" / path.name for path in find_notebooks()}
    # The lessons are derived again, because someone may have answered the copies in the repository.
    lessons = {solved: folder / solved.name for solved in solved_lessons()}
    moved = lessons | whole
    copies = {
        target: relinked(student_copy(path) if path in lessons else _without_teachers_cells(path), path, target, moved)
        for path, target in moved.items()
    }
    if teacher:
        own = {path: folder / path.relative_to(COURSE) for path in [GUIDE, *lessons]}
        moved = whole | own | {COURSE / solved.name: target for solved, target in lessons.items()}
        copies |= {target: relinked(nbformat.read(path, 4), path, target, moved) for path, target in own.items()}
    return copies
