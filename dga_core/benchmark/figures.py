"""The benchmark's figures, at the width of a journal's column. A user's method has the same colour in all of them."""

from collections.abc import Mapping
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


def by_track(board: Scoreboard, tables: Mapping[str, pd.DataFrame]) -> plots.Plot:
    """The accuracy in a panel for each track, with the methods in the order of the first."""
    panels = {}
    for track, table in tables.items():
        pointer = "\n(rules are gated: see faults track)" * board.is_gated(track)
        panels[f"accuracy on the track “{track}”, %{pointer}"] = _summary(table, gated=False)
    return plots.intervals(panels, **_highlight(board))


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


def lucky_splits(table: pd.DataFrame, reported: float, n_test: int) -> plots.Plot:
    """A figure of `Scoreboard.lucky_splits`, with a paper's accuracy on `n_test` rows marked."""
    parts = {
        "one split: mean and 95 % range": table[["mean", "low", "high"]],
        "the best of 100 splits": table[["best of 100"]].set_axis(["mean"], axis=1),
    }
    numbers = pd.concat(parts)
    numbers.loc[(next(iter(parts)), n_test), "reported"] = reported
    return plots.lines({"accuracy, %": numbers}, "test rows")
