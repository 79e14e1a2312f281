"""A notebook's link to its run: where its data comes from, and where its figures, tables and claims go."""

import html
import json
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display

from dga_core._utils.files import runs_folder, write_whole
from dga_core._utils.spreadsheet import as_csv
from dga_core.data.datasets import load_dataset
from dga_core.evaluation.claims import Claim, as_table, judged_together
from dga_core.plots import Plot
from dga_core.plots.style import can_draw
from dga_core.vocabulary import rules_can_name


class Study:
    """Shows each result in the notebook and saves it under figures/<name>/ in the run's folder.

    A `tolerance` marks numbers that come from trained networks and so differ a little between machines:
    it is how far `make verify` lets them move. `only` narrows it to rows and columns with that word.
    """

    def __init__(self, name: str, dataset: str = "corpus") -> None:
        self.folder = Path(os.environ.get("DGA_RUN_DIR") or runs_folder() / "interactive") / "figures" / name
        self.kind, self.synthetic = os.environ.get("DGA_RUN_KIND"), dataset == "synthetic"
        self.stamp = "SYNTHETIC DATA" if self.synthetic else "QUICK RUN" if self.kind == "quick" else ""
        self.index: dict[str, dict[str, Any]] = {}
        with warnings.catch_warnings(record=True) as left_out:
            self.data = load_dataset(dataset, **json.loads(os.environ.get("DGA_READING", "{}")))
        groups = self.data["group"].nunique()
        print(f"{Path(dataset).name}: {len(self.data):,} rows in {groups:,} groups.", *(w.message for w in left_out))
        if self.stamp:
            print(f"{self.stamp}: these numbers are no evidence about any method, and may not match the text.")
        self.can(rules_can_name(self.data["fault"]), "scoring a rule needs IEC fault codes as labels")
        self.can(
            can_draw("".join(self.data["fault"].unique())), "drawing some labels needs a font such as Noto Sans CJK"
        )

    def can(self, condition: Any, need: str) -> bool:
        """Whether an experiment can run on this data. If not, say what it needs."""
        if not condition:
            print(f"Skipped: {need}.")
        return bool(condition)

    def other(self, dataset: str | None) -> pd.DataFrame | None:
        """The second data set, on which the main comparison is repeated."""
        wanted = self.can(dataset and not self.synthetic, "the repeat needs a second real set, as other_dataset")
        return load_dataset(str(dataset)) if wanted else None

    def holds(self, *statements: Any) -> None:
        """Assert what the prose says of the default run, in that run alone."""
        if self.kind == "default" and (false := [i for i, true in enumerate(statements, 1) if not true]):
            raise AssertionError(f"The prose no longer matches the results: see statements {false} of this call.")

    def _record(self, name: str, caption: str, tolerance: float, only: str) -> None:
        self.index[name] = {"caption": caption, **({"tolerance": tolerance, "only": only} if tolerance else {})}
        write_whole(self.folder / "index.json", json.dumps(self.index, indent=1) + "\n")

    def _save_numbers(self, name: str, table: pd.DataFrame) -> None:
        numbered = isinstance(table.index, pd.RangeIndex) and not table.index.name
        names = [name or f"row{i or ''}" for i, name in enumerate(table.index.names)]
        table = table.rename_axis(names).reset_index(drop=numbered)
        floats = table.select_dtypes("float").columns
        table[floats] = table[floats].round(3) + 0.0  # Adding zero turns -0.0 into 0.0.
        write_whole(self.folder / f"{name}.csv", as_csv(table.assign(run=self.stamp) if self.stamp else table))

    def _heading(self, caption: str) -> dict[str, str]:
        caption = f"{self.stamp}. {caption}" if self.stamp else caption
        return {"text/plain": caption, "text/html": f"<p><b>{html.escape(caption)}</b></p>"}

    def _show_plot(self, plot: Plot, caption: str) -> bytes:
        if self.stamp:
            plot.figure.suptitle(self.stamp, color="#B2182B", weight="bold")
        if caption:
            display(self._heading(caption), raw=True)
        display({"text/plain": "figure", "image/png": (png := plot.image())}, raw=True)
        return png

    def show(self, shown: pd.DataFrame | Plot, caption: str = "", digits: int = 1) -> None:
        """Display a table or a figure, stamped if need be, without saving it."""
        if isinstance(shown, Plot):
            self._show_plot(shown, caption)
            return
        index = not isinstance(shown.index, pd.RangeIndex) or bool(shown.index.name)
        style: dict[str, Any] = {"float_format": f"{{:z.{digits}f}}".format, "na_rep": "", "index": index}
        with pd.option_context("display.max_colwidth", None):
            body = {"text/plain": shown.to_string(**style), "text/html": shown.to_html(border=0, **style)}
        display({kind: f"{heading}\n{body[kind]}" for kind, heading in self._heading(caption).items()}, raw=True)

    def figure(self, name: str, caption: str, plot: Plot, tolerance: float = 0, only: str = "") -> None:
        write_whole(self.folder / f"{name}.png", self._show_plot(plot, caption))
        write_whole(self.folder / f"{name}.svg", plot.image("svg"))
        self._save_numbers(name, plot.numbers)
        if plot.points is not None:
            self._save_numbers(f"{name}.points", plot.points)
        self._record(name, caption, tolerance, only)

    def table(
        self, name: str, caption: str, table: pd.DataFrame, digits: int = 1, tolerance: float = 0, only: str = ""
    ) -> None:
        self.show(table, caption, digits)
        self._save_numbers(name, table)
        self._record(name, caption, tolerance, only)

    def claims(self, claims: Sequence[Claim]) -> None:
        """Judge a paper's claims together, and show and save them."""
        self._claims = judged_together(claims)
        table = as_table(self._claims)
        if self.stamp:
            table["verdict"] = None
        shown = ["claim", "reported", "ours", "low", "high", "verdict", "reach", "section", "note"]
        self.show(table[shown].fillna({"verdict": ""}), "The paper's claims")
        write_whole(self.folder / "claims.json", table.to_json(orient="records", indent=1) + "\n")
        self._record("claims", "The paper's claims", 0, "")

    def claim(self, name: str) -> Claim:
        """The one judged claim whose words start with `name`."""
        (found,) = (claim for claim in self._claims if claim.claim.startswith(name))
        return found
