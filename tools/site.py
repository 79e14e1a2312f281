"""The README, the manual and the stored notebooks as linked pages that need no network: `make site`."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from dga_core._utils.files import NOTEBOOKS, runs_folder
from dga_core._utils.folder import locked
from dga_core.runs.pages import document_page

_STARTING_PAGES = ("*.md", "docs/*.md", "figures/*.md", "notebooks/*.ipynb", "notebooks/course/**/*.ipynb")
_NAVIGATION = {
    "dga-core": "README.md",
    "Figures and claims": "figures/README.md",
    "Course": "notebooks/course/README.md",
}
_PAGE_SUFFIXES = (".md", ".ipynb", ".py")


def _name_on_site(path: Path) -> Path:
    if path.suffix not in _PAGE_SUFFIXES:
        return path
    return path.with_name("index.html") if path.name == "README.md" else path.with_suffix(".html")


def _as_notebook(path: Path) -> Any:
    if path.suffix == ".ipynb":
        return nbformat.read(path, 4)
    text = path.read_text("utf-8")
    if path.suffix == ".py":
        return new_notebook(cells=[new_markdown_cell(f"# `{path.name}`"), new_code_cell(text)])
    return new_notebook(cells=[new_markdown_cell(text)])


def _page(path: Path, checkout: Path) -> tuple[str, set[Path]]:
    """A file as a page, and the other files that the page needs."""
    needed = set()

    def address_of(target: Path) -> str:
        needed.add(target)
        return Path(os.path.relpath(_name_on_site(target), path.parent)).as_posix()

    def relink(address: str) -> str | None:
        name, mark, anchor = address.partition("#")
        target = (path.parent / unquote(name)).resolve()
        if not target.exists():
            return address  # A broken link stays broken, so that the tests find it.
        target = target / "README.md" if target.is_dir() else target
        return address_of(target) + mark + anchor if target.is_file() else None

    navigation = {words: address_of(checkout / name) for words, name in _NAVIGATION.items()}
    page = document_page(_as_notebook(path), navigation, relink)
    return page, needed | {
        (path.parent / name).resolve() for name in re.findall(r'<img[^>]* src="(?!\w+:)([^"]*)"', page)
    }


def site_files(checkout: Path) -> dict[str, bytes]:
    """The starting pages and everything that they link to, by path on the site."""
    checkout, files = checkout.resolve(), {}
    waiting = {path for pattern in _STARTING_PAGES for path in checkout.glob(pattern)}
    while waiting:
        path = waiting.pop()
        name = _name_on_site(path).relative_to(checkout).as_posix()
        if name in files or ".ipynb_checkpoints" in path.parts:
            continue
        if path.suffix in _PAGE_SUFFIXES:
            page, needed = _page(path, checkout)
            files[name], waiting = page.encode(), waiting | needed
        else:
            files[name] = path.read_bytes()
    return files


if __name__ == "__main__":
    with locked(runs_folder() / "site") as folder:
        folder.replace("site", site_files(NOTEBOOKS.parent))
    print(f"Open {folder.path / 'index.html'}")
