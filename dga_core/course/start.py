"""How a lesson starts."""

from contextlib import redirect_stdout
from importlib import import_module

from dga_core.data.datasets import real_data_available
from dga_core.runs.study import Study


class _NotInstalled(Exception):
    def _render_traceback_(self) -> list[str]:  # IPython shows these lines in place of the traceback.
        return [str(self)]


def lesson() -> Study:
    """A lesson's data and display: the corpus if it can be had, and otherwise the synthetic set, labelled as such."""
    return Study("course", "corpus" if real_data_available() else "synthetic")


def toy_lesson() -> Study:
    """The display for a lesson on a few invented points, which needs no data and is the same on every computer."""
    with redirect_stdout(None):
        study = Study("course", "synthetic")
    study.stamp, study.is_default = "", True
    return study


def needs_torch() -> None:
    """Stop a lesson with one line of advice, and no traceback, if the CNN's libraries are missing."""
    try:
        import_module("dga_core.models.cnn")
    except ModuleNotFoundError as missing:
        raise _NotInstalled(f"{missing}, and restart the kernel. The other lessons work without it.") from None
