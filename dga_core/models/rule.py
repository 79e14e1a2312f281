"""A conventional rule in the shape of a classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from dga_core.rules import apply_rules
from dga_core.vocabulary import as_classes


class Rule(ClassifierMixin, BaseEstimator):
    """A conventional rule as a classifier. It takes ppm, answers in its own codes, and needs no fitting.

    With `gate`, it answers N when no gas exceeds its minimum concentration. `options` are the rule's own, such as
    `edition`.
    """

    def __init__(self, name: str, gate: bool = True, options: dict[str, Any] | None = None) -> None:
        self.name = name
        self.gate = gate
        self.options = options

    def fit(self, X: Any, y: Any = None) -> Self:
        self.classes_ = np.unique([] if y is None else y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return apply_rules(X, [self.name], self.gate, **(self.options or {}))[self.name]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy once the codes are read as the data's classes. No diagnosis is wrong."""
        classes = {*getattr(self, "classes_", ()), *y}
        return float(np.average(np.array(as_classes(self.predict(X), classes)) == y, weights=sample_weight))

    def __sklearn_is_fitted__(self) -> bool:
        return True
