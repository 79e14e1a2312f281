"""Time each job beside another way to do it, on one core, and check that the two agree."""

import json
import sys
import time
import tracemalloc
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from dga_core import GASES, load_dataset
from dga_core._utils.errors import install_command
from dga_core._utils.folds import folds
from dga_core.data.corpus import nine_states
from dga_core.evaluation.splits import draws, repeated_splits
from dga_core.features import GasFeatures
from dga_core.models._fast.svm_grid import best_cell
from dga_core.models.adaptive_knn import AdaptiveKNN
from dga_core.models.cnn import CNN
from dga_core.models.fusion_svm import DECADES
from dga_core.models.rbpnn import RBPNN
from dga_core.models.woa_svm import Fitness
from dga_core.optimisers import minimise
from dga_core.rules import apply_rules
from tools.speed import plain
from tools.speed.cnn_peers import jax_seconds, torch_cnn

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


def _papers_training_rows() -> tuple[np.ndarray, np.ndarray]:
    return scaled(draws(load_dataset("corpus"), 275, 2, seed=1)[0].train, "percent")


def cnn_against_jax() -> Timing:
    """40 of the paper's networks, for 2500 epochs of 9 steps. Their mean training accuracies must agree.

    Ours is the whole of `fit`, with its check against autograd and its history of the loss. JAX only trains. Both draw
    their batches and dropout with NumPy, and neither pays for compilation.
    """
    (X, y), models = _papers_training_rows(), [CNN(random_state=seed) for seed in range(40)]
    CNN().fit(X, y)
    ours, _ = timed(lambda: [model.fit(X, y) for model in models])
    theirs, accuracy = jax_seconds(models, X, y)
    return ours, theirs, abs(np.mean([model.score(X, y) for model in models]) - accuracy), 0.01


def cnn_against_torch() -> Timing:
    """One network for 200 epochs, from the same weights, batches and dropout."""
    (X, y), model = _papers_training_rows(), CNN(epochs=200, random_state=0)
    model.fit(X, y)
    torch_cnn(CNN(epochs=1), X, y)
    (ours, _), (theirs, expected) = timed(model.fit, X, y), timed(torch_cnn, model, X, y)
    return ours, theirs, np.abs(model.predict_proba(X) - expected).max(), 0.01


def svm_grid() -> Timing:
    """A leave-one-out search on 113 rows. Both must name a best cell with the same accuracy, to one row."""
    split = draws(nine_states(load_dataset("corpus"), combined=False), 113, 2, seed=1)[0]
    X, y = scaled(split.train, "ppm")
    ours, (C, gamma, accuracy) = timed(best_cell, X, y, DECADES, DECADES, list(LeaveOneOut().split(X)))
    baseline, search = timed(GridSearchCV(SVC(), {"C": DECADES, "gamma": DECADES}, cv=LeaveOneOut()).fit, X, y)
    chosen = search.cv_results_["mean_test_score"][search.cv_results_["params"].index({"C": C, "gamma": gamma})]
    return ours, baseline, max(abs(accuracy - search.best_score_), search.best_score_ - chosen), 0.01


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

        setup, error_rate = timed(Fitness, X, y, inner)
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


JOBS = {
    job.__name__.replace("_", "-"): job
    for job in (cnn_against_jax, cnn_against_torch, svm_grid, swarm_search, adaptive_knn, rbpnn, rules)
}


def main(names: list[str]) -> None:
    results, disagreements = [], []
    for name in names or JOBS:
        if "jax" in name and not find_spec("jax"):
            print(f"{name} is left out; it needs: {install_command('jax')}")
            continue
        with threadpool_limits(1):
            ours, baseline, gap, tolerance = JOBS[name]()
        results.append({"job": name, "ours_s": ours, "baseline_s": baseline, "ratio": baseline / ours})
        agreement = f"results differ by {gap:.1g} (limit {tolerance})"
        print(f"{name:17} {ours:6.2f} s against {baseline:7.2f} s: {baseline / ours:5.1f}x; {agreement}")
        disagreements += [name] if gap > tolerance else []
    Path("runs").mkdir(exist_ok=True)
    Path("runs/speed.json").write_text(json.dumps(results, indent=1))
    if disagreements:
        sys.exit(f"The results disagree for {', '.join(disagreements)}.")
