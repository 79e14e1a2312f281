"""The benchmark's figures, at the width of a journal's column. The first method has one colour in all of them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from dga_core import plots
from dga_core.benchmark.scoreboard import Scoreboard
from dga_core.methods import METHODS
from dga_core.plots.detection import detection_curves
from dga_core.plots.style import COLUMN
from dga_core.rules import RULES


def _options(board: Scoreboard, gated: bool = False) -> dict[str, Any]:
    """The words for the labels, and the user's method to highlight. Our methods have their own colours."""
    say, term = board.language.say, board.language.term
    marked = {name: say("gated_rule", rule=term(name)) for name in board.methods if gated and name in RULES}
    highlight = {} if board.reference in METHODS else {"highlight": board.reference}
    return {"words": board.language.terms | marked, **highlight}


def _summary(table: pd.DataFrame) -> pd.DataFrame:
    return table[["accuracy", "low", "high"]].rename(columns={"accuracy": "mean"})


def _axis_label(board: Scoreboard, text: str, shown: Any, gated: bool) -> str:
    points_to_faults = gated and set(shown) & set(RULES) and "faults" in board.tracks
    return "\n".join(map(board.language.say, [text, "see_faults"] if points_to_faults else [text]))


def accuracy(board: Scoreboard, table: pd.DataFrame, gated: bool = False) -> plots.Plot:
    label = _axis_label(board, "accuracy_axis", table.index, gated)
    return plots.intervals({label: _summary(table)}, width=COLUMN, **_options(board, gated))


def by_track(board: Scoreboard, tables: Mapping[str, pd.DataFrame]) -> plots.Plot:
    """The accuracy in a panel for each track, with the methods in the order of the first."""
    panels = {}
    for track, table in tables.items():
        pointer = "\n(rules are gated)" * board.is_gated(track)
        panels[f"accuracy on the track “{track}”, %{pointer}"] = _summary(table)
    return plots.intervals(panels, **_options(board))


def confusion(board: Scoreboard, track: str) -> plots.Plot:
    shares, language = board.results(track).confusion(board.reference), board.language
    return plots.heatmaps({"": shares}, language.say("confusion_unit"), width=COLUMN, words=language.terms)


def curves(board: Scoreboard, table: pd.DataFrame, shown: list[str] | None = None, gated: bool = False) -> plots.Plot:
    """A figure of `Scoreboard.noise` or `Scoreboard.learning_curve`, by default for the board's lineup."""
    shown = shown or board.lineup(list(table.index.unique("method")))
    label = _axis_label(board, str(table.index.names[1]), shown, gated)
    panels = {board.language.say("accuracy_axis"): _summary(table.loc[shown])}
    return plots.lines(panels, label, **_options(board, gated))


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
    return detection_curves(pd.concat(parts, names=["kind", "name", "number"]), **_options(board))


def lucky_splits(table: pd.DataFrame, reported: float, n_test: int) -> plots.Plot:
    """A figure of `Scoreboard.lucky_splits`, with a paper's accuracy on `n_test` rows marked."""
    parts = {
        "one split: mean and 95 % range": table[["mean", "low", "high"]],
        "the best of 100 splits": table[["best of 100"]].set_axis(["mean"], axis=1),
    }
    numbers = pd.concat(parts)
    numbers.loc[(next(iter(parts)), n_test), "reported"] = reported
    return plots.lines({"accuracy, %": numbers}, "test rows")
