"""A notebook's outputs, each of which carries the numbers that it shows.

The numbers travel in the output's metadata. Two runs are compared through them, because the text of a table changes
when a last digit drifts, and the bytes of a picture change with the fonts.
"""

import base64
import hashlib
import html
import json
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd
from IPython.display import display

from dga_core._utils.spreadsheet import as_csv
from dga_core.evaluation.claims import verdict_in_words
from dga_core.saved import flat_names, flat_table, has_keys
from dga_core.study.tolerances import Limits, Tolerance, limits_of
lazy from dga_core.plots.style import Plot

METADATA_KEY = "dga"


def checksum(data: Mapping[str, str]) -> str:
    """Ties an output's text or picture to the numbers beside it, so that neither can be edited alone."""
    shown = {kind: "".join(content).strip() for kind, content in data.items()}
    return hashlib.sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()[:16]


def _display(data: dict[str, str], numbers: pd.DataFrame, limits: Limits, about: dict[str, Any], **more: Any) -> None:
    record = {"numbers": as_csv(flat_table(numbers)[0]), "limits": limits, **about, "checksum": checksum(data)}
    display(data, raw=True, metadata={METADATA_KEY: record, **more})


def _heading(caption: str) -> dict[str, str]:
    return {"text/plain": caption, "text/html": f"<p><b>{html.escape(caption)}</b></p>"}


def _as_shown(table: pd.DataFrame, digits: int, exact: Collection[str]) -> pd.DataFrame:
    """Measured values are rounded, here and nowhere else. Keys and the paper's values appear in full."""
    shown = table.astype(object)
    for position, name in enumerate(flat_names(table.columns)):
        pattern = "z.12g" if name in exact else f"z.{digits}f"
        shown.isetitem(position, [_cell(value, pattern) for value in shown.iloc[:, position]])
    return shown.rename(index=lambda key: _cell(key, "z.12g")) if has_keys(table) else shown


def _cell(value: Any, pattern: str) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return format(value, pattern) if pd.api.types.is_float(value) else str(value)


def table_html(table: pd.DataFrame, digits: int, exact: Collection[str]) -> str:
    with pd.option_context("display.max_colwidth", None):
        return _as_shown(table, digits, exact).to_html(border=0, index=has_keys(table))


def display_table(
    table: pd.DataFrame, caption: str, digits: int, limits: Limits, numbers: pd.DataFrame | None = None
) -> None:
    """`numbers` is the table behind the one that is shown, if they differ."""
    text = _as_shown(table, digits, limits["exact"]).to_string(index=has_keys(table))
    body = {"text/plain": text, "text/html": table_html(table, digits, limits["exact"])}
    data = {kind: f"{heading}\n{body[kind]}" if caption else body[kind] for kind, heading in _heading(caption).items()}
    _display(data, table if numbers is None else numbers, limits, {"caption": caption, "digits": digits})


def claims_to_read(claims: pd.DataFrame) -> pd.DataFrame:
    """The columns of claims.json that a reader needs, with the verdict beside the claim."""
    return claims.assign(
        claim=claims["claim"].mask(claims["primary"], claims["claim"] + " (the primary claim)"),
        verdict=list(map(verdict_in_words, claims["verdict"], claims["reach"])),
    )[["claim", "verdict", "reported", "ours", "low", "high", "section", "note"]]


def _labels(plot: Plot) -> list[str]:
    labels = (label for ax in plot.figure.axes for label in (ax.get_title(), ax.get_ylabel(), ax.get_xlabel()))
    return list(dict.fromkeys(" ".join(label.split()) for label in labels if label))


def alt_text(plot: Plot, caption: str) -> str:
    """Words for a reader who cannot see the figure: its caption, its axes and its legend."""
    entries = [text.get_text() for legend in plot.figure.legends for text in legend.get_texts()]
    parts = {"Axes and panels": _labels(plot), "Legend": entries}
    sentences = [caption.rstrip("."), *(f"{name}: {'; '.join(words)}" for name, words in parts.items() if words)]
    return " ".join(f"{sentence}." for sentence in sentences if sentence) or "A diagram."


def display_plot(plot: Plot, caption: str, limits: Limits) -> bytes:
    """Show the figure, and return its PNG."""
    if caption:
        display(_heading(caption), raw=True)
    png, about = plot.image(), {"drawing": json.dumps(plot.recipe or _labels(plot))}
    data = {"text/plain": "figure", "image/png": base64.b64encode(png).decode()}
    _display(data, plot.numbers, limits, about, **{"image/png": {"alt": alt_text(plot, caption)}})
    return png


def display_sentence(template: str, values: tuple[Any, ...], tolerance: Tolerance) -> None:
    numbers = pd.DataFrame([values], columns=[f"value {i + 1}" for i in range(len(values))])
    text = template.format(*values)
    data = {"text/plain": text, "text/html": f"<p>{html.escape(text)}</p>"}
    _display(data, numbers, limits_of(numbers, tolerance), {"caption": template})
