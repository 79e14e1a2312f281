"""The contents of a results section: a table, a caption and often a figure for each protocol."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from dga_core.benchmark import figures
from dga_core.benchmark.frozen import N_FOLDS, N_REPEATS, TRACKS
from dga_core.benchmark.scoreboard import ERRORS, Scoreboard
from dga_core.benchmark.trials import DETECTION, TYPING
from dga_core.plots import Plot
from dga_core.rules import RULES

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
    """The end of a caption: which track it is, whether it merges T1 and T2, and how the rules ran."""
    gates = "not_gated" if not board.is_gated(track) else "gated_see_faults" if "faults" in board.tracks else "gated"
    texts = [f"track_{track}", *["merged"] * board.merges_t1_t2(track), *[gates] * (has_rules and board.has_rules)]
    return board.language.joined(map(board.language.say, texts))


def sections(board: Scoreboard) -> Iterator[Section]:
    """The results of the board's reference method beside the others, in the order of a paper."""
    for track in TRACKS:
        for section in _track_sections(board, track):
            has_rules = section.printed is not None and any(name in RULES for name in section.printed.index)
            caption = board.language.joined([section.caption, track_note(board, track, has_rules)])
            yield replace(section, name=f"{section.name}_{track}", caption=caption)
    if board.has(board.reference, TYPING, "ufpa"):
        table = board.ufpa_typing()
        yield _section(board, "ufpa_typing", table, table, figures.accuracy(board, table))
    if board.has(board.reference, DETECTION, "ufpa"):
        table, curves = board.ufpa_detection(), board.ufpa_curves()
        yield _section(board, "ufpa_detection", table, table, figures.detection(board, table, curves))
        yield Section("ufpa_detection_curves", "", curves, None)


def _track_sections(board: Scoreboard, track: str) -> Iterator[Section]:
    name, gated = board.reference, board.is_gated(track)
    if board.has(name, track, "folds"):
        table = board.leaderboard(track)
        yield _section(board, "leaderboard", table, table, figures.accuracy(board, table, gated))
        table = board.per_class(track)
        yield _section(board, "per_class", table, table.loc[name])
        table = board.confusion(track)
        yield _section(board, "confusion", table, table, figures.confusion(board, track))
    if board.has(name, track, "folds", "conflicts"):
        table = board.conflicts()
        yield _section(board, "conflicts", table, table)
    if board.has(name, track, "unseen"):
        table = board.unseen_sources(track)
        yield _section(board, "unseen_sources", table, table, figures.accuracy(board, table, gated))
    if board.has(name, track, "folds", *ERRORS.values()):
        table = board.noise(track)
        yield _section(board, "noise", table, _wide(table, "{} %"), figures.curves(board, table, gated=gated))
    if board.sizes(track):
        table = board.learning_curve(track)
        yield _section(board, "learning_curve", table, _wide(table, "{:,}"), figures.curves(board, table, gated=gated))


def _section(
    board: Scoreboard, name: str, numbers: pd.DataFrame, printed: pd.DataFrame, plot: Plot | None = None
) -> Section:
    """A section under the catalogue's caption of the same name."""
    texts = [name, "differences"] if "p_value" in printed else [name]
    sentences = [board.language.say(text, name=board.reference, folds=N_FOLDS, repeats=N_REPEATS) for text in texts]
    return Section(name, board.language.joined(sentences), numbers, printed, plot)


def _wide(curves: pd.DataFrame, heading: str) -> pd.DataFrame:
    return curves["accuracy"].unstack().loc[curves.index.unique("method")].rename(columns=heading.format)
