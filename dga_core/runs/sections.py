"""Cutting a notebook down to what one run needs.

A section starts at a heading. The set-up is everything up to the end of the section that makes the `Study`, and every
other section needs only the set-up.
"""

import re
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path
from typing import Any

import nbformat

from dga_core._utils.errors import InputError
from dga_core.saved import named_by

STORED_RUN = "stored-run"  # The tag of the cells that describe the stored run, or check that description.
_SAVES = re.compile(r"""\bstudy\.(?:(?:figure|table)\(\s*["']([^"']+)["']|(claims)\()""")


def code_of(cells: list[Any]) -> str:
    return "\n".join(cell.source for cell in cells if cell.cell_type == "code")


def results_of(cells: list[Any]) -> list[str]:
    """The names under which these cells save their figures, tables and claims."""
    return list(dict.fromkeys(name or claims for name, claims in _SAVES.findall(code_of(cells))))


def set_up_and_sections(cells: list[Any]) -> tuple[list[Any], list[list[Any]]]:
    starts = [i for i, cell in enumerate(cells) if cell.cell_type == "markdown" and re.match("#{2,3} ", cell.source)]
    sections = [cells[start:end] for start, end in pairwise([0, *starts, len(cells)])]
    n_set_up = next((i + 1 for i, section in enumerate(sections) if "Study(" in code_of(section)), 1)
    return [cell for section in sections[:n_set_up] for cell in section], sections[n_set_up:]


def find_result(path: Path, word: str) -> str:
    """The full name of the figure or table that a user's word means, as "fig04" means "fig04_kernel_length"."""
    names = results_of(nbformat.read(path, 4).cells)
    if len(found := named_by(Path(word).stem, names)) != 1:
        raise InputError(f"{word!r} must name one result of {path.stem}: {', '.join(found or names) or 'it has none'}.")
    return found[0]


def cut(path: Path, results: Collection[str], is_stored_run: bool) -> Any:
    """The notebook with only the sections that make `results`, or with all of them if none is named."""
    notebook = nbformat.read(path, 4)
    if not is_stored_run:
        notebook.cells = [cell for cell in notebook.cells if STORED_RUN not in cell.metadata.get("tags", ())]
    if results:
        set_up, sections = set_up_and_sections(notebook.cells)
        wanted = [section for section in sections if set(results_of(section)) & set(results)]
        notebook.cells = [cell for cells in (set_up, *wanted) for cell in cells]
    return notebook
