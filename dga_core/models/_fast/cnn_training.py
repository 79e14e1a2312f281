"""The CNN's training loop (eqs. 8 and 9), compiled by Numba.

A network of under a thousand weights spends nearly all its time in the overhead of torch's calls, so the gradient is
written out here instead of being traced. The tests hold it against torch's own. Every sum is taken in a fixed order,
so training gives the same weights on any processor, even at learning rates where it is chaotic.

A layer's weights are a matrix (unit, input) with the bias as its last column. A layer's input is a matrix
(input, sample) whose last row is all ones, and which has at least `N_LANES` columns.
"""

from typing import Any

import numba
import numpy as np
from numpy import float32

from dga_core.models._fast.lanes import N_LANES, load, store

compiled = numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
NOISE_LEVELS = 2**16


def pooling_windows(X: np.ndarray, kernel_size: int) -> np.ndarray:
    """What a kernel sees, as (sample, tap, position), with a last tap of ones for the bias.

    An odd last position comes twice and is pooled with itself, which is pooling rounded up.
    """
    windows = np.lib.stride_tricks.sliding_window_view(X, kernel_size, axis=1).transpose(0, 2, 1)
    windows = np.pad(windows, [(0, 0), (0, 0), (0, windows.shape[2] % 2)], mode="edge")
    return np.ascontiguousarray(np.pad(windows, [(0, 0), (0, 1), (0, 0)], constant_values=1), dtype=float32)


@compiled
def _product(a: Any, b: Any, out: Any) -> None:
    """out = a b, in the first rows of `out`. A BLAS routine would add in an order that depends on the processor."""
    n_terms, n_columns = a.shape[1], b.shape[1]
    for start in range(0, n_columns, N_LANES):
        j = min(start, n_columns - N_LANES)  # The last block may overlap the one before it.
        for i in range(a.shape[0]):
            total, k = a[i, 0] * load(b, 0, j), 1
            while k + 4 <= n_terms:  # Four terms at a time need not wait for each other.
                first = a[i, k] * load(b, k, j) + a[i, k + 1] * load(b, k + 1, j)
                second = a[i, k + 2] * load(b, k + 2, j) + a[i, k + 3] * load(b, k + 3, j)
                total, k = total + (first + second), k + 4
            while k < n_terms:
                total, k = total + a[i, k] * load(b, k, j), k + 1
            store(out, i, j, total)


@compiled
def _transposed(a: Any) -> Any:
    """The transpose, with enough columns of zeros to fill the lanes."""
    out = np.zeros((a.shape[1], max(len(a), N_LANES)), float32)
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            out[j, i] = a[i, j]
    return out


@compiled
def _weight_gradient(delta: Any, below: Any, out: Any) -> None:
    """out = delta belowᵀ, arranged so that the lanes run along the longer side."""
    if len(below) > max(len(delta), N_LANES):
        _product(delta, _transposed(below), out)
    else:
        product = np.empty((len(below), max(len(delta), N_LANES)), float32)
        _product(below, _transposed(delta), product)
        for i in range(len(delta)):
            for j in range(len(below)):
                out[i, j] = product[j, i]


@compiled
def _pool(u: Any, by_max: bool, pooled: Any) -> None:
    """ReLU and pooling. `u` is (kernel and pair, first or second of the pair, sample)."""
    for i in range(u.shape[0]):
        for s in range(u.shape[2]):
            first, second = max(u[i, 0, s], float32(0)), max(u[i, 1, s], float32(0))
            pooled[i, s] = max(first, second) if by_max else float32(0.5) * (first + second)


@compiled
def _unpool(u: Any, by_max: bool, delta: Any) -> None:
    """Replace `u` with the gradient with respect to it."""
    for i in range(u.shape[0]):
        for s in range(u.shape[2]):
            first, second = u[i, 0, s], u[i, 1, s]
            to_first = float32(first >= second) if by_max else float32(0.5)
            u[i, 0, s] = delta[i, s] * to_first * float32(first > 0)
            u[i, 1, s] = delta[i, s] * (float32(1) - to_first) * float32(second > 0)


