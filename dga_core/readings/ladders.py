"""The ladders of the five papers. They are committed before they are computed, and no rung is added or dropped after.

The same rules fill in each one:

- The sizes, the classes and the methods are those of the notebook's default reading.
- The test rows choose among the settings that the method otherwise searches on its training rows. A method with no
  search gets the settings that its paper tries or leaves open.
- An untuned rival has its library's default for each setting that is otherwise searched.
- A baseline is checked by its accuracy. Where that is lost, a recall that the text gives takes its place.
"""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from dga_core.data.corpus import nine_states
from dga_core.evaluation.fitting import gases_of
from dga_core.evaluation.ladder import Entrant, Ladder, Score
from dga_core.evaluation.splits import Split, faults_only
from dga_core.features import GasFeatures
from dga_core.methods import get_method
from dga_core.models.woa_svm import Fitness
from dga_core.readings import adaptive_knn, cnn, fusion_svm, rbpnn, woa_svm

LIBSVM_C, LIBSVM_GAMMA = 1, 1 / 5  # LIBSVM's gamma is one over the number of inputs.


def _svm(name: str, **settings: Any) -> Entrant:
    def fixed(C: float, gamma: float) -> Any:
        return get_method(name, C_grid=[C], gamma_grid=[gamma], **settings)

    method = get_method(name, **settings)
    cells = product(method[-1].C_grid, method[-1].gamma_grid)
    return Entrant(method, [fixed(*cell) for cell in cells], fixed(LIBSVM_C, LIBSVM_GAMMA))


def _rival_svm(features: str) -> Entrant:
    """Untuned, it is LIBSVM's plain vote. Our own SVM's fitted probabilities would make up for much of the tuning."""
    untuned = make_pipeline(GasFeatures(features), SVC(C=LIBSVM_C, gamma=LIBSVM_GAMMA))
    return replace(_svm("svm", features=features), untuned=untuned)


def _tuned(name: str, features: str, setting: str, values: list[Any], default: Any) -> Entrant:
    def fixed(value: Any) -> Any:
        return get_method(name, features=features, grid={setting: [value]})

    return Entrant(get_method(name, features=features), [fixed(value) for value in values], fixed(default))


def _bpnn(features: str) -> Entrant:
    return _tuned("bpnn", features, "net__alpha", [3, 0.3, 0.03], default=1e-4)


def _recorded_states(rows: pd.DataFrame) -> pd.DataFrame:
    return nine_states(rows, combined=False)


def _paper_01() -> dict[str, Entrant]:
    return {
        "fusion-svm": _svm("fusion-svm"),
        "one-versus-one": _svm("fusion-svm", equation=8, preselect=False, n_draws=1),
        "three-ratio": Entrant(get_method("three-ratio")),
    }


def _paper_02() -> dict[str, Entrant]:
    # The paper changes one setting at a time. Its thirty kernel counts are left out, for their cost.
    swept: dict[str, list[Any]] = {
        "kernel_size": [2, 3],
        "pooling": ["mean"],
        "learning_rate": [1e-3, 1e-2, 0.1],
        "n_layers": [2],
    }
    changed = [get_method("cnn", **{setting: value}) for setting, values in swept.items() for value in values]
    return {
        "cnn": Entrant(get_method("cnn"), [get_method("cnn"), *changed]),
        "svm": _rival_svm("shares"),
        "bpnn": _bpnn("shares"),
    }


def _paper_03() -> dict[str, Entrant]:
    left_open = product(["log-max", "log-max-by-gas"], ["ratio", "exp", "inverse"], ["product", "sum"], [20, 5])
    names = ("features", "similarity", "combine", "outlier_neighbors")
    candidates = [get_method("adaptive-knn", **dict(zip(names, values))) for values in left_open]
    return {
        "adaptive-knn": Entrant(get_method("adaptive-knn"), candidates),
        "knn": _tuned("knn", "log-max", "n_neighbors", list(range(1, 16, 2)), default=5),
        "svm": _rival_svm("log-max"),
        "bpnn": _bpnn("log-max"),
        "three-ratio": Entrant(get_method("three-ratio", gate=False)),
    }


