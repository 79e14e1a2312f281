"""Gas readings as people write them."""

from decimal import Decimal

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.reader.cells import as_text

_BELOW_DETECTION = (
    r"(?:<=?|≤)\s*(?:[\d.,]+|[a-z]{2,3})|n[./]?\s?d\.?|n\.n\.?|b\.?d\.?l\.?|not detected|未检出|-{1,3}|[–—−]"
)
_MISSING = r"|n/?a|nan|null|none|#n/a"
# "1,250" fits both: it is 1250 with a decimal point, and 1.25 with a decimal comma.
_WRITTEN_WITH = {
    mark: rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
    for mark, other in (".,", ",.")
}
MAX_PPM = 1_000_000


def as_typed(column: pd.Series) -> pd.Series:
    """Single-precision numbers as the decimals that were typed: 0.7, not 0.699999988, which can cross a limit."""
    if str(column.dtype).lower() not in ("float32", "float[pyarrow]"):
        return column
    return pd.Series(column.to_numpy(np.float32, na_value=np.nan).astype(str).astype(float), column.index)


class Readings:
    """One column's cells, each with its value under either decimal mark."""

    def __init__(self, cells: pd.Series) -> None:
        if cells.dtype == object:  # Or TRUE would pass for the 1 that it equals.
            cells = cells.mask(cells.map(type) == bool, "TRUE or FALSE")  # noqa: E721
        # Each distinct cell is read once. A cell stored as a number has no decimal mark to doubt.
        self.index, (self.cell_of_row, distinct) = cells.index, pd.factorize(as_typed(cells), use_na_sentinel=False)
        values = pd.Series(np.asarray(distinct, dtype=object))
        stored = values.map(lambda cell: isinstance(cell, int | float | Decimal) and not isinstance(cell, bool))
        self.typed = values.map(as_text, na_action="ignore").astype("str").fillna("").str.strip()
        text = self.typed.str.replace("[⁰¹²³⁴-⁹₀-₉①-⑳]", "*", regex=True)  # A footnote mark is not a digit.
        text = text.str.normalize("NFKC").str.lower().str.replace("’", "'").str.strip()
        text = text.str.replace(r"^'|\s*(?:ppmv?|[uμ]l/l)$", "", regex=True).str.replace(r"^−(\d)", r"-\1", regex=True)
        self.below = text.str.fullmatch(_BELOW_DETECTION).to_numpy()
        self.missing = text.str.fullmatch(_MISSING).to_numpy()
        self.dash = (text.str.fullmatch("[-–—−]+").to_numpy())[self.cell_of_row]
        text = text.str.lstrip("<=≤ ")  # A detection limit shows the decimal mark as well as any reading.
        self.value = {}
        for mark, other in (".,", ",."):
            digits = text.where(text.str.fullmatch(_WRITTEN_WITH[mark]) & ~stored.astype(bool))
            plain = digits.str.replace(f"[{other} ']", "", regex=True).str.replace(mark, ".").astype(float)
            self.value[mark] = np.where(stored, values.where(stored.astype(bool)).astype(float), plain)
        point, comma = self.value.values()
        self.ambiguous = (np.abs(point - comma) > 0) & ~self.below
        self.has_comma = text.str.contains(",").any()
        self.evidence = {
            mark for mark, other in (".,", ",.") if (np.isnan(self.value[other]) > np.isnan(self.value[mark])).any()
        }

    def first(self, cells: np.ndarray) -> tuple[int, str]:
        row = cells[self.cell_of_row].argmax()
        return self.index[row], self.typed[self.cell_of_row[row]]

    def _values(self, mark: str | None) -> np.ndarray:
        return np.fmax(*self.value.values()) if mark is None else self.value[mark]

    def numbers(self) -> np.ndarray:
        """Each row's number, for a column that is no gas. "<0.2" is 0.2."""
        return self._values(next(iter(self.evidence)) if len(self.evidence) == 1 else None)[self.cell_of_row]

    def detection_limits(self, mark: str | None, ppm_per_unit: float) -> np.ndarray:
        """The x of each "<x" in ppm, and NaN in the other rows. A doubtful decimal mark gives the higher limit."""
        return np.where(self.below, self._values(mark) * ppm_per_unit, np.nan)[self.cell_of_row]

    def read(self, gas: str, mark: str | None, ppm_per_unit: float) -> tuple[np.ndarray, np.ndarray]:
        """Each row's ppm and its note. Below detection is zero, as in the data that the models learnt from."""
        ppm = np.where(self.below, 0, self._values(mark) * ppm_per_unit)
        quoted = (f'{gas} "' + self.typed + '" ').to_numpy(dtype=object)
        notes = np.full(len(ppm), "", dtype=object)
        for cells, note in (
            (np.isnan(ppm), "is not a number"),
            (ppm < 0, "is negative"),
            (ppm > MAX_PPM, "is more than a million ppm"),
            (self.below, "is below detection, taken as 0"),
        ):
            notes[cells] = quoted[cells] + note
        notes[self.missing] = f"{gas} is missing"
        return np.where(ppm > MAX_PPM, np.nan, ppm)[self.cell_of_row], notes[self.cell_of_row]


def decimal_mark(columns: dict[str, Readings], separator: str | None, place: str) -> str | None:
    """The mark that the file's other readings prove, or None if every reading speaks for itself."""
    proven = set().union(*(column.evidence for column in columns.values()))
    if len(proven) == 1:
        return proven.pop()
    # Among commas, a bare point is a decimal point.
    if separator == "," and not any(column.has_comma for column in columns.values()):
        return "."
    for header, column in columns.items():
        if column.ambiguous.any():
            row, cell = column.first(column.ambiguous)
            raise InputError(
                f'{place} {row}, column "{header}": the mark in "{cell}" may set off decimals or thousands, '
                "and the other readings do not settle it. Give --decimal . or --decimal ,"
            )
    return None
