"""The specification curve: one claim under every reading of a paper."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dga_core.plots.style import (
    MARKERS,
    PAGE,
    PAPER_LINE,
    VERDICT_COLOURS,
    ZERO_LINE,
    Plot,
    drawing,
    legend,
    literal,
    new_figure,
)


def specification_curve(
    table: pd.DataFrame,
    choices: Sequence[str],
    label: str,
    reported: float | None = None,
    score_label: str | None = None,
    reported_score: float | None = None,
) -> Plot:
    """The primary claim under every reading, sorted, with each reading's options marked beneath it.

    `table` is from `readings_table`, and `choices` are its columns of options. `label` is the claim's quantity and
    unit, and gets a line at zero if it ends in "points". `reported` is the paper's value of it. `score_label` and
    `reported_score` add a panel for the paper's main score. The legend says why a reading is set aside.
    """
    labels = {"label": label, "reported": reported, "score_label": score_label, "reported_score": reported_score}
    return draw_specification_curve(table, choices=list(choices), **labels)


@drawing
def draw_specification_curve(
    numbers: pd.DataFrame,
    choices: list[str],
    label: str,
    reported: float | None,
    score_label: str | None,
    reported_score: float | None,
) -> Figure:
    table = numbers.reset_index(drop=True).fillna({"verdict": "no verdict"})
    table["x"] = table["ours"].rank(method="first", na_option="top")
    option_rows = sum(table[choice].nunique(dropna=False) + 0.6 for choice in choices)
    heights = [2.0, *([1.1] if score_label else []), 0.125 * option_rows]
    figure = new_figure(PAGE, sum(heights) + 0.4)
    axes = list(figure.subplots(len(heights), sharex=True, height_ratios=heights))

    _claim_panel(axes[0], table, label, reported)
    if score_label:
        axes[1].plot(table["x"], table["score"], "o", color="0.3", markersize=3)
        axes[1].set_ylabel(score_label.replace(", ", ",\n"))
        if reported_score is not None:
            axes[1].axhline(reported_score, label="the paper", **PAPER_LINE)
            axes[1].margins(y=0.15)
    _options_panel(axes[-1], table, choices)
    for ax in axes:
        ax.axvspan(table["x"][0] - 0.5, table["x"][0] + 0.5, color="0.87", zorder=0, label="the default reading")
    axes[-1].set(xlabel="readings, sorted by the result", xticks=[], xlim=(0.3, len(table) + 0.7))
    legend(figure, axes)
    return figure


def _claim_panel(ax: Any, table: pd.DataFrame, label: str, reported: float | None) -> None:
    for verdict, tint in VERDICT_COLOURS.items():
        if len(rows := table[table["verdict"] == verdict]):
            ax.vlines(rows["x"], rows["low"], rows["high"], color=tint, linewidth=1.6, alpha=0.7)
            reasons = rows.reindex(columns=["set aside"])["set aside"].astype(object).fillna("")
            for marker, (reason, part) in zip(cycle(MARKERS), rows.groupby(reasons)):
                name = literal(f"set aside: {reason}") if reason else verdict
                ax.plot(part["x"], part["ours"], marker, color=tint, markersize=4, label=name)
    if label.endswith("points"):
        ax.axhline(0, **ZERO_LINE)
    if reported is not None:
        ax.axhline(reported, label="the paper", **PAPER_LINE)
    ax.set_title(f"{label[0].upper()}{label[1:]}, with the interval that each verdict rests on", loc="left")
    ax.set_ylabel(label.rpartition(", ")[2])


def _options_panel(ax: Any, table: pd.DataFrame, choices: list[str]) -> None:
    heights, names, y = [], [], 0.0
    for choice in choices:
        for option, rows in table.groupby(choice, sort=False, dropna=False):
            tints = rows["verdict"].map(VERDICT_COLOURS).fillna(VERDICT_COLOURS["no verdict"])
            ax.scatter(rows["x"], np.full(len(rows), y), 12, tints, marker="s", linewidth=0)
            heights.append(y)
            names.append(literal(f"{choice}: {option}"))
            y += 1
        y += 0.6
    ax.set_yticks(heights, names, size="small")
    ax.set_ylim(y - 0.8, -0.8)
    ax.tick_params(axis="y", length=0)
