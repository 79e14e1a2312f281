"""The ways in which a data set is cut into training and test rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.folds import balanced_draw, holdout


@dataclass(frozen=True)
class Split:
    train: pd.DataFrame
    test: pd.DataFrame
    seed: int  # For the models fitted on it, so that repeats vary the split and the seed together.


def repeated_splits(
    data: pd.DataFrame, test_share: float, n_repeats: int, seed: int = 0, draw: int | None = None
) -> list[Split]:
    """Stratified splits with no group on both sides, each of a fresh class-balanced `draw` of rows if given."""
    if not 0 < test_share < 1 or n_repeats < 2:
        raise InputError(f"Need 2 repeats or more, and a test share in (0, 1); got {n_repeats} and {test_share:.2g}.")
    splits = []
    for rng in np.random.default_rng(seed).spawn(n_repeats):
        rows = data if draw is None else data.iloc[balanced_draw(data["fault"], draw, rng)]
        train, test = holdout(rows["fault"], rows["group"], test_share, rng)
        if not len(test) or rows["fault"].nunique() < 2:
            raise InputError(
                f"A split needs two classes and enough separate groups to hold {test_share:.0%} out; got "
                f"{len(rows)} rows in {rows['group'].nunique()} groups and {rows['fault'].nunique()} classes. "
                "Rows that look alike or share a transformer are one group."
            )
        splits.append(Split(rows.iloc[train], rows.iloc[test], int(rng.integers(2**31))))
    return splits


def unseen_sources(corpus: pd.DataFrame) -> dict[str, Split]:
    """For each source: test on the rows first seen in it, train on the groups that it has no part in."""
    splits = {}
    for seed, (source, test) in enumerate(corpus.groupby("source", sort=False)):
        touched = corpus.loc[corpus["sources"].str.contains(str(source), regex=False), "group"]
        splits[str(source)] = Split(corpus[~corpus["group"].isin(touched)], test, seed)
    return splits


def fewer_groups(split: Split, share: float) -> Split:
    """The split with a stratified `share` of its training rows, for a learning curve."""
    kept, _ = holdout(split.train["fault"], split.train["group"], 1 - share, np.random.default_rng(split.seed))
    return Split(split.train.iloc[kept], split.test, split.seed)
