"""Five population searches, and `minimise`, which holds them and a user's own optimiser to one budget of trials.

An optimiser is a function `(objective, bounds, budget, rng)`. Ours also take the size of their population; in each,
`X` has a row for each agent and `f` holds the agents' values, which are to be minimised.

The module opens with the whale equations of paper 04. Its text names only eq. 16, so the other numbers follow from
their order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from numbers import Integral
from typing import Any, NoReturn, Self

import numpy as np
from numpy.random import Generator
from sklearn.utils import check_scalar

from dga_core._utils.errors import InputError

Objective = Callable[[np.ndarray], float]
Optimiser = Callable[[Objective, np.ndarray, int, Generator], Any]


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


def _scatter(bounds: np.ndarray, n_agents: int, rng: Generator) -> np.ndarray:
    return rng.uniform(bounds[:, 0], bounds[:, 1], (n_agents, len(bounds)))


def _evaluate(objective: Objective, bounds: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Put stray agents back on the edge of the box, and return all agents with their values."""
    X = np.clip(X, bounds[:, 0], bounds[:, 1])
    return X, np.array([objective(x) for x in X])


def _keep_better(X: np.ndarray, f: np.ndarray, new_X: np.ndarray, new_f: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.where((new_f < f)[:, None], new_X, X), np.minimum(f, new_f)


def whale(objective: Objective, bounds: np.ndarray, budget: int, rng: Generator, n_agents: int = 10) -> None:
    """Whale optimisation (Mirjalili & Lewis, 2016). On a coin toss, each whale approaches a leader or spirals."""
    X, f = _evaluate(objective, bounds, _scatter(bounds, n_agents, rng))
    X_best, f_best = X[f.argmin()], f.min()
    t_max = budget // n_agents - 1
    for t in range(t_max):
        random1, random2, coin, random3 = rng.random((4, len(X), 1))
        A, B = whale_coefficients(t, t_max, random1, random2)
        X_random = np.take_along_axis(X, rng.integers(len(X), size=X.shape), axis=0)  # Anew for each coordinate.
        leader = np.where(np.abs(A) < 1, X_best, X_random)
        moved = np.where(coin < 0.5, approach(X, leader, A, B), spiral(X, X_best, w=2 * random3 - 1))
        X, f = _evaluate(objective, bounds, moved)
        if f.min() < f_best:
            X_best, f_best = X[f.argmin()], f.min()


def particle_swarm(objective: Objective, bounds: np.ndarray, budget: int, rng: Generator, n_agents: int = 10) -> None:
    """Particle swarm optimisation. Each particle is drawn to its own best position and to the best of all."""
    inertia, attraction = 0.7298, 1.4962  # Clerc's constriction constants.
    X, f = _evaluate(objective, bounds, _scatter(bounds, n_agents, rng))
    own_best, own_best_f, velocity = X, f, np.zeros_like(X)
    for _ in range(budget // n_agents - 1):
        random1, random2 = rng.random((2, *X.shape))
        swarm_best = own_best[own_best_f.argmin()]
        velocity = inertia * velocity + attraction * (random1 * (own_best - X) + random2 * (swarm_best - X))
        X, f = _evaluate(objective, bounds, X + velocity)
        own_best, own_best_f = _keep_better(own_best, own_best_f, X, f)


def genetic(objective: Objective, bounds: np.ndarray, budget: int, rng: Generator, n_agents: int = 10) -> None:
    """A genetic algorithm with binary tournaments, blend crossover and Gaussian mutation."""
    X, f = _evaluate(objective, bounds, _scatter(bounds, n_agents, rng))
    t_max = budget // n_agents - 1
    for t in range(t_max):
        one, other = rng.integers(len(X), size=(2, 2, len(X)))
        mothers, fathers = X[np.where(f[one] < f[other], one, other)]
        children = mothers + rng.uniform(-0.5, 1.5, X.shape) * (fathers - mothers)
        mutation = rng.normal(0, 0.1 * (1 - t / t_max), X.shape) * np.ptp(bounds, axis=1)
        mutates = rng.random(X.shape) < 0.2
        children, children_f = _evaluate(objective, bounds, children + mutation * mutates)
        everyone, everyone_f = np.concatenate([X, children]), np.concatenate([f, children_f])
        survivors = np.argsort(everyone_f, kind="stable")[: len(X)]
        X, f = everyone[survivors], everyone_f[survivors]


def sparrow(objective: Objective, bounds: np.ndarray, budget: int, rng: Generator, n_agents: int = 10) -> None:
    """Sparrow search (Xue & Shen, 2020). The best sparrows are producers, the others follow, and a few are scouts.

    To keep the common budget, followers join the leading producer's new position before it is evaluated.
    """
    X, f = _evaluate(objective, bounds, _scatter(bounds, n_agents, rng))
    n, t_max, safety_threshold = n_agents, budget // n_agents - 1, 0.8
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
        X, f = _keep_better(X, f, *_evaluate(objective, bounds, moved))


def random_search(objective: Objective, bounds: np.ndarray, budget: int, rng: Generator, n_agents: int = 10) -> None:
    """The control: the same number of trials, at random positions."""
    for _ in range(budget // n_agents):
        _evaluate(objective, bounds, _scatter(bounds, n_agents, rng))


OPTIMISERS = {"woa": whale, "pso": particle_swarm, "ga": genetic, "ssa": sparrow, "random": random_search}


@dataclass(frozen=True)
class Search:
    """Every trial of a search, in order.

    An iteration is `n_agents` trials. If an optimiser stopped short of its budget, each trial counts as an iteration.
    """

    positions: np.ndarray  # (iteration, agent, dimension)
    values: np.ndarray  # (iteration, agent)

    @property
    def best(self) -> np.ndarray:
        """The first position that gave the lowest value."""
        return self.positions[np.unravel_index(self.values.argmin(), self.values.shape)]

    @property
    def convergence(self) -> np.ndarray:
        """The lowest value so far, after each iteration."""
        return np.minimum.accumulate(self.values.min(axis=1))

    def best_so_far(self, budget: int) -> np.ndarray:
        """The lowest value so far, after each of `budget` trials. It stays level once the optimiser has stopped."""
        lowest = np.minimum.accumulate(self.values.ravel())
        return lowest[np.arange(budget).clip(max=len(lowest) - 1)]


class _BudgetSpent(BaseException):
    """Ends an optimiser from inside its objective. As a BaseException, it passes through `except Exception`."""


class _CountedObjective:
    """What an optimiser calls in place of the function. It records each trial, and allows no more than the budget."""

    def __init__(self, function: Objective, bounds: np.ndarray, budget: int) -> None:
        self.function, self.budget = function, budget
        self.low, self.high = bounds.T
        self.trials: list[tuple[np.ndarray, float]] = []

    def __call__(self, x: Any) -> float:
        if len(self.trials) >= self.budget:
            raise _BudgetSpent(self)
        x = np.asarray(x, dtype=float)
        if x.shape != self.low.shape:
            raise InputError(
                f"The objective takes one point of {len(self.low)} numbers, one for each row of `bounds`; "
                f"the optimiser gave it an array of shape {x.shape}."
            )
        if np.isnan(x).any():
            raise InputError(f"The optimiser's point in trial {len(self.trials) + 1} holds NaN: {x}.")
        x = x.clip(self.low, self.high)
        value = float(self.function(x.copy()))
        value = np.inf if np.isnan(value) else value
        self.trials.append((x, value))
        return value

    # The calls of a copy would go uncounted.
    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise InputError("The objective counts its calls, so it cannot go to another process. Use a single worker.")


def check_optimiser(optimiser: Any) -> None:
    """Refuse anything but the name of one of ours, or a function that takes an optimiser's four arguments."""
    if isinstance(optimiser, str) and optimiser in OPTIMISERS:
        return
    try:
        signature(optimiser).bind("objective", "bounds", "budget", "rng")
    except TypeError:
        raise InputError(
            f"optimiser must be one of {', '.join(map(repr, OPTIMISERS))}, "
            f"or a function of (objective, bounds, budget, rng); got {optimiser!r}."
        ) from None


def minimise(
    function: Objective,
    bounds: Any,
    optimiser: str | Optimiser = "woa",
    n_agents: int = 10,
    n_iterations: int = 10,
    random_state: Any = None,
) -> Search:
    """Search a box for the lowest value of a function, in at most n_agents x n_iterations trials.

    `bounds` has a pair (low, high) for each dimension. `optimiser` is "woa", "pso", "ga", "ssa" or "random", which
    all start from the same positions under one seed, or your own function `(objective, bounds, budget, rng)`. Yours
    calls `objective(x)` until it is done or is stopped at the budget, and what it returns is ignored. A point outside
    the box is moved to its edge, and a value of NaN counts as the worst possible.

    >>> minimise(lambda x: (x[0] - 3) ** 2, [(-10, 10)], "pso", 20, 40, random_state=0).best.round(2)
    array([3.])
    >>> def grid(objective, bounds, budget, rng):
    ...     for x in np.linspace(bounds[:, 0], bounds[:, 1], budget):
    ...         objective(x)
    >>> minimise(lambda x: (x[0] - 3) ** 2, [(1, 100)], grid).best
    array([3.])
    """
    check_optimiser(optimiser)
    check_scalar(n_agents, "n_agents", Integral, min_val=1)
    check_scalar(n_iterations, "n_iterations", Integral, min_val=1)
    box, budget, rng = np.array(bounds, dtype=float), n_agents * n_iterations, np.random.default_rng(random_state)
    if box.shape[1:] != (2,) or not np.isfinite(box).all() or (box[:, 0] > box[:, 1]).any():
        raise InputError(f"bounds must have a finite pair (low, high) for each dimension; got {bounds!r}.")

    objective = _CountedObjective(function, box.copy(), budget)
    try:
        if isinstance(optimiser, str):
            OPTIMISERS[optimiser](objective, box, budget, rng, n_agents)
        else:
            optimiser(objective, box, budget, rng)
    except _BudgetSpent as spent:
        if spent.args[0] is not objective:  # This search is a step of another optimiser, whose budget is spent.
            raise

    if not objective.trials:
        raise InputError("The optimiser never called objective(x), so there is no best point. Its result is not used.")
    positions, values = map(np.array, zip(*objective.trials[:budget]))
    if values.min() == np.inf:
        raise InputError(f"The function gave NaN or infinity at all {len(values)} points that were tried.")
    shape = (n_iterations, n_agents) if len(values) == budget else (len(values), 1)
    return Search(positions.reshape(*shape, -1), values.reshape(shape))
