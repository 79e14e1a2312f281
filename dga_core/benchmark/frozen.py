"""The benchmark's two tracks, and their frozen folds: 5 folds x 3 repeats of the corpus, stored as row ids."""

from pathlib import Path

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.files import BENCHMARK
from dga_core._utils.folds import fold_numbers
from dga_core.data import corpus as recipe
from dga_core.data.datasets import published_rows
from dga_core.data.sources import CorruptData
from dga_core.evaluation.splits import Split

TRACKS = ("all", "faults")
N_FOLDS, N_REPEATS, SEED = 5, 3, 0


def track_rows(data: pd.DataFrame, track: str) -> pd.DataFrame:
    """The rows and labels of a track: "all" is the data as it is, and "faults" has no normals and tells T1 from T2.

    On "faults", rows recorded only as T12 are left out, unless the data never tells T1 from T2.
    """
    if track not in TRACKS:
        raise InputError(f'The track is "all" or "faults", not {track!r}.')
    return data if track == "all" else recipe.nine_states(data[data["fault"] != "N"], combined=False)


def draw_folds(data: pd.DataFrame) -> pd.DataFrame:
    """Each row's fold, in a column for each repeat. Folds are stratified by class, and no group is cut."""
    rngs = enumerate(np.random.default_rng(SEED).spawn(N_REPEATS))
    numbers = {f"repeat{i}": fold_numbers(data["fault"], data["group"], N_FOLDS, rng) for i, rng in rngs}
    return pd.DataFrame(numbers, index=data["id"])


def as_splits(data: pd.DataFrame, folds: pd.DataFrame) -> list[Split]:
    held_out = [column == number for column in folds.to_numpy().T for number in np.unique(column)]
    return [Split(data[~test], data[test], seed) for seed, test in enumerate(held_out)]


def new_splits(data: pd.DataFrame, track: str) -> list[Split]:
    """Folds for data other than the corpus, or none if some fold would have fewer than two classes to learn from."""
    rows = track_rows(data, track)
    splits = as_splits(rows, draw_folds(rows)) if len(rows) else []
    return splits if all(split.train["fault"].nunique() >= 2 for split in splits) else []


def folds_file(track: str) -> Path:
    return BENCHMARK / f"folds-{track}.csv"


def frozen_splits(corpus: pd.DataFrame, track: str = "all") -> list[Split]:
    rows, folds = track_rows(corpus, track), pd.read_csv(folds_file(track), index_col="id")
    if list(folds.index) != list(rows["id"]):
        raise CorruptData(
            f"{folds_file(track)} does not list the rows of the corpus. Restore it, or, if the corpus was changed "
            "on purpose, run `python -m tools.benchmark --folds` and then the benchmark."
        )
    return as_splits(rows, folds)


def conflicting_samples() -> list[pd.DataFrame]:
    """The samples that the corpus drops for conflicting labels, with their first label, for each split of "all".

    Each is tested once per repeat, in the fold that holds most of its look-alikes.
    """
    samples = recipe.with_groups(recipe.distinct_samples(recipe.repair(published_rows())))
    conflicts, group_of, parts = samples[samples["conflict"]], samples.set_index("id")["group"], []
    apart = conflicts.assign(group=-1 - conflicts["group"])  # These groups are not numbered as the corpus's are.
    for _, fold in pd.read_csv(folds_file("all"), index_col="id").items():
        look_alikes = fold[group_of[fold.index].isin(conflicts["group"])]
        commonest = look_alikes.groupby(group_of).agg(lambda numbers: numbers.mode()[0])
        number = conflicts["group"].map(commonest).fillna(conflicts["group"] % N_FOLDS)
        parts += [apart[number == i] for i in range(N_FOLDS)]
    return parts
