"""The `dga` command. Imports wait until a command runs, so that `--help` is instant."""

import io
import sys
import warnings
from typing import Any

import click

from dga_core import __version__
from dga_core._utils.errors import InputError
from dga_core.cli import benchmark, check, course, data, diagnose, figures, runs, train


class PlainErrors(click.Group):
    """Reports a user's mistake, or a file that cannot be written, as a message instead of a traceback."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Redirected output on Windows is often cp1252, which cannot hold a Chinese name. stderr already escapes.
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError, ModuleNotFoundError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=PlainErrors)
@click.version_option(__version__)
def main() -> None:
    """Diagnose transformer faults from dissolved gases, and reproduce the papers that do."""


for command in (
    benchmark.assess,
    benchmark.folds,
    check.check,
    course.course,
    data.audit,
    data.fetch,
    diagnose.diagnose,
    figures.figure,
    runs.lab,
    runs.reproduce,
    runs.verify,
    train.train,
):
    main.add_command(command)
