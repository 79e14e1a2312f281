"""A tuned one-versus-one SVM with probabilities. It is a baseline, and the SVM of paper 01 is built on it."""

from collections.abc import Sequence
from itertools import combinations
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import check_scalar

from dga_core._utils.folds import folds
from dga_core.models._fast.kernel import BinarySVMs, Gram
from dga_core.models._fast.svm_grid import best_cell
from dga_core.models.base import Classifier, check_option, in_blocks, normalised, tuning_rows
from dga_core.models.platt import fit_platt, platt_probability

MAX_LEAVE_ONE_OUT_ROWS = 300


def pairwise_matrix(r: np.ndarray, K: int) -> np.ndarray:
    """Eq. 7 of paper 01: each sample's K x K matrix G, in which r_ij + r_ji = 1 and the diagonal is zero.

    r_ij is the probability of class i, given that the sample is of class i or j. `r` has a column for each pair i < j.

    >>> pairwise_matrix(np.array([[0.75]]), 2).tolist()
    [[[0.0, 0.75], [0.25, 0.0]]]
    """
    i, j = np.triu_indices(K, 1)
    G = np.zeros((len(r), K, K))
    G[:, i, j], G[:, j, i] = r, 1 - r
    return G


def coupled(G: np.ndarray) -> np.ndarray:
    """Class probabilities from pairwise ones, by Price et al. (1995): 1 / p_i = 1 + Σ_j r_ji / r_ij.

    >>> coupled(pairwise_matrix(np.array([[0.75]]), 2)).round(2).tolist()
    [[0.75, 0.25]]
    """
    odds_against = G.swapaxes(1, 2) / (G + np.eye(G.shape[1]))  # The identity only avoids 0 / 0 on the diagonal.
    return normalised(1 / (1 + odds_against.sum(axis=2)))


class Problem(NamedTuple):
    """What one binary SVM is trained on."""

    rows: np.ndarray
    positive_class: int
    may_sample: bool = False  # Whether a very large problem may be solved on a sample of its rows.


def check_positive(values: Any, name: str) -> None:
    """Raise an error unless `values` is a list of one or more positive numbers."""
    if np.ndim(values) != 1 or not len(values):
        raise ValueError(f"{name} must be a list of positive numbers; got {values!r}.")
    for value in values:
        if not 0 < check_scalar(value, name, Real) < np.inf:
            raise ValueError(f"{name} must be positive and finite; got {value!r}.")


class PairwiseSVM(Classifier):
    """A Platt-scaled RBF SVM for every pair of classes, with their probabilities coupled.

    Parameters
    ----------
    C_grid, gamma_grid : sequence of float
        The penalties and kernel parameters to search. One value in each turns the search off.
    cv : int, "loo" or "auto", default 5
        The number of folds of the search. "loo" leaves out one group at a time. "auto" does so up to 300 rows, and
        takes three folds beyond that.
    random_state : int, optional
        The seed of the folds.

    Attributes
    ----------
    C_, gamma_ : float
        The best cell of the grid.
    cv_accuracy_ : float
        Its cross-validated accuracy, between 0 and 1; NaN if there was no search.
    pairs_ : ndarray of shape (n_pairs, 2)
        The two classes of each pairwise SVM, as positions in `classes_`.
    sigmoids_ : ndarray of shape (n_svms, 2)
        Platt's A and B for each SVM.
    n_rows_ : ndarray of shape (n_svms,)
        The number of training rows in each SVM's problem.

    Examples
    --------
    >>> model = PairwiseSVM(C_grid=[10], gamma_grid=[1]).fit([[0], [0.1], [1], [1.1]], ["N", "N", "T3", "T3"])
    >>> model.predict([[0.9]]).tolist()
    ['T3']
    """

    def __init__(
        self,
        C_grid: Sequence[float] = (0.3, 1, 3, 10, 30, 100, 300),
        gamma_grid: Sequence[float] = (0.3, 1, 3, 10, 30, 100),
        cv: int | str = 5,
        random_state: Any = None,
    ) -> None:
        self.C_grid = C_grid
        self.gamma_grid = gamma_grid
        self.cv = cv
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_positive(self.C_grid, "C_grid")
        check_positive(self.gamma_grid, "gamma_grid")
        if isinstance(self.cv, str):
            check_option(self.cv, "cv", ("auto", "loo"))
        else:
            check_scalar(self.cv, "cv", Integral, min_val=2)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search the grid, and train the SVMs. Rows of one of the `groups` stay in one fold."""
        self._fit_svms(*self._training_data(X, y), groups)
        return self

    def _fit_svms(self, X: np.ndarray, y: np.ndarray, groups: Any) -> None:
        rng = self._rng()
        self.C_, self.gamma_, self.cv_accuracy_ = self._search(*tuning_rows(X, y, groups, rng), rng)
        self.pairs_ = np.array(list(combinations(range(len(self.classes_)), 2)))
        gram, svms, sigmoids = Gram(X, self.gamma_), [], []
        problems = self._problems(y, rng)
        self.n_rows_ = np.array([len(problem.rows) for problem in problems])
        for rows, positive_class, may_sample in problems:
            positive = y[rows] == positive_class
            svms.append(gram.solve(rows, positive, self.C_, sampler=rng if may_sample else None))
            sigmoids.append(fit_platt(gram.decide(svms[-1], rows), positive))
        self.svms_, self.sigmoids_ = BinarySVMs.of(gram, svms), np.array(sigmoids)

    def _search(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, float, float]:
        if len(self.C_grid) == len(self.gamma_grid) == 1:
            return self.C_grid[0], self.gamma_grid[0], np.nan
        named = {"loo": len(y), "auto": len(y) if len(y) <= MAX_LEAVE_ONE_OUT_ROWS else 3}
        n_folds = named[self.cv] if isinstance(self.cv, str) else self.cv
        return best_cell(X, y, self.C_grid, self.gamma_grid, folds(y, groups, n_folds, rng))

    def _problems(self, y: np.ndarray, rng: np.random.Generator) -> list[Problem]:
        return [Problem(np.flatnonzero((y == i) | (y == j)), i) for i, j in self.pairs_]

    def _probabilities(self, X: np.ndarray, svms: np.ndarray) -> np.ndarray:
        """Eqs. 1 and 2 for the SVMs with these numbers. No other SVM is evaluated."""
        return platt_probability(self.svms_.only(svms).decide(X), self.sigmoids_[svms])

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`."""
        queries, K = self._queries(X), len(self.classes_)
        r = self._probabilities(queries, np.arange(len(self.pairs_)))
        return in_blocks(lambda block: coupled(pairwise_matrix(block, K)), r, K**2)
