"""Saving and loading a whole fitted model, which takes the five gases in ppm, without pickle."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from dga_core._utils.errors import InputError
from dga_core.features import GasFeatures
from dga_core.methods import get_method
from dga_core.models.ensemble import FamilyEnsemble, archive
from dga_core.vocabulary import GASES


def save_model(model: Any, path: str | Path) -> None:
    """Write a fitted `get_method("ensemble")` to a .npz file, together with the features that it makes from the gases.

    The file holds no pickle and no training row. An existing file is replaced only once the new one is complete.

    >>> from tempfile import TemporaryDirectory
    >>> from dga_core import get_method, load_dataset
    >>> rows = load_dataset("synthetic")
    >>> fitted = get_method("ensemble", n_trees=20, cv=2).fit(rows, rows["fault"])
    >>> with TemporaryDirectory() as folder:
    ...     save_model(fitted, f"{folder}/my.npz")
    ...     load_model(f"{folder}/my.npz").predict([[555, 1050, 489, 3520, 29]]).tolist()
    ['T3']
    """
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    if [type(step) for step in steps] != [GasFeatures, FamilyEnsemble]:
        found = " followed by ".join(type(step).__name__ for step in steps)
        raise InputError(f'save_model takes a fitted get_method("ensemble"); got {found}.')
    features, ensemble = steps
    if not hasattr(features, "low_"):
        raise InputError("The ensemble must be fitted before it can be saved.")
    archive.write(path, ensemble, {"kind": features.kind, "low": features.low_, "span": features.span_})


def load_model(path: str | Path) -> Any:
    """Read a model that `save_model`, `dga train` or `FamilyEnsemble.save` wrote, in format 1 or 2.

    The result is a fitted `get_method("ensemble")`, which takes the five gases in ppm. A ValueError says if the file
    is not a model, is damaged, or does not say how its input is made from the gases.
    """
    ensemble, any_sample = FamilyEnsemble(), np.ones((1, len(GASES)))
    described = archive.read(path, ensemble)
    # An estimator that was saved alone is taken to have had the usual features, which need no scaling.
    model = get_method("ensemble")
    features = model[0].fit(any_sample)
    try:
        if described is not None:
            features.set_params(kind=described["kind"]).fit(any_sample)
            features.low_, features.span_ = (np.array(described[name], dtype=float) for name in ("low", "span"))
        n_inputs = features.transform(any_sample).shape[1]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is a damaged model file: its features cannot be made ({error}).") from None
    if n_inputs != ensemble.n_features_in_:
        raise InputError(
            f"{path} holds an ensemble of {ensemble.n_features_in_} inputs, and does not say how to make them from "
            "the gases. Read it with FamilyEnsemble.load, and give it the same features as in training."
        )
    if hasattr(ensemble, "feature_names_in_"):
        del ensemble.feature_names_in_  # The features now reach it as an array.
    return model.set_params(model=ensemble)
