"""Paper 03: a weighted KNN whose k follows the local density.

The functions are the paper's equations, with its numbers. Their arrays have a row for each sample to be diagnosed
(a query) and a column for each of its neighbours, the nearest first. Eq. 12 is `GasFeatures("log-max")`.
"""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import LocalOutlierFactor
from sklearn.utils import check_scalar

from dga_core.models.base import Classifier, check_option, in_blocks, normalised

_TINY = 1e-12  # Stands in for the distance between two identical samples, which would be divided by.


def outlier_factors(X: np.ndarray, y: np.ndarray, n_neighbors: int, as_worded: bool = False) -> np.ndarray:
    """Eqs. 1-4: how much denser a row's neighbours lie than the row itself, within its class.

    Identical rows count once, because copies would make the density infinite. The text words eq. 2 with the row's own
    distance to its k-th neighbour, where the standard factor has the neighbour's. `as_worded` follows the text, and a
    row's density is then the inverse of that distance.
    """
    factors = np.ones(len(X))
    for label in np.unique(y):
        distinct, row_of = np.unique(X[y == label], axis=0, return_inverse=True)
        if len(distinct) > 2:
            detector = LocalOutlierFactor(min(n_neighbors, len(distinct) - 1)).fit(distinct)
            factor = -detector.negative_outlier_factor_
            if as_worded:
                distances, neighbours = detector.kneighbors()
                density = 1 / distances[:, -1]
                factor = density[neighbours].mean(axis=1) / density
            factors[y == label] = factor[row_of]
    return factors


def local_density(k: Any, d_k: Any) -> np.ndarray:
    """Eq. 5: the number of neighbours per unit area, where d_k is the distance to the k-th neighbour.

    >>> float(local_density(3, 0.5).round(2))
    3.82
    """
    return k / (np.pi * np.maximum(d_k, _TINY) ** 2)


def inverse_distance_weight(D: Any, C: float) -> np.ndarray:
    """Eq. 6: the usual weight, which the paper rejects for falling too steeply. C keeps it finite at D = 0.

    >>> inverse_distance_weight(np.array([0, 0.4]), 0.1).tolist()
    [10.0, 2.0]
    """
    return 1 / (D + C)


def distance_weight(D: Any, C: float) -> np.ndarray:
    """Eq. 7: the weight W1 of a neighbour at the distance D, a Gaussian of width C.

    >>> distance_weight(np.array([0, 0.5]), 0.5).round(2).tolist()
    [1.0, 0.61]
    """
    return np.exp(-(D**2) / (2 * C**2))


def class_mean(values: np.ndarray, in_class: np.ndarray) -> np.ndarray:
    """Eqs. 8 and 9: the mean of `values` over a query's neighbours of each class.

    It is d1 when the values are the neighbours' mean distances to their own neighbours, and d2 when they are the
    neighbours' distances to the query. `in_class` is 1 or 0 for each (query, neighbour, class).

    >>> class_mean(np.array([[0.1, 0.3, 0.5]]), np.array([[[1, 0], [1, 0], [0, 1]]])).tolist()
    [[0.2, 0.5]]
    """
    return class_sum(values, in_class) / np.maximum(class_sum(np.ones_like(values), in_class), 1)


def similarity_weight(d1: Any, d2: Any, form: str = "ratio") -> np.ndarray:
    """Eq. 10: the weight W2 of a class. It is 1 when d1 equals d2, and falls as they part.

    The text says no more than that, so there are three forms: "ratio", "exp" and "inverse".

    >>> float(similarity_weight(0.2, 0.4, "ratio").round(2))
    0.5
    """
    if form == "ratio":
        return (np.minimum(d1, d2) + _TINY) / (np.maximum(d1, d2) + _TINY)
    gap = np.abs(d1 - d2)
    return np.exp(-gap) if form == "exp" else 1 / (1 + gap)


def neighbour_weight(W1: Any, W2: Any, combine: str = "product") -> np.ndarray:
    """Eq. 11: a neighbour's whole weight W, read as the "product" or the "sum" of its two weights."""
    return W1 * W2 if combine == "product" else W1 + W2


def class_sum(values: np.ndarray, in_class: np.ndarray) -> np.ndarray:
    """The sum of `values` over a query's neighbours of each class. The class with the largest sum of W wins."""
    return (values[:, None, :] @ in_class)[:, 0]


