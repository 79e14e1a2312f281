"""Verification passes when a last digit drifts, and fails on every kind of real change."""

import io
import json
import os
import shutil
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from small_notebooks import contents, use_checkout, write_notebook

from dga_core._utils.files import FIGURES, NOTEBOOKS
from dga_core.cli import main
from dga_core.runs import verify
from dga_core.runs.reproduce import carry_out, reproduce
from dga_core.runs.request import Request
from dga_core.runs.stored import compare_results
from dga_core.runs.tolerances import compare_tables
from dga_core.runs.verify import verify_notebook
from dga_core.study.tolerances import limits_of
from tools.maintain import store

SET_UP = """import os
import pandas as pd
from dga_core.notebook import Study, claims, plots
study = Study("01_small", "synthetic")
drift = float(os.environ.get("DRIFT", 0))
scores = pd.DataFrame({"mean": [83.146 + drift, 70.0], "low": [80.0, 66.0], "high": [86.0, 74.0]}, ["svm", "knn"])"""
CELLS = {
    "parameters": "level = 1.5",
    "set-up": SET_UP,
    "saved": 'study.figure("fig01", "Accuracy", plots.intervals({"accuracy, %": scores}))',
    "table": 'study.show(scores, "Accuracy")',
    "cleared": "study.show(scores)",
    "emptied": "study.show(scores)",
    "other numbers": 'study.show(plots.intervals({"accuracy, %": scores}))',
    "other axis": 'study.show(plots.lines({"accuracy, %": scores.set_axis([["svm"] * 2, [1, 9]])}, "k", log=False))',
    "other picture": 'study.show(plots.intervals({"recall, %": scores}))',
    "sentence": 'study.say("The best is {:.1f}.", scores["mean"].max(), tolerance=0.5)',
    "printed": "print(2 * level)",
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A checkout in which one notebook has been run and stored."""
    root = tmp_path_factory.mktemp("checkout")
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_checkout(root, monkeypatch)
        path = write_notebook(root / "notebooks" / "01_small.ipynb", CELLS.values())
        carry_out(Request([path]), root / "runs" / "full", then=store)
    return root


def test_only_what_belongs_in_the_repository_is_stored(stored):
    files = contents(stored)
    assert {"figures/01_small/fig01.png", "figures/01_small/fig01.csv"} < set(files)
    assert not any(name.endswith(".svg") for name in files) and b"papermill" not in files["notebooks/01_small.ipynb"]


def test_a_run_says_whether_it_agrees_and_changes_nothing_stored(stored, tmp_path, monkeypatch):
    use_checkout(tmp_path, monkeypatch)
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("DRIFT", "0.6")
    said = []
    reproduce(say=said.append)
    assert "DIFFERS" in said[-1] and "fig01.csv: mean of row 1 (accuracy, %, svm) is 83.746, stored 83.146" in said[-1]
    assert contents(tmp_path) == contents(stored)


def test_a_drift_that_changes_a_displayed_digit_passes_and_is_reported(stored, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFT", "0.1")
    found = verify_notebook(stored / "notebooks" / "01_small.ipynb", stored / "figures", tmp_path / "work")
    assert found.differences == [] and "is 83.246, stored 83.146" in found.largest_drift()


def test_the_command_names_the_file_that_differs_and_keeps_the_fresh_one(stored, tmp_path, monkeypatch):
    use_checkout(tmp_path, monkeypatch)
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(verify, "FIGURES", tmp_path / "figures")
    monkeypatch.setattr(verify, "runs_folder", lambda: tmp_path / "runs")
    monkeypatch.setattr(verify, "fetch_all", list)
    monkeypatch.setitem(verify._SPOT_CHECKS, "benchmark", lambda: ["svm.parquet: other answers"])
    path = tmp_path / "figures" / "01_small" / "fig01.csv"
    path.write_text(path.read_text().replace("83.146", "60.0"))
    result = CliRunner().invoke(main, ["verify", "01", "benchmark"])
    assert result.exit_code == 1 and "figures/01_small: fig01.csv: mean" in result.output
    assert "data/benchmark: svm.parquet" in result.output
    assert "83.146" in (tmp_path / "runs/verify/figures/01_small/fig01.csv").read_text()


def test_each_change_to_a_notebook_fails_and_is_named(stored, tmp_path):
    notebook = nbformat.read(stored / "notebooks" / "01_small.ipynb", 4)
    cells = dict(zip(CELLS, notebook.cells))
    shown = cells["table"].outputs[0].data
    shown["text/html"] = shown["text/html"].replace("83.1", "83.2")
    cells["cleared"].outputs, cells["cleared"].execution_count = [], None
    cells["emptied"].outputs = []
    cells["other numbers"].source = cells["other numbers"].source.replace("scores", "scores - 5")
    cells["other axis"].source = cells["other axis"].source.replace("log=False", "log=True")
    cells["other picture"].outputs[-1].data["image/png"] = cells["saved"].outputs[-1].data["image/png"]
    cells["sentence"].source = cells["sentence"].source.replace("best", "worst")
    cells["printed"].outputs[0].text = "4.0\n"
    nbformat.write(notebook, tmp_path / "01_small.ipynb")
    found = verify_notebook(tmp_path / "01_small.ipynb", stored / "figures", tmp_path / "work")
    expected = {
        "table": "was edited",
        "cleared": "not stored",
        "emptied": "0 are stored",
        "other numbers": "is 78.146, stored 83.146",
        "other axis": "drawing changed",
        "other picture": "was edited",
        "sentence": "caption changed",
        "printed": "outputs differ",
    }
    assert len(found.differences) == len(expected), found.differences
    for (name, words), difference in zip(expected.items(), found.differences):
        assert f"01_small.ipynb: code cell {list(CELLS).index(name) + 1}:" in difference and words in difference


def edit_claims(change):
    def edit(folder):
        claims = json.loads((folder / "claims.json").read_bytes())
        (folder / "claims.json").write_text(json.dumps(change(claims)))
        return "claims.json"

    return edit


def edit_figure_5(change):
    def edit(folder):
        (path,) = folder.glob("fig05*.csv")
        change(pd.read_csv(path)).to_csv(path, index=False)
        return path.name

    return edit


def raise_first_reported(claims):
    next(claim for claim in claims if claim["reported"] is not None)["reported"] += 3
    return claims


@pytest.mark.parametrize(
    "tamper",
    [
        edit_claims(lambda claims: [claim | {"verdict": "reproduced"} for claim in claims]),
        edit_claims(raise_first_reported),
        edit_figure_5(
            lambda table: table.assign(**{name: table[name] * 100 for name in table.filter(like="learning")})
        ),
        edit_figure_5(lambda table: table.assign(mean=60.0)),
    ],
    ids=["verdicts", "reported", "learning rates", "means"],
)
def test_changes_to_the_stored_results_of_the_network_are_caught(tmp_path, tamper):
    (real,) = FIGURES.glob("02_*")
    copy = shutil.copytree(real, tmp_path / "copy")
    (copy / "my notes.txt").touch()
    assert compare_results(real, copy).differences == []
    name = tamper(copy)
    (difference,) = compare_results(real, copy).differences
    assert difference.startswith(f"{name}: ")


HEADER = "rate,reported,mean,low,high,rows,verdict\n"
ROW = {"rate": 0.0001, "reported": 90.0, "mean": 80.0, "low": 74.12, "high": 85.88, "rows": 100, "verdict": "a"}


def differs(tolerance=None, **changes):
    fresh, stored = (HEADER + ",".join(map(str, row.values())) for row in (ROW, ROW | changes))
    return bool(compare_tables(fresh, stored, limits_of(pd.DataFrame([ROW]).set_index("rate"), tolerance)).differences)


@given(st.floats(-5, 5).filter(lambda shift: abs(abs(shift) - 1) > 1e-6))
def test_a_mean_whose_standard_error_is_three_may_move_by_one(shift):
    assert differs(mean=80 + shift) == (abs(shift) > 1)


@pytest.mark.parametrize("tolerance", [None, 5, "10%", "any"])
@pytest.mark.parametrize("change", [{"rate": 0.0}, {"reported": 90.01}, {"rows": 101}, {"verdict": "b"}], ids=str)
def test_keys_reported_values_counts_and_words_are_exact(change, tolerance):
    assert differs(tolerance, **change)


def test_declared_tolerances():
    assert not differs(3, mean=82.9) and differs(3, mean=83.1) and differs(3, mean="")
    assert not differs("5%", mean=83.9) and differs("5%", mean=84.1)
    assert not differs({"rows": 2, "verdict": "any"}, rows=102, verdict="b") and differs({"rows": 2}, mean=82.0)


def test_a_stored_interval_cannot_widen_its_own_tolerance():
    assert differs(mean=70.0, low=0.0, high=100.0)


def test_an_interval_under_other_headers_counts_only_where_the_saving_code_names_it():
    text = 'k,"svm, mean","svm, low","svm, high"\n3,{},74.12,85.88'
    table, named = pd.read_csv(io.StringIO(text.format(80.0))), {"svm, mean": ("svm, low", "svm, high")}
    cases = [(named, 80.9), (named, 81.1), (None, 80.9), (named | {"svm, mean": "exact"}, 80.0001)]
    found = [compare_tables(text.format(80.0), text.format(mean), limits_of(table, given)) for given, mean in cases]
    assert [len(one.differences) for one in found] == [0, 1, 1, 1]


def test_plain_nbval_and_plain_papermill_work(stored, tmp_path):
    shutil.copy(stored / "notebooks" / "01_small.ipynb", tmp_path)
    shutil.copy(NOTEBOOKS / "conftest.py", tmp_path)
    options = {"cwd": tmp_path, "env": os.environ | {"DRIFT": "0.1"}, "capture_output": True, "text": True}
    checked = subprocess.run([sys.executable, "-m", "pytest", "--nbval", "01_small.ipynb"], **options)
    assert f"{len(CELLS)} passed" in checked.stdout, checked.stdout
    command = [sys.executable, "-m", "papermill", "01_small.ipynb", "out.ipynb", "-k", "python3", "-p", "level", "4"]
    subprocess.run(command, check=True, **options)
    assert nbformat.read(tmp_path / "out.ipynb", 4).cells[-1].outputs[0].text == "8\n"
