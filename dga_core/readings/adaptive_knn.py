"""The readings of paper 03. Its thesis is that the method beats KNN, an SVM and a BPNN."""

from dataclasses import replace

import pandas as pd

from dga_core.evaluation import claims
from dga_core.evaluation.intervals import RowScores
from dga_core.evaluation.readings import Experiment, Reading, Readings, balanced_fraction
from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import draws, faults_only
from dga_core.methods import get_method

RIVALS = ("knn", "svm", "bpnn")
N_TRAIN, N_TEST = 325, 108  # The paper's four accuracies are whole numbers out of 108, and it had 433 samples.
_SCALINGS = {"over all gases": "log-max", "by gas": "log-max-by-gas"}
_CHOICES: dict[str, list] = {
    "dataset": ["corpus", "mei387", "dgalab589", "alan2321"],
    "logarithm (eq. 12)": list(_SCALINGS),
    "similarity (eq. 10)": ["ratio", "exp", "inverse"],
    "weights (eq. 11)": ["product", "sum"],
    "outlier neighbours": [20, 5],
}


def experiment(data: pd.DataFrame, reading: Reading) -> Experiment:
    features = _SCALINGS[reading["logarithm (eq. 12)"]]
    method = get_method(
        "adaptive-knn",
        features=features,
        similarity=reading["similarity (eq. 10)"],
        combine=reading["weights (eq. 11)"],
        outlier_neighbors=reading["outlier neighbours"],
    )
    rivals = {name: get_method(name, features=features) for name in RIVALS}
    return Experiment(
        {"adaptive-knn": method, **rivals}, draws(faults_only(data), N_TRAIN, seed=reading.get("seed", 0))
    )


def thesis(results: Results) -> claims.Claim:
    leads = {rival: results.difference("adaptive-knn", rival) for rival in RIVALS}
    return claims.beats_all("Beats KNN, the SVM and the BPNN, points", leads, section="5, conclusion 4", primary=True)


def recall_gap(results: Results, name: str) -> RowScores:
    """How we read "even across classes" (section 4.3): a method's best recall minus its worst, in points.

    Each row scores the gap, plus what its own answer adds to it. So the gap gets an interval, as an accuracy does.
    The two classes are picked on the same rows, which widens a gap a little where several classes are close.
    """
    right, faults = results.right(name), results.rows["fault"]
    recall = pd.Series({fault: results.right(name, fault).estimate().mean for fault in faults.unique()}).sort_values()
    is_worst, is_best = faults == recall.index[0], faults == recall.index[-1]
    leverage = (is_best / is_best.mean() - is_worst / is_worst.mean()).to_numpy()
    surprise = right.values - faults.map(recall).to_numpy()
    return replace(right, values=recall.iloc[-1] - recall.iloc[0] + leverage * surprise)


READINGS = Readings(
    "03_adaptive_knn",
    _CHOICES,
    experiment,
    claim=thesis,
    score=lambda results: results.accuracy["adaptive-knn"].mean(),
    keep=balanced_fraction(_CHOICES, list(_CHOICES)),
)
