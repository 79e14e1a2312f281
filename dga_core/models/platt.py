"""From an SVM's decision value to a probability: eqs. 1-5 of paper 01, which are Platt's method.

The two parameters of the sigmoid are fitted by the Newton method of Lin, Lin & Weng (2007).
"""

from typing import Any

import numpy as np
from scipy.special import expit

_CLOSEST_TO_CERTAIN = 1e-7  # As in LIBSVM. It keeps ratios of probabilities finite.


def decision_value(k: np.ndarray, a_y: np.ndarray, b: Any) -> np.ndarray:
    """Eq. 1: f(x), from the kernel values k(x_i, x), the signed multipliers a_i y_i and the intercept b.

    >>> float(decision_value(np.array([0.75, 0.25]), np.array([2, -2]), 0.5))
    1.5
    """
    return k @ a_y + b


def sigmoid(f: Any, A: Any, B: Any) -> np.ndarray:
    """Eq. 2: the probability of the positive class, 1 / (1 + exp(A f + B)).

    >>> sigmoid(np.array([0, 1]), -2, 0).round(2).tolist()
    [0.5, 0.88]
    """
    return expit(-(A * f + B))


def targets(positive: np.ndarray) -> np.ndarray:
    """The targets t of eq. 3. They stop short of 1 and 0, and the more so, the fewer rows a class has.

    >>> targets(np.array([True, True, False])).round(2).tolist()
    [0.75, 0.75, 0.33]
    """
    n_positive, n_negative = positive.sum(), (~positive).sum()
    return np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))


def cross_entropy(f: np.ndarray, t: np.ndarray, A: float, B: float) -> float:
    """Eq. 3: F(A, B) = -Σ [t ln p + (1 - t) ln(1 - p)], rearranged so that it cannot overflow."""
    u = A * f + B
    return float(t @ u + np.logaddexp(0, -u).sum())


def gradient(f: np.ndarray, t: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Eq. 4: the gradient of F with respect to (A, B)."""
    return np.array([f @ (t - p), (t - p).sum()])


def hessian(f: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Eq. 5: the second derivatives of F."""
    variance = p * (1 - p)
    return np.array([[variance @ f**2, variance @ f], [variance @ f, variance.sum()]])


def fit_platt(f: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The A and B that minimise eq. 3, given an SVM's decision values and which rows are positive.

    >>> A, B = fit_platt(np.array([1.0, -1.0]), np.array([True, False]))
    >>> float(sigmoid(1.0, A, B).round(2))
    0.67
    """
    t = targets(positive)
    AB = np.array([0, np.log(((~positive).sum() + 1) / (positive.sum() + 1))])
    loss = cross_entropy(f, t, *AB)
    for _ in range(100):
        p = sigmoid(f, *AB)
        slope = gradient(f, t, p)
        if np.abs(slope).max() < 1e-5:
            break
        direction, step = -np.linalg.solve(hessian(f, p) + 1e-12 * np.eye(2), slope), 1.0
        while (new_loss := cross_entropy(f, t, *(AB + step * direction))) > loss + 1e-4 * step * (slope @ direction):
            step /= 2
            if step < 1e-10:
                return AB
        AB, loss = AB + step * direction, new_loss
    return AB


def platt_probability(f: np.ndarray, sigmoids: np.ndarray) -> np.ndarray:
    """Eq. 2 for several SVMs. `f` has a column, and `sigmoids` a row (A, B), for each."""
    return np.clip(sigmoid(f, *sigmoids.T), _CLOSEST_TO_CERTAIN, 1 - _CLOSEST_TO_CERTAIN)
