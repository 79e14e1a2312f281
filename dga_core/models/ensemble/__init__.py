"""Our own method: extra trees, averaged with small networks that name the fault's family and then its severity."""

from collections.abc import Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.utils import check_scalar

from dga_core._utils.folds import Fold, fold_numbers, folds, group_codes
from dga_core.models.base import Classifier, in_blocks, on_one_thread
from dga_core.models.baselines import extra_trees
from dga_core.models.ensemble import archive
from dga_core.models.ensemble.blend import Blend, Stage
from dga_core.models.ensemble.network import DenseNetwork
from dga_core.models.ensemble.novelty import NoveltyScreen
from dga_core.models.ensemble.trees import Forest

_ENOUGH_HELD_OUT_ROWS = 2500  # Grouped folds stop here, since more rows would hardly move the threshold.
_FEWEST_HELD_OUT_ROWS = 100  # Sources that give fewer rows than this cannot set a threshold.


class FamilyEnsemble(Classifier):
    """The mean of extra trees and of neural networks, with calibrated probabilities and prediction sets.

    The trees choose among all the classes at once. One network chooses the family, and one more for each family
    chooses the class within it. The mean of the two answers is divided by the square root of the class counts,
    because fleets and publications differ in their mix of faults. Rows that are held out in turn then give a
    temperature for the probabilities and a threshold for the prediction sets.

    Parameters
    ----------
    families : mapping, optional
        The family of each label. A label that is not named is a family of its own.
    n_trees : int, default 100
        The number of extra trees.
    coverage : float, default 0.9
        How often a prediction set should hold the true class. This is an average over new sources if `fit` is
        given `sources`, and otherwise over new rows like the training rows.
    cv : int, default 6
        The largest number of folds into which the sources, or else the groups, are split for calibration.
    random_state : int, optional
        The seed.
    n_tree_inputs, n_screen_inputs : int, optional
        The trees, and the screen behind `unfamiliar`, see only this many leading columns. By default they see
        all the columns, as the networks always do.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the columns of `predict_proba`.
    temperature_ : float
        What the log probabilities are divided by. Above 1, it makes the model less sure.
    threshold_ : float
        The probability at which a class enters a prediction set.
    calibration_ : str
        What was held out to find those two: "sources" or "groups".

    Examples
    --------
    >>> from dga_core import get_method, load_dataset
    >>> rows = load_dataset("synthetic")
    >>> model = get_method("ensemble", n_trees=20, cv=2).fit(rows, rows["fault"])
    >>> probabilities = model.predict_proba([[555, 1050, 489, 3520, 29]])
    >>> model.classes_[model[-1].prediction_sets(probabilities)[0]].tolist()
    ['T3']
    """

    blend_: Blend
    screen_: NoveltyScreen | None

    def __init__(
        self,
        families: Mapping[Any, str] | None = None,
        n_trees: int = 100,
        coverage: float = 0.9,
        cv: int = 6,
        random_state: Any = None,
        n_tree_inputs: int | None = None,
        n_screen_inputs: int | None = None,
    ) -> None:
        self.families = families
        self.n_trees = n_trees
        self.coverage = coverage
        self.cv = cv
        self.random_state = random_state
        self.n_tree_inputs = n_tree_inputs
        self.n_screen_inputs = n_screen_inputs

    def _check_settings(self) -> None:
        check_scalar(self.n_trees, "n_trees", Integral, min_val=1)
        check_scalar(self.coverage, "coverage", Real, min_val=0, max_val=1, include_boundaries="neither")
        check_scalar(self.cv, "cv", Integral, min_val=2)
        for name in ("n_tree_inputs", "n_screen_inputs"):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Integral, min_val=1)

    @on_one_thread
    def fit(self, X: Any, y: Any, groups: Any = None, sources: Any = None) -> Self:
        """Fit the trees and networks, and calibrate them on held-out rows.

        Rows of one group are always held out together. `sources` names the laboratory or publication behind each row.
        Whole sources are then held out, so that the prediction sets keep their coverage on a new one. The source is
        never an input of the model.
        """
        X, y = self._training_data(X, y)
        rng, groups = self._rng(), group_codes(groups, len(y))
        self.blend_ = self._blend(X, y, rng)
        self.screen_ = NoveltyScreen.fitted(X[:, : self.n_screen_inputs], y)

        splits = [] if sources is None else source_folds(group_codes(sources, len(y)), groups, self.cv, rng)
        self.calibration_ = "sources" if splits else "groups"
        log_scores, truth = np.empty((0, len(self.classes_))), np.empty(0, dtype=int)
        for train, test in splits or folds(y, groups, self.cv, rng):
            test = test[np.isin(y[test], y[train])]  # The final model has seen every class.
            if len(test) and (splits or len(truth) < _ENOUGH_HELD_OUT_ROWS):
                log_scores = np.r_[log_scores, self._blend(X[train], y[train], rng).log_scores(X[test])]
                truth = np.r_[truth, y[test]]
        self._calibrate(log_scores, truth)
        return self

    def _blend(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Blend:
        counts, seed = np.bincount(y, minlength=len(self.classes_)), int(rng.integers(2**31))
        classes, present = np.arange(len(counts)), counts > 0
        trees = extra_trees().set_params(n_estimators=self.n_trees, random_state=seed)
        by_trees = [Stage(_numbered(classes, present), Forest.of(trees.fit(X[:, : self.n_tree_inputs], y)))]

        family = np.array([(self.families or {}).get(label, str(label)) for label in self.classes_])
        choices = [_numbered(family, present)]
        choices += [_numbered(classes, present & (family == name)) for name in np.unique(family)]
        by_networks = []
        for outputs in choices:
            if outputs.max() > 0:  # A choice with one option needs no network.
                rows = outputs[y] >= 0
                by_networks.append(Stage(outputs, DenseNetwork.fitted(X[rows], outputs[y[rows]], seed)))
        return Blend([by_trees, by_networks], counts)

    def _calibrate(self, log_scores: np.ndarray, truth: np.ndarray) -> None:
        def log_p(temperature: float) -> np.ndarray:
            return log_softmax(log_scores / temperature, axis=1)[np.arange(len(truth)), truth]

        self.temperature_ = minimize_scalar(lambda t: -log_p(t).sum(), bounds=(0.5, 2)).x if len(truth) else 1.0
        # The conformal quantile; with too few rows to promise the coverage, every label is a candidate.
        rank = int((len(truth) + 1) * (1 - self.coverage) + 1e-9)
        self.threshold_ = np.r_[0, np.sort(np.exp(log_p(self.temperature_)))][min(rank, len(truth))]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, as (n_rows, n_classes)."""
        X = self._queries(X)
        return in_blocks(lambda rows: softmax(self.blend_.log_scores(rows) / self.temperature_, axis=1), X, width=32)

    def prediction_sets(self, probabilities: np.ndarray) -> np.ndarray:
        """Which classes are candidates, given the output of `predict_proba`. The likeliest class always is."""
        return probabilities >= np.minimum(self.threshold_, probabilities.max(axis=1, keepdims=True))

    def unfamiliar(self, X: Any) -> np.ndarray:
        """Whether each row is further from every class than 99 % of the training rows are.

        A model that was saved in format 1 has no such screen, and flags no row.
        """
        X = self._queries(X)
        return np.zeros(len(X), dtype=bool) if self.screen_ is None else self.screen_.distances(X) > self.screen_.limit

    def save(self, path: str | Path) -> None:
        """Write this estimator alone, with no pickle and no training row. `save_model` writes a whole pipeline."""
        archive.write(path, self)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read the estimator in a file of format 1 or 2. It takes features; `load_model` gives one that takes ppm."""
        model = cls()
        archive.read(path, model)
        return model


def _numbered(names: np.ndarray, included: np.ndarray) -> np.ndarray:
    """Number the distinct names of the included classes from 0, and give the other classes -1."""
    numbers = np.full(len(names), -1)
    numbers[included] = np.unique(names[included], return_inverse=True)[1]
    return numbers


def source_folds(sources: np.ndarray, groups: np.ndarray, n_folds: int, rng: np.random.Generator) -> list[Fold]:
    """Folds that hold out whole sources, and train on no group that has a row in them.

    A fold that leaves under a third of the rows for training says little about the final model, and is skipped.
    The list is empty if the other folds hold too few rows.
    """
    fold = fold_numbers(np.zeros(len(sources)), sources, n_folds, rng)
    held_out = [np.flatnonzero(fold == number) for number in np.unique(fold)]
    splits = [(np.flatnonzero(~np.isin(groups, groups[test])), test) for test in held_out]
    splits = [(train, test) for train, test in splits if 3 * len(train) >= len(sources)]
    return splits if sum(len(test) for _, test in splits) >= _FEWEST_HELD_OUT_ROWS else []
