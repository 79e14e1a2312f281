"""An interrupted `assess` resumes, but never with the fits of code that has since been mended."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from dga_core.benchmark.running import run_trials
from dga_core.benchmark.trials import own_data_trials
from dga_core.benchmark.user_code import code_and_values_key

CELL = """
from functools import cache, partial
import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

LIMIT, OPTIONS, WEIGHTS = 101, {"gases": {"H2", "CH4", "C2H2"}, "floor": 102}, np.array([103])

@cache
def cached():
    return 104

def helper(X, power=105):
    return [row + 106 + LIMIT + OPTIONS["floor"] + WEIGHTS + cached() for row in X]

def scaler(factor):
    return lambda X: X * factor

class Network:
    def forward(self):
        return 107

class Base(GaussianNB):
    margin = 108

    @property
    def width(self):
        return 109

    @staticmethod
    def static():
        return 110

class Mine(Base):
    def fit(self, X, y):
        return super().fit(helper(X) + Network().forward() + 111, y)

mine = make_pipeline(FunctionTransformer(scaler(112)), FunctionTransformer(partial(max, 113)), Mine(var_smoothing=114))
"""


def key_of_cell(text):
    """As in a notebook, where the code is in no file."""
    exec(text, names := {"__name__": "__main__"})
    return code_and_values_key(names["mine"])


@pytest.mark.parametrize("number", range(101, 115))
def test_any_change_to_a_notebooks_code_or_constants_changes_the_key(number):
    assert key_of_cell(CELL.replace(str(number), "7")) != key_of_cell(CELL)


def test_the_key_is_the_same_after_a_comment_and_in_a_new_process():
    assert key_of_cell("# A comment.\nunused = 1\n" + CELL) == key_of_cell(CELL)
    code = f"from dga_core.benchmark.user_code import code_and_values_key\n{CELL}\nprint(code_and_values_key(mine))"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == key_of_cell(CELL)


@pytest.mark.parametrize(
    "use",
    [
        "import lab_tools\ndef mine(): return lab_tools.scale()",
        "from lab_tools import scale\ndef mine(): return scale()",
        "def mine():\n    from lab_tools import scale\n    return scale()",
    ],
)
def test_a_change_in_another_module_changes_the_key_even_before_it_is_reloaded(use, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lab_tools.py").write_text("import lab_limits\ndef scale(): return lab_limits.LIMIT")
    (tmp_path / "lab_limits.py").write_text("LIMIT = 1")
    try:
        before = key_of_cell(use)
        assert key_of_cell(use) == before
        (tmp_path / "lab_limits.py").write_text("LIMIT = 22")
        edited = key_of_cell(use)
        importlib.reload(sys.modules["lab_limits"])
        assert len({before, edited, key_of_cell(use)}) == 3
    finally:
        del sys.modules["lab_tools"], sys.modules["lab_limits"]


class Fragile(GaussianNB):
    """Counts its fits, and has a bug that shows only where T1 and T2 are apart. Its state is outside of Python."""

    def fit(self, X, y):
        with open(os.getenv("FITS"), "a") as log:
            log.write(".")
            if log.tell() == 6:
                raise KeyboardInterrupt
        return super().fit(np.log1p(X), y)

    def predict(self, X):
        labels = super().predict(np.log1p(X))
        return np.where(labels == "T1", "T2", labels) if os.getenv("BUG") else labels


@pytest.mark.parametrize(("mended", "n_fits"), [(False, 2 + 1), (True, 2 + 6)])
def test_a_run_resumes_only_if_a_fit_of_each_track_agrees(synthetic, monkeypatch, tmp_path, mended, n_fits):
    trials = [trial for trial in own_data_trials(synthetic) if trial.name[-7:] in ("fold-05", "fold-06", "fold-07")]
    for name, value in {"FITS": str(tmp_path / "fits"), "BUG": "1"}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(KeyboardInterrupt):
        run_trials(Fragile(), trials, "", tmp_path)
    if mended:
        monkeypatch.delenv("BUG")
    resumed = run_trials(Fragile(), trials, "", tmp_path)
    assert (tmp_path / "fits").stat().st_size == 6 + n_fits
    assert resumed["predicted"].tolist() == run_trials(Fragile(), trials, "")["predicted"].tolist()
