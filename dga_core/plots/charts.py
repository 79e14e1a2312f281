"""Charts of summaries: tables with the columns mean, low and high, and perhaps `reported` for the paper's value.

Each public function gathers its input into one table, and a `drawing` function then draws from that table alone.
"""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullFormatter
from matplotlib.transforms import offset_copy
lazy import seaborn  # It takes a second to load.

from dga_core.plots.style import (
    COLUMN,
    MARKERS,
    PAGE,
    PAPER_LINE,
    PAPER_MARK,
    ZERO_LINE,
    Plot,
    colour,
    drawing,
    legend,
    letter_height,
    literal,
    panels,
    text_length,
)  # fmt: skip

Panels = Mapping[str, pd.DataFrame]  # By title or axis label.
MEAN_INTERVAL = "our mean, 95 % interval"


def _joined(tables: Panels, *index_names: str) -> pd.DataFrame:
    return pd.concat({label: table.rename_axis(list(index_names)) for label, table in tables.items()}, names=["panel"])


def _by_panel(numbers: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    return {label: table.droplevel(0) for label, table in numbers.groupby(level=0, sort=False, dropna=False)}


def _axis_label(label: str, inches: float) -> str:
    letters = max(12, int(inches / (0.6 * letter_height())))
    return "\n".join(textwrap.fill(line, letters) for line in literal(label).splitlines())


def _reported(table: pd.DataFrame) -> pd.Series:
    return table["reported"].dropna() if "reported" in table else pd.Series()


def intervals(tables: Panels, reported: Mapping[str, float] | None = None, **options: Any) -> Plot:
    """A dot and its interval for each row, in a panel for each axis label.

    `tables` are summaries, such as `results.summary()`, by axis label. A label that ends in "points" gets a line at
    zero. `reported` has the paper's value for some rows, which is marked in the first panel; a column `reported` does
    the same in any. Of the options, `interval` names the interval in the legend, `highlight` names the user's own
    method, and `width` is in inches.

    >>> summary = pd.DataFrame({"mean": [80], "low": [77], "high": [83]}, ["knn"])
    >>> intervals({"accuracy, %": summary}, reported={"knn": 84.3}).numbers["reported"].tolist()
    [84.3]
    """
    if reported:
        label, first = next(iter(tables.items()))
        tables = {**tables, label: first.assign(reported=first.index.map(reported))}
    return draw_intervals(_joined(tables, "name"), **options)


@drawing
def draw_intervals(
    numbers: pd.DataFrame, interval: str = MEAN_INTERVAL, highlight: str | None = None, width: float | None = None
) -> Figure:
    tables, names = _by_panel(numbers), list(numbers.index.unique(1))
    longest = max(text_length(literal(name)) for name in names)
    width = width or (COLUMN if len(tables) == 1 and longest <= 24 else PAGE)
    alike = len({label.split()[0] for label in tables}) == 1  # The same quantity belongs on the same scale.
    height = 0.75 + max(0.22, 1.5 * letter_height()) * len(names)
    figure, axes = panels(len(tables), width, height, sharey=True, sharex=alike)
    for ax, (label, table) in zip(axes, tables.items()):
        for name, row in table.iterrows():
            tint = colour(name, 0, highlight)
            ax.plot([row["low"], row["high"]], [names.index(name)] * 2, color=tint, linewidth=2.2)
            ax.plot(row["mean"], names.index(name), "o", color=tint, markersize=5)
        ax.plot([], [], "o-", color="0.4", markersize=5, label=interval)
        if len(paper := _reported(table)):
            ax.plot(paper, [names.index(name) for name in paper.index], label="the paper", **PAPER_MARK)
        if label.endswith("points"):
            ax.axvline(0, **ZERO_LINE)
        ax.set(yticks=range(len(names)), yticklabels=map(literal, names), ylim=(len(names) - 0.4, -0.6))
        ax.set_xlabel(_axis_label(label, (figure.get_figwidth() - 0.06 * longest) / len(tables)))
    legend(figure, axes)
    return figure


def bars(table: pd.DataFrame, ylabel: str, xlabel: str = "", **options: Any) -> Plot:
    """Grouped bars with their intervals, for a summary that is indexed by (series, category).

    Of the options, `highlight` names the user's own method, and `width` is in inches.
    """
    return draw_bars(table.rename_axis(["series", xlabel or "category"]), ylabel=ylabel, xlabel=xlabel, **options)


@drawing
def draw_bars(
    numbers: pd.DataFrame, ylabel: str, xlabel: str, highlight: str | None = None, width: float | None = None
) -> Figure:
    series, categories = _by_panel(numbers), list(numbers.index.unique(1))
    figure, (ax,) = panels(width=width or (COLUMN if len(numbers) <= 14 else PAGE), height=2.5)
    for i, (name, part) in enumerate(series.items()):
        part, bar = part.reindex(categories), 0.8 / len(series)
        x = pd.Series(np.arange(len(categories)) - 0.4 + (i + 0.5) * bar, categories)
        ax.bar(x, part["mean"], bar, color=colour(name, i, highlight), label=literal(name))
        if "low" in part:
            ax.vlines(x, part["low"], part["high"], color="0.15", linewidth=1.2, label="95 % interval")
        if len(paper := _reported(part)):
            ax.plot(x[paper.index], paper, label="the paper", markeredgecolor="white", **PAPER_MARK | {"markersize": 7})
    ax.set(xticks=range(len(categories)), xticklabels=map(literal, categories), xlabel=literal(xlabel), ylabel=ylabel)
    ax.grid(axis="x", visible=False)
    legend(figure, [ax])
    return figure


def lines(tables: Panels, xlabel: str, **options: Any) -> Plot:
    """Curves with intervals, for summaries that are indexed by (series, x), in a panel for each axis label.

    A column `x` takes the place of the second index level, and a column `reported` marks the paper's points. Of the
    options, `log` makes the x axis logarithmic, `diagonal` adds the line of perfect calibration, and `reported` a level
    line in the first panel. `title` is the legend's, `highlight` names the user's own method, and `width` is in inches.
    """
    binned = any("x" in table for table in tables.values())
    numbers = _joined(tables, options.get("title") or "series", "bin" if binned else xlabel)
    return draw_lines(numbers, xlabel=xlabel, **options)


@drawing
def draw_lines(
    numbers: pd.DataFrame,
    xlabel: str,
    log: bool = False,
    diagonal: bool = False,
    reported: float | None = None,
    title: str | None = None,
    highlight: str | None = None,
    width: float | None = None,
) -> Figure:
    tables, names = _by_panel(numbers), list(numbers.index.unique(1))
    figure, axes = panels(len(tables), width or (COLUMN if len(tables) == 1 else PAGE), 2.6)
    for ax, (ylabel, table) in zip(axes, tables.items()):
        for name, part in _by_panel(table).items():
            i, x = names.index(name), part.get("x", part.index).to_numpy(dtype=float)
            tint = colour(name, i, highlight)
            if "low" in part and len(names) <= 3:
                ax.fill_between(x, part["low"], part["high"], color=tint, alpha=0.18, linewidth=0)
            elif "low" in part:  # More bands than that would merge, so whiskers stand side by side instead.
                aside = offset_copy(ax.transData, figure, 1.5 * (i - (len(names) - 1) / 2), units="points")
                ax.vlines(x, part["low"], part["high"], color=tint, alpha=0.6, linewidth=1.1, transform=aside)
                ax.update_datalim(np.c_[np.r_[x, x], np.r_[part["low"], part["high"]]])
            marks = {"marker": MARKERS[i % len(MARKERS)], "markersize": 3.5, "markevery": max(1, len(x) // 12)}
            ax.plot(x, part["mean"], color=tint, label=literal(name), zorder=3 + (name == highlight), **marks)
            if len(_reported(part)):
                ax.plot(x, part["reported"], label="the paper", **PAPER_MARK)
        if diagonal:
            ax.axline((50, 50), slope=1, color="0.4", linestyle=":", label="perfect calibration")
        if ylabel.endswith("points"):
            ax.axhline(0, **ZERO_LINE)
        ax.set(xlabel=literal(xlabel), ylabel=_axis_label(ylabel, 2.4), xscale="log" if log else "linear")
        if log:
            ax.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
        else:
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    if reported is not None:
        axes[0].axhline(reported, label="the paper", **PAPER_LINE)
    legend(figure, axes, title)
    return figure


def heatmaps(tables: Panels, unit: str, digits: int = 0, **options: Any) -> Plot:
    """Annotated tables on one colour scale, side by side under their titles.

    `unit` labels the colour bar, each cell shows `digits` decimals, and the option `width` is in inches.
    """
    first = next(iter(tables.values()))
    labels = {"xlabel": first.columns.name or "", "ylabel": first.index.name or ""}
    return draw_heatmaps(_joined(tables, first.index.name or "row"), unit=unit, digits=digits, **labels, **options)


@drawing
def draw_heatmaps(
    numbers: pd.DataFrame, unit: str, digits: int, xlabel: str, ylabel: str, width: float | None = None
) -> Figure:
    tables = {title: table.dropna(axis=1, how="all") for title, table in _by_panel(numbers).items()}
    n_rows, n_columns = np.max([table.shape for table in tables.values()], axis=0)
    width = width or (COLUMN if len(tables) == 1 and n_columns <= 7 and n_rows <= 9 else PAGE)
    figure, axes = panels(len(tables), width, 1.1 + max(0.24, 1.5 * letter_height()) * n_rows)
    figure.set_layout_engine("none")  # seaborn draws each panel once to measure it, and that needs no layout.
    low, high = np.nanmin(numbers.to_numpy(dtype=float)), np.nanmax(numbers.to_numpy(dtype=float))
    for ax, (title, table) in zip(axes, tables.items()):
        cells = {"annot": True, "fmt": f"z.{digits}f", "annot_kws": {"size": "small"}}
        scale = {"cmap": "Blues", "vmin": low, "vmax": high, "cbar": False}
        seaborn.heatmap(table.astype(float), ax=ax, xticklabels=False, yticklabels=False, **cells, **scale)
        names = [literal(name) for name in table.columns]
        crowded = sum(map(text_length, names)) > 8 * width / len(tables)
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        ax.set_xticks(np.arange(len(names)) + 0.5, names, **slant)
        ax.set_yticks(np.arange(len(table)) + 0.5, map(literal, table.index))
        ax.set_title("" if pd.isna(title) else literal(title))  # An empty title is read from a CSV file as NaN.
        ax.set(xlabel=literal(xlabel), ylabel=literal(ylabel) if ax is axes[0] else "")
        ax.grid(visible=False)
    figure.set_layout_engine("constrained")
    figure.colorbar(axes[0].collections[0], ax=axes, label=unit, aspect=30)
    return figure


def count_distribution(shares: Any, xlabel: str, ylabel: str, reported: float) -> Plot:
    """A bar for each count from 0 up, with the paper's count marked."""
    numbers = pd.DataFrame({"share": shares}, pd.Index(range(len(shares)), name=xlabel))
    return draw_count_distribution(numbers, ylabel=ylabel, reported=reported)


@drawing
def draw_count_distribution(numbers: pd.DataFrame, ylabel: str, reported: float) -> Figure:
    figure, (ax,) = panels(height=2.3)
    ax.bar(numbers.index, numbers["share"], color=colour("", 0), label="our studies")
    ax.axvline(reported, label=f"the paper: {reported:g}", **PAPER_LINE)
    ax.set(xlabel=numbers.index.name, ylabel=ylabel)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    legend(figure, [ax])
    return figure
