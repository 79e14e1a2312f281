"""Runs and their folders. Most notebooks here import nothing of ours, which keeps their kernels quick."""

import json
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest
from click.testing import CliRunner
from small_notebooks import contents, use_checkout, write_notebook

from dga_core._utils.errors import InputError
from dga_core._utils.files import write_whole
from dga_core._utils.folder import locked
from dga_core.cli import main
from dga_core.data import corpus
from dga_core.evaluation.claims import Claim, as_table
from dga_core.runs import request
from dga_core.runs.notebooks import NotebookFailed, find_notebooks
from dga_core.runs.reproduce import reproduce

PARAMETERS = 'dataset = "synthetic"\nlevel = 1.5'
CLAIM = as_table([Claim("Accuracy, %", 90, 0, 0, 100, primary=True)]).to_json(orient="records")
PLAIN = f"""import json, pathlib
folder = pathlib.Path("figures", NAME)
folder.mkdir(parents=True)
(folder / "index.json").write_text('{{"claims": {{"caption": "Claims"}}}}')
(folder / "claims.json").write_text(json.dumps([json.loads({CLAIM!r})[0] | {{"ours": 3 / level}}]))
(folder / f"at-{{level}}.txt").touch()"""


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "a {brace}"
    use_checkout(root, monkeypatch)
    for name in ("01_first", "02_second"):
        write_notebook(root / "notebooks" / f"{name}.ipynb", ["level = 1.5", PLAIN.replace("NAME", repr(name))])
    return root


def record_of(folder):
    return json.loads((folder / "run.json").read_text())


def test_reruns_keep_the_users_files_the_other_notebooks_and_the_results_before_a_failure(checkout, monkeypatch):
    monkeypatch.delenv("DGA_JOBS", raising=False)  # So that both notebooks run at once.
    tracked, out = contents(checkout), reproduce()
    first = out / "figures" / "01_first"
    write_whole(first / "notes.txt", "mine")

    reproduce(["01"], overrides={"level": 2}, out=out)
    assert {path.name for path in first.glob("*.txt")} == {"notes.txt", "at-2.txt"}
    assert record_of(out)["parameters"] == {"01_first": {"level": 2}, "02_second": {"level": 1.5}}
    assert "02_second" in (out / "index.html").read_text("utf-8")

    before = contents(out, without=".dga-run")
    with pytest.raises(NotebookFailed, match=r"(?s)01_first.ipynb, cell In \[3\] failed with ZeroDiv.*failed.ipynb"):
        reproduce(["01"], overrides={"level": 0}, out=out)
    after = contents(out, without=".dga-run")
    assert b"ZeroDivisionError" in after.pop("01_first.failed.ipynb") and after == before

    with pytest.raises(InputError, match="holds a full run on real data"):
        reproduce(["01"], quick=True, out=out)
    assert contents(checkout) == tracked
    assert not [child for child in psutil.Process().children() if "ipykernel_launcher" in child.cmdline()]


@pytest.mark.parametrize("name", ["index.html", "run.json", "01_first.ipynb", "figures/02_second/index.json"])
def test_a_file_of_the_users_is_never_overwritten(checkout, tmp_path, name):
    write_whole(tmp_path / "out" / name, "mine")
    with pytest.raises(InputError, match=f"did not write: {name}"):
        reproduce(out=tmp_path / "out")
    assert contents(tmp_path / "out", without=".dga-run") == {name: b"mine"}


def test_files_that_were_edited_after_a_run_are_kept(tmp_path):
    with locked(tmp_path) as folder:
        folder.replace("part", {"a.csv": b"1", "b.csv": b"1", "c.csv": b"1"})
    for name in ("a.csv", "b.csv", "d.csv"):
        (tmp_path / name).write_bytes(b"mine")
    with locked(tmp_path) as folder:
        folder.replace("part", {"a.csv": b"2"})
        with pytest.raises(InputError, match="did not write: d.csv"):
            folder.replace("part", {"a.csv": b"3", "d.csv": b"3"})
    found = contents(tmp_path, without=".dga-run")
    (copy,) = tmp_path.glob("a.edited-*.csv")
    assert found == {"a.csv": b"2", copy.name: b"mine", "b.csv": b"mine", "d.csv": b"mine"}


