"""Paper 02: a one-dimensional convolutional network.

The functions are the paper's equations, with its numbers, and `Network` joins them into a plain torch module. Eqs. 7
to 9, the training, are in `torch_training.py`, and eq. 10 is `GasFeatures("percent")`. An edit to any of them takes
effect: a compiled loop stands in for torch only while the two agree.
"""

import warnings
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from inspect import signature
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar

from dga_core._utils.errors import InputError, install_command
from dga_core.models.base import Classifier, check_option

try:
    import torch
    from torch import Tensor, nn

    from dga_core.models._fast.cnn_shortcut import CompiledTrainer, NoShortcut, check_shortcut
    from dga_core.models.torch_training import (
        OPTIMISERS,
        Dropout,
        TorchTrainer,
        Training,
        as_input,
        draw_epochs,
        glorot,
        outputs,
        seeded,
        side_stream,
        with_time_estimate,
    )
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"The CNN needs {missing.name}. Run {install_command('torch')}") from None

N_KERNELS, KERNEL_SIZE, N_DENSE, DROPOUT = 17, 4, 32, 0.2  # The paper's best model.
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
    """Eq. 5: the mean of -ln p, where p is the probability given to a row's true class."""
    p = class_probabilities(scores.double())[torch.arange(len(labels)), labels]
    if p.min() < 1e-300:  # Such a p rounds to zero. torch's own cost finds ln p without forming p.
        return nn.functional.cross_entropy(scores, labels)
    return -p.log().mean()


class Convolution(nn.Module):
    """A layer of eq. 1. `fan_out` is the number of sums that an input feeds, which scales the first weights."""

    def __init__(self, n_channels: int, n_kernels: int, kernel_size: int, fan_out: int | None = None) -> None:
        super().__init__()
        self.weight = glorot((n_kernels, n_channels, kernel_size), fan_out or n_kernels * kernel_size)
        self.bias = nn.Parameter(torch.zeros(n_kernels))

    def forward(self, x: Tensor) -> Tensor:
        return convolution(x, self.weight, self.bias)


class Dense(nn.Linear):
    """torch's linear layer, with Glorot-uniform first weights and zero biases."""

    def reset_parameters(self) -> None:
        self.weight = glorot((self.out_features, self.in_features), self.out_features)
        if self.bias is not None:
            nn.init.zeros_(self.bias)


class Network(nn.Module):
    """The paper's network as an ordinary torch module. It maps (sample, input) to a score for each class.

    To change it, subclass it and override `feature_maps` or `dense_features`. The sizes are as in `CNN`.

    >>> class WithBatchNorm(Network):
    ...     def __init__(self, n_inputs, n_classes, **sizes):
    ...         super().__init__(n_inputs, n_classes, **sizes)
    ...         self.norm = nn.BatchNorm1d(self.n_kernels)
    ...
    ...     def feature_maps(self, x):
    ...         return self.norm(super().feature_maps(x))
    >>> WithBatchNorm(5, 6)(torch.rand(10, 5)).shape
    torch.Size([10, 6])
    """

    def __init__(
        self,
        n_inputs: int,
        n_classes: int,
        n_kernels: int = N_KERNELS,
        kernel_size: int = KERNEL_SIZE,
        n_layers: int = 1,
        pooling: str = "max",
        n_dense: int = N_DENSE,
        dropout: float = DROPOUT,
    ) -> None:
        super().__init__()
        self.n_kernels, self.n_dense, self.pooling = n_kernels, n_dense, pooling
        kernel_size = min(kernel_size, n_inputs)
        n_pooled = (n_inputs - kernel_size + 2) // 2  # Half of the convolution's positions, rounded up.
        self.first = Convolution(1, n_kernels, kernel_size)
        # The second kernels span all the positions that are left.
        self.second = Convolution(n_kernels, n_kernels, n_pooled, fan_out=n_kernels) if n_layers == 2 else None
        self.dense = Dense(n_kernels if self.second else n_kernels * n_pooled, n_dense)
        self.dropout = Dropout(dropout)
        self.output = Dense(n_dense, n_classes)

    def feature_maps(self, x: Tensor) -> Tensor:
        """What the convolutions and the pooling give, as (sample, kernel, position)."""
        u = pooling(self.first(x[:, None]), self.pooling)
        return self.second(u) if self.second else u

    def dense_features(self, x: Tensor) -> Tensor:
        """What the dense layer gives, as (sample, unit)."""
        x = x.to(next(self.parameters()).dtype)
        return torch.relu(self.dense(self.feature_maps(x).flatten(1)))

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.dropout(self.dense_features(x)))

    def paper_layers(self) -> list[nn.Module]:
        return [layer for layer in (self.first, self.second, self.dense, self.output) if layer is not None]


