"""Searches for an SVM's settings: how quickly they converge, and where their agents go."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

from dga_core._utils.errors import InputError
from dga_core.data.datasets import load_dataset
from dga_core.evaluation.results import Results, evaluate
from dga_core.evaluation.splits import Split, draws
from dga_core.methods import get_method
from dga_core.optimisers import Optimiser
from dga_core.plots.charts import lines
from dga_core.plots.style import PAGE, PAPER_MARK, Plot, drawing, legend, panels

RANDOM_SEARCH = "random search"
_N_CHECKPOINTS = 10
_N_SNAPSHOTS = 3


def convergence(
    optimisers: Mapping[str, str | Optimiser],
    data: pd.DataFrame | str | Path,
    n_repeats: int = 10,
    n_train: int = 200,
    seed: int = 0,
    words: Mapping[str, str] | None = None,
    **settings: Any,
) -> Plot:
    """The best fitness against the number of trials, for each optimiser and for random search.

    `optimisers` holds your functions or the names of ours, by the label that the legend shows. Each tunes a tree of
    SVMs on the same `n_repeats` draws of `n_train` rows from `data`, which is a table from `load_dataset`, or a name
    or path to give it. `words` are shown in the place of the figure's labels, as in {"trials": "评价次数"}. `settings`
    are those of "woa-svm", such as `n_agents` and `n_iterations`; the tree is not boosted unless you give `n_rounds`.

    >>> from dga_core import load_dataset
    >>> plot = convergence({"whales": "woa"}, load_dataset("synthetic"), 2, 60, n_agents=3, n_iterations=2)
    >>> list(plot.numbers.index.unique("series"))
    ['whales', 'random search']
    """
    if optimisers.get(RANDOM_SEARCH, "random") != "random":
        raise InputError(f"{RANDOM_SEARCH!r} is the label of the control. Give your optimiser another.")
    compared = {name: optimiser for name, optimiser in optimisers.items() if optimiser != "random"}
    methods = {
        name: get_method("woa-svm", optimiser=optimiser, **{"n_rounds": 1} | settings)
        for name, optimiser in (compared | {RANDOM_SEARCH: "random"}).items()
    }
    rows = data if isinstance(data, pd.DataFrame) else load_dataset(data)
    return convergence_of(evaluate(methods, draws(rows, n_train, n_repeats, seed)), words)


def convergence_of(results: Results, words: Mapping[str, str] | None = None) -> Plot:
    """The same figure for trees of SVMs that are already fitted, one of which is named "random search".

    The first panel shows the mean over the splits. The second shows each search's paired lead over random search, with
    its 95 % interval.
    """
    control = results.models[RANDOM_SEARCH][0][-1]
    budget = control.n_agents * control.n_iterations
    checkpoints = np.unique(np.ceil(np.arange(1, _N_CHECKPOINTS + 1) * budget / _N_CHECKPOINTS).astype(int)).tolist()

    def best_so_far(model: Any, split: Split) -> pd.Series:
        return pd.Series(100 * model[-1].search_.best_so_far(budget), range(1, budget + 1)).loc[checkpoints[0] :]

    errors = {name: results.each(name, best_so_far) for name in results.models}
    tables = {"best fitness: validation error, %": results.summary(errors)[["mean"]]}
    by_chance = errors.pop(RANDOM_SEARCH)
    if leads := {name: {n: by_chance[n] - error[n] for n in checkpoints} for name, error in errors.items()}:
        tables["lead over random search, points"] = results.summary(leads, (-100, 100))
    return lines(tables, "trials", words=words)


def search_snapshots(surface: pd.DataFrame, positions: np.ndarray, reported: Sequence[float], label: str) -> Plot:
    """The agents at the start, in the middle and at the end of a search over two settings, on logarithmic axes.

    `surface` holds the score that `label` names, with the first setting as its columns and the second as its index.
    `positions` are by (iteration, agent, setting), and `reported` is the paper's pair of settings.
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
