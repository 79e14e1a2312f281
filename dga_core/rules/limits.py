"""How much gas is enough: the rules' gates, and the gas levels of IEEE C57.104-2019. All in ppm."""

import numpy as np

_IEC_TYPICAL = np.array([[150], [130], [90], [280], [20]])  # Upper ends, no communicating tap changer.
_L1 = np.array([[100], [120], [65], [50], [1]])  # IEEE C57.104-2008.

# For each gas: Table 1 at O2/N2 <= 0.2 and above, then Table 2 likewise.
# Each entry is one limit, or four for ages unknown, 1-9, 10-30 and over 30 years.
_C57_104: dict[str, tuple[int | tuple[int, ...], ...]] = {
    "H2": ((80, 75, 75, 100), 40, 200, 90),
    "CH4": ((90, 45, 90, 110), 20, (150, 100, 150, 200), (50, 60, 60, 30)),
    "C2H6": ((90, 30, 90, 150), 15, (175, 70, 175, 250), (40, 30, 40, 40)),
    "C2H4": ((50, 20, 50, 90), (50, 25, 60, 60), (100, 40, 95, 175), (100, 80, 125, 125)),
    "C2H2": (1, 2, (2, 2, 2, 4), 7),
    "CO": (900, 500, 1100, 600),
    "CO2": ((9000, 5000, 10000, 10000), (5000, 3500, 5500, 5500), (12500, 7000, 14000, 14000),
            (7000, 5000, 8000, 8000)),
}  # fmt: skip


def above_attention_values(gases: np.ndarray) -> np.ndarray:
    """DL/T 722, for 220 kV and below."""
    return (gases[0] > 150) | (gases[4] > 5) | (gases[1:].sum(axis=0) > 150 + 1e-9)


def above_typical_values(gases: np.ndarray) -> np.ndarray:
    return np.logical_or.reduce(gases > _IEC_TYPICAL)


def above_l1(gases: np.ndarray) -> np.ndarray:
    return np.logical_or.reduce(gases > _L1)


def doernenburg_valid(gases: np.ndarray) -> np.ndarray:
    """A key gas above twice its limit, another above its own, and a raised gas in each of the four ratios."""
    h2, ch4, c2h6, c2h4, c2h2 = raised = gases > _L1
    doubled = (gases > 2 * _L1)[[0, 1, 3, 4]].any(axis=0)
    return doubled & (raised.sum(axis=0, dtype=np.uint8) >= 2) & (ch4 | h2) & (c2h2 | (c2h4 & ch4 & c2h6))


def gas_level(gas: str, ppm: np.ndarray, o2_n2: np.ndarray, age_years: np.ndarray) -> np.ndarray:
    """1 up to the limit of Table 1, 2 above it, 3 above that of Table 2.

    An unknown (NaN) O2/N2 counts as above 0.2. The tables have no age under a year; it counts as unknown.

    >>> gas_level("H2", np.array([40, 41, 91]), np.full(3, np.nan), np.full(3, np.nan)).tolist()
    [1, 2, 3]
    """
    limits = np.array([np.broadcast_to(entry, 4) for entry in _C57_104[gas]]).reshape(2, 2, 4)
    breathing = (~(o2_n2 <= 0.2 + 1e-12)).astype(int)
    age = (age_years >= 1).astype(int) + (age_years >= 10) + (age_years > 30)
    return 1 + (ppm > limits[:, breathing, age]).sum(axis=0)
