"""What the lessons import: their data, their sliders, and the checks of their exercises."""

from dga_core.course.checker import check
from dga_core.course.data import assignment_file, assignment_key, flawed_file, three_ratio_answers, toy_points
from dga_core.course.defaults import beside_default, show_ladder
from dga_core.course.sliders import explore
from dga_core.course.start import lesson, needs_torch, toy_lesson

__all__ = [
    "assignment_file", "assignment_key", "beside_default", "check", "explore", "flawed_file", "lesson", "needs_torch",
    "show_ladder", "three_ratio_answers", "toy_lesson", "toy_points",
]  # fmt: skip
