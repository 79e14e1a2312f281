"""Samples gathered by transformer: which are current, which are superseded, and in what order to look at them."""

import numpy as np
import pandas as pd

from dga_core.diagnosis.samples import Findings


def fleet(findings: Findings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rank the transformers by their current samples.

    A sample is superseded once its transformer has a diagnosed sample of a later date. So a sample without a date is
    never superseded, and a sample without a transformer stands for a transformer of its own.

    Returns
    -------
    samples : DataFrame
        By row number: `transformer`, `date`, `urgency`, `status` and `superseded`. The most recent come first.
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
    current = samples[~samples["superseded"] & samples["urgency"].notna()]
    ranked = current.sort_values(["urgency", "status"], ascending=False, kind="stable").drop_duplicates("transformer")
    return samples.sort_values(["date", "urgency"], ascending=False, kind="stable"), ranked
