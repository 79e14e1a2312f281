"""Paper 02: a one-dimensional convolutional network.

The functions are the paper's equations, with its numbers, and `Network` joins them into a plain torch module.
Eq. 10 is `GasFeatures("percent")`. The gradient and its step, eqs. 8 and 9, are in `_fast/cnn_training.py`.
"""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.utils import check_scalar

from dga_core.models.base import Classifier, check_option, in_blocks

try:
    import torch
    from torch import Tensor, nn

    from dga_core.models._fast.cnn_training import Trainer, draw_epochs
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f'The CNN needs {missing.name}. In a clone, run: pip install ".[torch]"') from None

_CHECKPOINTS = 50


def convolution(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """Eq. 1: u_k[i] = ReLU(b_k + sum_j w_k[j] x[i + j]).

    `x` is (sample, channel, position), `w` is (kernel, channel, tap), and `b` has one bias for each kernel.

    >>> convolution(torch.tensor([[[1.0, 5, 3]]]), torch.tensor([[[1.0, -1]]]), torch.tensor([1.0])).tolist()
    [[[0.0, 3.0]]]
    """
    windows = x.unfold(2, w.shape[2], 1)  # (sample, channel, position, tap)
    return torch.relu(torch.einsum("scij,kcj->ski", windows, w) + b[:, None])


def pooling(u: Tensor, kind: str = "max") -> Tensor:
    """Eq. 2: the "max" or the "mean" of each two neighbouring positions. An odd last position stays as it is.

    >>> pooling(torch.tensor([[[0.0, 3, 1]]]), "mean").tolist()
    [[[1.5, 1.0]]]
    """
    pool = nn.functional.max_pool1d if kind == "max" else nn.functional.avg_pool1d
    return pool(u, 2, ceil_mode=True)


def class_probabilities(scores: Tensor) -> Tensor:
    """Eqs. 3, 4 and 6, the softmax: p_j = exp(score_j) / sum_l exp(score_l), where score_j = theta_j x."""
    return torch.softmax(scores, dim=1)


def cost(scores: Tensor, labels: Tensor) -> Tensor:
    """Eq. 5: the mean of -ln p over the true classes. Training lowers it, plus eq. 7's (lambda / 2) sum theta^2."""
    return nn.functional.cross_entropy(scores, labels)


class Network(nn.Module):
    """The paper's network as an ordinary torch module. It maps (sample, input) to a score for each class.

    Parameters
    ----------
    layers : list of ndarray
        Each layer's weights as (unit, input), with the bias as a last column: one or two convolutions, the dense
        layer and the output.
    pooling : {"max", "mean"}
    dropout : float
        The share of the dense units that is dropped while the module is in training mode.
    """

    def __init__(self, layers: Any, pooling: str, dropout: float) -> None:
        super().__init__()
        self.weights = nn.ParameterList(torch.tensor(layer[:, :-1], dtype=torch.float64) for layer in layers)
        self.biases = nn.ParameterList(torch.tensor(layer[:, -1], dtype=torch.float64) for layer in layers)
        self.pooling, self.dropout = pooling, nn.Dropout(dropout)

    @torch.no_grad()
    def take_weights(self, layers: Any) -> None:
        """Replace the weights with those of `layers`, which has the same form as in the constructor."""
        for weights, biases, layer in zip(self.weights, self.biases, map(torch.from_numpy, layers)):
            weights.copy_(layer[:, :-1])
            biases.copy_(layer[:, -1])

    def dense_features(self, x: Tensor) -> Tensor:
        w, b = list(self.weights), list(self.biases)
        u = pooling(convolution(x[:, None].to(w[0].dtype), w[0][:, None], b[0]), self.pooling)
        if len(w) == 4:  # The second kernels span all the positions that are left.
            u = convolution(u, w[1].view(-1, *u.shape[1:]), b[1])
        return torch.relu(nn.functional.linear(u.flatten(1), w[-2], b[-2]))

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(self.dropout(self.dense_features(x)), self.weights[-1], self.biases[-1])


class CNN(Classifier):
    """Convolution, pooling by two, a dense layer, dropout and a softmax. The defaults are the paper's best model.

    Parameters
    ----------
    n_kernels : int, default 17
    kernel_size : int, default 4
    n_layers : {1, 2}
        2 adds a convolution with as many kernels, which span all that the first layer leaves.
    pooling : {"max", "mean"}
    n_dense : int, default 32
    dropout : float, default 0.2
    learning_rate : float, default 1e-4
    weight_decay : float, default 0.1
        Lambda in eq. 7, which penalises the last layer's weights. The paper does not give its value.
    epochs : int, default 2500
        The paper's "iterations", read as passes through the training rows.
    batch_size : int, default 32
        A size of all the training rows or more makes each epoch one step.
    optimiser : {"adam", "descent"}
        Adam, or the plain gradient descent of eq. 9.
    random_state : int, optional
        Seeds the first weights, the order of the rows and the dropout.

    Attributes
    ----------
    network_ : Network
        The trained torch module, in evaluation mode. It does the predicting, and can be used by itself.
    history_ : DataFrame
        The training rows' loss and accuracy, without dropout, at up to 50 epochs.
    n_parameters_ : int

    Examples
    --------
    >>> X = [[90, 5, 5, 0, 0], [5, 5, 0, 90, 0]]
    >>> CNN(epochs=500, random_state=0).fit(X, ["PD", "T3"]).predict([[80, 10, 10, 0, 0]]).tolist()
    ['PD']
    """

    def __init__(
        self,
        n_kernels: int = 17,
        kernel_size: int = 4,
        n_layers: int = 1,
        pooling: str = "max",
        n_dense: int = 32,
        dropout: float = 0.2,
        learning_rate: float = 1e-4,
        weight_decay: float = 0.1,
        epochs: int = 2500,
        batch_size: int = 32,
        optimiser: str = "adam",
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
        self.optimiser = optimiser
        self.random_state = random_state

    def _check_settings(self) -> None:
        for name in ("n_kernels", "kernel_size", "n_dense", "epochs", "batch_size"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.dropout, "dropout", Real, min_val=0, max_val=1, include_boundaries="left")
        check_scalar(self.learning_rate, "learning_rate", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.weight_decay, "weight_decay", Real, min_val=0)
        check_option(self.n_layers, "n_layers", [1, 2])
        check_option(self.pooling, "pooling", ["max", "mean"])
        check_option(self.optimiser, "optimiser", ["adam", "descent"])

    def first_weights(self, n_inputs: int, n_classes: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Glorot-uniform weights and zero biases, in the form that `Network` takes."""

        def layer(units: int, inputs: int, fan_out: int) -> np.ndarray:
            return np.c_[rng.uniform(-1, 1, (units, inputs)) * np.sqrt(6 / (inputs + fan_out)), np.zeros(units)]

        taps, n = min(self.kernel_size, n_inputs), self.n_kernels
        n_pooled = (n_inputs - taps + 2) // 2
        sizes = [n * n_pooled, *[n] * (self.n_layers - 1), self.n_dense, n_classes]
        return [layer(n, taps, n * taps), *(layer(units, inputs, units) for inputs, units in zip(sizes, sizes[1:]))]

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_data(X, y)
        rng, batch_size = self._rng(), min(self.batch_size, len(y))
        rates = float(self.learning_rate), float(self.weight_decay)
        settings = (self.pooling == "max", float(self.dropout), self.optimiser == "adam", *rates)
        trainer = Trainer(self.first_weights(X.shape[1], len(self.classes_), rng), X, y, batch_size, settings)
        self.network_ = Network(trainer.weights, self.pooling, self.dropout).eval()
        history, done = [], 0
        for epoch in np.unique(np.linspace(0, self.epochs, _CHECKPOINTS + 1).astype(int))[1:]:
            trainer.run(draw_epochs(rng, epoch - done, len(y), batch_size, self.n_dense))
            self.network_.take_weights(trainer.weights)
            done = epoch
            scores = self._apply(self.network_, X)
            loss = cost(torch.from_numpy(scores), torch.tensor(y)).item()
            history.append((epoch, loss, np.mean(scores.argmax(axis=1) == y)))
        self.history_ = pd.DataFrame(history, columns=["epoch", "loss", "accuracy"])
        self.n_parameters_ = sum(parameter.numel() for parameter in self.network_.parameters())
        return self

    @staticmethod
    def fit_together(jobs: list[tuple["CNN", Any, Any]]) -> None:
        """Fit each (model, X, y), on all cores. Each model learns exactly what it would have learnt alone.

        Parameters
        ----------
        jobs : list of (CNN, X, y)
            The models are fitted in place.
        """
        Parallel(-1, backend="threading")(delayed(model.fit)(X, y) for model, X, y in jobs)

    def _apply(self, function: Any, X: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return in_blocks(lambda rows: function(torch.tensor(rows)).numpy(), X, self.n_dense)

    def dense_features(self, X: Any) -> np.ndarray:
        """The dense layer's activations, with a row for each sample.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_dense)
        """
        X = self._queries(X)
        return self._apply(self.network_.dense_features, X)

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._queries(X)
        return self._apply(lambda x: class_probabilities(self.network_(x)), X)
