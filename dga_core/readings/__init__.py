"""The declared readings and ladders of the papers. A module here is committed before its results are computed."""

import pkgutil
from importlib import import_module

from dga_core.evaluation.readings import Readings


def all_readings() -> dict[str, Readings]:
    """The `READINGS` of every paper's module in this package, by notebook."""
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    found = [module.READINGS for module in modules if hasattr(module, "READINGS")]
    return {readings.notebook: readings for readings in sorted(found, key=lambda readings: readings.notebook)}
