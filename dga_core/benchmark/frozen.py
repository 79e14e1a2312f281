"""The benchmark's frozen folds: 5 folds x 3 repeats of the corpus, stored as ids."""

import hashlib

import numpy as np
import pandas as pd

from dga_core._utils.files import BENCHMARK
from dga_core._utils.folds import fold_numbers
from dga_core.data import corpus as recipe
from dga_core.data.datasets import published_rows
from dga_core.data.sources import CorruptData
from dga_core.evaluation.splits import Split

N_FOLDS, N_REPEATS, SEED = 5, 3, 0
FOLDS_FILE = BENCHMARK / "folds.csv"
FOLDS_SHA256 = "144fa24b3259946df519880eedc2e36547d133dd086fccf9104860ba2bc82510"


def deal(data: pd.DataFrame) -> pd.DataFrame:
    """Each row's fold, in a column for each repeat."""
    rngs = enumerate(np.random.default_rng(SEED).spawn(N_REPEATS))
    dealt = {f"repeat{i}": fold_numbers(data["fault"], data["group"], N_FOLDS, rng) for i, rng in rngs}
    return pd.DataFrame(dealt, index=data["id"])


def as_splits(data: pd.DataFrame, fold: pd.DataFrame) -> list[Split]:
    held_out = [column == number for column in fold.to_numpy().T for number in np.unique(column)]
    return [Split(data[~test], data[test], seed) for seed, test in enumerate(held_out)]


def frozen_splits(corpus: pd.DataFrame) -> list[Split]:
    if hashlib.sha256(FOLDS_FILE.read_text().encode()).hexdigest() != FOLDS_SHA256:
        raise CorruptData(f"{FOLDS_FILE} has changed, so its scores would not be comparable. Restore it.")
    return as_splits(corpus, pd.read_csv(FOLDS_FILE, index_col="id").loc[corpus["id"]])


def conflicting_samples() -> list[pd.DataFrame]:
    """The samples that the corpus drops for conflicting labels, with their first label, for each frozen split.

    Each is tested once a repeat, in the fold that holds most of its look-alikes.
    """
    samples = recipe.distinct_samples(recipe.repair(published_rows()))
    samples = recipe.with_groups(samples).set_index("id", drop=False)
    conflicts, parts = samples[samples["conflict"]], []
    for _, fold in pd.read_csv(FOLDS_FILE, index_col="id").items():
        kin = fold[samples.loc[fold.index, "group"].isin(conflicts["group"])]
        home = kin.groupby(samples["group"]).agg(lambda numbers: numbers.mode()[0])
        number = conflicts["group"].map(home).fillna(conflicts["group"] % N_FOLDS)
        parts += [conflicts[number == i].reset_index(drop=True) for i in range(N_FOLDS)]
    return parts
