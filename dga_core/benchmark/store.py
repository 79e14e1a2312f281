"""Running the benchmark, storing its predictions, and checking the stored ones."""

import json
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from dga_core._utils.files import BENCHMARK, write_whole
from dga_core._utils.parallel import parallel_stream
from dga_core.benchmark.fingerprint import fingerprint
from dga_core.benchmark.trials import run_trial, trials
from dga_core.data.datasets import load_dataset
from dga_core.methods import METHODS

NETWORKS = ("cnn", "bpnn")
_TIMES = ["fit_s", "predict_s"]


def stored_predictions(method: str, folder: Path = BENCHMARK) -> pd.DataFrame:
    return pd.read_parquet(folder / f"{method}.parquet")


def stored_manifest(folder: Path = BENCHMARK) -> dict[str, dict]:
    """For each method: its fingerprint, and the median seconds to fit a fold and to predict its test rows."""
    return json.loads((folder / "manifest.json").read_text())


def run_benchmark(cache: Path, folder: Path = BENCHMARK, methods: tuple[str, ...] = METHODS) -> int:
    """Run every trial that `cache` lacks, then store all predictions in `folder`. Returns how many ran."""
    corpus = load_dataset("corpus")
    planned, keys = trials(corpus), {method: fingerprint(method, corpus) for method in methods}
    libraries = "-".join(version(name) for name in ("numpy", "scipy", "scikit-learn", "torch"))
    files = {(m, name): cache / libraries / f"{m}-{keys[m]}" / f"{name}.parquet" for m in methods for name in planned}
    missing = [job for job, path in files.items() if not path.exists()]
    tasks = [(method, planned[name]) for method, name in missing]
    for predictions, job in zip(parallel_stream(run_trial, tasks, "benchmark"), missing):
        write_whole(files[job], predictions.to_parquet())
    manifest = {}
    for method in methods:
        table = pd.concat([pd.read_parquet(files[method, name]) for name in planned], ignore_index=True)
        seconds = table[table["protocol"] == "folds"][_TIMES].median()
        manifest[method] = {
            "fingerprint": keys[method],
            **{name: float(f"{s:.2g}") for name, s in seconds.items()},
        }
        write_whole(folder / f"{method}.parquet", table.drop(columns=_TIMES).to_parquet(compression="zstd"))
    write_whole(folder / "manifest.json", json.dumps(manifest, indent=1) + "\n")
    return len(missing)


def check_benchmark(folder: Path = BENCHMARK, methods: tuple[str, ...] = METHODS) -> list[str]:
    """Recompute one fold of each method. A network may differ on 5 % of the rows, anything else on 0.5 %."""
    corpus, manifest = load_dataset("corpus"), stored_manifest(folder)
    stale = [method for method in methods if manifest[method]["fingerprint"] != fingerprint(method, corpus)]
    problems = [f"{method}: its code or data changed since it was stored; run `make benchmark`" for method in stale]
    planned = trials(corpus)
    tasks = [(method, planned[f"fold-{i % 15}"]) for i, method in enumerate(methods)]
    for fresh, method in zip(parallel_stream(run_trial, tasks, "recomputing"), methods):
        both = fresh.merge(stored_predictions(method, folder), "left", on=["protocol", "split", "id"])
        changed = (both["predicted_x"] != both["predicted_y"]).mean()
        if changed > (0.05 if method in NETWORKS else 0.005):
            problems.append(f"{method}: {changed:.1%} of the recomputed predictions differ from the stored ones")
    return problems
