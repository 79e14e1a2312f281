"""The fitted ensemble that ships in the package. MODEL_CARD.md says what it is good for."""

from functools import cache
from pathlib import Path
from typing import Any

from dga_core.models.ensemble.saving import load_model

MODEL_FILE = Path(__file__).with_name("ensemble.npz")


@cache
def model() -> Any:
    """The ensemble as fitted to the whole corpus. It takes the five gases in ppm."""
    return load_model(MODEL_FILE)
