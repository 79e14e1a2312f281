"""Curves beside the areas under them."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure
lazy import seaborn  # It takes a second to load.

from dga_core.plots.style import PAGE, PAPER_MARK, Plot, colour, drawing, legend, literal, panels


def curves_with_areas(
    curves: pd.DataFrame, areas: pd.DataFrame, reported: Mapping[str, float], xlabel: str, ylabel: str
) -> Plot:
    """`curves` has a column for each method, and `areas` is the summary of the area under each, in per cent."""
    points = curves.rename(index=str).unstack().to_frame("mean")
    areas = pd.concat({"area": areas.assign(reported=areas.index.map(reported))}).swaplevel()
    return draw_curves(pd.concat([points, areas]).rename_axis(["method", xlabel]), ylabel=ylabel)


@drawing
def draw_curves(numbers: pd.DataFrame, ylabel: str) -> Figure:
    figure, (left, right) = panels(2, PAGE, 2.6)
    methods = list(numbers.index.unique(0))
    for row, method in enumerate(methods):
        curve, area, tint = numbers.loc[method].drop("area"), numbers.loc[method, "area"], colour(method, row)
        x, y = curve.index.astype(float), curve["mean"].to_numpy()
        seaborn.lineplot(x=x, y=y, estimator=None, color=tint, label=literal(method), legend=False, ax=left)
        right.plot([area["low"], area["high"]], [row, row], color=tint, linewidth=2.2)
        right.plot(area["mean"], row, "o", color=tint, markersize=5)
        right.annotate(f"{area['mean']:.1f}", (area["mean"], row), (0, 6), textcoords="offset points", ha="center")
        right.plot(area["reported"], row, label="the paper", **PAPER_MARK)
    left.set(xlabel=numbers.index.names[1], ylabel=ylabel)
    right.set(xlabel="area under the curve, %, with its 95 % interval", ylim=(len(methods) - 0.4, -0.6))
    right.set_yticks(range(len(methods)), map(literal, methods))
    legend(figure, [left, right])
    return figure
