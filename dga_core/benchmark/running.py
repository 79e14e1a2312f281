"""Running an estimator through trials, in parallel, and resuming after an interruption."""

import time
from collections.abc import Iterable
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_clusterer, is_regressor

from dga_core._utils.errors import InputError
from dga_core.benchmark.trials import DETECTION, Trial
from dga_core.benchmark.user_code import code_and_values_key
from dga_core.evaluation import fitting
from dga_core.evaluation.stores import resume
from dga_core.models.rule import Rule

KEY = ["trial", "protocol", "id"]  # These three name a prediction.
TIMES = ["fit_cpu_s", "predict_cpu_s"]
WITH_PROBABILITIES = ("folds", "unseen", "ufpa")  # The other protocols keep labels only, which keeps the files small.
FAULT_SCORE = "fault_score"  # For a method without probabilities: higher means more likely to be faulty.
DECIMALS = 4


def probability_columns(classes: Iterable[str]) -> list[str]:
    return [f"p_{label}" for label in classes]


def check_classifier(estimator: Any) -> None:
    has_calls = all(hasattr(estimator, call) for call in ("fit", "predict", "get_params"))
    usable = has_calls and not isinstance(estimator, type)
    if not usable or (hasattr(estimator, "__sklearn_tags__") and (is_clusterer(estimator) or is_regressor(estimator))):
        raise InputError("Give an instance of a scikit-learn classifier, such as RandomForestClassifier().")


def check_t1_t2_apart(predicted: Any, trial: Trial) -> None:
    """T12 is neither right nor wrong for a sample of T1 or T2, so no score would be fair."""
    if (n_merged := np.sum(predicted == "T12")) and "T12" not in trial.classes and {"T1", "T2"} & set(trial.classes):
        raise InputError(
            f'The track "{trial.track}" tells T1 from T2 here, but the answer for {n_merged:,} rows is T12. Answer T1 '
            'or T2, or "?", which counts as wrong; or use only the track "all", with T1 and T2 merged.'
        )


def _for_trial(estimator: Any, trial: Trial) -> Any:
    if isinstance(fitting.last_step(estimator), Rule) and "N" not in trial.classes:
        estimator = clone(estimator)
        fitting.last_step(estimator).set_params(gate=False)  # Where every sample is faulty, "normal" is never right.
    return estimator


def _margin_over_normal(model: Any, rows: pd.DataFrame) -> np.ndarray | None:
    """The best fault's decision value minus that of N, if the model gives a value for each of its classes."""
    normal = np.ravel(getattr(model, "classes_", ())).astype(str) == "N"
    if not (hasattr(model, "decision_function") and normal.any()):
        return None
    values = np.asarray(model.decision_function(fitting.gases_of(rows)), dtype=float)
    if values.shape != (len(rows), len(normal)) or not np.isfinite(values).all():  # Such as a value for each pair.
        return None
    return values[:, ~normal].max(axis=1) - values[:, normal.argmax()]


def _predictions(model: Any, trial: Trial, protocol: str) -> pd.DataFrame:
    rows, start = trial.tests[protocol], time.process_time()
    predicted = fitting.answers(model, rows, trial.classes)
    check_t1_t2_apart(predicted, trial)
    columns = {"id": rows["id"].to_numpy(), "predicted": predicted, "predict_cpu_s": time.process_time() - start}
    if protocol in WITH_PROBABILITIES and hasattr(model, "predict_proba"):
        p = pd.DataFrame(fitting.probabilities(model, rows, trial.classes), columns=trial.classes)
        columns |= dict(zip(probability_columns(trial.classes), p.to_numpy().round(DECIMALS).T))
        if hasattr(fitting.last_step(model), "prediction_sets"):
            sets = fitting.last_step(model).prediction_sets(p[list(model.classes_)].to_numpy())
            columns["candidates"] = [" ".join(map(str, compress(model.classes_, members))) for members in sets]
    elif trial.track == DETECTION and (margin := _margin_over_normal(model, rows)) is not None:
        columns[FAULT_SCORE] = margin
    return pd.DataFrame({"trial": trial.name, "protocol": protocol, **columns, "rows_key": trial.keys[protocol]})


def run_trial(estimator: Any, trial: Trial) -> pd.DataFrame:
    start = time.process_time()
    model = fitting.fit_one(_for_trial(estimator, trial), trial.train, trial.seed)
    seconds = time.process_time() - start
    parts = [_predictions(model, trial, protocol) for protocol in trial.tests]
    return pd.concat(parts, ignore_index=True).assign(fit_cpu_s=seconds)


def run_trials(estimator: Any, trials: list[Trial], label: str, cache: Path | None = None) -> pd.DataFrame:
    """A row for each prediction, by id and without gases. `label` names the progress bar.

    Finished fits are kept in `cache`, under the rows and all of the estimator's code and values that can be seen from
    here. It may also read a file or the environment, so they are used only if one fit of each track agrees when it is
    made again.
    """
    method = code_and_values_key(estimator) if cache else None
    tasks = {(method, trial.track, trial.name, *trial.keys.items()): (estimator, trial) for trial in trials}

    def one_of_each_track(finished: list[Any]) -> list[Any]:
        return list({key[1]: key for key in reversed(finished)}.values())

    return pd.concat(resume(run_trial, tasks, label, cache, complaint, one_of_each_track), ignore_index=True)


def _disagreement(first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, float]:
    """For two tables of the same rows: the share of labels that differ, and the mean share of probability moved."""
    p, q = (table.filter(regex="^p_").dropna(how="all").dropna(how="all", axis=1) for table in (first, second))
    labels = float(np.mean(first["predicted"].to_numpy() != second["predicted"].to_numpy()))
    if p.shape != q.shape or set(p) != set(q):
        return labels, 1.0
    return labels, float(np.nansum(np.abs(p.to_numpy() - q[p.columns].to_numpy())) / 2 / max(len(p), 1))


def complaint(
    before: pd.DataFrame, fresh: pd.DataFrame, limits: tuple[float, float] = (0, 10**-DECIMALS)
) -> str | None:
    """How far fresh predictions are from earlier ones, if that is beyond the `limits` for labels and probability."""
    labels, probability = _disagreement(before, fresh)
    if labels <= limits[0] and probability <= limits[1]:
        return None
    return f"differs from what the code now gives, in {labels:.1%} of labels and {probability:.1%} of probability"
