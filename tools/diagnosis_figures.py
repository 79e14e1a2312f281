"""Measures the figures in docs/diagnosing.md: `python -m tools.diagnosis_figures [--fleet FILE]`."""

from pathlib import Path

import click
import numpy as np
import pandas as pd

from dga_core import load_dataset, read_samples
from dga_core.diagnosis.fleet import fleet
from dga_core.diagnosis.samples import examine
from dga_core.gases import gas_array
from dga_core.reader.roles import typed_samples
from dga_core.rules.limits import above_l1
from tools.shipped_model import detector_rows, fitted_detector

N_PARTS = 5  # ufpa is sorted by label, so each part holds a consecutive fifth of every label's rows.
BLOCK_ROWS = 20  # Neighbouring rows resemble each other, so the intervals resample blocks of rows.


def held_out_alarms(rows: pd.DataFrame) -> np.ndarray:
    """Whether each row gets a fault named, by a detector that saw no group of its source or of its part of ufpa."""
    by_label = rows.groupby(["source", "fault_detail"])
    fifth = by_label.cumcount() * N_PARTS // by_label["id"].transform("size")
    alarms = np.zeros(len(rows), dtype=bool)
    for _, test in rows.groupby(["source", fifth.where(rows["source"] == "ufpa", 0)]):
        detector = fitted_detector(rows[~rows["group"].isin(test["group"])])
        alarms[test.index] = detector.suspects(gas_array(test)) & (test["level"] > 1)
    return alarms


def share(alarms: np.ndarray) -> str:
    """In per cent, with a 95 % interval."""
    block = np.arange(len(alarms)) // BLOCK_ROWS
    drawn = np.random.default_rng(0).integers(block[-1] + 1, size=(2000, block[-1] + 1))
    resampled = np.bincount(block, alarms)[drawn].sum(axis=1) / np.bincount(block)[drawn].sum(axis=1)
    low, high = 100 * np.quantile(resampled, [0.025, 0.975])
    return f"{100 * alarms.mean():.1f} ({low:.0f}-{high:.0f})"


def alarm_shares(corpus: pd.DataFrame) -> pd.DataFrame:
    rows = detector_rows(corpus)
    named, level = held_out_alarms(rows), rows["level"].to_numpy()
    alarms = {
        "A fault is named": named,
        "A fault is named, or `?`": named | (level == 3),
        "Above the limits of IEEE C57.104-2008": above_l1(gas_array(rows).T),
        "Above level 1": level > 1,
    }
    kinds = rows.groupby([rows["source"] != "ufpa", rows["fault"] != "N"]).indices
    titles = ("ufpa's normals", "ufpa's faults", "the corpus's normals", "the corpus's faults")
    return pd.DataFrame(
        {
            f"{title}: {len(among)}": {name: share(alarm[among]) for name, alarm in alarms.items()}
            for title, among in zip(titles, kinds.values())
        }
    )


def fleet_counts(path: Path) -> dict[str, int]:
    ranked = fleet(examine(typed_samples(read_samples(path))))[1]
    counts = {"transformers": len(ranked), "at status 3": int((ranked["status"] == 3).sum())}
    return counts | ranked["standing"].value_counts().to_dict()


@click.command()
@click.option("--fleet", "path", type=click.Path(exists=True, path_type=Path), help="A file of dated samples.")
def main(path: Path | None) -> None:
    """Print the detector's false alarms and faults found or, for a fleet, where its transformers stand."""
    click.echo((pd.Series(fleet_counts(path)) if path else alarm_shares(load_dataset("corpus"))).to_string())


if __name__ == "__main__":
    main()
