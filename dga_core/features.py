"""The preprocessing that stands between ppm and a model."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dga_core._utils.errors import InputError
from dga_core.gases import GAS_PAIRS, all_features, gas_array, log_ratios, shares
from dga_core.rules.features import rule_features
from dga_core.vocabulary import GASES

Limits = Callable[[np.ndarray], tuple[Any, Any]]  # From the training rows, the values that become 0 and 1.


def _by_column(values: np.ndarray) -> tuple[Any, Any]:
    return values.min(axis=0), values.max(axis=0)


def _over_all_columns(values: np.ndarray) -> tuple[Any, Any]:
    return values.min(), values.max()


def _up_to_the_largest(values: np.ndarray) -> tuple[Any, Any]:
    return 0.0, values.max()


def _up_to_each_largest(values: np.ndarray) -> tuple[Any, Any]:
    return 0.0, values.max(axis=0)


def _mean_and_one_deviation(values: np.ndarray) -> tuple[Any, Any]:
    return values.mean(axis=0), values.mean(axis=0) + values.std(axis=0)


def _unscaled(values: np.ndarray) -> tuple[Any, Any]:
    return 0.0, 1.0


def _within_sample(ppm: np.ndarray) -> np.ndarray:
    low, span = ppm.min(axis=1, keepdims=True), np.ptp(ppm, axis=1, keepdims=True)
    return (ppm - low) / np.where(span > 0, span, 1)


class _Input(NamedTuple):
    values: Callable[[np.ndarray], np.ndarray]
    limits: Limits
    names: Sequence[str]


_LOGS = [f"log {gas}" for gas in GASES]
_RATIOS = [f"log {GASES[first]}/{GASES[second]}" for first, second in GAS_PAIRS]
_SHARES = [f"share of {gas}" for gas in GASES]
_INPUTS = {
    "ppm": _Input(np.asarray, _by_column, GASES),
    "ppm-overall": _Input(np.asarray, _over_all_columns, GASES),
    "ppm-by-sample": _Input(_within_sample, _unscaled, GASES),
    "z-score": _Input(np.asarray, _mean_and_one_deviation, GASES),
    "arctan": _Input(lambda ppm: np.arctan(ppm) * 2 / np.pi, _unscaled, GASES),
    "log": _Input(np.log1p, _by_column, _LOGS),
    "log-max": _Input(np.log1p, _up_to_the_largest, _LOGS),
    "log-max-by-gas": _Input(np.log1p, _up_to_each_largest, _LOGS),
    "shares": _Input(shares, _unscaled, _SHARES),
    "percent": _Input(lambda ppm: 100 * shares(ppm), _unscaled, _SHARES),
    "ratios": _Input(log_ratios, _by_column, _RATIOS),
    "all": _Input(all_features, _by_column, [*_LOGS, *_RATIOS, *_SHARES]),
    "rules": _Input(rule_features, _unscaled, [*_LOGS, *_RATIOS, *_SHARES]),
}


class GasFeatures(TransformerMixin, BaseEstimator):
    """Turn the five gases, in ppm, into a model's input. Any scaling is fitted to the training rows.

    Parameters
    ----------
    kind : str, default "log"
        - "ppm": each gas scaled from its minimum and maximum to 0 and 1. "ppm-overall" uses one minimum and
          maximum for all gases, and "ppm-by-sample" those of the sample itself.
        - "z-score": each gas minus its mean, over its standard deviation.
        - "arctan": the arctangent of the ppm, scaled to lie between 0 and 1.
        - "log": log(1 + ppm), scaled like "ppm".
        - "log-max": log(1 + ppm) divided by the largest such value, which keeps the gases comparable.
          "log-max-by-gas" divides by each gas's own largest value.
        - "shares": each gas divided by the sum of the five. "percent" is the same times 100.
        - "ratios": the logarithms of all ten ratios, scaled like "ppm".
        - "all": the logarithms, ratios and shares together, scaled like "ppm".
        - "rules": those twenty, unscaled, with gas totals, Duval's coordinates and two rules' answers.

    Attributes
    ----------
    low_, span_ : float or ndarray
        What is subtracted from the values, and what they are then divided by.

    Examples
    --------
    >>> GasFeatures("percent").fit_transform([[10, 20, 30, 40, 0]]).tolist()
    [[10.0, 20.0, 30.0, 40.0, 0.0]]
    """

    def __init__(self, kind: str = "log") -> None:
        self.kind = kind

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.kind not in _INPUTS:
            raise InputError(f"Unknown features {self.kind!r}; choose from {', '.join(_INPUTS)}.")
        low, high = _INPUTS[self.kind].limits(_INPUTS[self.kind].values(gas_array(X)))
        self.low_, self.span_ = low, np.where(high > low, high - low, 1)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return (_INPUTS[self.kind].values(gas_array(X)) - self.low_) / self.span_

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        named = _INPUTS[self.kind].names
        n_columns = _INPUTS[self.kind].values(np.ones((1, len(GASES)))).shape[1]
        return np.array([*named, *(f"rule feature {i}" for i in range(n_columns - len(named)))], dtype=object)
