"""CSV that a spreadsheet opens as data."""

import pandas as pd


def _defused(text: pd.Series) -> pd.Series:
    """A spreadsheet runs a cell that starts like a formula. An apostrophe in front keeps it text."""
    risky = text.str.match(r"\s*[=+@-]|[\t\r]") & ~text.str.fullmatch(r"[+-]?[\d.,]*")
    return text.mask(risky, "'" + text) if risky.any() else text


def as_csv(table: pd.DataFrame, header: bool = True) -> str:
    texts = table.select_dtypes(["object", "string", "category"])
    safe = table.assign(**{name: _defused(column.astype("str")) for name, column in texts.items()})
    safe = safe.set_axis(_defused(pd.Series(table.columns).astype("str")), axis=1)
    # A bare carriage return inside a cell is quoted only if the line end holds one.
    has_return = any(column.astype("str").str.contains("\r").any() for _, column in texts.items())
    return safe.to_csv(index=False, header=header, lineterminator="\r\n" if has_return else "\n")
