"""Gas values as people write them."""

from dataclasses import dataclass
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.reader.cells import column_text
from dga_core.vocabulary import GASES

_BELOW_DETECTION = (
    r"(?:<=?|≤) *(?:[0-9.,]+|[a-z]{2,3})|n[./]? ?d\.?|n\.n\.?|b\.?d\.?l\.?|not detected|未检出|-{1,3}|[–—−]"
)
# A laboratory's flag on a high or estimated value, as in "5600*", "5600 (H)" or "5000+".
_FLAG = r"\s*(?:[*+!↑]+|\(?(?:h|hh|high|e)\)?)$"
_MISSING = r"|n/?a|nan|null|none|#n/a"
# "1,250" fits both: it is 1250 with a decimal point, and 1.25 with a decimal comma.
# Patterns that meet every cell say [0-9], because with \d pandas turns to Python's engine, which is ten times slower.
_WRITTEN_WITH = {
    mark: rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{other} '][0-9]{{3}})+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    r"(?:e[+-]?[0-9]+)?"
    for mark, other in (".,", ",.")
}
MAX_PPM = 1_000_000


def as_typed(column: pd.Series) -> pd.Series:
    """Single-precision numbers as the decimals that were typed: 0.7, not 0.699999988, which can cross a limit."""
    if str(column.dtype).lower() not in ("float32", "float[pyarrow]"):
        return column
    return pd.Series(column.to_numpy(np.float32, na_value=np.nan).astype(str).astype(float), column.index)


def is_gas_value(text: pd.Series) -> np.ndarray:
    """Whether each cell looks like a number, or says that a gas is below detection."""
    return text.str.strip().str.lower().str.fullmatch(f"[<>+-]? *[.,]?[0-9][0-9.,]*|{_BELOW_DETECTION}").to_numpy()


def _tidied(typed: pd.Series) -> pd.Series:
    """Cells in lower case and plain characters, without a unit of ppm."""
    text = typed.str.replace("[⁰¹²³⁴-⁹₀-₉①-⑳]", "*", regex=True)  # A footnote mark is not a digit.
    text = text.str.normalize("NFKC").str.lower().str.replace("’", "'").str.strip()
    text = text.str.replace(r"(?![0-9])\d", lambda digit: str(int(digit[0])), regex=True)  # Such as Arabic digits.
    return text.str.replace(r"^'|\s*(?:ppmv?|[uμ]l/l)$", "", regex=True).str.replace(r"^−(\d)", r"-\1", regex=True)


def _as_floats(text: pd.Series, mark: str) -> np.ndarray:
    """Each cell's value with this decimal mark, or NaN if it cannot be written so."""
    digits = text[(fits := text.str.fullmatch(_WRITTEN_WITH[mark]).to_numpy())]
    values = np.full(len(text), np.nan)
    values[fits] = (
        digits.str.replace(f"[^0-9e{mark}-]", "", regex=True).str.replace(mark, ".").astype("float64[pyarrow]")
    )
    return values


@dataclass(frozen=True)
class PerCent:
    """A number that a workbook shows with a per cent sign."""

    shown: float

    def __str__(self) -> str:
        return f"{self.shown:g} %"


