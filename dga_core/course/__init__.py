"""What the lessons import: their data, their sliders, and the checks of their exercises."""

from dga_core.course.checker import check
from dga_core.course.data import assignment_file, flawed_file, lesson, three_ratio_answers, toy_points
from dga_core.course.defaults import beside_default
from dga_core.course.sliders import explore

__all__ = [
    "assignment_file", "beside_default", "check", "explore", "flawed_file", "lesson", "three_ratio_answers",
    "toy_points",
]  # fmt: skip