_USUAL_SIZES = {
    size: signature(Network).parameters[size].default
    for size in ("n_kernels", "kernel_size", "n_layers", "pooling", "n_dense", "dropout")
}


class SlowTrainingWarning(UserWarning):
    """The CNN trains by plain torch, and not by its compiled loop. Only the time differs."""


class CNN(Classifier):
    """Convolution, pooling by two, a dense layer, dropout and a softmax. The defaults are the paper's best model.

    A fit that learns nothing, as happens at too high a learning rate, gives a ConvergenceWarning.

    Parameters
    ----------
    n_layers : {1, 2}
        2 adds a convolution with as many kernels, which span all that the first layer leaves.
    pooling : {"max", "mean"}
    weight_decay : float
        Lambda in eq. 7, which penalises the last layer's weights. The paper does not give its value.
    epochs : int
        The paper's "iterations", read as passes through the training rows.
    batch_size : int
        A size of all the training rows or more makes each epoch one step.
    optimiser : {"adam", "descent"}
        Adam, or the plain gradient descent of eq. 9.
    random_state : int, optional
        Seeds the first weights, the order of the rows and the dropout, in your own network too.
    network : class, optional
        Your own torch module in place of the paper's. `network(n_inputs, n_classes)` must map a batch of rows to a
        score for each class. A subclass of `Network` also gets, by keyword, those of the settings from `n_kernels` to
        `dropout` that differ from the paper's.

    Attributes
    ----------
    network_ : torch.nn.Module
        The trained module, in evaluation mode. It does the predicting, and can be used by itself.
    history_ : DataFrame
        The training rows' loss and accuracy, without dropout, at up to 50 epochs.
    n_parameters_ : int
    compiled_ : bool
        Whether the compiled loop did the training.

    Examples
    --------
    >>> X = [[90, 5, 5, 0, 0], [5, 5, 0, 90, 0]]
    >>> CNN(epochs=500, random_state=0).fit(X, ["PD", "T3"]).predict([[80, 10, 10, 0, 0]]).tolist()
    ['PD']
    """

    def __init__(
        self,
        n_kernels: int = N_KERNELS,
        kernel_size: int = KERNEL_SIZE,
        n_layers: int = 1,
        pooling: str = "max",
        n_dense: int = N_DENSE,
        dropout: float = DROPOUT,
        learning_rate: float = 1e-4,
        weight_decay: float = 0.1,
        epochs: int = 2500,
        batch_size: int = 32,
        optimiser: str = "adam",
        random_state: Any = None,
        network: Callable[[int, int], nn.Module] | None = None,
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
        self.network = network

    def _check_settings(self) -> None:
        for name in ("n_kernels", "kernel_size", "n_dense", "epochs", "batch_size"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.dropout, "dropout", Real, min_val=0, max_val=1, include_boundaries="left")
        check_scalar(self.learning_rate, "learning_rate", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.weight_decay, "weight_decay", Real, min_val=0)
        check_option(self.n_layers, "n_layers", [1, 2])
        check_option(self.pooling, "pooling", ["max", "mean"])
        check_option(self.optimiser, "optimiser", OPTIMISERS)
        if isinstance(self.network, nn.Module) or not (self.network is None or callable(self.network)):
            raise InputError("network must be a class, as in network=MyNet, so that each fit can make a new module.")

    def _new_network(self, X: np.ndarray) -> nn.Module:
        """An untrained module, which has been tried on two rows."""
        kind: Any = self.network or Network
        name, shape = getattr(kind, "__name__", "network"), (len(X[:2]), len(self.classes_))
        changed = {size: getattr(self, size) for size, usual in _USUAL_SIZES.items() if getattr(self, size) != usual}
        if changed and not (isinstance(kind, type) and issubclass(kind, Network)):
            raise InputError(f"{', '.join(changed)} would have no effect on {name}. Set its sizes in its own code.")
        try:
            signature(kind).bind(X.shape[1], len(self.classes_), **changed)
        except TypeError as error:
            call = f"{name}(n_inputs, n_classes{', **sizes' if changed else ''})"
            raise InputError(f"It must be possible to call {call}: {error}.") from None
        network = kind(X.shape[1], len(self.classes_), **changed)
        if not isinstance(network, nn.Module) or not list(network.parameters()):
            raise InputError(f"{name}(n_inputs, n_classes) must give a torch module with weights to train.")
        if self.network is not None:
            scores = network.eval()(as_input(network, X[:2]))
            if (found := getattr(scores, "shape", None)) != shape:
                gave = f"a {type(scores).__name__}" if found is None else f"shape {tuple(found)}"
                raise InputError(f"{name} must give a score for each row and class, shape {shape}; it gave {gave}.")
        return network

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_data(X, y)
        training = Training(cost, self.optimiser, self.learning_rate, self.weight_decay, min(self.batch_size, len(y)))
        rng = self._rng()
        self.compiled_ = True
        try:
            self._fit_compiled(X, y, training, deepcopy(rng))
        except NoShortcut as reason:
            self.compiled_ = False
            message = f"The CNN trains with plain torch, which is about a hundred times slower, because {reason}."
            warnings.warn(message, SlowTrainingWarning, stacklevel=2)
        if not self.compiled_:
            self._fit_plainly(X, y, training, rng)
        self.n_parameters_ = sum(parameter.numel() for parameter in self.network_.parameters())
        self._check_that_it_learnt(y)
        return self

    def _fit_compiled(self, X: np.ndarray, y: np.ndarray, training: Training, rng: np.random.Generator) -> None:
        with seeded(rng):
            self.network_ = self._new_network(X)
        if not isinstance(self.network_, Network):
            raise NoShortcut("its network is not the paper's")
        check_shortcut(partial(self._new_network, X), X, y, training, side_stream(rng))
        trainer = CompiledTrainer(self.network_, X, y, training)
        self._train(trainer, self._checkpoints(), y, rng)
        trainer.finish()

    def _fit_plainly(self, X: np.ndarray, y: np.ndarray, training: Training, rng: np.random.Generator) -> None:
        with seeded(rng):
            self.network_ = self._new_network(X)
            trainer = TorchTrainer(self.network_, X, y, training)
            self._train(trainer, with_time_estimate(self._checkpoints()), y, rng)
        self.network_.zero_grad()

    def _checkpoints(self) -> list[int]:
        return np.unique(np.linspace(0, self.epochs, _CHECKPOINTS + 1).astype(int))[1:].tolist()

    def _train(self, trainer: Any, checkpoints: Iterable[int], y: np.ndarray, rng: np.random.Generator) -> None:
        n_dense = self.network_.n_dense if isinstance(self.network_, Network) else 0
        batch_size, scores_after, done = min(self.batch_size, len(y)), {}, 0
        for epoch in checkpoints:
            scores_after[epoch] = trainer.run(*draw_epochs(rng, epoch - done, len(y), batch_size, n_dense))
            if not np.isfinite(scores_after[epoch]).all():
                raise InputError(f"The CNN diverged: by epoch {epoch} its scores are not finite. Lower learning_rate.")
            done = epoch
        labels = torch.tensor(y)
        history = [
            (epoch, cost(torch.from_numpy(scores), labels).item(), np.mean(scores.argmax(axis=1) == y))
            for epoch, scores in scores_after.items()
        ]
        self.history_ = pd.DataFrame(history, columns=["epoch", "loss", "accuracy"])

    def _check_that_it_learnt(self, y: np.ndarray) -> None:
        if self.history_["accuracy"].iloc[-1] <= np.bincount(y).max() / len(y):
            message = (
                "The CNN learnt nothing: it fits its training rows no better than always naming the commonest class. "
                f"Either it diverged at a learning_rate of {self.learning_rate:g}, or {self.epochs} epochs are too few."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    @staticmethod
    def fit_together(jobs: list[tuple[CNN, Any, Any]]) -> None:
        """Fit each (model, X, y) in place, on threads. Each model learns exactly what it would have learnt alone."""
        Parallel(-1, backend="threading")(delayed(model.fit)(X, y) for model, X, y in jobs)

    def dense_features(self, X: Any) -> np.ndarray:
        """The dense layer's activations, with a row for each sample. Your own network needs a method of this name."""
        X = self._queries(X)
        return outputs(self.network_, X, "dense_features")

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._queries(X)
        return class_probabilities(torch.from_numpy(outputs(self.network_, X))).numpy()
