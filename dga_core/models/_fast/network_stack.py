"""Many small networks trained as one computation. Tensors are (network, unit, sample).

A network of under a thousand weights spends its time in the overhead of each torch call, so the calls are
shared along a leading axis, and the gradient is written out instead of being traced. Networks with fewer
units are padded with zeros, which stay zero: a ReLU at zero passes no gradient.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

_relu_gradient = torch.ops.aten.threshold_backward.default
_DROPOUT_LEVELS = 2**16
_CHECKPOINTS = 100


@dataclass
class Network:
    """One network and what it learns from. `train` replaces its weights and fills its history."""

    weights: list[np.ndarray]  # Kernels with their bias as a last column; then each dense matrix and bias.
    windows: np.ndarray  # See `pooling_windows`.
    y: np.ndarray
    rng: np.random.Generator
    learning_rate: float
    dropout: float
    weight_decay: float
    history: list[tuple[int, float, float]] = field(default_factory=list)  # Epoch, loss, accuracy.

    def draw_epoch(self) -> tuple[np.ndarray, np.ndarray]:
        """The order of the rows, and which units of the last hidden layer are kept at each turn."""
        shape = (self.weights[-2].shape[1], len(self.y))
        order, size = self.rng.permutation(len(self.y)), shape[0] * shape[1]
        noise = self.rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size].reshape(shape)
        return order, noise >= int(self.dropout * _DROPOUT_LEVELS)


def pooling_windows(X: np.ndarray, kernel_size: int) -> np.ndarray:
    """What a kernel sees, as (first or second of a pooled pair, tap, pair, sample), with a tap of ones.

    An odd last position is paired with itself, which is pooling rounded up.
    """
    positions = X.shape[1] - kernel_size + 1
    starts = np.minimum(np.arange(positions + positions % 2), positions - 1).reshape(-1, 2).T
    taps = X.T[starts[:, None, :] + np.arange(kernel_size)[:, None]]
    return np.concatenate([taps, np.ones_like(taps[:, :1])], axis=1)


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads only slow such small tensors down, and so do the denormals in a dead unit's Adam state."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def forward(
    weights: list[Tensor], first: Tensor, second: Tensor, pooling: str, n: int, keep: Tensor | None = None
) -> tuple[Tensor, Tensor, list[Tensor]]:
    """The two halves of the convolution for `n` samples, and each dense layer's input, then the logits."""
    a, b = torch.bmm(weights[0], first), torch.bmm(weights[0], second)
    pooled = torch.maximum(a, b).relu_() if pooling == "max" else a.relu().add_(b.relu()).mul_(0.5)
    layers = [pooled.view(len(a), -1, n)]
    for i in range(1, len(weights) - 2, 2):
        layers.append(torch.baddbmm(weights[i + 1], weights[i], layers[-1]).relu_())
    if keep is not None:
        layers[-1].mul_(keep)
    return a, b, [*layers, torch.baddbmm(weights[-1], weights[-2], layers[-1])]


def _stacked(arrays: list[np.ndarray], width: int = 0) -> np.ndarray:
    """The arrays along a new first axis, padded with zeros to one shape, at least `width` wide."""
    shape = np.max([array.shape for array in arrays], axis=0)
    stack = np.zeros((len(arrays), *shape[:-1], max(shape[-1], width)), dtype=np.float32)
    for padded, array in zip(stack, arrays):
        padded[tuple(map(slice, array.shape))] = array
    return stack


