"""Time the public functions and commands on small and large inputs: `python -m tools.speed.scaling [METHOD ...]`."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core import GASES, assess, audit, compare, diagnose, get_method, load_dataset, read_samples
from dga_core.benchmark.trials import with_measurement_error
from dga_core.methods import LEARNERS
from tools.speed.histories import invented_histories
from tools.speed.sweeps import timed

Seconds = dict[str, dict[str, float]]


def dga(*arguments: Any) -> None:
    subprocess.run([sys.executable, "-m", "dga_core", *map(str, arguments)], check=True, capture_output=True)


def time_features(sizes: dict[str, pd.DataFrame], folder: Path) -> Seconds:
    labelled, fleet = folder / "labelled.csv", folder / "fleet.csv"
    functions: dict[str, Callable[[], Any]] = {
        "read_samples": lambda: read_samples(fleet),
        "load_dataset": lambda: load_dataset(labelled),
        "read_samples and diagnose": lambda: diagnose(read_samples(fleet)),
        "audit": lambda: audit(labelled),
    }
    commands: dict[str, Callable[[], Any]] = {
        "dga diagnose": lambda: dga("diagnose", fleet, "--format", "csv"),
        "dga diagnose --report": lambda: dga("diagnose", fleet, "--report", folder / f"{size}.html"),
        "dga audit": lambda: dga("audit", labelled),
        "dga train": lambda: dga("train", labelled, "--out", folder / f"{size}.npz"),
    }
    table: Seconds = {}
    for size, rows in sizes.items():
        rows[[*GASES, "fault", "group"]].to_csv(labelled, index=False)
        invented_histories(len(rows)).to_csv(fleet, index=False)
        if not table:
            for warm_up in functions.values():
                warm_up()
        table[size] = {name: timed(job)[0] for name, job in (functions | commands).items()}
    return table


def time_method(name: str, sizes: dict[str, pd.DataFrame]) -> dict[str, float]:
    def fit(rows: pd.DataFrame) -> Any:
        return get_method(name, random_state=0).fit(rows, rows["fault"], rows["group"])

    seconds = {}
    fit(sizes["small"]).predict(sizes["small"])  # Warms up.
    seconds["fit, 10 x"], _ = timed(fit, sizes["10 x"])
    seconds["fit, corpus"], model = timed(fit, sizes["corpus"])
    queries = {"1 row": sizes["corpus"].head(1), "corpus": sizes["corpus"], "10 x": sizes["10 x"]}
    return seconds | {f"predict, {size}": timed(model.predict, rows)[0] for size, rows in queries.items()}


def main(folder: Path, methods: list[str]) -> None:
    corpus = load_dataset("corpus")
    tenfold = pd.concat([with_measurement_error(corpus, 30, seed) for seed in range(10)], ignore_index=True)
    sizes = {"small": corpus.sample(100, random_state=0), "corpus": corpus, "10 x": tenfold}
    if not methods:
        print(pd.DataFrame(time_features(sizes, folder)).to_string(float_format="{:.2f}".format), flush=True)
        quick = get_method("adaptive-knn")
        print(f"compare: {timed(compare, quick)[0]:.1f} s")
        print(f"assess: {timed(lambda: assess(quick, out=folder / 'results'))[0]:.1f} s", flush=True)
    table = {name: time_method(name, sizes) for name in methods or LEARNERS}
    print(pd.DataFrame(table).T.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