class NumberColumn:
    """One column's cells, each with its value under either decimal mark."""

    def __init__(self, cells: pd.Series) -> None:
        if cells.dtype == object or pd.api.types.is_bool_dtype(cells):  # Or TRUE would pass for the 1 that it equals.
            cells = cells.astype(object).mask(lambda cells: cells.map(type).isin([bool, np.bool_]), "TRUE or FALSE")
        # Each distinct cell is read once. A cell stored as a number has no decimal mark to doubt.
        self.index, (self.cell_of_row, distinct) = cells.index, pd.factorize(as_typed(cells), use_na_sentinel=False)
        stored, shown_in_per_cent = np.full(len(distinct), np.nan), np.zeros(len(distinct), dtype=bool)
        if cells.dtype != "str":
            distinct = np.asarray(distinct, dtype=object)
            shown_in_per_cent[:] = [isinstance(cell, PerCent) for cell in distinct]
            numbers = (cell.shown if isinstance(cell, PerCent) else cell for cell in distinct)
            stored[:] = [cell if isinstance(cell, Real | Decimal) else np.nan for cell in numbers]
        self.typed = column_text(pd.Series(distinct)).str.strip()
        text = self.typed.mask(~np.isnan(stored), "0")

        # Most cells are bare digits, which need none of these slower steps.
        unusual = ~text.str.fullmatch("[0-9.,]+").to_numpy()
        tidied = _tidied(text[unusual])
        self.below, self.above, self.missing, dash, self.per_cent = np.zeros((5, len(text)), dtype=bool)
        self.below[unusual] = tidied.str.fullmatch(_BELOW_DETECTION)
        self.missing[unusual] = tidied.str.fullmatch(_MISSING)
        self.per_cent[unusual] = tidied.str.fullmatch(r"[\d.,]+\s*%")
        dash[unusual] = tidied.str.fullmatch("[-–—−]+")
        self.dash = dash[self.cell_of_row]
        tidied = tidied.str.replace(rf"^>? *([0-9][0-9., ']*?){_FLAG}", r">\1", regex=True)
        self.above[unusual] = tidied.str.startswith((">", "≥"))
        text[unusual] = tidied.str.lstrip("<=≤>≥ ").mask(self.per_cent[unusual], tidied.str.rstrip("% "))
        self.per_cent |= shown_in_per_cent

        self.value = {mark: np.where(np.isnan(stored), _as_floats(text, mark), stored) for mark in ".,"}
        point, comma = self.value.values()
        self.ambiguous = (point != comma) & ~np.isnan(point) & ~np.isnan(comma) & ~self.below
        self.has_comma = text.str.contains(",", regex=False).any()
        # A bound such as "<0.5" is text, which no spreadsheet localises. So it says nothing of the other cells' mark.
        fits = {mark: ~np.isnan(values) & ~self.below & ~self.above for mark, values in self.value.items()}
        self.evidence = {mark for mark, other in (".,", ",.") if (fits[mark] & ~fits[other]).any()}

    def first(self, cells: np.ndarray) -> tuple[int, str]:
        row = cells[self.cell_of_row].argmax()
        return self.index[row], self.typed[self.cell_of_row[row]]

    def _values(self, mark: str | None) -> np.ndarray:
        return np.fmax(*self.value.values()) if mark is None else self.value[mark]

    def numbers(self, per_cent: float = np.nan) -> np.ndarray:
        """For a column that is no gas. "<0.2" is 0.2, ">0.2" is NaN, and "5 %" is 5 times `per_cent`."""
        values = self._values(next(iter(self.evidence)) if len(self.evidence) == 1 else None)
        return np.select([self.above, self.per_cent], [np.nan, values * per_cent], values)[self.cell_of_row]

    def bounds(self, cells: np.ndarray, mark: str | None, ppm_per_unit: float) -> np.ndarray:
        """Each row's x in ppm for the `cells` that say "<x" or ">x", or NaN. A doubtful mark gives the higher x."""
        values = np.where(np.isnan(self._values(mark)), self._values(None), self._values(mark))
        return np.where(cells, values * ppm_per_unit, np.nan)[self.cell_of_row]

    def read(self, gas: str, mark: str | None, ppm_per_unit: float) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Each row's ppm, the position of its note or -1, and the notes.

        Below detection is zero, as in the data that the models learnt from. One of the five gases in per cent is
        usually a share of their sum, while oxygen and nitrogen do come in per cent of the oil.
        """
        ppm = np.where(self.below, 0, self._values(mark) * np.where(self.per_cent, 1e4, ppm_per_unit))
        is_share = self.per_cent & (gas in GASES)
        causes = {
            "is in per cent: give the gases in ppm, as plain numbers": is_share,
            "is below detection, taken as 0": self.below,
            "is only a lower bound: ask the laboratory for the value": self.above,
            "is more than a million ppm": ppm > MAX_PPM,
            "is negative": ppm < 0,
            "is not a number": np.isnan(ppm),
        }
        cause = np.select(list(causes.values()), range(len(causes)), -1)
        noted, words = cause >= 0, list(causes)
        notes = [
            f"{gas} is missing" if missing else f'{gas} "{typed}" {words[i]}'
            for typed, i, missing in zip(self.typed[noted], cause[noted], self.missing[noted])
        ]
        ppm[(ppm > MAX_PPM) | is_share | self.above] = np.nan
        return ppm[self.cell_of_row], np.where(noted, noted.cumsum() - 1, -1)[self.cell_of_row], notes


def unreadable_amount(notes: pd.Series, gas: str) -> np.ndarray:
    """The first number in a cell such as "185 J" that a row's note calls unreadable, or NaN. It is no measurement."""
    number = notes.str.extract(rf'{gas} "[^"0-9]*([0-9]+(?:[.,][0-9]+)*)[^"]*" is not a number', expand=False)
    return np.fmax(*(_as_floats(number.fillna(""), mark) for mark in ".,"))


def decimal_mark(columns: dict[str, NumberColumn], separator: str | None, place: str) -> str | None:
    """The mark that the file's other values prove, or None if every value speaks for itself."""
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
                "and the other values do not settle it. Give --decimal . or --decimal ,"
            )
    return None
