"""The papers' stored results, as a student meets them."""

import pandas as pd

from dga_core._utils.files import FIGURES
from dga_core.course.start import toy_lesson
from dga_core.evaluation.rungs import distinct_rungs, ladder_table
from dga_core.plots import ladder
from dga_core.saved import SavedResults
from dga_core.study.study import Study
lazy from dga_core.readings.ladders import LADDERS  # It imports every paper's method, which only this lesson needs.


def _result(saved: SavedResults, name: str) -> pd.DataFrame:
    if name == "claims" and (claims := saved.claims()):
        table = pd.DataFrame(claims).set_index("claim")
        return table[["ours", "low", "high", "verdict"]].rename(columns={"ours": "value"})
    return saved.table(name)


def beside_default(study: Study, name: str = "claims", digits: int = 1) -> None:
    """Show one of a paper notebook's results beside the stored one, which the default settings gave on real data.

    `name` is the first argument of the `study.table` or `study.figure` call that made the result.
    """
    folders = {"default": FIGURES / study.folder.name, "yours": study.folder}
    sides = [_result(SavedResults(folder), name).add_prefix(f"{side}: ") for side, folder in folders.items()]
    study.show(pd.concat(sides, axis=1), "The stored default result, and yours", digits)


def show_ladder(notebook: str) -> pd.DataFrame:
    """Draw the ladder of a paper that reports an accuracy, such as "03_adaptive_knn", and give a row for each rung."""
    table = ladder_table(LADDERS[notebook])
    # The lesson's own study would stamp the figure as synthetic where the real data is missing.
    toy_lesson().show(ladder(table, "test accuracy, %"), "Stored with the project, from runs on the real samples")
    return distinct_rungs(table)
