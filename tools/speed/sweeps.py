"""Time each job beside the plain way, on one thread each, and check that the two agree."""

import json
import os
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from dga_core import GASES, get_method, load_dataset
from dga_core._utils.folds import folds
from dga_core.data.corpus import nine_states
from dga_core.evaluation.fitting import fit_all
from dga_core.evaluation.splits import repeated_splits
from dga_core.features import GasFeatures
from dga_core.models._fast.svm_grid import best_cell
from dga_core.models.adaptive_knn import AdaptiveKNN
from dga_core.models.fusion_svm import DECADES
from dga_core.models.rbpnn import RBPNN
from dga_core.models.woa_svm import cross_validation
from dga_core.optimisers import minimise
from dga_core.rules import apply_rules
from tools.speed import plain

# Our seconds, the baseline's, the largest disagreement found, and the largest allowed.
Timing = tuple[float, float, float, float]


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = job(*arguments)
    return time.perf_counter() - start, result


def scaled(rows: pd.DataFrame, kind: str) -> tuple[np.ndarray, np.ndarray]:
    return GasFeatures(kind).fit_transform(rows), np.unique(rows["fault"], return_inverse=True)[1]


def queries(n_rows: int) -> np.ndarray:
    """Corpus rows under 30 % noise, none of them seen before."""
    rng, ppm = np.random.default_rng(0), load_dataset("corpus")[list(GASES)].to_numpy()
    return (ppm[rng.integers(len(ppm), size=n_rows)] + 0.05) * rng.lognormal(0, 0.3, (n_rows, 5))


def cnn_sweep() -> Timing:
    """57 settings x 5 seeds x 2500 epochs. The baseline trains one seed for 50 epochs, scaled by 250."""
    rates = [{"learning_rate": r, "dropout": d} for r in (0.1, 0.01, 0.001, 0.0001) for d in (0, 0.1, 0.2, 0.3, 0.5)]
    shapes = [{"kernel_size": k, "n_layers": layers} for k in (2, 3) for layers in (1, 2)]
    settings = [{"n_kernels": n} for n in range(1, 31)] + rates + shapes
    settings += [{"pooling": "mean"}, {"weight_decay": 1e-4}, {"features": "log"}]
    splits = repeated_splits(load_dataset("mei387"), 0.3, 5, seed=1)
    ours, _ = timed(fit_all, [(get_method("cnn", **s), split.train, split.seed) for s in settings for split in splits])
    train = splits[0].train
    short = fit_all([(get_method("cnn", epochs=50, **s), train, 0) for s in settings])
    mine = [model.predict_proba(train) for model in short]
    jobs = [(model[-1], model[0].transform(train), train["fault"]) for model in short]
    plain.torch_cnn(*jobs[0])  # torch loads much on its first optimiser.
    baseline, theirs = timed(lambda: [plain.torch_cnn(*job) for job in jobs])
    # From a rate of 0.01 up, training amplifies rounding until any two runs part ways.
    gap = max(np.abs(a - b).max() for a, b, job in zip(mine, theirs, jobs) if job[0].learning_rate < 0.01)
    return ours, baseline * 250, gap, 0.01


def svm_grid() -> Timing:
    """Three training halves of 113 rows. Both must name a best cell with the same accuracy, to one row."""
    total = np.zeros(3)
    for split in repeated_splits(nine_states(load_dataset("corpus")), 0.5, 3, seed=1, draw=226):
        X, y = scaled(split.train, "ppm")
        ours, (C, gamma, accuracy) = timed(best_cell, X, y, DECADES, DECADES, list(LeaveOneOut().split(X)))
        baseline, search = timed(GridSearchCV(SVC(), {"C": DECADES, "gamma": DECADES}, cv=LeaveOneOut()).fit, X, y)
        chosen = search.cv_results_["mean_test_score"][search.cv_results_["params"].index({"C": C, "gamma": gamma})]
        gap = max(abs(accuracy - search.best_score_), search.best_score_ - chosen)
        total = np.array([total[0] + ours, total[1] + baseline, max(total[2], gap)])
    return total[0], total[1], total[2], 0.01


