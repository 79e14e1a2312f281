"""Duval's triangle and pentagon, drawn from the definitions that the rules judge by."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patheffects import withStroke

from dga_core.gases import gas_array
from dga_core.plots.points import scatter_by_fault
from dga_core.plots.style import COLOURS, Plot, legend, panels
from dga_core.rules import apply_rules, duval
from dga_core.rules.table import Interval

_CORNERS = np.array([[0.5, np.sqrt(3) / 2], [1, 0], [0, 0]])  # Pure CH4, C2H4 and C2H2.
_ZONE_NAME = {
    "ha": "center",
    "va": "center",
    "weight": "bold",
    "zorder": 5,
    "path_effects": [withStroke(linewidth=3, foreground="w")],
}
_SUBSCRIPTS = str.maketrans("246", "₂₄₆")


def triangle_zone(row: dict[int, Interval]) -> np.ndarray:
    """The corners, in per cent, of one row of the triangle's table: the whole triangle, cut by each bound."""
    corners = list(100 * np.eye(3))
    for gas, interval in row.items():
        for sign, bound in ((1, interval.low), (-1, min(interval.high, 101))):
            kept = []
            for start, end in zip(corners, corners[1:] + corners[:1]):
                a, b = sign * (start[gas] - bound), sign * (end[gas] - bound)
                kept += [start] * int(a >= 0) + ([start + (end - start) * a / (a - b)] if a * b < 0 else [])
            corners = kept
    return np.array(corners)


def _triangle(ax: Any) -> None:
    named = set()
    for zone, row in zip(duval.TRIANGLE_1.codes, duval.TRIANGLE_1.rows):
        outline = triangle_zone(row) @ _CORNERS / 100
        ax.fill(*outline.T, color=COLOURS[zone], alpha=0.3, linewidth=0)
        if zone not in named:
            outside = {"PD": (0, 0.04), "T1": (0.06, 0.02), "T2": (0.06, 0.02)}.get(zone, (0, 0))
            ax.text(*outline.mean(axis=0) + outside, zone, **_ZONE_NAME)
            named.add(zone)
    for gas, start, end in zip(("CH4", "C2H4", "C2H2"), np.roll(_CORNERS, 1, axis=0), _CORNERS):
        outward = (start + end) / 2 - _CORNERS.mean(axis=0)
        ax.plot(*np.transpose([start, end]), color="0.3", linewidth=1)
        ax.text(*(start + end) / 2 + 0.6 * outward, f"% {gas.translate(_SUBSCRIPTS)}", ha="center", va="center")
        for tick in (20, 50, 80):
            ax.text(*start + (end - start) * tick / 100 + 0.12 * outward, str(tick), ha="center", va="center", size=7)
    ax.set(title="Triangle 1", xlim=(-0.06, 1.06), ylim=(-0.2, 0.96))


def _pentagon(ax: Any) -> None:
    for zone, corners in duval.PENTAGON_1.items():
        ax.fill(*np.transpose(corners), facecolor=COLOURS[zone], alpha=0.3, edgecolor="0.2")
        where = {"PD": (-4.5, 29), "S": (-24, 13), "T1": (-24, -16), "T2": (-10, -29), "T3": (13, -28)}.get(zone)
        ax.text(*where or np.mean(corners, axis=0) + (8, -2), zone, **_ZONE_NAME)
    for gas, axis in zip(duval.PENTAGON_GASES, duval.PENTAGON_AXES):
        ax.text(*45.5 * axis, gas.translate(_SUBSCRIPTS), ha="center", va="center")
    ax.set(title="Pentagon 1", xlim=(-50, 50), ylim=(-45, 50))


def duval_diagrams(samples: Any, faults: Any, tags: Sequence[str] = ()) -> Plot:
    """The samples in both diagrams, coloured by `faults`. The first few can be labelled with `tags`."""
    figure, axes = panels(2, 9.6, 4.4)
    ppm = gas_array(samples)
    with np.errstate(divide="ignore", invalid="ignore"):  # A sample with none of the gases has no place.
        places = (np.transpose(duval.triangle_percentages(ppm.T)) @ _CORNERS / 100).T, duval.pentagon_centroid(ppm.T)
    for ax, draw, (x, y) in zip(axes, (_triangle, _pentagon), places):
        draw(ax)
        scatter_by_fault(ax, x, y, faults, size=np.clip(400 / np.sqrt(len(ppm) + 1), 9, 70))
        for tag, *point in zip(tags, x, y):
            frame = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "0.4"}
            ax.annotate(tag, point, (6, 6), textcoords="offset points", size=7, bbox=frame, zorder=6)
        ax.set_aspect("equal")
        ax.axis("off")
    legend(figure, axes)
    zones = pd.DataFrame(apply_rules(ppm, ["duval-triangle-1", "duval-pentagon-1"], gate=False))
    return Plot(figure, zones.apply(pd.Series.value_counts).fillna(0).rename_axis("zone"))
