"""A folder of saved figures, tables and claims. All that writes or reads one goes through here."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.files import write_whole
from dga_core._utils.spreadsheet import as_csv, as_typed


def flat_names(columns: pd.Index) -> list[str]:
    levels = (name if isinstance(name, tuple) else (name,) for name in columns)
    return [", ".join(str(part) for part in parts if part != "") for parts in levels]


def has_keys(table: pd.DataFrame) -> bool:
    return not isinstance(table.index, pd.RangeIndex) or bool(table.index.name)


def flat_table(table: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """The table with one row of headers and its index as columns, and the number of those columns."""
    table = table.set_axis(flat_names(table.columns), axis=1)
    if not has_keys(table):
        return table, 0
    names = [str(name or f"row{level or ''}") for level, name in enumerate(table.index.names)]
    return table.rename_axis(names).reset_index(allow_duplicates=True), len(names)


def named_by(word: str, names: Any) -> list[str]:
    """The results that a user's word means: the one of that name, or else those whose names start with it."""
    return [word] if word in names else [name for name in names if name.startswith(word)]


class SavedResults:
    """One notebook's results, in `figures/<notebook>/`. `index` has each one's caption and settings, by its name.

    A `stamp`, such as "SYNTHETIC DATA", goes into every saved row, in the column `run`.
    """

    def __init__(self, folder: Path, stamp: str = "") -> None:
        self.folder, self._stamp = folder, stamp
        self.index: dict[str, dict[str, Any]] = self._json("index.json") if (folder / "index.json").exists() else {}

    @classmethod
    def all_in(cls, figures: Path) -> dict[str, SavedResults]:
        """The results of every notebook under a `figures` folder."""
        return {index.parent.name: cls(index.parent) for index in sorted(figures.glob("*/index.json"))}

    def table(self, name: str, **options: Any) -> pd.DataFrame:
        """A table, or a figure's numbers, with its keys as the index. `options` go to `pandas.read_csv`."""
        if name not in self.index:
            choices = ", ".join(self.index) or "nothing yet"
            raise InputError(f"{self.folder} has no result named {name!r}. It has: {choices}.")
        words = dict.fromkeys(self.index[name].get("text_keys", ()), "str")  # A method may be called "007".
        table = self._csv(name, dtype=words, **options).drop(columns="run", errors="ignore")
        if keys := list(table.columns[: self.index[name]["keys"]]):
            return table.set_index(keys).rename_axis([None if re.fullmatch(r"row\d*", key) else key for key in keys])
        return table

    def points(self, name: str) -> pd.DataFrame | None:
        """A figure's point for each sample. The repository stores none."""
        saved = (self.folder / f"{name}.points.csv").exists()
        return self._csv(f"{name}.points").drop(columns="run", errors="ignore") if saved else None

    def stamp_of(self, name: str) -> str:
        first = self._csv(name, nrows=1)
        return first["run"].iloc[0] if "run" in first else ""

    def claims(self) -> list[dict[str, Any]]:
        return self._json("claims.json") if "claims" in self.index else []

    def save_table(self, name: str, caption: str, table: pd.DataFrame, **settings: Any) -> None:
        levels = [table.index.get_level_values(level) for level in range(self._save_csv(name, table))]
        text_keys = [position for position, keys in enumerate(levels) if keys.inferred_type == "string"]
        self._enter(name, caption=caption, keys=len(levels), text_keys=text_keys, **settings)

    def save_figure(self, name: str, caption: str, plot: Any, png: bytes | None = None, **settings: Any) -> None:
        """Save a `Plot` as PNG and SVG, with all that `plots.redraw` needs. Give `png` if it is drawn already."""
        write_whole(self.folder / f"{name}.png", png or plot.image())
        write_whole(self.folder / f"{name}.svg", plot.image("svg"))
        if plot.points is not None:
            self._save_csv(f"{name}.points", plot.points)
        self.save_table(name, caption, plot.numbers, **settings, plot=plot.recipe)

    def save_claims(self, caption: str, claims: pd.DataFrame, **settings: Any) -> None:
        records = claims.astype(object).where(claims.notna(), None).to_dict("records")
        write_whole(self.folder / "claims.json", json.dumps(records, indent=1, ensure_ascii=False) + "\n")
        self._enter("claims", caption=caption, keys=0, **settings)

    def _json(self, file: str) -> Any:
        try:
            return json.loads((self.folder / file).read_bytes())
        except ValueError as error:
            raise InputError(f"{self.folder / file} is damaged: {error}") from None

    def _csv(self, name: str, **options: Any) -> pd.DataFrame:
        table = pd.read_csv(self.folder / f"{name}.csv", keep_default_na=False, na_values=[""], **options)
        texts = {header: as_typed(cells) for header, cells in table.select_dtypes("string").items()}
        return table.assign(**texts).set_axis(as_typed(table.columns), axis=1)

    def _save_csv(self, name: str, table: pd.DataFrame) -> int:
        flat, n_keys = flat_table(table)
        write_whole(self.folder / f"{name}.csv", as_csv(flat.assign(run=self._stamp) if self._stamp else flat))
        return n_keys

    def _enter(self, name: str, **entry: Any) -> None:
        self.index[name] = {key: value for key, value in entry.items() if value is not None}
        write_whole(self.folder / "index.json", json.dumps(self.index, indent=1) + "\n")
