"""A fitted neural network with one hidden layer, as plain arrays that can be saved without pickle."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler


@dataclass
class DenseNetwork:
    """Class probabilities as softmax(relu(X @ hidden_weights + hidden_bias) @ output_weights + output_bias)."""

    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    @classmethod
    def of(cls, scaler: StandardScaler, fitted: MLPClassifier) -> Self:
        """Copy a scikit-learn network, and fold the scaling of its input into its first layer."""
        (hidden, output), (hidden_bias, output_bias) = fitted.coefs_, fitted.intercepts_
        hidden = hidden / scaler.scale_[:, None]
        if output.shape[1] == 1:  # Two classes share one logit, which is that of the second against the first.
            output, output_bias = np.c_[np.zeros_like(output), output], np.r_[0, output_bias]
        return cls(hidden, hidden_bias - scaler.mean_ @ hidden, output, output_bias)

    @classmethod
    def fitted(cls, X: np.ndarray, y: np.ndarray, seed: int) -> Self:
        """Fit 32 hidden units under a heavy weight penalty, which keeps the class boundaries smooth."""
        scaler = StandardScaler().fit(X)
        network = MLPClassifier((32,), alpha=20, solver="lbfgs", max_iter=100, random_state=seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # The cap on iterations is part of the design.
            return cls.of(scaler, network.fit(np.asarray(scaler.transform(X)), y))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        hidden = np.maximum(X @ self.hidden_weights + self.hidden_bias, 0)
        return softmax(hidden @ self.output_weights + self.output_bias, axis=1)
