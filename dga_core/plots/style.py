"""One style for all figures, and one colour for each fault and each method.

The style holds only while one of our figures is built or saved, so the user's own matplotlib settings never change.
"""

import io
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font, get_font_names

COLUMN, PAGE = 3.5, 7.2  # The widths, in inches, of one column of a journal and of two.

# Users' labels may be Chinese, which the main font lacks. Any of these that is installed supplies the characters.
_CHINESE_FONTS = {"Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "WenQuanYi Zen Hei"}
_SETTINGS = {
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "0.3",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.92",
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.6,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,  # Embedded TrueType, which journals accept and editors can change.
    "svg.fonttype": "none",
    "svg.hashsalt": "dga",
}

# Faults follow Okabe & Ito: blues for discharges, warm colours for heat. Methods follow Paul Tol's schemes.
COLOURS = {
    "N": "#009E73", "PD": "#CC79A7", "D1": "#56B4E9", "D2": "#0072B2", "T1": "#F0E442", "T2": "#E69F00",
    "T12": "#E69F00", "T3": "#D55E00", "D1+T": "#999999", "D2+T": "#000000", "DT": "#999999", "S": "#B8DDD0",
    "fusion-svm": "#332288", "cnn": "#CC6677", "adaptive-knn": "#117733", "woa-svm": "#0077BB",
    "rbpnn": "#AA4499", "ensemble": "#EE7733", "svm": "#88CCEE", "knn": "#44AA99", "bpnn": "#DDCC77",
    "random-forest": "#999933", "rbf-network": "#882255", "extra-trees": "#225555", "gradient-boosting": "#997700",
    "pnn": "#EE99AA", "one-versus-one": "#6699CC", "ga-svm": "#CC3311", "ssa-svm": "#663333", "pso-svm": "#EECC66",
    "random-svm": "#AAAAAA", "three-ratio": "#555555", "iec-60599": "#777777", "iec-599": "#888888",
    "rogers": "#999999", "doernenburg": "#BBBBBB", "duval-triangle-1": "#222222", "duval-pentagon-1": "#666666",
}  # fmt: skip
VERDICT_COLOURS = {
    "reproduced": "#117733", "consistent": "#44AA99", "negligible": "#0077BB", "inconclusive": "#DDAA33",
    "not reproduced": "#BB5566", "no verdict": "#AAAAAA",
}  # fmt: skip
HIGHLIGHT = "#E6003C"  # The user's own method.
_OTHER_COLOURS = ("#004488", "#DDAA33", "#BB5566", "#228833", "#66CCEE", "#777777", "#AA3377")
MARKERS = "osD^vP<>Xh"
PAPER_MARK: dict[str, Any] = {"marker": "X", "color": "black", "markersize": 6, "linestyle": "", "zorder": 5}
PAPER_LINE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}
ZERO_LINE: dict[str, Any] = {"color": "0.3", "linewidth": 0.9}


@dataclass(frozen=True)
class Look:
    """What a user may change about any figure. A width of None leaves each figure its own."""

    width: float | None = None
    font: str = "DejaVu Sans"
    font_size: float = 8


_LOOK: ContextVar[Look | None] = ContextVar("look", default=None)


def _current_look() -> Look:
    return _LOOK.get() or Look()


@cache
def _chinese_fonts() -> list[str]:
    return sorted(_CHINESE_FONTS.intersection(get_font_names()))


