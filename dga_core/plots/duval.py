"""Duval's triangles and pentagons, drawn from the definitions that the rules judge by."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from dga_core.gases import gas_array
from dga_core.plots.points import scatter_by_fault
from dga_core.plots.style import COLOURS, COLUMN, PAGE, Plot, drawing, legend, literal, panels
from dga_core.rules import duval
from dga_core.vocabulary import GASES

_CORNERS = np.array([[0.5, np.sqrt(3) / 2], [1, 0], [0, 0]])  # A triangle's three gases, each alone.
_ZONE_COLOURS = COLOURS | {"O": COLOURS["T1"], "C": "#8C6D4F", "T3-H": COLOURS["T3"], "ND": "#DDDDDD"}
_ZONE_NAME = {
    "ha": "center",
    "va": "center",
    "weight": "bold",
    "zorder": 2,
    "path_effects": [withStroke(linewidth=2.5, foreground="white")],
}
# Zones that are too thin to hold their names have them beside the triangle.
_NAME_OFFSETS = {
    (1, "PD"): (0, 0.05),
    (1, "T1"): (0.07, 0.03),
    (1, "T2"): (0.07, 0.03),
    (4, "PD"): (0.06, 0.02),
    (5, "PD"): (-0.06, 0.02),
}
_PENTAGON_NAMES = {
    "PD": (-5.5, 29),
    "D1": (23, 12),
    "D2": (22, -12),
    "S": (-24, 13),
    "T1": (-24, -16),
    "O": (-24, -16),
    "T2": (-10, -29),
    "C": (-10, -29),
    "T3": (13, -28),
    "T3-H": (13, -28),
}
_CROWD = 100  # With more samples than this, dots would hide the zones' names, so the names go on top.
_SUBSCRIPTS = str.maketrans("246", "₂₄₆")


def _kind_and_number(diagram: str) -> tuple[str, int]:
    _, kind, number = diagram.split("-")
    return kind, int(number)


def _triangle(ax: Any, number: int, gases: np.ndarray) -> np.ndarray:
    """Draw the zones, and return the samples' places."""
    table, named = duval.TRIANGLES[number], set()
    for zone, row in zip(table.codes, table.rows):
        outline = duval.triangle_zone(row) @ _CORNERS / 100
        ax.fill(*outline.T, color=_ZONE_COLOURS[zone], alpha=0.35, linewidth=0, gid=zone)
        if zone not in named:
            ax.text(*outline.mean(axis=0) + _NAME_OFFSETS.get((number, zone), 0), zone, **_ZONE_NAME)
            named.add(zone)
    for gas, start, end in zip(duval.TRIANGLE_GASES[number], np.roll(_CORNERS, 1, axis=0), _CORNERS):
        outward = (start + end) / 2 - _CORNERS.mean(axis=0)
        slant = np.degrees(np.arctan(np.divide(*(end - start)[::-1])))
        ax.plot(*np.transpose([start, end]), color="0.3", linewidth=0.8)
        label = f"% {gas.translate(_SUBSCRIPTS)}"
        ax.text(*(start + end) / 2 + 0.4 * outward, label, ha="center", va="center", rotation=slant)
        for tick in (20, 50, 80):
            place = start + (end - start) * tick / 100 + 0.13 * outward
            ax.text(*place, str(tick), ha="center", va="center", size="small", color="0.3")
    ax.set(xlim=(-0.12, 1.12), ylim=(-0.17, 0.97))
    return (np.transpose(duval.triangle_percentages(gases, number)) @ _CORNERS / 100).T


def _pentagon(ax: Any, number: int, gases: np.ndarray) -> np.ndarray:
    """Draw the zones, and return the samples' places."""
    for zone, corners in duval.PENTAGONS[number].items():
        style = {"facecolor": (_ZONE_COLOURS[zone], 0.35), "edgecolor": "0.5", "linewidth": 0.6}
        ax.fill(*np.transpose(corners), gid=zone, **style)
        ax.text(*_PENTAGON_NAMES[zone], zone, **_ZONE_NAME)
    for gas, axis in zip(duval.PENTAGON_GASES, duval.PENTAGON_AXES):
        ax.text(*axis * (41, 41) + (0, 4.5 * np.sign(axis[1])), gas.translate(_SUBSCRIPTS), ha="center", va="center")
    ax.set(xlim=(-51, 51), ylim=(-44, 50))
    return duval.pentagon_centroid(gases)


