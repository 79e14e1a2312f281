"""Paper 04: a binary tree of boosted RBF SVMs, tuned by whale optimisation.

The functions are the paper's equations. The text names only eqs. 5 and 16, so the other numbers follow from their
order. Eqs. 1-3 are the ordinary SVM with the kernel exp(-g |x - x'|^2), and eqs. 10-16, the moves of the whales, are in
`dga_core.optimisers`. At a node of the tree, a label y and an SVM's answer G are +1 or -1.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import check_scalar

from dga_core._utils.folds import Fold, folds, holdout
from dga_core.models._fast.kernel import EVERY_ROW, BinarySVMs, Gram, rbf, single_precision, squared_distances
from dga_core.models.base import MAX_TUNING_ROWS, Classifier, check_option, normalised, tuning_rows
from dga_core.models.platt import decision_value, fit_platt, platt_probability
from dga_core.models.svm import check_positive
from dga_core.optimisers import Optimiser, check_optimiser, minimise

MAX_CROSS_VALIDATED_ROWS = 500  # Beyond this, a trial has a single split.
MAX_BOOSTED_TRIAL_ROWS, MAX_PLAIN_TRIAL_ROWS = 600, 1200  # The training rows of that split.
MAX_BOOSTED_ROWS = 5000  # The sample that a later round of the final tree learns from.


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
    while True:
        svm, G = train(w)
        e = weighted_error(w, y, G)
        if e >= 0.5 - 1e-9:
            return rounds or [(svm, 1.0)]
        alpha = vote_weight(e)
        rounds.append((svm, alpha))
        if e == 0 or len(rounds) == M:
            return rounds
        w = next_weights(w, alpha, y, G)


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


def _train_svm(
    gram: Gram, positive: np.ndarray, C: float, sampler: np.random.Generator | None, w: np.ndarray
) -> tuple[Any, np.ndarray]:
    """One round: the SVM with its decision values on the node's rows, and its answers G."""
    if sampler is not None and np.ptp(w) == 0:  # The first round sees every row.
        sampler = None
    # A weight multiplies C, so the weights must have mean 1.
    svm = gram.solve(EVERY_ROW, positive, C, single_precision(w * len(w)), sampler, MAX_BOOSTED_ROWS // 2)
    f = gram.decide(svm, EVERY_ROW)
    return (svm, f), sign(f)


class _Tree(NamedTuple):
    alpha: np.ndarray  # (node, round). It is zero for the rounds after boosting has stopped.
    svms: np.ndarray  # A row for each entry of alpha.
    margins: list[np.ndarray]  # For each node, the alpha-weighted sum of the decision values on its training rows.


class _TreeRows:
    """Training rows sorted into the tree's order, so that node i trains on the rows from class order[i] onwards."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.order = split_order(X, y)
        rows = np.concatenate([np.flatnonzero(y == label) for label in self.order])
        self.X, y = X[rows], y[rows]
        starts = [int((y == label).argmax()) for label in self.order[:-1]]
        self.nodes = [(start, sign(y[start:] == y[start])) for start in starts]

    def grow(self, gram: Gram, C: float, M: int, sampler: np.random.Generator | None = None) -> _Tree:
        """Boost every node for up to M rounds. With a `sampler`, the later rounds of a large set see a sample of it."""
        alphas, svms = np.zeros((len(self.nodes), M)), np.zeros((len(self.nodes), M, len(self.X) + 1))
        margins: list[Any] = []
        for node, (start, y) in enumerate(self.nodes):
            rounds = adaboost(partial(_train_svm, gram.from_row(start), y > 0, C, sampler), y, M)
            for m, ((svm, _), alpha) in enumerate(rounds):
                svms[node, m, start:], alphas[node, m] = svm, alpha
            margins.append(sum(alpha * f for (_, f), alpha in rounds))
        return _Tree(alphas, svms.reshape(alphas.size, -1), margins)


class Fitness:
    """The fitness of section 1.3: the boosted tree's error rate on some folds, as a function of (C, g, rounds)."""

    def __init__(self, X: np.ndarray, y: np.ndarray, splits: list[Fold]) -> None:
        self.folds = []
        for train, test in splits:
            if len(test) and len(np.unique(y[train])) > 1:
                rows = _TreeRows(X[train], y[train])
                distances = squared_distances(rows.X, rows.X), squared_distances(rows.X, X[test])
                self.folds.append((rows, *distances, y[test]))
        self.n_test = max(1, sum(len(truth) for *_, truth in self.folds))
        self.known: dict[tuple[float, float, int], float] = {}

    def __call__(self, C: float, gamma: float, n_rounds: int) -> float:
        # Agents that leave the search box are put back on its edge, where they often meet.
        if (C, gamma, n_rounds) not in self.known:
            (self.known[C, gamma, n_rounds],) = self.after_rounds(C, gamma, [n_rounds])
        return self.known[C, gamma, n_rounds]

    def after_rounds(self, C: float, gamma: float, stages: Sequence[int]) -> np.ndarray:
        """The error rate after each of these numbers of rounds, at the cost of the largest."""
        errors = np.zeros(len(stages))
        for rows, within, across, truth in self.folds:
            alpha, svms, _ = rows.grow(Gram(rows.X, gamma, within), C, max(stages))
            support = np.flatnonzero(svms[:, :-1].any(axis=0))
            f = decision_value(rbf(across[support], gamma).T, svms[:, support].T, svms[:, -1])
            G = sign(f).reshape(-1, *alpha.shape)
            for stage, M in enumerate(stages):
                answers = tree_answer(rows.order, boosted_answer(alpha[:, :M], G[:, :, :M]))
                errors[stage] += np.count_nonzero(answers != truth)
        return errors / self.n_test

    def fewest_rounds(self, C: float, gamma: float, most: int) -> int:
        """The fewest rounds whose error rate is within one standard error of the lowest."""
        errors = self.after_rounds(C, gamma, range(1, most + 1))
        lowest = errors.min()
        return 1 + int(np.argmax(errors <= lowest + np.sqrt(lowest * (1 - lowest) / self.n_test)))


class BoostedSVMTree(Classifier):
    """A tree that splits off one class at each node, by AdaBoost over RBF SVMs that all share one C and gamma.

    Large training sets get a cheaper search and sampled boosting rounds; docs/methods.md gives the limits.

    Parameters
    ----------
    optimiser : {"woa", "pso", "ga", "ssa", "random"}, function or None
        The search for the settings with which the boosted tree has the best cross-validated accuracy. For a function
        of your own, see `dga_core.optimisers.minimise`. With None, `C`, `gamma` and `n_rounds` are used as given.
    C, gamma : float
        The penalty and the kernel parameter (the paper's g) when there is no search. The defaults are the paper's.
    C_range, gamma_range : pair of float
        The limits of the search, which works on their logarithms. The defaults are the paper's.
    n_rounds : int
        The boosting rounds at each node. With 1, the model is a plain tree of SVMs.
    search_rounds : bool
        Search the number of rounds too, from 1 to `n_rounds`, as section 1.3 of the paper does.
    n_agents, n_iterations : int
        The search has a budget of n_agents x n_iterations trials.
    cv : int
        The number of folds in a trial. They depend on the seed alone, so every optimiser gets the same.

    Attributes
    ----------
    C_, gamma_, n_rounds_ : float, float and int
        The settings of the final tree.
    search_ : dga_core.optimisers.Search
        Every trial, if there was a search. A position is (log10 C, log10 gamma), and then the rounds if searched.
    order_ : ndarray of shape (n_classes,)
        The classes in the order in which they are split off, as positions in `classes_`.
    alpha_ : ndarray of shape (n_classes - 1, rounds)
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

    def fitness(self, X: np.ndarray, y: np.ndarray, groups: Any = None) -> Fitness:
        """The error rate that `fit` minimises on these rows, as a function of (C, gamma, rounds)."""
        rng = self._rng()
        most_training_rows = MAX_BOOSTED_TRIAL_ROWS if len(y) <= MAX_TUNING_ROWS else MAX_PLAIN_TRIAL_ROWS
        X, y, groups = tuning_rows(X, y, groups, rng, MAX_PLAIN_TRIAL_ROWS + MAX_TUNING_ROWS)
        if len(y) <= MAX_CROSS_VALIDATED_ROWS:
            return Fitness(X, y, folds(y, groups, self.cv, rng))
        return Fitness(X, y, [holdout(y, groups, min(1 - 1 / self.cv, most_training_rows / len(y)), rng)])

    def _search(self, fitness: Fitness, boosted_trials: bool, rng: np.random.Generator) -> tuple[float, float, int]:
        """Set `search_`, and give the best (C, gamma, rounds)."""
        search_rounds = self.search_rounds and self.n_rounds > 1
        bounds = list(np.log10([self.C_range, self.gamma_range]))
        if search_rounds and boosted_trials:
            bounds.append(np.array([1, self.n_rounds]))

        def settings_at(position: np.ndarray) -> tuple[float, float, int]:
            C, gamma = single_precision(10 ** position[:2])
            fixed_rounds = self.n_rounds if boosted_trials else 1
            return C, gamma, round(position[2]) if len(position) > 2 else fixed_rounds

        assert self.optimiser is not None
        budget = self.n_agents, self.n_iterations
        self.search_ = minimise(lambda position: fitness(*settings_at(position)), bounds, self.optimiser, *budget, rng)
        C, gamma, n_rounds = settings_at(self.search_.best)
        if not boosted_trials:
            n_rounds = fitness.fewest_rounds(C, gamma, self.n_rounds) if search_rounds else self.n_rounds
        return C, gamma, n_rounds

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search the settings, and grow the tree. Rows of one of the `groups` stay in one fold."""
        X, y = self._training_data(X, y)
        self.C_, self.gamma_, self.n_rounds_ = self.C, self.gamma, self.n_rounds
        searcher, sampler = self._rng().spawn(2)
        if self.optimiser is not None:
            # What boosting does to a few hundred rows says little about many thousands. There the search spends its
            # time on more rows, and the rounds are chosen after C and g, as in section 2.2.
            boosted_trials = len(y) <= MAX_TUNING_ROWS
            self.C_, self.gamma_, self.n_rounds_ = self._search(self.fitness(X, y, groups), boosted_trials, searcher)
        rows = _TreeRows(X, y)
        gram = Gram(rows.X, self.gamma_)
        self.alpha_, svms, margins = rows.grow(gram, self.C_, self.n_rounds_, sampler)
        self.order_, self.svms_ = rows.order, BinarySVMs.of(gram, svms)
        self.sigmoids_ = np.array([fit_platt(f, labels > 0) for f, (_, labels) in zip(margins, rows.nodes)])
        return self

    def _decision_values(self, queries: np.ndarray) -> np.ndarray:
        return self.svms_.decide(queries).reshape(len(queries), *self.alpha_.shape)

    def svm_answers(self, X: Any) -> np.ndarray:
        """Every SVM's answer G, which is +1 or -1, by (sample, node, round)."""
        return sign(self._decision_values(self._queries(X)))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The predictions after 1, 2, ... boosting rounds, up to `n_rounds_`."""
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
