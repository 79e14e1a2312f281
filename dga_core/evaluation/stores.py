"""Results that take too long to compute in a notebook: resuming their computation, and spot-checking what is stored."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.files import CHECKOUT, write_whole
from dga_core._utils.parallel import parallel_map, parallel_stream
from dga_core.evaluation.fingerprint import code_key, digest
from dga_core.evaluation.fitting import last_step
from dga_core.evaluation.splits import Split

Task = tuple[Any, ...]  # The arguments of one call.
Compute = Callable[..., pd.DataFrame]
Complaint = Callable[[pd.DataFrame, pd.DataFrame], str | None]  # How a stored table and a fresh one differ, if they do.

N_SPOT_CHECKS = 4
# Between processors, a search may end on a neighbouring setting and a network on slightly different weights.
SPOT_CHECK_TOLERANCE = 3  # In per cent of the test rows.


def advice(command: str) -> str:
    """What to do about a store that is out of date. Only a checkout has the tools that compute one."""
    return f"run `{command}`" if CHECKOUT else "reinstall dga-core, or compute it again in a clone of the repository"


class OutOfDate(InputError):
    def __init__(self, path: Path) -> None:
        remedy = advice(f"make {path.parent.name} ARGS={path.stem[:2]}")
        super().__init__(f"{path.parent.name}/{path.name} is not stored for these settings and rows; {remedy}.")


def spot_check(
    compute: Compute, attempts: Iterable[Sequence[tuple[Task, pd.DataFrame]]], complaint: Complaint, label: str
) -> str | None:
    """Compute a few tasks again, and compare them with their stored tables.

    An attempt is a list of (task, stored table), which are judged together. The answer is None as soon as one attempt
    agrees, and otherwise the last complaint.
    """
    problem = None
    for attempt in attempts:
        tasks, stored = zip(*attempt)
        if not (problem := complaint(pd.concat(stored), pd.concat(parallel_map(compute, tasks, label)))):
            break
    return problem


def resume(
    compute: Compute,
    tasks: Mapping[Any, Task],
    label: str,
    cache: Path | None,
    complaint: Complaint | None = None,
    checked: Callable[[list[Any]], list[Any]] = lambda finished: finished[:1],
) -> list[pd.DataFrame]:
    """`compute(*task)` for each task, in parallel. Finished tables wait in `cache`, so that an interrupted run resumes.

    A task's key must change with its settings and rows; the version of our code is added here. A user's own code may
    change unseen, so with `complaint` the finished tasks that `checked` picks are computed again, and the rest are used
    only if these agree.
    """
    if cache is None:
        return parallel_map(compute, list(tasks.values()), label)
    code = code_key()
    files = {key: cache / f"{digest(code, key)}.parquet" for key in tasks}
    done = {key: pd.read_parquet(path) for key, path in files.items() if path.exists()}
    again = [(tasks[key], done[key]) for key in checked(list(done))]
    if again and complaint and spot_check(compute, [again], complaint, label):
        for key in done:
            files[key].unlink()
        done = {}
    missing = [key for key in tasks if key not in done]
    for table, key in zip(parallel_stream(compute, [tasks[key] for key in missing], label), missing):
        write_whole(files[key], table.to_parquet())
        done[key] = table
    return [done[key] for key in tasks]


@dataclass(frozen=True)
class StoredFit:
    """One method on one list of splits: the unit in which the readings and the ladders are computed and stored."""

    estimator: Any
    splits: list[Split]

    @property
    def keys(self) -> Collection[str]:
        """What its tables are filed under."""
        raise NotImplementedError

    def compute(self) -> pd.DataFrame:
        """Its tables, with the key as the first level of the index."""
        raise NotImplementedError

    @staticmethod
    def drift(stored: pd.DataFrame, fresh: pd.DataFrame) -> float:
        """How far two results of the first split are apart, in per cent of the test rows."""
        raise NotImplementedError

    @property
    def kind(self) -> str:
        return type(last_step(self.estimator)).__name__


def read_store(path: Path) -> dict[Any, pd.DataFrame]:
    """The stored tables by key; none if there is no such file."""
    tables = pd.read_parquet(path).groupby("key", sort=False) if path.exists() else ()
    return {key: table.droplevel("key") for key, table in tables}


def drifted(fits: Sequence[StoredFit], stored: Mapping[str, pd.DataFrame]) -> dict[str, str]:
    """The kinds of method that no longer give what is stored, judged on the first split of a few fits of each."""

    def complaint(before: pd.DataFrame, fresh: pd.DataFrame) -> str | None:
        drift = fits[0].drift(before.reindex(fresh.index), fresh)
        return None if drift <= SPOT_CHECK_TOLERANCE else f"now differs on {drift:.1f} % of the test rows"

    found = {}
    for kind in dict.fromkeys(fit.kind for fit in fits):
        its_fits = [fit for fit in fits if fit.kind == kind]
        attempt = [
            ((replace(fit, splits=fit.splits[:1]),), pd.concat({key: stored[key] for key in fit.keys}))
            for fit in its_fits[:: -(-len(its_fits) // N_SPOT_CHECKS)]
        ]
        if problem := spot_check(type(fits[0]).compute, [attempt], complaint, f"checking {kind}"):
            found[kind] = problem
    return found


def check_store(path: Path, fits: Sequence[StoredFit]) -> list[str]:
    """What is wrong with a store. Settings and rows are compared by key, and code by running it."""
    stored = read_store(path)
    if not all(key in stored for fit in fits for key in fit.keys):
        return [str(OutOfDate(path))]
    return [f"{path.name}: {kind} {problem}" for kind, problem in drifted(fits, stored).items()]