def _tag(ax: Any, x: np.ndarray, y: np.ndarray, tags: np.ndarray) -> None:
    """Each tag gets a place of its own in the margin, and a line to its point, so that none hides another."""
    tagged = np.flatnonzero((tags != "") & np.isfinite(x))
    ax.scatter(x[tagged], y[tagged], 60, facecolor="none", edgecolor="black", linewidth=0.8, zorder=6)
    across, up = ax.transLimits.transform(np.column_stack([x, y])).T
    on_the_right = across[tagged] > 0.5
    for margin, side in ((0.03, tagged[~on_the_right]), (0.97, tagged[on_the_right])):
        gap, lowest_free = min(0.075, 0.85 / max(len(side), 1)), 0.0
        for place, point in enumerate(side[np.argsort(up[side], kind="stable")]):
            height = min(max(up[point], lowest_free), 0.97 - gap * (len(side) - 1 - place))
            lowest_free = height + gap
            ax.annotate(
                literal(tags[point]),
                (x[point], y[point]),
                (margin, height),
                textcoords="axes fraction",
                ha="center",
                va="center",
                bbox={"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "0.3", "linewidth": 0.6},
                arrowprops={"arrowstyle": "-", "linewidth": 0.5, "color": "0.15", "shrinkB": 4},
                zorder=7,
                gid="tag",
            )


def _note_unplaced(ax: Any, unplaced: np.ndarray, gases: Sequence[str]) -> None:
    names = [gas.translate(_SUBSCRIPTS) for gas in gases]
    who = "the sample" if len(unplaced) == 1 else f"{unplaced.sum():,} of {len(unplaced):,} samples"
    note = f"Not drawn: {who},\nwith no {', '.join(names[:-1])} or {names[-1]}."
    ax.text(0.5, 0, note, transform=ax.transAxes, ha="center", va="top", style="italic", gid="unplaced")


@drawing
def draw_diagrams(numbers: pd.DataFrame, points: pd.DataFrame) -> Figure:
    figure, axes = panels(len(numbers.columns), PAGE if len(numbers.columns) > 1 else COLUMN, 3.4)
    gases, tags = points[list(GASES)].to_numpy().T, points["tag"].fillna("").astype("str").to_numpy()
    for ax, (kind, number) in zip(axes, map(_kind_and_number, numbers.columns)):
        with np.errstate(divide="ignore", invalid="ignore"):  # A sample with none of the gases has no place.
            x, y = (_triangle if kind == "triangle" else _pentagon)(ax, number, gases)
        scatter_by_fault(ax, x, y, points["fault"], size=np.clip(250 / np.sqrt(len(points) + 1), 6, 45))
        if len(points) > _CROWD:
            for name in ax.texts:
                name.set_zorder(5)
        if (unplaced := ~np.isfinite(x)).any():
            _note_unplaced(ax, unplaced, duval.TRIANGLE_GASES[number] if kind == "triangle" else GASES)
        if (tags != "").any():
            _tag(ax, x, y, tags)
        ax.set(title=f"{kind.title()} {number}", aspect="equal")
        ax.axis("off")
    legend(figure, axes)
    return figure


def duval_diagrams(
    samples: Any,
    faults: Any,
    tags: Sequence[str] = (),
    diagrams: Sequence[str] = ("duval-triangle-1", "duval-pentagon-1"),
) -> Plot:
    """Samples (the five gases in ppm) in Duval's diagrams, side by side and coloured by `faults`.

    `tags` label the first few samples, and an empty one is skipped. `diagrams` are any of "duval-triangle-1", "-4" and
    "-5", and "duval-pentagon-1" and "-2". The plot's numbers count the samples in each zone.

    >>> duval_diagrams([[555, 1050, 489, 3520, 29]], ["T3"], diagrams=["duval-pentagon-2"]).numbers.index.tolist()
    ['T3-H']
    """
    ppm, zones = gas_array(samples), {}
    for diagram in diagrams:
        kind, number = _kind_and_number(diagram)
        with np.errstate(divide="ignore", invalid="ignore"):
            index, codes = (
                duval.TRIANGLES[number].classify(ppm.T) if kind == "triangle" else duval.pentagon(ppm.T, number)
            )
        zones[diagram] = pd.Series(np.array(codes)[index]).value_counts()
    points = pd.DataFrame(ppm, columns=GASES).assign(fault=np.asarray(faults), tag=pd.Series(list(tags), dtype="str"))
    return draw_diagrams(pd.DataFrame(zones).fillna(0).astype(int).sort_index().rename_axis("zone"), points=points)
