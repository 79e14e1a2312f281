"""Paper 01: pairwise SVM probabilities, weighted by one-versus-rest SVMs, after a pre-selection by KNN.

The functions are the paper's equations, with its numbers. The first axis of their arrays is the sample. Eqs. 1-5, which
turn one SVM's output into a probability, are in `platt.py`. Eq. 7 is `svm.pairwise_matrix`, which the baseline SVM
shares, and eq. 13, the scaling, is done by `GasFeatures`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.utils import check_scalar

from dga_core.models.base import check_option, in_blocks, normalised
from dga_core.models.svm import PairwiseSVM, Problem, pairwise_matrix

DECADES = (1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3)


def one_versus_one_score(G: np.ndarray) -> np.ndarray:
    """Eq. 8: the score of class i is the sum of its pairwise probabilities r_ij.

    >>> G = pairwise_matrix(np.array([[0.8, 0.6, 0.3]]), 3)
    >>> one_versus_one_score(G).round(2).tolist()
    [[1.4, 0.5, 1.1]]
    """
    return G.sum(axis=2)


def pair_weights(Q: np.ndarray) -> np.ndarray:
    """Eqs. 10 and 12: Q_ij = max(Q_i, Q_j), which estimates whether the sample is of class i or j at all.

    >>> pair_weights(np.array([[0.2, 0.9]])).tolist()
    [[[0.2, 0.9], [0.9, 0.9]]]
    """
    return np.maximum(Q[:, :, None], Q[:, None, :])


def fused_score(G: np.ndarray, Q: np.ndarray) -> np.ndarray:
    """Eqs. 9 and 11: the score of class i is the sum of r_ij Q_ij.

    Q_i is the probability of class i against all others. In eq. 9 it comes from one SVM. In eq. 11 it is the mean of M
    SVMs, each trained on a `balanced_draw`.

    >>> G = pairwise_matrix(np.array([[0.8, 0.6, 0.3]]), 3)
    >>> fused_score(G, np.array([[0.2, 0.4, 0.9]])).round(2).tolist()
    [[0.86, 0.35, 0.99]]
    """
    return (G * pair_weights(Q)).sum(axis=2)


def balanced_draw(y: np.ndarray, i: int, rng: np.random.Generator) -> np.ndarray:
    """The training rows of one "improved" one-versus-rest SVM: class i, and equally many random rows of the others.

    The paragraph that defined this step is lost. We follow the work that the paper cites for it.
    """
    own, others = np.flatnonzero(y == i), np.flatnonzero(y != i)
    return np.concatenate([own, rng.permutation(others)[: len(own)]])


def two_commonest(counts: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Section 2.3: the two families with the most neighbours, the commoner first.

    A tie, such as that for second place when all neighbours agree, goes to the family with the nearer member.

    >>> two_commonest(np.array([[0, 12, 0]]), np.array([[0.7, 0.1, 0.4]])).tolist()
    [[1, 2]]
    """
    return np.lexsort((distances, -counts))[:, :2]


class _SVMsFor(NamedTuple):
    """The numbers of the SVMs that decide among some candidate classes."""

    pairwise: np.ndarray  # (pair,)
    weighting: np.ndarray  # (class, draw)

    @property
    def together(self) -> np.ndarray:
        return np.concatenate([self.pairwise, self.weighting.ravel()])


