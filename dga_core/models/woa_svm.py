"""Paper 04: a binary tree of boosted RBF SVMs, tuned by whale optimisation.

The functions are the paper's equations. The text names only eqs. 5 and 16, so the other numbers follow from their
order. Eqs. 1-3 are the ordinary SVM with the kernel exp(-g |x - x'|^2), and eqs. 10-16, the moves of the whales, are in
`dga_core.optimisers`. At a node of the tree, a label y and an SVM's answer G are +1 or -1.
"""

from collections.abc import Callable, Iterator
from functools import cache
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar

from dga_core._utils.folds import Fold, folds, holdout
from dga_core.models._fast.kernel import BinarySVMs, Gram, rbf, single_precision, squared_distances
from dga_core.models.base import Classifier, check_option, normalised, tuning_rows
from dga_core.models.platt import decision_value, fit_platt, platt_probability
from dga_core.models.svm import check_positive
from dga_core.optimisers import Optimiser, check_optimiser, minimise

MAX_CROSS_VALIDATED_ROWS = 500
MAX_TRIAL_ROWS = 600
MAX_BOOSTED_ROWS = 5000


def initial_weights(N: int) -> np.ndarray:
    """Eq. 4: all N training rows start with the same weight."""
    return np.full(N, 1 / N)


def weighted_error(w: np.ndarray, y: np.ndarray, G: np.ndarray) -> float:
    """Eq. 5: the error e of a round is the weight of the rows that its SVM gets wrong.

    >>> weighted_error(initial_weights(4), np.array([1, 1, -1, -1]), np.array([1, -1, -1, -1]))
    0.25
    """
    return float(w @ (y != G))


def vote_weight(e: float) -> float:
    """Eq. 6: the weight alpha of a round's vote. It is zero at chance, and large but finite for a perfect SVM.

    >>> round(vote_weight(0.25), 2)
    0.55
    """
    return float(0.5 * np.log((1 - e) / max(e, 1e-10)))


def next_weights(w: np.ndarray, alpha: float, y: np.ndarray, G: np.ndarray) -> np.ndarray:
    """Eqs. 7 and 8: rows that were missed gain weight, and dividing by Z brings the sum back to 1.

    >>> y, G = np.array([1, 1, -1, -1]), np.array([1, -1, -1, -1])
    >>> next_weights(initial_weights(4), vote_weight(0.25), y, G).round(2).tolist()
    [0.17, 0.5, 0.17, 0.17]
    """
    unscaled = w * np.exp(-alpha * y * G)
    Z = unscaled.sum()
    return unscaled / Z


def boosted_answer(alpha: np.ndarray, G: np.ndarray) -> np.ndarray:
    """Eq. 9: the sign of the weighted vote of all rounds, which run along the last axis.

    >>> int(boosted_answer(np.array([0.9, 0.3, 0.4]), np.array([1, -1, -1])))
    1
    """
    return sign((alpha * G).sum(axis=-1))


def sign(f: np.ndarray) -> np.ndarray:
    """+1 where f is positive, and otherwise -1."""
    return np.where(f > 0, 1, -1)


def adaboost(train: Callable[[np.ndarray], tuple[Any, np.ndarray]], y: np.ndarray, M: int) -> list[tuple[Any, float]]:
    """Section 1.2: up to M rounds of boosting, which gives each round's SVM with its alpha.

    `train` takes the weights of the rows, and returns an SVM with its answers on those rows. Boosting stops early at a
    perfect SVM, or at one that is no better than chance.
    """
    w = initial_weights(len(y))
    rounds: list[tuple[Any, float]] = []
    for _ in range(M):
        svm, G = train(w)
        e = weighted_error(w, y, G)
        if e >= 0.5 - 1e-9:
            return rounds or [(svm, 1.0)]
        alpha = vote_weight(e)
        rounds.append((svm, alpha))
        if e == 0:
            break
        w = next_weights(w, alpha, y, G)
    return rounds


