"""What the notebooks import, in one line."""

from dga_core import plots
from dga_core.data.datasets import load_dataset
from dga_core.evaluation import claims, metrics
from dga_core.evaluation.results import class_counts, evaluate, evaluate_several, percent
from dga_core.evaluation.splits import fewer_groups, repeated_splits
from dga_core.methods import get_method
from dga_core.runs.study import Study
from dga_core.vocabulary import GASES, in_order

__all__ = [
    "GASES", "Study", "claims", "class_counts", "metrics", "evaluate", "evaluate_several", "fewer_groups",
    "get_method", "in_order", "load_dataset", "percent", "plots", "repeated_splits",
]  # fmt: skip
