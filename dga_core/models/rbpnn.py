"""The radial basis probabilistic neural network, trained by recursive orthogonal least squares."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import validate_data

from dga_core._utils.folds import folds
from dga_core.models._fast.kernel import rbf, squared_distances
from dga_core.models.base import Classifier, in_blocks, normalised, tuning_rows


def widths(X: np.ndarray) -> np.ndarray:
    """The widths worth trying: from twice the rows' spread about their mean down to 3 % of it."""
    return np.geomspace(2, 0.03, 13) * (np.sqrt(X.var(axis=0).sum()) or 1)


def positive_part(outputs: np.ndarray) -> np.ndarray:
    """Linear outputs as weights for the classes. Where none is positive, the largest still wins."""
    return np.where(outputs.max(axis=-1, keepdims=True) > 0, outputs.clip(0), softmax(outputs, axis=-1))


class RecursiveLeastSquares:
    """Ridge regression with penalty delta^2, a row at a time. Leading axes hold independent problems."""

    def __init__(self, n_inputs: int, n_outputs: int, delta: float, problems: tuple[int, ...] = ()) -> None:
        self.n_inputs = n_inputs
        self.rz = np.tile(delta * np.eye(n_inputs, n_inputs + n_outputs), (*problems, 1, 1))  # [R | Z]

    def update(self, inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Rotate each row into [R | Z] by Givens rotations; return what each adds to the squared residual."""
        targets = np.broadcast_to(targets, (*inputs.shape[:-1], targets.shape[-1]))
        rows, n = np.concatenate([inputs, targets], axis=-1), self.n_inputs
        # Row t meets line j of R at tick t + j, so one tick's rotations are independent and run together.
        for tick in range(rows.shape[-2] + n - 1):
            j = np.arange(max(0, tick - rows.shape[-2] + 1), min(n, tick + 1))
            pivot, entry = self.rz[..., j, j, None], rows[..., tick - j, j, None]
            length = np.hypot(pivot, entry)
            cos, sin, line, row = pivot / length, entry / length, self.rz[..., j, :], rows[..., tick - j, :]
            self.rz[..., j, :], rows[..., tick - j, :] = cos * line + sin * row, cos * row - sin * line
        return (rows[..., n:] ** 2).sum(axis=-1)

    @property
    def weights(self) -> np.ndarray:
        return np.linalg.solve(np.triu(self.rz[..., : self.n_inputs]), self.rz[..., self.n_inputs :])


class RBPNN(Classifier):
    """Four layers: the input, a Gaussian on each training row, a sum for each class, a linear output.

    sigma : the Gaussians' width, or "auto" to choose it by five-fold cross-validation.
    targets : "one-hot", or "binary" for the class's number in bits.
    learn_weights : False passes the class sums straight out, which is a probabilistic neural network.
    delta : the recursion starts from R = delta I.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "sigma": [StrOptions({"auto"}), Interval(Real, 0, None, closed="neither")],
        "targets": [StrOptions({"one-hot", "binary"})],
        "learn_weights": ["boolean"],
        "delta": [Interval(Real, 0, None, closed="neither")],
    }

    def __init__(
        self,
        sigma: float | str = "auto",
        targets: str = "one-hot",
        learn_weights: bool = True,
        delta: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.sigma = sigma
        self.targets = targets
        self.learn_weights = learn_weights
        self.delta = delta
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        return self._start(*self._training_data(X, y), groups)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Update the output weights. The first call also fixes the centres and the width."""
        if not hasattr(self, "solver_"):
            X, y = self._training_data(X, y)
            if classes is not None and (unseen := set(classes) ^ set(self.classes_.tolist())):
                raise ValueError(f"The first batch gives the centres, so it must match `classes`: {unseen}.")
            return self._start(X, y, None)
        X, y = validate_data(self, X, y, dtype=np.float64, reset=False)
        if unknown := set(y.tolist()) - set(self.classes_.tolist()):
            raise ValueError(f"The first batch had no rows of {unknown}.")
        return self._learn(X, np.searchsorted(self.classes_, y))

    def _start(self, X: np.ndarray, y: np.ndarray, groups: Any) -> Self:
        n, one_hot = len(self.classes_), np.eye(len(self.classes_))
        bits = np.arange(1, n + 1)[:, None] >> np.arange(n.bit_length())[::-1] & 1
        self.codes_ = bits if self.targets == "binary" and self.learn_weights else one_hot
        self.centres_, self.membership_ = X, one_hot[y]
        self.sigma_ = self._choose_width(X, y, groups) if isinstance(self.sigma, str) else self.sigma
        self.solver_ = RecursiveLeastSquares(n, self.codes_.shape[1], self.delta)
        self.residual_ = np.zeros(1)  # After 0, 1, 2, ... rows.
        return self._learn(X, y)

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Self:
        added = self.solver_.update(self._pattern(X, relative=False), self.codes_[y])
        self.residual_ = np.r_[self.residual_, self.residual_[-1] + added.cumsum()]
        self.weights_ = self.solver_.weights if self.learn_weights else self.codes_
        return self

    def _choose_width(self, X: np.ndarray, y: np.ndarray, groups: Any) -> float:
        rng = self._rng()
        X, y, groups = tuning_rows(X, y, groups, rng)
        self.widths_ = widths(X)
        self.cv_accuracy_, one_hot = np.zeros(len(self.widths_)), np.eye(len(self.classes_))
        for train, test in folds(y, groups, 5, rng):
            within, across = squared_distances(X[train], X[train]), squared_distances(X[test], X[train])
            weights, members = self.codes_, one_hot[y[train]]
            if self.learn_weights:
                solver = RecursiveLeastSquares(len(one_hot), self.codes_.shape[1], self.delta, self.widths_.shape)
                sums = [_class_sums(within, members, width, False) for width in self.widths_]
                solver.update(np.array(sums), self.codes_[y[train]])
                weights = solver.weights
            sums = [_class_sums(across, members, width, self._scale_free) for width in self.widths_]
            self.cv_accuracy_ += (self._scores(sums @ weights).argmax(axis=-1) == y[test]).sum(axis=1) / len(y)
        return self.widths_[self.cv_accuracy_.round(9).argmax()]

    @property
    def _scale_free(self) -> bool:
        return self.targets == "one-hot" or not self.learn_weights

    def _pattern(self, X: np.ndarray, relative: bool) -> np.ndarray:
        def block(rows: np.ndarray) -> np.ndarray:
            return _class_sums(squared_distances(rows, self.centres_), self.membership_, self.sigma_, relative)

        return in_blocks(block, X, len(self.centres_))

    def _scores(self, outputs: np.ndarray) -> np.ndarray:
        if not self._scale_free:  # The nearest code wins.
            return softmax(-4 * ((outputs[..., None, :] - self.codes_) ** 2).sum(axis=-1), axis=-1)
        return positive_part(outputs)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The positive outputs over their sum. The paper has no probabilities; these are not calibrated."""
        return normalised(self._scores(self._pattern(self._queries(X), self._scale_free) @ self.weights_))


def _class_sums(distances: np.ndarray, membership: np.ndarray, sigma: float, relative: bool) -> np.ndarray:
    """The third layer; `relative` to the nearest centre's response, so that a far query does not underflow."""
    if relative:
        distances = distances - distances.min(axis=1, keepdims=True)
    return rbf(distances, 0.5 / sigma**2) @ membership
