"""The plain training loop of paper 02 (eqs. 7 to 9), for any torch module that gives a score for each class."""

import math
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import RLock
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dga_core._utils.parallel import progress_bar
from dga_core.models.base import in_blocks

ADAM_CONSTANTS = (0.9, 0.999, 1e-8)  # The usual beta 1, beta 2 and epsilon.
NOISE_LEVELS = 2**16
_BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d)


def weight_penalty(theta: Tensor, weight_decay: float) -> Tensor:
    """Eq. 7's addition to the cost: (lambda / 2) sum theta^2."""
    return weight_decay / 2 * theta.square().sum()


class Descent:
    """Eq. 9: a step goes against the gradient itself."""

    def direction(self, gradient: Tensor) -> Tensor:
        return gradient


class Adam:
    """A step goes against the gradient's running mean, divided by its running root mean square."""

    def __init__(self) -> None:
        self.steps, self.mean, self.square = 0, torch.zeros(()), torch.zeros(())

    def direction(self, gradient: Tensor) -> Tensor:
        beta1, beta2, epsilon = ADAM_CONSTANTS
        self.steps += 1
        self.mean = beta1 * self.mean + (1 - beta1) * gradient
        self.square = beta2 * self.square + (1 - beta2) * gradient.square()
        # Both averages start at zero, which the divisions correct.
        mean, square = self.mean / (1 - beta1**self.steps), self.square / (1 - beta2**self.steps)
        return mean / (square.sqrt() + epsilon)


OPTIMISERS: dict[str, Callable[[], Adam | Descent]] = {"adam": Adam, "descent": Descent}


@dataclass(frozen=True)
class Training:
    cost: Callable[[Tensor, Tensor], Tensor]
    optimiser: str
    learning_rate: float
    weight_decay: float
    batch_size: int


