"""Which fault to name: the model's answer, and the screen that keeps it from raising false alarms."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.notes import Notes
from dga_core._utils.parallel import threaded_blocks
from dga_core.diagnosis import shipped
from dga_core.models.ensemble.saving import load_model
from dga_core.vocabulary import FAMILIES, GASES, NO_DIAGNOSIS, as_classes

# At level 2, a fault is named only if the probability of N is below this.
# `python -m tools.diagnosis_figures design` shows how it was chosen.
NORMAL_BELOW = 0.25

# A rule's answer that spans several classes agrees with each of them.
_SPANS = {"T": ("T1", "T2", "T12", "T3"), "D1/D2": ("D1", "D2"), "DT": ("D1", "D2", "T3", "D1+T", "D2+T")}


def fitted_model(model: Any) -> Any:
    """The shipped model for None, the saved model for a path, and otherwise `model` itself once it is checked."""
    if model is None:
        return shipped.model()
    if isinstance(model, str | PathLike):
        return load_model(str(model))
    if not (hasattr(model, "predict_proba") and hasattr(model, "classes_")):
        raise InputError(
            'The model must be fitted and give probabilities, as a fitted get_method("ensemble") or the result of '
            f"load_model does; got {type(model).__name__}."
        )
    if getattr(model, "n_features_in_", len(GASES)) != len(GASES):
        raise InputError(f"The model must take the five gases in ppm, but it takes {model.n_features_in_} inputs.")
    return model


def may_name_a_fault(
    gas_levels: Mapping[str, np.ndarray], p_normal: np.ndarray, normal_below: float = NORMAL_BELOW
) -> np.ndarray:
    """Whether the evidence is strong enough to name a fault.

    The model learnt from data that is mostly faults, while a fleet is mostly healthy. So ethane, which sound oil
    often gives off by itself, is not enough alone, and a sample at level 2 must look clearly abnormal.
    """
    level = np.max([gas_levels[gas] for gas in GASES], axis=0)
    return (_level_without_ethane(gas_levels) > 1) & ((level == 3) | (p_normal < normal_below))


def _level_without_ethane(gas_levels: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.max([gas_levels[gas] for gas in GASES if gas != "C2H6"], axis=0)


def _ensemble_of(model: Any) -> Any:
    """The last step of a pipeline if it has prediction sets and a screen for unfamiliar rows, or else None."""
    last = model[-1] if hasattr(model, "steps") else None
    return last if hasattr(last, "prediction_sets") else None


def _ask(model: Any, ppm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities, and whether each row is unlike the model's training data."""
    ensemble, n_classes = _ensemble_of(model), len(model.classes_)

    def answer(rows: np.ndarray) -> np.ndarray:
        gases = pd.DataFrame(rows, columns=GASES) if hasattr(model, "feature_names_in_") else rows
        if ensemble is None:
            return np.column_stack([model.predict_proba(gases), np.zeros(len(rows))])
        features = model[0].transform(gases)
        return np.column_stack([ensemble.predict_proba(features), ensemble.unfamiliar(features)])

    answers = threaded_blocks(answer, ppm) if len(ppm) else np.empty((0, n_classes + 1))
    if answers.shape != (len(ppm), n_classes + 1) or not np.isfinite(answers).all():
        raise InputError(f"The model must give each sample a probability for each of its {n_classes} classes.")
    return answers[:, :-1], answers[:, -1] > 0


def _candidates(classes: np.ndarray, p: np.ndarray, in_set: np.ndarray) -> np.ndarray:
    """Each row's prediction set as text, the likeliest class first."""
    separator = ", " if any(" " in name for name in classes) else " "
    ranked = np.argsort(-p, axis=1, kind="stable")
    listed = pd.DataFrame(np.where(np.take_along_axis(in_set, ranked, axis=1), ranked, -1))
    kind = listed.groupby(list(listed), sort=False).ngroup().to_numpy()
    texts = [separator.join(classes[row[row >= 0]]) for row in listed.drop_duplicates().to_numpy()]
    return np.array(texts, dtype=object)[kind]


def _rules_disagree(rules: Mapping[str, np.ndarray], classes: np.ndarray, likeliest: np.ndarray) -> np.ndarray:
    """Whether most of the rules that name a fault name another one. No rule can judge a user's own class."""
    balance, judged = np.zeros(len(likeliest)), np.isin(classes, list(FAMILIES))
    for answers in rules.values():
        number, codes = pd.factorize(answers)
        votes = np.zeros((len(codes), len(classes)))
        for row, code in zip(votes, codes):
            if code not in ("N", NO_DIAGNOSIS):
                agreeing = [*_SPANS.get(code, ()), *as_classes([code], list(classes))]
                row[judged] = np.where(np.isin(classes[judged], agreeing), 1, -1)
        balance += votes[number, likeliest]
    return balance < 0


def name_faults(
    model: Any, ppm: np.ndarray, gas_levels: Mapping[str, np.ndarray], rules: Mapping[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], Notes]:
    """The columns `fault`, `probability` and `candidates`, and the notes on them. Level 1 is N, unasked."""
    size, level = len(ppm), np.max([gas_levels[gas] for gas in GASES], axis=0)
    elevated = np.flatnonzero(level > 1)
    level, gas_levels = level[elevated], {gas: gas_levels[gas][elevated] for gas in GASES}
    classes = np.array([str(name) for name in model.classes_], dtype=object)
    is_fault = classes != "N"

    p, unfamiliar = _ask(model, ppm[elevated])
    likeliest = p.argmax(axis=1)
    withheld = is_fault[likeliest] & ~may_name_a_fault(gas_levels, p[:, ~is_fault].sum(axis=1))
    ethane_alone = _level_without_ethane(gas_levels) == 1
    # Gas at level 3 is not normal, whatever it resembles. What is left to offer is the likeliest faults.
    unexplained = (level == 3) & (withheld | ~is_fault[likeliest])

    columns = {
        "fault": np.full(size, "N", dtype=object),
        "probability": np.full(size, np.nan),
        "candidates": np.full(size, "", dtype=object),
    }
    columns["fault"][elevated] = np.where(unexplained, NO_DIAGNOSIS, np.where(withheld, "N", classes[likeliest]))
    columns["probability"][elevated] = np.where(unexplained | withheld, np.nan, p.max(axis=1).round(3))
    if (ensemble := _ensemble_of(model)) is not None and len(p):
        offered = is_fault | ~unexplained[:, None]
        columns["candidates"][elevated] = _candidates(classes, p, ensemble.prediction_sets(p * offered) & offered)

    on_elevated, notes = Notes(len(elevated)), Notes(size)
    on_elevated.add(withheld & ethane_alone, "only ethane is elevated, which is too little to name a fault")
    on_elevated.add(withheld & ~ethane_alone, "too close to normal to name a fault")
    on_elevated.add(unexplained & ~withheld, "high gas that resembles no recorded fault")
    rules = {name: codes[elevated] for name, codes in rules.items()}
    on_elevated.add(_rules_disagree(rules, classes, likeliest) & ~withheld, "the rules and the model disagree")
    on_elevated.add(unfamiliar, "unlike the training data")
    notes.extend(on_elevated, elevated)
    return columns, notes
