"""RBF support vector machines that share one kernel matrix.

The searches solve many thousands of tiny problems, on which `SVC` spends most of its time checking input.
So this module, and no other, calls the LIBSVM binding beneath `SVC`; the tests hold the two together.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.svm import _libsvm

from dga_core.models.base import in_blocks

# Beyond this, LIBSVM computes kernel values as it needs them, and memory stays linear in the rows.
_MAX_STORED_ROWS = 3000


def squared_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return cdist(X, Y, "sqeuclidean")


def rbf(distances: np.ndarray, gamma: float) -> np.ndarray:
    """exp(-gamma d^2) from squared distances. The floor keeps exp off its slow path near underflow."""
    exponent = distances * -gamma
    return np.exp(np.maximum(exponent, -300, out=exponent), out=exponent)


def _fit(data: np.ndarray, y: np.ndarray, C: float, **options: Any) -> tuple[Any, ...]:
    _libsvm.set_verbosity_wrap(0)
    return _libsvm.fit(np.ascontiguousarray(data), y.astype(float), C=C, **options)


def one_versus_one_votes(
    gram: np.ndarray, y: np.ndarray, C: float, train: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What a multi-class SVC fitted on rows `train` says of rows `test`, and its support rows."""
    model = _fit(gram.take(train, 0).take(train, 1), y[train], C, kernel="precomputed")
    winner = _libsvm.predict(gram.take(test, 0).take(train, 1), *model[:7], kernel="precomputed")
    return np.unique(y[train])[winner.astype(int)], train[model[0]]


class Gram:
    """The kernel among a set of training rows, on any subset of which a binary SVM can be solved."""

    def __init__(self, X: np.ndarray, gamma: float, distances: np.ndarray | None = None) -> None:
        if distances is None and len(X) <= _MAX_STORED_ROWS:
            distances = squared_distances(X, X)
        self.X, self.gamma = X, gamma
        self.matrix = None if distances is None else rbf(distances, gamma)

    def solve(
        self, rows: np.ndarray | slice, positive: np.ndarray, C: float, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """A machine: a signed coefficient for every training row, then the intercept.

        `positive` and `weights` have an entry for each of `rows`; a weight multiplies C.
        """
        options: dict[str, Any] = {} if weights is None else {"sample_weight": weights}
        if self.matrix is None:
            model = _fit(self.X[rows], ~positive, C, gamma=self.gamma, **options)
        else:
            block = self.matrix[rows, rows] if isinstance(rows, slice) else self.matrix[np.ix_(rows, rows)]
            model = _fit(block, ~positive, C, kernel="precomputed", **options)
        machine = np.zeros(len(self.X) + 1)
        machine[np.arange(len(self.X))[rows][model[0]]], machine[-1] = model[3][0], model[4][0]
        return machine

    def decide(self, machine: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """A machine's decision values on training rows."""
        if self.matrix is None:
            return Machines.of(self, [machine]).decide(self.X[rows])[:, 0]
        return self.matrix[rows] @ machine[:-1] + machine[-1]


@dataclass(frozen=True)
class Machines:
    """Binary SVMs side by side, so that a query's kernel values are computed once for all of them."""

    vectors: np.ndarray
    coefficients: np.ndarray  # (vector, machine)
    intercepts: np.ndarray
    gamma: float

    @classmethod
    def of(cls, gram: Gram, machines: list[np.ndarray]) -> Self:
        table = np.transpose(machines)
        return cls(gram.X, table[:-1], table[-1], gram.gamma).only(np.arange(len(machines)))

    def only(self, machines: np.ndarray) -> Self:
        coefficients = self.coefficients[:, machines]
        used = coefficients.any(axis=1)
        return type(self)(self.vectors[used], coefficients[used], self.intercepts[machines], self.gamma)

    def decide(self, X: np.ndarray) -> np.ndarray:
        def block(rows: np.ndarray) -> np.ndarray:
            return rbf(squared_distances(rows, self.vectors), self.gamma) @ self.coefficients + self.intercepts

        return in_blocks(block, X, len(self.vectors))
