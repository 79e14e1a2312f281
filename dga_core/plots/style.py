"""One style for all figures, and one colour for each fault and each method.

The style holds only while one of our figures is built or saved, so the user's own matplotlib settings never change.
"""

import io
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any
from unicodedata import east_asian_width

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text

from dga_core._utils.errors import InputError
from dga_core.plots.fonts import MAIN_FONT, are_truetype, check_font, fonts_for

COLUMN, PAGE = 3.5, 7.2  # The widths, in inches, of one column of a journal and of two.

_NO_ROOM = "constrained_layout not applied"  # How matplotlib's warning starts.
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
    "svg.fonttype": "none",
    "svg.hashsalt": "dga",
}

# Faults follow Okabe & Ito: blues for discharges, warm colours for heat. Methods follow Paul Tol's schemes.
COLOURS = {
    "N": "#009E73", "PD": "#CC79A7", "D1": "#56B4E9", "D2": "#0072B2", "T1": "#F0E442", "T2": "#E69F00",
    "T12": "#E69F00", "T3": "#D55E00", "D1+T": "#999999", "D2+T": "#000000", "DT": "#999999", "S": "#B8DDD0",
    "?": "#FFFFFF", "random search": "#888888",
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
_LIKE_HIGHLIGHT = ("#BB5566", "#AA3377")
MARKERS = "osD^vP<>Xh"
PAPER_MARK: dict[str, Any] = {"marker": "X", "color": "black", "markersize": 6, "linestyle": "", "zorder": 5}
PAPER_LINE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}
ZERO_LINE: dict[str, Any] = {"color": "0.3", "linewidth": 0.9}


@dataclass(frozen=True)
class Look:
    """What a user may change about any figure. A width of None leaves each figure its own.

    `words` are shown in the place of labels, such as "支持向量机" for "svm", which keeps its colour.
    """

    width: float | None = None
    font: str = MAIN_FONT
    font_size: float = 8
    words: Mapping[str, str] = field(default_factory=dict)


_LOOK: ContextVar[Look | None] = ContextVar("look", default=None)


def _current_look() -> Look:
    return _LOOK.get() or Look()


def letter_height() -> float:
    """The size of the type, in inches."""
    return _current_look().font_size / 72


@contextmanager
def styled(look: Look | None = None) -> Iterator[None]:
    """Our style, for the figures that are built or saved inside this block."""
    look = look or _current_look()
    check_font(look.font)
    fonts = {"font.family": list(dict.fromkeys([look.font, MAIN_FONT])), "font.size": look.font_size}
    token = _LOOK.set(look)
    try:
        with matplotlib.style.context(["default", _SETTINGS | fonts]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")  # A `Plot` finds a font for it.
            yield
    finally:
        _LOOK.reset(token)


@dataclass(frozen=True)
class Plot:
    """A figure, with all that is needed to draw it again.

    `numbers` is what the figure shows. A figure with a point for each sample has those in `points`, which are never
    stored in the repository. `recipe` names the function that drew it, and that function's options.
    """

    figure: Figure
    numbers: pd.DataFrame
    points: pd.DataFrame | None = None
    recipe: dict[str, Any] | None = None
    look: Look = field(default_factory=_current_look)

    def __post_init__(self) -> None:
        self._supply_fonts()

    def _supply_fonts(self) -> list[str]:
        """Give the text the fonts that its letters need, so that none is drawn as a box, and name them."""
        with styled(self.look):
            texts = self.figure.findobj(Text)
            fonts = fonts_for("".join(text.get_text() for text in texts), self.look.font)
        for text in texts:
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *fonts[1:]])))
        return fonts

    def stamp(self, words: str) -> None:
        """Write a warning, such as SYNTHETIC DATA, above the figure."""
        with styled(self.look):
            self.figure.suptitle(words, color="#B2182B", weight="bold")
        self._supply_fonts()

    def image(self, kind: str = "png") -> bytes:
        """The figure as a "png", "svg" or "pdf" file. It holds no date, so a rerun gives the same bytes."""
        undated = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}[kind]
        buffer = io.BytesIO()
        # Embedded TrueType is what journals ask for, but matplotlib writes an invalid file if a font is not TrueType.
        font_type = 42 if are_truetype(self._supply_fonts()) else 3
        with styled(self.look), matplotlib.rc_context({"pdf.fonttype": font_type}):
            if self.look.width or self.look.font_size > Look.font_size:
                warnings.filterwarnings("error", _NO_ROOM)
            try:
                self.figure.savefig(buffer, format=kind, dpi=150, metadata=undated)
            except UserWarning as warning:
                if not str(warning).startswith(_NO_ROOM):
                    raise
                raise InputError(
                    f"At {self.look.font_size:g} points, the labels leave no room for a figure that is "
                    f"{self.figure.get_figwidth():g} in wide. Choose a larger width or a smaller font size."
                ) from None
            self.figure.set_layout_engine("none")  # Laying out is half the cost of drawing, and is now done.
        return buffer.getvalue()


def drawing(draw: Callable[..., Figure]) -> Callable[..., Plot]:
    """Turn `draw(numbers, **options)`, which builds a figure from one table, into a function that gives a `Plot`.

    The options must be plain values and hold no measurement, except for `points`, a table with a row for each
    sample. `plots.redraw` can then call the function again on the saved table. Every such function also
    takes the option `words`; see `Look`.
    """

    @wraps(draw)
    def plot(numbers: pd.DataFrame, words: Mapping[str, str] | None = None, **options: Any) -> Plot:
        with styled(replace(_current_look(), words=words or {})):
            figure = draw(numbers, **options)
            points = options.pop("points", None)
            options |= {"words": words} if words else {}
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
    others = [tint for tint in _OTHER_COLOURS if highlight is None or tint not in _LIKE_HIGHLIGHT]
    return COLOURS.get(name, others[position % len(others)])


def literal(label: Any) -> str:
    """A user's label with no chance of being read as mathematics, or of being left out of a legend."""
    text = _current_look().words.get(str(label), str(label)).replace("$", r"\$")
    text = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)
    return f" {text}" if text.startswith("_") else text


def text_length(text: str) -> int:
    """In Latin letters, of which a Chinese character is as wide as two."""
    return len(text) + sum(east_asian_width(letter) in "WF" for letter in text)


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
    letter = letter_height()
    entry_width = letter * (0.56 * max(map(text_length, entries)) + 3.6)
    n_rows = -(-len(entries) // max(1, int(figure.get_figwidth() / entry_width)))
    figure.set_figheight(figure.get_figheight() + 1.6 * letter * (n_rows + bool(title)))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=-(-len(entries) // n_rows), title=title)
