"""The loop of `torch_training.py` for the paper's network alone, compiled by Numba.

A network of under a thousand weights spends nearly all its time in the overhead of torch's calls, so the gradient is
written out here instead of being traced. Every sum is taken in a fixed order, so training gives the same weights on any
processor, even at learning rates where it is chaotic.

Here a layer's weights are a matrix (input, unit) with the bias as its last row, and with unused units of zeros up to a
multiple of `NARROW`. Its input is a matrix (input, sample) whose last row is all ones, with at least `WIDE` columns.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy import float32

from dga_core.models._fast.lanes import NARROW, OPTIONS, WIDE, compiled, narrow_product, product, transpose


def entry_point(function: Any) -> Any:
    """Compile a function that Python calls, and keep the result on disk unless no folder is writable."""
    try:
        return numba.njit(**OPTIONS, cache=True)(function)
    except RuntimeError:
        return numba.njit(**OPTIONS)(function)


class Settings(NamedTuple):
    by_max: bool
    dropout: float
    noise_threshold: int  # A dense unit is dropped if its noise is below this.
    adam: bool
    adam_constants: tuple[float, float, float]
    learning_rate: float
    weight_decay: float


class _Layer(NamedTuple):
    weights: np.ndarray
    gradient: np.ndarray
    inputs: np.ndarray
    outputs: np.ndarray  # The sums before any ReLU. Back-propagation replaces them with their gradient.
    padded_outputs: np.ndarray  # The same array with its unused units.
    outputs_transposed: np.ndarray
    input_gradient: np.ndarray


def pooling_windows(X: np.ndarray, kernel_size: int) -> np.ndarray:
    """What a kernel sees, as (sample, tap, position), with a last tap of ones for the bias.

    An odd last position comes twice and is pooled with itself, which is pooling rounded up.
    """
    windows = np.lib.stride_tricks.sliding_window_view(X, kernel_size, axis=1).transpose(0, 2, 1)
    windows = np.pad(windows, [(0, 0), (0, 0), (0, windows.shape[2] % 2)], mode="edge")
    return np.ascontiguousarray(np.pad(windows, [(0, 0), (0, 1), (0, 0)], constant_values=1), dtype=float32)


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
def _softmax_gradient(scores: Any, labels: Any, rows: Any, work: Any) -> None:
    """Replace `scores` with eq. 8: the probabilities minus the one-hot labels, over the batch size.

    Columns past the batch get zero.
    """
    (n_classes, width), top, total = scores.shape, work[0], work[1]
    for s in range(width):
        top[s], total[s] = scores[0, s], 0
    for j in range(n_classes):
        for s in range(width):
            top[s] = max(top[s], scores[j, s])
    for j in range(n_classes):
        for s in range(width):
            scores[j, s] = _exp(np.float64(scores[j, s] - top[s]))
            total[s] += scores[j, s]
    share = float32(1 / len(rows))
    for j in range(n_classes):
        for s in range(width):
            scores[j, s] *= share * float32(s < len(rows)) / total[s]
    for s in range(len(rows)):
        scores[labels[rows[s]], s] -= share


@compiled
def _forward(layers: Any, windows: Any, rows: Any, keep: Any, by_max: bool) -> None:
    """Leave the scores of these rows in the last layer's outputs. `keep` is the factor of each dense unit."""
    last, width = len(layers) - 1, keep.shape[1]
    x = layers[0].inputs.reshape((windows.shape[1], width))  # An entry is a tap at a position.
    for entry in range(len(x)):
        for s in range(len(rows)):
            x[entry, s] = windows[np.uintp(rows[s]), entry]
    for number in range(last + 1):
        layer = layers[number]
        product(layer.weights.T, layer.inputs, layer.outputs)
        if number == 0:
            _pool(layer.outputs.reshape((-1, 2, width)), by_max, layers[1].inputs)
        elif number < last:  # One long loop is faster than many short ones.
            u, h, factor = layer.outputs.reshape(-1), layers[number + 1].inputs.reshape(-1), keep.reshape(-1)
            for i in range(len(u)):
                h[i] = max(u[i], float32(0)) * (factor[i] if number == last - 1 else float32(1))


