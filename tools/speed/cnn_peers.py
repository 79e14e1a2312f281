"""The paper's CNN written in other ways: the tests' independent answer, and the fastest peer that we could write."""

import math
import time
from typing import Any

import numpy as np
import torch
from torch import nn

from dga_core.models.cnn import CNN, Network
from dga_core.models.torch_training import NOISE_LEVELS, draw_epochs, seeded


def start_of_fit(model: CNN, X: np.ndarray, y: np.ndarray) -> tuple[list[np.ndarray], np.random.Generator]:
    """The first weights and biases of `model.fit`, and the generator that goes on to draw its epochs."""
    with seeded(rng := model._rng()):
        sizes = model.n_kernels, model.kernel_size, model.n_layers, model.pooling, model.n_dense
        network = Network(X.shape[1], y.max() + 1, *sizes)
    return [theta.detach().numpy() for theta in network.parameters()], rng


def torch_cnn(model: CNN, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Train torch's own layers and optimiser from the first weights, batches and dropout of `model.fit`.

    Gives the probabilities of the training rows.
    """
    n, (weights, rng) = model.n_kernels, start_of_fit(model, X, y)
    stretches = np.diff([0, *model._checkpoints()])
    drawn = [draw_epochs(rng, n_epochs, len(y), model.batch_size, model.n_dense) for n_epochs in stretches]
    pool = (nn.MaxPool1d if model.pooling == "max" else nn.AvgPool1d)(2, ceil_mode=True)
    layers = [nn.Conv1d(1, n, model.kernel_size), nn.ReLU(), pool]
    pooled = math.ceil((X.shape[1] - model.kernel_size + 1) / 2)
    if model.n_layers == 2:
        layers, pooled = [*layers, nn.Conv1d(n, n, pooled), nn.ReLU()], 1
    body = nn.Sequential(*layers, nn.Flatten(), nn.Linear(n * pooled, model.n_dense), nn.ReLU())
    head = nn.Linear(model.n_dense, len(weights[-1]))
    parameters = [*body.parameters(), *head.parameters()]
    for parameter, value in zip(parameters, weights):
        parameter.data = torch.tensor(value)
    kind = torch.optim.Adam if model.optimiser == "adam" else torch.optim.SGD
    decayed: dict[str, Any] = {"params": parameters[-2:], "weight_decay": model.weight_decay}
    optimiser = kind([{"params": parameters[:-2]}, decayed], model.learning_rate)
    inputs, targets = torch.tensor(X, dtype=torch.float32)[:, None], torch.tensor(y)
    for order, noise in (epoch for draws in drawn for epoch in zip(*draws)):
        masks = torch.tensor((noise >= int(model.dropout * NOISE_LEVELS)) / (1 - model.dropout), dtype=torch.float32)
        for rows, mask in zip(torch.tensor(order).split(model.batch_size), masks):
            optimiser.zero_grad()
            nn.functional.cross_entropy(head(body(inputs[rows]) * mask.T[: len(rows)]), targets[rows]).backward()
            optimiser.step()
    return head(body(inputs)).softmax(1).detach().numpy()


def jax_seconds(models: list[CNN], X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Train the paper's best model from the first weights of all these models at once, by jit, vmap and scan.

    Gives the seconds, without compilation, and the networks' mean training accuracy. It runs on the cores that the
    process is allowed, so pin the process to one.
    """
    import jax
    import jax.numpy as jnp

    model, all_weights = models[0], [start_of_fit(one, X, y)[0] for one in models]
    n_batches = -(-len(y) // model.batch_size)
    width = n_batches * model.batch_size
    windows = jnp.asarray(np.stack([X[:, :4], X[:, 1:]], axis=1), jnp.float32)
    one_hot = jnp.eye(y.max() + 1)[y]
    real = (np.arange(width) < len(y)).reshape(n_batches, -1)
    shares = jnp.asarray(real / real.sum(axis=1, keepdims=True), jnp.float32)

    def logits(p: Any, x: Any, keep: Any) -> Any:
        pooled = jax.nn.relu(jnp.maximum(x[:, 0] @ p[0], x[:, 1] @ p[0]) + p[1])
        return (jax.nn.relu(pooled @ p[2] + p[3]) * keep) @ p[4] + p[5]

    def loss(p: Any, x: Any, target: Any, share: Any, keep: Any) -> Any:
        return -((jax.nn.log_softmax(logits(p, x, keep)) * target).sum(axis=1) * share).sum()

    def step(state: Any, batch: Any) -> Any:
        p, mean, square, t = state
        x, target, share, noise = batch
        keep = (noise >= int(model.dropout * NOISE_LEVELS)) / (1 - model.dropout)
        gradient = jax.grad(loss)(p, x, target, share, keep)
        gradient[4:] = [g + model.weight_decay * w for g, w in zip(gradient[4:], p[4:])]
        mean = [0.9 * m + 0.1 * g for m, g in zip(mean, gradient)]
        square = [0.999 * s + 0.001 * g * g for s, g in zip(square, gradient)]
        rate = model.learning_rate * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        return ([w - rate * m / (jnp.sqrt(s) + 1e-8) for w, m, s in zip(p, mean, square)], mean, square, t + 1), None

    def epoch(state: Any, draws: Any) -> Any:
        order, noise = draws
        return jax.lax.scan(step, state, (windows[order], one_hot[order], shares, noise))

    # NumPy draws the orders and the noise, as it does for us: JAX's own generators are slower on a processor.
    @jax.jit
    @jax.vmap
    def train(state: Any, orders: Any, noise: Any) -> Any:
        return jax.lax.scan(epoch, state, (orders, noise))[0]

    rng, count, chunk = np.random.default_rng(0), len(all_weights), 10
    start = [np.stack([w.squeeze().T for w in same]) for same in zip(*all_weights)]
    start = [jnp.asarray(part, jnp.float32) for part in start]
    state = (start, [0 * part for part in start], [0 * part for part in start], jnp.ones(count))

    def advance(state: Any) -> Any:
        orders = rng.permuted(np.tile(np.arange(len(y), dtype=np.int32), (count, chunk, 1)), axis=2)
        orders = np.pad(orders, [(0, 0), (0, 0), (0, width - len(y))]).reshape(count, chunk, n_batches, -1)
        noise = rng.bit_generator.random_raw(orders.size * model.n_dense // 4).view(np.uint16)
        return jax.block_until_ready(train(state, orders, noise.reshape(*orders.shape, -1)))

    advance(state)
    began = time.perf_counter()
    for _ in range(model.epochs // chunk):
        state = advance(state)
    seconds = time.perf_counter() - began
    return seconds, float((jax.vmap(lambda p: logits(p, windows, 1.0))(state[0]).argmax(axis=2) == y).mean())
