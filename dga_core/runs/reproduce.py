"""A run: the chosen notebooks, their figures, a page and a record, in one folder."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from dga_core._utils.errors import InputError
from dga_core._utils.files import CHECKOUT, FIGURES, NOTEBOOKS, runs_folder
from dga_core._utils.folder import RunFolder, files_in, locked
from dga_core.runs import notebooks, pages
from dga_core.runs.notebooks import Execution, NotebookFailed
from dga_core.runs.record import Record, completed, read_record, with_notebook
from dga_core.runs.request import Request, checked_request
from dga_core.runs.stored import compare_results
from dga_core.runs.tolerances import Comparison

Say = Callable[[str], Any]
_SYNTHETIC = (
    "SYNTHETIC DATA: this run shows that the code works. It says nothing about the papers and gives no verdicts."
)


def _record_to_extend(request: Request, folder: RunFolder) -> Record | None:
    """The folder's record, or None if this run must replace the earlier one whole. Unlike runs never share a folder."""
    names = [path.stem for path in request.paths]
    taken = ("{}.ipynb", "{}.html", "{}.failed.ipynb", "figures/{}/index.json")
    folder.check_free(["run.json", "index.html", *(pattern.format(name) for name in names for pattern in taken)])
    record = read_record(folder.path)
    if not record["parameters"] or (record["synthetic"], record["quick"]) == (request.synthetic, request.quick):
        return record
    if set(record["parameters"]) - set(names) or (request.synthetic and not record["synthetic"]):
        earlier = f"{'quick' if record['quick'] else 'full'} run on {'synthetic' if record['synthetic'] else 'real'}"
        raise InputError(f"{folder.path} holds a {earlier} data, and this run is not one. Choose another --out.")
    return None


def _execution(request: Request, path: Path, work: Path) -> Execution:
    (work / path.stem).mkdir()
    environment = request.environment(work / path.stem) | {"DGA_LOADED_LOG": str(work / f"{path.stem}.loaded")}
    if request.quick and notebooks.side_by_side() > 1:
        environment["DGA_JOBS"] = "1"  # Starting workers would take longer than the fits.
    return Execution(path, work / path.stem / path.name, request.parameters(path), environment)


def _publish(request: Request, execution: Execution, folder: RunFolder, record: Record, say: Say) -> Record:
    """Move a finished notebook's files into the run's folder, and enter it in the record."""
    name, log = execution.source.stem, Path(execution.environment["DGA_LOADED_LOG"])
    loaded = dict(map(json.loads, log.read_text("utf-8").splitlines())) if log.exists() else {}
    parameters = notebooks.defaults(execution.source) | execution.parameters
    if "dataset" in parameters and parameters["dataset"] != (main := next(iter(loaded), "no data set")):
        say(f"Warning: {name} was given the data set {parameters['dataset']}, but its Study loaded {main}.")
    page = pages.notebook_page(execution.executed).encode()
    folder.replace(name, files_in(execution.executed.parent) | {f"{name}.html": page})
    folder.replace(f"{name}, failed", {})
    seconds = round(execution.seconds or 0, 1)
    record = with_notebook(record, name, parameters=parameters, reading=request.reading, loaded=loaded, seconds=seconds)
    return completed(record, request.quick)


def _write_record(folder: RunFolder, record: Record) -> None:
    folder.replace("record", {"run.json": (json.dumps(record, indent=1) + "\n").encode()})
    folder.replace("page", {"index.html": pages.run_page(folder.path, record).encode()})


def _lacks_torch(execution: Execution) -> bool:
    return bool(execution.failure and re.match(r"ModuleNotFoundError.*\b(torch|numba)\b", execution.failure.cause))


def _ending(execution: Execution) -> str:
    if _lacks_torch(execution):
        return f'{execution.source.stem} needs PyTorch, and is left out. To install it: pip install ".[torch]"'
    return f"{execution.source.stem}: " + ("failed" if execution.failure else f"done in {execution.seconds:.0f} s")


def _failure(execution: Execution, folder: RunFolder) -> str:
    """Keep a failed notebook beside the earlier results, and say what went wrong."""
    if not execution.executed.exists():
        return str(execution.failure)
    name = f"{execution.source.stem}.failed.ipynb"
    folder.replace(f"{execution.source.stem}, failed", {name: execution.executed.read_bytes()})
    return f"{execution.failure}\nSee {folder.path / name}"


def _conclusion(request: Request, folder: Path, paths: list[Path]) -> str:
    """Whether the figures, tables and claims of these notebooks agree with the stored ones."""
    if request.kind != "default":
        return _SYNTHETIC if request.synthetic else "Only a run with default settings is compared with the stored one."
    found = Comparison()
    for name in (path.stem for path in paths):
        found.include(compare_results(folder / "figures" / name, FIGURES / name), f"figures/{name}")
    if found.differences:
        return "\n  ".join(["This run DIFFERS from the stored results.", *found.differences])
    return f"This run agrees with the stored results. {found.largest_drift()}"


def carry_out(
    request: Request, out: Path, say: Say = print, then: Callable[[Path, list[Path]], Any] | None = None
) -> None:
    """Run the notebooks into `out`, and call `then` with the folder and the finished notebooks while it is locked.

    A notebook's earlier results are replaced only when it has run to its end. If one fails, the others still run.
    """
    if out in (CHECKOUT, NOTEBOOKS):
        raise InputError(f"A run in {out} would overwrite the project's own files. Choose another --out.")
    with locked(out, say) as folder:
        record = _record_to_extend(request, folder)
        if request.synthetic:
            say(_SYNTHETIC)
        say(f"Running {', '.join(path.stem for path in request.paths)}")
        executions = [_execution(request, path, folder.work) for path in request.paths]
        try:
            notebooks.execute_all(executions, lambda execution: say(_ending(execution)))
        finally:  # An interrupted run keeps the notebooks that it finished.
            finished = [execution for execution in executions if execution.seconds is not None]
            if record is None and len(finished) < len(executions):
                finished = []
            for execution in finished:
                record = _publish(request, execution, folder, record or read_record(out), say)
                _write_record(folder, record)
        failures = [_failure(one, folder) for one in executions if one.failure and not _lacks_torch(one)]
        if paths := [execution.source for execution in finished]:
            say(f"Open {out / 'index.html'}")
            if not failures:
                say(_conclusion(request, out, paths))
            if then:
                then(out, paths)
        if failures or not finished:
            raise NotebookFailed("\n".join(failures) or "No results were written.")


def reproduce(
    wanted: Sequence[str] = (),
    quick: bool = False,
    overrides: dict[str, Any] | None = None,
    out: Path | None = None,
    reading: dict[str, Any] | None = None,
    say: Say = print,
) -> Path:
    """Run notebooks, and return the run's folder. Nothing outside that folder changes.

    Parameters
    ----------
    wanted : sequence of str
        Notebooks by number or by part of the name. By default all are run.
    quick : bool
        Use few repeats and short training. The results are stamped, and get no verdicts.
    overrides : dict, optional
        New values for names in the notebooks' parameters cells, such as `dataset`.
    out : Path, optional
        The run's folder. By default it is under runs/, and named for the settings.
    reading : dict, optional
        Options of `load_dataset`, for a data set that is a file.
    say : callable
        Receives each message.
    """
    request = checked_request(wanted, quick, overrides or {}, reading or {}, say)
    folder = Path(out or runs_folder() / request.folder_name()).resolve()
    carry_out(request, folder, say)
    return folder
