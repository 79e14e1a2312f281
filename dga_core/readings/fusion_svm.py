"""The readings of paper 01. Its thesis is that the fused SVMs are more accurate than plain one-versus-one SVMs."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dga_core.data.corpus import nine_states
from dga_core.evaluation import claims
from dga_core.evaluation.intervals import RowScores
from dga_core.evaluation.readings import Experiment, Reading, Readings
from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import draws
from dga_core.methods import get_method

N_TRAIN = N_TEST = 113  # The paper splits its 226 samples in half.
# 40 of them are normal. The recall of 90.5 % is 19 of 21, which implies 42 high-energy discharges.
PAPERS_MIX = {"N": 40 / 226, "D2": 42 / 226}
SCALINGS = {"by gas": "ppm", "over all gases": "ppm-overall", "by sample": "ppm-by-sample"}
_MIXES: dict[str, Any] = {"the paper's": PAPERS_MIX, "own": "own", "equal": "equal"}
_CHOICES: dict[str, list[Any]] = {
    "dataset": ["corpus", "alan2321", "mei387"],
    "states": ["recorded", "two rule-derived"],
    "class mix": list(_MIXES),
    "scaling (eq. 13)": list(SCALINGS),
    "draws (M)": [10, 1],
}


def keep(reading: Reading) -> bool:
    """Two thirds of the combinations, in which every two options of different choices meet equally often."""
    crossed = ("dataset", "states", "class mix", "scaling (eq. 13)")
    return sum(_CHOICES[choice].index(reading[choice]) for choice in crossed) % 3 != 1


def experiment(data: pd.DataFrame, reading: Reading) -> Experiment:
    states = nine_states(data, combined=reading["states"] != "recorded")
    plain = get_method("fusion-svm", features=SCALINGS[reading["scaling (eq. 13)"]], equation=8, preselect=False)
    fused = {"model__equation": 11, "model__preselect": True, "model__n_draws": reading["draws (M)"]}
    splits = draws(states, N_TRAIN, mix=_MIXES[reading["class mix"]], seed=reading.get("seed", 0))
    return Experiment({"one-versus-one": plain}, splits, {"fusion-svm": ("one-versus-one", fused)})


def thesis(results: Results) -> claims.Claim:
    lead = results.difference("fusion-svm", "one-versus-one")
    return claims.beats("Beats one-versus-one SVMs, points", lead, section="3, Table 3", primary=True)


def set_aside(reading: Reading, results: Results) -> str | None:
    if reading["states"] != "recorded":
        return "some labels are rule-derived"
    # The paper's neighbours tell normal from faulty every time (section 3), and that takes the amount of gas.
    return "contradicts the paper's pre-selection" if reading["scaling (eq. 13)"] == "by sample" else None


def agreement(results: Results, name: str) -> RowScores:
    """How we read "stability" (section 2.3): 100 where two training sets lead to the same answer, and 0 elsewhere.

    The draws are taken in separate pairs, so there are half as many repeats.
    """
    answers = results.by_row([pd.Index(results.classes).get_indexer(said) for said in results.predicted[name]])
    apart = answers.values[:-1:2] - answers.values[1::2]  # NaN unless both draws test the row.
    return replace(answers, values=np.where(np.isnan(apart), np.nan, 100 * (apart == 0)))


READINGS = Readings(
    "01_svm_probability_fusion",
    _CHOICES,
    experiment,
    claim=thesis,
    score=lambda results: results.recall("D2")["fusion-svm"].mean(),  # The paper's overall accuracy is lost.
    keep=keep,
    set_aside=set_aside,
)
