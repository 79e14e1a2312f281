"""The ways in which a data set is cut into training and test rows. No group is ever on both sides."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.folds import holdout

LARGEST_TRAINING_SHARE = 0.75


@dataclass(frozen=True)
class Split:
    """Training rows and test rows. Test rows count equally, unless they have a column named `weight`."""

    train: pd.DataFrame
    test: pd.DataFrame
    seed: int  # For the models fitted on it, so that repeats vary the split and the seed together.


def faults_only(data: pd.DataFrame) -> pd.DataFrame:
    """The rows that are not normal, unless that would leave a single class."""
    faults = data[data["fault"] != "N"]
    return faults if faults["fault"].nunique() > 1 else data


def draws(
    data: pd.DataFrame, n_train: int, n_repeats: int = 30, seed: int = 0, mix: str | Mapping[str, float] = "own"
) -> list[Split]:
    """Train on a draw of a paper's size, and test on all the other groups.

    Parameters
    ----------
    data : DataFrame
        A table from `load_dataset`.
    n_train : int
        The number of training rows. No class gives more than three quarters of its rows, so a small data set
        gives a smaller draw.
    n_repeats : int
    seed : int
    mix : "own", "equal" or dict
        The share of each class: the data's own, equal shares, or the given shares for some classes, with the
        others filling the rest in proportion. The test rows are weighted to the same mix.

    Examples
    --------
    >>> from dga_core import load_dataset
    >>> split = draws(load_dataset("synthetic"), 100, n_repeats=2)[0]
    >>> len(split.train), len(split.test)
    (100, 500)
    """
    own = data["fault"].value_counts(normalize=True).sort_index()
    shares = _class_shares(own, mix)
    splits = _repeated(data, np.minimum(n_train * shares / (own * len(data)), LARGEST_TRAINING_SHARE), n_repeats, seed)
    if mix == "own":
        return splits
    weight = shares / pd.concat([split.test["fault"] for split in splits]).value_counts(normalize=True)
    return [replace(split, test=split.test.assign(weight=split.test["fault"].map(weight))) for split in splits]


def _class_shares(own: pd.Series, mix: str | Mapping[str, float]) -> pd.Series:
    if isinstance(mix, str):
        if mix not in ("own", "equal"):
            raise InputError(f'The class mix is "own", "equal" or a share for some classes, not {mix!r}.')
        return own if mix == "own" else pd.Series(1 / len(own), own.index)
    given = pd.Series(mix, dtype=float).reindex(own.index)
    rest = own[given.isna()]
    shares = given.fillna(rest / rest.sum() * (1 - given.sum()))
    return shares / shares.sum()


def repeated_splits(data: pd.DataFrame, test_share: float, n_repeats: int, seed: int = 0) -> list[Split]:
    """Split a whole data set again and again, holding out the same share of each class.

    Parameters
    ----------
    data : DataFrame
        A table from `load_dataset`.
    test_share : float
        Between 0 and 1.
    n_repeats : int
    seed : int

    Examples
    --------
    >>> from dga_core import load_dataset
    >>> [len(split.test) for split in repeated_splits(load_dataset("synthetic"), 0.3, 2)]
    [180, 180]
    """
    if not 0 < test_share < 1:
        raise InputError(f"The test share must lie between 0 and 1; got {test_share:.2g}.")
    return _repeated(data, 1 - test_share, n_repeats, seed)


def _repeated(data: pd.DataFrame, training_share: float | pd.Series, n_repeats: int, seed: int) -> list[Split]:
    if n_repeats < 2:
        raise InputError(f"An interval needs 2 repeats or more; got {n_repeats}.")
    splits = []
    for rng in np.random.default_rng(seed).spawn(n_repeats):
        train, test = holdout(data["fault"], data["group"], training_share, rng)
        if not len(test) or data["fault"].nunique() < 2:
            raise InputError(
                f"A split needs two classes and enough separate groups to hold some out; got {len(data)} rows in "
                f"{data['group'].nunique()} groups and {data['fault'].nunique()} classes. "
                "Rows that look alike or share a transformer are one group."
            )
        splits.append(Split(data.iloc[train], data.iloc[test], int(rng.integers(2**31))))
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
    kept, _ = holdout(split.train["fault"], split.train["group"], share, np.random.default_rng(split.seed))
    return Split(split.train.iloc[kept], split.test, split.seed)
