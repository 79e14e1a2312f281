"""The ladder: how a paper's score climbs with each step, and which rungs its baselines rule out."""

from collections.abc import Mapping
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from dga_core.evaluation.ladder import AS_PUBLISHED, CORPUS, RULE_AGREES
from dga_core.evaluation.rungs import SUFFICIENT_REACH, depends_on_rivals, distinct_rungs
from dga_core.plots.style import PAGE, PAPER_LINE, Plot, drawing, legend, new_figure

_STEPS = {
    "tuned on\ntraining\nrows": ("training rows", 1),
    "tuned\non test\nrows": ("test rows", 1),
    "and best\nof 10\nsplits": ("test rows", 10),
}
_FOR_A_LEAD = {"and\nrivals\nuntuned": ("test rows, rivals untuned", 10)}
_DATA = {
    CORPUS: ("the corpus", "black"),
    AS_PUBLISHED: ("files as published, with duplicates and defects", "#999999"),
    RULE_AGREES: ("only rows that the three-ratio code gets right", "#D55E00"),
}
_ONE_SOURCE = ("a single source", "#3A93C9")
_OUTCOMES = {
    "suffices": ("would suffice: half of the studies reach it", "#A6DBA0"),
    "falls short": ("falls short", "#FFFFFF"),
    "ruled out": ("ruled out; bold if it reaches the number", "#D4D4D4"),
}
_TUNED_ON = {
    "training rows": "training\nrows",
    "test rows": "test\nrows",
    "test rows, rivals untuned": "test, rivals\nuntuned",
}


def ladder(table: pd.DataFrame, label: str) -> Plot:
    """One paper's `ladder_table`: the climb in three steps, and every rung. `label` names the score and its unit."""
    return draw_ladder(table, label=label)


def ladders(tables: Mapping[str, pd.DataFrame]) -> Plot:
    """The climb of several papers side by side, from each one's `ladder_table` under its title."""
    return draw_ladders(
        pd.concat({title: distinct_rungs(table) for title, table in tables.items()}, names=["paper"])
        .droplevel(1)
        .set_index(["data", "tuned_on", "best_of", "method"], append=True)
    )


@drawing
def draw_ladder(numbers: pd.DataFrame, label: str) -> Figure:
    rungs, figure = distinct_rungs(numbers), new_figure(PAGE, 3.3)
    climb, grid = figure.subplots(1, 2, width_ratios=[1, 1.15])
    _climb(climb, rungs)
    climb.set_ylabel(label)
    climb.set_title("What each step adds", loc="left")
    _every_rung(grid, rungs)
    legend(figure, [climb, grid])
    return figure


@drawing
def draw_ladders(numbers: pd.DataFrame) -> Figure:
    papers = numbers.reset_index().groupby("paper", sort=False)
    n_rows = -(-len(papers) // 3)
    figure = new_figure(PAGE, 2.35 * n_rows)
    *axes, spare = figure.subplots(n_rows, len(papers) // n_rows + 1).flat[: len(papers) + 1]
    for ax, (title, rungs) in zip(axes, papers):
        _climb(ax, rungs)
        ax.set_title(title, loc="left")
    spare.axis("off")
    entries = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels())}
    spare.legend(entries.values(), [fill(label, 26) for label in entries], loc="center left", labelspacing=0.9)
    return figure


def _climb(ax: Any, rungs: pd.DataFrame) -> None:
    climbed = _STEPS | _FOR_A_LEAD if depends_on_rivals(rungs) else _STEPS
    ruled_out = rungs["outcome"] == "ruled out"
    if not depends_on_rivals(rungs):  # One point then stands for tuned and for untuned rivals, and either may fit.
        point = [rungs["data"], rungs["tuned_on"] == "training rows", rungs["best_of"]]
        ruled_out = ruled_out.groupby(point).transform("all")
    for data, its_rungs in rungs.assign(hollow=ruled_out).groupby("data", sort=False):
        steps = its_rungs.set_index(["tuned_on", "best_of"]).loc[list(climbed.values())]
        name, tint = _DATA.get(str(data), _ONE_SOURCE)
        width, layer = (1.8, 3) if data in _DATA else (0.9, 2)
        ax.plot(list(climbed), steps["ours"], color=tint, linewidth=width, zorder=layer, label=name)
        faces = np.where(steps["hollow"], "white", tint)
        ax.scatter(list(climbed), steps["ours"], 10 * width + 6, faces, edgecolors=tint, zorder=layer + 0.5)
    if (rungs["outcome"] == "ruled out").any():
        ax.scatter([], [], 24, "white", edgecolors="0.3", label="ruled out: it misses the baselines' scores")
    reported = rungs["reported"].iloc[0]
    ax.axhline(reported, **PAPER_LINE)
    place = {"xycoords": ("axes fraction", "data"), "xytext": (3, 3), "textcoords": "offset points"}
    ax.annotate(f"the paper: {reported:g}", (0, reported), weight="bold", **place)
    ax.margins(x=0.15, y=0.12)


def _every_rung(ax: Any, rungs: pd.DataFrame) -> None:
    rungs = rungs.assign(
        x=rungs.groupby(["tuned_on", "best_of"], sort=False).ngroup(), y=rungs.groupby("data", sort=False).ngroup()
    )
    for outcome, (name, tint) in _OUTCOMES.items():
        cells = rungs[rungs["outcome"] == outcome]
        for x, y, score, reach in cells[["x", "y", "ours", "reach"]].to_numpy():
            ax.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=tint, edgecolor="0.6", linewidth=0.5))
            ink = {"weight": "bold"} if reach >= SUFFICIENT_REACH else {"color": "0.3"}
            ax.text(x, y, f"{score:z.1f}", ha="center", va="center", **ink)
        if len(cells):
            ax.scatter([], [], 60, tint, marker="s", edgecolors="0.6", label=name)
    columns, rows = rungs.drop_duplicates("x"), rungs.drop_duplicates("y")
    small = rows["test_rows"] < rows["test_rows"].max()
    ax.set_yticks(rows["y"], rows["data"].mask(small, rows["data"] + " (" + rows["test_rows"].astype(str) + " tested)"))
    ax.set_xticks(columns["x"], columns["best_of"])
    ax.set(
        xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5), xlabel="splits, of which the best is reported"
    )
    tunings = columns.groupby("tuned_on", sort=False)["x"].mean()
    above = ax.secondary_xaxis("top")
    above.set_xticks(tunings, tunings.index.map(_TUNED_ON))
    ax.set_title("Every rung, tuned on", loc="center")
    for axes in (ax, above):
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    ax.grid(visible=False)