class FusionSVM(PairwiseSVM):
    """Pairwise probabilities, each weighted by how likely the sample is to belong to that pair at all.

    One fit serves every `equation`, `preselect` and `n_neighbors`, and any smaller `n_draws`, so these can be changed
    afterwards. Beyond 3,000 training rows, each one-versus-rest SVM learns from a sample of about 1,000 rows.

    Parameters
    ----------
    equation : {8, 9, 11}, default 11
        Eq. 8 has no weights, eq. 9 has one-versus-rest weights, and eq. 11 has balanced ones.
    preselect : bool, default True
        Let the nearest neighbours choose two families of classes, and evaluate only the SVMs of those.
    families : dict, optional
        The family of each label. A label that is not named is a family of its own.
    n_neighbors : int, default 12
        The number of neighbours in the pre-selection.
    n_draws : int, default 10
        The paper's M: how many balanced one-versus-rest SVMs are averaged for each class.
    C_grid, gamma_grid, cv, random_state
        As for `PairwiseSVM`. The defaults are the paper's: powers of ten from 0.001 to 1000, and leave-one-out.

    Attributes
    ----------
    families_ : ndarray
        The names of the families.
    family_of_class_ : ndarray of shape (n_classes,)
        Each class's position in `families_`.
    C_, gamma_, cv_accuracy_, pairs_, sigmoids_, n_rows_
        As for `PairwiseSVM`.

    Examples
    --------
    >>> X, y = [[0], [0.1], [1], [1.1], [2], [2.1]], ["N", "N", "D1", "D1", "T3", "T3"]
    >>> model = FusionSVM(n_neighbors=3, C_grid=[10], gamma_grid=[1], random_state=0).fit(X, y)
    >>> model.families_[model.preselected([[1.9]])].tolist(), model.predict([[1.9]]).tolist()
    ([['T3', 'D1']], ['T3'])
    """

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

    def _check_settings(self) -> None:
        super()._check_settings()
        check_option(self.equation, "equation", (8, 9, 11))
        check_option(self.preselect, "preselect", (True, False))
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        check_scalar(self.n_draws, "n_draws", Integral, min_val=1)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search the grid, and train all the SVMs. Rows of one of the `groups` stay in one fold."""
        X, y = self._training_data(X, y)
        self._fit_svms(X, y, groups)
        names = [(self.families or {}).get(label, str(label)) for label in self.classes_]
        self.families_, self.family_of_class_ = np.unique(names, return_inverse=True)
        self.family_of_row_, self.neighbours_ = self.family_of_class_[y], KDTree(X)
        self.family_members_ = [KDTree(X[self.family_of_row_ == family]) for family in range(len(self.families_))]
        return self

    def _problems(self, y: np.ndarray, rng: np.random.Generator) -> list[Problem]:
        """First the pairs, then each class against all other rows, then a balanced draw for each class, M times."""
        classes = range(len(self.classes_))
        plain = [Problem(np.arange(len(y)), i, may_sample=True) for i in classes]
        balanced = [Problem(balanced_draw(y, i, rng), i, may_sample=True) for _ in range(self.n_draws) for i in classes]
        return super()._problems(y, rng) + plain + balanced

    def _svms_for(self, classes: np.ndarray) -> _SVMsFor:
        self._check_settings()  # Some settings may have changed since the fit.
        against_rest = np.arange(len(self.pairs_), len(self.sigmoids_)).reshape(-1, len(self.classes_))[:, classes]
        plain, balanced = against_rest[:1], against_rest[1:]
        if self.n_draws > len(balanced):
            raise ValueError(f"n_draws is {self.n_draws}, but the model was fitted with {len(balanced)}; fit it again.")
        weighting = {8: plain[:0], 9: plain, 11: balanced[: self.n_draws]}[self.equation]
        return _SVMsFor(np.flatnonzero(np.isin(self.pairs_, classes).all(axis=1)), weighting.T)

    def preselected(self, X: Any) -> np.ndarray:
        """The two families that the neighbours choose for each sample, commoner first, as positions in `families_`."""
        return self._preselected(self._queries(X))

    def _preselected(self, queries: np.ndarray) -> np.ndarray:
        k = min(self.n_neighbors, self.neighbours_.n)
        neighbours = self.family_of_row_[self.neighbours_.query(queries, range(1, k + 1))[1]]
        counts = np.column_stack([(neighbours == family).sum(axis=1) for family in range(len(self.families_))])
        distances = np.column_stack([members.query(queries)[0] for members in self.family_members_])
        return two_commonest(counts, distances)

    def _candidates(self, queries: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each set of candidate classes, after the rows of the queries that it is for."""
        if not self.preselect:
            yield np.arange(len(queries)), np.arange(len(self.classes_))
            return
        families = np.sort(self._preselected(queries))
        choices = families[:, 0] * len(self.families_) + families[:, -1]  # One number for each pair of families.
        for choice in np.unique(choices):
            rows = np.flatnonzero(choices == choice)
            yield rows, np.flatnonzero(np.isin(self.family_of_class_, families[rows[0]]))

    def svm_outputs(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """What the SVMs of all classes say, before any pre-selection.

        Returns
        -------
        G : ndarray of shape (n_samples, n_classes, n_classes)
            The pairwise probabilities r_ij of eq. 7.
        Q : ndarray of shape (n_samples, n_classes)
            The one-versus-rest probabilities. They are all 1 under eq. 8.
        """
        queries = self._queries(X)
        return self._outputs(queries, self._svms_for(np.arange(len(self.classes_))))

    def _outputs(self, queries: np.ndarray, svms: _SVMsFor) -> tuple[np.ndarray, np.ndarray]:
        K, M = svms.weighting.shape
        r, against_rest = np.hsplit(self._probabilities(queries, svms.together), [len(svms.pairwise)])
        Q = against_rest.reshape(len(queries), K, M).mean(axis=2) if M else np.ones((len(queries), K))
        return pairwise_matrix(r, K), Q

    def _scores(self, queries: np.ndarray, svms: _SVMsFor) -> np.ndarray:
        G, Q = self._outputs(queries, svms)
        return one_versus_one_score(G) if self.equation == 8 else fused_score(G, Q)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The scores divided by their sum. A class that was not preselected gets zero."""
        queries = self._queries(X)
        scores = np.zeros((len(queries), len(self.classes_)))
        for rows, classes in self._candidates(queries):
            score = partial(self._scores, svms=self._svms_for(classes))
            scores[np.ix_(rows, classes)] = in_blocks(score, queries[rows], len(classes) ** 2)
        return normalised(scores)

    def svms_evaluated(self, X: Any, each_draw: bool = True) -> np.ndarray:
        """How many SVMs each sample needs. Without `each_draw`, a class's M SVMs count as one, as in the paper."""
        queries = self._queries(X)
        counts = np.zeros(len(queries), dtype=int)
        for rows, classes in self._candidates(queries):
            pairwise, weighting = self._svms_for(classes)
            counts[rows] = len(pairwise) + (weighting if each_draw else weighting[:, :1]).size
        return counts

    def svms_needed(self, X: Any) -> np.ndarray:
        """Which of the SVMs in `svms_` each sample needs, in an array of shape (n_samples, n_svms)."""
        queries = self._queries(X)
        needed = np.zeros((len(queries), len(self.sigmoids_)), dtype=bool)
        for rows, classes in self._candidates(queries):
            needed[np.ix_(rows, self._svms_for(classes).together)] = True
        return needed

    def distances_evaluated(self, X: Any) -> np.ndarray:
        """How many distances each sample needs if the SVMs are run one by one, as the paper runs them.

        There is one for each support vector of each SVM, and one for each training row in the pre-selection. The
        count measures the work of a diagnosis in a way that does not depend on the speed of the computer.
        """
        in_svms = self.svms_needed(X) @ np.count_nonzero(self.svms_.coefficients, axis=0)
        return in_svms + (self.neighbours_.n if self.preselect else 0)
