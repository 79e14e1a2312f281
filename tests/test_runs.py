"""Runs, on a small notebook in a scratch copy of the repository's layout."""

import json
import signal
import subprocess
import sys
import time

import nbformat
import pandas as pd
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from dga_core._utils.errors import InputError
from dga_core.runs import notebooks, reproduce
from dga_core.runs.stored import _first_difference
from tools.maintain import verify_notebooks

CELLS = [
    'dataset = "synthetic"\nlevel = 1.5',
    """import pandas as pd
from dga_core.notebook import Study, claims, plots
study = Study("01_small", dataset)
study.figure("fig01_small", "Small", plots.bars(pd.DataFrame({"mean": {("a", "b"): level}}), "y"))
study.claims([claims.context("c", 1, [1, 2]), claims.score("d", 1, [1, 2])])
print(3 / level)""",
]


def write_notebook(path, sources):
    cells = [new_code_cell(source) for source in sources]
    cells[0].metadata.tags = ["parameters"]
    nbformat.write(new_notebook(cells=cells, metadata={"language_info": {"name": "python"}}), path)


def tracked(root):
    return {
        path: path.read_bytes()
        for path in root.rglob("*")
        if path.is_file() and "runs" not in path.relative_to(root).parts
    }


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "README.md").write_text("<!-- papers -->\n<!-- end -->\n")
    write_notebook(tmp_path / "notebooks" / "01_small.ipynb", CELLS)
    monkeypatch.setattr(notebooks, "NOTEBOOKS", tmp_path / "notebooks")
    monkeypatch.setattr(reproduce, "CHECKOUT", tmp_path)
    monkeypatch.setattr(reproduce, "runs_folder", lambda: tmp_path / "runs")
    monkeypatch.setattr(reproduce, "real_data_available", lambda: True)
    return tmp_path


def test_a_default_run_is_stored_repeats_to_the_byte_and_is_verified(checkout):
    said, path, figures = [], checkout / "notebooks" / "01_small.ipynb", checkout / "figures"
    reproduce.reproduce()
    stored = tracked(checkout)
    assert {"fig01_small.png", "fig01_small.csv", "claims.json"} < {path.name for path in stored}
    assert b"papermill" not in stored[path] and not any(path.suffix == ".svg" for path in stored)
    reproduce.reproduce(say=said.append)
    assert tracked(checkout) == stored and "01_small: as stored" in said
    assert verify_notebooks([path], figures, checkout / "runs" / "verify") == []

    path.write_text(path.read_text().replace("level = 1.5", "level = 1.6"))
    assert verify_notebooks([path], figures, checkout / "runs" / "verify") == [
        "nbval found changed outputs",
        "01_small: fig01_small.csv: mean of a b SYNTHETIC DATA is 1.6, stored 1.5",
    ]


def test_without_data_a_run_is_synthetic_says_so_and_touches_nothing_tracked(checkout, monkeypatch):
    monkeypatch.setattr(reproduce, "real_data_available", lambda: False)
    said, before = [], tracked(checkout)
    folder = reproduce.reproduce(overrides={"level": 2}, say=said.append)
    record = json.loads((folder / "run.json").read_text())
    assert record["synthetic"] is True and record["parameters"]["01_small"] == {"dataset": "synthetic", "level": 2}
    assert "SYNTHETIC" in said[1] and "SYNTHETIC" in said[-1] and tracked(checkout) == before
    assert all(
        "SYNTHETIC" in (folder / name).read_text("utf-8") for name in ("index.html", "figures/01_small/fig01_small.svg")
    )
    assert [claim["verdict"] for claim in json.loads((folder / "figures/01_small/claims.json").read_text())] == [
        None,
        None,
    ]


def test_a_failing_cell_is_named(checkout):
    before = tracked(checkout)
    with pytest.raises(notebooks.NotebookFailed, match=r"01_small.ipynb, cell In \[3\] failed with ZeroDivisionError"):
        reproduce.reproduce(overrides={"level": 0})
    assert tracked(checkout) == before and not [
        p for p in psutil.Process().children() if "ipykernel_launcher" in p.cmdline()
    ]


def test_mistakes_are_refused_before_anything_runs(checkout, monkeypatch):
    monkeypatch.setenv("DGA_DATA_DIR", str(checkout / "none"))
    for arguments, message in [
        ({"overrides": {"levle": 2}}, "Unknown parameter 'levle'"),
        ({"overrides": {"level": "high"}}, "takes a value like 1.5"),
        ({"overrides": {"dataset": "mei387"}}, "mei387.csv is missing"),
        ({"wanted": ("09",)}, "must name one of"),
        ({"out": checkout}, "would overwrite"),
    ]:
        with pytest.raises(InputError, match=message):
            reproduce.reproduce(**arguments)
    assert not (checkout / "runs").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_process(tmp_path, stop):
    work = "import joblib, pathlib, time\ndef work():\n    pathlib.Path('busy').touch(); time.sleep(60)\n"
    write_notebook(
        tmp_path / "01_slow.ipynb", ['dataset = "synthetic"', work + "joblib.Parallel(2)([joblib.delayed(work)()] * 2)"]
    )
    start = "import pathlib, dga_core._utils.files as f; f.NOTEBOOKS = pathlib.Path.cwd()"
    start += "; from dga_core.cli import main; main()"
    # A shell's background job inherits an ignored Ctrl-C; a terminal's does not.
    start = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {start}"
    command = [sys.executable, "-c", start, "reproduce", "--dataset", "synthetic", "--out", "out"]
    run = psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    while not (tmp_path / "out" / "busy").exists():
        assert run.poll() is None
        time.sleep(0.1)
    started = run.children(recursive=True)
    run.send_signal(stop)
    assert "Traceback" not in run.communicate(timeout=40)[1] and run.returncode != 0
    assert not [p for p in psutil.wait_procs(started, timeout=2)[1] if p.status() != psutil.STATUS_ZOMBIE]


def test_only_networks_get_a_tolerance():
    stored = pd.DataFrame({"method": ["knn", "bpnn"], "mean": [80.0, 80.0], "loss": [0.5, 0.5]})
    assert _first_difference(stored.assign(mean=[80, 81], loss=[0.5, 0.52]), stored, 1.5, "bpnn") is None
    for changed in ({"mean": [80.1, 80]}, {"mean": [80, 82]}, {"loss": [0.5, 0.54]}, {"method": ["knn", "cnn"]}):
        assert _first_difference(stored.assign(**changed), stored, 1.5, "bpnn")
