"""Duval's triangles 1, 4 and 5 and pentagons 1 and 2. The plots draw these same definitions."""

from functools import partial

import numpy as np

from dga_core.rules.table import Answers, Interval, Table
from dga_core.vocabulary import GASES, NO_DIAGNOSIS

TRIANGLE_GASES = {1: ("CH4", "C2H4", "C2H2"), 4: ("H2", "CH4", "C2H6"), 5: ("CH4", "C2H4", "C2H6")}
# The zones that only triangles 4 and 5 and pentagon 2 have.
SUBTYPE_MEANINGS = {
    "O": "overheating below 250 °C",
    "C": "possible carbonisation of paper",
    "T3-H": "overheating above 700 °C in the oil only",
    "ND": "not determined",
}


def triangle_percentages(gases: np.ndarray, triangle: int = 1) -> list[np.ndarray]:
    """Each of a triangle's three gases as a percentage of their sum, in the order of TRIANGLE_GASES.

    >>> np.round(triangle_percentages(np.array([0.0, 60, 0, 120, 20]))).tolist()
    [30.0, 60.0, 10.0]
    """
    first, second, third = (gases[GASES.index(gas)] for gas in TRIANGLE_GASES[triangle])
    percent = (first + second + third) / 100
    return [first / percent, second / percent, third / percent]


TRIANGLE_1 = Table(
    triangle_percentages,
    ("PD", ">=98", "", ""),
    ("T1", "<98", "<20", "<4"),
    ("T2", "", "[20, 50)", "<4"),
    ("T3", "", ">=50", "<15"),
    ("D1", "", "<23", ">=13"),
    ("D2", "", ">=23", ">=29"),
    ("D2", "", "[23, 40)", "[13, 29)"),
    ("DT", "", "<50", "[4, 13)"),
    ("DT", "", "[40, 50)", "[13, 29)"),
    ("DT", "", ">=50", "[15, 29)"),
)

TRIANGLE_4 = Table(
    partial(triangle_percentages, triangle=4),
    ("PD", "", "[2, 15)", "<1"),
    ("S", ">=9", "", "[30, 46)"),
    ("S", ">=15", "", "[24, 30)"),
    ("S", "", "<36", "[1, 24)"),
    ("S", "", "<2", "<1"),
    ("S", "", "[15, 36)", "<1"),
    ("C", "", ">=36", "<24"),
    ("C", "<15", "", "[24, 30)"),
    ("O", "<9", "", ">=30"),
    ("ND", ">=9", "", ">=46"),
)

# The bounds at 15 % ethane and 49 % ethylene follow Duval's workbook; IEEE C57.104-2019 prints 14 and 50.
TRIANGLE_5 = Table(
    partial(triangle_percentages, triangle=5),
    ("PD", "", "<1", "[2, 15)"),
    ("O", "", "<10", ">=54"),
    ("O", "", "[1, 10)", "<15"),
    ("O", "", "<1", "<2"),
    ("S", "", "<10", "[15, 54)"),
    ("T2", "", "[10, 35)", "<12"),
    ("C", "", "[10, 70)", "[14, 30)"),
    ("C", "", "[10, 49)", "[12, 14)"),
    ("T3", "", ">=35", "<12"),
    ("T3", "", ">=49", "[12, 14)"),
    ("T3", "", ">=70", "[14, 30)"),
    ("T3", "", ">=35", ">=30"),
    ("ND", "", "[10, 35)", ">=30"),
)
TRIANGLES = {1: TRIANGLE_1, 4: TRIANGLE_4, 5: TRIANGLE_5}

PENTAGON_GASES = ("H2", "C2H6", "CH4", "C2H4", "C2H2")  # Anticlockwise from the top.
_ANGLES = np.radians([90, 162, 234, 306, 18])
PENTAGON_AXES = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
PENTAGON_1 = {
    "PD": ((0, 33), (-1, 33), (-1, 24.5), (0, 24.5)),
    "D1": ((0, 40), (38, 12.4), (32, -6.1), (4, 16), (0, 1.5)),
    "D2": ((4, 16), (32, -6.1), (24.3, -30), (0, -3), (0, 1.5)),
    "S": ((0, 1.5), (-35, 3.1), (-38, 12.4), (0, 40), (0, 33), (-1, 33), (-1, 24.5), (0, 24.5)),
    "T3": ((0, -3), (24.3, -30), (23.5, -32.4), (1, -32.4), (-6, -4)),
    "T2": ((-6, -4), (1, -32.4), (-22.5, -32.4)),
    "T1": ((-6, -4), (-22.5, -32.4), (-23.5, -32.4), (-35, 3.1), (0, 1.5), (0, -3)),
}
PENTAGON_2 = {
    **{zone: PENTAGON_1[zone] for zone in ("PD", "D1", "D2", "S")},
    "T3-H": ((0, -3), (24.3, -30), (23.5, -32.4), (2.5, -32.4), (-3.5, -3)),
    "C": ((-3.5, -3), (2.5, -32.4), (-21.5, -32.4), (-11, -8)),
    "O": ((-3.5, -3), (-11, -8), (-21.5, -32.4), (-23.5, -32.4), (-35, 3.1), (0, 1.5), (0, -3)),
}
PENTAGONS = {1: PENTAGON_1, 2: PENTAGON_2}
_ON_EDGE = 1e-9


