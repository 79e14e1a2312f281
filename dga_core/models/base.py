"""What the classifiers share."""

from collections.abc import Callable, Collection
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from dga_core._utils.folds import group_codes

# Searches hold kernel matrices, so they see at most this many rows. The final fit sees them all.
MAX_TUNING_ROWS = 2000
# For a `fit` of many small steps. NumPy's and SciPy's threads would compete, and make it up to five times slower.
on_one_thread = threadpool_limits.wrap(limits=1, user_api="blas")


class Classifier(ClassifierMixin, BaseEstimator):
    """The base of our classifiers. It checks the input, and takes `predict` from `predict_proba`.

    A subclass writes `fit`, which starts with `self._training_data(X, y)`, and `predict_proba`, which starts with
    `self._queries(X)`.
    """

    random_state: Any

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # With metadata routing on, a classifier that takes groups or sources asks for them, as group splitters do.
        takes = signature(getattr(cls, "fit", lambda: None)).parameters
        setattr(cls, "__metadata_request__fit", {name: True for name in ("groups", "sources") if name in takes})
        super().__init_subclass__(**kwargs)

    def _check_settings(self) -> None:
        """Raise an error that names a setting that cannot be used. `fit` calls this first."""

    def _training_data(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """X as floats, and y as positions in `classes_`."""
        self._check_settings()
        X, y = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Training needs at least two classes; got 1 class.")
        return X, y

    def _queries(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, order="C", reset=False)

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label for each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def check_option(value: Any, name: str, options: Collection[Any]) -> None:
    """The counterpart of scikit-learn's `check_scalar`, for a setting with a few options."""
    if value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def tuning_rows(
    X: np.ndarray, y: np.ndarray, groups: Any, rng: np.random.Generator, most: int = MAX_TUNING_ROWS
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = np.sort(rng.permutation(len(y))[:most])
    return X[rows], y[rows], group_codes(groups, len(y))[rows]


def in_blocks(function: Callable[[np.ndarray], np.ndarray], X: np.ndarray, width: int) -> np.ndarray:
    """Apply `function` to a few rows at a time, given that it needs `width` numbers for each row."""
    rows = max(16, 2**17 // max(width, 1))
    return np.concatenate([function(X[start : start + rows]) for start in range(0, max(len(X), 1), rows)])


def normalised(scores: np.ndarray) -> np.ndarray:
    return scores / scores.sum(axis=1, keepdims=True)
