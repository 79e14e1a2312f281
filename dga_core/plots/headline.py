"""The README's figure: each paper's primary claim, its verdict, and its range over the readings."""

import textwrap

import pandas as pd
from matplotlib.figure import Figure

from dga_core.plots.style import PAGE, PAPER_MARK, VERDICT_COLOURS, ZERO_LINE, drawing, legend, new_figure

_MEAN = {"color": "0.15", "linewidth": 2.2, "label": "95 % interval, adjusted for the number of rivals"}
_ONE_STUDY = {"color": "0.7", "linewidth": 6, "label": "95 % range of one study of the paper's size"}
_READINGS_COLOUR = "#AA7700"


@drawing
def headline(numbers: pd.DataFrame) -> Figure:
    """`numbers` has a row for each paper: its primary claim, and the `lowest` and `highest` result of its readings.

    The column `readings` says in words how many of them support the claim.
    """
    figure = new_figure(PAGE, 0.2 + 0.72 * len(numbers))
    rows = figure.subplots(len(numbers), 2, squeeze=False, width_ratios=(4, 5))
    differences = numbers[numbers["kind"] != "score"]
    # All differences share one scale. A reading far below the others must not squeeze it, and gets a label instead.
    shown = differences[["low", "high", "highest", "reported"]]
    left = max(differences["lowest"].min(), shown.min().min() - 4) if differences["lowest"].count() else 0
    limits = min(left, shown.min().min(), 0) - 1, max(shown.max().max(), 0) + 1
    for (words, ax), (name, claim) in zip(rows, numbers.iterrows()):
        verdict = claim["verdict"] if pd.notna(claim["verdict"]) else "no verdict"
        words.text(0, 0.72, name, weight="bold", size="large")
        words.text(0.97, 0.72, verdict, weight="bold", ha="right", color=VERDICT_COLOURS.get(verdict, "0.3"))
        words.text(0, 0.5, textwrap.fill(claim["claim"], 52), va="top", in_layout=False)
        words.text(
            0, 0.2, claim.fillna("")["readings"], va="top", color=_READINGS_COLOUR, size="small", in_layout=False
        )
        words.axis("off")

        interval = _ONE_STUDY if claim["kind"] in ("score", "margin") else _MEAN
        ax.plot([claim["low"], claim["high"]], [1, 1], solid_capstyle="butt", **interval)
        ax.plot(claim["ours"], 1, "o", color="0.15", markersize=5, label="our mean, default reading")
        ends = [claim["lowest"], claim["highest"]]
        ax.plot(
            ends,
            [0, 0],
            "|-",
            color=_READINGS_COLOUR,
            markersize=6,
            label="lowest to highest mean of the judged readings",
        )
        if pd.notna(claim["reported"]):
            ax.plot(claim["reported"], 1, label="the paper", **PAPER_MARK)
        if claim["kind"] != "score":
            ax.axvline(0, **ZERO_LINE)
            if claim["lowest"] < limits[0]:
                beyond = f"← continues to \N{MINUS SIGN}{-claim['lowest']:.0f}"
                ax.text(limits[0] + 0.1, 0.3, beyond, color=_READINGS_COLOUR)
        ax.set(yticks=[], ylim=(-0.8, 1.8), xlim=(0, 100) if claim["kind"] == "score" else limits)
        ax.spines["left"].set_visible(False)
    legend(figure, list(rows[:, 1]))
    return figure
