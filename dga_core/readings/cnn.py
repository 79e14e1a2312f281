"""The readings of paper 02. Its thesis is that the CNN diagnoses more accurately than an SVM and a BPNN."""

import pandas as pd

from dga_core.evaluation import claims
from dga_core.evaluation.readings import Experiment, Reading, Readings, balanced_fraction
from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import draws
from dga_core.methods import get_method

RIVALS = ("svm", "bpnn")
N_TRAIN, N_TEST = 275, 118  # The BPNN's reported accuracies are 263 of 275 and 101 of 118.
_INPUTS = {"per cent": "percent", "fractions": "shares"}
_ITERATIONS = {
    "epochs, batches of 32": {},
    "steps, batches of 32": {"epochs": 278},  # An epoch of 275 rows is nine steps.
    "steps, all rows at once": {"batch_size": N_TRAIN},
}
_WEIGHT_DECAY = {"with": {}, "without": {"weight_decay": 0}}
_CHOICES: dict[str, list] = {
    "dataset": ["corpus", "mei387", "alan2321"],
    "shares": list(_INPUTS),
    "2500 iterations": list(_ITERATIONS),
    "optimiser": ["adam", "descent"],
    "weight decay": list(_WEIGHT_DECAY),
}


def experiment(data: pd.DataFrame, reading: Reading) -> Experiment:
    settings = {**_ITERATIONS[reading["2500 iterations"]], **_WEIGHT_DECAY[reading["weight decay"]]}
    cnn = get_method("cnn", features=_INPUTS[reading["shares"]], optimiser=reading["optimiser"], **settings)
    # The rivals' searches suit fractions, and would find the same models on a rescaled grid.
    rivals = {name: get_method(name, features="shares") for name in RIVALS}
    return Experiment({"cnn": cnn, **rivals}, draws(data, N_TRAIN))


def thesis(results: Results) -> claims.Claim:
    leads = {rival: results.difference("cnn", rival) for rival in RIVALS}
    return claims.beats_all("Beats the SVM and the BPNN, points", leads, section="4", primary=True)


READINGS = Readings(
    "02_cnn_sweeps",
    _CHOICES,
    experiment,
    claim=thesis,
    score=lambda results: results.accuracy["cnn"].mean(),
    keep=balanced_fraction(_CHOICES, ["shares", "2500 iterations", "optimiser", "weight decay"]),
)
