"""An invented fleet for timing `dga diagnose`: `python -m tools.speed.histories ROWS FILE.csv`."""

import sys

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


if __name__ == "__main__":
    invented_histories(int(sys.argv[1])).to_csv(sys.argv[2], index=False)