def test_two_runs_cannot_share_a_folder(checkout, tmp_path):
    with locked(tmp_path / "out"), pytest.raises(InputError, match="Another run is writing"):
        reproduce(out=tmp_path / "out")


def test_several_values_give_a_folder_each_and_one_table(checkout, tmp_path):
    values = ["-p", "level", "2", "-p", "level", "0", "-p", "level", "0.0001"]
    result = CliRunner().invoke(main, ["reproduce", "first", *values, "--out", str(tmp_path / "out")])
    assert result.exit_code == 1 and "ZeroDivisionError" in result.output
    table = pd.read_csv(tmp_path / "out" / "claims.csv")
    assert table[["level", "notebook", "ours"]].values.tolist() == [[2, "01_first", 1.5], [0.0001, "01_first", 30000]]
    levels = [record_of(tmp_path / "out" / name)["parameters"]["01_first"]["level"] for name in table["folder"]]
    assert levels == [2, 0.0001]


def test_without_data_a_run_is_synthetic_says_so_and_gives_no_verdicts(checkout, monkeypatch):
    cell = """from dga_core.notebook import RepeatScores, Study, claims, plots
import pandas as pd
study = Study("03_study", dataset)
study.figure("fig01", "Small", plots.intervals({"y": pd.DataFrame({"mean": [2.0], "low": 1.0, "high": 3.0}, ["a"])}))
study.claims([claims.score("Accuracy, %", 1, RepeatScores([1, 2] * 10, 0))])"""
    write_notebook(checkout / "notebooks" / "03_study.ipynb", ['dataset = "corpus"', cell])
    monkeypatch.setattr(request, "real_data_available", lambda: False)
    said, out = [], checkout / "runs" / "synthetic"
    assert reproduce(say=said.append) == out
    assert "01_first is about the real corpus alone, and is left out." in said and "SYNTHETIC" in said[-1]
    record = record_of(out)
    assert record["synthetic"] is True and record["corpus_version"] == corpus.VERSION
    assert list(record["data_sha256"]) == ["synthetic.json"]
    assert all("SYNTHETIC" in (out / name).read_text("utf-8") for name in ("index.html", "figures/03_study/fig01.svg"))
    assert json.loads((out / "figures/03_study/claims.json").read_text())[0]["verdict"] is None


def test_the_record_names_the_data_that_was_loaded(checkout, synthetic, tmp_path):
    synthetic.head(40).to_csv(tmp_path / "mine.csv", index=False)
    cell = 'from dga_core.notebook import Study\nstudy = Study("03_deaf", "synthetic")'
    write_notebook(checkout / "notebooks" / "03_deaf.ipynb", [PARAMETERS, cell])
    said = []
    record = record_of(reproduce(["03"], overrides={"dataset": str(tmp_path / "mine.csv")}, say=said.append))
    assert record["parameters"]["03_deaf"]["dataset"] == "synthetic" and record["synthetic"] is True
    assert "mine.csv" not in json.dumps(record) and any("its Study loaded synthetic" in line for line in said)


def test_mistakes_are_refused_before_anything_runs(checkout, monkeypatch):
    write_notebook(checkout / "notebooks" / "03_third.ipynb", [PARAMETERS])
    monkeypatch.setenv("DGA_DATA_DIR", str(checkout / "none"))
    for arguments, message in [
        ({"overrides": {"levle": 2}}, "Unknown parameter 'levle'"),
        ({"overrides": {"level": "high"}}, "takes a value like 1.5"),
        ({"overrides": {"dataset": "mei387"}}, "mei387.csv is missing"),
        ({"wanted": ("09",)}, "must name one of"),
        ({"out": checkout}, "would overwrite"),
    ]:
        with pytest.raises(InputError, match=message):
            reproduce(**arguments)
    result = CliRunner().invoke(main, ["reproduce", "03", "--dataset", "synthetic", "--dataset", "absent.csv"])
    assert result.exit_code == 1 and "absent.csv" in result.output and "Running" not in result.output
    assert not (checkout / "runs").exists()


