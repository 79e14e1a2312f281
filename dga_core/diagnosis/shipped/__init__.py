"""The fitted ensemble and detector that ship in the package. MODEL_CARD.md says what they are good for."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from dga_core.diagnosis.detector import Detector
from dga_core.models.ensemble.saving import load_model

MODEL_FILE = Path(__file__).with_name("ensemble.npz")
DETECTOR_FILE = MODEL_FILE.with_name("detector.json")


@cache
def model() -> Any:
    """The ensemble as fitted to the whole corpus. It takes the five gases in ppm."""
    return load_model(MODEL_FILE)


@cache
def detector() -> Detector:
    """The detector as fitted to the corpus and ufpa."""
    return Detector(**json.loads(DETECTOR_FILE.read_text("utf-8")))
