import json

import numpy as np

from dga_core import GASES
from dga_core._utils.files import FIGURES
from dga_core.runs.reproduce import reproduce


def papers_in(figures):
    return {path.parent.name for path in figures.glob("*/claims.json")}


def test_all_papers_run_on_a_small_file_with_other_classes(synthetic, tmp_path, monkeypatch):
    monkeypatch.delenv("DGA_JOBS")  # Two notebooks at a time, as by default.
    rows = synthetic.head(26)
    labels = np.where(rows["C2H2"] > 5, "$pa$rk_", "=heat").astype(object)
    labels[:2] = "套管"
    rows[list(GASES)].assign(label=labels, transformer=np.arange(26) % 20).to_csv(
        tmp_path / "mine.csv", sep=";", index=False
    )
    folder = reproduce(quick=True, overrides={"dataset": str(tmp_path / "mine.csv")}, out=tmp_path / "out")
    assert papers_in(folder / "figures") == papers_in(FIGURES)
    assert list(json.loads((folder / "run.json").read_text())["data_sha256"]) == ["mine.csv"]
    notebook = (folder / "04_woa_adaboost_svm.ipynb").read_text("utf-8")
    assert "Skipped: normal against damaged needs a class N" in notebook and "26 rows in 20 groups" in notebook
