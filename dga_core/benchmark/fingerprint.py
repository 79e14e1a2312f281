"""A key that changes whenever a method's code, settings or data do."""

import ast
import hashlib
from pathlib import Path

import pandas as pd

from dga_core.methods import LEARNERS

_ROOT = Path(__file__).parents[2]
# What these give is in the key already (the data), or cannot change a result.
_NOT_FOLLOWED = ("dga_core.data", "dga_core._utils.files", "dga_core._utils.parallel", __name__)


def _collect(module: str, found: dict[str, str]) -> None:
    """Add a module's code, without comments or docstrings, and that of all that it imports from the package."""
    base = _ROOT / module.replace(".", "/")
    path = base / "__init__.py" if base.is_dir() else base.with_suffix(".py")
    if module in found or not module.startswith("dga_core.") or module.startswith(_NOT_FOLLOWED) or not path.exists():
        return
    tree, found[module] = ast.parse(path.read_text(encoding="utf-8")), ""
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
        if isinstance(node, ast.ImportFrom):
            for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names)):
                _collect(str(name), found)
    # Node kinds and values only: ast.dump and ast.unparse differ between Python versions.
    found[module] = repr([(type(node).__name__, _plain_fields(node)) for node in ast.walk(tree)])


def _plain_fields(node: ast.AST) -> list[object]:
    return [value for _, value in ast.iter_fields(node) if isinstance(value, str | bytes | int | float)]


def fingerprint(method: str, data: pd.DataFrame) -> str:
    """The settings are covered because they are written in methods.py, which every method's key includes."""
    found: dict[str, str] = {}
    _collect("dga_core.benchmark.trials", found)
    if method in LEARNERS:
        _collect(f"dga_core.models.{LEARNERS[method][0]}", found)
    text = repr([method, sorted(found.items()), data.to_csv(index=False, lineterminator="\n")])
    return hashlib.sha256(text.encode()).hexdigest()[:16]
