"""A run: the chosen notebooks, their figures, a page and a record, in one folder."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import nbformat

from dga_core._utils.errors import InputError, install_command
from dga_core._utils.files import CHECKOUT, FIGURES, NOTEBOOKS, runs_folder, write_whole
from dga_core._utils.folder import RunFolder, files_in, locked
from dga_core.runs import notebooks, pages, sections, summary
from dga_core.runs.notebooks import Execution, NotebookFailed
from dga_core.runs.record import Record, completed, data_hashes, read_record, with_notebook
from dga_core.runs.request import Request, Say, checked_request
from dga_core.runs.stored import compare_results
from dga_core.saved import SavedResults
from dga_core.study.run import LOADED


def _refuse_to_lose_results(request: Request, folder: RunFolder) -> None:
    """A run replaces all of a notebook's earlier results, so a run of one section must not meet those of others."""
    for path in set(request.only) & set(request.paths):
        made = sections.results_of(request.notebook(path).cells)
        if others := [name for name in SavedResults(folder.path / "figures" / path.stem).index if name not in made]:
            raise InputError(
                f"{folder.path} holds other results of {path.stem}, such as {others[0]}, which this run would "
                "remove. Name them too, or choose another --out."
            )


def _record_to_extend(request: Request, folder: RunFolder) -> Record | None:
    """The folder's record, or None if this run must replace the earlier one whole. Unlike runs never share a folder."""
    names = [path.stem for path in request.paths]
    taken = ("{}.ipynb", "{}.html", "{}.failed.ipynb", "figures/{}/index.json")
    folder.check_free(["run.json", "index.html", *(pattern.format(name) for name in names for pattern in taken)])
    _refuse_to_lose_results(request, folder)
    record = read_record(folder.path)
    if not record["parameters"] or (record["synthetic"], record["quick"]) == (request.synthetic, request.quick):
        return record
    if set(record["parameters"]) - set(names) or (request.synthetic and not record["synthetic"]):
        earlier = f"{'quick' if record['quick'] else 'full'} run on {'synthetic' if record['synthetic'] else 'real'}"
        raise InputError(f"{folder.path} holds a {earlier} data, and this run is not one. Choose another --out.")
    return None


def _execution(request: Request, path: Path, work: Path) -> Execution:
    (work / path.stem).mkdir()
    write_whole(work / path.name, nbformat.writes(request.notebook(path)))
    environment = request.environment(work / path.stem)
    if request.quick and notebooks.side_by_side() > 1:
        environment["DGA_JOBS"] = "1"  # Starting workers would take longer than the fits.
    return Execution(work / path.name, work / path.stem / path.name, request.parameters(path), environment)


def _publish(request: Request, path: Path, execution: Execution, folder: RunFolder, say: Say) -> dict[str, Any]:
    """Move a finished notebook's files into the run's folder, and return its entries for the record."""
    name, files = path.stem, files_in(execution.executed.parent)
    loaded = {dataset: data_hashes(dataset) for dataset in json.loads(files.pop(LOADED, b"[]"))}
    parameters = notebooks.defaults(path) | execution.parameters
    if "dataset" in parameters and parameters["dataset"] != (main := next(iter(loaded), "no data set")):
        say(f"Warning: {name} was given the data set {parameters['dataset']}, but its Study loaded {main}.")
    folder.replace(name, files | {f"{name}.html": pages.notebook_page(execution.executed).encode()})
    folder.replace(f"{name}, failed", {})
    comparison = None
    if request.kind == "default":
        comparison = asdict(compare_results(folder.path / "figures" / name, FIGURES / name, path not in request.only))
        comparison["drifts"] = sorted(comparison["drifts"])[-1:]
    entries = {"parameters": parameters, "reading": request.file_options, "loaded": loaded, "comparison": comparison}
    return entries | {"seconds": round(execution.seconds or 0, 1), "only": request.only.get(path)}


def _write_record(folder: RunFolder, record: Record) -> None:
    folder.replace("record", {"run.json": (json.dumps(record, indent=1) + "\n").encode()})
    folder.replace("page", {name: page.encode() for name, page in pages.run_pages(folder.path, record).items()})


def _lacks_torch(execution: Execution) -> bool:
    return bool(execution.failure and re.match(r"ModuleNotFoundError.*\b(torch|numba)\b", execution.failure.cause))


def _ending(execution: Execution) -> str:
    if _lacks_torch(execution):
        return f"{execution.source.stem} needs PyTorch, and is left out. To install it: {install_command('torch')}"
    return f"{execution.source.stem}: " + ("failed" if execution.failure else f"done in {execution.seconds:.0f} s")


def _failure(execution: Execution, folder: RunFolder) -> str:
    """Keep a failed notebook beside the earlier results, and say what went wrong."""
    if not execution.executed.exists():
        return str(execution.failure)
    name = f"{execution.source.stem}.failed.ipynb"
    folder.replace(f"{execution.source.stem}, failed", {name: execution.executed.read_bytes()})
    return f"{execution.failure}\nSee {folder.path / name}"


def carry_out(
    request: Request, out: Path, say: Say = print, then: Callable[[Path, list[Path]], Any] | None = None
) -> None:
    """Run the notebooks into `out`, and call `then` with the folder and the finished notebooks while it is locked.

    A notebook's earlier results are replaced only when it has run to its end. If one fails, the others still run.
    """
    if out in (CHECKOUT, NOTEBOOKS):
        raise InputError(f"A run in {out} would overwrite the project's own files. Choose another --out.")
    with locked(out, say) as folder:
        earlier = _record_to_extend(request, folder)
        record = earlier or read_record(out)
        if request.synthetic:
            say(summary.SYNTHETIC)
        say(f"Running {', '.join(path.stem for path in request.paths)}")
        executions = {path: _execution(request, path, folder.work) for path in request.paths}
        try:
            notebooks.execute_all(list(executions.values()), lambda execution: say(_ending(execution)))
        finally:  # An interrupted run keeps the notebooks that it finished.
            finished = [path for path, execution in executions.items() if execution.seconds is not None]
            if earlier is None and len(finished) < len(executions):
                finished = []
            for path in finished:
                entries = _publish(request, path, executions[path], folder, say)
                record = completed(with_notebook(record, path.stem, **entries), request.quick)
            if finished:
                _write_record(folder, record)
        failures = [_failure(one, folder) for one in executions.values() if one.failure and not _lacks_torch(one)]
        if finished:
            names = [path.stem for path in finished]
            say(summary.results(out, record, names))
            if not failures:
                say(summary.agreement(record, names))
            if then:
                then(out, finished)
        if failures or not finished:
            raise NotebookFailed("\n".join(failures) or "No results were written.")


def reproduce(
    wanted: Sequence[str] = (),
    quick: bool = False,
    overrides: dict[str, Any] | None = None,
    out: Path | None = None,
    file_options: dict[str, Any] | None = None,
    say: Say = print,
) -> Path:
    """Do what `dga reproduce` does, and return the run's folder. Nothing outside that folder changes."""
    request = checked_request(wanted, quick, overrides or {}, file_options or {}, say)
    folder = Path(out or runs_folder() / request.folder_name()).resolve()
    carry_out(request, folder, say)
    return folder
