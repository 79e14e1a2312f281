"""The tracked figures: comparing a run's numbers with them, and replacing them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from dga_core._utils.files import write_whole

LOSS_TOLERANCE = 0.06  # Relative. Processors and builds round differently, and training amplifies it.
_ROUNDING = 0.0011  # Numbers are stored to three decimals, and may round either way.


def _tracked(folder: Path) -> dict[str, Path]:
    kept = (path for path in sorted(folder.glob("[!.]*")) if not path.name.endswith((".svg", ".points.csv")))
    return {path.name: path for path in kept}


def _numbers(path: Path) -> pd.DataFrame:
    return pd.read_json(path) if path.suffix == ".json" else pd.read_csv(path)


def _first_difference(fresh: pd.DataFrame, stored: pd.DataFrame, tolerance: float, only: str) -> str | None:
    if fresh.shape != stored.shape or list(fresh) != list(stored):
        return "its rows or columns changed"
    texts = stored.select_dtypes(exclude="number").astype("str").fillna("")
    words = pd.Series([" ".join(filter(None, row)) for row in texts.to_numpy()], dtype="str")
    for name in stored:
        label = (words + name).str.lower()
        loose = label.str.contains(only, regex=False).to_numpy() & (tolerance > 0)
        old, new = stored[name], fresh[name]
        if pd.api.types.is_numeric_dtype(old) and pd.api.types.is_numeric_dtype(new):
            allowed = np.where(label.str.contains("loss"), LOSS_TOLERANCE * old.abs(), tolerance) * loose
            same = (new.astype(float) - old).abs() <= np.maximum(allowed, _ROUNDING)
        else:  # A network's verdict follows from its numbers, and may tip within their tolerance.
            same = (new == old) | (loose & (name == "verdict"))
        if (rows := np.flatnonzero(~(same | (old.isna() & new.isna())))).size:
            return f"{name} of {words[rows[0]] or rows[0]} is {new[rows[0]]}, stored {old[rows[0]]}"
    return None


def differences(fresh: Path, stored: Path) -> list[str]:
    """How one notebook's figures and claims in a run depart from the stored ones; empty if they agree."""
    new, old = _tracked(fresh), _tracked(stored)
    found = [f"{name} is {'new' if name in new else 'gone'}" for name in sorted(set(new) ^ set(old))]
    if "index.json" not in old:
        return found or ["nothing is stored"]
    for name, entry in json.loads(old["index.json"].read_text()).items():
        file = "claims.json" if name == "claims" else f"{name}.csv"
        if file in new and file in old:
            tables = _numbers(new[file]), _numbers(old[file])
            if difference := _first_difference(*tables, entry.get("tolerance", 0), entry.get("only", "")):
                found.append(f"{file}: {difference}")
    return found


def store_figures(fresh: Path, stored: Path) -> None:
    new, old = _tracked(fresh), _tracked(stored)
    for name, path in new.items():
        write_whole(stored / name, path.read_bytes())
    for name in set(old) - set(new):
        old[name].unlink()