@compiled
def _exp(x: float) -> float:
    """exp(x) for x <= 0, as exp(x / 256) to the power 256. The system's own differs between processors."""
    u = max(x, -30.0) / 256
    power = 1 + u * (1 + u * (1 / 2 + u * (1 / 6 + u * (1 / 24))))
    for _ in range(8):
        power *= power
    return power


@compiled
def _softmax_gradient(logits: Any, labels: Any, delta: Any) -> None:
    """Eq. 8: the probabilities minus the one-hot labels, over the batch size. Columns past the batch get zero."""
    n_classes, width = delta.shape
    top, total = logits[0].copy(), np.zeros(width, float32)
    for j in range(n_classes):
        for s in range(width):
            top[s] = max(top[s], logits[j, s])
    for j in range(n_classes):
        for s in range(width):
            delta[j, s] = _exp(np.float64(logits[j, s] - top[s]))
            total[s] += delta[j, s]
    share = float32(1 / len(labels))
    for j in range(n_classes):
        for s in range(width):
            delta[j, s] *= share * float32(s < len(labels)) / total[s]
    for s, label in enumerate(labels):
        delta[label, s] -= share


@compiled
def _gradient(weights: Any, inputs: Any, deltas: Any, labels: Any, keep: Any, by_max: bool, gradients: Any) -> None:
    """Back-propagation for the batch in inputs[0]. The last of `inputs` takes the logits."""
    last = len(weights) - 1
    u = deltas[0].reshape((-1, 2, keep.shape[1]))
    _product(weights[0], inputs[0], deltas[0])
    _pool(u, by_max, inputs[1])
    for layer in range(1, last):
        h = inputs[layer + 1]
        _product(weights[layer], inputs[layer], h)
        for i in range(len(h) - 1):
            for s in range(h.shape[1]):
                h[i, s] = max(h[i, s], float32(0)) * (keep[i, s] if layer == last - 1 else float32(1))
    _product(weights[last], inputs[last], inputs[last + 1])

    _softmax_gradient(inputs[last + 1], labels, deltas[last])
    for layer in range(last, 0, -1):
        h = inputs[layer]
        _weight_gradient(deltas[layer], h, gradients[layer])
        below = deltas[layer - 1] if layer > 1 else np.empty((len(u), h.shape[1]), float32)
        _product(weights[layer].T[:-1], deltas[layer], below)
        if layer == 1:
            _unpool(u, by_max, below)
            break
        for i in range(len(below)):
            for s in range(h.shape[1]):
                below[i, s] *= float32(h[i, s] > 0) * (keep[i, s] if layer == last else float32(1))
    _weight_gradient(deltas[0], inputs[0], gradients[0])


@compiled
def _flush(value: Any) -> Any:
    """Zero for a value that is fading away. Processors are very slow on the tiniest numbers."""
    return value if abs(value) > float32(1e-15) else float32(0)


@compiled
def _update(state: Any, powers: Any, adam: bool, learning_rate: float) -> None:
    """Eq. 9, or Adam with its usual constants. `powers` holds 0.9 and 0.999 to the number of steps."""
    theta, gradient, mean, square = state[0], state[1], state[2], state[3]
    powers[0], powers[1] = max(0.9 * powers[0], 1e-30), max(0.999 * powers[1], 1e-30)
    correction = np.sqrt(1 - powers[1])
    rate = float32(learning_rate * correction / (1 - powers[0]) if adam else learning_rate)
    epsilon = float32(1e-8 * correction)
    for i in range(len(theta)):
        step = _flush(gradient[i])
        if adam:
            mean[i] = _flush(mean[i] + float32(0.1) * (step - mean[i]))
            square[i] += float32(0.001) * (step * step + float32(1e-30) - square[i])
            step = mean[i] / (np.sqrt(square[i]) + epsilon)
        theta[i] = _flush(theta[i] - rate * step)


