"""The readings of paper 05. Its thesis is a low error rate: 19 of 20 test samples right."""

import pandas as pd

from dga_core.data.corpus import nine_states
from dga_core.evaluation import claims
from dga_core.evaluation.readings import Experiment, Reading, Readings, balanced_fraction
from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import draws
from dga_core.methods import get_method

N_TRAIN, N_TEST = 74, 20
_CHOICES = {
    "dataset": ["corpus", "alan2321", "lcoy355", "mei387"],
    "states": ["recorded", "two rule-derived"],
    "class mix": ["own", "equal"],
    "input": ["ratios", "log", "shares", "ppm"],
    "codes": ["one-hot", "binary"],
    "first R": ["random", "small"],
}


def experiment(data: pd.DataFrame, reading: Reading) -> Experiment:
    states = nine_states(data, combined=reading["states"] != "recorded")
    method = get_method("rbpnn", features=reading["input"], targets=reading["codes"], start=reading["first R"])
    return Experiment({"rbpnn": method}, draws(states, N_TRAIN, mix=reading["class mix"], seed=reading.get("seed", 0)))


def thesis(results: Results) -> claims.Claim:
    text = "Gets 19 of 20 new samples right, %"
    return claims.score(text, 95, results.right("rbpnn"), N_TEST, section="3, step 4", primary=True)


READINGS = Readings(
    "05_rbpnn",
    _CHOICES,
    experiment,
    claim=thesis,
    score=lambda results: results.accuracy["rbpnn"].mean(),
    keep=balanced_fraction(
        _CHOICES, ["dataset", "states", "input", "codes"], ["states", "class mix", "codes", "first R"]
    ),
    set_aside=lambda reading, results: None if reading["states"] == "recorded" else "some labels are rule-derived",
)
