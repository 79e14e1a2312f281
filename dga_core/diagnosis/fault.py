"""Which fault to name: the detector says whether there is one, and the model says which."""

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
from dga_core.reader.names import fault_code
from dga_core.vocabulary import FAMILIES, GASES, NO_DIAGNOSIS, as_classes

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
    model: Any, ppm: np.ndarray, level: np.ndarray, rules: Mapping[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], Notes]:
    """The columns `fault`, `probability` and `candidates`, and the notes on them. Level 1 is N, unasked."""
    size, suspected = len(ppm), (level > 1) & shipped.detector().suspects(ppm)
    rows, notes = np.flatnonzero(suspected), Notes(size)
    notes.add((level > 1) & ~suspected, "too like a healthy transformer's gas to name a fault")
    columns = {
        "fault": np.where(level == 3, NO_DIAGNOSIS, "N").astype(object),  # Level 3 is not normal, whatever it is.
        "probability": np.full(size, np.nan),
        "candidates": np.full(size, "", dtype=object),
    }

    classes = np.array([str(name) for name in model.classes_], dtype=object)
    is_fault = np.array([fault_code(name) != "N" for name in classes])
    p, unfamiliar = _ask(model, ppm[rows])
    likeliest = np.where(is_fault, p, -1).argmax(axis=1)
    columns["fault"][rows] = classes[likeliest]
    columns["probability"][rows] = p[np.arange(len(p)), likeliest].round(3)
    if (ensemble := _ensemble_of(model)) is not None and len(p):
        columns["candidates"][rows] = _candidates(classes, p, ensemble.prediction_sets(p * is_fault) & is_fault)

    on_suspects, rules = Notes(len(rows)), {name: codes[rows] for name, codes in rules.items()}
    on_suspects.add(~is_fault[p.argmax(axis=1)], "the model finds normal likelier than any one fault")
    on_suspects.add(_rules_disagree(rules, classes, likeliest), "the rules and the model disagree")
    on_suspects.add(unfamiliar, "unlike the training data")
    notes.extend(on_suspects, rows)
    return columns, notes
