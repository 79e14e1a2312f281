"""A notebook's link to its run: where its data comes from, and where its figures, tables and claims go."""

import ast
import json
import os
import secrets
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from executing import Source

from dga_core._utils.files import runs_folder, write_whole
from dga_core._utils.spreadsheet import as_csv
from dga_core.data.datasets import REAL_SETS, load_dataset
from dga_core.evaluation.claims import Claim, as_table, judged_together
from dga_core.plots import Plot
from dga_core.plots.style import can_draw
from dga_core.runs import outputs
from dga_core.runs.record import data_hashes
from dga_core.runs.tolerances import Tolerance
from dga_core.vocabulary import rules_can_name

# Neither has an interval of its own. Holm's method gives two comparisons each other's level if their order changes.
_CLAIM_TOLERANCES = {"reach": 4.0, "confidence": 1.0}


def _labels(plot: Plot) -> list[str]:
    labels = (label for ax in plot.figure.axes for label in (ax.get_title(), ax.get_ylabel(), ax.get_xlabel()))
    return list(dict.fromkeys(" ".join(label.split()) for label in labels if label))


def _alt_text(plot: Plot, caption: str) -> str:
    """Words for a reader who cannot see the figure: its caption, its axes and its legend."""
    entries = [text.get_text() for legend in plot.figure.legends for text in legend.get_texts()]
    parts = {"Axes and panels": _labels(plot), "Legend": entries}
    sentences = [caption.rstrip("."), *(f"{name}: {'; '.join(words)}" for name, words in parts.items() if words)]
    return " ".join(f"{sentence}." for sentence in sentences if sentence) or "A diagram."