class _Stack:
    """The networks' weights as views of one vector, so that an Adam step is a handful of calls."""

    def __init__(self, networks: list[Network], pooling: str) -> None:
        blocks = [torch.from_numpy(_stacked(list(layer))) for layer in zip(*(net.weights for net in networks))]
        self.theta = torch.cat([block.ravel() for block in blocks])
        self.gradient, self.mean, self.square, self.scratch = torch.zeros(4, len(self.theta))
        sizes = [block.numel() for block in blocks]
        self.weights = [part.view_as(block) for part, block in zip(self.theta.split(sizes), blocks)]
        self.gradients = [part.view_as(block) for part, block in zip(self.gradient.split(sizes), blocks)]
        self.transposed = [weight.mT for weight in self.weights]

        def for_each_weight(values: list[float]) -> Tensor:
            return torch.cat([torch.tensor(values).float().repeat_interleave(block[0].numel()) for block in blocks])

        self.slowness = 1 / for_each_weight([net.learning_rate for net in networks])
        self.decay = for_each_weight([net.weight_decay for net in networks])
        self.decays, self.pooling, self.steps = bool(self.decay.any()), pooling, 0

    def step(self, first: Tensor, second: Tensor, target: Tensor, share: Tensor, keep: Tensor) -> None:
        """One Adam step on the mean cross-entropy. `share` is 1 / batch size, and 0 for padding."""
        a, b, layers = forward(self.weights, first, second, self.pooling, target.shape[-1], keep)
        delta = layers.pop().softmax(1).sub_(target).mul_(share)
        for i in range(len(self.weights) - 2, 0, -2):
            below = layers.pop()
            torch.bmm(delta, below.mT, out=self.gradients[i])
            torch.sum(delta, 2, keepdim=True, out=self.gradients[i + 1])
            delta = _relu_gradient(torch.bmm(self.transposed[i], delta), below, 0)
            if i == len(self.weights) - 2:
                delta.mul_(keep)
        delta = delta.view_as(a)
        if self.pooling == "max":
            to_first = _relu_gradient(delta, a.sub_(b), 0)
            to_second = delta.sub_(to_first)
        else:
            to_first, to_second = _relu_gradient(delta.mul_(0.5), a, 0), _relu_gradient(delta, b, 0)
        torch.bmm(to_first, first.mT, out=self.gradients[0]).baddbmm_(to_second, second.mT)
        self._adam()

    def _adam(self) -> None:
        self.steps += 1
        if self.decays:
            self.gradient.addcmul_(self.decay, self.theta)
        self.mean.lerp_(self.gradient, 0.1)
        self.square.lerp_(self.gradient.square_(), 0.001)
        correction = (1 - 0.999**self.steps) ** 0.5
        torch.sqrt(self.square, out=self.scratch).add_(1e-8 * correction).mul_(self.slowness)
        self.theta.addcdiv_(self.mean, self.scratch, value=-correction / (1 - 0.9**self.steps))


def train(networks: list[Network], pooling: str, epochs: int, batch_size: int) -> None:
    """Train networks that share their depth, kernel length, classes and number of batches an epoch."""
    count, sizes = len(networks), np.array([len(net.y) for net in networks])
    n_batches = -(-sizes.max() // batch_size)
    width = n_batches * batch_size
    one_hot = np.eye(len(networks[0].weights[-1]))
    windows = _stacked([net.windows for net in networks], width)
    targets = _stacked([one_hot[net.y].T for net in networks], width)
    real = (np.arange(width) < sizes[:, None]).reshape(count, 1, n_batches, batch_size)
    # A sample's numbers lie together, so that shuffling moves whole rows.
    table = torch.from_numpy(np.concatenate([windows.reshape(count, -1, width), targets], axis=1))
    table, n_inputs = table.mT.reshape(count * width, -1), windows[0, ..., 0].size // 2
    order = np.arange(count * width).reshape(count, width)
    kept = np.zeros((count, networks[0].weights[-2].shape[1], width), dtype=bool)
    scale = np.array([1 / (1 - net.dropout) for net in networks], dtype=np.float32)[:, None, None]
    keep = np.empty((n_batches, *kept.shape[:2], batch_size), dtype=np.float32)
    with one_thread():
        stack = _Stack(networks, pooling)
        shares = torch.from_numpy(np.moveaxis(real / real.sum(axis=3, keepdims=True), 2, 0)).float()
        buffers = [torch.empty(n_batches, count, rows, batch_size) for rows in (n_inputs, n_inputs, len(one_hot))]
        first, second = (half.view(n_batches, count, windows.shape[2], -1) for half in buffers[:2])
        batches = list(zip(first, second, buffers[2], shares.contiguous(), torch.from_numpy(keep)))
        for epoch in range(1, epochs + 1):
            for i, net in enumerate(networks):
                rows, kept[i, :, : sizes[i]] = net.draw_epoch()
                order[i, : sizes[i]] = rows + i * width
            np.copyto(keep, np.moveaxis(kept.reshape(count, -1, n_batches, batch_size), 2, 0))
            keep *= scale
            shuffled = table.index_select(0, torch.from_numpy(order.ravel()))
            shuffled = shuffled.view(count, n_batches, batch_size, -1).permute(1, 0, 3, 2)
            for buffer, part in zip(buffers, shuffled.split([n_inputs, n_inputs, len(one_hot)], dim=2)):
                buffer.copy_(part)
            for batch in batches:
                stack.step(*batch)
            if epoch % -(-epochs // _CHECKPOINTS) == 0 or epoch == epochs:
                _record(networks, stack, torch.from_numpy(windows), epoch)
    for i, net in enumerate(networks):
        net.weights = [w[i].numpy()[tuple(map(slice, old.shape))].copy() for w, old in zip(stack.weights, net.weights)]


def _record(networks: list[Network], stack: _Stack, windows: Tensor, epoch: int) -> None:
    first, second = windows.flatten(3).unbind(1)
    logits = forward(stack.weights, first, second, stack.pooling, windows.shape[-1])[2][-1]
    for net, log_p in zip(networks, logits.log_softmax(1).numpy()):
        rows = np.arange(len(net.y))
        net.history.append((epoch, -log_p[net.y, rows].mean(), (log_p.argmax(axis=0)[rows] == net.y).mean()))
