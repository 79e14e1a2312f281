"""The DGA status of IEEE C57.104-2019, from its four tables, and the reason for it in words."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.notes import Notes
from dga_core.diagnosis.history import History
from dga_core.reader.roles import TypedSamples
from dga_core.rules import limits
from dga_core.vocabulary import GASES, NOT_DETECTED_PPM

_MOST_TELLING_FIRST = ("C2H2", "C2H4", "H2", "CH4", "C2H6", "CO", "CO2")
_OXYGEN_WORDS = ("O2/N2 up to 0.2", "O2/N2 above 0.2", "O2/N2 unknown (taken as above 0.2)")
_SPAN_WORDS = ("4-9 months", "10-24 months")


def at_most(samples: TypedSamples, gas: str) -> np.ndarray:
    """The most that each value can stand for. "<1" is less than 1, so a later value of 1 is a rise."""
    if gas not in samples.detection_limit:
        return samples.ppm[gas]
    return np.maximum(samples.ppm[gas], samples.detection_limit[gas] * (1 - 1e-4))


def level_of(ppm: np.ndarray, samples: TypedSamples, rows: np.ndarray) -> np.ndarray:
    """The level that these rows of `samples` would have with the five gases in `ppm`."""
    return np.max(list(gas_levels(dict(zip(GASES, ppm.T)), samples, rows).values()), axis=0)


def gas_levels(ppm: Mapping[str, np.ndarray], samples: TypedSamples, rows: Any = slice(None)) -> dict[str, np.ndarray]:
    """The level of each gas in `ppm`, under the O2/N2 and the age of these rows of `samples`."""
    o2_n2, age_years = samples.o2_n2[rows], samples.age_years[rows]
    return {gas: limits.gas_level(gas, values, o2_n2, age_years).astype(np.int8) for gas, values in ppm.items()}


class Status:
    """Each sample against Tables 1 to 4, using only the samples of its transformer up to its own date.

    Attributes
    ----------
    gas_levels : dict
        For each gas: 1 up to Table 1, 2 above it, and 3 above Table 2.
    level : ndarray
        The highest of those among the five diagnostic gases.
    rising : dict
        For each gas, whether its rise exceeds Table 3 or its rate exceeds Table 4.
    status : ndarray
        3 if any gas exceeds Table 2 or Table 4; otherwise 2 if any exceeds Table 1 or Table 3; otherwise 1.
    gas_levels_at_most, level_at_most, at_most
        The gas levels, the level and the status if each gas below detection were at its detection limit. Any of the
        five that was not read may be at level 3.
    notes : Notes
        What a detection limit leaves open.
    """

    def __init__(self, samples: TypedSamples) -> None:
        self._samples, size = samples, len(samples.table)
        self._high_oxygen, self._age_band = limits.table_columns(samples.o2_n2, samples.age_years)
        self.gas_levels = gas_levels(samples.at_least, samples)
        self.level = np.max([self.gas_levels[gas] for gas in GASES], axis=0)
        self.status = np.max(list(self.gas_levels.values()), axis=0)
        self.rising = {gas: np.zeros(size, dtype=bool) for gas in samples.ppm}
        self.notes = Notes(size)
        self._exceeded = {gas: self._above_tables_1_and_2(gas) for gas in samples.ppm}
        self._compare_with_earlier_samples()

        highest = {gas: at_most(samples, gas) for gas in samples.detection_limit}
        self.gas_levels_at_most = self.gas_levels | gas_levels(highest, samples)
        self.level_at_most = np.where(
            samples.complete, np.max([self.gas_levels_at_most[gas] for gas in GASES], axis=0), 3
        )
        self.at_most = np.max([self.status, self.level_at_most, *self.gas_levels_at_most.values()], axis=0)
        for gas in highest:
            name, known = ("level", self.level) if gas in GASES else ("status", self.status)
            words = f"the detection limit of {gas} is above the standard's limit, and leaves the {name} open"
            self.notes.add(self.gas_levels_at_most[gas] > known, f"{words}: ask the laboratory for a lower one")

    @cached_property
    def any_rising(self) -> np.ndarray:
        """Whether one of the five gases is rising."""
        return np.any([self.rising[gas] for gas in GASES], axis=0)

    @cached_property
    def rise_only(self) -> np.ndarray:
        """Whether the status rests on a rise alone, with every gas within Table 1."""
        return (self.status > 1) & (np.max(list(self.gas_levels.values()), axis=0) == 1)

    def reason(self, rows: np.ndarray, gases: Iterable[str] = _MOST_TELLING_FIRST) -> Any:
        """Which of `gases` exceeded which limit, and what chose the limits. A row of -1 gives NaN."""
        reason = Notes(len(self.status))
        for gas in gases:
            reason.extend(self._exceeded[gas])
        reason.add(self.status == 1, "no limit is exceeded")
        oxygen = self._high_oxygen + np.isnan(self._samples.o2_n2)
        choices = [f"limits for {words} and age {age}" for words in _OXYGEN_WORDS for age in limits.AGE_BANDS]
        reason.choose(oxygen * len(limits.AGE_BANDS) + self._age_band, choices)
        return reason.joined(rows)

    def _above_tables_1_and_2(self, gas: str) -> Notes:
        table, ppm = self.gas_levels[gas] - 1, limits.concentration_limits(gas)
        words = [f"{gas} above {limit} ppm (Table {cell[0] + 1})" for cell, limit in np.ndenumerate(ppm)]
        cell = np.ravel_multi_index((table - 1, self._high_oxygen, self._age_band), ppm.shape, mode="clip")
        exceeded = Notes(len(table))
        exceeded.choose(np.where(table > 0, cell, -1), words)
        return exceeded

    def _compare_with_earlier_samples(self) -> None:
        samples, rows, history = self._samples, np.empty(0, dtype=int), None
        placed = (samples.transformer >= 0) & ~np.isnat(samples.date) & ~samples.no_gas
        for gas, ppm in samples.ppm.items():
            # A gas's history skips the samples that lack it.
            measured = np.flatnonzero(placed & ~np.isnan(ppm))
            if not len(measured):
                continue
            if history is None or not np.array_equal(measured, rows):
                rows, history = measured, History(samples.transformer[measured], samples.date[measured])
            self._compare(gas, rows, history)

    def _compare(self, gas: str, rows: np.ndarray, history: History) -> None:
        """Tables 3 and 4 for one gas. A rise counts only if it holds whatever a detection limit hides."""
        ppm, oxygen, span = self._samples.ppm[gas][rows], self._high_oxygen[rows], history.long_span.astype(int)
        highest = at_most(self._samples, gas)[rows] if gas in self._samples.detection_limit else None
        rise_limits, rate_limits = np.array(limits.RISE_LIMITS[gas]), np.array(limits.RATE_LIMITS[gas])
        rise_words = [f"ppm since the previous sample (Table 3: {limit})" for limit in rise_limits]
        rate_words = [
            f"ppm per year over {months} (Table 4: {limit})"
            for by_span in rate_limits
            for months, limit in zip(_SPAN_WORDS, by_span)
        ]
        left_open = np.zeros(len(self.status), dtype=bool)
        for status, measure, limit, words, column in (
            (2, history.rise, rise_limits[oxygen], rise_words, oxygen),
            (3, history.rate, rate_limits[oxygen, span], rate_words, 2 * oxygen + span),
        ):
            change = np.where(ppm > NOT_DETECTED_PPM, measure(ppm), 0)  # A gas that is gone is not rising.
            exceeds = (change if highest is None else np.minimum(change, measure(ppm, highest))) > limit
            left_open[rows] |= (change > limit) & ~exceeds
            over = rows[exceeds]
            self.rising[gas][over] = True
            self.status[over] = np.maximum(self.status[over], status)

            # Many samples share a rounded change, so each distinct sentence is written once.
            sentence = np.full(len(self.status), -1)
            sentence[over], distinct = pd.factorize(_hundredths(change[exceeds]) * len(words) + column[exceeds])
            sentences = [divmod(key, len(words)) for key in distinct.tolist()]
            self._exceeded[gas].choose(sentence, [f"{gas} up {up / 100:.10g} {words[i]}" for up, i in sentences])
        self.notes.add(left_open & ~self.rising[gas], f"a detection limit leaves open whether {gas} is rising")


def _hundredths(change: np.ndarray) -> np.ndarray:
    """A change in hundredths of a ppm, to about three digits. It is rounded up, so that it never equals its limit."""
    step = np.select([change < 1, change < 100], [1, 10], 100)
    return np.ceil((100 * change / step).round(6)).astype(int) * step
