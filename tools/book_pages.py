"""A Sphinx extension that adds to each page what only the book can show, so that the files stay plain for GitHub."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx
from sphinx.config import Config

_OUTSIDE_SIDEBAR_AND_SEARCH = {"orphan": True, "nosearch": True}
# A row of docs/api.md: a module, its names, and for an estimator the methods that it has beyond scikit-learn's.
_API_ROW = re.compile(r"(?m)^\| `(dga_core[\w.]*)` \| ([^|]*) \|(?: ([^|]*) \|)?$")
_NAME = re.compile(r"`(\w+)`")


def _include_linked_modules(app: Sphinx, config: Config) -> None:
    """Make a page of each module that a page links to, which would otherwise be a download."""
    root = Path(app.srcdir)
    for page in [*root.glob("*.md"), *root.glob("docs/*.md"), *root.glob("notebooks/**/*.ipynb")]:
        for link in re.findall(r"\]\(([\w./]+\.py)\)", page.read_text("utf-8")):
            if (module := (page.parent / link).resolve()).is_file():
                config.include_patterns.append(module.relative_to(root).as_posix())


def _module_page(name: str, code: str) -> str:
    return f"---\n{_OUTSIDE_SIDEBAR_AND_SEARCH}\n---\n# `{name}`\n\n`````python\n{code}`````\n"


def _notebook_page(path: Path, text: str) -> str:
    notebook = nbformat.reads(text, 4)
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        images = [output.get("metadata", {}).get("image/png", {}) for output in cell.get("outputs", ())]
        # MyST-NB takes an image's description from its cell.
        if descriptions := [image["alt"] for image in images if "alt" in image]:
            cell.metadata["mystnb"] = {"image": {"alt": " ".join(descriptions)}}
    if path.parent.name == "solutions":
        notebook.metadata.update(_OUTSIDE_SIDEBAR_AND_SEARCH)
    elif (path.parent / "solutions" / path.name).exists():
        note = f"This is the students' copy. [The solved one](solutions/{path.name}) has the figures and the answers."
        notebook.cells.insert(1, new_markdown_cell(f"```{{tip}}\n{note}\n```"))
    return nbformat.writes(notebook)


def _description(module: str, name: str, members: list[str]) -> str:
    described = getattr(import_module(module), name)
    if inspect.isclass(described):
        methods = [member for member in members if hasattr(described, member)]
        return f".. autoclass:: {module}.{name}\n   :members: {', '.join(methods)}\n"
    if callable(described):
        return f".. autofunction:: {module}.{name}\n"
    return f".. py:data:: {module}.{name}\n   :value: {described!r}\n"


def _api_section(section: str) -> str:
    """Link each name in the section's table to its docstring, and add those below."""
    descriptions: list[str] = []

    def linked(row: re.Match[str]) -> str:
        module, names, members = row.groups("")
        descriptions.extend(_description(module, name, _NAME.findall(members)) for name in _NAME.findall(names))
        return row[0].replace(f"| {names} |", "| " + _NAME.sub(rf"{{py:obj}}`~{module}.\1`", names) + " |", 1)

    section = _API_ROW.sub(linked, section)
    return section + "".join(f"\n```{{eval-rst}}\n{description}```\n\n" for description in descriptions)


def _prepare(app: Sphinx, docname: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(docname))
    if path.suffix == ".py":
        source[0] = _module_page(f"{docname}.py", source[0])
    elif path.suffix == ".ipynb":
        source[0] = _notebook_page(path, source[0])
    elif docname == "docs/api":
        source[0] = "".join(map(_api_section, re.split(r"(?m)^(?=## )", source[0])))
    elif docname == app.config.root_doc:
        # Straight after the title, or the whole book would belong to the page's last section.
        title, _, rest = source[0].partition("\n")
        source[0] = "\n".join([title, Path(app.srcdir, "docs/book/contents.md").read_text("utf-8"), rest])


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_source_suffix(".py", "myst-nb")
    app.connect("config-inited", _include_linked_modules)
    app.connect("source-read", _prepare)
    return {"parallel_read_safe": True}
