"""Paper 05: the radial basis probabilistic neural network, trained by recursive orthogonal least squares.

The functions are the paper's equations in the order of its text, which has lost their numbers: three layers from
section 1, then the steps of Algorithm 2.1.
"""

from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import softmax
from sklearn.utils import check_scalar
from sklearn.utils.validation import validate_data

from dga_core._utils.folds import folds
from dga_core.models._fast.kernel import rbf, squared_distances
from dga_core.models.base import Classifier, check_option, in_blocks, normalised, tuning_rows


def hidden_layer(distances_squared: np.ndarray, sigma: float) -> np.ndarray:
    """Layer 2: h_i = exp(-|x - c_i|^2 / (2 sigma^2)), with a row for each sample and a column for each centre.

    >>> hidden_layer(np.array([[0.0, 1.0]]), sigma=1).round(2).tolist()
    [[1.0, 0.61]]
    """
    return rbf(distances_squared, gamma=1 / (2 * sigma**2))


def class_sums(h: np.ndarray, membership: np.ndarray) -> np.ndarray:
    """Layer 3: o_k is the sum of h_i over the centres of class k. `membership` is 1 or 0 for each (centre, class)."""
    return h @ membership


def output_layer(o: np.ndarray, W: np.ndarray) -> np.ndarray:
    """Layer 4: y = o W."""
    return o @ W