def pentagon_centroid(gases: np.ndarray) -> np.ndarray:
    """The (x, y) area centroid of the polygon that the five percentages span; NaN without gas.

    >>> pentagon_centroid(np.array([[31.0], [192], [130], [31], [0]])).round(1).tolist()
    [[-17.3], [-9.1]]
    """
    percent = gases[[GASES.index(gas) for gas in (*PENTAGON_GASES, "H2")]].astype(float, copy=False)
    percent *= 100 / gases.sum(axis=0)
    # The floor gives a lone gas a sliver of area, whose centroid lies a third of the way along its axis.
    np.maximum(percent, 1e-12, out=percent)
    # Neighbouring axes are all 72 degrees apart, so each wedge's area goes as the product of its two gases.
    wedge = percent[:-1] * percent[1:]
    corners = PENTAGON_AXES.T @ (wedge * percent[:-1]) + np.roll(PENTAGON_AXES, -1, axis=0).T @ (wedge * percent[1:])
    return corners / (3 * wedge.sum(axis=0))


def in_polygon(corners: tuple[tuple[float, float], ...], x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Whether each point is inside the polygon or on its edge."""
    inside, on_edge = np.zeros((2, len(x)), dtype=bool)
    for (x1, y1), (x2, y2) in zip(corners, (*corners[1:], corners[0])):
        side, level = y * (x2 - x1) - x * (y2 - y1), y1 * (x2 - x1) - x1 * (y2 - y1)
        left, right = side > level + _ON_EDGE, side < level - _ON_EDGE
        inside ^= ((y >= y1) != (y >= y2)) & (left if y2 > y1 else right)
        if (in_line := left == right).any():
            on_edge |= in_line & ((x - x1) * (x - x2) + (y - y1) * (y - y2) < _ON_EDGE)
    return inside | on_edge


def pentagon(gases: np.ndarray, number: int = 1) -> Answers:
    """The zone of each sample's centroid in pentagon 1 or 2. On an edge that two zones share, the earlier wins."""
    zones = PENTAGONS[number]
    x, y = pentagon_centroid(gases)
    index = np.full(len(x), len(zones), dtype=np.uint8)
    for zone, corners in enumerate(zones.values()):
        (left, bottom), (right, top) = np.min(corners, axis=0) - _ON_EDGE, np.max(corners, axis=0) + _ON_EDGE
        near = np.flatnonzero((index > zone) & (x >= left) & (x <= right) & (y >= bottom) & (y <= top))
        index[near.compress(in_polygon(corners, x.take(near), y.take(near)))] = zone
    return index, (*zones, NO_DIAGNOSIS)


def triangle_zone(row: dict[int, Interval]) -> np.ndarray:
    """The corners, in per cent, of one row of a triangle's table: the whole triangle, cut by each bound in turn."""
    corners = list(100 * np.eye(3))
    for gas, interval in row.items():
        for sign, bound in ((1, interval.low), (-1, min(interval.high, 101))):
            kept = []
            for start, end in zip(corners, corners[1:] + corners[:1]):
                start_margin, end_margin = sign * (start[gas] - bound), sign * (end[gas] - bound)
                if start_margin >= 0:
                    kept.append(start)
                if start_margin * end_margin < 0:  # The bound crosses this edge.
                    kept.append(start + (end - start) * start_margin / (start_margin - end_margin))
            corners = kept
    return np.array(corners)


def error_changes_zone(gases: np.ndarray, error: float) -> np.ndarray:
    """Whether the zone in triangle 1 can change when each gas is wrong by up to the fraction `error`.

    The answer is exact. The points that a sample can reach form a convex hexagon, and each row of the table is a
    convex polygon. Two convex polygons meet unless an edge of one separates them. Along an edge of a zone one
    gas's share of all three is constant, and along an edge of the hexagon one gas's share of a pair is constant.
    So the polygons meet exactly when their ranges overlap for all six of those shares.

    >>> error_changes_zone(np.array([[0.0, 0], [52, 20], [0, 0], [48, 80], [0, 0]]), 0.15).tolist()
    [True, False]
    """
    three = gases[[GASES.index(gas) for gas in TRIANGLE_GASES[1]]]
    shares = [(0, [1, 2]), (1, [0, 2]), (2, [0, 1]), (0, [1]), (0, [2]), (1, [2])]  # A gas, and the gases beside it.

    def share(values: np.ndarray, gas: int, others: list[int], change: float = 0) -> np.ndarray:
        own = values[gas] * (1 + change)
        return own / (own + values[others].sum(axis=0) * (1 - change))

    with np.errstate(divide="ignore", invalid="ignore"):  # A share of 0/0 is NaN, which separates nothing.
        index, codes = TRIANGLE_1.classify(gases)
        reach = [(share(three, *pair, -error), share(three, *pair, error)) for pair in shares]
        changes = np.zeros(len(index), dtype=bool)
        for code, row in zip(codes, TRIANGLE_1.rows):
            meets = np.array([own not in (code, NO_DIAGNOSIS) for own in codes])[index]
            corners = triangle_zone(row).T
            for pair, (lowest, highest) in zip(shares, reach):
                in_zone = share(corners, *pair)
                meets &= ~((highest < np.nanmin(in_zone)) | (lowest > np.nanmax(in_zone)))
            changes |= meets
    return changes
