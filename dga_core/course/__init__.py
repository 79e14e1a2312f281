"""What the lessons import: their data, and the self-checks of their exercises."""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from dga_core.data.datasets import real_data_available
from dga_core.runs.study import Study


def lesson(dataset: str = "corpus") -> Study:
    """A lesson's data and display: the real set if it is there, otherwise the synthetic one, labelled as such."""
    return Study("course", dataset if real_data_available() else "synthetic")


def _same(answer: Any, expected: Any) -> bool:
    if np.shape(answer) != np.shape(expected):
        return False
    if np.asarray(expected).dtype.kind == "U":
        return np.array_equal(np.char.lower(np.asarray(answer, dtype=str)), np.char.lower(expected))
    return np.asarray(answer).dtype.kind in "bif" and np.allclose(answer, expected, rtol=0.01, atol=1e-3)


def check(exercise: str, answer: Any) -> None:
    """Say whether an answer is right, and give a hint if not. A function is tried on the exercise's example."""
    entry = tomllib.loads(Path(__file__).with_name("answers.toml").read_text("utf-8"))[exercise]
    if callable(answer):
        answer = answer(*map(np.array, entry["example"]))
    if answer is ... or answer is None:
        print(f"Exercise {exercise}: not answered yet. Replace the three dots.")
    elif _same(answer, entry["right"]):
        print(f"Exercise {exercise}: right. {entry['lesson']}")
    else:
        hint = entry["slip_hint"] if _same(answer, entry["slip"]) else entry["hint"]
        print(f"Exercise {exercise}: not yet. {hint}")