class TorchTrainer:
    """One network in training, on the rows X and their labels y, which are positions among the classes."""

    def __init__(self, network: nn.Module, X: np.ndarray, y: np.ndarray, training: Training) -> None:
        self.network, self.X, self.training = network, X, training
        self.inputs, self.labels = as_input(network, X), torch.tensor(y)
        self.penalised = list(last_layer(network, self.inputs[:2]).parameters(recurse=False))
        self.optimisers = {theta: OPTIMISERS[training.optimiser]() for theta in network.parameters()}

    def step(self, rows: Tensor) -> None:
        J = self.training.cost(self.network(self.inputs[rows]), self.labels[rows])  # Eq. 5
        J = J + sum(weight_penalty(theta, self.training.weight_decay) for theta in self.penalised)  # Eq. 7
        self.network.zero_grad()
        J.backward()  # Eq. 8: autograd finds the gradient.
        with torch.no_grad():
            for theta, optimiser in self.optimisers.items():
                if theta.grad is not None:
                    theta.sub_(self.training.learning_rate * optimiser.direction(theta.grad))  # Eq. 9

    def run(self, orders: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Train for the epochs that `draw_epochs` gave, and give the scores of the training rows."""
        dropouts = [part for part in self.network.modules() if isinstance(part, Dropout)]
        has_batch_norm = any(isinstance(part, _BATCH_NORMS) for part in self.network.modules())
        self.network.train()
        for order, noise_of_epoch in zip(orders, noise):
            for rows, noise_of_batch in zip(torch.from_numpy(order).split(self.training.batch_size), noise_of_epoch):
                if has_batch_norm and len(rows) == 1 < self.training.batch_size:
                    continue  # One row that is left over has no variance to normalise by.
                if dropouts:
                    dropouts[0].noise = noise_of_batch.T[: len(rows)]
                self.step(rows)
        return outputs(self.network.eval(), self.X)


def as_input(network: nn.Module, X: np.ndarray) -> Tensor:
    return torch.tensor(X, dtype=next(network.parameters()).dtype)


def outputs(network: nn.Module, X: np.ndarray, method: str = "__call__") -> np.ndarray:
    """What the network, or one of its methods, gives for the rows X."""
    with torch.no_grad():
        return in_blocks(lambda rows: getattr(network, method)(as_input(network, rows)).double().numpy(), X, 32)


def last_layer(network: nn.Module, x: Tensor) -> nn.Module:
    """The layer with weights that runs last, which need not be the one that was defined last."""
    ran = [network]
    layers = [part for part in network.modules() if list(part.parameters(recurse=False))]
    hooks = [layer.register_forward_pre_hook(lambda layer, _: ran.append(layer)) for layer in layers]
    with torch.no_grad():
        network.eval()(x)
    for hook in hooks:
        hook.remove()
    return ran[-1]


_ESTIMATED: set[int] = set()  # The lengths of the fits whose time this process has told, in epochs.


def with_time_estimate(checkpoints: list[int]) -> Iterator[int]:
    """The checkpoints, with a progress bar. After the first, a long fit says how long it will take."""
    began, n_epochs = time.perf_counter(), checkpoints[-1]
    in_worker = multiprocessing.parent_process() is not None  # Its caller shows a bar over all the fits.
    for epoch in checkpoints if in_worker else progress_bar(checkpoints, "training the CNN", len(checkpoints)):
        yield epoch
        seconds = (time.perf_counter() - began) * n_epochs / epoch
        if epoch == checkpoints[0] and seconds > 10 and n_epochs not in _ESTIMATED:
            _ESTIMATED.add(n_epochs)
            print(f"Each fit of {n_epochs} epochs will take about {seconds:.0f} s.", file=sys.stderr, flush=True)


# Randomness. NumPy draws the paper's first weights, batches and dropout, so that both loops get the same ones.

_FIT_RNG: ContextVar[np.random.Generator] = ContextVar("rng")
_TORCH_STATE = RLock()  # torch has one generator for all the threads of a process.


def side_stream(rng: np.random.Generator) -> np.random.Generator:
    """Other random numbers that follow from `rng`, which stays where it is."""
    generator: Any = rng.bit_generator
    return np.random.default_rng(generator.jumped())


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """Inside, all randomness follows from `rng`, and torch uses one thread. The caller's torch state is put back."""
    with _TORCH_STATE, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(side_stream(rng).integers(2**63)))
        n_threads, token = torch.get_num_threads(), _FIT_RNG.set(rng)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(n_threads)
            _FIT_RNG.reset(token)


def glorot(shape: tuple[int, ...], fan_out: int) -> nn.Parameter:
    """First weights, uniform within Glorot's bound. The units are the first axis, and an input feeds `fan_out` sums."""
    rng = _FIT_RNG.get(None) or np.random.default_rng(int(torch.randint(2**62, ())))
    weights = rng.uniform(-1, 1, shape) * np.sqrt(6 / (math.prod(shape[1:]) + fan_out))
    return nn.Parameter(torch.tensor(weights, dtype=torch.get_default_dtype()))


def draw_epochs(
    rng: np.random.Generator, n_epochs: int, n_rows: int, batch_size: int, n_dense: int
) -> tuple[np.ndarray, np.ndarray]:
    """The order of the rows in each epoch, and the noise that drops units, as (epoch, batch, unit, sample)."""
    orders = rng.permuted(np.tile(np.arange(n_rows), (n_epochs, 1)), axis=1)
    shape = (n_epochs, math.ceil(n_rows / batch_size), n_dense, batch_size)
    size = math.prod(shape)
    return orders, rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size].reshape(shape)


class Dropout(nn.Dropout):
    """Dropout by the `noise` that the loop drew for this step. Any further use in the step draws its own."""

    noise: np.ndarray | None = None

    @property
    def threshold(self) -> int:
        return int(self.p * NOISE_LEVELS)

    def forward(self, h: Tensor) -> Tensor:
        noise, self.noise = self.noise, None
        if not self.training or noise is None or noise.shape != h.shape:
            return super().forward(h)
        return h * torch.from_numpy(noise >= self.threshold) / (1 - self.p)
