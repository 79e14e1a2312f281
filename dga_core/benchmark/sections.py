"""The contents of a results section: a table, a caption and often a figure for each protocol."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from dga_core.benchmark import figures
from dga_core.benchmark.frozen import N_FOLDS, N_REPEATS, TRACKS
from dga_core.benchmark.scoreboard import ERRORS, SIZES, Scoreboard
from dga_core.benchmark.trials import DETECTION, TYPING
from dga_core.plots import Plot
from dga_core.rules import RULES

_TRACKS = {"all": "Track “all”: every sample.", "faults": "Track “faults”: faulty samples only."}
_GATED, _NOT_GATED = "Rules are gated; compare with them on the track “faults”.", "Rules run without their gates."
_PER_TRACK = ("leaderboard", "per_class", "confusion", "unseen_sources", "noise", "learning_curve")
NAMES = (
    *(f"{name}_{track}" for track in TRACKS for name in _PER_TRACK),
    *("conflicts_all", "ufpa_typing", "ufpa_detection", "ufpa_detection_curves"),
)


@dataclass(frozen=True)
class Section:
    """One result. `numbers` is all of it, and `printed` is the part that fits a page, if any does."""

    name: str
    caption: str
    numbers: pd.DataFrame
    printed: pd.DataFrame | None
    plot: Plot | None = None


def track_note(board: Scoreboard, track: str, has_rules: bool = True) -> str:
    """The end of a caption: which track it is, and how the rules ran."""
    return f"{_TRACKS[track]} {_GATED if board.is_gated(track) else _NOT_GATED}" if has_rules else _TRACKS[track]


def sections(board: Scoreboard) -> Iterator[Section]:
    """The results of the board's reference method beside the others, in the order of a paper."""
    for track in TRACKS:
        for section in _track_sections(board, track):
            has_rules = section.printed is not None and any(name in RULES for name in section.printed.index)
            caption = f"{section.caption} {track_note(board, track, has_rules)}"
            yield replace(section, name=f"{section.name}_{track}", caption=caption)
    if board.has(board.reference, TYPING, "ufpa"):
        table = board.ufpa_typing()
        caption = "Accuracy in % on the new faults of the outside set ufpa, in five classes. Rules run without gates."
        caption += f" {_differences(board.reference)}"
        yield Section("ufpa_typing", caption, table, table, figures.accuracy(board, table))
    if board.has(board.reference, DETECTION, "ufpa"):
        table, curves = board.ufpa_detection(), board.ufpa_curves()
        caption = "Detection on the new rows of ufpa: normal samples called faulty, and faults found, in %."
        yield Section("ufpa_detection", caption, table, table, figures.detection(board, table, curves))
        yield Section("ufpa_detection_curves", caption, curves, None)


def _track_sections(board: Scoreboard, track: str) -> Iterator[Section]:
    name, gated = board.reference, board.is_gated(track)
    if board.has(name, track, "folds"):
        table = board.leaderboard(track)
        caption = f"Accuracy in % over {N_FOLDS} × {N_REPEATS} grouped folds. {_differences(name)}"
        yield Section("leaderboard", caption, table, table, figures.accuracy(board, table, gated))

        table = board.per_class(track)
        yield Section("per_class", f"Precision, recall and F1 of {name}, in %.", table, table.loc[name])

        table = board.confusion(track)
        caption = (
            f"Recorded classes (rows) and the answers of {name}. Each sample is counted in all {N_REPEATS} repeats."
        )
        yield Section("confusion", caption, table, table, figures.confusion(table))
    if board.has(name, track, "folds", "conflicts"):
        table = board.conflicts()
        yield Section("conflicts", "Accuracy in % when samples with conflicting labels are also tested.", table, table)
    if board.has(name, track, "unseen"):
        table = board.unseen_sources(track)
        caption = f"Accuracy in % on each source when it is left out of training, and their mean. {_differences(name)}"
        yield Section("unseen_sources", caption, table, table, figures.accuracy(board, table, gated))
    if board.has(name, track, "folds", *ERRORS.values()):
        table = board.noise(track)
        caption = "Accuracy in % against the measurement error of the test gases."
        yield Section("noise", caption, table, _wide(table, "{} %"), figures.curves(board, table, gated=gated))
    if board.has(name, track, "folds", *SIZES.values()):
        table = board.learning_curve(track)
        caption = "Accuracy in % against the number of training rows."
        yield Section("learning_curve", caption, table, _wide(table, "{:,}"), figures.curves(board, table, gated=gated))


def _differences(name: str) -> str:
    return (
        f"Brackets hold 95 % intervals. A difference is the accuracy of {name} minus the row's, in points; its "
        "interval and p-value are adjusted by Holm's method."
    )


def _wide(curves: pd.DataFrame, heading: str) -> pd.DataFrame:
    return curves["accuracy"].unstack().loc[curves.index.unique("method")].rename(columns=heading.format)
