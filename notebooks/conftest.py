"""Makes `pytest --nbval` compare numbers within their tolerances, as another processor may round them differently."""

from dga_core.runs.nbval_plugin import pytest_collect_file

__all__ = ["pytest_collect_file"]
