"""Every fair reading of a paper: declaring the readings, running them, and storing what each one answered.

Where a paper is silent or its text is lost, we have to guess. A reading is one combination of such guesses and a
data set. The modules of `dga_core.readings` declare them.
"""

import shutil
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.files import READINGS, write_whole
from dga_core._utils.parallel import parallel_map, parallel_stream
from dga_core.data.datasets import load_dataset
from dga_core.evaluation import fitting
from dga_core.evaluation.claims import Claim
from dga_core.evaluation.fingerprint import code_key, digest, rows_key, settings_key, settings_of
from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import Split
from dga_core.vocabulary import in_order

Reading = dict[str, Any]  # The option taken for each choice. One choice is always "dataset".
N_SPOT_CHECKS = 4
# Between processors, a search may end on a neighbouring setting and a network on slightly different weights.
SPOT_CHECK_TOLERANCE = 0.03  # The share of the recomputed answers that may differ.


@dataclass(frozen=True)
class Experiment:
    """Methods and the splits to fit them on. A variant is (a method's name, settings that need no new fit)."""

    methods: Mapping[str, Any]
    splits: list[Split]
    variants: Mapping[str, tuple[str, dict[str, Any]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Readings:
    """The declared readings of one paper.

    Attributes
    ----------
    notebook : str
        The notebook's name, such as "03_adaptive_knn".
    choices : dict
        The options of each choice, in words that a figure can show. The first option is the notebook's default.
    experiment : callable
        Takes the data set and a reading, and gives its `Experiment`.
    claim : callable
        Takes the `Results`, which hold answers but no models, and gives the paper's primary claim.
    score : callable
        Takes the `Results`, and gives our value of the paper's main score.
    keep : callable
        Says whether a combination of options is run. By default all are.
    """

    notebook: str
    choices: Mapping[str, Sequence[Any]]
    experiment: Callable[[pd.DataFrame, Reading], Experiment]
    claim: Callable[[Results], Claim]
    score: Callable[[Results], float]
    keep: Callable[[Reading], bool] = lambda reading: True

    def declared(self) -> list[Reading]:
        """The default reading comes first."""
        crossed = (dict(zip(self.choices, options)) for options in product(*self.choices.values()))
        return [reading for reading in crossed if self.keep(reading)]


def balanced_fraction(choices: Mapping[str, Sequence[Any]], *halvings: Sequence[str]) -> Callable[[Reading], bool]:
    """A `keep` for a fractional factorial design, which always holds the default reading.

    Each halving names some choices, and keeps the readings in which those options' positions have an even sum.
    """

    def keep(reading: Reading) -> bool:
        return all(sum(choices[name].index(reading[name]) for name in names) % 2 == 0 for names in halvings)

    return keep


class _Fit(NamedTuple):
    """One method on one list of splits. Readings that share a baseline share its fit."""

    estimator: Any
    splits: list[Split]
    variants: dict[str, dict[str, Any]]  # The settings to answer under, by the key of those answers.


def _plan(readings: Readings) -> tuple[list[tuple[Reading, list[Split], dict[str, str]]], dict[str, _Fit]]:
    """Each reading with its splits and the key of each method's answers; and the fits that give all the answers."""
    load, planned = cache(load_dataset), []
    fits: dict[str, _Fit] = {}
    for reading in readings.declared():
        experiment = readings.experiment(load(reading["dataset"]), reading)
        splits, keys = experiment.splits, {}
        splits_key = digest(rows_key(splits[0].test), [(rows_key(split.train), split.seed) for split in splits])
        unvaried: dict[str, tuple[str, dict[str, Any]]] = {name: (name, {}) for name in experiment.methods}
        for name, (base, params) in {**unvaried, **experiment.variants}.items():
            fit_key = digest(settings_key(experiment.methods[base]), splits_key)
            keys[name] = digest(fit_key, settings_of(params))
            fits.setdefault(fit_key, _Fit(experiment.methods[base], splits, {})).variants[keys[name]] = params
        planned.append((reading, splits, keys))
    return planned, fits


def _answer(fit: _Fit) -> pd.DataFrame:
    """The answers by key and row id, in a column for each draw. There are no gases and no recorded labels."""
    models = [fitting.fit_one(fit.estimator, split.train, split.seed) for split in fit.splits]
    tables = {}
    for key, params in fit.variants.items():
        columns = {}
        for draw, (model, split) in enumerate(zip(models, fit.splits)):
            classes = in_order([*split.train["fault"], *split.test["fault"]])
            said = fitting.answers(deepcopy(model).set_params(**params), split.test, classes)
            columns[f"draw {draw}"] = pd.Series(said, split.test["id"], dtype="str")
        tables[key] = pd.DataFrame(columns).sort_index()
    return pd.concat(tables, names=["key", "id"])


def run_readings(readings: Readings, work: Path, folder: Path = READINGS) -> None:
    """Run every reading and store its answers in `folder`. Finished fits wait in `work`, so that a run resumes."""
    fits, work = _plan(readings)[1], work / readings.notebook / code_key()
    missing = [key for key in fits if not (work / f"{key}.parquet").exists()]
    for table, key in zip(parallel_stream(_answer, [(fits[key],) for key in missing], readings.notebook), missing):
        write_whole(work / f"{key}.parquet", table.to_parquet())
    answers = pd.concat([pd.read_parquet(work / f"{key}.parquet") for key in fits])
    write_whole(folder / f"{readings.notebook}.parquet", answers.to_parquet(compression="zstd"))
    shutil.rmtree(work)


def _stored(readings: Readings, fits: dict[str, _Fit], folder: Path) -> dict[Any, pd.DataFrame]:
    path = folder / f"{readings.notebook}.parquet"
    tables = pd.read_parquet(path).groupby("key") if path.exists() else ()
    stored = {key: table.droplevel("key") for key, table in tables}
    if not all(key in stored for fit in fits.values() for key in fit.variants):
        raise InputError(
            f"The stored readings of {readings.notebook} have other settings or rows; run `make readings`."
        )
    return stored


def _judge(readings: Readings, splits: list[Split], answers: dict[str, pd.DataFrame]) -> dict[str, Any]:
    results = Results(splits)
    for name, table in answers.items():
        labels, positions = table.to_numpy(dtype=object), [table.index.get_indexer(s.test["id"]) for s in splits]
        results.predicted[name] = [labels[rows, draw] for draw, rows in enumerate(positions)]
    claim = readings.claim(results)
    found = {name: getattr(claim, name) for name in ("ours", "low", "high", "verdict")}
    return found | {"score": readings.score(results), "training rows": len(splits[0].train)}


def readings_table(readings: Readings, folder: Path = READINGS) -> pd.DataFrame:
    """The primary claim under every reading, from the stored answers.

    Returns
    -------
    DataFrame
        A row for each reading, the default first. It has a column for each choice; the claim's `ours`, `low`, `high`
        and `verdict`; our value of the paper's main `score`; and the number of `training rows`.
    """
    planned, fits = _plan(readings)
    stored = _stored(readings, fits, folder)
    return pd.DataFrame(
        [
            reading | _judge(readings, splits, {name: stored[key] for name, key in keys.items()})
            for reading, splits, keys in planned
        ]
    )


def influence(table: pd.DataFrame, choices: Sequence[str], column: str = "ours") -> pd.DataFrame:
    """How far each choice moves a result: the gap between its best and its worst option, the largest gap first.

    The options' effects are fitted together by least squares, so that choices that are not fully crossed do not
    take credit for each other.

    >>> table = pd.DataFrame({"input": ["ppm", "ppm", "log", "log"], "k": [3, 5, 3, 5], "ours": [1, 2, 7, 8]})
    >>> influence(table, ["k", "input"]).round(1).to_numpy().tolist()
    [[6.0, 'log', 'ppm'], [1.0, '5', '3']]
    """
    table = table.dropna(subset=column)
    taken = pd.concat({choice: pd.get_dummies(table[choice].astype(str)) for choice in choices}, axis=1)
    effects = pd.Series(np.linalg.lstsq(taken.to_numpy(dtype=float), table[column])[0], taken.columns)
    rows = [(np.ptp(effects[choice]), effects[choice].idxmax(), effects[choice].idxmin()) for choice in choices]
    gaps = pd.DataFrame(rows, pd.Index(choices, name="choice"), ["gap", "highest with", "lowest with"])
    return gaps.sort_values("gap", ascending=False, kind="stable")


def check_readings(readings: Readings, folder: Path = READINGS) -> list[str]:
    """Compute the first draw of a few fits again, spread over the readings, and list what disagrees with the store."""
    fits = _plan(readings)[1]
    try:
        stored = _stored(readings, fits, folder)
    except InputError as error:
        return [str(error)]
    by_method: dict[type, list[_Fit]] = {}
    for fit in fits.values():
        by_method.setdefault(type(fitting.last_step(fit.estimator)), []).append(fit)
    problems = []
    for method, its_fits in by_method.items():
        chosen = its_fits[:: -(-len(its_fits) // N_SPOT_CHECKS)]
        fresh = pd.concat(parallel_map(_answer, [(fit._replace(splits=fit.splits[:1]),) for fit in chosen], "checking"))
        before = pd.concat({key: stored[key] for key in fresh.index.unique("key")}).loc[fresh.index]
        if (changed := (fresh["draw 0"] != before["draw 0"]).mean()) > SPOT_CHECK_TOLERANCE:
            problems.append(f"{readings.notebook}.parquet: {changed:.1%} of the answers of {method.__name__} differ")
    return problems
