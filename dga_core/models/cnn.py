"""The one-dimensional convolutional network."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from sklearn.utils._param_validation import Interval, Options, StrOptions

from dga_core.models._fast.network_stack import Network, forward, one_thread, pooling_windows, train
from dga_core.models.base import Classifier, in_blocks


class CNN(Classifier):
    """Convolution, ReLU, pooling by two, a dense ReLU layer, dropout and softmax, trained by Adam.

    n_layers : 2 adds a convolution that spans all that the first leaves: on five gases, the paper's
        second kernel of length 2.
    The defaults are the paper's best model. After `fit`, `history_` holds the training loss and accuracy,
    without dropout, at up to 100 epochs.
    """

    stack_size = 40  # Networks trained together; more would spill out of the processor's cache.
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **{
            name: [Interval(Integral, 1, None, closed="left")]
            for name in ("n_kernels", "kernel_size", "n_dense", "epochs", "batch_size")
        },
        "n_layers": [Options(Integral, {1, 2})],
        "pooling": [StrOptions({"max", "mean"})],
        "dropout": [Interval(Real, 0, 1, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "weight_decay": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        n_kernels: int = 17,
        kernel_size: int = 4,
        n_layers: int = 1,
        pooling: str = "max",
        n_dense: int = 32,
        dropout: float = 0.2,
        learning_rate: float = 1e-4,
        weight_decay: float = 0.0,
        epochs: int = 2500,
        batch_size: int = 32,
        random_state: Any = None,
    ) -> None:
        self.n_kernels = n_kernels
        self.kernel_size = kernel_size
        self.n_layers = n_layers
        self.pooling = pooling
        self.n_dense = n_dense
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.epochs = epochs
        self.batch_size = batch_size
        self.random_state = random_state

    def untrained(self, X: Any, y: Any) -> Network:
        """The network as training finds it: Glorot-uniform weights and zero biases."""
        X, y = self._training_data(X, y)
        rng, taps, n = self._rng(), min(self.kernel_size, X.shape[1]), self.n_kernels
        windows = pooling_windows(X, taps)

        def glorot(rows: int, columns: int, fan_out: int) -> np.ndarray:
            return rng.uniform(-1, 1, (rows, columns)) * np.sqrt(6 / (columns + fan_out))

        weights = [np.c_[glorot(n, taps, n * taps), np.zeros(n)]]
        sizes = [n * windows.shape[2], *[n] * (self.n_layers - 1), self.n_dense, len(self.classes_)]
        for inputs, outputs in zip(sizes, sizes[1:]):
            weights += [glorot(outputs, inputs, outputs), np.zeros((outputs, 1))]
        return Network(weights, windows, y, rng, self.learning_rate, self.dropout, self.weight_decay)

    def stack_key(self, X: np.ndarray, y: Any) -> tuple[Any, ...]:
        """Models whose keys agree, but for the last entry, can be fitted together. That entry is their size."""
        shape = (X.shape[1], self.kernel_size, self.n_layers, self.pooling, self.n_dense, len(np.unique(y)))
        return *shape, self.epochs, self.batch_size, -(-len(X) // self.batch_size), self.n_kernels

    @staticmethod
    def fit_together(jobs: list[tuple["CNN", Any, Any]]) -> None:
        """Fit each (model, X, y) in one batched computation. Each learns what it would have learnt alone."""
        networks, lead = [model.untrained(X, y) for model, X, y in jobs], jobs[0][0]
        if len(jobs) > 1 and len({model.stack_key(X, y)[:-1] for model, X, y in jobs}) > 1:
            raise ValueError("Only models with the same `stack_key` can be fitted together.")
        train(networks, lead.pooling, lead.epochs, lead.batch_size)
        for (model, _, _), network in zip(jobs, networks):
            model.weights_ = network.weights
            model.n_parameters_ = sum(weight.size for weight in network.weights)
            model.history_ = pd.DataFrame(network.history, columns=["epoch", "loss", "accuracy"], dtype=float)

    def fit(self, X: Any, y: Any) -> Self:
        self.fit_together([(self, X, y)])
        return self

    def _layer(self, X: Any, layer: int) -> np.ndarray:
        X = self._queries(X)
        weights = [torch.tensor(weight, dtype=torch.float64)[None] for weight in self.weights_]

        def block(rows: np.ndarray) -> np.ndarray:
            windows = torch.from_numpy(pooling_windows(rows, self.weights_[0].shape[1] - 1)).flatten(2)
            return forward(weights, windows[:1], windows[1:], self.pooling, len(rows))[2][layer][0].numpy().T

        with one_thread():
            return in_blocks(block, X, self.n_dense)

    def dense_features(self, X: Any) -> np.ndarray:
        """The dense layer's activations, a row a sample."""
        return self._layer(X, -2)

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._layer(X, -1), axis=1)
