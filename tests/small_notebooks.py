"""Small notebooks in a scratch copy of the repository's layout."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from dga_core.runs import notebooks, reproduce, request
from tools import maintain


def write_notebook(path, sources):
    """Headings and quotations become text cells, and a quotation describes the stored run."""
    cells = [(new_markdown_cell if source.startswith(("## ", "> ")) else new_code_cell)(source) for source in sources]
    for cell in cells:
        cell.metadata.tags = ["stored-run"] * cell.source.startswith("> ")
    cells[0].metadata.tags = ["parameters"]
    cells[-1].metadata.setdefault("tags", []).append("hide-cell")
    nbformat.write(new_notebook(cells=cells, metadata={"language_info": {"name": "python"}}), path)
    return path


def use_checkout(root, monkeypatch):
    (root / "notebooks").mkdir(parents=True)
    monkeypatch.setattr(notebooks, "NOTEBOOKS", root / "notebooks")
    monkeypatch.setattr(reproduce, "CHECKOUT", root)
    monkeypatch.setattr(reproduce, "runs_folder", lambda: root / "runs")
    monkeypatch.setattr(request, "real_data_available", lambda: True)
    monkeypatch.setattr(maintain.overview, "write_overview", lambda root: None)
    for module in (reproduce, maintain):
        monkeypatch.setattr(module, "FIGURES", root / "figures")


def contents(root, without="runs"):
    files = (path for path in root.rglob("*") if path.is_file() and without not in path.relative_to(root).parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}
