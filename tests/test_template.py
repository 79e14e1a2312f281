import nbformat
import numpy as np
import pandas as pd
import pytest

from dga_core.course.handout import TEMPLATE
from dga_core.optimisers import minimise
from dga_core.runs.notebooks import defaults, execute, quick_settings


def test_the_grey_wolves_beat_random_search_on_a_bowl():
    names = {"np": np, **defaults(TEMPLATE)}
    for cell in nbformat.read(TEMPLATE, 4).cells:
        if cell.source.startswith(("def follow", "def grey_wolf")):
            exec(cell.source, names)

    def miss(optimiser):
        found = minimise(lambda x: np.sum((x - [3, -2]) ** 2), [(-10, 10)] * 2, optimiser, 10, 50, random_state=0)
        return np.linalg.norm(found.best - [3, -2])

    assert miss(names["grey_wolf"]) < 0.02 < miss("random")


@pytest.mark.template
def test_the_template_writes_a_chapter_from_the_synthetic_set(tmp_path):
    pytest.importorskip("torch")
    no_data = {"DGA_OFFLINE": "1", "DGA_DATA_DIR": str(tmp_path / "no data")}
    execute(TEMPLATE, tmp_path / "thesis.ipynb", quick_settings(TEMPLATE), no_data)
    chapter = tmp_path / "chapter"
    assert {path.stem for path in chapter.glob("*.pdf")} == {"convergence", "importance", "one_prediction"}
    for study, n_variants in {"optimiser": 3, "network": 4}.items():
        assert "synthetic" in (chapter / study / "methods.txt").read_text("utf-8")
        predictions = pd.read_csv(chapter / study / "predictions.csv")
        # Each variant must take effect, so no two give the same answers.
        assert predictions.groupby("method")["predicted"].agg(tuple).nunique() == n_variants