@compiled
def _run_epochs(data: Any, draws: Any, layers: Any, state: Any, powers: Any, settings: Any) -> None:
    (windows, y), (orders, noise), (weights, gradients, inputs, deltas) = data, draws, layers
    by_max, dropout, adam, learning_rate, weight_decay = settings
    batch_size, width = noise.shape[3], deltas[-1].shape[1]
    x, windows = inputs[0].reshape((-1, width)), windows.reshape((len(y), -1))  # An entry is a tap at a position.
    softmax_weights, softmax_gradient = weights[-1].reshape(-1), gradients[-1].reshape(-1)
    keep = np.zeros((noise.shape[2], width), float32)
    threshold, scale = np.uint16(dropout * NOISE_LEVELS), float32(1 / (1 - dropout))
    for epoch in range(len(orders)):
        for batch in range(noise.shape[1]):
            rows = orders[epoch, batch * batch_size : (batch + 1) * batch_size]
            for entry in range(len(x)):
                for s in range(len(rows)):
                    x[entry, s] = windows[np.uintp(rows[s]), entry]
            for i in range(len(keep)):
                for s in range(batch_size):
                    keep[i, s] = scale * float32(noise[epoch, batch, i, s] >= threshold)
            _gradient(weights, inputs, deltas, y[rows], keep, by_max, gradients)
            for i in range(len(softmax_weights)):  # Eq. 7 penalises the last layer alone.
                softmax_gradient[i] += float32(weight_decay) * softmax_weights[i]
            _update(state, powers, adam, learning_rate)


def draw_epochs(
    rng: np.random.Generator, n_epochs: int, n_rows: int, batch_size: int, n_dense: int
) -> tuple[np.ndarray, np.ndarray]:
    """The order of the rows in each epoch, and the noise that drops units, as (epoch, batch, unit, sample)."""
    orders = rng.permuted(np.tile(np.arange(n_rows), (n_epochs, 1)), axis=1)
    shape = (n_epochs, -(-n_rows // batch_size), n_dense, batch_size)
    size = int(np.prod(shape))
    return orders, rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size].reshape(shape)


class Trainer:
    """One network in training. `weights` always holds its current weights.

    `settings` is (max pooling?, dropout, Adam?, learning rate, weight decay).
    """

    def __init__(
        self, weights: list[np.ndarray], X: np.ndarray, y: np.ndarray, batch_size: int, settings: tuple[Any, ...]
    ) -> None:
        windows = pooling_windows(X, weights[0].shape[1] - 1)
        self._data, self._settings, self._powers = (windows, y.astype(np.int64)), settings, np.ones(2)
        # The weights, their gradient and Adam's two averages are each one vector, so that a step is one loop.
        self._state = np.zeros((4, sum(layer.size for layer in weights)), float32)
        self._state[0] = np.concatenate([layer.ravel() for layer in weights])
        ends = np.cumsum([layer.size for layer in weights])[:-1]
        self.weights, gradients = (
            tuple(part.reshape(layer.shape) for part, layer in zip(np.split(vector, ends), weights))
            for vector in self._state[:2]
        )
        n_columns = max(batch_size, N_LANES)  # Columns past the batch add nothing to the gradient.
        widths = [windows.shape[2] * n_columns] + [n_columns] * (len(weights) - 1)
        inputs = [np.ones((layer.shape[1], width), float32) for layer, width in zip(weights, widths)]
        deltas = [np.zeros((len(layer), width), float32) for layer, width in zip(weights, widths)]
        self._layers = self.weights, gradients, (*inputs, np.zeros_like(deltas[-1])), tuple(deltas)

    def run(self, draws: tuple[np.ndarray, np.ndarray]) -> None:
        """Train for the epochs that `draw_epochs` gave."""
        _run_epochs(self._data, draws, self._layers, self._state, self._powers, self._settings)
