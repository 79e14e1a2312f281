"""Five population searches on one interface and one budget of n_agents x n_iterations evaluations.

Each is a generator: it is handed the first positions and their values, yields the positions that it
wants tried next, and is sent them back, clipped to the box, with their values.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.random import Generator as Rng

from dga_core._utils.errors import InputError

Moves = Generator[ndarray, tuple[ndarray, ndarray], None]


@dataclass(frozen=True)
class Search:
    positions: ndarray  # (iteration, agent, dimension)
    values: ndarray  # (iteration, agent)

    @property
    def best(self) -> ndarray:
        return self.positions[np.unravel_index(self.values.argmin(), self.values.shape)]

    @property
    def convergence(self) -> ndarray:
        """The lowest value so far, after each iteration."""
        return np.minimum.accumulate(self.values.min(axis=1))


def _better(x: ndarray, f: ndarray, new_x: ndarray, new_f: ndarray) -> tuple[ndarray, ndarray]:
    return np.where((new_f < f)[:, None], new_x, x), np.minimum(f, new_f)


def whale(x: ndarray, f: ndarray, box: ndarray, steps: int, rng: Rng) -> Moves:
    """Mirjalili & Lewis (2016): encircle the best whale, follow a random one, or spiral in."""
    best, lowest = x[f.argmin()], f.min()
    for t in range(steps):
        r1, r2, p, turn = rng.random((4, len(x), 1))
        step, turn = 2 * (1 - t / steps) * (2 * r1 - 1), 2 * turn - 1
        stranger = np.take_along_axis(x, rng.integers(len(x), size=x.shape), axis=0)
        prey = np.where(np.abs(step) < 1, best, stranger)
        spiral = np.abs(best - x) * np.exp(turn) * np.cos(2 * np.pi * turn) + best
        x, f = yield np.where(p < 0.5, prey - step * np.abs(2 * r2 * prey - x), spiral)
        if f.min() < lowest:
            best, lowest = x[f.argmin()], f.min()


def particle_swarm(x: ndarray, f: ndarray, box: ndarray, steps: int, rng: Rng) -> Moves:
    """Global-best particle swarm with Clerc's constriction constants."""
    own, own_f, velocity = x, f, np.zeros_like(x)
    for _ in range(steps):
        r1, r2 = rng.random((2, *x.shape))
        velocity = 0.7298 * velocity + 1.4962 * (r1 * (own - x) + r2 * (own[own_f.argmin()] - x))
        x, f = yield x + velocity
        own, own_f = _better(own, own_f, x, f)


def genetic(x: ndarray, f: ndarray, box: ndarray, steps: int, rng: Rng) -> Moves:
    """Binary tournaments, blend crossover and Gaussian mutation; the best of parents and children survive."""
    for t in range(steps):
        one, other = rng.integers(len(x), size=(2, 2, len(x)))
        mother, father = x[np.where(f[one] < f[other], one, other)]
        children = mother + rng.uniform(-0.5, 1.5, x.shape) * (father - mother)
        mutation = rng.normal(0, 0.1 * (1 - t / steps), x.shape) * (box[1] - box[0])
        children, children_f = yield children + mutation * (rng.random(x.shape) < 0.2)
        survivors = np.argsort(np.r_[f, children_f], kind="stable")[: len(x)]
        x, f = np.r_[x, children][survivors], np.r_[f, children_f][survivors]


def sparrow(x: ndarray, f: ndarray, box: ndarray, steps: int, rng: Rng) -> Moves:
    """Xue & Shen (2020), with 20 % producers, 10 % scouts and a safety threshold of 0.8.

    To keep the common budget, followers join the leading producer's new position before it is evaluated.
    """
    n = len(x)
    rank = np.arange(1, n + 1)[:, None]
    for _ in range(steps):
        order = np.argsort(f, kind="stable")
        x, f = x[order], f[order]
        q, alpha = rng.normal(size=(n, 1)), 1 - rng.random((n, 1))
        producing = x * np.exp(-rank / (alpha * steps)) if rng.random() < 0.8 else x + q
        starving = q * np.exp(np.minimum((x[-1] - x) / rank**2, 50))
        spread = rng.choice([-1, 1], x.shape) * np.abs(x - producing[0])
        following = np.where(rank > n / 2, starving, producing[0] + spread.mean(axis=1, keepdims=True))
        moved = np.where(rank <= max(1, round(0.2 * n)), producing, following)
        for i in rng.choice(n, max(1, round(0.1 * n)), replace=False):
            if f[i] > f[0]:
                moved[i] = x[0] + rng.normal(size=x.shape[1]) * np.abs(x[i] - x[0])
            else:
                moved[i] = x[i] + rng.uniform(-1, 1) * np.abs(x[i] - x[-1]) / (f[i] - f[-1] - 1e-50)
        x, f = _better(x, f, *(yield moved))


def random_search(x: ndarray, f: ndarray, box: ndarray, steps: int, rng: Rng) -> Moves:
    for _ in range(steps):
        yield rng.uniform(box[0], box[1], x.shape)


OPTIMISERS = {"woa": whale, "pso": particle_swarm, "ga": genetic, "ssa": sparrow, "random": random_search}


def minimise(
    function: Callable[[ndarray], float],
    bounds: Any,
    optimiser: str = "woa",
    n_agents: int = 10,
    n_iterations: int = 10,
    random_state: Any = None,
) -> Search:
    """Search a box, given as (low, high) for each dimension. The random start is the first iteration.

    >>> minimise(lambda x: (x[0] - 3) ** 2, [(-10, 10)], "pso", 20, 40, random_state=0).best.round(2)
    array([3.])
    """
    if optimiser not in OPTIMISERS:
        raise InputError(f"Unknown optimiser {optimiser!r}; choose from {', '.join(OPTIMISERS)}.")
    rng, box = np.random.default_rng(random_state), np.transpose(bounds)
    positions = [rng.uniform(box[0], box[1], (n_agents, box.shape[1]))]
    values = [np.array([function(x) for x in positions[0]])]
    moves = OPTIMISERS[optimiser](positions[0], values[0], box, n_iterations - 1, rng)
    for t in range(n_iterations - 1):
        wanted = moves.send((positions[-1], values[-1])) if t else next(moves)
        positions.append(np.clip(wanted, box[0], box[1]))
        values.append(np.array([function(x) for x in positions[-1]]))
    return Search(np.array(positions), np.array(values))
