"""One style, and one colour for each fault and each method."""

import io
import warnings
from dataclasses import dataclass
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font, get_font_names

# Users' labels may be Chinese, which the main font lacks; any of these that is installed stands in.
_STAND_INS = {"Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "WenQuanYi Zen Hei"}
_FONTS = ["DejaVu Sans", *sorted(_STAND_INS.intersection(get_font_names()))]
sns.set_theme("paper", "whitegrid", font=_FONTS, font_scale=1.1, rc={"svg.hashsalt": "dga", "grid.color": "0.9"})

warnings.filterwarnings("ignore", "Glyph .* missing from font")  # Once a label, where `can_draw` says it once.

# Faults follow Okabe & Ito: blues for discharges, warm for heat. Methods follow Paul Tol's schemes.
COLOURS = {
    "N": "#009E73", "PD": "#CC79A7", "D1": "#56B4E9", "D2": "#0072B2", "T1": "#F0E442", "T2": "#E69F00",
    "T12": "#E69F00", "T3": "#D55E00", "D1+T": "#999999", "D2+T": "#000000", "DT": "#999999", "S": "#B8DDD0",
    "fusion-svm": "#332288", "cnn": "#CC6677", "adaptive-knn": "#117733", "woa-svm": "#0077BB",
    "rbpnn": "#AA4499", "ensemble": "#EE7733", "svm": "#88CCEE", "knn": "#44AA99", "bpnn": "#DDCC77",
    "random-forest": "#999933", "rbf-network": "#882255", "pnn": "#EE99AA", "one-versus-one": "#6699CC",
    "ga-svm": "#CC3311",
    "ssa-svm": "#663333", "pso-svm": "#EECC66", "random-svm": "#AAAAAA", "three-ratio": "#555555",
    "iec-60599": "#777777", "iec-599": "#888888", "rogers": "#999999", "doernenburg": "#BBBBBB",
    "duval-triangle-1": "#222222", "duval-pentagon-1": "#666666",
}  # fmt: skip
_OTHERS = ("#004488", "#DDAA33", "#BB5566", "#228833", "#66CCEE", "#777777", "#AA3377")
MARKERS = "osD^vP<>Xh"


@dataclass(frozen=True)
class Plot:
    figure: Figure
    numbers: pd.DataFrame
    points: pd.DataFrame | None = None  # A row a sample, so never tracked.

    def image(self, kind: str = "png") -> bytes:
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format=kind, dpi=130, metadata={"Date" if kind == "svg" else "Software": None})
        self.figure.set_layout_engine("none")  # Laying out is half the cost of drawing, and is now done.
        return buffer.getvalue()


def colour(label: Any, position: int = 0) -> str:
    """A fault's or method's own colour. Anything else gets one by its position in the legend."""
    return COLOURS.get(str(label), _OTHERS[position % len(_OTHERS)])


def can_draw(text: str) -> bool:
    fonts = [get_font(findfont(FontProperties(family=[name]))) for name in _FONTS]
    return all(any(font.get_char_index(ord(letter)) for font in fonts) for letter in set(text))


def literal(label: Any) -> str:
    """A user's label with no chance of being read as mathematics."""
    return str(label).replace("$", r"\$")


def panels(count: int = 1, width: float = 6.4, height: float = 3.4, **sharing: Any) -> tuple[Figure, list[Any]]:
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False, **sharing)[0])


def legend(figure: Figure, axes: list[Any], title: str | None = None) -> None:
    """One legend for all panels, beside them."""
    entries = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels())}
    if len(entries) > 1:
        figure.legend(entries.values(), entries, loc="outside right center", frameon=False, title=title)
