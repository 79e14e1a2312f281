"""The stored figures, tables and claims: comparing a run with them, and replacing them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.files import write_whole
from dga_core.runs.tolerances import Comparison, compare_tables

_STORED_SUFFIXES = (".csv", ".png", ".json")  # SVG files and the points of single samples stay in the run's folder.


def read_index(folder: Path) -> dict[str, dict[str, Any]]:
    """What one notebook saved in a folder: the caption and the settings of each result, by its name."""
    return json.loads((folder / "index.json").read_bytes()) if (folder / "index.json").exists() else {}


def stored_files(folder: Path) -> dict[str, Path]:
    """The files of one notebook that belong in the repository. Other files in its folder are not the project's."""
    paths = [folder / f"{name}{suffix}" for name in ("index", *read_index(folder)) for suffix in _STORED_SUFFIXES]
    return {path.name: path for path in paths if path.exists()}


def _as_csv(path: Path) -> str:
    if path.suffix == ".csv":
        return path.read_text("utf-8")
    return pd.DataFrame(json.loads(path.read_bytes())).to_csv(index=False)


def _compare_indexes(fresh: Path, stored: Path) -> Comparison:
    new, old = read_index(fresh), read_index(stored)
    parts = [(name, part) for name in new if name in old for part in ("caption", "plot")]
    return Comparison(
        [f"the {part} of {name} changed" for name, part in parts if new[name].get(part) != old[name].get(part)]
    )


def _compare_file(fresh: Path, stored: Path, entry: dict[str, Any]) -> Comparison:
    if fresh.name == "index.json":
        return _compare_indexes(fresh.parent, stored.parent)
    if fresh.suffix == ".png":  # Its bytes depend on the computer, and its numbers are in its CSV file.
        return Comparison()
    return compare_tables(_as_csv(fresh), _as_csv(stored), entry.get("keys", 0), entry.get("tolerance"))


def compare_results(fresh: Path, stored: Path) -> Comparison:
    """How the figures, tables and claims of one notebook in a run depart from the stored ones."""
    try:
        new, old, index = stored_files(fresh), stored_files(stored), read_index(fresh)
    except ValueError:
        return Comparison(["index.json cannot be read"])
    if new and not old:
        return Comparison(["nothing is stored"])
    found = Comparison([f"{name} is not stored" for name in new if name not in old])
    found.differences += [f"{name} is stored, but the run did not make it" for name in old if name not in new]
    for name in (name for name in new if name in old):
        try:
            found.include(_compare_file(new[name], old[name], index.get(new[name].stem, {})), name)
        except ValueError:
            found.differences.append(f"{name} cannot be read")
    return found


def store_results(fresh: Path, stored: Path) -> None:
    new, old = stored_files(fresh), stored_files(stored)
    for name, path in new.items():
        write_whole(stored / name, path.read_bytes())
    for name in set(old) - set(new):
        old[name].unlink()