@compiled
def _backward(layers: Any, keep: Any, by_max: bool) -> None:
    """Back-propagation, from the gradient in the last layer's outputs to that of every weight."""
    last, width = len(layers) - 1, keep.shape[1]
    for number in range(last, -1, -1):
        layer = layers[number]
        transpose(layer.padded_outputs, layer.outputs_transposed)
        if len(layer.padded_outputs) < WIDE:
            narrow_product(layer.inputs, layer.outputs_transposed, layer.gradient)
        else:
            product(layer.inputs, layer.outputs_transposed, layer.gradient)
        if number == 0:
            break
        product(layer.weights, layer.outputs, layer.input_gradient)
        if number == 1:
            _unpool(layers[0].outputs.reshape((-1, 2, width)), by_max, layer.input_gradient)
        else:
            u, h, factor = layers[number - 1].outputs.reshape(-1), layer.inputs.reshape(-1), keep.reshape(-1)
            delta = layer.input_gradient.reshape(-1)
            for i in range(len(u)):
                u[i] = delta[i] * (float32(h[i] > 0) * (factor[i] if number == last else float32(1)))


@compiled
def _flush(value: Any) -> Any:
    """Zero for a value that is fading away. Processors are very slow on the tiniest numbers."""
    return value if abs(value) > float32(1e-15) else float32(0)


@compiled
def _update(state: Any, powers: Any, settings: Any) -> None:
    """Eq. 9, or Adam. `powers` holds Adam's two betas to the number of steps."""
    theta, gradient, mean, square = state[0], state[1], state[2], state[3]
    adam, learning_rate, (beta1, beta2, epsilon) = settings.adam, settings.learning_rate, settings.adam_constants
    powers[0], powers[1] = max(beta1 * powers[0], 1e-30), max(beta2 * powers[1], 1e-30)
    correction = np.sqrt(1 - powers[1])
    rate = float32(learning_rate * correction / (1 - powers[0]) if adam else learning_rate)
    for i in range(len(theta)):
        step = _flush(gradient[i])
        if adam:
            mean[i] = _flush(mean[i] + float32(1 - beta1) * (step - mean[i]))
            square[i] += float32(1 - beta2) * (step * step + float32(1e-30) - square[i])
            step = mean[i] / (np.sqrt(square[i]) + float32(epsilon * correction))
        theta[i] = _flush(theta[i] - rate * step)


@entry_point
def _run_epochs(data: Any, draws: Any, layers: Any, state: Any, work: Any, settings: Any, scores: Any) -> None:
    """Train, and then fill `scores` with those of every row, without dropout."""
    (windows, y, every_row), (orders, noise), (keep, softmax_work, powers) = data, draws, work
    batch_size, output = noise.shape[3], layers[-1]
    penalised, its_gradient = output.weights.reshape(-1), output.gradient.reshape(-1)
    threshold, scale = np.uint16(settings.noise_threshold), float32(1 / (1 - settings.dropout))
    for epoch in range(len(orders)):
        for batch in range(noise.shape[1]):
            rows = orders[epoch, batch * batch_size : (batch + 1) * batch_size]
            for i in range(len(keep)):
                for s in range(batch_size):
                    keep[i, s] = scale * float32(noise[epoch, batch, i, s] >= threshold)
            _forward(layers, windows, rows, keep, settings.by_max)
            _softmax_gradient(output.outputs, y, rows, softmax_work)
            _backward(layers, keep, settings.by_max)
            for i in range(len(penalised)):  # Eq. 7 penalises the last layer alone.
                its_gradient[i] += float32(settings.weight_decay) * penalised[i]
            _update(state, powers, settings)

    keep[:, :batch_size] = 1
    for start in range(0, len(y), batch_size):
        _forward(layers, windows, every_row[start : start + batch_size], keep, settings.by_max)
        for s in range(min(batch_size, len(y) - start)):
            for j in range(len(output.outputs)):
                scores[start + s, j] = output.outputs[j, s]


