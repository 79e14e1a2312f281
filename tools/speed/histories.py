"""Time `dga diagnose` on an invented fleet: `python -m tools.speed.histories [--against OTHER_CHECKOUT]`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import pandas as pd

from dga_core import GASES, load_dataset

SAMPLES_EACH = 20


def invented_histories(n_rows: int, seed: int = 0) -> pd.DataFrame:
    """Rows in random order. Each transformer starts as a row of the synthetic set, and its gases then drift.

    Nearly every sample is elevated and many are rising, which is the slow case.
    """
    rng, n_transformers = np.random.default_rng(seed), -(-n_rows // SAMPLES_EACH)
    starts = load_dataset("synthetic")[list(GASES)].sample(n_transformers, replace=True, random_state=seed)
    starts = starts.assign(CO=300, CO2=2500, O2=rng.uniform(2_000, 25_000, n_transformers), N2=60_000)
    drift = rng.normal(0, 0.08, (n_transformers, SAMPLES_EACH, starts.shape[1])).cumsum(axis=1)
    ppm = (starts.to_numpy()[:, None] * np.exp(drift)).reshape(-1, starts.shape[1]).clip(max=500_000).round(1)
    days = rng.integers(30, 365, (n_transformers, SAMPLES_EACH)).cumsum(axis=1).ravel()
    table = pd.DataFrame(ppm, columns=starts.columns)
    table.insert(0, "Transformer", "TX-" + pd.Series(np.arange(len(table)) // SAMPLES_EACH).astype("str"))
    table.insert(1, "Sample date", np.datetime64("2005-01-01") + days)
    return table.sample(n_rows, random_state=seed).reset_index(drop=True)


def checkouts(against: Path | None) -> dict[str, Path]:
    if against and not (against / "dga_core").is_dir():
        raise click.BadParameter("it has no folder dga_core", param_hint="--against")
    return {"this checkout": Path(__file__).parents[2]} | ({"the other": against} if against else {})


def timed_diagnosis(checkout: Path, file: Path, kind: str) -> dict[str, float]:
    """One whole command with that checkout's code, from its start to the last line of its output."""
    command = [sys.executable, "-c", "from dga_core.cli import main; main()", "diagnose", str(file), "--format", kind]
    start = time.perf_counter()
    # `python -c` imports from the working folder first.
    process = subprocess.Popen(command, cwd=checkout, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise click.ClickException(f"dga diagnose failed in {checkout}.")
    peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    return {"seconds": time.perf_counter() - start, "CPU seconds": usage.ru_utime + usage.ru_stime, "GB": peak}


@click.command()
@click.option("--rows", default=1_000_000, show_default=True)
@click.option("--against", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Another checkout.")
@click.option("--format", "kind", type=click.Choice(["table", "csv", "json"]), default="csv", show_default=True)
@click.option("--repeats", default=1, show_default=True, help="The median of this many runs is shown.")
def main(rows: int, against: Path | None, kind: str, repeats: int) -> None:
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        invented_histories(SAMPLES_EACH).to_csv(small, index=False)
        invented_histories(rows).to_csv(large, index=False)
        for _ in range(repeats):
            for name, checkout in checkouts(against).items():
                timed_diagnosis(checkout, small, kind)  # This warms up the disk cache and the byte code.
                runs.append(pd.Series(timed_diagnosis(checkout, large, kind), name=name))
    table = pd.DataFrame(runs).groupby(level=0, sort=False).median()
    if against:
        table.loc["ratio"] = table.loc["the other"] / table.loc["this checkout"]
    click.echo(table.round(2).to_string())


if __name__ == "__main__":
    main()
