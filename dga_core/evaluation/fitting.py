"""Fitting any scikit-learn classifier fairly, many at a time, and checking what it answers."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from dga_core._utils.errors import InputError
from dga_core.methods import GasPipeline
from dga_core.models.rule import Rule
from dga_core.vocabulary import GASES, MEANINGS, as_classes


def gases_of(rows: pd.DataFrame) -> pd.DataFrame:
    """All that may be a model's input: never a row's id, source or group."""
    return rows[list(GASES)]


def last_step(estimator: Any) -> Any:
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def _parts(estimator: Any) -> Iterator[Any]:
    """The estimator and all that is set in it, at any depth, among them its splitters and a search's candidates."""
    yield estimator
    if isinstance(estimator, list | tuple | dict):
        inside = estimator.values() if isinstance(estimator, dict) else estimator
    elif hasattr(estimator, "get_params") and not isinstance(estimator, type):
        inside = estimator.get_params(deep=False).values()
    else:
        return
    for part in inside:
        yield from _parts(part)


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with `seed` in every estimator and splitter that takes one."""
    estimator = clone(estimator)
    for part in _parts(estimator):
        if hasattr(part, "get_params") and not isinstance(part, type):
            if "random_state" in part.get_params(deep=False):
                part.set_params(random_state=seed)
        elif hasattr(part, "get_n_splits") and hasattr(part, "random_state") and getattr(part, "shuffle", True):
            part.random_state = seed
    return estimator


def fit_one(estimator: Any, train: pd.DataFrame, seed: int) -> Any:
    """A seeded copy, fitted. Any part of it may take `groups`, and its own `fit` may take `sources`."""
    estimator = seeded(estimator, seed)
    X, y, groups = gases_of(train), train["fault"].to_numpy(), train["group"].to_numpy()
    for stack in [part for part in _parts(estimator) if isinstance(part, StackingClassifier)]:
        _prepare_stack(stack, train if stack is last_step(estimator) else None)

    takers = [part for part in _parts(estimator) if hasattr(part, "fit") and has_fit_parameter(part, "groups")]
    if any(part is estimator for part in takers):
        sources = {"sources": train["source"].to_numpy()} if has_fit_parameter(estimator, "sources") else {}
        estimator.fit(X, y, groups=groups, **sources)
    elif takers or any(map(_splits_by_group, _parts(estimator))):
        with config_context(enable_metadata_routing=True):
            for part in takers:
                if not isinstance(part, Pipeline):
                    part.set_fit_request(groups=True)
            wanted = get_routing_for_object(estimator).consumes("fit", ["groups"])
            estimator.fit(X, y, **dict.fromkeys(wanted, groups))
    else:
        estimator.fit(X, y)
    return estimator


def _prepare_stack(stack: StackingClassifier, its_rows: pd.DataFrame | None) -> None:
    """Stacking passes groups to its final estimator, which may not want them, and never to its splitter."""
    final = LogisticRegression() if stack.final_estimator is None else stack.final_estimator
    stack.set_params(final_estimator=GasPipeline([("model", final)]))
    if _splits_by_group(stack.cv):
        if its_rows is None:
            raise InputError("A StackingClassifier that splits by group must be your estimator or its last step.")
        stack.set_params(cv=list(stack.cv.split(its_rows, its_rows["fault"], its_rows["group"])))


def _splits_by_group(part: Any) -> bool:
    return hasattr(part, "get_n_splits") and bool(get_routing_for_object(part).consumes("split", ["groups"]))


def checked_labels(predicted: Any, n_rows: int, classes: Collection[Any], who: str) -> np.ndarray:
    """One label for each row, or an error. A column of labels, which would broadcast, is flattened.

    A fault code that is not among `classes` is read as a rule's is: T1 counts as T12, and "?" is wrong.
    """
    labels = np.asarray(predicted, dtype=object)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"{who} must give one label for each of {n_rows} rows; its answer has shape {labels.shape}.")
    labels = labels.ravel()
    if unknown := set(labels) - set(classes) - set(MEANINGS):
        examples = ", ".join(sorted(map(repr, unknown))[:5])
        raise InputError(f"{who} answered {examples}, but the classes are {', '.join(map(str, classes))}.")
    return np.array(as_classes(labels, classes), dtype=object)


def answers(model: Any, rows: pd.DataFrame, classes: Collection[str]) -> np.ndarray:
    """A model's checked predictions, with a rule's codes read as the data's classes."""
    who = last_step(model).name if isinstance(last_step(model), Rule) else type(last_step(model)).__name__
    return checked_labels(model.predict(gases_of(rows)), len(rows), classes, who)


def probabilities(model: Any, rows: pd.DataFrame, classes: list[str]) -> np.ndarray:
    """A column for each of `classes`; zero for one that the model never saw."""
    p, who = np.asarray(model.predict_proba(gases_of(rows)), dtype=float), type(last_step(model)).__name__
    known = list(np.ravel(getattr(model, "classes_", ())))
    if p.shape != (len(rows), len(known)) or not set(known) <= set(classes):
        raise InputError(
            f"{who}.predict_proba must give a row for each sample and a column for each of its classes_, which must "
            f"be among {', '.join(map(str, classes))}; got shape {p.shape} and classes_ {known}."
        )
    if not ((p >= 0).all() and np.allclose(p.sum(axis=1), 1, atol=0.01)):
        raise InputError(f"{who}.predict_proba must give probabilities that add up to 1 for each sample.")
    return pd.DataFrame(p, columns=known).reindex(columns=classes, fill_value=0.0).to_numpy()
