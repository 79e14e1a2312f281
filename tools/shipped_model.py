"""Rebuilds everything that is fitted to the real data and shipped: `make model`."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from dga_core._utils.files import write_whole
from dga_core.data import synthetic
from dga_core.data.corpus import linked_to
from dga_core.data.datasets import load_dataset
from dga_core.diagnosis import shipped
from dga_core.diagnosis.detector import Detector, suspicion
from dga_core.diagnosis.samples import diagnose
from dga_core.evaluation.fitting import fit_one
from dga_core.gases import gas_array
from dga_core.methods import get_method
from dga_core.models.ensemble.saving import save_model

FAULTS_FOUND = 0.94  # The share of its training faults that the detector's threshold lets through.


def fitted_to(corpus: pd.DataFrame) -> Any:
    return fit_one(get_method("ensemble"), corpus, seed=0)


def detector_rows(corpus: pd.DataFrame) -> pd.DataFrame:
    """The corpus and the rows of ufpa that it lacks. No benchmark method may learn from the latter."""
    ufpa = load_dataset("ufpa")
    ufpa = ufpa[~linked_to(ufpa, corpus)]
    rows = pd.concat([corpus, ufpa.assign(group=ufpa["group"] + corpus["group"].max() + 1)], ignore_index=True)
    return rows.assign(level=diagnose(gas_array(rows))["level"].astype(int))


def fitted_detector(rows: pd.DataFrame, found: float = FAULTS_FOUND) -> Detector:
    """By maximum likelihood. The threshold allows for the faults at level 1, about which the detector is not asked."""
    ppm, faulty = gas_array(rows), (rows["fault"] != "N").to_numpy()

    def loss(parameters: np.ndarray) -> float:
        score = suspicion(ppm, *np.split(parameters, 2))
        return np.where(faulty, -np.log(-np.expm1(-score)), score).mean()

    best = minimize(loss, np.repeat([1.0, 5.0], 5), bounds=[(0.1, 10)] * 5 + [(0, 15)] * 5, tol=1e-12).x
    slopes, midpoints = np.split(best.round(3), 2)
    threshold = np.quantile((suspicion(ppm, slopes, midpoints) * (rows["level"] > 1))[faulty], 1 - found)
    return Detector(slopes.tolist(), midpoints.tolist(), round(float(threshold), 3))


def build() -> str:
    """Write the synthetic set's parameters, the ensemble and the detector, and say what was written."""
    corpus = load_dataset("corpus")
    states = (f' "{state}": {json.dumps(values)}' for state, values in synthetic.fit_gaussians(corpus).items())
    write_whole(synthetic.PARAMETERS, "{\n" + ",\n".join(states) + "\n}\n")
    save_model(fitted_to(corpus), shipped.MODEL_FILE)
    write_whole(shipped.DETECTOR_FILE, json.dumps(asdict(fitted_detector(detector_rows(corpus)))) + "\n")
    size = shipped.MODEL_FILE.stat().st_size / 1e6
    return f"Fitted the synthetic set, the ensemble ({size:.1f} MB) and the detector."


if __name__ == "__main__":
    print(build())
