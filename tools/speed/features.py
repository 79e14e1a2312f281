"""Time the commands and functions that users wait for, on a small input and on a large one."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import chdir
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from torch import nn

from dga_core import GASES, assess, audit, check_claim, compare, diagnose, get_method, load_dataset, plots, read_samples
from dga_core.benchmark.trials import with_measurement_error
from dga_core.models.cnn import SlowTrainingWarning
from tools.speed.histories import invented_histories
from tools.speed.sweeps import timed


class Size(NamedTuple):
    labelled_rows: int
    lab_rows: int
    test_rows: int
    repeats: int


# A paper's file has about 400 rows, and a lab's about 2,000. A figure's 30 repeats are already its full size.
SIZES = {"small": Size(100, 100, 120, 3), "large": Size(4_000, 20_000, 1_200, 30)}


def dga(*arguments: Any) -> None:
    subprocess.run([sys.executable, "-m", "dga_core", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def evolution(objective: Any, bounds: np.ndarray, budget: int, rng: np.random.Generator) -> None:
    differential_evolution(objective, bounds, popsize=5, tol=0, polish=False, rng=rng)


class Perceptron(nn.Sequential):
    def __init__(self, n_inputs: int, n_classes: int) -> None:
        super().__init__(nn.Linear(n_inputs, 32), nn.ReLU(), nn.Linear(32, n_classes))


def write_inputs(size: Size) -> None:
    """Noisy copies of corpus rows, an invented fleet, and one unit that an online monitor samples every four hours."""
    rows = load_dataset("corpus").sample(size.labelled_rows, replace=True, random_state=0)
    with_measurement_error(rows, 30, 0)[[*GASES, "fault", "group"]].to_csv("labelled.csv", index=False)
    invented_histories(size.lab_rows).to_csv("fleet.csv", index=False)
    growth = np.linspace(1, 3, size.lab_rows)[:, None] * np.random.default_rng(0).lognormal(0, 0.05, (size.lab_rows, 5))
    times = pd.date_range("2010-01-01", periods=size.lab_rows, freq="4h", name="Sample date")
    pd.DataFrame(growth * [40, 30, 20, 20, 0.3], times, GASES).round(1).to_csv("monitor.csv")


def jobs(size: Size) -> dict[str, Callable[[], Any]]:
    rows = load_dataset("labelled.csv")
    variants = {f"k up to {k}": get_method("adaptive-knn", k_max=k) for k in (15, 9, 5)}
    own_file: dict[str, Any] = {"dataset": "labelled.csv", "methods": ["knn", "three-ratio"]}
    own_file_flags = ["--dataset", "labelled.csv", "--method", "knn", "--out", "from-predictions"]

    def fit(name: str, **settings: Any) -> None:
        get_method(name, **settings).fit(rows, rows["fault"], rows["group"])

    return {
        "dga reproduce 02/fig04": lambda: dga("reproduce", "02/fig04", "-p", "n_repeats", size.repeats, "--out", "run"),
        "check_claim": lambda: check_claim(97.5, n_test=size.test_rows, margin=2.5),
        "dga check": lambda: dga("check", 97.5, "--test-rows", size.test_rows, "--margin", 2.5),
        "compare, 3 variants on a file": lambda: compare(variants, **own_file),
        "assess, 3 variants on a file": lambda: assess(variants, out="results", **own_file),
        "dga assess, their predictions": lambda: dga("assess", "results/predictions.csv", *own_file_flags),
        "a fit with an own optimiser": lambda: fit("woa-svm", optimiser=evolution),
        "plots.convergence": lambda: plots.convergence({"mine": evolution}, rows).image(),
        "a fit with an own network, 20 epochs": lambda: fit("cnn", network=Perceptron, epochs=20, learning_rate=0.01),
        "audit": lambda: audit("labelled.csv"),
        "dga audit": lambda: dga("audit", "labelled.csv"),
        "dga train": lambda: dga("train", "labelled.csv", "--out", "model.npz"),
        "diagnose, a fleet": lambda: diagnose(read_samples("fleet.csv")),
        "dga diagnose --report, a fleet": lambda: dga("diagnose", "fleet.csv", "--report", "report.html"),
        "diagnose, a monitor": lambda: diagnose(read_samples("monitor.csv").assign(transformer="A")),
        "dga diagnose, a monitor": lambda: dga("diagnose", "monitor.csv", "--transformer", "A", "--format", "csv"),
    }


def main(words: list[str]) -> None:
    """Run the jobs whose names hold one of these words, or all. A function's first call includes its imports."""
    warnings.simplefilter("ignore", SlowTrainingWarning)
    for label, size in SIZES.items():
        print(f"{label}: {size}")
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_inputs(size)
            for name, job in jobs(size).items():
                if not words or any(word in name for word in words):
                    print(f"  {name:40} {timed(job)[0]:6.2f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
