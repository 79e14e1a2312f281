"""The benchmark's protocols, as trials. A trial is one fit, and the sets of rows that the fitted model predicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.benchmark.frozen import (
    N_FOLDS,
    N_REPEATS,
    TRACKS,
    conflicting_samples,
    frozen_splits,
    new_splits,
    track_rows,
)
from dga_core.data.corpus import linked_to
from dga_core.data.datasets import load_dataset
from dga_core.evaluation.fingerprint import digest, rows_key
from dga_core.evaluation.splits import Split, faults_only, fewer_groups, unseen_sources
from dga_core.vocabulary import GASES, in_order, rules_can_name

ERROR_PERCENTS = (5, 10, 20)
TRAINING_PERCENTS = (10, 25, 50)
FEWEST_TRAINING_ROWS = 30  # For a point of a learning curve. With fewer, methods cannot cross-validate their settings.
TYPING, DETECTION = "ufpa-typing", "ufpa-detection"
BLOCK_ROWS, FEWEST_BLOCKS = 50, 30


@dataclass(frozen=True)
class Trial:
    """One fit of a method, such as "faults-fold-03". `tests` has the test rows of each protocol that uses this fit."""

    name: str
    track: str
    train: pd.DataFrame
    seed: int
    tests: dict[str, pd.DataFrame]
    classes: list[str]

    @cached_property
    def keys(self) -> dict[str, str]:
        """For each protocol, a key that changes with the seed, the training rows, and the rows that it tests."""
        # The last digits of a random error differ between platforms, so those rows are known by their originals.
        tests = {protocol: self.tests["folds" if protocol.startswith("error") else protocol] for protocol in self.tests}
        training_key = rows_key(self.train)
        return {protocol: digest(self.seed, training_key, rows_key(test)) for protocol, test in tests.items()}


def trial_of(name: str, track: str, protocol: str, split: Split) -> Trial:
    classes = in_order([*split.train["fault"].unique(), *split.test["fault"].unique()])
    return Trial(name, track, split.train, split.seed, {protocol: split.test}, classes)


def with_measurement_error(rows: pd.DataFrame, percent: float, seed: int) -> pd.DataFrame:
    """Each gas times its own log-normal factor, which has a standard deviation of about `percent`."""
    factors = np.random.default_rng(seed).lognormal(0, percent / 100, (len(rows), len(GASES)))
    return rows.assign(**{gas: rows[gas] * factor for gas, factor in zip(GASES, factors.T)})


def fold_trials(splits: list[Split], track: str) -> list[Trial]:
    return [trial_of(f"{track}-fold-{number:02d}", track, "folds", split) for number, split in enumerate(splits)]


def cross_validation_trials(
    splits: list[Split], track: str, conflicts: Sequence[pd.DataFrame] = (), sizes: Sequence[int] = TRAINING_PERCENTS
) -> list[Trial]:
    """The folds, measurement error and the learning curve. The last two use the first repeat's five folds."""
    trials = fold_trials(splits, track)
    for trial, rows in zip(trials, conflicts):
        trial.tests["conflicts"] = rows
    for number, split in enumerate(splits[:N_FOLDS]):
        for percent in ERROR_PERCENTS:
            trials[number].tests[f"error-{percent}"] = with_measurement_error(split.test, percent, split.seed)
        for percent in sizes:
            smaller = fewer_groups(split, percent / 100)
            trials.append(trial_of(f"{track}-size-{percent}-fold-{number:02d}", track, f"size-{percent}", smaller))
    return trials


def track_trials(corpus: pd.DataFrame, track: str) -> list[Trial]:
    """Every protocol of one track."""
    conflicts = conflicting_samples() if track == "all" else []
    trials = cross_validation_trials(frozen_splits(corpus, track), track, conflicts)
    rows = track_rows(corpus, track)
    for source, split in unseen_sources(corpus).items():
        train, test = (rows[rows["id"].isin(part["id"])] for part in (split.train, split.test))
        trials.append(trial_of(f"{track}-unseen-{source}", track, "unseen", Split(train, test, split.seed)))
    return trials


def own_data_trials(data: pd.DataFrame) -> list[Trial]:
    """Cross-validation on data other than the corpus. The track "faults" is left out where it would add nothing."""
    splits = {"all": new_splits(data, "all")}
    if len(splits["all"]) < N_FOLDS * N_REPEATS:
        raise InputError(
            f"Cross-validation needs {N_FOLDS} separate groups or more, and two classes to train on in every fold. "
            f"The data has {data['group'].nunique()} groups and {data['fault'].nunique()} classes."
        )
    # Without IEC codes we cannot know which of the classes are faults.
    differs = rules_can_name(data["fault"]) and list(track_rows(data, "faults")["fault"]) != list(data["fault"])
    if differs and len(faults := new_splits(data, "faults")) == N_FOLDS * N_REPEATS:
        splits["faults"] = faults
    n_train = min(len(split.train) for track in splits for split in splits[track])
    sizes = [percent for percent in TRAINING_PERCENTS if n_train * percent / 100 >= FEWEST_TRAINING_ROWS]
    return [trial for track in splits for trial in cross_validation_trials(splits[track], track, sizes=sizes)]


def new_rows(table: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """The rows that do not resemble any `known` row, with blocks of consecutive rows as their groups.

    Files often list a transformer's samples one after another without naming it, so neighbours are not independent.
    A small file gets shorter blocks. Each of the table's own groups stays whole, in the block of its first row.
    """
    rows = table[~linked_to(table, known)].reset_index(drop=True)
    block = rows.index.to_series() // np.clip(len(rows) // FEWEST_BLOCKS, 1, BLOCK_ROWS)
    return rows.assign(group=block.groupby(rows["group"]).transform("first"))


def ufpa_trials(corpus: pd.DataFrame, ufpa: pd.DataFrame) -> list[Trial]:
    """The outside test. Typing asks which fault a faulty sample has, and detection asks whether it has one."""
    rows = new_rows(ufpa, corpus)
    return [
        trial_of(TYPING, TYPING, "ufpa", Split(faults_only(corpus), faults_only(rows), 0)),
        trial_of(DETECTION, DETECTION, "ufpa", Split(corpus, rows, 0)),
    ]


def all_trials(corpus: pd.DataFrame, ufpa: pd.DataFrame | None = None) -> list[Trial]:
    outside = ufpa_trials(corpus, load_dataset("ufpa") if ufpa is None else ufpa)
    return [trial for track in TRACKS for trial in track_trials(corpus, track)] + outside
