"""The declared readings of each paper. A module here is committed before its results are computed."""

import pkgutil
from importlib import import_module

from dga_core.evaluation.readings import Readings


def all_readings() -> dict[str, Readings]:
    """The `READINGS` of every module in this package, by notebook."""
    found = [import_module(f"{__name__}.{module.name}").READINGS for module in pkgutil.iter_modules(__path__)]
    return {readings.notebook: readings for readings in sorted(found, key=lambda readings: readings.notebook)}
