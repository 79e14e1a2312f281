"""The methods paragraph of a paper that uses the benchmark, with the citations that it owes."""

from collections.abc import Iterable
from importlib.metadata import version

from dga_core import __version__
from dga_core.benchmark.frozen import N_FOLDS, N_REPEATS
from dga_core.benchmark.scoreboard import ERRORS, SIZES, Scoreboard
from dga_core.benchmark.trials import BLOCK_ROWS, DETECTION, TYPING
from dga_core.data.corpus import CORPUS_SOURCES, VERSION
from dga_core.data.sources import SOURCES
from dga_core.methods import PAPER_METHODS

_CREDITS = {
    "tc10": "Duval and dePablo, IEEE Electr. Insul. Mag. 17(2):31-41, 2001, doi:10.1109/57.917529",
    "dgalab589": "Ibrahim, Ghoneim and Taha, IET Gener. Transm. Distrib. 12(18):4117-4124, 2018, "
    "doi:10.1049/iet-gtd.2018.5564 (its licence, CC BY-NC 4.0, requires this citation)",
    "mei387": "Mei Ting, MSc thesis, Xihua University, 2020",
    "yin570": "probably from Yin Jinliang, PhD thesis, North China Electric Power University, 2013",
    "lcoy355": "origin not stated",
    "alan2321": "compiled by alan-456 from eight theses and the records of two grids",
    "ufpa": "Otacílio Rodrigues Oliveira Filho, MSc thesis, Federal University of Pará",
}


def _listed(items: Iterable[object]) -> str:
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


def methods_paragraph(board: Scoreboard, fitted_here: bool) -> list[str]:
    """The paragraph, and then its references. It describes only the protocols that the reference method has."""
    name, tracks, sources = board.reference, board.tracks, list(CORPUS_SOURCES)

    def ran(*protocols: str) -> bool:
        return any(board.has(name, track, *protocols) for track in ("all", "faults"))

    def size(track: str, protocol: str = "folds") -> str:
        return f"{len(board.results(track, protocol).rows):,}"

    sentences = [
        f"We evaluated {name} on the benchmark of dga-core {__version__} [1], with version {VERSION} of its corpus: "
        f"{size('all')} distinct samples of five dissolved gases, from {len(sources)} public data sets "
        f"[2-{len(sources) + 1}]."
    ]
    if "all" in tracks:
        sentences.append(
            f"The track “all” has every sample, in the classes {_listed(board.results('all').classes)}; on it, a "
            "conventional rule answers “normal” for a sample below its gas limits (its gate)."
        )
    if "faults" in tracks:
        sentences.append(
            f"The track “faults” has the {size('faults')} samples recorded as "
            f"{_listed(board.results('faults').classes)}, and the rules run without their gates."
        )
    if tracks:
        sentences.append(
            f"We used the benchmark's frozen, stratified {N_FOLDS}-fold cross-validation with {N_REPEATS} repeats, in "
            "which samples that resemble each other stay in one fold."
        )
    sentences.append(
        f"All methods had the same training and test rows, and {'all' if fitted_here else 'the baselines'} were "
        "scaled and fitted on the training rows alone. A sample without a diagnosis counts as an error."
    )
    if ran("unseen"):
        sentences.append(
            "Each data set was also held out in turn, together with every sample that resembles one of its own."
        )
    if ran("folds", *SIZES.values()):
        sentences.append(f"Learning curves use {_listed([*SIZES, 100])} % of the first repeat's training rows.")
    if ran("folds", *ERRORS.values()):
        sentences.append(
            "To simulate measurement error, each gas of the first repeat's test rows was multiplied by a log-normal "
            f"factor with a standard deviation of about {_listed(ERRORS)} %."
        )
    if board.has(name, TYPING, "ufpa") or board.has(name, DETECTION, "ufpa"):
        sources.append("ufpa")
        sentences.append(
            f"As an outside test, models trained on the corpus predicted the {size(DETECTION, 'ufpa')} samples of "
            f"another data set [{len(sources) + 1}] that resemble none in the corpus, of which {size(TYPING, 'ufpa')} "
            f"are faults; its intervals are taken over blocks of {BLOCK_ROWS} consecutive rows."
        )
    sentences.append(
        "All intervals are 95 % intervals over groups of similar samples. Differences in accuracy are paired by "
        "sample, and their intervals and p-values are adjusted by Holm's method for the comparisons in each table."
    )

    software = f"dga-core {__version__}, with scikit-learn {version('scikit-learn')}"
    references = [f"The dga-core contributors, {software}."]
    for source in sources:
        owner, repository, commit = SOURCES[source].address.split("/")[:3]
        references.append(
            f"{source}: {_CREDITS[source]}. File from github.com/{owner}/{repository}, commit {commit[:7]}."
        )
    numbered = [f"[{number}] {reference}" for number, reference in enumerate(references, start=1)]
    if papers := [method for method in PAPER_METHODS if method in board.methods]:
        numbered.append(f"If you show {_listed(papers)}, also cite their papers, which docs/papers.md lists.")
    return [" ".join(sentences), *numbered]