class Study:
    """Loads a notebook's data, shows each result, and saves it under figures/<name>/ in the run's folder.

    Results are checked against the stored ones when the notebook runs again. A value with `low` and `high` in its row
    may move by a third of its standard error. Keys, the paper's values, counts and words may not move at all. For
    other values that differ between computers, such as a network's loss on one split, give a `tolerance`: a distance,
    a share of the value such as "5%", or "any". It applies to every value with decimals. A dict gives a tolerance to
    each named column instead, and can also cover counts and words.

    Parameters
    ----------
    name : str
        The notebook's name, such as "03_adaptive_knn".
    dataset : str
        The name of a data set, or the path of a labelled file.

    Attributes
    ----------
    data : DataFrame
        The data set, as `load_dataset` gives it.
    folder : Path
        Where the results are saved. A notebook that is run by hand gets a new folder under runs/interactive.
    synthetic : bool
        Whether the data is synthetic.
    is_default : bool
        Whether this is a full run with default settings, which is the run that the notebook's prose describes.

    Examples
    --------
    >>> study = Study("07_name", "synthetic")  # doctest: +ELLIPSIS
    synthetic: ... rows in ... groups.
    SYNTHETIC DATA: these numbers are no evidence about any method, and may not match the text.
    >>> study.can(len(study.data) > 100_000, "the learning curve needs more rows")
    Skipped: the learning curve needs more rows.
    False
    """

    def __init__(self, name: str, dataset: str = "corpus") -> None:
        run, kind = os.environ.get("DGA_RUN_DIR"), os.environ.get("DGA_RUN_KIND")
        by_hand = runs_folder() / "interactive" / f"{datetime.now():%Y-%m-%d_%H%M%S}_{secrets.token_hex(2)}"
        self.folder, self._by_hand = Path(run or by_hand) / "figures" / name, not run
        self.synthetic, self._real = dataset == "synthetic", dataset in REAL_SETS
        self.is_default = kind == "default" and not self.synthetic
        self.stamp = "SYNTHETIC DATA" if self.synthetic else "QUICK RUN" if kind == "quick" else ""
        self._index: dict[str, dict[str, Any]] = {}
        self._claims: list[Claim] = []
        with warnings.catch_warnings(record=True) as left_out:
            self.data = self.load(dataset, **ast.literal_eval(os.environ.get("DGA_READING", "{}")))
        groups = self.data["group"].nunique()
        print(f"{Path(dataset).name}: {len(self.data):,} rows in {groups:,} groups.", *(w.message for w in left_out))
        if self.stamp:
            print(f"{self.stamp}: these numbers are no evidence about any method, and may not match the text.")
        self.can(rules_can_name(self.data["fault"]), "scoring a rule needs IEC fault codes as labels")
        labels = "".join(self.data["fault"].unique())
        self.can(can_draw(labels), "drawing some labels needs a font such as Noto Sans CJK")

    def load(self, dataset: str, **options: Any) -> pd.DataFrame:
        """As `load_dataset`, but the run's record then names the data set."""
        data = load_dataset(dataset, **options)
        if log := os.environ.get("DGA_LOADED_LOG"):
            with open(log, "a", encoding="utf-8") as file:
                print(json.dumps([str(dataset), data_hashes(str(dataset))]), file=file)
        return data

    def other(self, dataset: str | None) -> pd.DataFrame | None:
        """The second data set, on which the main comparison is repeated, or None if there is none."""
        wanted = self.can(dataset and not self.synthetic, "the repeat needs a second real set, as other_dataset")
        return self.load(str(dataset)) if wanted else None

    def can(self, condition: Any, need: str) -> bool:
        """Whether an experiment can run on this data. If it cannot, say what it needs.

        Parameters
        ----------
        condition : bool
        need : str
            What the experiment needs. It is printed if the condition is false.

        Returns
        -------
        bool
        """
        if not condition:
            print(f"Skipped: {need}.")
        return bool(condition)

    def can_use_stored(self, what: str = "readings") -> bool:
        """Whether stored results, such as the readings, belong here. They say nothing about other data."""
        return self.can(self._real, f"the stored {what} describe the public data sets only")

    def holds(self, *statements: Any) -> None:
        """Check what the prose says about the default run, and name each statement that is false.

        Other runs check nothing. If the statements cannot be computed on other data, write `if study.is_default:`.

        Parameters
        ----------
        *statements : bool

        Raises
        ------
        AssertionError
            If a statement is false in the default run.
        """
        if not self.is_default or all(statements):
            return
        call = Source.executing(sys._getframe(1)).node
        written = [ast.unparse(argument) for argument in call.args] if isinstance(call, ast.Call) else []
        if len(written) != len(statements):
            written = [f"statement {number}" for number in range(1, len(statements) + 1)]
        false = "".join(f"\n  {text}" for text, true in zip(written, statements) if not true)
        raise AssertionError(f"The prose no longer matches the results. These statements are false:{false}")

    def show(self, shown: pd.DataFrame | Plot, caption: str = "", digits: int = 1, tolerance: Tolerance = None) -> None:
        """Display a table or a figure without saving it.

        Parameters
        ----------
        shown : DataFrame or Plot
        caption : str, optional
        digits : int, default 1
            The decimals with which a table is shown.
        tolerance : float, str or dict, optional
            See `Study`.
        """
        if isinstance(shown, Plot):
            self._show_plot(shown, caption, tolerance)
        else:
            outputs.display_table(shown, self._stamped(caption), digits, outputs.numbers_of(shown, tolerance))

    def say(self, template: str, *values: Any, tolerance: Tolerance = None) -> None:
        """Display `template.format(*values)`. Use it instead of `print` for values that need a tolerance.

        Parameters
        ----------
        template : str
        *values
        tolerance : float, str or dict, optional
            See `Study`.
        """
        outputs.display_sentence(template, values, tolerance)

    def figure(self, name: str, caption: str, plot: Plot, tolerance: Tolerance = None) -> None:
        """Display a figure, and save it as PNG and SVG with its numbers as CSV.

        Parameters
        ----------
        name : str
            The name of the files, without an ending.
        caption : str
        plot : Plot
            From a function of `dga_core.plots`.
        tolerance : float, str or dict, optional
            See `Study`.
        """
        write_whole(self.folder / f"{name}.png", self._show_plot(plot, caption, tolerance))
        write_whole(self.folder / f"{name}.svg", plot.image("svg"))
        if plot.points is not None:
            self._save_numbers(f"{name}.points", plot.points)
        n_keys = self._save_numbers(name, plot.numbers)
        self._enter(name, caption, n_keys, tolerance, alt=_alt_text(plot, caption), plot=plot.recipe)

    def table(self, name: str, caption: str, table: pd.DataFrame, digits: int = 1, tolerance: Tolerance = None) -> None:
        """Display a table, and save it unrounded as CSV.

        Parameters
        ----------
        name : str
            The name of the files, without an ending.
        caption : str
        table : DataFrame
            Its keys belong in its index.
        digits : int, default 1
            The decimals with which it is shown.
        tolerance : float, str or dict, optional
            See `Study`.
        """
        self.show(table, caption, digits, tolerance)
        self._enter(name, caption, self._save_numbers(name, table), tolerance, digits=digits)

    def claims(self, claims: Sequence[Claim], tolerance: Tolerance = None) -> None:
        """Judge a paper's claims together, display them, and save them as claims.json.

        A quick run and a run on synthetic data give no verdicts.

        Parameters
        ----------
        claims : list of Claim
            From the functions of `dga_core.evaluation.claims`.
        tolerance : float, str or dict, optional
            See `Study`.
        """
        self._claims = [replace(claim, verdict=None) if self.stamp else claim for claim in judged_together(claims)]
        table, caption = as_table(self._claims), "The paper's claims"
        if isinstance(tolerance, float | int | str):
            tolerance = dict.fromkeys(["ours", "low", "high", "standard_error"], tolerance)
        tolerance = {**_CLAIM_TOLERANCES, **(tolerance or {})}
        shown = table[outputs.CLAIM_COLUMNS]
        outputs.display_table(shown, self._stamped(caption), 1, outputs.numbers_of(table, tolerance))
        records = table.astype(object).where(table.notna(), None).to_dict("records")
        write_whole(self.folder / "claims.json", json.dumps(records, indent=1, ensure_ascii=False) + "\n")
        self._enter("claims", caption, 0, tolerance)

    def claim(self, name: str) -> Claim:
        """The judged claim with these words, or the only one that starts with them.

        Parameters
        ----------
        name : str

        Returns
        -------
        Claim
        """
        found = [claim for claim in self._claims if claim.claim == name]
        found = found or [claim for claim in self._claims if claim.claim.startswith(name)]
        if len(found) != 1:
            raise KeyError(f"{name!r} must start exactly one of: {[claim.claim for claim in self._claims]}")
        return found[0]

    def _stamped(self, caption: str) -> str:
        return f"{self.stamp}. {caption}" if self.stamp else caption

    def _show_plot(self, plot: Plot, caption: str, tolerance: Tolerance) -> bytes:
        if self.stamp:
            plot.stamp(self.stamp)
        png, drawing = plot.image(), json.dumps(plot.recipe or _labels(plot))
        record = outputs.numbers_of(plot.numbers, tolerance) | {"drawing": drawing}
        outputs.display_picture(png, caption and self._stamped(caption), _alt_text(plot, caption), record)
        return png

    def _save_numbers(self, name: str, table: pd.DataFrame) -> int:
        flat, n_keys = outputs.flat_table(table)
        write_whole(self.folder / f"{name}.csv", as_csv(flat.assign(run=self.stamp) if self.stamp else flat))
        return n_keys

    def _enter(self, name: str, caption: str, n_keys: int, tolerance: Tolerance, **more: Any) -> None:
        if self._by_hand and not self._index:
            print(f"Results are saved in {self.folder}")
        entry = {"caption": caption, "keys": n_keys, "tolerance": tolerance, **more}
        self._index[name] = {key: value for key, value in entry.items() if value is not None}
        write_whole(self.folder / "index.json", json.dumps(self._index, indent=1) + "\n")
