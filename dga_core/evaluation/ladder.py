"""The ladder: what would be enough to give a paper's number? docs/ladder.md explains it.

A rung is one combination of the data, the rows that settings are tuned on, and the number of splits that the best is
picked from. It shows what would suffice. It never says what a paper's authors did, and it gives no verdict.
This module simulates and stores the splits; `rungs` turns them into the table.
"""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from dga_core._utils.files import STORED_LADDERS
from dga_core.data.corpus import CORPUS_SOURCES
from dga_core.data.datasets import load_dataset
from dga_core.evaluation import fitting
from dga_core.evaluation.fingerprint import digest, settings_key, splits_key
from dga_core.evaluation.splits import Split, draws
from dga_core.evaluation.stores import StoredFit, check_store
from dga_core.methods import get_method
from dga_core.vocabulary import GASES, merge_t1_t2

CORPUS, AS_PUBLISHED, RULE_AGREES = "corpus", "files as published", "three-ratio agrees"
DATA = (CORPUS, AS_PUBLISHED, *CORPUS_SOURCES, RULE_AGREES)
DRAWS_OF_A_SMALL_SOURCE = 30  # It has only one test set for each training set.


@dataclass(frozen=True)
class Entrant:
    """A method in the three forms that the rungs need.

    Attributes
    ----------
    method : classifier
        As the notebook runs it. Any tuning is on the training rows.
    candidates : list of classifiers, or a callable
        The settings among which the test rows choose. A callable gives them from the fitted `method` and the split.
    untuned : classifier, optional
        A rival with its library's default settings. A rule needs neither this nor candidates.
    """

    method: Any
    candidates: Sequence[Any] | Callable[[Any, Split], Sequence[Any]] = ()
    untuned: Any = None


@dataclass(frozen=True)
class Score:
    """A method's accuracy, its `recall` of the ladder's fault, or its lead in accuracy over the mean of some rivals."""

    method: str
    reported: float | None = None
    recall: bool = False
    over: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ladder:
    """The declared ladder of one paper.

    Attributes
    ----------
    notebook : str
    entrants : callable
        Gives each `Entrant` by name.
    number : Score
        The paper's number, which is to be explained. Its method is the paper's own.
    baselines : list of Score
        A rung that misses any of their reported scores is ruled out.
    others : list of Score
        These are only shown.
    n_train, n_test : int
        The paper's sizes. A small source gives fewer rows.
    task : callable
        Gives the rows and labels that the paper works with, from a data set.
    mix : "own" or dict
        The classes' shares; see `draws`.
    fault : str, optional
        The class whose recall is scored.
    n_draws, n_test_sets : int
        Each of `n_draws` training sets is tested on `n_test_sets` sets of held-out rows. Each pair is one split.
    """

    notebook: str
    entrants: Callable[[], Mapping[str, Entrant]]
    number: Score
    baselines: Sequence[Score]
    others: Sequence[Score]
    n_train: int
    n_test: int
    task: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows
    mix: str | Mapping[str, float] = "own"
    fault: str | None = None
    n_draws: int = 10
    n_test_sets: int = 20

    def key(self, data: str, entrant: Entrant) -> str:
        """The start of a stored key. It needs no data, and the rows' key follows it."""
        design = [self.n_train, self.n_test, self.task, self.mix, self.fault, self.n_draws, self.n_test_sets]
        return digest(data, settings_key([entrant.method, entrant.candidates, entrant.untuned, design]))


def _classes(rows: pd.DataFrame) -> set[str]:
    return set(merge_t1_t2(rows["fault"]))


