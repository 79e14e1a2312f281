"""A student's own result from a paper's notebook, beside the stored result of the default settings."""

import json
from pathlib import Path

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.files import FIGURES
from dga_core.runs.study import Study


def _saved_table(folder: Path, name: str) -> pd.DataFrame:
    index = folder / "index.json"
    entries = json.loads(index.read_bytes()) if index.exists() else {}
    if name not in entries:
        raise InputError(f"{folder} has no result named {name!r}. It has: {', '.join(entries) or 'nothing yet'}.")
    if name == "claims":
        claims = pd.DataFrame(json.loads((folder / "claims.json").read_bytes()))
        return claims.set_index("claim")[["ours", "low", "high", "verdict"]].rename(columns={"ours": "value"})
    table = pd.read_csv(folder / f"{name}.csv").drop(columns="run", errors="ignore")
    keys = list(table.columns[: entries[name]["keys"]])
    return table.set_index(keys) if keys else table


def beside_default(study: Study, name: str = "claims", digits: int = 1) -> None:
    """Show one of a paper notebook's results beside the stored one, which the default settings gave on real data.

    Parameters
    ----------
    study : Study
        The notebook's `study`, after its cells have run.
    name : str, default "claims"
        The first argument of the `study.table` or `study.figure` call that made the result.
    digits : int, default 1

    Examples
    --------
    >>> beside_default(study)  # doctest: +SKIP
    """
    folders = {"default": FIGURES / study.folder.name, "yours": study.folder}
    both = pd.concat([_saved_table(folder, name).add_prefix(f"{side}: ") for side, folder in folders.items()], axis=1)
    study.show(both, "The stored default result, and yours", digits)
