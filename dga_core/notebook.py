"""What the notebooks import, in one line."""

from dga_core import plots
from dga_core._utils.parallel import parallel_map
from dga_core.data.datasets import load_dataset
from dga_core.evaluation import claims, metrics
from dga_core.evaluation.intervals import RepeatScores
from dga_core.evaluation.readings import influence, readings_table, seeds_table
from dga_core.evaluation.results import class_counts, evaluate, evaluate_several, percent, summarise
from dga_core.evaluation.rungs import ladder_steps, ladder_table
from dga_core.evaluation.splits import draws, faults_only, fewer_groups, repeated_splits
from dga_core.methods import get_method
from dga_core.study.study import Study
from dga_core.vocabulary import GASES, in_order

__all__ = [
    "GASES", "RepeatScores", "Study", "claims", "class_counts", "draws", "evaluate", "evaluate_several", "faults_only",
    "fewer_groups", "get_method", "in_order", "influence", "ladder_steps", "ladder_table", "load_dataset", "metrics",
    "parallel_map", "percent", "plots", "readings_table", "repeated_splits", "seeds_table", "summarise",
]  # fmt: skip
