"""`assess`: from estimators, or files of their predictions, to the tables and figures of a results section."""

import shutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.files import write_whole
from dga_core._utils.folder import RunFolder, files_in, locked
from dga_core._utils.spreadsheet import as_csv
from dga_core.benchmark import latex
from dga_core.benchmark.exchange import data_and_trials, read_predictions, rows_to_predict
from dga_core.benchmark.language import Language
from dga_core.benchmark.leaderboard import DEFAULT_NAME, GATED, by_name, checked_methods, is_corpus, stored_tables
from dga_core.benchmark.paragraph import methods_paragraph, too_small
from dga_core.benchmark.running import KEY, TIMES, check_classifier, run_trials
from dga_core.benchmark.scoreboard import Scoreboard, usable_on
from dga_core.benchmark.sections import NAMES, Section, sections
from dga_core.benchmark.trials import Trial
from dga_core.data.datasets import t1_t2_note
from dga_core.methods import get_method
from dga_core.plots import Plot
from dga_core.plots.fonts import fonts_for
from dga_core.rules import RULES
from dga_core.saved import SavedResults

RIVALS = ("extra-trees", "svm", "knn", "three-ratio", "duval-triangle-1")  # The default on other data than the corpus.
LONGEST_NAME = 30
_UNFINISHED = ".dga-unfinished"  # The fits of an interrupted run.
_PREDICTIONS, _FOR_REDRAWING = "predictions.csv", "figures/assess"
_FILES = ["methods.txt", "methods.tex", "results.tex", f"{_FOR_REDRAWING}/index.json"]
_FILES += [f"{name}.{kind}" for name in NAMES for kind in ("csv", "tex", "pdf")]


@dataclass(frozen=True)
class Assessment:
    """What `assess` found, and wrote to `folder`. `name` is the method that the others are compared with.

    `predictions` has a row for each prediction of each of your methods. `tables` and `figures` are dicts by the names
    of their files, such as "leaderboard_faults"; a figure's `.figure` is matplotlib's. `notes` are worth reading first.
    """

    name: str
    predictions: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    figures: dict[str, Plot]
    methods_paragraph: str
    folder: Path
    notes: list[str]

    def __repr__(self) -> str:
        lines = []
        ranked = {key: table for key, table in self.tables.items() if "p_value" in table}
        for name in self.predictions["method"].unique() if ranked else ():
            lines.append(f"Accuracy of {name} in %, with its 95 % interval and its rank:")
            for key, table in ranked.items():
                if name in table.index:
                    row = table.loc[name]
                    rank = f"{1 + (table['accuracy'] > row['accuracy']).sum()} of {len(table)}"
                    lines.append(f"  {key:<22}{row['accuracy']:5.1f} ({row['low']:.1f} to {row['high']:.1f})  {rank}")
        where = f"The tables and figures are in {self.folder}; compile results.tex there to see them all."
        return "\n".join([*lines, *self.notes, where])


def assess(
    estimator: Any,
    name: str = DEFAULT_NAME,
    out: str | Path = "results",
    methods: Sequence[str] | None = None,
    *,
    dataset: Any = "corpus",
    keep_t1_t2: bool = False,
    language: str = "en",
) -> Assessment:
    """Run your methods through every protocol of the benchmark, and write the material for a results section to `out`.

    - `estimator` is a classifier, which is fitted as in `compare`, or a path or DataFrame of predictions for the rows
      that `export_folds` writes. Give several as a dict by name; the others are compared with the first.
    - `dataset` is anything that `load_dataset` takes or gives. On data other than the corpus, grouped folds are drawn,
      the rivals are fitted to them, and T1 and T2 are merged on the track "all" unless `keep_t1_t2` is set.
    - `methods` names the rivals: by default all stored methods on the corpus, and five usual ones on other data.
    - `language` is "en" or "zh". The Chinese was written by a language model.

    If the run is interrupted, the same call goes on from where it stopped, unless your code has changed.

    >>> from sklearn.naive_bayes import GaussianNB
    >>> found = assess(GaussianNB(), name="Naive Bayes", out="results")  # doctest: +SKIP
    >>> found.tables["leaderboard_faults"].loc["Naive Bayes", "accuracy"]  # doctest: +SKIP
    """
    given, methods, on_corpus = by_name(estimator, name), checked_methods(methods), is_corpus(dataset, keep_t1_t2)
    data, trials = data_and_trials(dataset, keep_t1_t2)
    own = _estimators_and_predictions(given, trials)
    wording, users_text = Language(language, untranslated=own), " ".join([*own, *data["fault"].unique()])
    fonts_for(" ".join([*users_text.split(), *wording.terms.values()]))  # A missing font stops us before any fit.
    stamp = wording.say("synthetic_stamp") if (data["source"] == "synthetic").any() else ""

    with locked(Path(out).expanduser()) as folder:
        # The one file of predictions may be in the folder, under the very name that ours would have.
        is_input = len(given) == 1 and _is_file(next(iter(given.values())), folder.path / _PREDICTIONS)
        folder.check_free(_FILES if is_input else [*_FILES, _PREDICTIONS])

        def predicted(label: str, one: Any) -> pd.DataFrame:
            return one if isinstance(one, pd.DataFrame) else run_trials(one, trials, label, folder.path / _UNFINISHED)

        tables = {label: predicted(label, one) for label, one in own.items()}
        if on_corpus:
            rivals = stored_tables(trials, methods)
        else:
            chosen = usable_on(data, RIVALS if methods is None else methods)
            rivals = {method: predicted(method, get_method(method)) for method in chosen}
        reference, *variants = own
        board = Scoreboard(trials, tables | rivals, reference, variants, wording)
        found = [_stamped(section, stamp, wording) if stamp else section for section in sections(board)]
        if on_corpus and (missing := [key for key in NAMES if key not in [section.name for section in found]]):
            warnings.warn(f"Left out for lack of predictions: {', '.join(missing)}.", stacklevel=2)
        fitted_here = not any(isinstance(one, pd.DataFrame) for one in own.values())
        paragraphs = methods_paragraph(board, data, on_corpus, fitted_here)

        files = _files(board, found, paragraphs, users_text) | _for_redrawing(found, folder.work, stamp)
        predictions = _with_recorded(tables, trials)
        if not is_input:
            _save_predictions(folder, as_csv(predictions).encode())
        folder.replace("assessment", files)
        shutil.rmtree(folder.path / _UNFINISHED, ignore_errors=True)

    notes = [] if on_corpus else [note for note in (t1_t2_note(data), *too_small(board)) if note]
    if stamp:
        notes.append(wording.say("synthetic"))
    if language == "zh":
        notes.append("The Chinese was written by a language model. Check it before you use it.")
    numbers = {section.name: section.numbers for section in found}
    figures = {section.name: section.plot for section in found if section.plot}
    return Assessment(reference, predictions, numbers, figures, "\n\n".join(paragraphs), folder.path, notes)


