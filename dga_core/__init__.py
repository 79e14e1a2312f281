"""Dissolved gas analysis of power transformers: data, rules, five papers' methods and a benchmark."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "GASES": "vocabulary",
    "load_dataset": "data.datasets",
    "read_samples": "reader.samples",
    "get_method": "methods",
    "compare": "benchmark.leaderboard",
    "assess": "benchmark.assessment",
    "check_claim": "checking",
    "audit": "auditing",
    "save_model": "models.ensemble.saving",
    "load_model": "models.ensemble.saving",
    "diagnose": "diagnosis.samples",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
