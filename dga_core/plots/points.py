"""Figures with a point for each sample."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
lazy import seaborn  # It takes a second to load.

from dga_core.plots.style import COLUMN, MARKERS, PAGE, Plot, colour, drawing, legend, literal, panels
from dga_core.vocabulary import MEANINGS, in_order

_DOTS = {"linewidth": 0.25, "edgecolor": "0.2", "zorder": 3}


def _marker(fault: Any, position: int) -> str:
    """A fault code has the same shape in every figure."""
    return MARKERS[(list(MEANINGS).index(fault) if fault in MEANINGS else position) % len(MARKERS)]


def scatter_by_fault(ax: Any, x: Any, y: Any, faults: Any, size: float = 14) -> None:
    """For the Duval diagrams, of which a lab report draws too many to wait for seaborn."""
    x, y, faults = np.asarray(x), np.asarray(y), np.asarray(faults)
    for i, fault in enumerate(in_order(faults)):
        rows = faults == fault
        ax.scatter(x[rows], y[rows], size, colour(fault, i), marker=_marker(fault, i), label=literal(fault), **_DOTS)


def samples(points: pd.DataFrame, numbers: pd.DataFrame, ring: str = "", level: float | None = None) -> Plot:
    """The first two columns of `points` against each other, coloured by the column `fault`.

    `numbers` is a summary of the points, which is stored in their place. `ring` names a column of true or false, for
    the rows to ring, and `level` is the height of a dashed line.
    """
    return draw_samples(numbers, points=points.reset_index(drop=True), ring=ring, level=level)


@drawing
def draw_samples(numbers: pd.DataFrame, points: pd.DataFrame, ring: str, level: float | None) -> Figure:
    (x, y), drawn = points.columns[:2], points.copy()
    in_a_row = points[x].dtype.kind == "i"
    figure, (ax,) = panels(width=PAGE if in_a_row and len(points) > 30 else COLUMN, height=2.6 if in_a_row else 3.1)
    if not pd.api.types.is_numeric_dtype(points[y]):
        names = in_order([*points[y], *points["fault"]])
        drawn[y] = points[y].map(names.index)
        ax.set_yticks(range(len(names)), map(literal, names))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=in_a_row, steps=[1, 2, 5, 10]))
    faults, labels = list(enumerate(in_order(points["fault"]))), points["fault"].map(literal)
    palette = {literal(fault): colour(fault, i) for i, fault in faults}
    markers = {literal(fault): _marker(fault, i) for i, fault in faults}
    looks = {"hue": labels, "hue_order": list(palette), "palette": palette, "style": labels, "markers": markers}
    seaborn.scatterplot(drawn, x=x, y=y, s=14, ax=ax, **looks, **_DOTS)
    ax.get_legend().remove()  # Its entries go beneath the figure.
    if ring:
        ringed = drawn[drawn[ring]]
        ax.scatter(ringed[x], ringed[y], 60, facecolor="none", edgecolor="black", linewidth=0.8, label=ring, zorder=4)
    if level is not None:
        ax.axhline(level, color="0.3", linestyle="--", linewidth=1)
    ax.set(xlabel=x, ylabel=y)
    legend(figure, [ax])
    return figure
