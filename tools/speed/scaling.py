"""Time the public functions on one row, on the corpus and on ten times the corpus: `python -m tools.speed.scaling`."""

import tempfile
from pathlib import Path

import pandas as pd

from dga_core import GASES, compare, diagnose, get_method, load_dataset, read_samples
from dga_core.benchmark.trials import with_measurement_error
from dga_core.methods import LEARNERS
from tools.speed.sweeps import timed


def main(folder: Path) -> None:
    seconds, corpus = timed(load_dataset, "corpus")
    print(f"load_dataset: {seconds:.2f} s; compare: {timed(compare, get_method('adaptive-knn'))[0]:.1f} s")
    tenfold = pd.concat([with_measurement_error(corpus, 30, seed) for seed in range(10)], ignore_index=True)
    sizes = {"1 row": corpus.head(1), "corpus": corpus, "10 x": tenfold}
    table: dict[str, dict[str, float]] = {"read_samples": {}, "load_dataset, a file": {}, "diagnose": {}}
    for size, rows in sizes.items():
        rows[[*GASES, "fault"]].to_csv(path := folder / "rows.csv", index=False)
        for name, (call, argument) in zip(list(table), [(read_samples, path), (load_dataset, path), (diagnose, rows)]):
            table[name][f"use, {size}"] = timed(call, argument)[0]
    for name in (*LEARNERS, "duval-pentagon-1"):
        slow, _ = timed(get_method(name).fit, tenfold, tenfold["fault"], *[tenfold["group"]] * (name in LEARNERS))
        quick, model = timed(get_method(name).fit, corpus, corpus["fault"], *[corpus["group"]] * (name in LEARNERS))
        table[name] = {f"use, {size}": timed(model.predict, rows)[0] for size, rows in sizes.items()}
        table[name] |= {"fit, corpus": quick, "fit, 10 x": slow}
    print(pd.DataFrame(table).T.to_string(float_format="{:.3f}".format, na_rep=""))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
