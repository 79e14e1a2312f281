"""run.json: which notebooks a folder holds, and the settings, data and packages that made them."""

import hashlib
import json
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from dga_core import __version__
from dga_core.data import corpus
from dga_core.data.datasets import REAL_SETS
from dga_core.data.sources import SOURCES
from dga_core.data.synthetic import PARAMETERS

Record = dict[str, Any]
_PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "torch", "matplotlib", "papermill")


def read_record(folder: Path) -> Record:
    """The folder's record, or an empty one."""
    path = folder / "run.json"
    empty: Record = {key: {} for key in ("parameters", "reading", "loaded", "seconds", "only", "comparison")}
    return empty | (json.loads(path.read_bytes()) if path.exists() else {})


def data_hashes(dataset: str) -> dict[str, str]:
    """The SHA-256 of each file that a data set is made from."""
    if dataset in REAL_SETS:
        names = corpus.CORPUS_SOURCES if dataset == "corpus" else [dataset]
        return {SOURCES[name].file: SOURCES[name].sha256 for name in names}
    path = PARAMETERS if dataset == "synthetic" else Path(dataset)
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest()}


def with_notebook(record: Record, name: str, **entries: Any) -> Record:
    """The record with one more notebook. `loaded` has the hashes of each data set loaded, the main one first."""
    if "dataset" in entries["parameters"]:
        entries["parameters"] = entries["parameters"] | {"dataset": next(iter(entries["loaded"]), None)}
    return record | {key: dict(sorted((record[key] | {name: entry}).items())) for key, entry in entries.items()}


def completed(record: Record, quick: bool) -> Record:
    """The record with what holds for the whole folder."""
    versions = {"python": platform.python_version(), "dga-core": __version__}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    loaded = record["loaded"].values()
    return record | {
        "synthetic": any(next(iter(datasets), None) == "synthetic" for datasets in loaded),
        "quick": quick,
        "corpus_version": corpus.VERSION,
        "data_sha256": {file: sha for datasets in loaded for files in datasets.values() for file, sha in files.items()},
        "versions": versions,
    }
