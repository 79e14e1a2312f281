"""A population search, drawn on the surface that it searches."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

from dga_core.plots.style import PAGE, PAPER_MARK, Plot, drawing, legend, panels

_N_SNAPSHOTS = 3


def search_snapshots(surface: pd.DataFrame, positions: np.ndarray, reported: Sequence[float], label: str) -> Plot:
    """The agents at the start, in the middle and at the end of a search over two settings, on logarithmic axes.

    Parameters
    ----------
    surface : DataFrame
        The score at each setting. Its columns are the first setting and its index the second, and both have a name.
    positions : ndarray of shape (n_iterations, n_agents, 2)
    reported : pair of float
        The paper's settings.
    label : str
        The score and its unit.
    """
    x, y = str(surface.columns.name), str(surface.index.name)
    parts = {0: surface.melt(value_name="score", ignore_index=False).reset_index()[[x, y, "score"]]}
    for iteration in np.unique(np.linspace(0, len(positions) - 1, _N_SNAPSHOTS).astype(int)):
        parts[iteration + 1] = pd.DataFrame(positions[iteration], columns=[x, y])
    numbers = pd.concat(parts, names=["iteration", "point"])
    return draw_search_snapshots(numbers, x=x, y=y, reported=list(reported), label=label)


@drawing
def draw_search_snapshots(numbers: pd.DataFrame, x: str, y: str, reported: list[float], label: str) -> Figure:
    """Iteration 0 of `numbers` holds the surface, and the others hold the agents."""
    (_, grid), *snapshots = numbers.groupby(level="iteration")
    surface = grid.pivot(index=y, columns=x, values="score")
    figure, axes = panels(len(snapshots), PAGE, 2.4, sharex=True, sharey=True)
    for ax, (iteration, agents) in zip(axes, snapshots):
        shading = ax.contourf(surface.columns, surface.index, surface, levels=7, cmap="Blues")
        dots = {"color": "#EE7733", "markeredgecolor": "white", "markersize": 6, "clip_on": False, "zorder": 4}
        ax.plot(agents[x], agents[y], "o", label="a whale", **dots)
        ax.plot(*reported, label="the paper's setting", markeredgecolor="white", **PAPER_MARK | {"markersize": 9})
        ax.set(title=f"iteration {iteration}", xlabel=x, ylabel=y if ax is axes[0] else "", xscale="log", yscale="log")
        ax.grid(visible=False)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(FormatStrFormatter("%g"))
    figure.colorbar(shading, ax=axes, label=label, aspect=25)
    legend(figure, axes)
    return figure