@contextmanager
def styled(look: Look | None = None) -> Iterator[None]:
    """Our style, for the figures that are built or saved inside this block."""
    look = look or _current_look()
    fonts = {"font.family": [look.font, *_chinese_fonts()], "font.size": look.font_size}
    token = _LOOK.set(look)
    try:
        with matplotlib.style.context(["default", _SETTINGS | fonts]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")  # `can_draw` says this once instead.
            yield
    finally:
        _LOOK.reset(token)


@dataclass(frozen=True)
class Plot:
    """A figure, with all that is needed to draw it again.

    Attributes
    ----------
    figure : matplotlib.figure.Figure
    numbers : DataFrame
        What the figure shows.
    points : DataFrame or None
        For a figure with a point for each sample, those points. They are never stored in the repository.
    recipe : dict or None
        The name of the function that drew it, and that function's options.
    """

    figure: Figure
    numbers: pd.DataFrame
    points: pd.DataFrame | None = None
    recipe: dict[str, Any] | None = None
    look: Look = field(default_factory=_current_look)

    def stamp(self, words: str) -> None:
        """Write a warning, such as SYNTHETIC DATA, above the figure."""
        with styled(self.look):
            self.figure.suptitle(words, color="#B2182B", weight="bold")

    def image(self, kind: str = "png") -> bytes:
        """The figure as a file. It holds no date, so a rerun gives the same bytes.

        Parameters
        ----------
        kind : {"png", "svg", "pdf"}, default "png"

        Returns
        -------
        bytes
        """
        undated = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}[kind]
        buffer = io.BytesIO()
        with styled(self.look):
            self.figure.savefig(buffer, format=kind, dpi=150, metadata=undated)
            self.figure.set_layout_engine("none")  # Laying out is half the cost of drawing, and is now done.
        return buffer.getvalue()


def drawing(draw: Callable[..., Figure]) -> Callable[..., Plot]:
    """Turn `draw(numbers, **options)`, which builds a figure from one table, into a function that gives a `Plot`.

    The options must be plain values and hold no measurement, except for `points`, a table with a row for each
    sample. `plots.redraw` can then call the function again on the saved table.
    """

    @wraps(draw)
    def plot(numbers: pd.DataFrame, **options: Any) -> Plot:
        with styled():
            figure = draw(numbers, **options)
            points = options.pop("points", None)
            name = f"{draw.__module__.rpartition('.')[2]}.{draw.__name__}"
            return Plot(figure, numbers, points, {"function": name, "options": options, "points": points is not None})

    plot.is_drawing = True  # type: ignore[attr-defined]
    return plot


def colour(label: Any, position: int | None = None, highlight: str | None = None) -> str:
    """A fault's or method's own colour, also in "knn, log input" or "rogers (gated)".

    Anything else gets a colour by its `position` in the legend, or by its name if there is no legend.
    """
    if highlight is not None and label == highlight:
        return HIGHLIGHT
    name = str(label).split(",")[0].split(" (")[0]
    position = zlib.crc32(name.encode()) if position is None else position
    return COLOURS.get(name, _OTHER_COLOURS[position % len(_OTHER_COLOURS)])


def can_draw(text: str) -> bool:
    fonts = [get_font(findfont(FontProperties(family=[name]))) for name in (Look().font, *_chinese_fonts())]
    return all(any(font.get_char_index(ord(letter)) for font in fonts) for letter in set(text))


def literal(label: Any) -> str:
    """A user's label with no chance of being read as mathematics, or of being left out of a legend."""
    text = str(label).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def new_figure(width: float = COLUMN, height: float = 2.7) -> Figure:
    return Figure((_current_look().width or width, height), layout="constrained")


def panels(count: int = 1, width: float = COLUMN, height: float = 2.7, **sharing: Any) -> tuple[Figure, list[Any]]:
    """A figure with `count` panels side by side."""
    figure = new_figure(width, height)
    return figure, list(figure.subplots(1, count, squeeze=False, **sharing)[0])


def legend(figure: Figure, axes: list[Any], title: str | None = None) -> None:
    """One legend for all panels, beneath them. The figure grows by its height, so that the panels keep theirs."""
    entries = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels())}
    if len(entries) < 2:
        return
    letter = _current_look().font_size / 72  # In inches.
    entry_width = letter * (0.56 * max(map(len, entries)) + 3.6)
    n_rows = -(-len(entries) // max(1, int(figure.get_figwidth() / entry_width)))
    figure.set_figheight(figure.get_figheight() + 1.6 * letter * (n_rows + bool(title)))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=-(-len(entries) // n_rows), title=title)