def test_a_damaged_list_of_files_is_named(checkout, tmp_path):
    write_whole(tmp_path / "out" / ".dga-run" / "files.json", "")
    with pytest.raises(InputError, match="files.json is damaged"):
        reproduce(out=tmp_path / "out")


def test_notebooks_are_found_by_number_name_or_path(checkout):
    for word in ("2", "02", "second", "notebooks/02_second.ipynb", "02-second"):
        assert [path.stem for path in find_notebooks([word])] == ["02_second"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file modes")
def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "report.html").touch(0o600)
    write_whole(tmp_path / "report.html", "new")
    assert (tmp_path / "report.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send these signals to one process")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_process(tmp_path, stop):
    work = f"def work():\n    pathlib.Path({str(tmp_path / 'busy')!r}).touch(); time.sleep(60)\n"
    cells = [PARAMETERS, f"import joblib, pathlib, time\n{work}joblib.Parallel(2)([joblib.delayed(work)()] * 2)"]
    for name in ("01_slow", "02_slow", "03_waiting"):
        write_notebook(tmp_path / f"{name}.ipynb", cells)
    start = "import pathlib, dga_core._utils.files as f; f.NOTEBOOKS = pathlib.Path.cwd()"
    start += "; from dga_core.cli import main; main()"
    # A shell's background job inherits an ignored Ctrl-C; a terminal's does not.
    start = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {start}"
    command = [sys.executable, "-c", start, "reproduce", "--dataset", "synthetic", "--out", "out"]
    run = psutil.Popen(command, cwd=tmp_path, env=os.environ | {"DGA_JOBS": ""}, stderr=subprocess.PIPE, text=True)
    while not (tmp_path / "busy").exists():
        assert run.poll() is None
        time.sleep(0.1)
    started = run.children(recursive=True)
    run.send_signal(stop)
    assert "Traceback" not in run.communicate(timeout=40)[1] and run.returncode != 0
    assert not [p for p in psutil.wait_procs(started, timeout=5)[1] if p.status() != psutil.STATUS_ZOMBIE]


def test_a_write_that_fails_midway_leaves_the_old_file(tmp_path):
    write_whole(tmp_path / "out.csv", (b"%d" % number for number in (1, 2)))
    with pytest.raises(ZeroDivisionError):
        write_whole(tmp_path / "out.csv", (b"%d" % (3 / number) for number in (1, 0)))
    assert contents(tmp_path) == {"out.csv": b"12"}


def test_a_quick_run_is_replaced_by_a_full_one_only_if_that_succeeds(checkout, tmp_path):
    out = reproduce(quick=True, out=tmp_path / "out")
    write_notebook(checkout / "notebooks" / "02_second.ipynb", ["level = 1.5", "1 / (level - 2)"])
    with pytest.raises(NotebookFailed):
        reproduce(overrides={"level": 2}, out=out)
    assert record_of(out)["quick"] is True and (out / "figures" / "01_first" / "at-1.5.txt").exists()
    assert record_of(reproduce(out=out))["quick"] is False


@pytest.mark.parametrize("package", ["torch", "numba"])
def test_without_the_torch_extra_the_other_notebooks_run(checkout, package):
    cell = f"import sys\nsys.modules[{package!r}] = None\nimport {package}"
    write_notebook(checkout / "notebooks" / "02_second.ipynb", ["level = 1.5", cell])
    said = []
    assert list(record_of(reproduce(say=said.append))["parameters"]) == ["01_first"]
    assert any(line.startswith("02_second needs PyTorch") and "pip install" in line for line in said)
