"""Sums of randomised trees, kept as plain arrays so that they can be saved without pickle."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.tree import ExtraTreeRegressor
from sklearn.tree._tree import NODE_DTYPE, Tree

FIELDS = ("sizes", "left", "right", "feature", "threshold", "value")


@dataclass
class TreeSum:
    """Trees laid end to end, an entry a node. A row's output is the sum of its leaves' values."""

    sizes: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray

    @classmethod
    def of(cls, trees: list[Any], values: list[np.ndarray]) -> Self:
        def joined(name: str, dtype: type) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees]).astype(dtype)

        left = joined("children_left", np.int32)
        return cls(
            np.array([tree.node_count for tree in trees]),
            left,
            joined("children_right", np.int32),
            joined("feature", np.int32),
            joined("threshold", np.float32),
            (np.concatenate(values) * (left < 0)[:, None]).astype(np.float32),
        )

    @cached_property
    def _walkers(self) -> list[tuple[Any, np.ndarray]]:
        """scikit-learn's compiled trees, rebuilt from the arrays, each with its nodes' values."""
        nodes = np.zeros(len(self.left), dtype=NODE_DTYPE)
        nodes["left_child"], nodes["right_child"] = self.left, self.right
        nodes["feature"], nodes["threshold"] = self.feature, self.threshold
        walkers, ends = [], self.sizes.cumsum()[:-1]
        for part, value in zip(np.split(nodes, ends), np.split(self.value, ends)):
            tree, n = Tree(1, np.ones(1, dtype=np.intp), 1), len(part)
            tree.__setstate__({"max_depth": n, "node_count": n, "nodes": part, "values": np.zeros((n, 1, 1))})
            walkers.append((tree, value))
        return walkers

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """`X` is float32."""
        total = np.zeros((len(X), self.value.shape[1]), dtype=np.float32)
        for tree, value in self._walkers:
            total += value.take(tree.apply(X), axis=0)
        return total.astype(float)

    def like_rows_together(self, X: np.ndarray) -> np.ndarray:
        """An order of the rows in which neighbours take the same branches, which the processor can foresee."""
        return np.lexsort([tree.apply(X) for tree, _ in self._walkers[:2]])


def _tree(X: np.ndarray, targets: np.ndarray, rng: np.random.Generator, **shape: int) -> Any:
    tree = ExtraTreeRegressor(max_features=0.4, random_state=np.random.RandomState(rng.bit_generator), **shape)
    return tree.fit(X, np.ascontiguousarray(targets), check_input=False).tree_


def extra_trees(X: np.ndarray, one_hot: np.ndarray, n_trees: int, rng: np.random.Generator) -> TreeSum:
    """Deep trees whose sum is a probability. No leaf stands for a single row."""
    trees = [_tree(X, one_hot, rng, min_samples_leaf=2) for _ in range(n_trees)]
    return TreeSum.of(trees, [tree.value[:, :, 0] / n_trees for tree in trees])


def boosted_trees(X: np.ndarray, one_hot: np.ndarray, n_trees: int, rng: np.random.Generator) -> TreeSum:
    """Small trees whose sum is a logit, by Newton boosting on 80 % of the rows at a time."""
    prior, n_classes = np.log(one_hot.mean(axis=0)), one_hot.shape[1]
    logits, trees, values = np.tile(prior, (len(X), 1)), [], []
    for _ in range(n_trees):
        rows = rng.permutation(len(X))[: -(-4 * len(X) // 5)]
        p = softmax(logits[rows], axis=1)
        trees.append(_tree(X[rows], one_hot[rows] - p, rng, min_samples_leaf=4, max_leaf_nodes=48))
        leaf = trees[-1].apply(X)
        slope, curvature = (
            np.column_stack([np.bincount(leaf[rows], column, trees[-1].node_count) for column in table.T])
            for table in (one_hot[rows] - p, p * (1 - p))
        )
        values.append(0.05 * (1 - 1 / n_classes) * slope / (curvature + 1))
        logits += values[-1][leaf]
    return TreeSum.of(trees, [values[0] + prior, *values[1:]])
