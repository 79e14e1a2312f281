"""`assess`: from an estimator, or a file of its predictions, to the tables and figures of a results section."""

import shutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.folder import locked
from dga_core._utils.spreadsheet import as_csv
from dga_core.benchmark import latex
from dga_core.benchmark.exchange import read_predictions, rows_to_predict
from dga_core.benchmark.leaderboard import GATED, checked_names, stored_tables
from dga_core.benchmark.paragraph import methods_paragraph
from dga_core.benchmark.running import KEY, TIMES, check_classifier, run_trials
from dga_core.benchmark.scoreboard import Scoreboard
from dga_core.benchmark.sections import NAMES, Section, sections
from dga_core.benchmark.trials import all_trials
from dga_core.data.datasets import load_dataset
from dga_core.plots import Plot
from dga_core.plots.style import can_draw
from dga_core.rules import RULES

LONGEST_NAME = 30
_UNFINISHED = ".dga-unfinished"  # The fits of an interrupted run.
_FILES = ["predictions.csv", "methods.txt", "methods.tex", "results.tex"]
_FILES += [f"{name}.{kind}" for name in NAMES for kind in ("csv", "tex", "pdf")]


@dataclass(frozen=True)
class Assessment:
    """What `assess` found and wrote.

    Attributes
    ----------
    name : str
        The method's name.
    predictions : DataFrame
        A row for each prediction, with its `track`, `trial`, `protocol`, the sample's `id`, the `recorded` class, the
        `predicted` class, and the probability of each class where there is one.
    tables : dict of DataFrame
        By the name of their files, such as "leaderboard_faults".
    figures : dict of Plot
        By the name of their files. `plot.figure` is the matplotlib figure.
    methods_paragraph : str
    folder : Path
    """

    name: str
    predictions: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    figures: dict[str, Plot]
    methods_paragraph: str
    folder: Path

    def __repr__(self) -> str:
        lines = [f"Accuracy of {self.name} in %, with its 95 % interval and its rank:"]
        for key, table in self.tables.items():
            if key.startswith(("leaderboard", "unseen", "ufpa_typing")):
                row = table.loc[self.name]
                rank = f"{1 + (table['accuracy'] > row['accuracy']).sum()} of {len(table)}"
                lines.append(f"  {key:<22}{row['accuracy']:5.1f} ({row['low']:.1f} to {row['high']:.1f})  {rank}")
        lines.append(f"The tables and figures are in {self.folder}; compile results.tex there to see them all.")
        return "\n".join(lines if len(lines) > 2 else lines[1:])


def assess(
    estimator: Any, name: str = "yours", out: str | Path = "results", methods: Sequence[str] | None = None
) -> Assessment:
    """Run a method through every track and protocol of the benchmark, and write the material for a results section.

    The method gets the very rows that the stored methods got, in 74 fits. If the run is interrupted, the same call
    goes on from where it stopped.

    Parameters
    ----------
    estimator : scikit-learn classifier, path or DataFrame
        A classifier, which is fitted as in `compare`; or predictions for the rows that `export_folds` writes.
    name : str
        The method's name in the tables and figures, in at most 30 characters.
    out : str or path
        The folder for the results. Those of an earlier call are replaced, and other files are never touched.
    methods : list of str, optional
        The stored methods to compare with. The default is all of them.

    Returns
    -------
    Assessment
        The predictions, the tables, the figures and the methods paragraph.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> found = assess(GaussianNB(), name="Naive Bayes", out="results")  # doctest: +SKIP
    >>> found.tables["leaderboard_faults"].loc["Naive Bayes", "accuracy"]  # doctest: +SKIP
    """
    methods, fitted_here = checked_names(name, methods), not isinstance(estimator, str | Path | pd.DataFrame)
    if len(name) > LONGEST_NAME:
        raise InputError(f"The name must fit a figure's axis: use at most {LONGEST_NAME} characters.")
    if not can_draw(name):
        warnings.warn(f"The figures need a font such as Noto Sans CJK to show {name!r}.", stacklevel=2)
    if fitted_here:
        check_classifier(estimator)
    trials = all_trials(load_dataset("corpus"))
    predictions = None if fitted_here else read_predictions(estimator, trials)

    with locked(Path(out).expanduser()) as folder:
        # A file of predictions may be in the folder under the very name that ours would have.
        kept = folder.path / "predictions.csv"
        is_input = isinstance(estimator, str | Path) and kept.exists() and kept.samefile(Path(estimator).expanduser())
        folder.check_free(set(_FILES) - ({kept.name} if is_input else set()))
        others = stored_tables(trials, methods)
        if predictions is None:
            predictions = run_trials(estimator, trials, name, folder.path / _UNFINISHED)
        board = Scoreboard(trials, {name: predictions, **others}, name)
        found, paragraphs = list(sections(board)), methods_paragraph(board, fitted_here)
        if missing := [key for key in NAMES if key not in [section.name for section in found]]:
            warnings.warn(f"Left out for lack of predictions: {', '.join(missing)}.", stacklevel=2)

        recorded = rows_to_predict(trials)[["track", *KEY, "fault"]].rename(columns={"fault": "recorded"})
        predictions = recorded.merge(predictions.drop(columns=[*TIMES, "rows_key"], errors="ignore"), on=KEY)
        if not is_input:
            folder.replace("predictions", {kept.name: as_csv(predictions).encode()})
        folder.replace("assessment", _files(found, paragraphs, name))
        if fitted_here:
            shutil.rmtree(folder.path / _UNFINISHED)

    tables = {section.name: section.numbers for section in found}
    figures = {section.name: section.plot for section in found if section.plot}
    return Assessment(name, predictions, tables, figures, "\n\n".join(paragraphs), folder.path)


def _files(found: list[Section], paragraphs: list[str], name: str) -> dict[str, bytes]:
    texts = {"methods.txt": "\n\n".join(paragraphs) + "\n", "methods.tex": latex.paragraphs(paragraphs)}
    pictures, pages = {}, [[r"\input{methods.tex}"]]
    for section in found:
        flat = section.numbers.reset_index()
        if section.name.endswith("_all") and "method" in flat:
            flat["note"] = flat["method"].map(dict.fromkeys(RULES, GATED))
        texts[f"{section.name}.csv"] = as_csv(flat)
        if section.printed is not None:
            texts[f"{section.name}.tex"] = latex.table(section.printed, section.caption, section.name, bold=name)
            pages.append([rf"\input{{{section.name}.tex}}"])
        if section.plot:
            pictures[f"{section.name}.pdf"] = section.plot.image("pdf")
            pages[-1].append(latex.figure(section.name))
    texts["results.tex"] = latex.document(pages, name)
    return {file: text.encode() for file, text in texts.items()} | pictures
