"""Rules as tables of intervals. Throughout this package `gases` is a (5, n) array in the order of GASES."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dga_core.vocabulary import NO_DIAGNOSIS

# An index for each sample, and the codes that it indexes; the last code is always "no diagnosis".
Answers = tuple[np.ndarray, tuple[str, ...]]

# 0.3 / 0.1 is not 3 in floating point. Ends move by this fraction, so that it still counts as 3.
_SLACK = 1e-12


@dataclass(frozen=True)
class Interval:
    low: float
    high: float

    @classmethod
    def parse(cls, text: str) -> Interval:
        """Read "<1", "<=1", ">1", ">=1" or a range such as "[0.1, 1)"."""
        if text[0] in "<>":
            closed, end = "=" in text, text.lstrip("<>=")
            text = f"[0, {end}{')]'[closed]}" if text[0] == "<" else f"{'(['[closed]}{end}, inf]"
        low, high = map(float, text[1:-1].split(","))
        return cls(
            low * (1 - _SLACK if text[0] == "[" else 1 + _SLACK),
            high * (1 + _SLACK if text[-1] == "]" else 1 - _SLACK),
        )

    def holds(self, values: np.ndarray) -> np.ndarray:
        if self.high == np.inf:
            return values >= self.low
        return values < self.high if self.low == 0 else (values >= self.low) & (values < self.high)


class Table:
    """Rows of (code, an interval for each quantity); "" is not significant. The first row that fits wins."""

    def __init__(self, quantities: Callable[[np.ndarray], Sequence[np.ndarray]], *rows: Sequence[str]) -> None:
        self.quantities = quantities
        self.codes = (*(row[0] for row in rows), NO_DIAGNOSIS)
        self.rows = [{i: Interval.parse(cell) for i, cell in enumerate(row[1:]) if cell} for row in rows]

    def matches(self, gases: np.ndarray) -> list[np.ndarray]:
        values = self.quantities(gases)
        return [np.logical_and.reduce([cell.holds(values[i]) for i, cell in row.items()]) for row in self.rows]

    def classify(self, gases: np.ndarray) -> Answers:
        index, unmatched = np.zeros(gases.shape[1], dtype=np.uint8), np.ones(gases.shape[1], dtype=bool)
        for match in self.matches(gases):
            unmatched &= ~match
            index += unmatched
        return index, self.codes
