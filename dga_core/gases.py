"""Gas tables as arrays, and the quantities that the field derives from them."""

from itertools import combinations
from typing import Any

import numpy as np

from dga_core._utils.errors import InputError
from dga_core.vocabulary import GASES

GAS_PAIRS = tuple(combinations(range(len(GASES)), 2))
# Added to both gases of a log ratio, so that an undetected gas does not make it infinite.
RATIO_OFFSET_PPM = 0.1


def gas_columns(samples: Any) -> np.ndarray:
    """An (n, 5) array of ppm in the order of GASES. A DataFrame's gases are taken by name."""
    if hasattr(samples, "columns"):
        if unclear := [gas for gas in GASES if list(samples.columns).count(gas) != 1]:
            raise InputError(f"The table needs exactly one column named each of: {', '.join(unclear)}.")
        samples = samples[list(GASES)]
    try:
        ppm = np.asarray(samples, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Gases must be numbers ({error}); read_samples reads lab files.") from None
    if ppm.ndim != 2 or ppm.shape[1] != len(GASES):
        raise InputError(f"Expected a row a sample with columns {', '.join(GASES)}; got shape {ppm.shape}.")
    return ppm


def gas_array(samples: Any) -> np.ndarray:
    """As `gas_columns`, but a missing or negative gas is an error."""
    ppm = gas_columns(samples)
    if ppm.size and not (ppm.min() >= 0 and ppm.max() < np.inf):
        row, column = np.argwhere(~np.isfinite(ppm) | (ppm < 0))[0]
        raise InputError(f"{GASES[column]} is {ppm[row, column]} at row {row}; a gas must be 0 ppm or more.")
    return ppm


def shares(ppm: np.ndarray) -> np.ndarray:
    """Each gas over the row's sum; all zero where there is no gas.

    >>> shares(np.array([[10.0, 20, 30, 40, 0]])).tolist()
    [[0.1, 0.2, 0.3, 0.4, 0.0]]
    """
    total = ppm.sum(axis=1, keepdims=True)
    return ppm / np.where(total > 0, total, 1)


def log_ratios(ppm: np.ndarray) -> np.ndarray:
    """The natural log of the ratio of every pair of gases, in the order of GAS_PAIRS."""
    logs = np.log(ppm + RATIO_OFFSET_PPM)
    first, second = np.transpose(GAS_PAIRS)
    return logs[:, first] - logs[:, second]


def all_features(ppm: np.ndarray) -> np.ndarray:
    """Five log gases, ten log ratios and five shares."""
    return np.hstack([np.log1p(ppm), log_ratios(ppm), shares(ppm)])
