"""The probability-fusion SVM with KNN pre-selection."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.utils._param_validation import Interval, Options

from dga_core.models.base import normalised
from dga_core.models.svm import PairwiseSVM, Problem

DECADES = (1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3)


class FusionSVM(PairwiseSVM):
    """Pairwise probabilities, each weighted by how likely the sample is to belong to that pair at all.

    equation : the paper's 8 (no weights), 9 (one-versus-rest weights) or 11 (balanced ones).
    preselect : let the nearest neighbours choose two families of classes, and evaluate only their SVMs.
        One fit serves every `equation` and `preselect`, so both can be changed afterwards.
    families : the family of each label; a label not named is a family of its own.
    n_draws : how many balanced one-versus-rest SVMs are averaged for each class (the paper's M).
    The search parameters are those of PairwiseSVM.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **PairwiseSVM._parameter_constraints,
        "equation": [Options(Integral, {8, 9, 11})],
        "preselect": ["boolean"],
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "n_draws": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        equation: int = 11,
        preselect: bool = True,
        families: Mapping[Any, str] | None = None,
        n_neighbors: int = 12,
        n_draws: int = 10,
        C_grid: Sequence[float] = DECADES,
        gamma_grid: Sequence[float] = DECADES,
        cv: int | str = "auto",
        random_state: Any = None,
    ) -> None:
        super().__init__(C_grid, gamma_grid, cv, random_state)
        self.equation = equation
        self.preselect = preselect
        self.families = families
        self.n_neighbors = n_neighbors
        self.n_draws = n_draws

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = self._training_data(X, y)
        self._fit_machines(X, y, groups)
        names = [(self.families or {}).get(label, str(label)) for label in self.classes_]
        self.families_, self.family_of_class_ = np.unique(names, return_inverse=True)
        self.family_of_row_, self.neighbours_ = self.family_of_class_[y], KDTree(X)
        return self

    def _problems(self, y: np.ndarray, rng: np.random.Generator) -> list[Problem]:
        """The pairs; then for each class its plain one-versus-rest SVM and its balanced ones."""
        problems = super()._problems(y, rng)
        for label in range(len(self.classes_)):
            own, rest = np.flatnonzero(y == label), np.flatnonzero(y != label)
            problems.append((np.arange(len(y)), label))
            problems += [(np.r_[own, rng.permutation(rest)[: len(own)]], label) for _ in range(self.n_draws)]
        return problems

    def preselected(self, X: Any) -> np.ndarray:
        """Positions in `families_` of the two commonest families among the neighbours, the commoner first.

        A tie, such as that for second place when all neighbours agree, goes to the nearer family.
        """
        X, families = self._queries(X), range(len(self.families_))
        k = min(self.n_neighbors, self.neighbours_.n)
        near = self.family_of_row_[self.neighbours_.query(X, range(1, k + 1))[1]]
        votes = np.column_stack([(near == family).sum(axis=1) for family in families])
        members = (self.neighbours_.data[self.family_of_row_ == family] for family in families)
        distance = np.column_stack([KDTree(rows).query(X)[0] for rows in members])
        return np.lexsort((distance, -votes))[:, :2]

    def _plans(self, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
        """For each set of queries with the same candidates: its rows, classes, pair SVMs and weight SVMs."""
        all_families = np.tile(np.arange(len(self.families_)), (len(self._queries(X)), 1))
        chosen = np.sort(self.preselected(X)) if self.preselect else all_families
        choice = chosen[:, 0] * len(self.families_) + chosen[:, -1]
        offsets = {8: np.arange(0), 9: np.arange(1), 11: 1 + np.arange(self.n_draws)}[self.equation]
        for number in np.unique(choice):
            rows = np.flatnonzero(choice == number)
            classes = np.flatnonzero(np.isin(self.family_of_class_, chosen[rows[0]]))
            pairs = np.flatnonzero(np.isin(self.pairs_, classes).all(axis=1))
            yield rows, classes, pairs, len(self.pairs_) + classes[:, None] * (1 + self.n_draws) + offsets

    def svms_evaluated(self, X: Any, each_draw: bool = True) -> np.ndarray:
        """How many SVMs each query costs. The paper counts a class's draws as one: `each_draw=False`."""
        counts = np.zeros(len(self._queries(X)), dtype=int)
        for rows, _, pairs, weights in self._plans(X):
            counts[rows] = len(pairs) + (weights if each_draw else weights[:, :1]).size
        return counts

    def predict_proba(self, X: Any) -> np.ndarray:
        """The fused scores over their sum; zero for a class that was not preselected."""
        queries = self._queries(X)
        scores = np.zeros((len(queries), len(self.classes_)))
        for rows, classes, pairs, weights in self._plans(X):
            p = self._probabilities(queries[rows], np.r_[pairs, weights.ravel()])
            r, q = p[:, : len(pairs)], np.ones((len(rows), len(self.classes_)))
            if weights.size:
                q[:, classes] = p[:, len(pairs) :].reshape(len(rows), *weights.shape).mean(axis=2)
            weight = q[:, self.pairs_[pairs]].max(axis=2)
            scores[rows] = self._sum_by_class(r * weight, (1 - r) * weight, self.pairs_[pairs])
        return normalised(scores)