def data_levels(task: Callable[[pd.DataFrame], pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The rows of each level of `data`. A single source takes part if it has all the classes, T1 and T2 as one."""
    corpus, published = load_dataset("corpus"), load_dataset("corpus", raw=True)
    published[list(GASES)] = published[list(GASES)].clip(lower=0)  # Some rows have -1 for "not detected".
    classes = _classes(task(corpus))
    rule = get_method("three-ratio", gate="N" in classes)
    levels = {
        CORPUS: corpus,
        AS_PUBLISHED: published.assign(group=np.arange(len(published))),  # So copies of a sample fall on both sides.
        **{source: load_dataset(source) for source in CORPUS_SOURCES},
        RULE_AGREES: corpus[fitting.answers(rule, corpus, set(corpus["fault"])) == corpus["fault"]],
    }
    levels = {name: task(rows) for name, rows in levels.items()}
    return {name: rows for name, rows in levels.items() if _classes(rows) == classes}


def small_test_sets(split: Split, n_test: int, n_sets: int) -> np.ndarray:
    """Positions among the held-out rows, with a row for each set. Every set has the split's mix of classes."""
    rng, classes = np.random.default_rng(split.seed), split.test["fault"].to_numpy()
    weights = split.test.assign(weight=split.test.get("weight", 1.0)).groupby("fault")["weight"].sum()
    sizes = np.diff(np.round(n_test * weights.cumsum() / weights.sum()), prepend=0).astype(int)
    by_class = [(np.flatnonzero(classes == fault), size) for fault, size in zip(weights.index, sizes)]
    return np.array([np.concatenate([rng.permutation(rows)[:size] for rows, size in by_class]) for _ in range(n_sets)])


@dataclass(frozen=True)
class SplitScores(StoredFit):
    """One entrant's accuracy and recall on each small split, under each way of tuning. It holds no row of the data."""

    entrant: Entrant
    ladder: Ladder
    key: str

    @property
    def keys(self) -> Collection[str]:
        return [self.key]

    def compute(self) -> pd.DataFrame:
        tables = {(self.key, draw): self._one_draw(split) for draw, split in enumerate(self.splits)}
        return pd.concat(tables, names=["key", "draw", "test set"])

    def _one_draw(self, split: Split) -> pd.DataFrame:
        sets = small_test_sets(split, self.ladder.n_test, self.ladder.n_test_sets)
        used = np.unique(sets)
        split, sets = replace(split, test=split.test.iloc[used]), np.searchsorted(used, sets)
        truth, classes = split.test["fault"].to_numpy(), {*split.train["fault"], *split.test["fault"]}
        fitted = fitting.fit_one(self.estimator, split.train, split.seed)

        def right(estimator: Any) -> np.ndarray:
            same = estimator is None or settings_key(estimator) == settings_key(self.estimator)
            model = fitted if same else fitting.fit_one(estimator, split.train, split.seed)
            return (fitting.answers(model, split.test, classes) == truth)[sets]

        candidates = self.entrant.candidates
        candidates = candidates(fitted, split) if callable(candidates) else candidates or [self.estimator]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # A grid holds poor settings too.
            tried = np.array([right(candidate) for candidate in candidates])  # By candidate, test set and row.
        best = tried[tried.sum(axis=2).argmax(axis=0), np.arange(len(sets))]
        table = pd.DataFrame({"training rows": len(split.train), "test rows": sets.shape[1]}, range(len(sets)))
        of_fault = truth[sets] == self.ladder.fault
        for tuning, hits in {"training": right(None), "test": best, "untuned": right(self.entrant.untuned)}.items():
            table[f"accuracy, {tuning}"] = 100 * hits.mean(axis=1)
            if self.ladder.fault:
                table[f"recall, {tuning}"] = 100 * hits.mean(axis=1, where=of_fault)
        return table.assign(classes=len(classes))

    @staticmethod
    def drift(stored: pd.DataFrame, fresh: pd.DataFrame) -> float:
        return float((stored - fresh).filter(like="accuracy").abs().mean(skipna=False).max(skipna=False))


def plan(ladder: Ladder) -> list[SplitScores]:
    """The fits that give every rung. One fit of each candidate serves every way of tuning and of picking a split."""
    fits = []
    for data, rows in data_levels(ladder.task).items():
        is_small = len(rows) <= ladder.n_train + ladder.n_test
        splits = draws(rows, ladder.n_train, DRAWS_OF_A_SMALL_SOURCE if is_small else ladder.n_draws, mix=ladder.mix)
        for entrant in ladder.entrants().values():
            key = f"{ladder.key(data, entrant)}-{splits_key(splits)}"
            fits.append(SplitScores(entrant.method, splits, entrant, ladder, key))
    return fits


def check_ladder(ladder: Ladder, folder: Path = STORED_LADDERS) -> list[str]:
    """What is wrong with a stored ladder. The first draw of a few fits is computed again."""
    return check_store(folder / f"{ladder.notebook}.parquet", plan(ladder))
