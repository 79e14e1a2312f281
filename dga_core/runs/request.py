"""What a user asked to run, checked before anything starts."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dga_core._utils.errors import InputError
from dga_core._utils.parallel import dask_client
from dga_core.data.datasets import REAL_SETS, load_dataset, real_data_available
from dga_core.data.sources import cache_folder
from dga_core.runs import notebooks


def short_hash(settings: Any) -> str:
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Request:
    """The notebooks of one run, and its settings.

    Attributes
    ----------
    paths : list of Path
    quick : bool
    overrides : dict
        New values for names in the notebooks' parameters cells.
    reading : dict
        Options of `load_dataset`, for a user's file.
    """

    paths: list[Path]
    quick: bool
    overrides: dict[str, Any]
    reading: dict[str, Any]

    @property
    def synthetic(self) -> bool:
        return self.overrides.get("dataset") == "synthetic"

    @property
    def kind(self) -> str:
        return "quick" if self.quick else "custom" if self.overrides else "default"

    def folder_name(self) -> str:
        """The same settings always give the same name, and other settings another."""
        parts = ["quick"] * self.quick + ["synthetic"] * self.synthetic
        usual = {"dataset": "synthetic", "other_dataset": None}.items() if self.synthetic else ()
        if unusual := sorted(item for item in self.overrides.items() if item not in usual):
            parts.append(f"custom-{short_hash(unusual + sorted(self.reading.items()))}")
        return "-".join(parts) or "full"

    def parameters(self, path: Path) -> dict[str, Any]:
        """The values that one notebook gets in the place of its defaults."""
        known = notebooks.defaults(path)
        given = {name: value for name, value in self.overrides.items() if name in known}
        return (notebooks.quick_settings(path) if self.quick else {}) | given

    def environment(self, folder: Path) -> dict[str, str]:
        """The variables that tell a notebook's `Study` about its run."""
        return {
            "DGA_RUN_DIR": str(folder),
            "DGA_RUN_KIND": self.kind,
            "DGA_READING": repr(self.reading),
            "DGA_DATA_DIR": str(cache_folder().resolve()),  # The kernel starts in another folder.
        }


def _check_overrides(paths: list[Path], overrides: dict[str, Any]) -> None:
    known = {name: value for path in paths for name, value in notebooks.defaults(path).items()}
    for name, value in overrides.items():
        if name not in known:
            raise InputError(f"Unknown parameter {name!r}. These notebooks take: {', '.join(sorted(known))}.")
        default = known[name]
        kind = (int, float) if isinstance(default, float) else object if default is None else type(default)
        if not isinstance(value, kind) and (value is not None or name == "dataset"):
            raise InputError(f"Parameter {name} takes a value like {default!r}, not {value!r}.")


def _loadable(dataset: str, **reading: Any) -> str:
    """The name by which a kernel finds a data set. A bad file fails now, with the reader's own message."""
    load_dataset(dataset, **reading)
    return dataset if dataset in (*REAL_SETS, "synthetic") else str(Path(dataset).resolve())


def checked_request(
    wanted: Sequence[str], quick: bool, overrides: dict[str, Any], reading: dict[str, Any], say: Callable[[str], Any]
) -> Request:
    """Refuse what cannot run, and turn to the synthetic set if there is no real data and none was named."""
    paths, overrides = notebooks.find_notebooks(wanted), dict(overrides)
    _check_overrides(paths, overrides)
    if address := os.environ.get("DGA_SCHEDULER"):
        dask_client(address).close()
    if "dataset" not in overrides and not real_data_available():
        say("The real data is not in the cache and could not be downloaded (`dga fetch` says why).")
        overrides["dataset"] = "synthetic"
    if other := overrides.get("other_dataset"):
        overrides["other_dataset"] = _loadable(other)
    if "dataset" in overrides:
        overrides["dataset"] = _loadable(overrides["dataset"], **reading)
        if overrides["dataset"] not in REAL_SETS:
            overrides.setdefault("other_dataset", None)
        for path in [path for path in paths if "dataset" not in notebooks.defaults(path)]:
            say(f"{path.stem} is about the real corpus alone, and is left out.")
            paths.remove(path)
        if not paths:
            raise InputError("Nothing is left to run.")
    return Request(paths, quick, overrides, {name: value for name, value in reading.items() if value is not None})
