"""Reading the stored predictions, and checking that the code still gives them. tools/benchmark.py stores them."""

import hashlib
import json
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.files import BENCHMARK
from dga_core.benchmark.frozen import TRACKS
from dga_core.benchmark.running import complaint, run_trial
from dga_core.benchmark.trials import Trial, all_trials
from dga_core.data.corpus import VERSION
from dga_core.data.datasets import load_dataset
from dga_core.evaluation.fingerprint import settings_key
from dga_core.evaluation.stores import advice, spot_check
from dga_core.methods import LEARNERS, METHODS, get_method

# How far a recomputed fold may be from the stored one: the share of labels that differ, and the mean share of
# probability that moves. On another processor, one rounding difference can change all of a tree or a network,
# as a new seed would. The methods in STEADY do not magnify rounding, so they must be CLOSE.
CLOSE, AFTER_ROUNDING = (0.005, 0.002), (0.04, 0.04)
STEADY = ("adaptive-knn", "knn", "rbpnn", "rbf-network", "svm", "fusion-svm", "cnn")
# A search may end on a neighbouring setting in one fold, but a change of code shows in all of them.
ATTEMPTS = 3


def stored_manifest(folder: Path = BENCHMARK) -> dict[str, Any]:
    """The corpus's version, and each method's keys and median CPU seconds to fit a fold and predict its test rows."""
    path = folder / "manifest.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {"corpus_version": VERSION, "methods": {}}


def stored_predictions(method: str, trials: Sequence[Trial], folder: Path = BENCHMARK) -> pd.DataFrame | None:
    """A method's predictions for these trials, or None if they are not stored for exactly these rows."""
    if not (path := folder / f"{method}.parquet").exists():
        return None
    table = pd.read_parquet(path)
    wanted = [(trial.name, protocol, key) for trial in trials for protocol, key in trial.keys.items()]
    table = table[pd.MultiIndex.from_frame(table[["trial", "protocol", "rows_key"]]).isin(wanted)]
    return table if len(table) == sum(len(rows) for trial in trials for rows in trial.tests.values()) else None


def check_benchmark(methods: Sequence[str] = METHODS, folder: Path = BENCHMARK) -> list[str]:
    """What is wrong with the stored predictions. Settings and rows are compared by key, and code by running it."""
    trials = all_trials(load_dataset("corpus"))
    problems = {method: _problem(method, trials, folder) for method in methods}
    return [
        f"data/benchmark/{method}.parquet {problem}; {advice(f'make benchmark ARGS={method}')}"
        for method, problem in problems.items()
        if problem
    ]


def _problem(method: str, trials: list[Trial], folder: Path) -> str | None:
    entry, path = stored_manifest(folder)["methods"].get(method), folder / f"{method}.parquet"
    if entry is None or not path.exists():
        return "is not stored yet"
    if entry["sha256"] != hashlib.sha256(path.read_bytes()).hexdigest():
        return "is not the file that the manifest lists"
    try:
        estimator = get_method(method)
    except ModuleNotFoundError as missing:  # The other methods can still be checked.
        warnings.warn(f"{method} is not checked. {missing}", stacklevel=2)
        return None
    if entry["settings_key"] != settings_key(estimator):
        return "was stored with other settings"
    if (stored := stored_predictions(method, trials, folder)) is None:
        return "was stored for other rows or folds"

    folds = [[trial for trial in trials if trial.track == track and "folds" in trial.tests] for track in TRACKS]
    if method in LEARNERS:
        limits = CLOSE if method in STEADY else AFTER_ROUNDING
        attempts = [[trial] for trial in folds[0][:ATTEMPTS]]
    else:  # A rule costs nothing and has no rounding to forgive, so it is checked on every row, gated and not.
        limits = (0, 0)
        attempts = [[trial for track in folds for trial in track if "error-5" in trial.tests]]
    tasks = [[((estimator, trial), stored[stored["trial"] == trial.name]) for trial in chosen] for chosen in attempts]
    return spot_check(run_trial, tasks, partial(complaint, limits=limits), f"checking {method}")
