"""Ordinary learners, tuned on grouped folds of their training rows."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeClassifier, ridge_regression
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from dga_core._utils.folds import folds
from dga_core.models._fast.kernel import rbf, squared_distances
from dga_core.models.base import Classifier, normalised, on_one_thread, tuning_rows
from dga_core.models.rbpnn import positive_part, widths

Candidates = list[dict[str, Any]]


class Tuned(Classifier):
    """A scikit-learn learner with the best of a grid of settings, chosen by cross-validated accuracy.

    Parameters
    ----------
    grid : dict of list, optional
        The settings to try. Each subclass has a grid of its own.
    cv : int, optional
        The number of folds. Each subclass has its own default.
    random_state : int, optional
        The seed of the folds and of the learner.

    Attributes
    ----------
    best_params_ : dict
    learner_ : classifier
        The scikit-learn classifier with those settings, fitted to all the training rows.
    """

    _usual_folds = 5

    def __init__(
        self, grid: dict[str, list[Any]] | None = None, cv: int | None = None, random_state: Any = None
    ) -> None:
        self.grid = grid
        self.cv = cv
        self.random_state = random_state

    def _choices(self, X: np.ndarray, fewest_rows: int, seed: int) -> tuple[Any, dict[str, list[Any]]]:
        """The learner, and its usual grid."""
        raise NotImplementedError

    def _answers(self, learner: Any, candidates: Candidates, X: Any, y: Any, queries: Any) -> list[np.ndarray]:
        """What each candidate answers in one fold. A subclass may have a faster way to the same answers."""
        return [clone(learner).set_params(**settings).fit(X, y).predict(queries) for settings in candidates]

    @on_one_thread
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = self._training_data(X, y)
        rng = self._rng()
        rows, labels, groups = tuning_rows(X, y, groups, rng)
        splits = [
            fold for fold in folds(labels, groups, self.cv or self._usual_folds, rng) if np.ptp(labels[fold[0]]) > 0
        ]
        fewest = min((len(train) for train, _ in splits), default=len(y))
        learner, grid = self._choices(rows, fewest, int(rng.integers(2**31)))

        candidates = list(ParameterGrid(grid if self.grid is None else self.grid))
        n_right = np.zeros(len(candidates))
        with warnings.catch_warnings():
            # The BPNN's cap on iterations is its early stopping, not a failure.
            warnings.simplefilter("ignore", ConvergenceWarning)
            for train, test in splits if len(candidates) > 1 else []:
                answers = self._answers(learner, candidates, rows[train], labels[train], rows[test])
                n_right += (np.array(answers) == labels[test]).sum(axis=1)
            self.best_params_ = candidates[n_right.argmax()]
            self.learner_ = learner.set_params(**self.best_params_).fit(X, y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._queries(X)
        return self.learner_.predict_proba(X)


class KNN(Tuned):
    """Plain nearest neighbours, with an odd `n_neighbors` up to 15."""

    def _choices(self, X: np.ndarray, fewest_rows: int, seed: int) -> tuple[Any, dict[str, list[Any]]]:
        return KNeighborsClassifier(), {"n_neighbors": list(range(1, min(15, fewest_rows) + 1, 2))}

    def _answers(self, learner: Any, candidates: Candidates, X: Any, y: Any, queries: Any) -> list[np.ndarray]:
        if self.grid is not None:
            return super()._answers(learner, candidates, X, y, queries)
        sizes = [settings["n_neighbors"] for settings in candidates]  # One search for neighbours serves them all.
        nearest = KDTree(X).query(queries, range(1, max(sizes) + 1))[1]
        votes = np.eye(y.max() + 1)[y[nearest]].cumsum(axis=1)
        return [votes[:, k - 1].argmax(axis=1) for k in sizes]


class BPNN(Tuned):
    """One hidden layer of 32 units on standardised input, with its weight penalty `net__alpha` tuned."""

    _usual_folds = 3

    def _choices(self, X: np.ndarray, fewest_rows: int, seed: int) -> tuple[Any, dict[str, list[Any]]]:
        network = MLPClassifier((32,), solver="lbfgs", max_iter=150, random_state=seed)
        return Pipeline([("scale", StandardScaler()), ("net", network)]), {"net__alpha": [3, 0.3, 0.03]}


class RandomForest(Tuned):
    """A random forest of 150 trees, with `min_samples_leaf` tuned."""

    _usual_folds = 3

    def _choices(self, X: np.ndarray, fewest_rows: int, seed: int) -> tuple[Any, dict[str, list[Any]]]:
        return RandomForestClassifier(150, random_state=seed), {"min_samples_leaf": [3, 1]}


def extra_trees() -> ExtraTreesClassifier:
    """scikit-learn's extremely randomised trees, with fixed settings."""
    return ExtraTreesClassifier(200, min_samples_leaf=2, max_features=0.4)


def gradient_boosting() -> HistGradientBoostingClassifier:
    """scikit-learn's histogram gradient boosting, with its own default settings."""
    return HistGradientBoostingClassifier()


class _GaussianLayer(TransformerMixin, BaseEstimator):
    def __init__(self, sigma: float = 1.0) -> None:
        self.sigma = sigma

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.centres_ = X[:: -(-len(X) // 1000)]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return rbf(squared_distances(X, self.centres_), 0.5 / self.sigma**2)


class _RidgeOutputs(RidgeClassifier):
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        outputs = self.decision_function(X)  # Fitted to -1 and 1, with one column for two classes.
        return normalised(positive_part(1 + (np.c_[-outputs, outputs] if outputs.ndim == 1 else outputs)))


class RBFNetwork(Tuned):
    """A Gaussian on each training row (at most 1,000 of them), wired straight to linear outputs."""

    def _choices(self, X: np.ndarray, fewest_rows: int, seed: int) -> tuple[Any, dict[str, list[Any]]]:
        network = Pipeline([("hidden", _GaussianLayer()), ("output", _RidgeOutputs())])
        return network, {"hidden__sigma": list(widths(X)[:9:2]), "output__alpha": [1, 0.01]}

    def _answers(self, learner: Any, candidates: Candidates, X: Any, y: Any, queries: Any) -> list[np.ndarray]:
        if self.grid is not None:
            return super()._answers(learner, candidates, X, y, queries)
        # On a small fold, a pipeline spends nine tenths of its time checking its input, so solve the ridge directly.
        classes, answers = np.unique(y), []
        targets = (y[:, None] == classes).astype(float)
        for settings in candidates:
            layer = _GaussianLayer(settings["hidden__sigma"]).fit(X)
            h = layer.transform(X)
            W = ridge_regression(
                h - h.mean(axis=0), targets - targets.mean(axis=0), settings["output__alpha"], check_input=False
            )
            outputs = (layer.transform(queries) - h.mean(axis=0)) @ W.T + targets.mean(axis=0)
            answers.append(classes[outputs.argmax(axis=1)])
        return answers
