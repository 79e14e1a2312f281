"""The one object through which a notebook gets its data and fits, and shows and saves its results."""

import json
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.files import write_whole
from dga_core._utils.parallel import notebook_is_watched
from dga_core.data.datasets import REAL_SETS, load_dataset, t1_t2_note
from dga_core.evaluation.claims import Claim, as_table
from dga_core.evaluation.results import Results, evaluate_several
from dga_core.evaluation.splits import Split
from dga_core.plots.style import Plot
from dga_core.saved import SavedResults
from dga_core.study import outputs, prose
from dga_core.study.run import LOADED, Run
from dga_core.study.tolerances import Tolerance, limits_of, limits_of_claims
from dga_core.study.verdicts import Verdicts
from dga_core.vocabulary import rules_can_name


class Study:
    """Loads a notebook's data as `data`, shows each result, and saves it in `folder`.

    `name` is the notebook's name, such as "03_adaptive_knn", and `dataset` a data set's name or a labelled file.
    `is_default` says whether this is the full run with default settings, which the stored prose describes. Every
    method that shows numbers takes a `tolerance`, for values that differ between computers; see docs/runs.md.

    >>> study = Study("07_name", "synthetic")  # doctest: +ELLIPSIS
    synthetic: ... rows in ... groups.
    SYNTHETIC DATA: these numbers are no evidence about any method.
    >>> study.can(len(study.data) > 100_000, "the learning curve needs more rows")
    Skipped: the learning curve needs more rows.
    False
    """

    def __init__(self, name: str, dataset: str = "corpus") -> None:
        self._run = Run.current()
        self.folder = Path(self._run.folder) / "figures" / name
        self.synthetic, self._real = dataset == "synthetic", dataset in REAL_SETS
        self.is_default = self._run.kind == "default" and not self.synthetic
        self.stamp = "SYNTHETIC DATA" if self.synthetic else "QUICK RUN" if self._run.kind == "quick" else ""
        self._saved, self._verdicts = SavedResults(self.folder, self.stamp), Verdicts(withheld=bool(self.stamp))
        self._fits: dict[Any, Any] = {}
        self._loaded: list[str] = []
        with warnings.catch_warnings(record=True) as left_out:
            self.data = self.load(dataset, **self._run.file_options)
        groups = self.data["group"].nunique()
        print(f"{Path(dataset).name}: {len(self.data):,} rows in {groups:,} groups.", *(w.message for w in left_out))
        if not (self._real or self.synthetic) and (note := t1_t2_note(self.data)):
            print(note)
        if self.stamp:
            print(f"{self.stamp}: these numbers are no evidence about any method.")
        self.can(rules_can_name(self.data["fault"]), "scoring a rule needs IEC fault codes as labels")

    # Data and fits.

    def load(self, dataset: str, **options: Any) -> pd.DataFrame:
        """As `load_dataset`, but the run's record then names the data set."""
        data = load_dataset(dataset, **options)
        self._loaded.append(str(dataset))
        if self._run.kind != "by hand":
            write_whole(Path(self._run.folder) / LOADED, json.dumps(self._loaded))
        return data

    def other(self, dataset: str | None) -> pd.DataFrame | None:
        """The second data set, on which the main comparison is repeated, or None if there is none."""
        wanted = self.can(dataset and not self.synthetic, "the repeat needs a second real set, as other_dataset")
        return self.load(str(dataset), keep_t1_t2=self._run.file_options.get("keep_t1_t2", False)) if wanted else None

    def can(self, condition: Any, need: str) -> bool:
        """Whether an experiment can run on this data. If it cannot, print what it needs."""
        if not condition:
            print(f"Skipped: {need}.")
        return bool(condition)

    def can_use_stored(self, what: str = "readings") -> bool:
        """Whether stored results, such as the readings, belong here. They say nothing about other data."""
        if self._real and self._run.kind in ("custom", "quick"):
            print(f"This uses the stored {what}, which this run's settings do not change.")
        return self.can(self._real, f"the stored {what} can describe only the public data sets")

    def evaluate(self, methods: Mapping[Any, Any], splits: list[Split]) -> Results:
        """As `evaluate`, but a fit that this study has made before is not made again."""
        return self.evaluate_several([(methods, splits)])[0]

    def evaluate_several(self, experiments: list[tuple[Mapping[Any, Any], list[Split]]]) -> list[Results]:
        """The same for several pairs of methods and splits."""
        return evaluate_several(experiments, self._fits)

    # Showing and saving.

    def show(self, shown: pd.DataFrame | Plot, caption: str = "", digits: int = 1, tolerance: Tolerance = None) -> None:
        """Display a table or a figure without saving it."""
        if isinstance(shown, Plot):
            self._show_plot(shown, caption, tolerance)
        else:
            outputs.display_table(shown, self._stamped(caption), digits, limits_of(shown, tolerance))

    def say(self, template: str, *values: Any, tolerance: Tolerance = None) -> None:
        """Display `template.format(*values)`: a sentence that stays true, because its results are computed."""
        outputs.display_sentence(template, values, tolerance)

    def figure(self, name: str, caption: str, plot: Plot, tolerance: Tolerance = None) -> None:
        """Display a figure, and save it as `name` in PNG and SVG, with its numbers as CSV."""
        png, limits = self._show_plot(plot, caption, tolerance), limits_of(plot.numbers, tolerance)
        self._saving().save_figure(name, caption, plot, png, limits=limits, alt=outputs.alt_text(plot, caption))

    def table(self, name: str, caption: str, table: pd.DataFrame, digits: int = 1, tolerance: Tolerance = None) -> None:
        """Display a table, and save it unrounded as `name` in CSV. Its keys belong in its index."""
        self.show(table, caption, digits, tolerance)
        self._saving().save_table(name, caption, table, limits=limits_of(table, tolerance), digits=digits)

    # Claims and prose.

    def claims(self, claims: Sequence[Claim], tolerance: Tolerance = None) -> None:
        """Judge one experiment's claims together, display them, and add them to claims.json."""
        self._show_claims(self._verdicts.add(claims, tolerance), "The paper's claims", tolerance)
        every = as_table(self._verdicts.claims)
        self._saving().save_claims(
            "The paper's claims", every, limits=limits_of_claims(every, self._verdicts.tolerance)
        )

    def verdicts(self) -> None:
        """Display all the claims so far, and what one correction over all of them would change."""
        if self.can(self._verdicts.claims, "no claim has been judged yet"):
            self._show_claims(self._verdicts.claims, "All the paper's claims", self._verdicts.tolerance)
            if sentence := self._verdicts.under_one_correction():
                self.say("{}", sentence, tolerance={"value 1": "any"})  # A borderline claim may join or leave it.

    def claim(self, name: str) -> Claim:
        """The judged claim with these words, or the only one that starts with them."""
        return self._verdicts.find(name)

    def holds(self, *statements: Any) -> None:
        """Check what the prose says about the default run, and name each statement that is false.

        Other runs check nothing. If the statements cannot be computed on other data, write `if study.is_default:`.
        """
        if self.is_default:
            prose.require(statements, sys._getframe(1))

    def _stamped(self, caption: str) -> str:
        return f"{self.stamp}. {caption}" if self.stamp else caption

    def _show_plot(self, plot: Plot, caption: str, tolerance: Tolerance) -> bytes:
        if self.stamp:
            plot.stamp(self.stamp)
        return outputs.display_plot(plot, caption and self._stamped(caption), limits_of(plot.numbers, tolerance))

    def _show_claims(self, claims: Sequence[Claim], caption: str, tolerance: Tolerance) -> None:
        table = as_table(claims)
        limits = limits_of_claims(table, tolerance)
        outputs.display_table(outputs.claims_to_read(table), self._stamped(caption), 2, limits, table)

    def _saving(self) -> SavedResults:
        if not self._saved.index and notebook_is_watched():
            print(f"Results are saved in {self.folder}")
        return self._saved
