"""The README's figure: each paper's headline number beside ours."""

import textwrap
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from dga_core.plots.style import COLOURS, Plot, legend

_METHODS = {"01": "fusion-svm", "02": "cnn", "03": "adaptive-knn", "04": "woa-svm", "05": "rbpnn"}


def headline(claims: dict[str, dict[str, Any]]) -> Plot:
    figure = Figure((9.2, 0.3 + 0.68 * len(claims)), layout="constrained")
    rows = figure.subplots(len(claims), 2, squeeze=False, width_ratios=(3, 4))
    for (words, ax), (notebook, claim) in zip(rows, claims.items()):
        method = _METHODS.get(notebook[:2], notebook)
        tint = COLOURS.get(method, "0.3")
        ax.plot([claim["low"], claim["high"]], [0, 0], color=tint, linewidth=3, clip_on=False)
        ax.plot(claim["ours"], 0, "o", color=tint, markersize=9)
        ax.plot([], [], "o-", color="0.4", label="public data,\n95 % interval")
        ax.plot(claim["reported"], 0, "kX", markersize=9, label="paper")
        ax.set(yticks=[], xlim=(0, 101) if "%" in claim["claim"] else None)
        words.text(0, 0.6, f"{method}: {claim['verdict']}", weight="bold", size=11)
        words.text(0, 0.35, textwrap.fill(claim["claim"], 50), va="top", size=9)
        words.axis("off")
    legend(figure, list(rows[:, 1]))
    return Plot(figure, pd.DataFrame(claims).T.rename_axis("notebook"))
