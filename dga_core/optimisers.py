"""Five population searches with one interface and one budget: n_agents x n_iterations trials.

The module opens with the whale equations of paper 04. Its text names only eq. 16, so the other numbers follow from
their order. In every search, `X` has a row for each agent and `f` holds the agents' values, which are to be minimised.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from dga_core._utils.errors import InputError


def whale_coefficients(t: int, t_max: int, random1: Any, random2: Any) -> tuple[Any, Any]:
    """Eqs. 12 and 13: A and B, from two random numbers between 0 and 1. A shrinks to zero as t reaches t_max.

    >>> whale_coefficients(5, 10, 1.0, 0.25)
    (1.0, 0.5)
    """
    a = 2 * (1 - t / t_max)
    return a * (2 * random1 - 1), 2 * random2


def approach(X: Any, leader: Any, A: Any, B: Any) -> Any:
    """Eqs. 10-11 (foraging) if the leader is a random whale, and eqs. 14-15 (encircling) if it is the best position.

    >>> float(approach(X=1.0, leader=3.0, A=0.5, B=1.0))
    2.0
    """
    D = np.abs(B * leader - X)
    return leader - A * D


def spiral(X: Any, X_best: Any, w: Any, k: float = 1) -> Any:
    """Eq. 16: a point on a spiral round the best position. It is nearest for w = -1 and farthest for w = 1.

    >>> spiral(X=1.0, X_best=3.0, w=np.array([-1, 1])).round(2).tolist()
    [3.74, 8.44]
    """
    return np.abs(X_best - X) * np.exp(k * w) * np.cos(2 * np.pi * w) + X_best


@dataclass(frozen=True)
class Search:
    """Every trial of a search.

    Attributes
    ----------
    positions : ndarray of shape (n_iterations, n_agents, n_dimensions)
    values : ndarray of shape (n_iterations, n_agents)
    """

    positions: np.ndarray
    values: np.ndarray

    @property
    def best(self) -> np.ndarray:
        """The first position that gave the lowest value."""
        return self.positions[np.unravel_index(self.values.argmin(), self.values.shape)]

    @property
    def convergence(self) -> np.ndarray:
        """The lowest value so far, after each iteration."""
        return np.minimum.accumulate(self.values.min(axis=1))


class Trials:
    """The function to be minimised, with its box and a record of all that has been tried."""

    def __init__(self, function: Callable[[np.ndarray], float], bounds: Any) -> None:
        self.function = function
        self.low, self.high = np.transpose(bounds)
        self.positions: list[np.ndarray] = []
        self.values: list[np.ndarray] = []

    def evaluate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Put stray agents back on the edge of the box, and return all agents with their values."""
        self.positions.append(np.clip(X, self.low, self.high))
        self.values.append(np.array([self.function(x) for x in self.positions[-1]]))
        return self.positions[-1], self.values[-1]


