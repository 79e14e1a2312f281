"""Samples gathered by transformer: which are current, which are superseded, and in what order to look at them."""

import numpy as np
import pandas as pd

from dga_core.diagnosis.samples import Findings
from dga_core.reader.roles import TypedSamples


def fleet(findings: Findings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rank the transformers by their current samples.

    A sample is superseded once its transformer has a diagnosed sample of a later date. So a sample without a date is
    never superseded, and a sample without a transformer stands for a transformer of its own. Some exports
    list their samples a second time without names. Such a copy is not ranked again.

    Returns
    -------
    samples : DataFrame
        By row number: `transformer`, `date`, `urgency`, `status`, `superseded` and `is_copy`. The latest come first.
    transformers : DataFrame
        The rows of `samples` that speak for their transformers, the most urgent first. A transformer with several
        current samples is represented by the most urgent of them.
    """
    typed, size = findings.samples, len(findings.table)
    samples = pd.DataFrame(
        {
            "transformer": np.where(
                typed.transformer >= 0, typed.transformer, len(typed.transformer_names) + np.arange(size)
            ),
            "date": typed.date,
            "urgency": findings.table["urgency"].to_numpy(),
            "status": findings.status.status,
        }
    )
    diagnosed = findings.table["level"].notna().to_numpy()
    latest = samples["date"].where(diagnosed).groupby(samples["transformer"]).transform("max")
    samples["superseded"] = samples["date"] < latest
    samples["is_copy"] = _is_copy(typed)
    current = samples[~samples["superseded"] & ~samples["is_copy"] & samples["urgency"].notna()]
    ranked = current.sort_values(["urgency", "status"], ascending=False, kind="stable").drop_duplicates("transformer")
    return samples.sort_values(["date", "urgency"], ascending=False, kind="stable"), ranked


def _is_copy(typed: TypedSamples) -> np.ndarray:
    """Whether a row has no name and no date, and repeats every reading of a named row."""
    named = typed.transformer >= 0
    anonymous = typed.usable & ~named & np.isnat(typed.date)
    if not (named.any() and anonymous.any()):
        return np.zeros(len(named), dtype=bool)
    readings = pd.DataFrame(typed.ppm | {"O2/N2": typed.o2_n2})
    kind = readings.groupby(list(readings), dropna=False, sort=False).ngroup().to_numpy()
    return anonymous & np.isin(kind, kind[named])
