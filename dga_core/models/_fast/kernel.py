"""RBF support vector machines that share their kernel values, in training and in prediction."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from dga_core.models._fast import libsvm
from dga_core.models.base import in_blocks
from dga_core.models.platt import decision_value

# Beyond this, LIBSVM computes kernel values as it needs them, and memory stays linear in the rows.
_MAX_STORED_ROWS = 3000
# Of an SVM that is one of many in an average. LIBSVM's time grows with the square of the rows.
MAX_ROWS_PER_SIDE = 500

Rows = np.ndarray | slice
EVERY_ROW = slice(None)


def squared_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return cdist(X, Y, "sqeuclidean")


def rbf(distances: np.ndarray, gamma: float) -> np.ndarray:
    """exp(-gamma d^2) from squared distances. The floor keeps exp off its slow path near underflow."""
    exponent = distances * -gamma
    if exponent.min(initial=0) < -300:
        np.maximum(exponent, -300, out=exponent)
    return np.exp(exponent, out=exponent)


def single_precision(values: Any) -> Any:
    """Values without their last digits, which depend on the processor.

    LIBSVM breaks ties by those digits, and then stops at a slightly different solution. A search would amplify that.
    """
    return np.float64(np.float32(values))


def importance_sample(weights: np.ndarray, positive: np.ndarray, rng: np.random.Generator, per_side: int) -> np.ndarray:
    """Weights that are zero for all but about `per_side` rows of each side, and the same in expectation.

    A row is kept with a chance proportional to its weight, which is then divided by that chance.
    """
    chance = np.ones(len(weights))
    for side in (positive, ~positive):
        if side.sum() > per_side:
            chance[side] = np.minimum(1, per_side * weights[side] / weights[side].sum())
    return np.divide(weights, chance, out=np.zeros(len(weights)), where=rng.random(len(weights)) < chance)


class Gram:
    """The kernel among a set of training rows, on any subset of which a binary SVM can be solved.

    An SVM is one array: a signed multiplier for every training row, and then the intercept.
    """

    def __init__(self, X: np.ndarray, gamma: float, distances: np.ndarray | None = None) -> None:
        if distances is None and len(X) <= _MAX_STORED_ROWS:
            distances = squared_distances(X, X)
        self.X, self.gamma = X, gamma
        self.matrix = None if distances is None else rbf(distances, gamma)

    def from_row(self, start: int) -> Self:
        """The kernel among the rows from `start` onwards, laid out once for all the rounds of boosting."""
        part = copy(self)
        part.X = self.X[start:]
        part.matrix = None if self.matrix is None else np.ascontiguousarray(self.matrix[start:, start:])
        return part

    def solve(
        self,
        rows: Rows,
        positive: np.ndarray,
        C: float,
        weights: np.ndarray | None = None,
        sampler: np.random.Generator | None = None,
        per_side: int | None = None,
    ) -> np.ndarray:
        """Train an SVM on `rows`. `positive` and `weights` have an entry for each, and a weight multiplies C.

        With a `sampler`, a training set too large for a stored kernel is reduced by `importance_sample`.
        """
        positions = np.arange(len(self.X))[rows]
        options: dict[str, Any] = {} if weights is None else {"sample_weight": weights}
        if self.matrix is not None:
            block = self.matrix[rows, rows] if isinstance(rows, slice) else self.matrix.take(rows, 0).take(rows, 1)
            solution = libsvm.solve(block, ~positive, C, kernel="precomputed", **options)
        else:
            if sampler is not None:
                weights = np.ones(len(positive)) if weights is None else weights
                weights = importance_sample(weights, positive, sampler, per_side or MAX_ROWS_PER_SIDE)
                kept = weights > 0
                positions, positive, options = positions[kept], positive[kept], {"sample_weight": weights[kept]}
            solution = libsvm.solve(self.X[positions], ~positive, C, kernel="rbf", gamma=self.gamma, **options)
        svm = np.zeros(len(self.X) + 1)
        svm[positions[solution.support]], svm[-1] = solution.coefficients[0], solution.intercepts[0]
        return svm

    def decide(self, svm: np.ndarray, rows: Rows) -> np.ndarray:
        """An SVM's decision values on training rows."""
        if self.matrix is None:
            return BinarySVMs.of(self, [svm]).decide(self.X[rows])[:, 0]
        return decision_value(self.matrix[rows], svm[:-1], svm[-1])


@dataclass(frozen=True)
class BinarySVMs:
    """Binary SVMs side by side, so that a query's kernel values are computed once for all of them."""

    vectors: np.ndarray
    coefficients: np.ndarray  # (support vector, SVM)
    intercepts: np.ndarray
    gamma: float

    @classmethod
    def of(cls, gram: Gram, svms: Sequence[np.ndarray] | np.ndarray) -> Self:
        table = np.transpose(svms)
        return cls(gram.X, table[:-1], table[-1], gram.gamma).only(np.arange(len(svms)))

    def only(self, svms: np.ndarray) -> Self:
        """Some of the SVMs, with no support vectors but their own."""
        coefficients = self.coefficients[:, svms]
        used = coefficients.any(axis=1)
        return type(self)(self.vectors[used], coefficients[used], self.intercepts[svms], self.gamma)

    def decide(self, X: np.ndarray) -> np.ndarray:
        """The decision values, with a row for each query and a column for each SVM."""

        def block(rows: np.ndarray) -> np.ndarray:
            k = rbf(squared_distances(rows, self.vectors), self.gamma)
            return decision_value(k, self.coefficients, self.intercepts)

        return in_blocks(block, X, len(self.vectors))
