"""Fitting many estimators at once, and asking them about test rows."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from dga_core._utils.parallel import parallel_map
from dga_core.models.rule import Rule
from dga_core.vocabulary import GASES, as_classes

Job = tuple[Any, pd.DataFrame, int]  # An unfitted estimator, its training rows and a seed.
_STACK_SIZE = 40  # Networks trained together; more would spill out of the processor's cache.


def gases_of(rows: pd.DataFrame) -> pd.DataFrame:
    """All that an estimator may see of a row: never its id, source or group."""
    return rows[list(GASES)]


def _last_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def _seeded(estimator: Any, seed: int) -> Any:
    names = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
    return clone(estimator).set_params(**dict.fromkeys(names, seed))


def fit_one(estimator: Any, train: pd.DataFrame, seed: int) -> Any:
    """A seeded copy, fitted. It is given the groups if it takes them."""
    estimator, groups = _seeded(estimator, seed), {}
    last = _last_step(estimator)
    # A search such as GridSearchCV takes groups without naming them, and wants them if its splitter does.
    if has_fit_parameter(last, "groups") or "Group" in type(getattr(last, "cv", None)).__name__:
        name = f"{estimator.steps[-1][0]}__groups" if isinstance(estimator, Pipeline) else "groups"
        groups[name] = train["group"].to_numpy()
    estimator.fit(gases_of(train), train["fault"].to_numpy(), **groups)
    return estimator


def _is_network(estimator: Any) -> bool:
    return isinstance(estimator, Pipeline) and hasattr(estimator[-1], "fit_together")


def _fit_batch(jobs: list[Job]) -> list[Any]:
    if not _is_network(jobs[0][0]):
        return [fit_one(*job) for job in jobs]
    pipelines = [_seeded(estimator, seed) for estimator, _, seed in jobs]
    networks = [
        (pipeline[-1], pipeline[:-1].fit_transform(gases_of(train)), train["fault"].to_numpy())
        for pipeline, (_, train, _) in zip(pipelines, jobs)
    ]
    pipelines[0][-1].fit_together(networks)
    return pipelines


def _batches(jobs: list[Job]) -> list[list[int]]:
    """Which jobs go to a worker together, the longest first. The number of workers plays no part."""
    stacks: dict[tuple[Any, ...], list[tuple[int, int]]] = {}
    alone = []
    for number, (estimator, train, _) in enumerate(jobs):
        if _is_network(estimator):
            *kind, size = estimator[-1].stack_key(clone(estimator[:-1]).fit_transform(gases_of(train)), train["fault"])
            stacks.setdefault(tuple(kind), []).append((size, number))
        else:
            alone.append([number])
    batches = []
    for members in stacks.values():
        by_size = [number for _, number in sorted(members, reverse=True)]
        batches += [part.tolist() for part in np.array_split(by_size, -(-len(by_size) // _STACK_SIZE))]
    return sorted(batches, key=len, reverse=True) + alone


def fit_all(jobs: list[Job]) -> list[Any]:
    """Fit every job, in parallel; networks of one shape are trained as one computation."""
    batches = _batches(jobs)
    fitted = parallel_map(_fit_batch, [([jobs[i] for i in batch],) for batch in batches], "fitting")
    by_number = {number: model for batch, models in zip(batches, fitted) for number, model in zip(batch, models)}
    return [by_number[number] for number in range(len(jobs))]


def answers(model: Any, rows: pd.DataFrame, classes: Collection[str]) -> np.ndarray:
    """A model's predictions, with a rule's codes read as the data's classes."""
    predicted = model.predict(gases_of(rows))
    return np.array(as_classes(predicted, classes) if isinstance(_last_step(model), Rule) else predicted, dtype=object)


def probabilities(model: Any, rows: pd.DataFrame, classes: list[str]) -> np.ndarray:
    """A column for each of `classes`; zero for one that the model never saw."""
    table = pd.DataFrame(model.predict_proba(gases_of(rows)), columns=model.classes_)
    return table.reindex(columns=classes, fill_value=0.0).to_numpy()
