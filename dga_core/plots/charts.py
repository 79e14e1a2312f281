"""Charts of summaries: tables with the columns mean, low and high (a 95 % interval)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from dga_core.plots.style import MARKERS, Plot, colour, legend, literal, panels
from dga_core.vocabulary import MEANINGS, in_order

Panels = Mapping[str, pd.DataFrame]  # By title or axis label.


def _joined(tables: Panels, *index_names: str) -> pd.DataFrame:
    tables = {label: table.rename_axis(list(index_names)) if index_names else table for label, table in tables.items()}
    return pd.concat(tables, names=["panel"]) if len(tables) > 1 else next(iter(tables.values()))


def _whiskers(table: pd.DataFrame) -> Any:
    if "low" in table:
        return np.clip([table["mean"] - table["low"], table["high"] - table["mean"]], 0, None)
    return None


def intervals(tables: Panels, reported: Mapping[str, float] | None = None) -> Plot:
    """A dot and its interval for each row, in a panel for each axis label. Crosses mark `reported` values."""
    names = list(dict.fromkeys(name for table in tables.values() for name in table.index))
    alike = all("accuracy" in label for label in tables)
    figure, axes = panels(len(tables), 3.6 + 3.2 * len(tables), 1.1 + 0.3 * len(names), sharey=True, sharex=alike)
    for ax, (label, table) in zip(axes, tables.items()):
        for name, row in table.iterrows():
            y, tint = names.index(name), colour(str(name).split(",")[0])
            ax.plot([row["low"], row["high"]], [y, y], color=tint, linewidth=2)
            ax.plot(row["mean"], y, "o", color=tint, markersize=6)
        ax.set(xlabel=label, yticks=range(len(names)), yticklabels=map(literal, names), ylim=(len(names) - 0.4, -0.6))
        if label.endswith("points"):  # A difference, which is read against zero.
            ax.axvline(0, color="0.3", linewidth=1)
    if shown := {name: value for name, value in (reported or {}).items() if name in names}:
        axes[0].plot([], [], "o-", color="0.4", label="ours, 95 %")
        axes[0].plot(list(shown.values()), [names.index(name) for name in shown], "kX", markersize=7, label="paper")
    legend(figure, axes)
    return Plot(figure, _joined(tables, "name"))


def bars(table: pd.DataFrame, ylabel: str, xlabel: str = "") -> Plot:
    """Grouped bars for a table indexed by (series, category)."""
    series, categories = (list(table.index.unique(level)) for level in (0, 1))
    figure, (ax,) = panels(width=min(11, 5.6 + 0.12 * len(table)))
    for i, name in enumerate(series):
        part, width = table.loc[name].reindex(categories), 0.8 / len(series)
        x = np.arange(len(categories)) - 0.4 + (i + 0.5) * width
        thin = {"linewidth": 0.8, "ecolor": "0.25"}
        ax.bar(x, part["mean"], width, yerr=_whiskers(part), color=colour(name, i), label=literal(name), error_kw=thin)
    ax.set(xticks=range(len(categories)), xticklabels=map(literal, categories), xlabel=xlabel, ylabel=ylabel)
    ax.grid(axis="x", visible=False)
    legend(figure, [ax])
    return Plot(figure, table.rename_axis(["series", xlabel or "category"]))


def lines(tables: Panels, xlabel: str, log: bool = False, diagonal: bool = False, title: str | None = None) -> Plot:
    """Curves with intervals for tables indexed by (series, x), in a panel for each axis label."""
    figure, axes = panels(len(tables), 3.4 + 3.4 * len(tables))
    series = list(dict.fromkeys(name for table in tables.values() for name in table.index.unique(0)))
    for ax, (ylabel, table) in zip(axes, tables.items()):
        for name in table.index.unique(0):
            part, i = table.loc[name], series.index(name)
            x = part.get("x", part.index).to_numpy(dtype=float)
            every, tint = max(1, len(x) // 16), colour(name, i)
            if "low" in part and len(series) <= 3:
                ax.fill_between(x, part["low"], part["high"], color=tint, alpha=0.15, linewidth=0)
            elif "low" in part:  # More bands than that would merge, so whiskers stand side by side instead.
                aside = offset_copy(ax.transData, figure, 2 * i + 1 - len(series) if len(x) > 1 else 0, units="points")
                ax.vlines(x, part["low"], part["high"], color=tint, alpha=0.5, linewidth=0.8, transform=aside)
                ax.update_datalim(np.c_[np.r_[x, x], np.r_[part["low"], part["high"]]])
            style = {"marker": MARKERS[i % len(MARKERS)], "markersize": 4 if len(x) > 1 else 7, "markevery": every}
            ax.plot(x, part["mean"], color=tint, label=literal(name), **style)
        if diagonal:
            ax.axline((50, 50), slope=1, color="0.4", linestyle=":", label="perfect calibration")
        ax.set(xlabel=xlabel, ylabel=ylabel, xscale="log" if log else "linear")
        if not log:
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    legend(figure, axes, title)
    binned = any("x" in table for table in tables.values())
    return Plot(figure, _joined(tables, title or "series", "bin" if binned else xlabel))


def heatmaps(tables: Panels, unit: str, digits: int = 0) -> Plot:
    """Annotated tables on one colour scale, in a panel for each title."""
    rows, columns = np.max([table.shape for table in tables.values()], axis=0)
    width = 2 + len(tables) * (0.5 + (0.4 + 0.15 * digits) * columns)
    figure, axes = panels(len(tables), max(width, 5.5), 1.5 + 0.32 * rows)
    limits = {
        "vmin": min(t.min(axis=None) for t in tables.values()),
        "vmax": max(t.max(axis=None) for t in tables.values()),
    }
    for ax, (title, table) in zip(axes, tables.items()):
        shown = table.rename(index=literal, columns=literal)
        sns.heatmap(shown, ax=ax, annot=True, fmt=f".{digits}f", cmap="Blues", cbar=False, **limits)
        ax.set_title(title)
        ax.tick_params(axis="y", rotation=0)
        ax.tick_params(axis="x", rotation=35 * (max(map(len, shown.columns)) > 5))
    figure.colorbar(axes[-1].collections[0], ax=axes, label=unit)
    return Plot(figure, _joined(tables))


def scatter_by_fault(ax: Any, x: Any, y: Any, faults: Any, size: float = 22) -> None:
    x, y, faults = np.asarray(x), np.asarray(y), np.asarray(faults)
    for i, fault in enumerate(in_order(faults)):
        rows, shape = faults == fault, list(MEANINGS).index(fault) if fault in MEANINGS else i
        style = {"marker": MARKERS[shape % len(MARKERS)], "linewidth": 0.3, "edgecolor": "0.2", "zorder": 3}
        ax.scatter(x[rows], y[rows], size, colour(fault, i), label=literal(fault), **style)


def samples(points: pd.DataFrame, numbers: pd.DataFrame, ring: str = "", level: float | None = None) -> Plot:
    """A point a row: the first two columns against each other, coloured by `fault`.

    Rows where the column `ring` is true are ringed. `numbers` is the summary that stands for the points.
    """
    figure, (ax,) = panels(width=7, height=4.2)
    (x, y), drawn = points.columns[:2], points.copy()
    if not pd.api.types.is_numeric_dtype(points[y]):
        names = in_order([*points[y], *points["fault"]])
        drawn[y] = points[y].map(names.index)
        ax.set_yticks(range(len(names)), map(literal, names))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=points[x].dtype.kind == "i", steps=[1, 2, 5, 10]))
    scatter_by_fault(ax, drawn[x], drawn[y], drawn["fault"])
    if ring:
        ringed = drawn[drawn[ring]]
        ax.scatter(ringed[x], ringed[y], 110, facecolor="none", edgecolor="black", label=ring, zorder=4)
    if level is not None:
        ax.axhline(level, color="0.3", linestyle="--", linewidth=1)
    ax.set(xlabel=x, ylabel=y)
    legend(figure, [ax])
    return Plot(figure, numbers, points)


def surface(table: pd.DataFrame, paths: np.ndarray, marks: Mapping[str, Any], unit: str) -> Plot:
    """A table over log axes (index: y, columns: x), under the (iteration, agent, x or y) paths of a search."""
    figure, (ax,) = panels(width=7.6, height=4.4)
    filled = ax.contourf(table.columns, table.index, table, levels=10, cmap="Blues")
    figure.colorbar(filled, label=unit)
    ax.plot(paths[..., 0], paths[..., 1], color="white", linewidth=0.6, alpha=0.8)
    ax.plot(*paths[0].T, "o", color="white", markeredgecolor="black", label="start", clip_on=False)
    ax.plot(*paths[-1].T, "o", color="#DDAA33", markeredgecolor="black", label="end", clip_on=False)
    for (name, point), marker in zip(marks.items(), "*X"):
        ax.plot(
            *point, marker, color="#BB5566", markeredgecolor="white", markersize=14, zorder=5, label=name, clip_on=False
        )
    ax.set(xscale="log", yscale="log", xlabel=table.columns.name, ylabel=table.index.name)
    legend(figure, [ax])
    return Plot(figure, table.rename(index="{:.3g}".format, columns="{:.3g}".format))
