"""Figures with a point for each sample."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dga_core.plots.style import COLUMN, MARKERS, PAGE, Plot, colour, drawing, legend, literal, panels
from dga_core.vocabulary import MEANINGS, in_order


def scatter_by_fault(ax: Any, x: Any, y: Any, faults: Any, size: float = 14) -> None:
    x, y, faults = np.asarray(x), np.asarray(y), np.asarray(faults)
    for i, fault in enumerate(in_order(faults)):
        rows, shape = faults == fault, list(MEANINGS).index(fault) if fault in MEANINGS else i
        style = {"marker": MARKERS[shape % len(MARKERS)], "linewidth": 0.25, "edgecolor": "0.2", "zorder": 3}
        ax.scatter(x[rows], y[rows], size, colour(fault, i), label=literal(fault), **style)


def samples(points: pd.DataFrame, numbers: pd.DataFrame, ring: str = "", level: float | None = None) -> Plot:
    """A point for each row.

    Parameters
    ----------
    points : DataFrame
        The first two columns are drawn against each other, and the column `fault` gives the colours.
    numbers : DataFrame
        A summary of the points, which is stored in their place.
    ring : str, optional
        A column of true or false. The rows where it is true are ringed.
    level : float, optional
        The height of a dashed line.

    Returns
    -------
    Plot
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
    scatter_by_fault(ax, drawn[x], drawn[y], drawn["fault"])
    if ring:
        ringed = drawn[drawn[ring]]
        ax.scatter(ringed[x], ringed[y], 60, facecolor="none", edgecolor="black", linewidth=0.8, label=ring, zorder=4)
    if level is not None:
        ax.axhline(level, color="0.3", linestyle="--", linewidth=1)
    ax.set(xlabel=x, ylabel=y)
    legend(figure, [ax])
    return figure
