"""Duval Triangle 1 and Pentagon 1. The plots draw these same definitions."""

import numpy as np

from dga_core.rules.table import Answers, Table
from dga_core.vocabulary import GASES, NO_DIAGNOSIS


def triangle_percentages(gases: np.ndarray) -> list[np.ndarray]:
    """%CH4, %C2H4 and %C2H2 of their own sum."""
    _, ch4, _, c2h4, c2h2 = gases
    percent = (ch4 + c2h4 + c2h2) / 100
    return [ch4 / percent, c2h4 / percent, c2h2 / percent]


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


def pentagon_1(gases: np.ndarray) -> Answers:
    """On an edge that two zones share, the earlier zone wins."""
    x, y = pentagon_centroid(gases)
    index = np.full(len(x), len(PENTAGON_1), dtype=np.uint8)
    for zone, corners in enumerate(PENTAGON_1.values()):
        (left, bottom), (right, top) = np.min(corners, axis=0) - _ON_EDGE, np.max(corners, axis=0) + _ON_EDGE
        near = np.flatnonzero((index > zone) & (x >= left) & (x <= right) & (y >= bottom) & (y <= top))
        index[near.compress(in_polygon(corners, x.take(near), y.take(near)))] = zone
    return index, (*PENTAGON_1, NO_DIAGNOSIS)
