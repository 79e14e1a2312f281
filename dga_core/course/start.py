"""How a lesson starts."""

from contextlib import redirect_stdout
from importlib import import_module

from dga_core.data.corpus import CORPUS_SOURCES
from dga_core.data.sources import fetched_within
from dga_core.study.study import Study

PATIENCE_S = 8  # How long a class waits for the download.


class _NotInstalled(Exception):
    def _render_traceback_(self) -> list[str]:  # IPython shows these lines in place of the traceback.
        return [str(self)]


def lesson() -> Study:
    """A lesson's data and display: the corpus if it can be had, and otherwise the synthetic set, labelled as such."""
    study = Study("course", "corpus" if fetched_within(PATIENCE_S, CORPUS_SOURCES) else "synthetic")
    if study.synthetic:
        print('The boxes "In the stored run" describe the real samples, so your results may differ from them.')
    return study


def toy_lesson() -> Study:
    """The display for a lesson on a few invented points, which needs no data and is the same on every computer."""
    with redirect_stdout(None):
        study = Study("course", "synthetic")
    study.stamp, study.is_default = "", True
    return study


def needs_torch() -> None:
    """Stop a notebook with one line of advice, and no traceback, if the CNN's libraries are missing."""
    try:
        import_module("dga_core.models.cnn")
    except ModuleNotFoundError as missing:
        raise _NotInstalled(f"{missing}, and restart the kernel. Of the lessons, only 4b needs it.") from None