def split_order(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Section 1.1: the order in which the tree splits off the classes. The paper does not define it.

    The class whose centre lies farthest from the others, relative to their spreads, goes first, because an error
    near the root cannot be undone.
    """
    labels = np.unique(y)
    centres = np.array([X[y == label].mean(axis=0) for label in labels])
    spreads = np.array([np.sqrt(X[y == label].var(axis=0).sum()) for label in labels])
    separation = np.sqrt(squared_distances(centres, centres)) / (spreads[:, None] + spreads + 1e-12)
    np.fill_diagonal(separation, np.inf)
    left, order = list(range(len(labels))), []
    while left:
        order.append(left.pop(separation[np.ix_(left, left)].min(axis=1).argmax()))
    return labels[order]


def tree_answer(order: np.ndarray, node_answers: np.ndarray) -> np.ndarray:
    """Section 1.1: the class of the first node that answers +1, or the last class if none does.

    >>> tree_answer(np.array(["N", "PD", "T3"]), np.array([[-1, 1], [-1, -1]])).tolist()
    ['PD', 'T3']
    """
    return order[np.column_stack([node_answers, np.ones(len(node_answers))]).argmax(axis=1)]


class _TreeRows:
    """Training rows sorted into the tree's order, so that node i trains on the rows from class order[i] onwards."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.order = split_order(X, y)
        rows = np.concatenate([np.flatnonzero(y == label) for label in self.order])
        self.X, y = X[rows], y[rows]
        starts = [int((y == label).argmax()) for label in self.order[:-1]]
        self.nodes = [(slice(start, None), y[start:] == y[start]) for start in starts]

    def grow(
        self, gram: Gram, C: float, M: int, sampler: np.random.Generator | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Boost every node. Returns alpha by (node, round), and the SVMs in that order; unused rounds are zero."""
        alphas, svms = np.zeros((len(self.nodes), M)), np.zeros((len(self.nodes), M, len(self.X) + 1))
        for node, (rows, positive) in enumerate(self.nodes):

            def train(w: np.ndarray, rows: slice = rows, positive: np.ndarray = positive) -> tuple[Any, np.ndarray]:
                # A weight multiplies C, so the weights must have mean 1. The first round always sees every row.
                weights, its_sampler = single_precision(w * len(w)), sampler if np.ptp(w) else None
                svm = gram.solve(rows, positive, C, weights, its_sampler, MAX_BOOSTED_ROWS // 2)
                return svm, sign(gram.decide(svm, rows))

            for m, (svm, alpha) in enumerate(adaboost(train, sign(positive), M)):
                svms[node, m], alphas[node, m] = svm, alpha
        return alphas, svms.reshape(alphas.size, -1)


def cross_validation(X: np.ndarray, y: np.ndarray, splits: list[Fold]) -> Callable[[float, float, int], float]:
    """The fitness of section 1.3: the boosted tree's error rate on these folds, as a function of (C, g, rounds)."""
    parts = []
    for train, test in splits:
        if len(test) and len(np.unique(y[train])) > 1:
            rows = _TreeRows(X[train], y[train])
            parts.append((rows, squared_distances(rows.X, rows.X), squared_distances(X[test], rows.X), y[test]))

    @cache  # Agents that leave the search box are put back on its edge, where they often meet.
    def error_rate(C: float, gamma: float, n_rounds: int) -> float:
        errors = 0
        for rows, within, across, truth in parts:
            alpha, svms = rows.grow(Gram(rows.X, gamma, within), C, n_rounds)
            f = decision_value(rbf(across, gamma), svms[:, :-1].T, svms[:, -1]).reshape(-1, *alpha.shape)
            errors += (tree_answer(rows.order, boosted_answer(alpha, sign(f))) != truth).sum()
        return errors / max(1, sum(len(truth) for *_, truth in parts))

    return error_rate


class BoostedSVMTree(Classifier):
    """A tree that splits off one class at each node, by AdaBoost over RBF SVMs that all share one C and gamma.

    Beyond 3,000 training rows, each round after the first learns from a weighted sample of about 1,000 rows.

    Parameters
    ----------
    optimiser : {"woa", "pso", "ga", "ssa", "random"} or None, default "woa"
        The search for the settings with which the boosted tree has the best cross-validated accuracy. With None there
        is no search, and `C`, `gamma` and `n_rounds` are used as given.
    C, gamma : float, default 79.56 and 0.98
        The penalty and the kernel parameter (the paper's g) when there is no search. The defaults are the paper's.
    C_range, gamma_range : pair of float
        The limits of the search, which works on their logarithms. The defaults are the paper's.
    n_rounds : int, default 10
        The boosting rounds at each node. With 1, the model is a plain tree of SVMs.
    search_rounds : bool, default True
        Search the number of rounds too, from 1 to `n_rounds`, as section 1.3 of the paper does.
    n_agents, n_iterations : int, default 10
        The search makes n_agents x n_iterations trials.
    cv : int, default 3
        The number of folds in a trial. The search trains thousands of SVMs, so beyond 500 rows a trial has a single
        split, which trains on at most 600 rows and tests on the others. The final tree is trained on all rows.
    random_state : int, optional
        The seed of the folds and of the search.

    Attributes
    ----------
    C_, gamma_, n_rounds_ : float, float and int
        The settings of the final tree.
    search_ : dga_core.optimisers.Search
        Every trial, if there was a search. A position is (log10 C, log10 gamma), and then the rounds if searched.
    order_ : ndarray of shape (n_classes,)
        The classes in the order in which they are split off, as positions in `classes_`.
    alpha_ : ndarray of shape (n_classes - 1, n_rounds_)
        The weight of each round's vote at each node. It is zero after boosting has stopped.

    Examples
    --------
    >>> X, y = [[0], [0.1], [1], [1.1], [5], [5.1]], ["N", "N", "D1", "D1", "T3", "T3"]
    >>> model = BoostedSVMTree(optimiser=None).fit(X, y)
    >>> str(model.classes_[model.order_[0]]), model.predict([[0.9]]).tolist()
    ('T3', ['D1'])
    """

    def __init__(
        self,
        optimiser: str | Optimiser | None = "woa",
        C: float = 79.56,
        gamma: float = 0.98,
        C_range: tuple[float, float] = (0.05, 300),
        gamma_range: tuple[float, float] = (0.02, 50),
        n_rounds: int = 10,
        search_rounds: bool = True,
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

    def _check_settings(self) -> None:
        if self.optimiser is not None:
            check_optimiser(self.optimiser)
        check_option(self.search_rounds, "search_rounds", (True, False))
        for name in ("C", "gamma"):
            check_positive([getattr(self, name)], name)
            limits = getattr(self, f"{name}_range")
            check_positive(limits, f"{name}_range")
            if len(limits) != 2 or limits[0] > limits[1]:
                raise ValueError(f"{name}_range must be (lowest, highest); got {limits!r}.")
        for name, least in {"n_rounds": 1, "n_agents": 1, "n_iterations": 1, "cv": 2}.items():
            check_scalar(getattr(self, name), name, Integral, min_val=least)

    def fitness(self, X: np.ndarray, y: np.ndarray, groups: Any = None) -> Callable[[float, float, int], float]:
        """The error rate that `fit` minimises on these rows, as a function of (C, gamma, rounds)."""
        rng = self._rng()
        X, y, groups = tuning_rows(X, y, groups, rng)
        if len(y) <= MAX_CROSS_VALIDATED_ROWS:
            return cross_validation(X, y, folds(y, groups, self.cv, rng))
        training_share = min(1 - 1 / self.cv, MAX_TRIAL_ROWS / len(y))
        return cross_validation(X, y, [holdout(y, groups, training_share, rng)])

    def _settings_at(self, position: np.ndarray) -> tuple[float, float, int]:
        C, gamma = single_precision(10 ** position[:2])
        return C, gamma, round(position[2]) if len(position) > 2 else self.n_rounds

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search the settings, and grow the tree. Rows of one of the `groups` stay in one fold."""
        X, y = self._training_data(X, y)
        self.C_, self.gamma_, self.n_rounds_ = self.C, self.gamma, self.n_rounds
        searcher, sampler = self._rng().spawn(2)
        if self.optimiser is not None:
            error_rate = self.fitness(X, y, groups)
            bounds = list(np.log10([self.C_range, self.gamma_range]))
            if self.search_rounds and self.n_rounds > 1:
                bounds.append(np.array([1, self.n_rounds]))
            self.search_ = minimise(
                lambda position: error_rate(*self._settings_at(position)),
                bounds,
                self.optimiser,
                self.n_agents,
                self.n_iterations,
                searcher,
            )
            self.C_, self.gamma_, self.n_rounds_ = self._settings_at(self.search_.best)
        rows = _TreeRows(X, y)
        gram = Gram(rows.X, self.gamma_)
        self.alpha_, svms = rows.grow(gram, self.C_, self.n_rounds_, sampler)
        self.order_, self.svms_ = rows.order, BinarySVMs.of(gram, svms)
        margins = (self.alpha_ * self._decision_values(rows.X)).sum(axis=2).T
        self.sigmoids_ = np.array([fit_platt(f[part], positive) for f, (part, positive) in zip(margins, rows.nodes)])
        return self

    def _decision_values(self, queries: np.ndarray) -> np.ndarray:
        return self.svms_.decide(queries).reshape(len(queries), *self.alpha_.shape)

    def svm_answers(self, X: Any) -> np.ndarray:
        """Every SVM's answer G, which is +1 or -1.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes - 1, n_rounds_)
            The second axis is the node of the tree.
        """
        return sign(self._decision_values(self._queries(X)))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The predictions after 1, 2, ... boosting rounds.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)

        Yields
        ------
        ndarray of shape (n_samples,)
            The labels, once for each of the `n_rounds_` rounds.
        """
        G = self.svm_answers(X)
        for M in range(1, self.n_rounds_ + 1):
            yield self.classes_[tree_answer(self.order_, boosted_answer(self.alpha_[:, :M], G[:, :, :M]))]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Platt probabilities, multiplied down the tree. The paper defines none, so its answer is kept on top."""
        f = self._decision_values(self._queries(X))
        stops, certain = platt_probability((self.alpha_ * f).sum(axis=2), self.sigmoids_), np.ones(len(f))
        reaches = np.column_stack([certain, np.cumprod(1 - stops, axis=1)])
        p = (reaches * np.column_stack([stops, certain]))[:, np.argsort(self.order_)]
        answer = tree_answer(self.order_, boosted_answer(self.alpha_, sign(f)))
        p[np.arange(len(p)), answer] = p.max(axis=1) * (1 + 1e-6)
        return normalised(p)
