"""Rebuilds everything that is fitted to the corpus and shipped: `make model`."""

import json
from typing import Any

import pandas as pd

from dga_core._utils.files import write_whole
from dga_core.data import synthetic
from dga_core.data.datasets import load_dataset
from dga_core.diagnosis import shipped
from dga_core.evaluation.fitting import fit_one
from dga_core.methods import get_method
from dga_core.models.ensemble.saving import save_model


def fitted_to(corpus: pd.DataFrame) -> Any:
    return fit_one(get_method("ensemble"), corpus, seed=0)


def build() -> str:
    """Write the synthetic set's parameters and the shipped model, and say what was written."""
    corpus = load_dataset("corpus")
    states = (f' "{state}": {json.dumps(values)}' for state, values in synthetic.fit_gaussians(corpus).items())
    write_whole(synthetic.PARAMETERS, "{\n" + ",\n".join(states) + "\n}\n")
    save_model(fitted_to(corpus), shipped.MODEL_FILE)
    size = shipped.MODEL_FILE.stat().st_size / 1e6
    return f"Fitted the synthetic set and the shipped model ({size:.1f} MB) to {len(corpus):,} samples."


if __name__ == "__main__":
    print(build())
