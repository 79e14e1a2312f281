"""The option that sends fits to a cluster."""

import os
from typing import Any

import click


def _use_scheduler(_: Any, __: Any, address: str | None) -> None:
    if address:
        os.environ["DGA_SCHEDULER"] = address


scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", callback=_use_scheduler, expose_value=False, help="Fit on a Dask cluster."
)
