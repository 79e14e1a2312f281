"""The screen that tells when a sample is unlike the rows that a model was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_FEWEST_ROWS = 10  # Fewer rows give no usable covariance, and their mean would come close to revealing one of them.
_SHARE_INSIDE = 0.99


@dataclass
class NoveltyScreen:
    """A Gaussian for each class, and a limit on the Mahalanobis distance from the nearest one.

    Attributes
    ----------
    means : ndarray of shape (n_gaussians, n_inputs)
    whiteners : ndarray of shape (n_gaussians, n_inputs, n_inputs)
        The matrices that turn an offset from a mean into independent standard scores.
    limit : ndarray of shape ()
        The distance within which 99 % of the training rows lie.
    """

    means: np.ndarray
    whiteners: np.ndarray
    limit: np.ndarray

    @classmethod
    def fitted(cls, X: np.ndarray, y: np.ndarray) -> Self:
        classes = [X[y == label] for label in np.flatnonzero(np.bincount(y) >= _FEWEST_ROWS)] or [X]
        # A gas that a class never shows would otherwise put any trace of it infinitely far away.
        least_variance = np.diag(0.01 * np.where(np.ptp(X, axis=0) > 0, X.var(axis=0), 1))
        covariances = np.array([np.cov(rows.T) + least_variance for rows in classes])
        whiteners = np.linalg.inv(np.linalg.cholesky(covariances)).transpose(0, 2, 1)
        screen = cls(np.array([rows.mean(axis=0) for rows in classes]), whiteners, np.array(np.inf))
        screen.limit = np.array(np.quantile(screen.distances(X), _SHARE_INSIDE))
        return screen

    def distances(self, X: np.ndarray) -> np.ndarray:
        """Each row's distance from the nearest class. Columns beyond those that were fitted are ignored."""
        X = np.ascontiguousarray(X[:, : self.means.shape[1]])
        scores = ((X - mean) @ whitener for mean, whitener in zip(self.means, self.whiteners))
        return np.sqrt(np.min([np.einsum("ij,ij->i", z, z) for z in scores], axis=0))
