"""The readings of paper 02. Its thesis is that the CNN diagnoses more accurately than an SVM and a BPNN."""

from math import ceil
from typing import Any

import pandas as pd

from dga_core.evaluation import claims
from dga_core.evaluation.readings import Experiment, Reading, Readings, balanced_fraction
from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import draws
from dga_core.methods import get_method

RIVALS = ("svm", "bpnn")
N_TRAIN, N_TEST = 275, 118  # The BPNN's reported accuracies are 263 of 275 and 101 of 118.
_INPUTS = {"per cent": "percent", "fractions": "shares"}
_CHOICES: dict[str, list] = {
    "dataset": ["corpus", "mei387", "alan2321"],
    "shares": list(_INPUTS),
    "2500 iterations": ["epochs, batches of 32", "steps, batches of 32", "steps, all rows at once"],
    "optimiser": ["adam", "descent"],
    "weight decay": ["with", "without"],
}


def cnn_settings(reading: Reading, iterations: int = 2500, n_train: int = N_TRAIN) -> dict[str, Any]:
    """What `get_method("cnn", ...)` needs to follow a reading."""
    schedules = {
        "epochs, batches of 32": {"epochs": iterations},
        "steps, batches of 32": {"epochs": ceil(iterations / ceil(n_train / 32))},
        "steps, all rows at once": {"epochs": iterations, "batch_size": n_train},
    }
    decay = {} if reading["weight decay"] == "with" else {"weight_decay": 0}
    schedule = schedules[reading["2500 iterations"]]
    return {"features": _INPUTS[reading["shares"]], "optimiser": reading["optimiser"], **schedule, **decay}


def experiment(data: pd.DataFrame, reading: Reading) -> Experiment:
    cnn = get_method("cnn", **cnn_settings(reading))
    # The rivals' searches suit fractions, and would find the same models on a rescaled grid.
    rivals = {name: get_method(name, features="shares") for name in RIVALS}
    return Experiment({"cnn": cnn, **rivals}, draws(data, N_TRAIN, seed=reading.get("seed", 0)))


def hardly_trains(reading: Reading) -> bool:
    """Whether the network fits under half of its training rows, as notebook 02 measures. The paper's fits over 90 %.

    Fractions give a hundredth of the input that per cent gives, and only many steps of Adam make up for that.
    """
    slow = reading["optimiser"] == "descent" or reading["2500 iterations"] == "steps, batches of 32"
    return reading["shares"] == "fractions" and slow


def thesis(results: Results) -> claims.Claim:
    leads = {rival: results.difference("cnn", rival) for rival in RIVALS}
    return claims.beats_all(
        "Beats a tuned SVM and a tuned back-propagation network, points", leads, section="4", primary=True
    )


READINGS = Readings(
    "02_cnn_sweeps",
    _CHOICES,
    experiment,
    claim=thesis,
    score=lambda results: results.accuracy["cnn"].mean(),
    keep=balanced_fraction(_CHOICES, ["shares", "2500 iterations", "optimiser", "weight decay"]),
    set_aside=lambda reading, results: "the network hardly trains" if hardly_trains(reading) else None,
)
