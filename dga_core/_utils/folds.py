"""Stratified splits that never put one group on both sides."""

from typing import Any

import numpy as np
import pandas as pd

Fold = tuple[np.ndarray, np.ndarray]  # Training rows and test rows, by position.


def group_codes(groups: Any, n_rows: int) -> np.ndarray:
    """Groups as 0, 1, 2, ...; without groups, every row is its own."""
    if groups is None:
        return np.arange(n_rows)
    if len(groups) != n_rows:
        raise ValueError(f"Got {len(groups)} groups for {n_rows} rows.")
    return pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]


def fold_numbers(y: Any, groups: Any, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. Groups are dealt round like cards: class by class, the largest first."""
    groups = group_codes(groups, len(y))
    _, first_row, size = np.unique(groups, return_index=True, return_counts=True)
    label = pd.factorize(np.asarray(y), sort=True)[0][first_row]
    order = np.lexsort((rng.random(len(size)), -size, label))
    return (np.argsort(order) % n_folds)[groups]


def folds(y: Any, groups: Any, n_folds: int, rng: np.random.Generator) -> list[Fold]:
    """Grouped cross-validation; fewer folds than asked for if there are too few groups."""
    fold = fold_numbers(y, groups, n_folds, rng)
    pairs = [(np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in np.unique(fold)]
    return [(train, test) for train, test in pairs if len(train)]


def holdout(y: Any, groups: Any, test_share: float, rng: np.random.Generator) -> Fold:
    """One split with about `test_share` of each class held out, and every class left in training."""
    label, groups = pd.factorize(np.asarray(y), sort=True)[0], group_codes(groups, len(y))
    content = np.zeros((groups.max() + 1, label.max() + 1), dtype=int)
    np.add.at(content, (groups, label), 1)
    sizes = content.sum(axis=0)
    # Rounding the running total, in a random class order, hits the overall size and favours no class.
    order = rng.permutation(len(sizes))
    room = np.diff(np.round(np.cumsum(sizes[order]) * test_share), prepend=0)[np.argsort(order)]
    room = np.minimum(room, sizes - 1)
    held = np.zeros(len(content), dtype=bool)
    for group in rng.permutation(len(content)):
        if (content[group] <= room).all():
            held[group], room = True, room - content[group]
    return np.flatnonzero(~held[groups]), np.flatnonzero(held[groups])


def balanced_draw(y: Any, n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """Positions of `n_rows` random rows, as equal across the classes as their sizes allow."""
    shuffled = rng.permutation(len(y))
    rank_in_class = pd.Series(shuffled).groupby(np.asarray(y)[shuffled]).cumcount().to_numpy()
    return np.sort(shuffled[np.argsort(rank_in_class, kind="stable")[:n_rows]])
