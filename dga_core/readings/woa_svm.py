"""The readings of paper 04. Its thesis is that the method beats SVMs tuned by three other searches."""

from typing import Any

import pandas as pd

from dga_core.evaluation import claims
from dga_core.evaluation.readings import Experiment, Reading, Readings, balanced_fraction
from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import draws
from dga_core.methods import get_method

RIVALS = ("ga-svm", "ssa-svm", "pso-svm")
# The paper's sizes are lost. The other four papers train on 197 rows on average, and 7:3 is a common split.
N_TRAIN, N_TEST = 200, 86
_BUDGETS = {100: {"n_agents": 10, "n_iterations": 10}, 20: {"n_agents": 5, "n_iterations": 4}}
_CHOICES: dict[str, list[Any]] = {
    "dataset": ["corpus", "yin570", "alan2321"],
    "classes": ["normal or damaged", "six"],
    "input": ["log", "ppm"],
    "rounds": ["searched", "always 10"],
    "trials": list(_BUDGETS),
    "rivals": ["plain", "boosted"],
}
_HALF = balanced_fraction(_CHOICES, ["dataset", "classes", "input", "trials"])
_HALF_AGAIN = balanced_fraction(_CHOICES, ["dataset", "rounds", "trials"])


def keep(reading: Reading) -> bool:
    """Half of the combinations, thinned further where they cost most: for six classes, and for boosted rivals."""
    if reading["rivals"] == "boosted" and reading["trials"] == 100:
        return False
    return _HALF(reading) and (reading["classes"] != "six" or _HALF_AGAIN(reading))


def normal_or_damaged(data: pd.DataFrame) -> pd.DataFrame:
    """Relabel `fault` with the only two states that the paper's text names."""
    return data.assign(fault=data["fault"].where(data["fault"] == "N", "damaged"))


def experiment(data: pd.DataFrame, reading: Reading) -> Experiment:
    plain = {"features": reading["input"], "n_rounds": 1, **_BUDGETS[reading["trials"]]}
    boosted = plain | {"n_rounds": 10, "search_rounds": reading["rounds"] == "searched"}
    of_rivals = boosted if reading["rivals"] == "boosted" else plain
    rivals = {name: get_method(name, **of_rivals) for name in RIVALS}
    rows = data if reading["classes"] == "six" else normal_or_damaged(data)
    splits = draws(rows, N_TRAIN, seed=reading.get("seed", 0))
    return Experiment({"woa-svm": get_method("woa-svm", **boosted), **rivals}, splits)


def thesis(results: Results) -> claims.Claim:
    leads = {rival: results.difference("woa-svm", rival) for rival in RIVALS}
    return claims.beats_all("Beats GA-SVM, SSA-SVM and PSO-SVM, points", leads, section="2.2, Table 4", primary=True)


READINGS = Readings(
    "04_woa_adaboost_svm",
    _CHOICES,
    experiment,
    claim=thesis,
    score=lambda results: results.accuracy["woa-svm"].mean(),
    keep=keep,
)
