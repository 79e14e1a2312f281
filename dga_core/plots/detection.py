"""Detection: faults found against false alarms."""

import pandas as pd
from matplotlib.figure import Figure

from dga_core.plots.style import MARKERS, colour, drawing, legend, literal, panels


@drawing
def detection_curves(numbers: pd.DataFrame, highlight: str | None = None) -> Figure:
    """A curve for each method, and a point where it or a fixed threshold really decides.

    `numbers` is indexed by (kind, name, number), where the kind is "curve" or "point", and has the columns
    `false_alarms` and `faults_found`, in per cent.
    """
    figure, (ax,) = panels(height=3)
    n_thresholds = 0
    for position, (name, rows) in enumerate(numbers.groupby(level=1, sort=False)):
        curve, point = (rows[rows.index.get_level_values(0) == kind] for kind in ("curve", "point"))
        tint, marker = colour(name, position, highlight), "o"
        if curve.empty and name != highlight:
            n_thresholds += 1
            tint, marker = "0.15", MARKERS[n_thresholds % len(MARKERS)]
        front = {"color": tint, "zorder": 3 + (name == highlight), "clip_on": False}
        ax.plot(curve["false_alarms"], curve["faults_found"], **front)
        dot = {"marker": marker, "markersize": 7, "markeredgecolor": "white", "markeredgewidth": 0.5}
        line = {"linestyle": "" if curve.empty else "-", "label": literal(name)}
        ax.plot(point["false_alarms"], point["faults_found"], **dot, **line, **front | {"zorder": 5})
    ax.set(xlim=(0, 100), xlabel=literal("normal samples called faulty, %"))
    ax.set(ylim=(0, 100), ylabel=literal("faults found, %"))
    legend(figure, [ax])
    return figure
