"""The preprocessing that stands between ppm and a model."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dga_core._utils.errors import InputError
from dga_core.gases import all_features, gas_array, log_ratios, shares

_INPUTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "ppm": np.asarray,
    "log": np.log1p,
    "log-max": np.log1p,
    "shares": shares,
    "ratios": log_ratios,
    "all": all_features,
}


class GasFeatures(TransformerMixin, BaseEstimator):
    """Turn ppm into a model's input, scaled to [0, 1] on the training rows.

    kind : "ppm", "log" (of 1 + ppm), "ratios" (ten log ratios) and "all" (logs, ratios and shares) are
        min-max scaled a column at a time. "log-max" divides every log by the one largest, which keeps the
        gases comparable. "shares" divides each gas by the sample's sum and needs no more scaling.
    """

    def __init__(self, kind: str = "log") -> None:
        self.kind = kind

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.kind not in _INPUTS:
            raise InputError(f"Unknown features {self.kind!r}; choose from {', '.join(_INPUTS)}.")
        values = _INPUTS[self.kind](gas_array(X))
        if self.kind == "shares":
            low, high = 0.0, 1.0
        elif self.kind == "log-max":
            low, high = 0.0, values.max()
        else:
            low, high = values.min(axis=0), values.max(axis=0)
        self.low_, self.span_ = low, np.where(high > low, high - low, 1)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return (_INPUTS[self.kind](gas_array(X)) - self.low_) / self.span_