def rotate_in(R: np.ndarray, Z: np.ndarray, o: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Algorithm 2.1, step 3: take one more sample, with class sums o and target t, into the triangular R and Z.

    Each Givens rotation makes one entry of o zero. What is left of t is the sample's residual e.

    >>> R, Z, e = rotate_in(np.array([[3.0]]), np.array([[0.0]]), np.array([4.0]), np.array([5.0]))
    >>> R.tolist(), Z.tolist(), e.tolist()
    ([[5.0]], [[4.0]], [3.0])
    """
    n = len(R)
    lines, new = np.hstack([R, Z]), np.concatenate([o, t])
    for j in range(n):
        length = np.hypot(lines[j, j], new[j])
        cos, sin = lines[j, j] / length, new[j] / length
        lines[j], new = cos * lines[j] + sin * new, cos * new - sin * lines[j]
    return lines[:, :n], lines[:, n:], new[n:]


def output_weights(R: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """Algorithm 2.1, step 5: solve R W = Z by back-substitution."""
    return solve_triangular(R, Z)


def state_codes(n_classes: int, targets: str) -> np.ndarray:
    """Table 1: each class's target, as a row.

    >>> state_codes(3, "binary").tolist()
    [[0, 1], [1, 0], [1, 1]]
    """
    if targets == "one-hot":
        return np.eye(n_classes, dtype=int)
    n_bits = n_classes.bit_length()
    return np.array([[int(bit) for bit in f"{number:0{n_bits}b}"] for number in range(1, n_classes + 1)])


def widths(X: np.ndarray) -> np.ndarray:
    """The widths worth trying: from twice the rows' spread about their mean down to 3 % of it."""
    return np.geomspace(2, 0.03, 13) * (np.sqrt(X.var(axis=0).sum()) or 1)


def positive_part(outputs: np.ndarray) -> np.ndarray:
    """Linear outputs as weights for the classes. Where none is positive, the largest still wins."""
    return np.where(outputs.max(axis=-1, keepdims=True) > 0, outputs.clip(0), softmax(outputs, axis=-1))


class RBPNN(Classifier):
    """Four layers: the input, a Gaussian on each training row, a sum for each class, and a linear output.

    Parameters
    ----------
    sigma : float or "auto"
        The width of the Gaussians. "auto" chooses among 13 by five-fold cross-validation on the training rows.
    targets : {"one-hot", "binary"}
        The two readings of the paper's "binary coding": an output for each class, or the class's number in bits.
    learn_weights : bool, default True
        False passes the class sums straight out, which makes it a probabilistic neural network (PNN).
    start : {"random", "small"}
        The recursion's first R: upper triangular and uniform on (0, 1], or `delta` times the identity. The paper
        starts at random, which acts as a random penalty on W. The small start gives ordinary least squares.
    delta : float, default 1e-4
    random_state : int, optional
        Seeds the start and the folds.

    Attributes
    ----------
    sigma_ : float
    centres_ : ndarray of shape (n_rows, n_features)
    membership_ : ndarray of shape (n_rows, n_classes)
    codes_ : ndarray of shape (n_classes, n_outputs)
    weights_ : ndarray of shape (n_classes, n_outputs)
        W.
    residual_ : ndarray
        The summed squared residual after 0, 1, 2, ... training rows.

    Examples
    --------
    >>> RBPNN(sigma=0.5, random_state=0).fit([[0], [0.2], [3], [3.2]], list("aabb")).predict([[2.5]]).tolist()
    ['b']
    """

    def __init__(
        self,
        sigma: float | str = "auto",
        targets: str = "one-hot",
        learn_weights: bool = True,
        start: str = "random",
        delta: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.sigma = sigma
        self.targets = targets
        self.learn_weights = learn_weights
        self.start = start
        self.delta = delta
        self.random_state = random_state

    def _check_settings(self) -> None:
        if self.sigma != "auto":
            check_scalar(self.sigma, "sigma", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.delta, "delta", Real, min_val=0, include_boundaries="neither")
        check_option(self.targets, "targets", ["one-hot", "binary"])
        check_option(self.learn_weights, "learn_weights", [True, False])
        check_option(self.start, "start", ["random", "small"])

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = self._training_data(X, y)
        rng, n = self._rng(), len(self.classes_)
        self.codes_ = state_codes(n, self.targets if self.learn_weights else "one-hot")
        self.centres_, self.membership_ = X, np.eye(n)[y]
        at_random = np.triu(1 - rng.random((n, n)))
        self.R_ = at_random if self.start == "random" else self.delta * np.eye(n)
        self.Z_, self.residual_ = np.zeros(self.codes_.shape), np.zeros(1)
        self.sigma_ = self._best_width(X, y, groups, rng) if isinstance(self.sigma, str) else self.sigma
        return self._learn(X, y)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Update the output weights with more rows. The first batch fixes the centres and the width.

        It must therefore hold every one of the `classes`.
        """
        if not hasattr(self, "R_"):
            if classes is not None and (unseen := set(classes) ^ set(np.ravel(y))):
                raise ValueError(f"The first batch gives the centres, so it must match `classes`: {unseen}.")
            return self.fit(X, y)
        X, y = validate_data(self, X, y, dtype=np.float64, reset=False)
        if unknown := set(y.tolist()) - set(self.classes_.tolist()):
            raise ValueError(f"The first batch had no rows of {unknown}.")
        return self._learn(X, np.searchsorted(self.classes_, y))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The positive outputs over their sum. The paper has no probabilities, and these are not calibrated."""

        def scores(rows: np.ndarray) -> np.ndarray:
            return self._scores(squared_distances(rows, self.centres_), self.membership_, self.sigma_, self.weights_)

        return normalised(in_blocks(scores, self._queries(X), len(self.centres_)))

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Self:
        def third_layer(rows: np.ndarray) -> np.ndarray:
            return class_sums(hidden_layer(squared_distances(rows, self.centres_), self.sigma_), self.membership_)

        squared_residuals = []
        for o, t in zip(in_blocks(third_layer, X, len(self.centres_)), self.codes_[y]):
            self.R_, self.Z_, e = rotate_in(self.R_, self.Z_, o, t)
            squared_residuals.append(e @ e)
        self.residual_ = np.r_[self.residual_, self.residual_[-1] + np.cumsum(squared_residuals)]
        self.weights_ = output_weights(self.R_, self.Z_) if self.learn_weights else self.codes_
        return self

    def _scores(self, distances_squared: np.ndarray, membership: np.ndarray, sigma: float, W: np.ndarray) -> np.ndarray:
        """A score for each class, which is highest for the network's answer."""
        if self.targets == "binary" and self.learn_weights:  # The class with the nearest code wins.
            y = output_layer(class_sums(hidden_layer(distances_squared, sigma), membership), W)
            return softmax(-4 * squared_distances(y, self.codes_), axis=1)
        # The largest output wins, whatever the scale. Measuring from the nearest centre avoids an underflow.
        from_nearest = distances_squared - distances_squared.min(axis=1, keepdims=True)
        return positive_part(output_layer(class_sums(hidden_layer(from_nearest, sigma), membership), W))

    def _best_width(self, X: np.ndarray, y: np.ndarray, groups: Any, rng: np.random.Generator) -> float:
        X, y, groups = tuning_rows(X, y, groups, rng)
        self.widths_ = widths(X)
        n_right = np.zeros(len(self.widths_))
        for train, test in folds(y, groups, 5, rng):
            within, across = squared_distances(X[train], X[train]), squared_distances(X[test], X[train])
            membership, W = np.eye(len(self.classes_))[y[train]], self.codes_
            for i, sigma in enumerate(self.widths_):
                if self.learn_weights:  # One least-squares call gives the W that the recursion would end on.
                    o = class_sums(hidden_layer(within, sigma), membership)
                    W = np.linalg.lstsq(np.vstack([self.R_, o]), np.vstack([self.Z_, self.codes_[y[train]]]))[0]
                n_right[i] += (self._scores(across, membership, sigma, W).argmax(axis=1) == y[test]).sum()
        self.cv_accuracy_ = n_right / len(y)
        return self.widths_[n_right.argmax()]
