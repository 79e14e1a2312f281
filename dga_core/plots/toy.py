"""Pictures of the lessons' toy problem, which has two inputs between 0 and 1."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from dga_core.plots.style import MARKERS, Plot, colour, drawing, legend, literal, panels

_NEW = "new sample"
_GRID = np.linspace(0, 1, 120)


def toy_picture(
    X: np.ndarray,
    y: np.ndarray,
    new: Any = None,
    radius: float = 0,
    sizes: Any = 1.0,
    predict: Callable[[np.ndarray], Any] | None = None,
    axes: tuple[str, str] = ("first input", "second input"),
) -> Plot:
    """The points `X`, coloured by their classes `y`, with areas of `sizes` times the usual one.

    `new` is drawn as a star, with a circle of `radius` around it. The background is shaded by `predict`'s answers.
    """
    numbers = pd.DataFrame({"class": y, "x1": X[:, 0], "x2": X[:, 1], "size": sizes, "radius": 0.0})
    if new is not None:
        numbers.loc[len(numbers)] = [_NEW, *np.ravel(new), 1.0, radius]
    if predict is None:
        return draw_toy_picture(numbers, axes=axes)
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(_GRID, _GRID)])
    numbers["answer"] = predict(numbers[["x1", "x2"]].to_numpy())
    return draw_toy_picture(numbers, axes=axes, points=pd.DataFrame({"answer": predict(grid)}))


@drawing
def draw_toy_picture(numbers: pd.DataFrame, axes: tuple[str, str], points: pd.DataFrame | None = None) -> Figure:
    figure, (ax,) = panels(width=3.0, height=2.5)
    for i, (label, rows) in enumerate(numbers.groupby("class", sort=False)):
        if label == _NEW:
            new = rows.iloc[0]
            ax.scatter(new["x1"], new["x2"], 90, "black", marker="*", label=_NEW, zorder=4)
            ax.add_patch(Circle((new["x1"], new["x2"]), new["radius"], fill=False, linestyle="--"))
            continue
        style = {"marker": MARKERS[i], "edgecolor": "0.2", "linewidth": 0.4, "zorder": 3}
        ax.scatter(rows["x1"], rows["x2"], 36 * rows["size"], colour(label, i), **style)
        ax.scatter([], [], 36, colour(label, i), label=literal(label), **style)
        if points is not None and (answered := (points["answer"] == label).to_numpy(dtype=float)).any():
            ax.contourf(_GRID, _GRID, answered.reshape(len(_GRID), -1), [0.5, 2], colors=[colour(label, i)], alpha=0.2)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel=axes[0], ylabel=axes[1], aspect="equal")
    legend(figure, [ax])
    return figure
