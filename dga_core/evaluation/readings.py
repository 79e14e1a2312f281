"""Every fair reading of a paper: declaring the readings, and judging the paper's claim from what each one answered.

Where a paper is silent or its text is lost, we have to guess. A reading is one combination of such guesses and a
data set. The modules of `dga_core.readings` declare them, and `make readings` computes them.
"""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from inspect import getsourcefile
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dga_core._utils.files import READINGS
from dga_core.data.datasets import load_dataset
from dga_core.evaluation import fitting
from dga_core.evaluation.claims import Claim
from dga_core.evaluation.fingerprint import digest, settings_key, splits_key
from dga_core.evaluation.intervals import Estimate
from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import Split
from dga_core.evaluation.stores import OutOfDate, StoredFit, check_store, read_store
from dga_core.vocabulary import in_order

Reading = dict[str, Any]  # The option taken for each choice. One choice is always "dataset".
SEEDS = range(5)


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
        Takes the data set and a reading, and gives its `Experiment`. It must draw with `reading.get("seed", 0)`.
    claim : callable
        Takes the `Results`, which hold answers but no models, and gives the paper's primary claim.
    score : callable
        Takes the `Results`, and gives our value of the paper's main score.
    keep : callable
        Says whether a combination of options is run. By default all are.
    set_aside : callable
        Takes a reading and its `Results`, and gives the reason why it gets no verdict, or None. The reason is that it
        contradicts the paper's own intermediate results, or that its labels are rule-derived; never the claim.
    """

    notebook: str
    choices: Mapping[str, Sequence[Any]]
    experiment: Callable[[pd.DataFrame, Reading], Experiment]
    claim: Callable[[Results], Claim]
    score: Callable[[Results], float]
    keep: Callable[[Reading], bool] = lambda reading: True
    set_aside: Callable[[Reading, Results], str | None] = lambda reading, results: None

    def declared(self) -> list[Reading]:
        """The default reading comes first."""
        crossed = (dict(zip(self.choices, options)) for options in product(*self.choices.values()))
        return [reading for reading in crossed if self.keep(reading)]

    def under_each_seed(self) -> list[Reading]:
        """The default reading with each seed of the draws. Seed 0 is the notebook's."""
        return [self.declared()[0] | {"seed": seed} for seed in SEEDS]


def balanced_fraction(choices: Mapping[str, Sequence[Any]], *halvings: Sequence[str]) -> Callable[[Reading], bool]:
    """A `keep` for a fractional factorial design, which always holds the default reading.

    Each halving names some choices, and keeps the readings in which those options' positions have an even sum.
    """

    def keep(reading: Reading) -> bool:
        return all(sum(choices[name].index(reading[name]) for name in names) % 2 == 0 for names in halvings)

    return keep


@dataclass(frozen=True)
class Answers(StoredFit):
    """One method's answers by key and row id, in a column for each draw. There are no gases and no recorded labels."""

    variants: dict[str, dict[str, Any]]  # The settings to answer under, by the key of those answers.

    @property
    def keys(self) -> Collection[str]:
        return self.variants

    def compute(self) -> pd.DataFrame:
        models = [fitting.fit_one(self.estimator, split.train, split.seed) for split in self.splits]
        tables = {}
        for key, params in self.variants.items():
            columns = {}
            for draw, (model, split) in enumerate(zip(models, self.splits)):
                classes = in_order([*split.train["fault"], *split.test["fault"]])
                said = fitting.answers(deepcopy(model).set_params(**params), split.test, classes)
                columns[f"draw {draw}"] = pd.Series(said, split.test["id"], dtype="str")
            tables[key] = pd.DataFrame(columns).sort_index()
        return pd.concat(tables, names=["key", "id"])

    @staticmethod
    def drift(stored: pd.DataFrame, fresh: pd.DataFrame) -> float:
        return 100 * float(np.mean(stored["draw 0"] != fresh["draw 0"]))


class _Planned(NamedTuple):
    reading: Reading
    splits: list[Split]
    keys: dict[str, str]  # The key of each method's answers.


