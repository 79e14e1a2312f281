"""Platt scaling, by the Newton method of Lin, Lin & Weng (2007)."""

import numpy as np
from scipy.special import expit


def fit_platt(decisions: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """(A, B) for which 1 / (1 + exp(A f + B)) is the probability of the positive class."""
    n_positive, n_negative = positive.sum(), (~positive).sum()
    target = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    design = np.column_stack([decisions, np.ones(len(decisions))])

    def loss(ab: np.ndarray) -> float:
        u = design @ ab
        return float(target @ u + np.logaddexp(0, -u).sum())

    ab = np.array([0, np.log((n_negative + 1) / (n_positive + 1))])
    for _ in range(100):
        p = expit(-design @ ab)
        gradient = design.T @ (target - p)
        if np.abs(gradient).max() < 1e-5:
            break
        direction = -np.linalg.solve((design.T * p * (1 - p)) @ design + 1e-12 * np.eye(2), gradient)
        step, current = 1.0, loss(ab)
        while loss(ab + step * direction) > current + 1e-4 * step * (gradient @ direction):
            step /= 2
            if step < 1e-10:
                return ab
        ab = ab + step * direction
    return ab


def platt_probability(decisions: np.ndarray, sigmoids: np.ndarray) -> np.ndarray:
    """`decisions` has a column, and `sigmoids` a row (A, B), for each machine."""
    return np.clip(expit(-(decisions * sigmoids[:, 0] + sigmoids[:, 1])), 1e-7, 1 - 1e-7)
