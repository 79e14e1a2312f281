"""Keys for stored results.

A stored result is filed under the settings and the rows that gave it. Whether the code still gives it is not read
from the source text: `dga verify` computes part of it again.
"""

import hashlib
from collections.abc import Sequence
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dga_core.evaluation.splits import Split
from dga_core.vocabulary import GASES


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _chosen(estimator: Any) -> dict[str, Any]:
    """The settings that somebody chose, so that a parameter which a library adds later changes no key.

    scikit-learn's defaults are not our choice. Our own classes' defaults are, except None, which turns an option off.
    """
    settings, constructor = estimator.get_params(deep=False), type(estimator).__init__
    if not getattr(constructor, "__module__", "").startswith("sklearn."):
        return {name: value for name, value in settings.items() if value is not None}
    defaults = {name: parameter.default for name, parameter in signature(constructor).parameters.items()}
    return {name: value for name, value in settings.items() if settings_key(value) != settings_key(defaults.get(name))}


def settings_of(value: Any) -> Any:
    """An estimator's class and its chosen settings, at any depth, as plain values."""
    if isinstance(value, type) or (callable(value) and hasattr(value, "__qualname__")):
        return value.__qualname__
    if hasattr(value, "get_params"):
        return [type(value).__name__, settings_of(_chosen(value))]
    if isinstance(value, dict):
        return {str(name): settings_of(value[name]) for name in sorted(value, key=str)}
    if isinstance(value, list | tuple | np.ndarray):
        return [settings_of(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def settings_key(estimator: Any) -> str:
    """Changes with any setting of this estimator, and with no other method's."""
    return digest(settings_of(estimator))


def rows_key(rows: pd.DataFrame) -> str:
    """Changes with the ids, gases, labels or groups of these rows, and with their order."""
    gases = rows[list(GASES)].to_numpy(dtype=float).round(6)
    return digest(*(rows[name].tolist() for name in ("id", "fault", "group")), hashlib.sha256(gases.tobytes()).digest())


def splits_key(splits: Sequence[Split]) -> str:
    """For draws from one data set, where the first test set and the training sets fix all the rest."""
    return digest(rows_key(splits[0].test), [(rows_key(split.train), split.seed) for split in splits])


def code_key() -> str:
    """Changes with any edit to the package or its numerical libraries. An interrupted run resumes only under it."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return digest(sources, [version(name) for name in ("numpy", "scipy", "scikit-learn")])
