"""The fitted ensemble that ships in the package, and two screens around it. See MODEL_CARD.md."""

import json
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from dga_core._utils.parallel import threaded_blocks
from dga_core.models.ensemble import FamilyEnsemble
from dga_core.rules.features import rule_features

MODEL_FILE, SCREENS_FILE = (Path(__file__).with_name(name) for name in ("ensemble.npz", "screens.json"))
MEASUREMENT_ERROR = 0.15
CORNERS = 1 + MEASUREMENT_ERROR * np.array(list(product((-1, 1), repeat=5)))  # Each gas that much low or high.
CLOSE_CALL = 0.85  # A lead in probability beyond which that error seldom changes the answer.


@cache
def model() -> FamilyEnsemble:
    return FamilyEnsemble.load(MODEL_FILE)


@cache
def screens() -> dict[str, Any]:
    return json.loads(SCREENS_FILE.read_text())


def fault_probabilities(ppm: np.ndarray) -> np.ndarray:
    if not len(ppm):
        return np.empty((0, len(model().classes_)))
    fitted = model()
    return threaded_blocks(lambda rows: fitted.predict_proba(rule_features(rows)), ppm)


def top_two(p: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's likeliest class, its runner-up, and whether it is a close call."""
    first, second = np.argsort(-p, axis=1, kind="stable")[:, :2].T
    rows = np.arange(len(p))
    return first, second, p[rows, first] - p[rows, second] < CLOSE_CALL


def error_changes_fault(ppm: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Whether a measurement error was found that changes the model's answer.

    Trying all 32 corners would take 32 times as long as the diagnosis. Close calls are tried at the few
    corners that most often turn their likeliest class into their runner-up.
    """
    first, second, close = top_two(p)
    changed = np.zeros(len(p), dtype=bool)
    for corner in np.array(screens()["corners"])[first, second].T:
        rows = np.flatnonzero(close & ~changed)
        changed[rows] = fault_probabilities(ppm[rows] * CORNERS[corner[rows]]).argmax(axis=1) != first[rows]
    return changed
