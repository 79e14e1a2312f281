"""Simulate the verdicts where the truth is known: `python -m tools.coverage`.

An invented population has three overlapping classes and grouped rows. Each trial takes a data set from it, runs
our design, and holds the intervals against the truth, which comes from many new studies of the same size.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from dga_core._utils.parallel import parallel_map
from dga_core.evaluation import claims
from dga_core.evaluation.intervals import RepeatScores, RowScores

N_CLASSES, N_COLUMNS = 3, 5
_CENTRES = 1.9 * np.eye(N_CLASSES, N_COLUMNS)
Sample = tuple[np.ndarray, np.ndarray, np.ndarray]  # Inputs, labels and groups.


def population_sample(n_rows: int, rng: np.random.Generator) -> Sample:
    """Groups are near copies with one label. They hold 1.4 rows on average, where the corpus's hold 1.2."""
    groups = np.repeat(np.arange(n_rows), rng.geometric(0.7, n_rows))[:n_rows]
    labels = rng.choice(N_CLASSES, n_rows, p=[0.5, 0.3, 0.2])
    places = _CENTRES[labels] + rng.normal(size=(n_rows, N_COLUMNS))
    return places[groups] + rng.normal(0, 0.05, (n_rows, N_COLUMNS)), labels[groups], groups


def _nearest_mean(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    classes = np.unique(y)
    return classes[cdist(queries, [X[y == label].mean(axis=0) for label in classes]).argmin(axis=1)]


def _linear(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    weights = np.linalg.lstsq(np.c_[X, np.ones(len(X))], np.eye(N_CLASSES)[y])[0]
    return (queries @ weights[:-1] + weights[-1]).argmax(axis=1)


def _nearest_neighbour(columns: list[int]) -> Callable[..., np.ndarray]:
    return lambda X, y, queries: y[cdist(queries[:, columns], X[:, columns], "sqeuclidean").argmin(axis=1)]


# Steady learners, erratic ones and a fixed rule. The two neighbour methods are equally good, by symmetry.
METHODS: dict[str, Callable[..., np.ndarray]] = {
    "nearest mean": _nearest_mean,
    "linear": _linear,
    "neighbour": _nearest_neighbour([0, 1, 2, 3]),
    "neighbour's twin": _nearest_neighbour([0, 1, 2, 4]),
    "rule": lambda X, y, queries: queries[:, :N_CLASSES].argmax(axis=1),
}
PAIRS = [("linear", "nearest mean"), ("linear", "neighbour"), ("neighbour", "neighbour's twin"), ("neighbour", "rule")]


@dataclass(frozen=True)
class Design:
    n_rows: int
    n_train: int
    n_test: int  # The paper's.
    n_draws: int = 30


def _right(train: Sample, test: Sample) -> dict[str, np.ndarray]:
    return {name: 100.0 * (method(*train[:2], test[0]) == test[1]) for name, method in METHODS.items()}


def _training_accuracy(train: Sample) -> float:
    return 100 * float(np.mean(_linear(*train[:2], train[0]) == train[1]))


def new_studies(design: Design, n_studies: int) -> tuple[pd.DataFrame, pd.Series]:
    """The scores of independent studies of the paper's size, and each method's true mean accuracy."""
    rng, studies, large = np.random.default_rng(0), [], []
    for _ in range(n_studies):
        train = population_sample(design.n_train, rng)
        right = _right(train, population_sample(max(500, design.n_test), rng))
        studies.append({name: rows[: design.n_test].mean() for name, rows in right.items()})
        studies[-1]["training"] = _training_accuracy(train)
        large.append({name: rows.mean() for name, rows in right.items()})
    return pd.DataFrame(studies), pd.DataFrame(large).mean()


def our_design(design: Design, rng: np.random.Generator) -> tuple[dict[str, RowScores], np.ndarray, list[float]]:
    """Draws from one data set: each method's scores by row, the rows' labels, and the training accuracies."""
    X, y, groups = population_sample(design.n_rows, rng)
    values, training = {name: np.full((design.n_draws, len(y)), np.nan) for name in METHODS}, []
    for draw in range(design.n_draws):
        shuffled = np.argsort(rng.random(len(y))[groups], kind="stable")
        train = shuffled[: design.n_train]
        test = np.flatnonzero(~np.isin(groups, groups[train]))
        training.append(_training_accuracy((X[train], y[train], groups[train])))
        for name, right in _right((X[train], y[train], groups[train]), (X[test], y[test], groups[test])).items():
            values[name][draw, test] = right
    share = design.n_train / design.n_rows
    return {name: RowScores(table, groups, np.ones(len(y)), share) for name, table in values.items()}, y, training


def trial(design: Design, seed: int, studies: pd.DataFrame, truth: pd.Series) -> dict[tuple[str, str], float]:
    """For one data set, the share of each kind of interval that covers and of each kind of true claim refuted."""
    right, y, training = our_design(design, np.random.default_rng([1, seed]))
    found: dict[tuple[str, str], float] = {}

    def one_study(name: str, low: float, high: float, reported: pd.Series) -> None:
        found[name, "covers"] = reported.between(low, high).mean()
        found[name, "refutes"] = (reported > high).mean()

    one_study("score", *right["neighbour"].one_study(design.n_test)[1:3], studies["neighbour"])
    lead = (right["linear"] - right["neighbour"]).one_study(design.n_test)
    one_study("margin", lead.low, lead.high, studies["linear"] - studies["neighbour"])
    one_study(
        "training score", *RepeatScores(training, design.n_train / design.n_rows).one_study()[1:3], studies["training"]
    )

    for name in ("linear", "neighbour"):
        estimate = right[name].estimate()
        found[f"mean of {name}", "covers"] = estimate.low <= truth[name] <= estimate.high
    for first, second in PAIRS:
        estimate = (right[first] - right[second]).estimate()
        found[f"{first} - {second}", "covers"] = estimate.low <= truth[first] - truth[second] <= estimate.high
        found[f"{first} - {second}", "half-width"] = (estimate.high - estimate.mean) / 100

    # Equal methods are the hardest case for a true claim: any lead at all would be refuted less often.
    tie = right["neighbour"] - right["neighbour's twin"]
    by_class = {str(label): tie.only(y == label).estimate() for label in range(N_CLASSES)}
    family = [claims.beats(name, one) for name, one in by_class.items()]
    true_claims = {
        "comparison": [claims.beats("", tie.estimate())],
        "no effect": [claims.no_effect("", tie.estimate())],
        "best in every class": [claims.beats_all("", by_class)],
        "any of three, after Holm": claims.judged_together(family),
    }
    for name, judged in true_claims.items():
        found[name, "refutes"] = any(claim.verdict == "not reproduced" for claim in judged)
    return found


def simulate(design: Design, n_trials: int, n_studies: int = 4000) -> pd.Series:
    """Per cent over the trials; the half-widths are in points."""
    studies, truth = new_studies(design, n_studies)
    trials = parallel_map(trial, [(design, seed, studies, truth) for seed in range(n_trials)], "simulating")
    return 100 * pd.DataFrame(trials, columns=pd.MultiIndex.from_tuples(trials[0])).astype(float).mean()


if __name__ == "__main__":
    designs = {"74 of 1,650": Design(1650, 74, 20), "325 of 1,650": Design(1650, 325, 108)}
    designs["266 of 355"] = Design(355, 266, 108)
    table = pd.DataFrame({name: simulate(design, 1000) for name, design in designs.items()})
    print(table.swaplevel().sort_index(level=0, sort_remaining=False).round(1).to_string())
