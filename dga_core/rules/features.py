"""The ensemble's input: the gases as numbers, and as the rules see them."""

from typing import Any

import numpy as np

from dga_core.gases import all_features, gas_array, shares
from dga_core.rules import duval, ratios
from dga_core.vocabulary import NO_DIAGNOSIS, NOT_DETECTED_PPM


def rule_features(samples: Any) -> np.ndarray:
    """The 46 inputs of the ensemble. Saved models depend on these columns and their order, so neither may change.

    They are the 20 of `all_features`, the positions in Duval's triangle and pentagon, two gas totals, the shares of
    the four hydrocarbons, and a column of 0 or 1 for each answer of the three-ratio code and of the triangle.
    """
    ppm = gas_array(samples)
    ppm = np.where(ppm <= NOT_DETECTED_PPM, 0, ppm)
    floored = ppm.T + NOT_DETECTED_PPM  # So that every sample has a place in both diagrams.
    columns = [*all_features(ppm).T, *duval.triangle_percentages(floored), *duval.pentagon_centroid(floored)]
    columns += [np.log1p(ppm.sum(axis=1)), np.log1p(ppm[:, 1:].sum(axis=1)), *shares(ppm[:, 1:]).T]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for index, codes in (ratios.three_ratio(ppm.T), duval.TRIANGLE_1.classify(ppm.T)):
            columns += [(np.array(codes) == code)[index] for code in sorted(set(codes) - {NO_DIAGNOSIS})]
    return np.array(columns).T