def swarm_search() -> Timing:
    """Three whale searches of 100 trials. The best error rates must agree within 0.01."""
    total, box = np.zeros(3), np.log10([(0.05, 300), (0.02, 50)])
    for split in repeated_splits(load_dataset("yin570"), 0.3, 3, seed=1):
        X, y = scaled(split.train, "log")
        inner = folds(y, split.train["group"], 3, np.random.default_rng(0))

        def search(error: Callable[[float, float], float], seed: int = split.seed) -> float:
            return minimise(lambda position: error(*10**position), box, random_state=seed).values.min()

        def plain_error(C: float, gamma: float, X: Any = X, y: Any = y, inner: Any = inner) -> float:
            scores = cross_val_score(plain.SVCTree(C, gamma), X, y, cv=inner)
            return 1 - np.average(scores, weights=[len(test) for _, test in inner])

        setup, error_rate = timed(cross_validation, X, y, inner)
        ours, found = timed(search, lambda C, gamma, error_rate=error_rate: error_rate(C, gamma, 1))
        baseline, expected = timed(search, plain_error)
        total = np.array([total[0] + setup + ours, total[1] + baseline, max(total[2], abs(found - expected))])
    return total[0], total[1], total[2], 0.01


def adaptive_knn() -> Timing:
    """The full method is timed. With its parts off, it must answer as the baseline does."""
    corpus = load_dataset("corpus")
    (X, y), Q = scaled(corpus, "log-max"), GasFeatures("log-max").fit(corpus).transform(queries(100_000))
    ours, _ = timed(AdaptiveKNN().fit(X, y).predict, Q)
    baseline, expected = timed(KNeighborsClassifier(15).fit(X, y).predict, Q)
    bare = AdaptiveKNN(outlier_threshold=None, k_min=15, width=None, similarity=None).fit(X, y)
    return ours, baseline, np.mean(bare.predict(Q) != expected), 0.001


def rbpnn() -> Timing:
    corpus = load_dataset("corpus")
    model, Q = (
        RBPNN(random_state=0).fit(*scaled(corpus, "log")),
        GasFeatures().fit(corpus).transform(queries(100_000)),
    )
    (ours, found), (baseline, expected) = timed(model.predict, Q), timed(plain.rbpnn_at_once, model, Q)
    tracemalloc.start()
    model.predict(Q)
    peak_mb, matrix_mb = tracemalloc.get_traced_memory()[1] / 1e6, 8e-6 * len(Q) * len(corpus)
    print(f"rbpnn: a peak of {peak_mb:.0f} MB, where the full matrix takes {matrix_mb:.0f}")
    tracemalloc.stop()
    return ours, baseline, np.mean(found != expected), 0.001


def rules() -> Timing:
    """All seven, ungated. The baseline does the first tenth of the rows, scaled by 10."""
    ppm = queries(1_000_000)
    ours, found = timed(lambda: list(apply_rules(ppm, gate=False).values()))
    baseline, expected = timed(lambda: [plain.rules_for_one(row) for row in ppm[:100_000].tolist()])
    return ours, baseline * 10, np.mean(np.transpose(found)[:100_000] != np.array(expected)), 0


JOBS = {job.__name__.replace("_", "-"): job for job in (cnn_sweep, svm_grid, swarm_search, adaptive_knn, rbpnn, rules)}


def main(names: list[str]) -> None:
    torch.set_num_threads(1)
    results, disagreements = [], []
    for name in names or JOBS:
        with threadpool_limits(1):
            ours, baseline, gap, tolerance = JOBS[name]()
        results.append({"job": name, "ours_s": ours, "baseline_s": baseline, "ratio": baseline / ours})
        agreement = f"results differ by {gap:.1g} (limit {tolerance})"
        print(f"{name:13} {ours:6.2f} s against {baseline:7.2f} s: {baseline / ours:5.1f}x; {agreement}")
        disagreements += [name] if gap > tolerance else []
    Path("runs").mkdir(exist_ok=True)
    Path("runs/speed.json").write_text(json.dumps(results, indent=1))
    if disagreements:
        sys.exit(f"The results disagree for {', '.join(disagreements)}.")


if __name__ == "__main__":
    os.environ["DGA_JOBS"] = "1"
    main(sys.argv[1:])
