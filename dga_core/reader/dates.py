"""Sampling dates as people write them. A column that can be read in two ways is refused."""

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.reader.cells import column_text

DATE_ORDERS = ("dmy", "mdy", "ymd")
_THREE_NUMBERS = r"^(\d{1,2})[./ -]+(\d{1,2})[./ -]+(\d{4}|\d{2})\.?((?:[ T,].*)?)$"
_YEAR_FIRST = r"\d{4}[./-]\d{1,2}(?:[./-]\d{1,2}(?:[ T].*)?)?|(?:19|20)\d{6}"
_MONTH_NAME = (
    r"(?:\d{1,2}(?:st|nd|rd|th)?\W*[a-z]{3,9}\W*(?:\d\d){1,2}|[a-z]{3,9}\W*(?:\d{1,2}\w*\W+)?\d{4})(?:[ ,].*)?"
)
_EXCEL_DAY_ZERO = pd.Timestamp("1899-12-30")
_EARLIEST, _LATEST = pd.Timestamp("1950-01-01"), pd.Timestamp("2100-01-01")  # Others are placeholders or slips.


def read_dates(column: pd.Series, order: str | None = None) -> np.ndarray:
    """A column as datetime64, with NaT where a cell is not a date.

    `order` is one of DATE_ORDERS, for dates such as 03/04/2024. Without it, the column's other dates must prove it.

    >>> read_dates(pd.Series(["03/04/2024", "25/04/2024", "2024年5月1日", "soon"])).astype("M8[D]").astype(str).tolist()
    ['2024-04-03', '2024-04-25', '2024-05-01', 'NaT']
    """
    if order not in (None, *DATE_ORDERS):
        raise InputError(f"The date order is one of {', '.join(DATE_ORDERS)}, not {order!r}.")
    if pd.api.types.is_datetime64_any_dtype(column):
        return _plausible(column.dt.tz_localize(None)).to_numpy()
    cell_of_row, distinct = pd.factorize(column, use_na_sentinel=False)
    text = column_text(pd.Series(np.asarray(distinct, dtype=object))).str.normalize("NFKC").str.strip()
    text = text.str.replace("[年月]", "-", regex=True).str.replace("日", " ").str.strip(" -")

    dates = _year_first(text.where(text.str.fullmatch(_YEAR_FIRST)))
    named = text.where(text.str.fullmatch(_MONTH_NAME, case=False))
    excel_days = text.where(text.str.fullmatch(r"\d{5}(?:\.\d+)?")).astype(float)
    for other in (
        pd.to_datetime(named, format="mixed", dayfirst=True, errors="coerce", utc=True).dt.tz_localize(None),
        _EXCEL_DAY_ZERO + pd.to_timedelta(excel_days, unit="D"),
        _three_numbers(text, order, str(column.name)),
    ):
        dates = dates.fillna(_plausible(other))
    return dates.to_numpy()[cell_of_row]


def _plausible(dates: pd.Series) -> pd.Series:
    return dates.where(dates.between(_EARLIEST, _LATEST)).astype("datetime64[s]")


def _year_first(text: pd.Series) -> pd.Series:
    """Year, month and day, and perhaps a time. The time is the one on the clock where the sample was taken."""
    text = text.str.replace(r"(:\d\d(?:\.\d+)?)\s*(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$", r"\1", regex=True)
    parts = text.str.extract(r"(?i)^(.*\d:\d\d)\s*([ap])\.?m\.?$")
    dates = pd.to_datetime(parts[0].fillna(text), format="ISO8601", errors="coerce")
    hours = 12 * (parts[1].str.lower() == "p") - 12 * (parts[1].notna() & (dates.dt.hour >= 12))
    return _plausible(dates + pd.to_timedelta(hours, unit="h"))


def _three_numbers(text: pd.Series, order: str | None, header: str) -> pd.Series:
    """Dates such as 03/04/2024 or 03.04.24, in the one order that fits all of them."""
    parts = text[text.str.match(_THREE_NUMBERS)].str.extract(_THREE_NUMBERS)

    def read_as(order: str) -> pd.Series:
        day, month, year = (parts[order.index(letter)] for letter in "dmy")
        year = year.mask(year.str.len() == 2, year.lt("69").map({True: "20", False: "19"}).astype("str") + year)
        return _year_first(year + "-" + month + "-" + day + parts[3].str.lstrip(","))

    by_order = pd.DataFrame({name: read_as(name) for name in ([order] if order else DATE_ORDERS)})
    by_order = by_order[by_order.notna().any(axis=1)]  # A cell that is no date in any order proves nothing.
    fitting = by_order.dropna(axis=1)
    if fitting.columns.empty:
        one, other = (text[by_order[name].isna().idxmax()] for name in ("mdy", "dmy"))
        raise InputError(
            f'the dates in column "{header}" are not all in one order, as "{one}" and "{other}" show. Correct them, '
            "or give --date-order dmy or --date-order mdy to leave the others without a history."
        )
    if (unclear := fitting.ne(fitting.iloc[:, 0], axis=0).any(axis=1)).any():
        row = unclear.idxmax()
        meanings = " or ".join(f"{date:%d %B %Y}" for date in fitting.loc[row].drop_duplicates())
        options = " or ".join(f"--date-order {name}" for name in fitting)
        raise InputError(
            f'the date "{text[row]}" in column "{header}" may be {meanings}, and the other dates do not settle it. '
            f"Give {options} (date_order= in Python)."
        )
    return fitting.iloc[:, 0].reindex(text.index)
