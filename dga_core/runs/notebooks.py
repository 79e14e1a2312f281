"""Finding notebooks, reading their parameters, and executing them."""

import ast
import contextlib
import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import papermill
from joblib import cpu_count
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError

from dga_core._utils.errors import InputError
from dga_core._utils.files import NOTEBOOKS


class NotebookFailed(InputError):
    """A notebook did not run to its end. `cause` is the error that its cell raised, if there was one."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


def solved_lessons() -> list[Path]:
    return sorted((NOTEBOOKS / "course" / "solutions").glob("*.ipynb"))


def find_notebooks(wanted: Sequence[str] = (), also: Sequence[Path] = ()) -> list[Path]:
    """The numbered notebooks and those in `also`: all, or those named by number, by part of the name or by path."""
    every, found = [*sorted(NOTEBOOKS.glob("[0-9]*.ipynb")), *also], []
    for word in wanted:
        part = Path(word).stem.replace("-", "_").zfill(2)
        matches = [path for path in every if path.stem.startswith(part)] or [p for p in every if part in p.stem]
        if len(matches) != 1:
            raise InputError(f"{word!r} must name one of: {', '.join(path.stem for path in every)}.")
        found += matches
    return [path for path in every if path in found or not wanted]


def defaults(path: Path) -> dict[str, Any]:
    """The parameters cell. It may hold only literals, since a derived value would ignore an override."""
    cells = [cell for cell in nbformat.read(path, 4).cells if "parameters" in cell.metadata.get("tags", ())]
    lines: list[Any] = [line for cell in cells for line in ast.parse(cell.source).body]
    return {line.targets[0].id: ast.literal_eval(line.value) for line in lines}


def quick_settings(path: Path) -> dict[str, Any]:
    return dict(nbformat.read(path, 4).metadata.get("dga", {}).get("quick", {}))


class _Kernel(AsyncKernelManager):
    """This interpreter's kernel, with a folder and variables of its own, so that several can run side by side."""

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        # With no folders to search, "python3" can only be this environment's own kernel.
        super().__init__(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        # A kernel that has had workers waits in vain for joblib's tracker to end, and is ended after half this time.
        self.shutdown_wait_time = 2
        self._place = {"cwd": str(folder), "env": {**os.environ, **environment}}

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options | self._place)


@dataclass(eq=False)
class Execution:
    """One notebook to run on this interpreter, through papermill. It runs in the folder of `executed`."""

    source: Path
    executed: Path
    parameters: dict[str, Any]
    environment: Mapping[str, str]
    seconds: float | None = None  # Set when it has run to its end.
    failure: NotebookFailed | None = None

    def __post_init__(self) -> None:
        self._kernel = _Kernel(self.executed.parent, self.environment)

    def run(self) -> None:
        logging.getLogger("papermill").setLevel(logging.CRITICAL)
        name, start = self.source.name, time.perf_counter()
        bar = {"desc": self.source.stem, "leave": False, "bar_format": "{desc:28} {n_fmt}/{total_fmt} cells, {elapsed}"}
        # papermill calls str.format on both paths.
        paths = [str(path.resolve()).replace("{", "{{").replace("}", "}}") for path in (self.source, self.executed)]
        try:
            papermill.execute_notebook(
                *paths,
                self.parameters or None,
                kernel_name="python3",
                km=self._kernel,
                progress_bar=sys.stderr.isatty() and bar,
                request_save_on_cell_execute=False,
                extra_arguments=["--IPKernelApp.log_level=ERROR"],
            )
            self.seconds = time.perf_counter() - start
        except papermill.PapermillExecutionError as error:
            cause = f"{error.ename}: {error.evalue}"
            self.failure = NotebookFailed(f"{name}, cell In [{error.exec_count}] failed with {cause}", cause)
        except DeadKernelError:
            self.failure = NotebookFailed(f"{name}: the kernel stopped.")
        finally:
            if self._kernel.has_kernel:
                run_sync(self._kernel.shutdown_kernel)()

    def stop(self) -> None:
        with contextlib.suppress(RuntimeError, OSError):  # Not started yet, or gone already.
            run_sync(self._kernel.signal_kernel)(signal.SIGTERM)


def side_by_side() -> int:
    """How many notebooks run at once. While one starts its kernel or draws, the other's fits keep the cores busy."""
    return 1 if os.environ.get("DGA_JOBS") else min(2, cpu_count())


def execute_all(executions: Sequence[Execution], ended: Callable[[Execution], Any] = lambda _: None) -> None:
    """Run the notebooks, and call `ended` with each as it ends. No kernel outlives the call."""
    # In the main thread papermill would take Ctrl-C for itself, and report it as a failure of some cell.
    with ThreadPoolExecutor(side_by_side()) as threads:
        running = {threads.submit(execution.run): execution for execution in executions}
        try:
            for future in as_completed(running):
                future.result()
                ended(running[future])
        finally:
            for future in running:
                future.cancel()
            while unfinished := [future for future in running if not future.done()]:
                for future in unfinished:
                    running[future].stop()
                wait(unfinished, timeout=0.5)


def execute(source: Path, executed: Path, parameters: dict[str, Any], environment: Mapping[str, str]) -> None:
    """Run one notebook, and raise `NotebookFailed` if a cell fails."""
    execute_all([execution := Execution(source, executed, parameters, environment)])
    if execution.failure:
        raise NotebookFailed(f"{execution.failure}\nSee {executed}", execution.failure.cause)
