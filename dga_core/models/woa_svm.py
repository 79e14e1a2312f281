"""A binary tree of boosted RBF SVMs, tuned by a swarm search."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval

from dga_core._utils.folds import Fold, folds
from dga_core.models._fast.kernel import Gram, Machines, rbf, squared_distances
from dga_core.models.base import Classifier, normalised, tuning_rows
from dga_core.models.platt import fit_platt, platt_probability
from dga_core.optimisers import minimise


def split_order(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The classes as the tree splits them off: the most separable first, as a root's errors are final."""
    labels = np.unique(y)
    centres = np.array([X[y == label].mean(axis=0) for label in labels])
    spreads = np.array([np.sqrt(X[y == label].var(axis=0).sum()) for label in labels])
    separation = np.sqrt(squared_distances(centres, centres)) / (spreads[:, None] + spreads + 1e-12)
    np.fill_diagonal(separation, np.inf)
    left, order = list(range(len(labels))), []
    while left:
        order.append(left.pop(separation[np.ix_(left, left)].min(axis=1).argmax()))
    return labels[order]


def boost(gram: Gram, rows: slice, positive: np.ndarray, C: float, n_rounds: int) -> tuple[list, list[float]]:
    """AdaBoost's machines and their votes. It stops at a perfect machine or one no better than chance."""
    if n_rounds == 1:  # A lone machine's vote does not matter, so its training error is not needed.
        return [gram.solve(rows, positive, C)], [1.0]
    machines: list[np.ndarray] = []
    votes: list[float] = []
    weights = np.ones(len(positive))  # Mean 1, not sum 1, which would divide C by the number of rows.
    for _ in range(n_rounds):
        machine = gram.solve(rows, positive, C, weights)
        wrong = (gram.decide(machine, rows) > 0) != positive
        error = weights[wrong].sum() / len(weights)
        if error >= 0.5 - 1e-9:
            return (machines, votes) if machines else ([machine], [1.0])
        machines.append(machine)
        votes.append(0.5 * np.log((1 - error) / max(error, 1e-10)))
        if error == 0:
            break
        weights = weights * np.exp(np.where(wrong, votes[-1], -votes[-1]))
        weights /= weights.mean()
    return machines, votes


@dataclass(frozen=True)
class Tree:
    """Node i tells class order[i] from all later ones. Each machine has a node, a round and a vote."""

    order: np.ndarray
    node: np.ndarray
    round: np.ndarray
    vote: np.ndarray

    def tally(self, values: np.ndarray, n_rounds: float = np.inf) -> np.ndarray:
        """For each node, the vote-weighted sum of its machines' values."""
        nodes = self.node[:, None] == np.arange(len(self.order) - 1)
        return values @ (nodes * (self.vote * (self.round < n_rounds))[:, None])

    def route(self, decisions: np.ndarray, n_rounds: float = np.inf) -> np.ndarray:
        claimed = self.tally(np.where(decisions > 0, 1.0, -1.0), n_rounds) > 0
        return self.order[np.column_stack([claimed, np.ones(len(claimed), dtype=bool)]).argmax(axis=1)]


class TreeRows:
    """Training rows sorted into the tree's order, so that each node trains on one slice of them."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.order = split_order(X, y)
        rows = np.concatenate([np.flatnonzero(y == label) for label in self.order])
        self.X, y = X[rows], y[rows]
        starts = [int((y == label).argmax()) for label in self.order[:-1]]
        self.nodes = [(slice(start, None), y[start:] == y[start]) for start in starts]

    def grow(self, gram: Gram, C: float, n_rounds: int) -> tuple[Tree, list[np.ndarray]]:
        boosted = [boost(gram, rows, positive, C, n_rounds) for rows, positive in self.nodes]
        table = [(node, i, vote) for node, (_, votes) in enumerate(boosted) for i, vote in enumerate(votes)]
        return Tree(self.order, *np.transpose(table)), [machine for found, _ in boosted for machine in found]


def cross_validation(X: np.ndarray, y: np.ndarray, splits: list[Fold]) -> Callable[[float, float, int], float]:
    """The tree's error rate as a function of (C, gamma, rounds). Distances are computed once."""
    parts = []
    for train, test in splits:
        if len(np.unique(y[train])) > 1:
            rows = TreeRows(X[train], y[train])
            parts.append((rows, squared_distances(rows.X, rows.X), squared_distances(X[test], rows.X), y[test]))

    @cache  # Swarms pile up on the edges of their box.
    def error_rate(C: float, gamma: float, n_rounds: int) -> float:
        errors = 0
        for rows, within, across, truth in parts:
            tree, machines = rows.grow(Gram(rows.X, gamma, within), C, n_rounds)
            table = np.transpose(machines)
            errors += (tree.route(rbf(across, gamma) @ table[:-1] + table[-1]) != truth).sum()
        return errors / len(y)

    return error_rate


