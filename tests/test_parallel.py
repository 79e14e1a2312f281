import os
import time

import numpy as np
import pytest

from dga_core import get_method
from dga_core._utils.parallel import parallel_stream
from dga_core.evaluation.fitting import fit_one
from dga_core.evaluation.results import evaluate
from dga_core.evaluation.splits import repeated_splits


def numbers(data):
    methods = {
        "cnn": get_method("cnn", epochs=5),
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


def test_a_dask_cluster_gives_the_same_numbers_also_when_it_loses_a_worker(serial, synthetic, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")

    def slow_fit(seed):
        time.sleep(0.3)
        return os.getpid(), fit_one(get_method("rbpnn"), synthetic.sample(80, random_state=seed), seed)[-1].weights_

    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **local,
    ) as cluster:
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
