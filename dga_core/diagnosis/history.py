"""How fast a gas rises in a transformer: the change and the rate that IEEE C57.104-2019 asks for."""

import numpy as np
import pandas as pd

# A rate is fitted to the last 3 to 6 samples, which must span 4 to 24 months.
FEWEST_SAMPLES, MOST_SAMPLES = 3, 6
SHORTEST_MONTHS, LONG_FROM_MONTHS, LONGEST_MONTHS = 4, 10, 24
_YEAR = np.timedelta64(int(365.25 * 24), "h")


class History:
    """Links each sample to the earlier samples of its transformer, whatever the order of the rows.

    A visit is one transformer on one date. Samples of one visit are not compared with each other, and a later
    sample is compared with their mean.

    Parameters
    ----------
    transformer : array of int
        A number for each row's transformer.
    date : array of datetime64
        Each row's date, with none missing.

    Attributes
    ----------
    long_span : array of bool
        Whether a row's rate spans 10 months or more, which chooses the column of Table 4.

    Examples
    --------
    >>> history = History(np.zeros(3, int), np.datetime64("2020-01-01") + np.array([0, 123, 125]))
    >>> hydrogen = np.array([40.0, 40, 60])
    >>> history.rise(hydrogen).tolist(), history.rate(hydrogen).round(1).tolist()
    ([nan, 0.0, 20.0], [nan, nan, 30.2])
    """

    def __init__(self, transformer: np.ndarray, date: np.ndarray) -> None:
        visits = pd.DataFrame({"transformer": transformer, "date": date}).groupby(["transformer", "date"])
        self._visit, sizes = visits.ngroup().to_numpy(), visits.size()
        self._sizes = sizes.to_numpy()
        owner, dates = sizes.index.get_level_values("transformer").to_numpy(), sizes.index.get_level_values("date")

        # Column v of these arrays describes visit v and the five before it, the latest first.
        steps_back = np.arange(len(dates)) - np.arange(MOST_SAMPLES)[:, None]
        self._earlier = steps_back.clip(0)
        same_transformer = (steps_back >= 0) & (owner[self._earlier] == owner)
        self._has_previous = same_transformer[1]

        days = dates.normalize()
        earlier_days = days.to_numpy()[self._earlier]

        def months_ago(months: int) -> np.ndarray:
            return (days - pd.DateOffset(months=months)).to_numpy()

        def spans(months: int) -> np.ndarray:
            return (in_window & (earlier_days <= months_ago(months))).any(axis=0)

        in_window = same_transformer & (earlier_days >= months_ago(LONGEST_MONTHS))
        self.long_span = spans(LONG_FROM_MONTHS)[self._visit]
        has_rate = (in_window.sum(axis=0) >= FEWEST_SAMPLES) & spans(SHORTEST_MONTHS)

        # The least-squares slope is a weighted sum of the values, with weights (t - mean t) / sum((t - mean t)²).
        years = in_window * ((dates.to_numpy()[self._earlier] - dates.to_numpy()) / _YEAR)
        centred = in_window * (years - years.sum(axis=0) / in_window.sum(axis=0))
        self._weights = centred / np.where(has_rate, (centred**2).sum(axis=0), np.nan)

    def _by_visit(self, ppm: np.ndarray) -> np.ndarray:
        return np.bincount(self._visit, ppm) / self._sizes

    def rise(self, ppm: np.ndarray, at_most: np.ndarray | None = None) -> np.ndarray:
        """The change since the previous visit in ppm, or NaN at the first.

        If each value is only known to lie between `ppm` and `at_most`, this is the smallest change possible.
        """
        previous = self._by_visit(ppm if at_most is None else at_most)[self._earlier[1]]
        return _tidy(ppm - np.where(self._has_previous, previous, np.nan)[self._visit])

    def rate(self, ppm: np.ndarray, at_most: np.ndarray | None = None) -> np.ndarray:
        """The least-squares slope in ppm per year, or NaN without enough samples. `at_most` is as in `rise`."""
        weights, values = self._weights[1:], self._by_visit(ppm)[self._earlier[1:]]
        if at_most is not None:
            values = np.where(weights < 0, self._by_visit(at_most)[self._earlier[1:]], values)
        return _tidy(self._weights[0, self._visit] * ppm + (weights * values).sum(axis=0)[self._visit])


def _tidy(change: np.ndarray) -> np.ndarray:
    """Any rise of acetylene counts, so the floating-point residue of a steady value must be exactly zero."""
    return change.round(6) + 0.0
