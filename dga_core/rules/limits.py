"""How much gas is enough: the rules' gates, and the four tables of IEEE C57.104-2019. All in ppm."""

import numpy as np

_IEC_TYPICAL = np.array([[150], [130], [90], [280], [20]])  # Upper ends, no communicating tap changer.
L1_PPM = np.array([[100], [120], [65], [50], [1]])  # IEEE C57.104-2008.

# For each gas: Table 1 at O2/N2 <= 0.2 and above, then Table 2 likewise.
# Each entry is one limit, or four for ages unknown, 1-9, 10-30 and over 30 years.
_TABLES_1_AND_2: dict[str, tuple[int | tuple[int, ...], ...]] = {
    "H2": ((80, 75, 75, 100), 40, 200, 90),
    "CH4": ((90, 45, 90, 110), 20, (150, 100, 150, 200), (50, 60, 60, 30)),
    "C2H6": ((90, 30, 90, 150), 15, (175, 70, 175, 250), (40, 30, 40, 40)),
    "C2H4": ((50, 20, 50, 90), (50, 25, 60, 60), (100, 40, 95, 175), (100, 80, 125, 125)),
    "C2H2": (1, 2, (2, 2, 2, 4), 7),
    "CO": (900, 500, 1100, 600),
    "CO2": ((9000, 5000, 10000, 10000), (5000, 3500, 5500, 5500), (12500, 7000, 14000, 14000),
            (7000, 5000, 8000, 8000)),
}  # fmt: skip
STATUS_GASES = tuple(_TABLES_1_AND_2)
AGE_BANDS = ("unknown", "1-9 years", "10-30 years", "over 30 years")

# Table 3: the rise since the previous sample in ppm, at O2/N2 <= 0.2 and above. Any rise of acetylene counts.
RISE_LIMITS = {
    "H2": (40, 25),
    "CH4": (30, 10),
    "C2H6": (25, 7),
    "C2H4": (20, 20),
    "C2H2": (0, 0),
    "CO": (250, 175),
    "CO2": (2500, 1750),
}
# Table 4: the rate in ppm per year, at O2/N2 <= 0.2 and above, each over 4-9 months and over 10-24 months.
RATE_LIMITS = {
    "H2": ((50, 20), (25, 10)),
    "CH4": ((15, 10), (4, 3)),
    "C2H6": ((15, 9), (3, 2)),
    "C2H4": ((10, 7), (7, 5)),
    "C2H2": ((0, 0), (0, 0)),
    "CO": ((200, 100), (100, 80)),
    "CO2": ((1750, 1000), (1000, 800)),
}


def above_attention_values(gases: np.ndarray) -> np.ndarray:
    """DL/T 722, for 220 kV and below."""
    return (gases[0] > 150) | (gases[4] > 5) | (gases[1:].sum(axis=0) > 150 + 1e-9)


def above_typical_values(gases: np.ndarray) -> np.ndarray:
    return np.logical_or.reduce(gases > _IEC_TYPICAL)


def above_l1(gases: np.ndarray) -> np.ndarray:
    return np.logical_or.reduce(gases > L1_PPM)


def doernenburg_valid(gases: np.ndarray) -> np.ndarray:
    """A key gas above twice its limit, another above its own, and a raised gas in each of the four ratios."""
    h2, ch4, c2h6, c2h4, c2h2 = raised = gases > L1_PPM
    doubled = (gases > 2 * L1_PPM)[[0, 1, 3, 4]].any(axis=0)
    return doubled & (raised.sum(axis=0, dtype=np.uint8) >= 2) & (ch4 | h2) & (c2h2 | (c2h4 & ch4 & c2h6))


def table_columns(o2_n2: np.ndarray, age_years: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which half of the tables applies (1 for O2/N2 above 0.2), and the position of the age in AGE_BANDS.

    An unknown (NaN) O2/N2 counts as above 0.2. The tables have no age under a year, which counts as unknown.
    """
    high_oxygen = (~(o2_n2 <= 0.2 + 1e-12)).astype(int)
    return high_oxygen, (age_years >= 1).astype(int) + (age_years >= 10) + (age_years > 30)


def concentration_limits(gas: str) -> np.ndarray:
    """A gas's limits in ppm, indexed by table (Table 1, Table 2) and then by the two results of `table_columns`."""
    return np.array([np.broadcast_to(entry, 4) for entry in _TABLES_1_AND_2[gas]]).reshape(2, 2, 4)


def gas_level(gas: str, ppm: np.ndarray, o2_n2: np.ndarray, age_years: np.ndarray) -> np.ndarray:
    """1 up to the limit of Table 1, 2 above it, and 3 above the limit of Table 2.

    >>> gas_level("H2", np.array([40, 41, 91]), np.full(3, np.nan), np.full(3, np.nan)).tolist()
    [1, 2, 3]
    """
    high_oxygen, age_band = table_columns(o2_n2, age_years)
    return 1 + (ppm > concentration_limits(gas)[:, high_oxygen, age_band]).sum(axis=0)
