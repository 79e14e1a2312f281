"""The readings of paper 01. Its thesis is that the fused SVMs are more accurate than plain one-versus-one SVMs."""

from dataclasses import replace
from typing import Any

import pandas as pd

from dga_core.data.corpus import nine_states
from dga_core.evaluation import claims
from dga_core.evaluation.readings import Experiment, Reading, Readings
from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import draws
from dga_core.methods import get_method

N_TRAIN = N_TEST = 113  # The paper splits its 226 samples in half.
# 40 of them are normal. The recall of 90.5 % is 19 of 21, which implies 42 high-energy discharges.
PAPERS_MIX = {"N": 40 / 226, "D2": 42 / 226}
SCALINGS = {"by sample": "ppm-by-sample", "by gas": "ppm", "over all gases": "ppm-overall"}
_MIXES: dict[str, Any] = {"the paper's": PAPERS_MIX, "own": "own", "equal": "equal"}
_CHOICES: dict[str, list[Any]] = {
    "dataset": ["corpus", "alan2321", "mei387"],
    "states": ["recorded", "two rule-derived"],
    "class mix": list(_MIXES),
    "scaling (eq. 13)": list(SCALINGS),
    "draws (M)": [10, 1],
}


def keep(reading: Reading) -> bool:
    """A third of the combinations, in which every two options of different choices meet equally often."""
    crossed = ("dataset", "states", "class mix", "scaling (eq. 13)")
    return sum(_CHOICES[choice].index(reading[choice]) for choice in crossed) % 3 == 0


def experiment(data: pd.DataFrame, reading: Reading) -> Experiment:
    states = nine_states(data, combined=reading["states"] != "recorded")
    plain = get_method("fusion-svm", features=SCALINGS[reading["scaling (eq. 13)"]], equation=8, preselect=False)
    fused = {"model__equation": 11, "model__preselect": True, "model__n_draws": reading["draws (M)"]}
    splits = draws(states, N_TRAIN, mix=_MIXES[reading["class mix"]])
    return Experiment({"one-versus-one": plain}, splits, {"fusion-svm": ("one-versus-one", fused)})


def thesis(results: Results) -> claims.Claim:
    lead = results.difference("fusion-svm", "one-versus-one")
    claim = claims.beats("Beats one-versus-one SVMs, points", lead, section="3, Table 3", primary=True)
    rule_derived = {"D1+T", "D2+T"} & set(results.classes)
    return replace(claim, verdict=None, note="some labels are rule-derived") if rule_derived else claim


READINGS = Readings(
    "01_svm_probability_fusion",
    _CHOICES,
    experiment,
    claim=thesis,
    score=lambda results: results.recall("D2")["fusion-svm"].mean(),  # The paper's overall accuracy is lost.
    keep=keep,
)
