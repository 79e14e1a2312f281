"""Finding notebooks, reading their parameters, and executing one."""

import ast
import contextlib
import logging
import os
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any
from unittest.mock import patch

import nbformat
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError

from dga_core._utils.errors import InputError
from dga_core._utils.files import NOTEBOOKS, write_whole


class NotebookFailed(Exception):
    pass


def find_notebooks(wanted: tuple[str, ...] = ()) -> list[Path]:
    """All the numbered notebooks, or those named by number, by part of the name or by path."""
    every, found = sorted(NOTEBOOKS.glob("[0-9]*.ipynb")), []
    for word in wanted:
        part = Path(word).stem.replace("-", "_").zfill(2)
        if len(matches := [path for path in every if part in path.stem]) != 1:
            raise InputError(f"{word!r} must name one of: {', '.join(path.stem for path in every)}.")
        found += matches
    return sorted(set(found)) or every


def defaults(path: Path) -> dict[str, Any]:
    """The parameters cell. It may hold only literals, since a derived value would ignore an override."""
    cells = [cell for cell in nbformat.read(path, 4).cells if "parameters" in cell.metadata.get("tags", ())]
    lines: list[Any] = [line for cell in cells for line in ast.parse(cell.source).body]
    return {line.targets[0].id: ast.literal_eval(line.value) for line in lines}


def quick_settings(path: Path) -> dict[str, Any]:
    return dict(nbformat.read(path, 4).metadata.get("dga", {}).get("quick", {}))


def _run_papermill(source: Path, executed: Path, parameters: dict[str, Any], kernel: AsyncKernelManager) -> None:
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    bar = {"desc": source.stem.ljust(28), "bar_format": "{l_bar}{bar:20}| {n_fmt}/{total_fmt} cells [{elapsed}]"}
    try:
        papermill.execute_notebook(
            source,
            executed,
            parameters or None,
            kernel_name="python3",
            cwd=executed.parent,
            km=kernel,
            progress_bar={**bar, "mininterval": 0.2 if os.isatty(2) else 20},
            request_save_on_cell_execute=False,
            extra_arguments=["--IPKernelApp.log_level=ERROR"],
        )
    except papermill.PapermillExecutionError as error:
        where = f"{source.name}, cell In [{error.exec_count}]"
        raise NotebookFailed(f"{where} failed with {error.ename}: {error.evalue}\nSee {executed}") from None
    except DeadKernelError:
        raise NotebookFailed(f"{source.name}: the kernel stopped. See {executed}") from None
    finally:
        if kernel.has_kernel:
            run_sync(kernel.shutdown_kernel)()


def execute(source: Path, executed: Path, parameters: dict[str, Any], environment: dict[str, str]) -> None:
    """Run a notebook through papermill on this interpreter. No kernel outlives the call."""
    # With no folders to search, "python3" can only be this environment's own kernel.
    kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    # In the main thread papermill would take Ctrl-C for itself, and report it as a failure of some cell.
    with patch.dict(os.environ, environment), ThreadPoolExecutor(1) as thread:
        running = thread.submit(_run_papermill, source, executed, parameters, kernel)
        try:
            running.result()
        finally:
            while not running.done():
                with contextlib.suppress(RuntimeError, OSError):  # Not started yet, or gone already.
                    run_sync(kernel.signal_kernel)(signal.SIGTERM)
                wait([running], timeout=0.5)


def store_outputs(source: Path, executed: Path) -> None:
    """Copy an execution's outputs, and nothing that varies between runs, into the notebook that it came from."""
    notebook, ran = nbformat.read(source, 4), nbformat.read(executed, 4)
    if [cell.source for cell in notebook.cells] != [cell.source for cell in ran.cells]:
        raise NotebookFailed(f"{source.name} was edited during the run, so its stored outputs are left alone.")
    for cell, result in zip(notebook.cells, ran.cells):
        if cell.cell_type == "code":
            cell.execution_count, cell.outputs = result.execution_count, []
            for output in result.outputs:
                last = cell.outputs[-1] if cell.outputs else {}
                if "name" in output and output.name == last.get("name"):  # A stream is cut at arbitrary points.
                    last["text"] += output.text
                elif "application/vnd.jupyter.widget-view+json" not in output.get("data", {}):
                    cell.outputs.append(output)
    write_whole(source, nbformat.writes(notebook) + "\n")
