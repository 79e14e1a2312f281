"""Decision trees as plain arrays, which can be saved without pickle and evaluated with NumPy alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier

from dga_core.models.base import in_blocks

# Looking for finished walks costs more than letting them wait at their leaves, and few finish in the first steps.
_FIRST_STEPS, _LATER_STEPS = 10, 4


@dataclass
class Forest:
    """Trees laid end to end. A row's class probabilities are the sum of the values of its leaves.

    Attributes
    ----------
    sizes : ndarray of shape (n_trees,)
        The number of nodes in each tree. Every other array has one entry per node.
    left, right : ndarray
        The positions of a node's children within its tree, or -1 at a leaf.
    feature, threshold : ndarray
        A row goes left if its value of the feature is at most the threshold.
    value : ndarray of shape (n_nodes, n_classes)
        What a leaf adds to each class.
    """

    sizes: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray

    @classmethod
    def of(cls, fitted: ExtraTreesClassifier) -> Self:
        """Copy the trees of a fitted scikit-learn forest."""
        trees = [estimator.tree_ for estimator in fitted.estimators_]
        left, right, feature, exact, value = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold", "value")
        )
        # Inputs are single precision, so a threshold that is rounded down splits them exactly as before.
        threshold = exact.astype(np.float32)
        threshold = np.where(threshold > exact, np.nextafter(threshold, np.float32(-np.inf)), threshold)
        value = value[:, 0] * (left < 0)[:, None] / len(trees)
        sizes = np.array([tree.node_count for tree in trees])
        left, right, feature = np.array([left, right, feature], dtype=np.int32)
        return cls(sizes, left, right, feature, threshold, value.astype(np.float32))

    def is_sound(self, n_inputs: int) -> bool:
        """Whether the arrays describe trees in which every walk ends at a leaf."""
        per_node = (self.left, self.right, self.feature, self.threshold)
        if self.sizes.min() < 1 or {*(part.shape for part in per_node), self.value.shape[:-1]} != {(self.sizes.sum(),)}:
            return False
        size, root = np.repeat(self.sizes, self.sizes), np.repeat(self._roots, self.sizes)
        children, position = np.array([self.left, self.right]), np.arange(len(size)) - root
        leads_on = ((position < children) & (children < size)).all(axis=0)
        return bool(((self.left < 0) | (leads_on & (self.feature >= 0) & (self.feature < n_inputs))).all())

    @cached_property
    def _roots(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def _steps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each node's feature, whether it has children, and at 2 * node and 2 * node + 1 where it leads."""
        inner = self.left >= 0
        children = np.column_stack([self.left, self.right]) + np.repeat(self._roots, self.sizes)[:, None]
        children = np.where(inner[:, None], children, np.arange(len(inner))[:, None])  # A leaf leads to itself.
        return np.where(inner, self.feature, 0).astype(np.intp), inner, children.ravel().astype(np.intp)

    def leaves(self, X: np.ndarray) -> np.ndarray:
        """The leaf that each row reaches in each tree, as (n_trees, n_rows). All the walks advance together."""
        feature, inner, children = self._steps
        cells = X.astype(np.float32).ravel()
        node = np.repeat(self._roots, len(X))
        row_start = np.tile(np.arange(len(X)) * X.shape[1], len(self.sizes))
        reached, walking, n_steps = np.empty_like(node), np.arange(len(node)), _FIRST_STEPS
        while len(node):
            for _ in range(n_steps):  # No position is out of range, and "wrap" is NumPy's quickest mode.
                values = cells.take(row_start + feature.take(node, mode="wrap"), mode="wrap")
                goes_right = values > self.threshold.take(node, mode="wrap")
                node = children.take(node + node + goes_right, mode="wrap")
            reached[walking], n_steps = node, _LATER_STEPS
            unfinished = np.flatnonzero(inner.take(node))
            node, row_start, walking = node.take(unfinished), row_start.take(unfinished), walking.take(unfinished)
        return reached.reshape(len(self.sizes), len(X))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        def total(rows: np.ndarray) -> np.ndarray:
            return self.value.take(self.leaves(rows), axis=0).sum(axis=0)

        return in_blocks(total, X, width=4 * len(self.sizes)).astype(float)


class BoostedForest(Forest):
    """Trees whose leaves add up to logits. Only models that were saved in format 1 contain them."""

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return softmax(super().__call__(X), axis=1)
