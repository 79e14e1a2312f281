"""The compiled loop as a stand-in for `TorchTrainer`, and the checks that it trains the network that torch would."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from dga_core.models import torch_training
from dga_core.models.torch_training import TorchTrainer, Training, draw_epochs, outputs, seeded


class NoShortcut(Exception):
    """Why the compiled loop cannot train this network."""


def _matrices(network: Any, gradients: bool = False) -> list[np.ndarray]:
    """Each layer's weights, or their gradients, as (unit, input) with the bias as a last column."""
    pairs = [(layer.weight, layer.bias) for layer in network.paper_layers()]
    if gradients:
        pairs = [(w.grad, b.grad) for w, b in pairs]
    return [torch.column_stack([w.flatten(1), b]).detach().numpy() for w, b in pairs]


class CompiledTrainer:
    """Trains a copy of a `Network`'s weights. `finish` puts them into the network."""

    def __init__(self, network: Any, X: np.ndarray, y: np.ndarray, training: Training) -> None:
        from dga_core.models._fast.cnn_training import CompiledLoop, Settings  # Numba may be missing, or broken.

        settings = Settings(
            by_max=network.pooling == "max",
            dropout=float(network.dropout.p),
            noise_threshold=network.dropout.threshold,
            adam=training.optimiser == "adam",
            adam_constants=torch_training.ADAM_CONSTANTS,
            learning_rate=float(training.learning_rate),
            weight_decay=float(training.weight_decay),
        )
        self.network, self.X = network, X
        self.loop = CompiledLoop(_matrices(network), X, y, training.batch_size, settings)

    def run(self, orders: np.ndarray, noise: np.ndarray) -> np.ndarray:
        self.scores = self.loop.run(orders, noise)
        return self.scores

    def finish(self) -> None:
        """Also compares the two at the trained weights, where an edit may show that did not at the first ones."""
        with torch.no_grad():
            for layer, matrix in zip(self.network.paper_layers(), map(torch.from_numpy, self.loop.weights)):
                layer.weight.copy_(matrix[:, :-1].reshape(layer.weight.shape))
                layer.bias.copy_(matrix[:, -1])
        # In double precision, a row's answer does not depend on the processor or on the rows beside it.
        scores = outputs(self.network.double().eval(), self.X)
        with np.errstate(invalid="ignore"):  # Training may have diverged, which the CNN reports.
            if np.abs(softmax(scores, axis=1) - softmax(self.scores, axis=1)).max() > 1e-3:  # Rounding gives 1e-6.
                raise NoShortcut("the trained network's answers differ from the compiled loop's")


def check_shortcut(
    new_network: Callable[[], Any], X: np.ndarray, y: np.ndarray, training: Training, rng: np.random.Generator
) -> None:
    """Raise NoShortcut unless both loops find the same gradient on one batch, and take the same steps."""
    rows = rng.permutation(len(y))[: training.batch_size]
    training = replace(training, learning_rate=1e-3)  # Long steps would magnify the rounding.
    # Rounding alone can put a sum on either side of a ReLU's corner, so a disagreement must repeat.
    if not any(_loops_agree(new_network, X[rows], y[rows], training, rng) for _ in range(3)):
        raise NoShortcut("its gradient or its step differs from the compiled loop's")


def _loops_agree(
    new_network: Callable[[], Any], X: np.ndarray, y: np.ndarray, training: Training, rng: np.random.Generator
) -> bool:
    with seeded(rng):
        network = new_network()
        known = {theta for layer in network.paper_layers() for theta in layer.parameters(recurse=False)}
        if set(network.parameters()) != known or not all(theta.requires_grad for theta in known):
            raise NoShortcut("its layers are not the paper's")
        with torch.no_grad():
            for theta in network.parameters():  # Weights of zero, such as the first biases, could hide an edit.
                theta += 0.05 * torch.randn_like(theta)
        draws = draw_epochs(rng, 2, len(y), len(y), network.n_dense)
        try:
            first, compiled = _matrices(network), CompiledTrainer(network, X, y, training)
            compiled.run(*draws)
        except Exception as error:
            raise NoShortcut(f"the compiled loop failed with {type(error).__name__}: {str(error)[:200]}") from error
        TorchTrainer(network, X, y, training).run(*draws)
    if any(theta.grad is None for theta in known):
        return False

    def close(ours: np.ndarray, torchs: np.ndarray, tolerance: float) -> bool:
        return bool(np.linalg.norm(ours - torchs) <= tolerance * np.linalg.norm(torchs) + 1e-6)

    gradients = zip(compiled.loop.gradients, _matrices(network, gradients=True))
    weights = zip(compiled.loop.weights, _matrices(network), first)
    same_gradient = all(close(ours, torchs, 1e-4) for ours, torchs in gradients)
    return same_gradient and all(close(ours - start, torchs - start, 0.02) for ours, torchs, start in weights)