class BoostedSVMTree(Classifier):
    """One class is split off at each node by AdaBoost over RBF SVMs that all share one (C, gamma).

    optimiser : "woa", "pso", "ga", "ssa" or "random" searches the two ranges on a log scale for the best
        `cv`-fold accuracy without boosting, in n_agents x n_iterations trials. None takes `C` and `gamma`.
    n_rounds : boosting rounds at each node; 1 is a plain SVM tree.
    search_rounds : also search the rounds, from 1 to `n_rounds`, with boosting in each trial.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **{name: [Interval(Real, 0, None, closed="neither")] for name in ("C", "gamma")},
        **{name: [Interval(Integral, 1, None, closed="left")] for name in ("n_rounds", "n_agents", "n_iterations")},
        "cv": [Interval(Integral, 2, None, closed="left")],
    }

    def __init__(
        self,
        optimiser: str | None = "woa",
        C: float = 79.56,
        gamma: float = 0.98,
        C_range: tuple[float, float] = (0.05, 300),
        gamma_range: tuple[float, float] = (0.02, 50),
        n_rounds: int = 10,
        search_rounds: bool = False,
        n_agents: int = 10,
        n_iterations: int = 10,
        cv: int = 3,
        random_state: Any = None,
    ) -> None:
        self.optimiser = optimiser
        self.C = C
        self.gamma = gamma
        self.C_range = C_range
        self.gamma_range = gamma_range
        self.n_rounds = n_rounds
        self.search_rounds = search_rounds
        self.n_agents = n_agents
        self.n_iterations = n_iterations
        self.cv = cv
        self.random_state = random_state

    def _settings(self, position: np.ndarray, n_rounds: int) -> tuple[float, float, int]:
        return 10 ** position[0], 10 ** position[1], round(position[2]) if self.search_rounds else n_rounds

    def fitness(self, X: np.ndarray, y: np.ndarray, groups: Any = None) -> Callable[[float, float, int], float]:
        """The error that `fit` minimises on these rows, as a function of (C, gamma, rounds)."""
        rng = self._rng()
        X, y, groups = tuning_rows(X, y, groups, rng)
        return cross_validation(X, y, folds(y, groups, self.cv, rng))

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = self._training_data(X, y)
        self.C_, self.gamma_, self.n_rounds_ = self.C, self.gamma, self.n_rounds
        if self.optimiser is not None:
            error_rate = self.fitness(X, y, groups)
            bounds = [*np.log10([self.C_range, self.gamma_range]), (1, self.n_rounds)]
            self.search_ = minimise(
                lambda position: error_rate(*self._settings(position, 1)),
                bounds[: 3 if self.search_rounds else 2],
                self.optimiser,
                self.n_agents,
                self.n_iterations,
                self._rng().spawn(1)[0],
            )
            self.C_, self.gamma_, self.n_rounds_ = self._settings(self.search_.best, self.n_rounds)
        rows = TreeRows(X, y)
        gram = Gram(rows.X, self.gamma_)
        self.tree_, machines = rows.grow(gram, self.C_, self.n_rounds_)
        self.machines_ = Machines.of(gram, machines)
        margins = self.tree_.tally(self.machines_.decide(rows.X)).T
        self.sigmoids_ = np.array([fit_platt(m[part], own) for m, (part, own) in zip(margins, rows.nodes)])
        return self

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The answers after 1, 2, ... boosting rounds."""
        queries = self._queries(X)
        decisions = self.machines_.decide(queries)
        for n_rounds in range(1, self.n_rounds_ + 1):
            yield self.classes_[self.tree_.route(decisions, n_rounds)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Platt probabilities multiplied down the tree. The paper has none; its answer is kept on top."""
        queries = self._queries(X)
        decisions = self.machines_.decide(queries)
        stop, certain = platt_probability(self.tree_.tally(decisions), self.sigmoids_), np.ones(len(queries))
        reach = np.column_stack([certain, np.cumprod(1 - stop, axis=1)])
        p = (reach * np.column_stack([stop, certain]))[:, np.argsort(self.tree_.order)]
        p[np.arange(len(p)), self.tree_.route(decisions)] = p.max(axis=1) * (1 + 1e-6)
        return normalised(p)
