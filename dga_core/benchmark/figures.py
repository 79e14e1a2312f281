"""The benchmark's figures, at the width of a journal's column. A user's method has the same colour in all of them."""

from typing import Any

import pandas as pd

from dga_core import plots
from dga_core.benchmark.scoreboard import Scoreboard
from dga_core.methods import METHODS
from dga_core.plots.detection import detection_curves
from dga_core.plots.style import COLUMN
from dga_core.rules import RULES

_X_LABELS = {"error_percent": "measurement error, %", "training_rows": "training rows"}
_POINTER = "\n(gated: see faults track)"


def _highlight(board: Scoreboard) -> dict[str, Any]:
    return {} if board.reference in METHODS else {"highlight": board.reference}  # Ours have their own colours.


def _summary(table: pd.DataFrame, gated: bool) -> pd.DataFrame:
    summary = table[["accuracy", "low", "high"]].rename(columns={"accuracy": "mean"})
    return summary.rename(index={name: f"{name} (gated)" for name in RULES if gated})


def _pointer(names: Any, gated: bool) -> str:
    return _POINTER if gated and set(names) & set(RULES) else ""


def accuracy(board: Scoreboard, table: pd.DataFrame, gated: bool = False) -> plots.Plot:
    label = "accuracy, %" + _pointer(table.index, gated)
    return plots.intervals({label: _summary(table, gated)}, width=COLUMN, **_highlight(board))


def confusion(counts: pd.DataFrame) -> plots.Plot:
    return plots.heatmaps({"": 100 * counts.div(counts.sum(axis=1), axis=0)}, "% of the recorded class", width=COLUMN)


def curves(board: Scoreboard, table: pd.DataFrame, shown: list[str] | None = None, gated: bool = False) -> plots.Plot:
    """A figure of `Scoreboard.noise` or `Scoreboard.learning_curve`, by default for the board's lineup."""
    shown = shown or board.lineup(list(table.index.unique("method")))
    label = _X_LABELS[str(table.index.names[1])] + _pointer(shown, gated)
    return plots.lines({"accuracy, %": _summary(table.loc[shown], gated)}, label, **_highlight(board))


def detection(board: Scoreboard, table: pd.DataFrame, all_curves: pd.DataFrame) -> plots.Plot:
    """The curves of a few methods, with the points of the gates and of the IEEE levels."""
    ranked = [name for name in table.index if name in all_curves]
    thresholds = [name for name in table.index if name not in board.methods]
    parts = {}
    for name in [*board.lineup(ranked), *thresholds]:
        if name in all_curves:
            parts["curve", name] = all_curves[name].rename("faults_found").reset_index().astype(float)
        if name in table.index:
            parts["point", name] = table.loc[[name], ["false_alarms", "faults_found"]].reset_index(drop=True)
    return detection_curves(pd.concat(parts, names=["kind", "name", "number"]), **_highlight(board))
