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


def holdout(y: Any, groups: Any, training_share: Any, rng: np.random.Generator) -> Fold:
    """One split that trains on about `training_share` of each class, and on at least one row of it.

    The share is one number, or one for each class in sorted order.
    """
    label, groups = pd.factorize(np.asarray(y), sort=True)[0], group_codes(groups, len(y))
    content = np.zeros((groups.max() + 1, label.max() + 1), dtype=int)
    np.add.at(content, (groups, label), 1)
    wanted = content.sum(axis=0) * np.asarray(training_share)
    # Rounding the running total, in a random class order, hits the overall size and favours no class.
    order = rng.permutation(len(wanted))
    room = np.diff(np.round(np.cumsum(wanted[order])), prepend=0)[np.argsort(order)].clip(1)
    chosen, shuffled = np.zeros(len(content), dtype=bool), rng.permutation(len(content))
    for group in shuffled:
        if (content[group] <= room).all():
            chosen[group], room = True, room - content[group]
            if not room.any():
                break
    for missing in range(len(wanted)):  # A class whose groups are all too large still has to be learnt.
        if not content[chosen, missing].any():
            chosen[shuffled[content[shuffled, missing] > 0][0]] = True
    return np.flatnonzero(chosen[groups]), np.flatnonzero(~chosen[groups])
