"""How urgent a sample is. This is the project's own ordering, and no part of any standard."""

from collections.abc import Mapping

import numpy as np

from dga_core.rules.limits import STATUS_GASES, concentration_limits

# One yardstick for all transformers, so that they can be compared: Table 2 for O2/N2 up to 0.2 and unknown age.
YARDSTICK_PPM = {gas: int(concentration_limits(gas)[1, 0, 0]) for gas in STATUS_GASES}
YARDSTICK_PPM["C2H6"] *= 3  # Ethane forms at the lowest temperatures, and often in sound oil.
RISING_FACTOR = 2
ATTENTION_FROM = 4

EXPLANATION = (
    "Urgency is the largest multiple that any gas reaches of a fixed yardstick ("
    + ", ".join(f"{gas} {ppm:,}" for gas, ppm in YARDSTICK_PPM.items())
    + f" ppm). A gas that is rising beyond Table 3 or 4 counts {RISING_FACTOR} times, and status 1 has urgency 0. "
    f"From {ATTENTION_FROM}, a transformer needs attention now."
)


def multiples(ppm: Mapping[str, np.ndarray], rising: Mapping[str, np.ndarray]) -> np.ndarray:
    """What each gas counts for, as an array with a row for each of STATUS_GASES. A gas not measured counts 0."""
    counted = [ppm[gas] / YARDSTICK_PPM[gas] * np.where(rising[gas], RISING_FACTOR, 1) for gas in STATUS_GASES]
    return np.nan_to_num(counted)


def urgency(ppm: Mapping[str, np.ndarray], rising: Mapping[str, np.ndarray], status: np.ndarray) -> np.ndarray:
    """The number that EXPLANATION describes. No model or zone enters it, so more gas never lowers it."""
    return np.where(status > 1, multiples(ppm, rising).max(axis=0), 0).round(2)
