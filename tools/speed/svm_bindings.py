"""Time the SVM papers' fits on three routes to LIBSVM: `python -m tools.speed.svm_bindings`.

The models use the private binding beneath scikit-learn's `SVC`. The public routes are `SVC` itself, with its optional
checks turned off, and LIBSVM's own package (`pip install libsvm-official`), which is left out if it is not installed.
"""

import ctypes
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.svm import SVC

from dga_core import get_method, load_dataset
from dga_core.data.corpus import nine_states
from dga_core.evaluation.fitting import fit_one
from dga_core.evaluation.splits import Split, draws
from dga_core.models._fast import libsvm
from dga_core.readings import fusion_svm, woa_svm

N_DRAWS = 2


def through_svc(data: np.ndarray, y: np.ndarray, C: float, sample_weight: Any = None, **kernel: Any) -> libsvm.Solution:
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svc = SVC(C=C, **kernel).fit(data, y, sample_weight)
    sign = -1 if len(svc.classes_) == 2 else 1  # SVC reverses LIBSVM's signs for two classes.
    return libsvm.Solution(svc.support_, sign * svc.dual_coef_, sign * svc.intercept_)


def through_official(data: np.ndarray, y: np.ndarray, C: float, **options: Any) -> libsvm.Solution:
    """For a precomputed kernel only. LIBSVM's own package has no weights for rows, so it cannot boost."""
    from libsvm import svm

    # The package converts its input one entry at a time, so the rows are laid out in memory here instead.
    order, n = np.argsort(y, kind="stable"), len(y)  # LIBSVM numbers the classes in order of appearance.
    nodes = np.empty((n, n + 2), dtype=svm.svm_node)
    nodes["index"] = np.r_[0 : n + 1, -1]
    nodes["value"][:, 0], nodes["value"][:, 1:-1] = order + 1, data[order]
    labels, addresses = y[order].astype(float), nodes.ctypes.data + nodes.strides[0] * np.arange(n, dtype=np.uintp)
    problem = svm.svm_problem([], [])
    problem.l, problem.y = n, labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    problem.x = addresses.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))
    settings = svm.svm_parameter(f"-t 4 -c {C} -q")
    svm.libsvm.svm_set_print_string_function(settings.print_func)
    model = svm.toPyModel(svm.libsvm.svm_train(problem, settings))
    K = model.nr_class
    coefficients = np.array([model.sv_coef[row][: model.l] for row in range(K - 1)])
    support = order[np.array(model.sv_indices[: model.l]) - 1]
    return libsvm.Solution(support, coefficients, -np.array(model.rho[: K * (K - 1) // 2]))


def timed_fits(method: Any, splits: list[Split], solve: Callable[..., libsvm.Solution]) -> tuple[float, np.ndarray]:
    """The CPU seconds of one fit, and the answers on all test rows."""
    with patch.object(libsvm, "solve", solve):
        start = time.process_time()
        models = [fit_one(method, split.train, split.seed) for split in splits]
        seconds = (time.process_time() - start) / len(splits)
    return seconds, np.concatenate([model.predict(split.test) for model, split in zip(models, splits)])


def main() -> None:
    corpus = load_dataset("corpus")
    states = draws(nine_states(corpus, combined=False), fusion_svm.N_TRAIN, N_DRAWS, mix=fusion_svm.PAPERS_MIX)
    two_classes = draws(woa_svm.normal_or_damaged(corpus), woa_svm.N_TRAIN, N_DRAWS)
    routes = {"private binding": libsvm.solve, "SVC": through_svc}
    official = {"libsvm-official": through_official} if find_spec("libsvm") else {}
    jobs: dict[str, tuple[Any, list[Split], dict[str, Any]]] = {
        "fusion-svm": (get_method("fusion-svm"), states, routes | official),
        "woa-svm": (get_method("woa-svm"), two_classes, routes),
        "ga-svm, not boosted": (get_method("woa-svm", optimiser="ga", n_rounds=1), two_classes, routes | official),
    }
    rows = []
    for job, (method, splits, its_routes) in jobs.items():
        found = {route: timed_fits(method, splits, solve) for route, solve in its_routes.items()}
        ours, expected = found["private binding"]
        for route, (seconds, answers) in found.items():
            rows.append((job, route, seconds, seconds / ours, 100 * np.mean(answers == expected)))
    table = pd.DataFrame(rows, columns=["job", "route", "CPU seconds per fit", "ratio", "same answers, %"])
    print(table.to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
