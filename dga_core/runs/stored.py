"""The stored figures, tables and claims: comparing a run with them."""

from pathlib import Path

import pandas as pd

from dga_core.runs.tolerances import Comparison, compare_tables
from dga_core.saved import SavedResults

_STORED_SUFFIXES = (".csv", ".png", ".json")  # SVG files and the points of single samples stay in the run's folder.


def stored_files(folder: Path) -> dict[str, Path]:
    """The files of one notebook that belong in the repository. Other files in its folder are not the project's."""
    names = ("index", *SavedResults(folder).index)
    paths = [folder / f"{name}{suffix}" for name in names for suffix in _STORED_SUFFIXES]
    return {path.name: path for path in paths if path.exists()}


def _compare_result(name: str, fresh: SavedResults, stored: SavedResults, whole: bool) -> Comparison:
    """A picture is compared by its numbers and by how it was drawn, since its bytes depend on the computer."""
    new, old = fresh.index[name], stored.index[name]
    found = Comparison(
        [f"the {part} of {name} changed" for part in ("caption", "plot") if new.get(part) != old.get(part)]
    )
    if name == "claims":
        ours, theirs = fresh.claims(), stored.claims()
        if not whole:
            theirs = [claim for one in ours for claim in theirs if claim["claim"] == one["claim"]]
        file, texts = "claims.json", [pd.DataFrame(claims).to_csv(index=False) for claims in (ours, theirs)]
    else:
        file = f"{name}.csv"
        texts = [(saved.folder / file).read_text("utf-8") for saved in (fresh, stored)]
    found.include(compare_tables(texts[0], texts[1], new["limits"]), file)
    return found


def compare_results(fresh: Path, stored: Path, whole: bool = True) -> Comparison:
    """How one notebook's results depart from the stored ones. Unless the run was `whole`, it may lack some."""
    try:
        ours, theirs = SavedResults(fresh), SavedResults(stored)
    except ValueError:
        return Comparison(["index.json cannot be read"])
    new, old = stored_files(fresh), stored_files(stored)
    if new and not old:
        return Comparison(["nothing is stored"])
    found = Comparison([f"{name} is not stored" for name in new if name not in old])
    found.differences += [f"{name} is stored, but the run did not make it" for name in old if whole and name not in new]
    for name in (name for name in ours.index if name in theirs.index):
        try:
            part = _compare_result(name, ours, theirs, whole)
        except ValueError, OSError:
            part = Comparison([f"{name} cannot be read"])
        found.differences += part.differences
        found.drifts += part.drifts
    return found
