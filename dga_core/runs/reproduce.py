"""One run: the chosen notebooks, their figures, a summary and a record."""

import hashlib
import json
import os
import platform
import shutil
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dga_core._utils.errors import InputError
from dga_core._utils.files import CHECKOUT, NOTEBOOKS, runs_folder, write_whole
from dga_core._utils.parallel import dask_client
from dga_core.data.datasets import REAL_SETS, load_dataset, real_data_available
from dga_core.data.sources import SOURCES
from dga_core.data.synthetic import PARAMETERS
from dga_core.runs import notebooks, summary
from dga_core.runs.stored import differences, store_figures

_PACKAGES = ("dga-core", "numpy", "scipy", "pandas", "scikit-learn", "torch", "matplotlib", "papermill")
_SYNTHETIC = (
    "SYNTHETIC DATA: this run shows that the code works. It says nothing about the papers and gives no verdicts."
)


def _check_overrides(paths: list[Path], overrides: dict[str, Any]) -> None:
    known = {name: value for path in paths for name, value in notebooks.defaults(path).items()}
    for name, value in overrides.items():
        if name not in known:
            raise InputError(f"Unknown parameter {name!r}. These notebooks take: {', '.join(sorted(known))}.")
        kind = (int, float) if isinstance(known[name], float) else type(known[name])
        if not isinstance(value, kind) and (value is not None or name == "dataset"):
            raise InputError(f"Parameter {name} takes a value like {known[name]!r}, not {value!r}.")


def _data_hashes(datasets: set[str]) -> dict[str, str]:
    hashes = {source.file: source.sha256 for name, source in SOURCES.items() if {name, "corpus"} & datasets}
    for path in (PARAMETERS if name == "synthetic" else Path(name) for name in sorted(datasets - set(REAL_SETS))):
        hashes[path.name] = hashlib.sha256(path.read_bytes()).hexdigest()
    return hashes


def reproduce(
    wanted: tuple[str, ...] = (),
    quick: bool = False,
    overrides: dict[str, Any] | None = None,
    out: Path | None = None,
    reading: dict[str, Any] | None = None,
    say: Callable[[str], Any] = print,
) -> Path:
    """Run notebooks and return the run's folder. Only a full default run on real data updates tracked files."""
    paths, overrides = notebooks.find_notebooks(wanted), dict(overrides or {})
    _check_overrides(paths, overrides)
    if address := os.environ.get("DGA_SCHEDULER"):
        dask_client(address).close()
    if "dataset" not in overrides and not real_data_available():
        say("The real data is not in the cache and could not be downloaded (`dga fetch` says why).")
        overrides["dataset"] = "synthetic"
    if other := overrides.get("other_dataset"):
        load_dataset(other)
        overrides["other_dataset"] = other if other in REAL_SETS else str(Path(other).resolve())
    if (dataset := overrides.get("dataset")) is not None:
        load_dataset(dataset, **reading or {})  # A bad file should fail now, with the reader's own message.
        if dataset not in REAL_SETS:
            overrides["dataset"] = dataset if dataset == "synthetic" else str(Path(dataset).resolve())
            overrides.setdefault("other_dataset", None)
        for path in [path for path in paths if "dataset" not in notebooks.defaults(path)]:
            say(f"{path.stem} is about the real corpus alone, and is left out.")
            paths.remove(path)
        if not paths:
            raise InputError("Nothing is left to run.")

    synthetic, kind = dataset == "synthetic", "quick" if quick else "custom" if overrides else "default"
    label = hashlib.sha256(repr(sorted(overrides.items())).encode()).hexdigest()[:8]
    name = ["quick"] * quick + (["synthetic"] if synthetic else [f"custom-{label}"] if overrides else [])
    folder = (out or runs_folder() / ("-".join(name) or "full")).resolve()
    if folder in (CHECKOUT, NOTEBOOKS):
        raise InputError(f"A run in {folder} would overwrite the project's own files. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    if synthetic:
        say(_SYNTHETIC)

    record: dict[str, Any] = {"synthetic": synthetic, "quick": quick, "parameters": {}, "seconds": {}}
    environment = {"DGA_RUN_DIR": str(folder), "DGA_RUN_KIND": kind, "DGA_READING": json.dumps(reading or {})}
    if cache := os.environ.get("DGA_DATA_DIR"):
        environment["DGA_DATA_DIR"] = str(Path(cache).expanduser().resolve())  # The kernels start elsewhere.
    for stale in ("run.json", "index.html"):
        (folder / stale).unlink(missing_ok=True)
    for path in paths:
        known, start = notebooks.defaults(path), time.perf_counter()
        given = (notebooks.quick_settings(path) if quick else {}) | {k: v for k, v in overrides.items() if k in known}
        if (folder / "figures" / path.stem / "index.json").exists():  # Left by an earlier run.
            shutil.rmtree(folder / "figures" / path.stem)
        notebooks.execute(path, folder / path.name, given, environment)
        record["parameters"][path.stem] = known | given
        record["seconds"][path.stem] = round(time.perf_counter() - start, 1)

    used = {p.get(key, "corpus") for p in record["parameters"].values() for key in ("dataset", "other_dataset")}
    record["data_sha256"] = _data_hashes(used - {None})
    record["versions"] = {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}
    write_whole(folder / "run.json", json.dumps(record, indent=1) + "\n")
    write_whole(folder / "index.html", summary.run_page(folder, record))
    if kind == "default" and out is None and CHECKOUT:
        _refresh(CHECKOUT, folder, paths, say)
    say(f"Done in {sum(record['seconds'].values()):.0f} s. Open {folder / 'index.html'}")
    if synthetic:
        say(_SYNTHETIC)
    return folder


def _refresh(checkout: Path, folder: Path, paths: list[Path], say: Callable[[str], Any]) -> None:
    for path in paths:
        fresh, stored = folder / "figures" / path.stem, checkout / "figures" / path.stem
        found = differences(fresh, stored)
        say(f"{path.stem}: " + (f"{len(found)} files differ: {'; '.join(found[:3])}" if found else "as stored"))
        notebooks.store_outputs(path, folder / path.name)
        store_figures(fresh, stored)
    summary.write_overview(checkout)
