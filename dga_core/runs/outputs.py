"""A notebook's outputs, each of which carries the numbers that it shows.

The numbers travel in the output's metadata. Two runs are compared through them, because the text of a table changes
when a last digit drifts, and the bytes of a picture change with the fonts.
"""

import base64
import hashlib
import html
import json
from collections.abc import Mapping
from typing import Any

import pandas as pd
from IPython.display import display

from dga_core._utils.spreadsheet import as_csv
from dga_core.runs.tolerances import Tolerance, check_tolerance, exact_columns

METADATA_KEY = "dga"
CLAIM_COLUMNS = ["claim", "reported", "ours", "low", "high", "verdict", "reach", "section", "note"]


def _flat_names(columns: pd.Index) -> list[str]:
    levels = (name if isinstance(name, tuple) else (name,) for name in columns)
    return [", ".join(str(part) for part in parts if part != "") for parts in levels]


def _has_keys(table: pd.DataFrame) -> bool:
    return not isinstance(table.index, pd.RangeIndex) or bool(table.index.name)


def flat_table(table: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """The table with one row of headers and its index as columns, and the number of those columns."""
    table = table.set_axis(_flat_names(table.columns), axis=1)
    if not _has_keys(table):
        return table, 0
    names = [str(name or f"row{level or ''}") for level, name in enumerate(table.index.names)]
    return table.rename_axis(names).reset_index(allow_duplicates=True), len(names)


def numbers_of(table: pd.DataFrame, tolerance: Tolerance) -> dict[str, Any]:
    """What `compare_tables` needs to know of a table. Nothing is rounded."""
    flat, n_keys = flat_table(table)
    check_tolerance(tolerance, flat.columns)
    return {"numbers": as_csv(flat), "keys": n_keys, "tolerance": tolerance}


def checksum(data: Mapping[str, str]) -> str:
    """Ties an output's text or picture to the numbers beside it, so that neither can be edited alone."""
    shown = {kind: "".join(content).strip() for kind, content in data.items()}
    return hashlib.sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()[:16]


def _display(data: dict[str, str], record: dict[str, Any], **metadata: Any) -> None:
    display(data, raw=True, metadata={METADATA_KEY: record | {"checksum": checksum(data)}, **metadata})


def _heading(caption: str) -> dict[str, str]:
    return {"text/plain": caption, "text/html": f"<p><b>{html.escape(caption)}</b></p>"}


def _as_shown(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    """Measured values are rounded, here and nowhere else. Keys and the paper's values appear in full."""
    names = _flat_names(table.columns)
    exact, shown = exact_columns(names, 0), table.astype(object)
    for position, name in enumerate(names):
        pattern = "z.12g" if name in exact else f"z.{digits}f"
        shown.isetitem(position, [_cell(value, pattern) for value in shown.iloc[:, position]])
    return shown.rename(index=lambda key: _cell(key, "z.12g")) if _has_keys(table) else shown


def _cell(value: Any, pattern: str) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return format(value, pattern) if pd.api.types.is_float(value) else str(value)


def table_html(table: pd.DataFrame, digits: int) -> str:
    with pd.option_context("display.max_colwidth", None):
        return _as_shown(table, digits).to_html(border=0, index=_has_keys(table))


def display_table(table: pd.DataFrame, caption: str, digits: int, numbers: dict[str, Any]) -> None:
    text = _as_shown(table, digits).to_string(index=_has_keys(table))
    body = {"text/plain": text, "text/html": table_html(table, digits)}
    data = {kind: f"{heading}\n{body[kind]}" if caption else body[kind] for kind, heading in _heading(caption).items()}
    _display(data, numbers | {"caption": caption, "digits": digits})


def display_picture(png: bytes, caption: str, description: str, record: dict[str, Any]) -> None:
    if caption:
        display(_heading(caption), raw=True)
    data = {"text/plain": "figure", "image/png": base64.b64encode(png).decode()}
    _display(data, record, **{"image/png": {"alt": description}})


def display_sentence(template: str, values: tuple[Any, ...], tolerance: Tolerance) -> None:
    text = template.format(*values)
    numbers = numbers_of(pd.DataFrame([values], columns=[f"value {i + 1}" for i in range(len(values))]), tolerance)
    _display({"text/plain": text}, numbers | {"caption": template})
