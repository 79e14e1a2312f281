import importlib
import os
import sys
import time
import warnings
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from dga_core import get_method
from dga_core._utils.errors import InputError
from dga_core._utils.parallel import parallel_map, parallel_stream
from dga_core.evaluation.fitting import fit_one
from dga_core.evaluation.results import evaluate
from dga_core.evaluation.splits import repeated_splits


def numbers(data):
    methods = {
        **({"cnn": get_method("cnn", epochs=5)} if find_spec("torch") else {}),
        "rbpnn": get_method("rbpnn"),
        "svm": get_method("woa-svm", n_iterations=2),
    }
    results = evaluate(methods, repeated_splits(data.head(150), 0.3, 3))
    return np.array([np.concatenate(results.probabilities(name)) for name in methods])


@pytest.fixture
def serial(synthetic, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("DGA_JOBS", "1")
        return numbers(synthetic)


def test_results_do_not_depend_on_the_number_of_workers(serial, synthetic, monkeypatch):
    monkeypatch.setenv("DGA_JOBS", "2")
    np.testing.assert_array_equal(numbers(synthetic), serial)


def local_cluster(n_workers, folder):
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=folder,
    )


def test_a_cluster_with_one_worker_is_used_and_its_errors_come_back(monkeypatch, tmp_path):
    monkeypatch.setenv("DGA_JOBS", "1")
    with local_cluster(1, tmp_path) as cluster:
        monkeypatch.setenv("DGA_SCHEDULER", cluster.scheduler_address)
        assert os.getpid() not in parallel_map(os.getpid, [(), ()], "")
        with pytest.raises(ZeroDivisionError):
            parallel_map(divmod, [(1, 1), (1, 0)], "")


@pytest.mark.parametrize("text", ["two", "0", "1.5"])
def test_an_unusable_number_of_workers_is_named(monkeypatch, text):
    monkeypatch.setenv("DGA_JOBS", text)
    with pytest.raises(InputError, match="DGA_JOBS"):
        parallel_map(abs, [(1,)], "")


def test_a_progress_bar_in_a_notebook_shows_and_then_leaves_nothing(monkeypatch, capsys):
    shown, request = [], {"content": {"allow_stdin": True}}

    def display(content, **_):
        shown.append(content)
        return SimpleNamespace(update=display)

    monkeypatch.setattr(pytest.importorskip("IPython.display"), "display", display)
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=None, get_parent=lambda: request))
    monkeypatch.setenv("DGA_JOBS", "1")
    parallel_map(time.sleep, [(1.1,), (0,)], "fitting")
    assert "fitting" in shown[0]["text/plain"] and shown[-1] == {}
    assert capsys.readouterr() == ("", "")


def test_a_workers_warning_reaches_the_caller_once(monkeypatch):
    monkeypatch.setenv("DGA_JOBS", "2")
    with pytest.warns(UserWarning, match="learnt nothing") as caught:
        parallel_map(warnings.warn, [("learnt nothing",)] * 4, "")
    assert len(caught) == 1


def test_a_single_task_starts_no_workers(monkeypatch):
    monkeypatch.setenv("DGA_JOBS", "2")
    monkeypatch.setattr("dga_core._utils.parallel.edited_modules", list)
    assert parallel_map(os.getpid, [()], "") == [os.getpid()]
    assert os.getpid() not in parallel_map(os.getpid, [(), ()], "")


def test_workers_run_a_module_as_it_was_last_saved(monkeypatch, tmp_path):
    monkeypatch.setenv("DGA_JOBS", "2")
    monkeypatch.syspath_prepend(tmp_path)
    for answer in (1, 22):
        (tmp_path / "users_module.py").write_text(f"def answer(): return {answer}")
        module = importlib.reload(importlib.import_module("users_module"))
        assert parallel_map(module.answer, [()] * 4, "") == [answer] * 4
    del sys.modules["users_module"]


def test_a_dask_cluster_gives_the_same_numbers_also_when_it_loses_a_worker(serial, synthetic, monkeypatch, tmp_path):
    def slow_fit(seed):
        time.sleep(0.3)
        return os.getpid(), fit_one(get_method("rbpnn"), synthetic.sample(80, random_state=seed), seed)[-1].weights_

    with local_cluster(2, tmp_path) as cluster:
        monkeypatch.setenv("DGA_SCHEDULER", cluster.scheduler_address)
        np.testing.assert_array_equal(numbers(synthetic), serial)
        found = []
        for result in parallel_stream(slow_fit, [(seed,) for seed in range(12)], ""):
            found.append(result)
            if len(found) == 4:
                cluster.workers[0].process.process._process.kill()
    assert len({pid for pid, _ in found} - {os.getpid()}) >= 2
    for seed in (0, *range(4, 12)):
        np.testing.assert_allclose(found[seed][1], slow_fit(seed)[1], rtol=1e-9)