def plan(readings: Readings, chosen: list[Reading]) -> tuple[list[_Planned], list[Answers]]:
    """What each chosen reading needs, and the fits that give it. Readings that share a baseline share its fit."""
    load, planned = cache(load_dataset), []
    fits: dict[str, Answers] = {}
    for reading in chosen:
        experiment = readings.experiment(load(reading["dataset"]), reading)
        splits, rows, keys = experiment.splits, splits_key(experiment.splits), {}
        unvaried: dict[str, tuple[str, dict[str, Any]]] = {name: (name, {}) for name in experiment.methods}
        for name, (base, params) in {**unvaried, **experiment.variants}.items():
            fit_key = digest(settings_key(experiment.methods[base]), rows)
            keys[name] = digest(fit_key, settings_key(params))
            fits.setdefault(fit_key, Answers(experiment.methods[base], splits, {})).variants[keys[name]] = params
        planned.append(_Planned(reading, splits, keys))
    by_seed = [tuple(one.keys.values()) for one in planned if "seed" in one.reading]
    if len(set(by_seed)) < len(by_seed):
        raise ValueError(f'The experiment of {readings.notebook} must draw with `seed=reading.get("seed", 0)`.')
    return planned, list(fits.values())


def judge(readings: Readings, planned: list[_Planned], folder: Path) -> list[dict[str, Any]]:
    """The primary claim under each planned reading, from the stored answers."""
    path = folder / f"{readings.notebook}.parquet"
    stored, rows = read_store(path), []
    for reading, splits, keys in planned:
        if not set(keys.values()) <= set(stored):
            raise OutOfDate(path)
        results = Results(splits)
        for name, key in keys.items():
            labels, ids = stored[key].to_numpy(dtype=object), stored[key].index
            results.predicted[name] = [labels[ids.get_indexer(s.test["id"]), draw] for draw, s in enumerate(splits)]
        claim, reason = readings.claim(results), readings.set_aside(reading, results)
        found = {"ours": claim.ours, "low": claim.low, "high": claim.high, "verdict": None if reason else claim.verdict}
        found |= {"reach": claim.reach} if claim.kind in ("score", "margin") else {}
        found |= {"score": readings.score(results), "training rows": len(splits[0].train), "set aside": reason}
        rows.append(reading | found)
    return rows


def judging_key(readings: Readings) -> str:
    """Changes with the declaration, the methods' default settings, and the code that draws and judges."""
    parts = (readings.experiment, Readings, Claim, Estimate, Results, Split)
    sources = [Path(str(getsourcefile(part))).read_text("utf-8") for part in parts]
    default = readings.experiment(load_dataset("synthetic"), readings.declared()[0])
    return digest(sources, readings.declared(), settings_key(default.methods))


def _ready_made(readings: Readings, folder: Path) -> dict[str, Any]:
    """Drawing and judging every reading takes seconds, so the rows are stored too. An edit makes them void."""
    path = folder / f"{readings.notebook}.json"
    saved = json.loads(path.read_text("utf-8")) if path.exists() else {}
    return saved if saved and saved["key"] == judging_key(readings) else {}


def _table(readings: Readings, part: str, chosen: list[Reading], folder: Path) -> pd.DataFrame:
    return pd.DataFrame(_ready_made(readings, folder).get(part) or judge(readings, plan(readings, chosen)[0], folder))


def readings_table(readings: Readings, folder: Path = READINGS) -> pd.DataFrame:
    """The primary claim under every reading, the default first. Nothing is fitted.

    There is a column for each choice; the claim's `ours`, `low`, `high` and `verdict`, with its `reach` if it is a
    score; our value of the paper's main `score`; the number of `training rows`; and why a reading is `set aside`.
    """
    return _table(readings, "readings", readings.declared(), folder)


def seeds_table(readings: Readings, folder: Path = READINGS) -> pd.DataFrame:
    """The primary claim under the default reading, for five seeds of the draws. Nothing is fitted."""
    table = _table(readings, "seeds", readings.under_each_seed(), folder).set_index("seed")
    return table.filter(["ours", "low", "high", "verdict", "reach"])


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
    """What is wrong with a paper's stored readings and seeds. A few are fitted again, and all are judged again."""
    planned, fits = plan(readings, readings.declared() + readings.under_each_seed())
    if problems := check_store(folder / f"{readings.notebook}.parquet", fits):
        return problems
    if saved := _ready_made(readings, folder):
        rows = saved["readings"] + saved["seeds"], judge(readings, planned, folder)
        try:
            pd.testing.assert_frame_equal(*map(pd.DataFrame, rows), atol=1e-3)
        except AssertionError:
            return [f"{readings.notebook}.json is not what the stored answers give"]
    return []
