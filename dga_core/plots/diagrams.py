"""Schematics. Their "numbers" are the words and links drawn."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from dga_core.plots.style import COLOURS, COLUMN, PAGE, Plot, drawing, literal, panels


def _box(ax: Any, x: float, y: float, text: str) -> Any:
    fill = to_rgba(COLOURS[text], 0.4) if text in COLOURS else "#EEF2F7"
    frame = {"boxstyle": "round,pad=0.45", "facecolor": fill, "edgecolor": "0.35"}
    return ax.text(x, y, literal(text), ha="center", va="center", bbox=frame)


def _arrow(ax: Any, start: Any, end: Any) -> None:
    style = {"arrowstyle": "-|>", "color": "0.3"}
    style |= {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    ax.annotate("", end.get_position(), start.get_position(), arrowprops=style)


def flow(steps: Sequence[str], loop: tuple[int, int, str] | None = None) -> Plot:
    """A flow chart from top to bottom. `loop` is an arrow back: from which step, to which, and on what condition."""
    return draw_flow(pd.DataFrame({"step": steps}), loop=loop and list(loop))


@drawing
def draw_flow(numbers: pd.DataFrame, loop: list[Any] | None) -> Figure:
    steps = [textwrap.fill(step, 36 if loop else 48) for step in numbers["step"]]
    most_lines = max(step.count("\n") + 1 for step in steps)
    figure, (ax,) = panels(width=COLUMN, height=0.2 + (0.36 + 0.13 * most_lines) * len(steps))
    boxes = [_box(ax, 0, -i, step) for i, step in enumerate(steps)]
    for start, end in zip(boxes, boxes[1:]):
        _arrow(ax, start, end)
    if loop:
        ax.plot([0, 0.8, 0.8], [-loop[0], -loop[0], -loop[1]], color="0.3", linewidth=1, zorder=0)
        back = {"arrowstyle": "-|>", "color": "0.3", "patchB": boxes[loop[1]].get_bbox_patch(), "shrinkA": 0}
        ax.annotate("", (0, -loop[1]), (0.8, -loop[1]), arrowprops=back)
        ax.text(0.84, -(loop[0] + loop[1]) / 2, textwrap.fill(loop[2], 30), va="center", rotation=90)
    ax.set(xlim=(-0.78, 1.0) if loop else (-1, 1), ylim=(0.5 - len(steps), 0.5))
    ax.axis("off")
    return figure


def tree(children: Mapping[str, Sequence[str]]) -> Plot:
    """A tree of boxes and arrows, from the children of each inner node. The first key is the root."""
    links = [(parent, child) for parent, below in children.items() for child in below]
    return draw_tree(pd.DataFrame(links, columns=["parent", "child"]))


@drawing
def draw_tree(numbers: pd.DataFrame) -> Figure:
    children = {parent: list(rows["child"]) for parent, rows in numbers.groupby("parent", sort=False)}
    figure, (ax,) = panels(width=PAGE)
    leaves: list[str] = []

    def place(name: str, depth: int) -> Any:
        below = [place(child, depth + 1) for child in children.get(name, ()) if child != name]
        leaves.extend([] if below else [name])
        box = _box(ax, np.mean([b.get_position()[0] for b in below]) if below else len(leaves), -depth, name)
        for child in below:
            _arrow(ax, box, child)
        return box

    place(next(iter(children)), 0)
    depth = -min(text.get_position()[1] for text in ax.texts)
    figure.set_figheight(0.6 + 0.55 * depth)
    ax.set(xlim=(0.3, len(leaves) + 0.7), ylim=(-depth - 0.4, 0.4))
    ax.axis("off")
    return figure


def layers(networks: Mapping[str, Sequence[np.ndarray]], names: Sequence[str] = ()) -> Plot:
    """Networks as dots and wires, side by side under their titles. `names` are those of the layers.

    A network is a (unit, next unit) matrix between each two layers. 0 is no wire, and 1 is a wire with a weight of its
    own. Wires with the same higher number share one weight.
    """
    rows = [
        (title, layer, unit, " ".join(f"{wire:.0f}" for wire in wires) + ";")  # The semicolon keeps one wire a text.
        for title, links in networks.items()
        for layer, link in enumerate(links)
        for unit, wires in enumerate(link)
    ]
    return draw_layers(pd.DataFrame(rows, columns=["network", "layer", "unit", "wires"]), names=list(names))


@drawing
def draw_layers(numbers: pd.DataFrame, names: list[str]) -> Figure:
    networks = {
        title: [np.array([row[:-1].split() for row in layer["wires"]], dtype=int) for _, layer in rows.groupby("layer")]
        for title, rows in numbers.astype({"network": object}).fillna({"network": ""}).groupby("network", sort=False)
    }
    figure, axes = panels(len(networks), PAGE, 3.2)
    tints = ["", "0.6", "#004488", "#BB5566", "#DDAA33", "#228833"]
    for ax, (title, links) in zip(axes, networks.items()):
        heights = [np.linspace(1, 0, n + 2)[1:-1] for n in (len(links[0]), *(link.shape[1] for link in links))]
        for x, link in enumerate(links):
            wires = [[(x, heights[x][i]), (x + 1, heights[x + 1][j])] for i, j in np.argwhere(link)]
            colours = [tints[kind] for kind in link[link > 0]]
            ax.add_collection(LineCollection(wires, colors=colours, linewidth=min(1.5, 25 / link.size + 0.15)))
        for x, y in enumerate(heights):
            ax.plot([x] * len(y), y, "o", color="white", markeredgecolor="0.2", markersize=min(12, 140 / len(y)))
        for x, name in enumerate(names):
            ax.text(x, 0, name, ha="center", va="top")
        ax.set(title=title, xlim=(-0.4, len(links) + 0.4), ylim=(0, 1))
        ax.axis("off")
    return figure