def _keep_better(X: np.ndarray, f: np.ndarray, new_X: np.ndarray, new_f: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.where((new_f < f)[:, None], new_X, X), np.minimum(f, new_f)


def whale(X: np.ndarray, f: np.ndarray, trials: Trials, t_max: int, rng: Generator) -> None:
    """Whale optimisation (Mirjalili & Lewis, 2016). On a coin toss, each whale approaches a leader or spirals."""
    X_best, f_best = X[f.argmin()], f.min()
    for t in range(t_max):
        random1, random2, coin, random3 = rng.random((4, len(X), 1))
        A, B = whale_coefficients(t, t_max, random1, random2)
        X_random = np.take_along_axis(X, rng.integers(len(X), size=X.shape), axis=0)  # Anew for each coordinate.
        leader = np.where(np.abs(A) < 1, X_best, X_random)
        X, f = trials.evaluate(np.where(coin < 0.5, approach(X, leader, A, B), spiral(X, X_best, w=2 * random3 - 1)))
        if f.min() < f_best:
            X_best, f_best = X[f.argmin()], f.min()


def particle_swarm(X: np.ndarray, f: np.ndarray, trials: Trials, t_max: int, rng: Generator) -> None:
    """Particle swarm optimisation. Each particle is drawn to its own best position and to the best of all."""
    inertia, attraction = 0.7298, 1.4962  # Clerc's constriction constants.
    own_best, own_best_f, velocity = X, f, np.zeros_like(X)
    for _ in range(t_max):
        random1, random2 = rng.random((2, *X.shape))
        swarm_best = own_best[own_best_f.argmin()]
        velocity = inertia * velocity + attraction * (random1 * (own_best - X) + random2 * (swarm_best - X))
        X, f = trials.evaluate(X + velocity)
        own_best, own_best_f = _keep_better(own_best, own_best_f, X, f)


def genetic(X: np.ndarray, f: np.ndarray, trials: Trials, t_max: int, rng: Generator) -> None:
    """A genetic algorithm with binary tournaments, blend crossover and Gaussian mutation."""
    for t in range(t_max):
        one, other = rng.integers(len(X), size=(2, 2, len(X)))
        mothers, fathers = X[np.where(f[one] < f[other], one, other)]
        children = mothers + rng.uniform(-0.5, 1.5, X.shape) * (fathers - mothers)
        mutation = rng.normal(0, 0.1 * (1 - t / t_max), X.shape) * (trials.high - trials.low)
        mutates = rng.random(X.shape) < 0.2
        children, children_f = trials.evaluate(children + mutation * mutates)
        everyone, everyone_f = np.concatenate([X, children]), np.concatenate([f, children_f])
        survivors = np.argsort(everyone_f, kind="stable")[: len(X)]
        X, f = everyone[survivors], everyone_f[survivors]


def sparrow(X: np.ndarray, f: np.ndarray, trials: Trials, t_max: int, rng: Generator) -> None:
    """Sparrow search (Xue & Shen, 2020). The best sparrows are producers, the others follow, and a few are scouts.

    To keep the common budget, followers join the leading producer's new position before it is evaluated.
    """
    n, safety_threshold = len(X), 0.8
    n_producers, n_scouts = max(1, round(0.2 * n)), max(1, round(0.1 * n))
    rank = np.arange(1, n + 1)[:, None]
    for _ in range(t_max):
        best_first = np.argsort(f, kind="stable")
        X, f = X[best_first], f[best_first]
        Q, alpha = rng.normal(size=(n, 1)), 1 - rng.random((n, 1))
        as_producer = X * np.exp(-rank / (alpha * t_max)) if rng.random() < safety_threshold else X + Q

        # The better half of the flock joins the leading producer, and the worse half flies elsewhere.
        offset = rng.choice([-1, 1], X.shape) * np.abs(X - as_producer[0])
        joining = as_producer[0] + offset.mean(axis=1, keepdims=True)
        leaving = Q * np.exp(np.minimum((X[-1] - X) / rank**2, 50))
        moved = np.where(rank <= n_producers, as_producer, np.where(rank > n / 2, leaving, joining))

        for i in rng.choice(n, n_scouts, replace=False):
            if f[i] > f[0]:  # A scout at the edge of the flock moves towards the best sparrow.
                moved[i] = X[0] + rng.normal(size=X.shape[1]) * np.abs(X[i] - X[0])
            else:
                moved[i] = X[i] + rng.uniform(-1, 1) * np.abs(X[i] - X[-1]) / (f[i] - f[-1] - 1e-50)
        X, f = _keep_better(X, f, *trials.evaluate(moved))


def random_search(X: np.ndarray, f: np.ndarray, trials: Trials, t_max: int, rng: Generator) -> None:
    """The control: the same number of trials, at random positions."""
    for _ in range(t_max):
        trials.evaluate(rng.uniform(trials.low, trials.high, X.shape))


OPTIMISERS = {"woa": whale, "pso": particle_swarm, "ga": genetic, "ssa": sparrow, "random": random_search}


def minimise(
    function: Callable[[np.ndarray], float],
    bounds: Any,
    optimiser: str = "woa",
    n_agents: int = 10,
    n_iterations: int = 10,
    random_state: Any = None,
) -> Search:
    """Search a box for the lowest value of a function.

    Parameters
    ----------
    function : callable
        Takes a position, which is an array with one entry for each dimension, and returns a number.
    bounds : sequence of (low, high)
        The box, with one pair for each dimension.
    optimiser : {"woa", "pso", "ga", "ssa", "random"}, default "woa"
    n_agents, n_iterations : int, default 10
        The function is called n_agents x n_iterations times. The random start is the first iteration.
    random_state : int or Generator, optional
        With the same seed, all optimisers start from the same positions.

    Returns
    -------
    Search

    Examples
    --------
    >>> minimise(lambda x: (x[0] - 3) ** 2, [(-10, 10)], "pso", 20, 40, random_state=0).best.round(2)
    array([3.])
    """
    if optimiser not in OPTIMISERS:
        raise InputError(f"Unknown optimiser {optimiser!r}; choose from {', '.join(OPTIMISERS)}.")
    rng, trials = np.random.default_rng(random_state), Trials(function, bounds)
    X, f = trials.evaluate(rng.uniform(trials.low, trials.high, (n_agents, len(trials.low))))
    OPTIMISERS[optimiser](X, f, trials, n_iterations - 1, rng)
    return Search(np.array(trials.positions), np.array(trials.values))