def searched_on_test_rows(fitted: Any, split: Split) -> list[Any]:
    """The tree with the settings that its own search finds when the fitness is the error on the test rows."""
    rows = pd.concat([split.train, split.test])
    X, y = fitted[:-1].transform(gases_of(rows)), np.unique(rows["fault"], return_inverse=True)[1]
    train, test = np.split(np.arange(len(rows)), [len(split.train)])
    tree = clone(fitted[-1])
    tree.fitness = lambda *_: Fitness(X, y, [(train, test)])
    tree.fit(X[train], y[train])
    found = {"optimiser": None, "C": tree.C_, "gamma": tree.gamma_, "n_rounds": tree.n_rounds_}
    return [clone(fitted).set_params(**{f"model__{name}": value for name, value in found.items()})]


_MARGINS_04 = {"ga-svm": 5.35, "ssa-svm": 2.17, "pso-svm": 5.35}


def _paper_04() -> dict[str, Entrant]:
    untuned = get_method("woa-svm", optimiser=None, C=LIBSVM_C, gamma=LIBSVM_GAMMA, n_rounds=1)
    rivals = {name: Entrant(get_method(name), searched_on_test_rows, untuned) for name in _MARGINS_04}
    return {"woa-svm": Entrant(get_method("woa-svm"), searched_on_test_rows), **rivals}


def _each_width(fitted: Any, split: Split) -> list[Any]:
    return [get_method("rbpnn", sigma=sigma) for sigma in fitted[-1].widths_]


def _paper_05() -> dict[str, Entrant]:
    return {"rbpnn": Entrant(get_method("rbpnn"), _each_width)}


_DECLARED = [
    Ladder(
        "01_svm_probability_fusion",
        _paper_01,
        number=Score("fusion-svm", 90.5, recall=True),  # 19 of 21. The paper's accuracies are lost.
        baselines=[Score("one-versus-one"), Score("three-ratio")],
        others=[Score("fusion-svm"), Score("fusion-svm", over=("one-versus-one",))],
        n_train=fusion_svm.N_TRAIN,
        n_test=fusion_svm.N_TEST,
        task=_recorded_states,
        mix=fusion_svm.PAPERS_MIX,
        fault="D2",
    ),
    Ladder(
        "02_cnn_sweeps",
        _paper_02,
        number=Score("cnn", 90),  # The text says "over 90 %".
        baselines=[Score("bpnn", 85.593), Score("svm", 0, recall=True)],
        others=[Score("svm"), Score("cnn", over=("bpnn",)), Score("cnn", over=("svm",))],
        n_train=cnn.N_TRAIN,
        n_test=cnn.N_TEST,
        fault="D1",
    ),
    Ladder(
        "03_adaptive_knn",
        _paper_03,
        number=Score("adaptive-knn", 91.7),
        baselines=[Score("knn", 84.3), Score("svm", 85.2), Score("bpnn", 79.6), Score("three-ratio", 72)],
        others=[Score("adaptive-knn", 7.4, over=("knn",))],
        n_train=adaptive_knn.N_TRAIN,
        n_test=adaptive_knn.N_TEST,
        task=faults_only,
    ),
    Ladder(
        "04_woa_adaboost_svm",
        _paper_04,
        number=Score("woa-svm", 4.29, over=tuple(_MARGINS_04)),  # The mean of its margins. Its accuracies are lost.
        baselines=[Score(rival) for rival in _MARGINS_04],
        others=[Score("woa-svm"), *(Score("woa-svm", lead, over=(rival,)) for rival, lead in _MARGINS_04.items())],
        n_train=woa_svm.N_TRAIN,
        n_test=woa_svm.N_TEST,
        task=woa_svm.normal_or_damaged,
        n_draws=30,
        n_test_sets=1,  # A search serves only the test set that it was run on.
    ),
    Ladder(
        "05_rbpnn",
        _paper_05,
        number=Score("rbpnn", 95),
        baselines=[],
        others=[],
        n_train=rbpnn.N_TRAIN,
        n_test=rbpnn.N_TEST,
        task=_recorded_states,
        n_draws=30,
    ),
]
LADDERS = {ladder.notebook: ladder for ladder in _DECLARED}
