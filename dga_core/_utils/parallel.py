"""The one door to parallel work. DGA_JOBS caps the workers; DGA_SCHEDULER names a Dask scheduler."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from dga_core._utils.errors import InputError

# joblib takes a worker that loads torch for one that leaks, and replaces it between tasks. Nothing is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")


def _n_jobs() -> int:
    return int(os.environ.get("DGA_JOBS") or -1)


def dask_client(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=10)
    except ImportError:
        raise InputError('A scheduler needs the Dask extra: pip install ".[dask]"') from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


def _on_one_thread(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    # One thread wherever a task runs: no oversubscription, and the same rounding for any number of workers.
    with threadpool_limits(1), parallel_config(backend="sequential"):
        return function(*arguments)


def parallel_map(function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], label: str) -> list[Any]:
    """`function(*task)` for each task, in order."""
    return list(parallel_stream(function, tasks, label))


def parallel_stream(function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], label: str) -> Iterator[Any]:
    """As `parallel_map`, but yields each result as soon as it and those before it are done."""
    with ExitStack() as stack:
        if address := os.environ.get("DGA_SCHEDULER"):
            stack.enter_context(dask_client(address))
            stack.enter_context(parallel_config(backend="dask"))
        workers = Parallel(_n_jobs(), return_as="generator", max_nbytes=None)
        results = workers(delayed(_on_one_thread)(function, task) for task in tasks)
        watched = sys.stderr.isatty() or ("ipykernel" in sys.modules and "DGA_RUN_DIR" not in os.environ)
        yield from tqdm(results, label, len(tasks), leave=False, delay=1, disable=not watched)


def threaded_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    """`function` over blocks of rows, on threads: for compiled work, where starting processes would not pay."""
    blocks = np.array_split(rows, -(-len(rows) // 100_000))
    workers = Parallel(_n_jobs() if len(blocks) > 1 else 1, backend="threading")
    return np.concatenate(workers(delayed(function)(block) for block in blocks))
