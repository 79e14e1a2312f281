"""A tuned one-versus-one SVM with probabilities: the baseline, and the footing of the fusion SVM."""

from collections.abc import Sequence
from itertools import combinations
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from dga_core._utils.folds import folds
from dga_core.models._fast.kernel import Gram, Machines
from dga_core.models._fast.svm_grid import best_cell
from dga_core.models.base import Classifier, normalised, tuning_rows
from dga_core.models.platt import fit_platt, platt_probability

Problem = tuple[np.ndarray, int]  # The training rows of one binary SVM, and its positive class.
MAX_LEAVE_ONE_OUT_ROWS = 300


class PairwiseSVM(Classifier):
    """Platt-scaled RBF SVMs for every pair of classes, coupled by the formula of Price et al. (1995).

    C_grid, gamma_grid : the values searched; one value each turns the search off.
    cv : a number of folds, "loo" to leave out one group at a time, or "auto" for "loo" up to 300 rows
        and three folds beyond.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "C_grid": ["array-like"],
        "gamma_grid": ["array-like"],
        "cv": [StrOptions({"auto", "loo"}), Interval(Integral, 2, None, closed="left")],
    }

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

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._fit_machines(*self._training_data(X, y), groups)
        return self

    def _fit_machines(self, X: np.ndarray, y: np.ndarray, groups: Any) -> None:
        rng = self._rng()
        self.C_, self.gamma_, self.cv_accuracy_ = self._search(*tuning_rows(X, y, groups, rng), rng)
        self.pairs_ = np.array(list(combinations(range(len(self.classes_)), 2)))
        gram, machines, sigmoids = Gram(X, self.gamma_), [], []
        for rows, positive in self._problems(y, rng):
            machines.append(gram.solve(rows, y[rows] == positive, self.C_))
            sigmoids.append(fit_platt(gram.decide(machines[-1], rows), y[rows] == positive))
        self.machines_, self.sigmoids_ = Machines.of(gram, machines), np.array(sigmoids)

    def _search(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, float, float]:
        if len(self.C_grid) == len(self.gamma_grid) == 1:
            return self.C_grid[0], self.gamma_grid[0], np.nan
        named = {"loo": len(y), "auto": len(y) if len(y) <= MAX_LEAVE_ONE_OUT_ROWS else 3}
        n_folds = named[self.cv] if isinstance(self.cv, str) else self.cv
        return best_cell(X, y, self.C_grid, self.gamma_grid, folds(y, groups, n_folds, rng))

    def _problems(self, y: np.ndarray, rng: np.random.Generator) -> list[Problem]:
        return [(np.flatnonzero((y == first) | (y == second)), first) for first, second in self.pairs_]

    def _probabilities(self, X: np.ndarray, machines: np.ndarray) -> np.ndarray:
        return platt_probability(self.machines_.only(machines).decide(X), self.sigmoids_[machines])

    def _sum_by_class(self, for_first: np.ndarray, for_second: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        one_hot = np.eye(len(self.classes_))
        return for_first @ one_hot[pairs[:, 0]] + for_second @ one_hot[pairs[:, 1]]

    def predict_proba(self, X: Any) -> np.ndarray:
        r = self._probabilities(self._queries(X), np.arange(len(self.pairs_)))
        return normalised(1 / (1 + self._sum_by_class((1 - r) / r, r / (1 - r), self.pairs_)))