class AdaptiveKNN(Classifier):
    """Nearest neighbours with outliers removed, k chosen for each query, and two weights on each neighbour.

    Parameters
    ----------
    outlier_threshold : float or None, default 1.5
        Training rows with a larger outlier factor are removed. None keeps all rows.
    outlier_neighbors : int, default 20
        The number of neighbours behind the outlier factor. The paper does not give it.
    k_min, k_max : int, default 3 and 15
        Every second k from the one to the other is tried. Equal values fix k.
    width : float or None, default 0.5
        C in eq. 7, or in eq. 6. None turns the distance weight off.
    similarity : {"ratio", "exp", "inverse"} or None
        The reading of eq. 10. None turns the similarity weight off.
    combine : {"product", "sum"}
        The reading of eq. 11.
    random_state : any
        Not used, since nothing here is random.
    distance : {"gaussian", "inverse"}
        The distance weight: eq. 7, or eq. 6.
    outliers_as_worded : bool, default False
        Follow the text's wording of eq. 2, and not the standard local outlier factor.

    Attributes
    ----------
    outlier_factor_ : ndarray of shape (n_rows,)
        Each training row's local outlier factor.
    is_outlier_ : ndarray of shape (n_rows,)
        Which training rows were removed.

    Examples
    --------
    >>> model = AdaptiveKNN().fit([[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb"))
    >>> model.predict([[2.5]]).tolist(), model.chosen_k([[2.5]]).tolist()
    (['a'], [3])
    """

    def __init__(
        self,
        outlier_threshold: float | None = 1.5,
        outlier_neighbors: int = 20,
        k_min: int = 3,
        k_max: int = 15,
        width: float | None = 0.5,
        similarity: str | None = "ratio",
        combine: str = "product",
        random_state: Any = None,
        distance: str = "gaussian",
        outliers_as_worded: bool = False,
    ) -> None:
        self.outlier_threshold = outlier_threshold
        self.outlier_neighbors = outlier_neighbors
        self.k_min = k_min
        self.k_max = k_max
        self.width = width
        self.similarity = similarity
        self.combine = combine
        self.random_state = random_state
        self.distance = distance
        self.outliers_as_worded = outliers_as_worded

    def _check_settings(self) -> None:
        check_scalar(self.outlier_neighbors, "outlier_neighbors", Integral, min_val=1)
        check_scalar(self.k_min, "k_min", Integral, min_val=1)
        check_scalar(self.k_max, "k_max", Integral, min_val=self.k_min)
        check_option(self.similarity, "similarity", ["ratio", "exp", "inverse", None])
        check_option(self.combine, "combine", ["product", "sum"])
        check_option(self.distance, "distance", ["gaussian", "inverse"])
        check_option(self.outliers_as_worded, "outliers_as_worded", [True, False])
        if self.outlier_threshold is not None:
            check_scalar(self.outlier_threshold, "outlier_threshold", Real, min_val=1, include_boundaries="neither")
        if self.width is not None:
            check_scalar(self.width, "width", Real, min_val=0, include_boundaries="neither")

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_data(X, y)
        self.outlier_factor_ = outlier_factors(X, y, self.outlier_neighbors, self.outliers_as_worded)
        self.is_outlier_ = self.outlier_factor_ > (self.outlier_threshold or np.inf)
        X, self.labels_ = X[~self.is_outlier_], y[~self.is_outlier_]
        self.tree_ = KDTree(X)
        self.k_choices_ = np.unique(np.minimum(np.arange(self.k_min, self.k_max + 1, 2), len(X) - 1))
        # Column k - 1 is a row's mean distance to its k nearest rows. The very nearest is the row itself.
        every_k = np.arange(1, self.k_choices_[-1] + 1)
        self.spacing_ = self.tree_.query(X, every_k + 1)[0].cumsum(axis=1) / every_k
        return self

    def neighbours(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The distances to each query's nearest training rows, and their positions in `labels_`.

        The nearest comes first, outliers are left out, and there are as many as the largest k that is tried.
        """
        return self._nearest(self._queries(X))

    def chosen_k(self, X: Any) -> np.ndarray:
        """For each query, the k with the highest local density."""
        return self._densest_k(self.neighbours(X)[0])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the neighbours' summed weight. The paper itself has no probabilities."""
        queries = self._queries(X)
        return normalised(in_blocks(self._votes, queries, self.k_max * len(self.classes_)))

    def _nearest(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.tree_.query(X, range(1, self.k_choices_[-1] + 1))

    def _densest_k(self, D: np.ndarray) -> np.ndarray:
        return self.k_choices_[local_density(self.k_choices_, D[:, self.k_choices_ - 1]).argmax(axis=1)]

    def _votes(self, X: np.ndarray) -> np.ndarray:
        D, rows = self._nearest(X)
        k, labels = self._densest_k(D)[:, None], self.labels_[rows]
        among_first_k = np.arange(D.shape[1]) < k
        in_class = np.eye(len(self.classes_))[labels] * among_first_k[:, :, None]

        by_distance = distance_weight if self.distance == "gaussian" else inverse_distance_weight
        W1 = by_distance(D, self.width) if self.width else np.ones_like(D)
        W2 = np.ones_like(D)
        if self.similarity:
            d1, d2 = class_mean(self.spacing_[rows, k - 1], in_class), class_mean(D, in_class)
            W2 = np.take_along_axis(similarity_weight(d1, d2, self.similarity), labels, axis=1)
        W = neighbour_weight(W1, W2, self.combine)
        W[:, 0] += np.finfo(float).tiny  # If every weight underflows to zero, the nearest neighbour decides.
        return class_sum(W, in_class)
