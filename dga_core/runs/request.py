"""What a user asked to run, checked before anything starts."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dga_core._utils.errors import InputError
from dga_core._utils.parallel import dask_client
from dga_core.data.datasets import REAL_SETS, load_dataset, real_data_available, t1_t2_note
from dga_core.data.sources import cache_folder
from dga_core.runs import notebooks, sections
from dga_core.study.run import Run

Say = Callable[[str], Any]


def short_hash(settings: Any) -> str:
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Request:
    """The notebooks of one run, and its settings."""

    paths: list[Path]
    quick: bool = False
    overrides: dict[str, Any] = field(default_factory=dict)  # New values for names in the parameters cells.
    file_options: dict[str, Any] = field(default_factory=dict)  # Of `load_dataset`.
    only: dict[Path, list[str]] = field(default_factory=dict)  # The results wanted of a notebook, if not all are.

    @property
    def synthetic(self) -> bool:
        return self.overrides.get("dataset") == "synthetic"

    @property
    def kind(self) -> str:
        return "quick" if self.quick else "custom" if self.overrides or self.file_options else "default"

    def folder_name(self) -> str:
        """The same settings always give the same name, and other settings another."""
        results = [f"{path.stem[:2]}-{name}" for path, names in self.only.items() for name in names]
        parts = results if len(results) < 3 else [f"results-{short_hash(results)}"]
        parts += ["quick"] * self.quick + ["synthetic"] * self.synthetic
        usual = {"dataset": "synthetic", "other_dataset": None}.items() if self.synthetic else ()
        unusual = sorted(item for item in self.overrides.items() if item not in usual)
        if unusual := unusual + sorted(self.file_options.items()):
            parts.append(f"custom-{short_hash(unusual)}")
        return "-".join(parts) or "full"

    def parameters(self, path: Path) -> dict[str, Any]:
        """The values that one notebook gets in the place of its defaults."""
        known = notebooks.defaults(path)
        given = {name: value for name, value in self.overrides.items() if name in known}
        return (notebooks.quick_settings(path) if self.quick else {}) | given

    def notebook(self, path: Path) -> Any:
        """The cells that this run executes."""
        return sections.cut(path, self.only.get(path, ()), self.kind == "default" and path not in self.only)

    def environment(self, folder: Path) -> dict[str, str]:
        data = {"DGA_DATA_DIR": str(cache_folder().resolve())}  # The kernel starts in another folder.
        one_thread = {"OMP_NUM_THREADS": "1"}  # The workers fill the cores, and waiting threads would spin.
        return Run(str(folder), self.kind, self.file_options).environment() | data | one_thread


def _notebooks_and_results(wanted: Sequence[str]) -> tuple[list[Path], dict[Path, list[str]]]:
    """Words such as "03" ask for a whole notebook, and words such as "02/fig04" for one of its results."""
    whole: list[str] = []
    only: dict[Path, list[str]] = {}
    for word in wanted:
        notebook, _, result = word.partition("/")
        if result and not word.endswith(".ipynb") and notebook != "notebooks":
            (path,) = notebooks.find_notebooks([notebook])
            only[path] = sorted({*only.get(path, ()), sections.find_result(path, result)})
        else:
            whole.append(word)
    paths = notebooks.find_notebooks(whole) if whole or not only else []
    return sorted({*paths, *only}), {path: only[path] for path in sorted(only) if path not in paths}


def _is_like(value: Any, default: Any) -> bool:
    if isinstance(default, list) and isinstance(value, list):
        return bool(value) and all(not default or any(_is_like(item, one) for one in default) for item in value)
    kind = (int, float) if isinstance(default, float) else type(default)
    return value is None or default is None or isinstance(value, kind)


def _checked_overrides(paths: list[Path], overrides: dict[str, Any]) -> dict[str, Any]:
    known = {name: value for path in paths for name, value in notebooks.defaults(path).items()}
    checked = {}
    for name, value in overrides.items():
        if name not in known:
            raise InputError(f"Unknown parameter {name!r}. These notebooks take: {', '.join(sorted(known))}.")
        if isinstance(known[name], list) and not isinstance(value, list):  # As typed: 2,3 or just 2.
            value = list(value) if isinstance(value, tuple) else [value]
        if not _is_like(value, known[name]) or (name == "dataset" and value is None):
            raise InputError(f"Parameter {name} takes a value like {known[name]!r}, not {value!r}.")
        checked[name] = value
    return checked


def _refuse_unused(request: Request) -> None:
    """A change that nothing reads would look as if it made no difference."""
    cells = [cell for path in request.paths for cell in request.notebook(path).cells]
    code = sections.code_of([cell for cell in cells if "parameters" not in cell.metadata.get("tags", ())])
    if unused := [name for name in request.overrides if not re.search(rf"\b{name}\b", code)]:
        results = ", ".join(name for names in request.only.values() for name in names)
        raise InputError(f"{', '.join(unused)} has no effect on {results}.")


def _loadable(dataset: str, say: Say, **file_options: Any) -> str:
    """The name by which a kernel finds a data set. A bad file fails now, with the reader's own message."""
    rows = load_dataset(dataset, **file_options)
    if dataset in (*REAL_SETS, "synthetic"):
        return dataset
    if note := t1_t2_note(rows):
        say(note)
    return str(Path(dataset).resolve())


def checked_request(
    wanted: Sequence[str], quick: bool, overrides: dict[str, Any], file_options: dict[str, Any], say: Say
) -> Request:
    """Refuse what cannot run, and turn to the synthetic set if there is no real data and none was named."""
    paths, only = _notebooks_and_results(wanted)
    overrides = _checked_overrides(paths, overrides)
    file_options = {name: value for name, value in file_options.items() if value is not None and value is not False}
    request = Request(paths, quick, overrides, file_options, only)
    if only:
        _refuse_unused(request)
    if address := os.environ.get("DGA_SCHEDULER"):
        dask_client(address).close()
    if "dataset" not in overrides and not real_data_available():
        say("The real data is not in the cache and could not be downloaded (`dga fetch` says why).")
        overrides["dataset"] = "synthetic"
    if other := overrides.get("other_dataset"):
        overrides["other_dataset"] = _loadable(other, say)
    if "dataset" in overrides:
        overrides["dataset"] = _loadable(overrides["dataset"], say, **file_options)
        if overrides["dataset"] not in REAL_SETS:
            overrides.setdefault("other_dataset", None)
    if "dataset" in overrides or file_options:
        for path in [path for path in paths if "dataset" not in notebooks.defaults(path)]:
            say(f"{path.stem} is about the real corpus alone, and is left out.")
            paths.remove(path)
        if not paths:
            raise InputError("Nothing is left to run.")
    return replace(request, paths=paths, overrides=overrides)
