"""The project's figures, in one style. Each function returns a Plot: the figure and the numbers in it."""

from dga_core.plots.charts import bars, heatmaps, intervals, lines, samples, surface
from dga_core.plots.diagrams import flow, layers, tree
from dga_core.plots.duval import duval_diagrams
from dga_core.plots.style import Plot

__all__ = [
    "Plot",
    "bars",
    "duval_diagrams",
    "flow",
    "heatmaps",
    "intervals",
    "layers",
    "lines",
    "samples",
    "surface",
    "tree",
]
