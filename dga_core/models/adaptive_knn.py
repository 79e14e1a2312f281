"""The weighted KNN whose k follows the local density."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import LocalOutlierFactor
from sklearn.utils._param_validation import Interval, StrOptions

from dga_core.models.base import Classifier, in_blocks, normalised

_TINY = 1e-12
# Readings of the paper's lost eq. 10, from a class's own spacing and its distance to the query.
_SIMILARITIES = {
    "ratio": lambda own, query: (np.minimum(own, query) + _TINY) / (np.maximum(own, query) + _TINY),
    "exp": lambda own, query: np.exp(-np.abs(own - query)),
    "inverse": lambda own, query: 1 / (1 + np.abs(own - query)),
    None: lambda own, query: np.ones_like(own),
}


def outlier_factors(X: np.ndarray, y: np.ndarray, n_neighbors: int) -> np.ndarray:
    """Each row's local outlier factor within its class, among distinct rows: copies would inflate it."""
    factors = np.ones(len(X))
    for label in np.unique(y):
        rows, row_of = np.unique(X[y == label], axis=0, return_inverse=True)
        if len(rows) > 2:
            detector = LocalOutlierFactor(min(n_neighbors, len(rows) - 1)).fit(rows)
            factors[y == label] = -detector.negative_outlier_factor_[row_of]
    return factors


class AdaptiveKNN(Classifier):
    """KNN with outliers removed, k chosen for each query, and two weights on each neighbour.

    outlier_threshold : training rows with a larger outlier factor are dropped; None keeps all.
    k_min, k_max : every second k from the one to the other is tried; equal values fix k.
    width : the Gaussian distance weight's standard deviation (eq. 7); None turns that weight off.
    similarity : the reading of eq. 10 ("ratio", "exp" or "inverse"); None turns that weight off.
    combine : the reading of eq. 11, "product" or "sum".
    random_state : unused, since nothing here is random.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "outlier_threshold": [Interval(Real, 1, None, closed="neither"), None],
        "outlier_neighbors": [Interval(Integral, 1, None, closed="left")],
        "k_min": [Interval(Integral, 1, None, closed="left")],
        "k_max": [Interval(Integral, 1, None, closed="left")],
        "width": [Interval(Real, 0, None, closed="neither"), None],
        "similarity": [StrOptions({"ratio", "exp", "inverse"}), None],
        "combine": [StrOptions({"product", "sum"})],
    }

    def __init__(
        self,
        outlier_threshold: float | None = 1.5,
        outlier_neighbors: int = 10,
        k_min: int = 3,
        k_max: int = 15,
        width: float | None = 0.5,
        similarity: str | None = "ratio",
        combine: str = "product",
        random_state: Any = None,
    ) -> None:
        self.outlier_threshold = outlier_threshold
        self.outlier_neighbors = outlier_neighbors
        self.k_min = k_min
        self.k_max = k_max
        self.width = width
        self.similarity = similarity
        self.combine = combine
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_data(X, y)
        if self.k_min > self.k_max:
            raise ValueError(f"k_min ({self.k_min}) is above k_max ({self.k_max}).")
        self.outlier_factor_ = outlier_factors(X, y, self.outlier_neighbors)
        self.is_outlier_ = self.outlier_factor_ > (self.outlier_threshold or np.inf)
        X, self.labels_ = X[~self.is_outlier_], y[~self.is_outlier_]
        self.tree_ = KDTree(X)
        self.k_choices_ = np.unique(np.minimum(np.arange(self.k_min, self.k_max + 1, 2), len(X) - 1))
        ranks = np.arange(1, self.k_choices_[-1] + 1)
        # Column k - 1 is a row's mean distance to its k nearest other rows.
        self.spacing_ = self.tree_.query(X, ranks + 1)[0].cumsum(axis=1) / ranks
        return self

    def _neighbours(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        distance, index = self.tree_.query(X, range(1, self.k_choices_[-1] + 1))
        density = self.k_choices_ / np.maximum(distance[:, self.k_choices_ - 1], _TINY) ** 2
        return distance, index, self.k_choices_[density.argmax(axis=1)]

    def chosen_k(self, X: Any) -> np.ndarray:
        """For each query, the k with the most neighbours per unit area (eq. 5)."""
        return self._neighbours(self._queries(X))[2]

    def _votes(self, X: np.ndarray) -> np.ndarray:
        distance, index, k = self._neighbours(X)
        counted = np.arange(index.shape[1]) < k[:, None]
        n_classes = len(self.classes_)
        cell = (np.arange(len(X))[:, None] * n_classes + self.labels_[index])[counted]

        def by_class(values: np.ndarray) -> np.ndarray:
            return np.bincount(cell, values[counted], len(X) * n_classes).reshape(len(X), n_classes)

        count = by_class(counted)
        own = by_class(self.spacing_[index, k[:, None] - 1]) / np.maximum(count, 1)  # eq. 8
        similarity = _SIMILARITIES[self.similarity](own, by_class(distance) / np.maximum(count, 1))
        # In a product the nearest neighbour's weight cancels; taking it out saves far queries from underflow.
        nearest = distance[:, :1] if self.combine == "product" else 0
        closeness = by_class(np.exp((nearest**2 - distance**2) / (2 * (self.width or np.inf) ** 2)))
        votes = closeness * similarity if self.combine == "product" else closeness + count * similarity
        return votes + count * np.finfo(float).tiny

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the neighbours' summed weight."""
        return normalised(in_blocks(self._votes, self._queries(X), self.k_max))