def _estimators_and_predictions(given: dict[str, Any], trials: list[Trial]) -> dict[str, Any]:
    """By name, each checked estimator, or the checked table of its predictions."""
    own: dict[str, Any] = {}
    for name, one in given.items():
        if isinstance(one, str | Path | pd.DataFrame):
            found = by_name(read_predictions(one, trials, name), DEFAULT_NAME)
        else:
            check_classifier(one)
            found = {name: one}
        if twice := own.keys() & found.keys():
            raise InputError(f"Two of your methods are named {twice.pop()!r}.")
        own |= found
    if max(map(len, own)) > LONGEST_NAME:
        raise InputError(f"A name must fit a figure's axis: use at most {LONGEST_NAME} characters.")
    return own


def _is_file(given: Any, path: Path) -> bool:
    return isinstance(given, str | Path) and path.exists() and path.samefile(Path(given).expanduser())


def _stamped(section: Section, stamp: str, language: Language) -> Section:
    if section.plot:
        section.plot.stamp(stamp)
    return replace(section, caption=language.joined([section.caption, language.say("synthetic_caption")]))


def _with_recorded(tables: dict[str, pd.DataFrame], trials: list[Trial]) -> pd.DataFrame:
    recorded = rows_to_predict(trials)[["track", *KEY, "fault"]].rename(columns={"fault": "recorded"})
    parts = [recorded.merge(table, on=KEY).assign(method=name) for name, table in tables.items()]
    return pd.concat(parts, ignore_index=True).drop(columns=[*TIMES, "rows_key"], errors="ignore")


def _save_predictions(folder: RunFolder, content: bytes) -> None:
    """Everything else in the folder can be made again from the predictions, so earlier ones are never lost."""
    path = folder.path / _PREDICTIONS
    if path.exists() and path.read_bytes() != content:
        copies = (path.with_suffix(f".earlier-{number}.csv") for number in count(1))
        write_whole(copy := next(one for one in copies if not one.exists()), path.read_bytes())
        warnings.warn(
            f"The earlier results in {folder.path} are replaced. Their predictions are kept as {copy.name}, which "
            "`assess` takes in the place of an estimator. To put several methods in one table, give it a dict of them.",
            stacklevel=3,
        )
    folder.replace("predictions", {_PREDICTIONS: content})


def _files(board: Scoreboard, found: list[Section], paragraphs: list[str], users_text: str) -> dict[str, bytes]:
    texts = {"methods.txt": "\n\n".join(paragraphs) + "\n", "methods.tex": latex.paragraphs(paragraphs)}
    pictures, pages = {}, [[r"\input{methods.tex}"]]
    for section in found:
        flat = section.numbers.reset_index()
        if section.name.endswith("_all") and "method" in flat and board.is_gated("all"):
            flat["note"] = flat["method"].map(dict.fromkeys(RULES, GATED))
        texts[f"{section.name}.csv"] = as_csv(flat)
        if section.printed is not None:
            table = latex.table(section.printed, section.caption, section.name, board.own, board.language)
            texts[f"{section.name}.tex"] = table
            pages.append([rf"\input{{{section.name}.tex}}"])
        if section.plot:
            pictures[f"{section.name}.pdf"] = section.plot.image("pdf")
            pages[-1].append(latex.figure(section.name))
    texts["results.tex"] = latex.document(pages, users_text, board.language)
    return {file: text.encode() for file, text in texts.items()} | pictures


def _for_redrawing(found: list[Section], work: Path, stamp: str) -> dict[str, bytes]:
    """Each figure's numbers and recipe, as `dga figure --run` reads them."""
    saved = SavedResults(work / _FOR_REDRAWING, stamp)
    for section in found:
        if section.plot:
            saved.save_table(section.name, section.caption, section.plot.numbers, plot=section.plot.recipe)
    return files_in(work)
