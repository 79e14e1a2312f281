"""The project's figures, in one style. Each function returns a Plot: the figure and the numbers in it."""

from dga_core.plots.charts import bars, count_distribution, heatmaps, intervals, lines
from dga_core.plots.curves import curves_with_areas
from dga_core.plots.diagrams import flow, layers, tree
from dga_core.plots.duval import duval_diagrams
from dga_core.plots.points import samples
from dga_core.plots.readings import specification_curve
from dga_core.plots.redrawing import redraw
from dga_core.plots.rungs import ladder, ladders
from dga_core.plots.search import convergence
from dga_core.plots.style import Plot

__all__ = [
    "Plot", "bars", "convergence", "count_distribution", "curves_with_areas", "duval_diagrams", "flow", "heatmaps",
    "intervals", "ladder", "ladders", "layers", "lines", "redraw", "samples", "specification_curve", "tree",
]  # fmt: skip
