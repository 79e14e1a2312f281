"""The methods paragraph of a paper that uses the benchmark, with the citations that it owes."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version

import pandas as pd

from dga_core import __version__
from dga_core.benchmark.frozen import N_FOLDS, N_REPEATS
from dga_core.benchmark.outside import source_rows
from dga_core.benchmark.scoreboard import ERRORS, Scoreboard
from dga_core.benchmark.trials import BLOCK_ROWS, DETECTION, TYPING
from dga_core.data.corpus import VERSION, linked_to, zeroed_markers
from dga_core.data.datasets import real_data_available
from dga_core.data.sources import SOURCES
from dga_core.evaluation.claims import NEGLIGIBLE_POINTS
from dga_core.methods import PAPER_METHODS


def methods_paragraph(board: Scoreboard, data: pd.DataFrame, on_corpus: bool, fitted_here: bool) -> list[str]:
    """The paragraph, and then its references. It describes only the protocols that the reference method has."""
    language, say = board.language, board.language.say
    sources = [source for source in SOURCES if (data["source"] == source).any()]
    about = {"names": language.listed(board.own), "version": __version__, "rows": f"{len(data):,}"}
    if on_corpus:
        sentences = [say("on_corpus", **about, corpus=VERSION, sources=len(sources), last=len(sources) + 1)]
    else:
        cited = f" [{', '.join(str(number + 2) for number in range(len(sources)))}]" if sources else ""
        groups = f"{data['group'].nunique():,}"
        sentences = [say("on_own_data", **about, cited=cited, groups=groups), _provenance(board, data)]
    sentences += _tracks(board, "frozen_folds" if on_corpus else "new_folds")
    sentences += [say("all_fitted" if fitted_here else "rivals_fitted"), say("no_diagnosis"), *_protocols(board)]
    if board.has(board.reference, TYPING, "ufpa") or board.has(board.reference, DETECTION, "ufpa"):
        sources.append("ufpa")
        rows, faults = (f"{len(board.results(track, 'ufpa').rows):,}" for track in (DETECTION, TYPING))
        sentences.append(say("outside", rows=rows, faults=faults, number=len(sources) + 1, block=BLOCK_ROWS))
    sentences += [say("intervals"), *([] if on_corpus else too_small(board))]
    return [*filter(None, [language.joined(sentences), say("translation")]), *_references(board, sources)]


def _provenance(board: Scoreboard, data: pd.DataFrame) -> str:
    if (data["source"] == "synthetic").any():
        return board.language.say("synthetic")
    if not real_data_available():
        return board.language.say("overlap_unknown")
    n_known = linked_to(zeroed_markers(data), source_rows()).sum()
    return board.language.say("overlap" if n_known else "no_overlap", rows=f"{n_known:,}")


def _tracks(board: Scoreboard, folds: str) -> Iterator[str]:
    say = board.language.say
    for track in board.tracks:
        results = board.results(track)
        yield say(f"{track}_classes", rows=f"{len(results.rows):,}", classes=board.language.listed(results.classes))
        if board.merges_t1_t2(track):
            yield say("merged")
        if board.is_gated(track) and board.has_rules:
            yield say("all_gated")
    if board.tracks:
        yield say(folds, folds=N_FOLDS, repeats=N_REPEATS)


def _protocols(board: Scoreboard) -> Iterator[str]:
    say = board.language.say

    def listed(percents: Iterable[int]) -> str:
        return board.language.listed(say("percent", value=value) for value in percents)

    if any(board.has(board.reference, track, "unseen") for track in ("all", "faults")):
        yield say("held_out")
    if sizes := sorted({percent for track in board.tracks for percent in board.sizes(track)}):
        yield say("sizes", percents=listed([*sizes, 100]))
    if any(board.has(board.reference, track, *ERRORS.values()) for track in board.tracks):
        yield say("errors", percents=listed(ERRORS))


def too_small(board: Scoreboard) -> Iterator[str]:
    """A sentence for each track on which some difference is neither established nor known to be negligible."""
    language = board.language
    for track in board.tracks:
        table = board.leaderboard(track).drop(board.reference)
        # Two methods that agree on each of n groups may still differ on 3 / n of new ones (the rule of three).
        unseen = 300 / board.results(track).rows["group"].nunique()
        reach = table[["difference_low", "difference_high"]].abs().max(axis=1).clip(lower=unseen)
        if len(open_questions := table.index[(table["p_value"] >= 0.05) & (reach > NEGLIGIBLE_POINTS)]):
            about = {"track": language.say(track), "name": board.reference, "margin": NEGLIGIBLE_POINTS}
            yield language.say("too_small", **about, others=language.listed(open_questions))


def _references(board: Scoreboard, sources: list[str]) -> list[str]:
    say = board.language.say
    references = [say("software", version=__version__, sklearn=version("scikit-learn"))]
    for source in sources:
        owner, repository, commit = SOURCES[source].address.split("/")[:3]
        address = f"github.com/{owner}/{repository}"
        references.append(say("source", source=source, credit=say(source), address=address, commit=commit[:7]))
    numbered = [f"[{number}] {reference}" for number, reference in enumerate(references, start=1)]
    if papers := [method for method in PAPER_METHODS if method in board.methods]:
        numbered.append(say("cite_papers", methods=board.language.listed(papers)))
    return numbered
