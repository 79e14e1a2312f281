"""All parallel work goes through here. DGA_JOBS limits the local workers, and DGA_SCHEDULER names a Dask scheduler."""

import os
import sys
import sysconfig
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from dga_core._utils.errors import InputError, install_command

Tasks = Sequence[tuple[Any, ...]]
_BEGAN = time.time()
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def _n_jobs() -> int:
    text = os.environ.get("DGA_JOBS", "").strip() or "-1"
    if not text.removeprefix("-").isdecimal() or int(text) == 0:
        raise InputError(f"DGA_JOBS must be a number of workers, or -1 for one per core; got {text!r}.")
    return int(text)


def dask_client(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise InputError(f"A scheduler needs the Dask extra: {install_command('dask')}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


def edited_modules() -> list[tuple[str, float]]:
    """The imported files of the user's and ours that were saved since this program began, with their times."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    own = (file for file in files if file and not file.startswith(_LIBRARIES) and os.path.exists(file))
    return sorted((file, saved) for file in own if (saved := os.path.getmtime(file)) > _BEGAN)


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding the libraries' pools takes as long as a small fit, so it is done again only after an import."""
    return ThreadpoolController()


def _on_one_thread(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, list[tuple[str, Any]]]:
    """The task's result, and its warnings, which no one would see in a worker."""
    # One thread wherever a task runs: no oversubscription, and the same rounding for any number of workers.
    one_thread = _thread_pools(len(sys.modules)).limit(limits=1)
    with one_thread, parallel_config(backend="sequential"), warnings.catch_warnings(record=True) as caught:
        result = function(*arguments)
    return result, [(str(warning.message), warning.category) for warning in caught]


def _on_this_computer(function: Callable[..., Any], tasks: Tasks) -> Iterator[Any]:
    with warnings.catch_warnings():
        # joblib takes a worker that loads torch for one that leaks, and replaces it between tasks. Nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")
        # Workers keep the modules that they have imported. joblib starts new ones when `initargs` changes.
        edited, n_jobs = edited_modules(), _n_jobs()
        if len(tasks) == 1 and not edited:  # Starting workers would take longer than most tasks.
            n_jobs = 1
        workers = Parallel(n_jobs, return_as="generator", max_nbytes=None, initializer=len, initargs=(edited,))
        yield from workers(delayed(_on_one_thread)(function, task) for task in tasks)


def _on_cluster(function: Callable[..., Any], tasks: Tasks, address: str) -> Iterator[Any]:
    # Not through joblib, which runs the tasks here if the cluster has a single worker.
    with dask_client(address) as client:
        if not client.nthreads():
            print(f"Waiting for a worker to join the Dask scheduler at {address}.", file=sys.stderr)
        # Each task is bound to its function, or Dask would search its lists and tuples for tasks of its own.
        futures = [client.submit(partial(_on_one_thread, function, task), pure=False) for task in tasks]
        while futures:
            yield futures.pop(0).result()


def notebook_is_watched() -> bool:
    """Whether a person runs this notebook. JupyterLab offers them a keyboard, and papermill and nbval do not."""
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and bool(shell.get_parent().get("content", {}).get("allow_stdin"))


class _NotebookLine:
    """Where a progress bar goes in a notebook: one line that is redrawn, and that leaves no empty stderr box."""

    def __init__(self) -> None:
        self.handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        shown = {"text/plain": text.strip()} if text.strip() else {}
        if self.handle:
            self.handle.update(shown, raw=True)
        elif shown:
            self.handle = display(shown, raw=True, display_id=True)


def progress_bar(steps: Iterable[Any], label: str, total: int) -> Any:
    """`steps`, with a progress bar wherever a person is watching."""
    in_notebook = notebook_is_watched()
    screen: Any = _NotebookLine() if in_notebook else sys.stderr
    return tqdm(
        steps, label, total, leave=False, file=screen, delay=1, disable=not (in_notebook or sys.stderr.isatty())
    )


def parallel_map(function: Callable[..., Any], tasks: Tasks, label: str) -> list[Any]:
    """`function(*task)` for each task, in order. `label` names the progress bar."""
    return list(parallel_stream(function, tasks, label)) if tasks else []


def parallel_stream(function: Callable[..., Any], tasks: Tasks, label: str) -> Iterator[Any]:
    """As `parallel_map`, but yields each result as soon as it and those before it are done."""
    address = os.environ.get("DGA_SCHEDULER")
    results: Any = _on_cluster(function, tasks, address) if address else _on_this_computer(function, tasks)
    given = set()
    with closing(results):
        for result, caught in progress_bar(results, label, len(tasks)):
            for message, category in caught:
                if (message, category) not in given:
                    given.add((message, category))
                    warnings.warn(message, category, stacklevel=1)
            yield result


def threaded_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    """`function` over blocks of rows, on threads: for compiled work, where starting processes would not pay."""
    blocks = np.array_split(rows, -(-len(rows) // 100_000))
    workers = Parallel(_n_jobs() if len(blocks) > 1 else 1, backend="threading")
    return np.concatenate(workers(delayed(function)(block) for block in blocks))
