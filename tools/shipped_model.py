"""Rebuilds everything that is fitted to the corpus and shipped: `make model`."""

import json
from itertools import product

import numpy as np

from dga_core._utils.files import write_whole
from dga_core.benchmark.trials import with_measurement_error
from dga_core.data import synthetic
from dga_core.data.datasets import load_dataset
from dga_core.diagnosis import shipped
from dga_core.evaluation.fitting import fit_one
from dga_core.gases import gas_array
from dga_core.methods import get_method

_CORNERS_TRIED = 4


def _flips(ppm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities, and for each (row, corner) whether that corner changes the answer."""
    p = shipped.fault_probabilities(ppm)
    moved = [shipped.fault_probabilities(ppm * corner).argmax(axis=1) for corner in shipped.CORNERS]
    return p, np.transpose(moved) != p.argmax(axis=1)[:, None]


def _telling_corners(ppm: np.ndarray) -> list:
    """For each (likeliest class, runner-up), the corners that between them flip the most rows."""
    p, flips = _flips(ppm)
    first, second, close = shipped.top_two(p)
    corners = np.zeros((p.shape[1], p.shape[1], _CORNERS_TRIED), dtype=int)
    for pair in product(range(p.shape[1]), repeat=2):
        left = flips[close & (first == pair[0]) & (second == pair[1])]
        for turn in range(_CORNERS_TRIED):
            corners[pair][turn] = best = left.sum(axis=0).argmax()
            left = left[~left[:, best]]
    return corners.tolist()


def build() -> str:
    corpus = load_dataset("corpus")
    states = (f' "{state}": {json.dumps(values)}' for state, values in synthetic.fit_gaussians(corpus).items())
    write_whole(synthetic.PARAMETERS, "{\n" + ",\n".join(states) + "\n}\n")
    fit_one(get_method("ensemble"), corpus, 0)[-1].save(shipped.MODEL_FILE)
    # Shaken rows stand in for new samples, on which the model is less sure than on its training rows.
    *design, check = (gas_array(with_measurement_error(corpus, 30, seed)) for seed in range(6))
    strange = round(float(np.quantile(synthetic.strangeness(gas_array(corpus)), 0.99)), 2)
    write_whole(shipped.SCREENS_FILE, json.dumps({"strange": strange, "corners": _telling_corners(np.vstack(design))}))
    p, flips = _flips(check)
    found = shipped.error_changes_fault(check, p).sum() / flips.any(axis=1).sum()
    size = shipped.MODEL_FILE.stat().st_size / 1e6
    return f"Saved {size:.1f} MB. On fresh shaken rows the error screen finds {found:.0%} of what all 32 corners find."
