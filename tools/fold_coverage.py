"""How often the benchmark's 95 % intervals hold the truth, in simulation: `python -m tools.fold_coverage`.

The population and the methods are those of tools/coverage.py, and the folds are drawn as the benchmark's are.
"""

import numpy as np
import pandas as pd

from dga_core.benchmark.frozen import N_FOLDS, as_splits, draw_folds
from dga_core.benchmark.leaderboard import ProtocolResults
from tools.coverage import METHODS, PAIRS, Design, new_studies, population_sample

N_ROWS, N_DATA_SETS = 400, 700


def intervals(seed: int, truth: pd.Series) -> list[tuple[str, float, float]]:
    """For one data set: each quantity, 100 if its interval covers, and the interval's half-width in points."""
    X, y, groups = population_sample(N_ROWS, np.random.default_rng([2, seed]))
    data = pd.DataFrame({"id": range(N_ROWS), "fault": y, "group": groups})
    results = ProtocolResults(as_splits(data, draw_folds(data)))
    for name, method in METHODS.items():
        results.predicted[name] = [method(X[s.train.index], y[s.train.index], X[s.test.index]) for s in results.splits]
    right = {name: results.right(name) for name in METHODS}
    quantities = {name: (right[name], truth[name]) for name in ("linear", "neighbour")}
    quantities |= {f"{a} - {b}": (right[a] - right[b], truth[a] - truth[b]) for a, b in PAIRS}
    found = []
    for name, (scores, true) in quantities.items():
        estimate = scores.estimate()
        found.append((name, 100.0 * (estimate.low <= true <= estimate.high), estimate.high - estimate.mean))
    return found


if __name__ == "__main__":
    _, truth = new_studies(Design(N_ROWS, N_ROWS - N_ROWS // N_FOLDS, N_ROWS // N_FOLDS), 2000)
    rows = [row for seed in range(N_DATA_SETS) for row in intervals(seed, truth)]
    table = pd.DataFrame(rows, columns=["quantity", "coverage", "half-width"])
    print(table.groupby("quantity").mean().round(1).to_string())