def _zeros(*shape: int) -> np.ndarray:
    """A matrix that starts on a line of the processor's cache, so that loading its lanes touches fewer lines."""
    room = np.zeros(math.prod(shape) + 16, float32)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + math.prod(shape)].reshape(shape)


def _layer(weights: np.ndarray, gradient: np.ndarray, n_units: int, width: int) -> _Layer:
    n_inputs, n_padded = weights.shape
    inputs, outputs = _zeros(n_inputs, width), _zeros(n_padded, width)
    inputs[:] = 1
    transposed, input_gradient = _zeros(width, n_padded), _zeros(n_inputs - 1, width)
    return _Layer(weights, gradient, inputs, outputs[:n_units], outputs, transposed, input_gradient)


class CompiledLoop:
    """One network in training. `weights` holds its current weights, and `gradients` those of the last step.

    Both have a matrix (unit, input) for each layer, with the bias as its last column. Compiled code checks no bounds,
    so the shapes of all its arrays are checked here.
    """

    def __init__(
        self, weights: list[np.ndarray], X: np.ndarray, y: np.ndarray, batch_size: int, settings: Settings
    ) -> None:
        windows = pooling_windows(X, weights[0].shape[1] - 1)
        n_pooled = len(weights[0]) * windows.shape[2] // 2
        given, taken = [n_pooled, *map(len, weights[1:-1])], [layer.shape[1] - 1 for layer in weights[1:]]
        if len(weights) < 3 or given != taken:
            raise ValueError(f"The layers do not fit together: they give {given} values and take {taken}.")
        if y.shape != (len(X),) or y.min() < 0 or y.max() >= len(weights[-1]):
            raise ValueError(f"Each of the {len(X)} rows needs a label from 0 to {len(weights[-1]) - 1}.")
        self._noise_shape = (math.ceil(len(y) / batch_size), len(weights[-2]), batch_size)
        self._data = windows.reshape(len(y), -1), y.astype(np.int64), np.arange(len(y), dtype=np.int64)
        self._settings = settings

        # The weights, their gradient and Adam's two averages are each one vector, so that a step is one loop.
        padded = [np.pad(layer.T, [(0, 0), (0, -len(layer) % NARROW)]) for layer in weights]
        self._state = _zeros(4, sum(layer.size for layer in padded))
        self._state[0] = np.concatenate([layer.ravel() for layer in padded])
        ends = np.cumsum([layer.size for layer in padded])[:-1]
        thetas, gradients = (
            [part.reshape(layer.shape) for part, layer in zip(np.split(vector, ends), padded)]
            for vector in self._state[:2]
        )
        self.weights, self.gradients = (
            [matrix.T[: len(layer)] for matrix, layer in zip(matrices, weights)] for matrices in (thetas, gradients)
        )
        n_columns = max(batch_size, WIDE)  # Columns past the batch add nothing to the gradient.
        widths = [windows.shape[2] * n_columns] + [n_columns] * (len(weights) - 1)
        self._layers = tuple(map(_layer, thetas, gradients, map(len, weights), widths))
        self._work = _zeros(len(weights[-2]), n_columns), _zeros(2, n_columns), np.ones(2)

    def run(self, orders: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Train for the epochs that `draw_epochs` gave, and give the scores of the training rows."""
        n_rows = len(self._data[0])
        if orders.shape[1:] != (n_rows,) or orders.min() < 0 or orders.max() >= n_rows:
            raise ValueError(f"Each epoch must be an order of the {n_rows} training rows.")
        if noise.shape != (len(orders), *self._noise_shape):
            raise ValueError(f"The noise must have shape {(len(orders), *self._noise_shape)}; got {noise.shape}.")
        scores = np.empty((n_rows, len(self.weights[-1])), float32)
        _run_epochs(self._data, (orders, noise), self._layers, self._state, self._work, self._settings, scores)
        return scores
