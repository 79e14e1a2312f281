"""The benchmark's trials: one fit each, and the sets of rows that it is then asked about."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_core.benchmark.frozen import N_FOLDS, conflicting_samples, frozen_splits
from dga_core.evaluation.fitting import answers, fit_one, probabilities
from dga_core.evaluation.splits import Split, fewer_groups, unseen_sources
from dga_core.methods import get_method
from dga_core.vocabulary import FAULTS, GASES

ERROR_PERCENTS = (5, 10, 20)
TRAINING_PERCENTS = (10, 25, 50)
PROBABILITIES = [f"p_{fault}" for fault in FAULTS]


@dataclass(frozen=True)
class Trial:
    split: str
    train: pd.DataFrame
    seed: int
    tests: dict[str, pd.DataFrame]  # By protocol.


def with_measurement_error(rows: pd.DataFrame, percent: float, seed: int) -> pd.DataFrame:
    """Each gas off by its own log-normal factor, with a standard deviation of about `percent`."""
    factors = np.random.default_rng(seed).lognormal(0, percent / 100, (len(rows), len(GASES)))
    return rows.assign(**{gas: rows[gas] * factor for gas, factor in zip(GASES, factors.T)})


def trials(corpus: pd.DataFrame) -> dict[str, Trial]:
    """Measurement error and the learning curve use the first repeat's five folds."""

    def plain(name: object, protocol: str, split: Split) -> Trial:
        return Trial(str(name), split.train, split.seed, {protocol: split.test})

    found = {f"unseen-{source}": plain(source, "unseen", split) for source, split in unseen_sources(corpus).items()}
    for i, (split, conflicts) in enumerate(zip(frozen_splits(corpus), conflicting_samples())):
        found[f"fold-{i}"] = trial = plain(i, "folds", split)
        trial.tests["conflicts"] = conflicts
        if i < N_FOLDS:
            trial.tests.update({f"error-{e}": with_measurement_error(split.test, e, i) for e in ERROR_PERCENTS})
            for share in TRAINING_PERCENTS:
                found[f"size-{share}-{i}"] = plain(i, f"size-{share}", fewer_groups(split, share / 100))
    return found


def run_trial(method: str, trial: Trial) -> pd.DataFrame:
    """A row for each prediction, by id and without gases, with the seconds that the fit and that call took."""
    estimator, start = get_method(method), time.perf_counter()
    model = fit_one(estimator, trial.train, trial.seed)
    fit_s, parts = time.perf_counter() - start, []
    for protocol, rows in trial.tests.items():
        start = time.perf_counter()
        part = pd.DataFrame({"protocol": protocol, "split": trial.split, "id": rows["id"]})
        part = part.assign(predicted=answers(model, rows, FAULTS), predict_s=time.perf_counter() - start)
        if protocol in ("folds", "unseen") and hasattr(model, "predict_proba"):
            p = probabilities(model, rows, list(FAULTS))
            part[PROBABILITIES] = p.round(4)
            if hasattr(model[-1], "prediction_sets"):
                part["candidates"] = [" ".join(np.array(FAULTS)[row]) for row in model[-1].prediction_sets(p)]
        parts.append(part)
    return pd.concat(parts, ignore_index=True).assign(fit_s=fit_s)
