"""The embedded synthetic set. No row of it is a measurement.

Each recorded state is a Gaussian in log(1 + ppm), with a count, a mean and a covariance fitted to the corpus.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dga_core.vocabulary import GASES, in_order

PARAMETERS = Path(__file__).with_name("synthetic.json")


def fit_gaussians(corpus: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """The content of PARAMETERS. Rows labelled only T12 add to the counts of T1 and T2 in proportion."""
    counts = corpus["fault_detail"].value_counts().astype(float)
    counts[["T1", "T2"]] *= 1 + counts["T12"] / counts[["T1", "T2"]].sum()
    gaussians = {}
    for state in in_order(counts.index.drop("T12")):
        logs = np.log1p(corpus.loc[corpus["fault_detail"] == state, list(GASES)])
        mean, covariance = logs.mean().round(2).tolist(), logs.cov().round(2).to_numpy().tolist()
        gaussians[state] = {"count": round(counts[state]), "mean": mean, "covariance": covariance}
    return gaussians


def _gaussians() -> dict[str, dict[str, Any]]:
    return json.loads(PARAMETERS.read_text(encoding="utf-8"))


def synthetic_rows(n_rows: int = 600, seed: int = 0) -> pd.DataFrame:
    """Draws at a laboratory's 0.1 ppm; what falls below zero is "not detected"."""
    rng, gaussians = np.random.default_rng(seed), _gaussians()
    counts = np.array([gaussian["count"] for gaussian in gaussians.values()])
    state = rng.choice(list(gaussians), n_rows, p=counts / counts.sum())
    logs = rng.standard_normal((n_rows, len(GASES)))
    for name, gaussian in gaussians.items():
        logs[state == name] = gaussian["mean"] + logs[state == name] @ np.linalg.cholesky(gaussian["covariance"]).T
    rows = pd.DataFrame(np.expm1(logs.clip(0)).round(1), columns=list(GASES))
    rows.insert(0, "id", "synthetic-" + rows.index.astype(str).str.zfill(4))
    return rows.assign(fault_detail=state, source="synthetic")
