"""Our own method: family first, then severity, by two kinds of randomised trees."""

from collections.abc import Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn import config_context
from sklearn.utils._param_validation import Interval

from dga_core._utils.errors import InputError
from dga_core._utils.folds import folds
from dga_core.models.base import Classifier, in_blocks, normalised
from dga_core.models.trees import FIELDS, TreeSum, boosted_trees, extra_trees

FORMAT = 1
_CALIBRATION_ROWS = 2500  # No more folds are fitted once this many rows have been held out.
_STATE = ("classes_", "answers_", "counts_", "temperature_", "threshold_", "n_features_in_")


class FamilyEnsemble(Classifier):
    """One question picks the family, and one for each family the class within it.

    Extra trees and boosted extra trees answer each question. Their mean is divided by the square root of
    the training rows' class counts, because fleets and publications differ in their mix of faults. A
    temperature and the threshold of the prediction sets are then fitted on held-out groups.

    families : the family of each label; a label not named is a family of its own.
    n_trees : deep trees for each question; there are twice as many boosted ones.
    coverage : how often a prediction set should hold the truth, on average over rows like the training rows.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_trees": [Interval(Integral, 1, None, closed="left")],
        "coverage": [Interval(Real, 0, 1, closed="neither")],
        "cv": [Interval(Integral, 2, None, closed="left")],
    }

    def __init__(
        self,
        families: Mapping[Any, str] | None = None,
        n_trees: int = 100,
        coverage: float = 0.9,
        cv: int = 10,
        random_state: Any = None,
    ) -> None:
        self.families = families
        self.n_trees = n_trees
        self.coverage = coverage
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = self._training_data(X, y)
        X, rng = X.astype(np.float32), self._rng()
        held_out, truth = np.empty((0, len(self.classes_))), np.empty(0, dtype=int)
        for train, test in folds(y, groups, self.cv, rng):
            if len(truth) < _CALIBRATION_ROWS:
                self._grow(X[train], y[train], rng)
                held_out, truth = np.r_[held_out, self._log_scores(X[test])], np.r_[truth, y[test]]
        self._calibrate(held_out, truth)
        self._grow(X, y, rng)
        return self

    def _grow(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        self.counts_ = np.bincount(y, minlength=len(self.classes_))
        family = np.array([(self.families or {}).get(label, str(label)) for label in self.classes_])
        present = self.counts_ > 0
        questions = [(family, present)]
        questions += [
            (self.classes_, within) for name in np.unique(family) if (within := present & (family == name)).sum() > 1
        ]
        # A row for each question: every class's answer to it, or -1 where it is not asked.
        self.answers_ = np.full((len(questions), len(family)), -1)
        self.trees_ = []
        for answers, (names, asked) in zip(self.answers_, questions):
            answers[asked] = np.unique(names[asked], return_inverse=True)[1]
            rows, one_hot = X[asked[y]], np.eye(answers.max() + 1)[answers[y[asked[y]]]]
            with config_context(skip_parameter_validation=True):
                self.trees_.append(extra_trees(rows, one_hot, self.n_trees, rng))
                self.trees_.append(boosted_trees(rows, one_hot, 2 * self.n_trees, rng))

    def _log_scores(self, X: np.ndarray) -> np.ndarray:
        p = np.ones((2, len(X), len(self.classes_)))
        for answers, deep, boosted in zip(self.answers_, self.trees_[::2], self.trees_[1::2]):
            asked = answers >= 0
            p[..., asked] *= np.array([deep(X), softmax(boosted(X), axis=1)])[..., answers[asked]]
        balanced = p.mean(axis=0) * (self.counts_ > 0) / np.sqrt(np.maximum(self.counts_, 1))
        return np.log(normalised(balanced) + 1e-4)

    def _calibrate(self, log_scores: np.ndarray, truth: np.ndarray) -> None:
        def log_p(temperature: float) -> np.ndarray:
            return log_softmax(log_scores / temperature, axis=1)[np.arange(len(truth)), truth]

        self.temperature_ = minimize_scalar(lambda t: -log_p(t).sum(), bounds=(0.5, 2)).x if len(truth) else 1.0
        # The conformal quantile; with too few rows to promise the coverage, every label is a candidate.
        rank = int((len(truth) + 1) * (1 - self.coverage) + 1e-9)
        self.threshold_ = np.r_[0, np.sort(np.exp(log_p(self.temperature_)))][rank]

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._queries(X).astype(np.float32)
        order = self.trees_[0].like_rows_together(X)
        log_scores = in_blocks(self._log_scores, X[order], width=4)[np.argsort(order)]
        return softmax(log_scores / self.temperature_, axis=1)

    def prediction_sets(self, probabilities: np.ndarray) -> np.ndarray:
        """Which classes are candidates, given the output of `predict_proba`. The likeliest always is."""
        return probabilities >= np.minimum(self.threshold_, probabilities.max(axis=1, keepdims=True))

    def save(self, path: str | Path) -> None:
        """Write all that prediction needs as a compressed NumPy archive: no pickle, no training row."""
        arrays: dict[str, Any] = {name: np.array(np.asarray(getattr(self, name)).tolist()) for name in _STATE}
        arrays |= {f"{name}{i}": getattr(trees, name) for i, trees in enumerate(self.trees_) for name in FIELDS}
        with open(path, "wb") as file:
            np.savez_compressed(file, format=FORMAT, **arrays)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        model = cls()
        with np.load(path, allow_pickle=False) as arrays:
            if arrays.get("format") != FORMAT:
                raise InputError(f"{path} is not a saved ensemble of format {FORMAT}.")
            for name in _STATE:
                setattr(model, name, arrays[name][()])
            numbers = range(2 * len(model.answers_))
            model.trees_ = [TreeSum(*(arrays[f"{name}{i}"] for name in FIELDS)) for i in numbers]
        return model
