"""Samples gathered by transformer: which are current, where each transformer stands, and whom to look at first."""

import numpy as np
import pandas as pd

from dga_core.diagnosis.samples import Findings
from dga_core.diagnosis.urgency import ATTENTION_FROM, multiples
from dga_core.reader.roles import TypedSamples
from dga_core.rules.limits import STATUS_GASES

# The most pressing first. A transformer takes the most pressing standing among its samples.
STANDINGS = ("attention", "confirm", "fallen", "watch", "incomplete", "quiet", "superseded")
_DAYS_TO_CLEAR = 2
SEVERE_FROM = 50  # For the other gases. Acetylene means arcing, so it is severe as soon as it is urgent.


def fleet(findings: Findings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every sample of a main tank, the latest first, and the one that speaks for each transformer, in rank order.

    Both tables are indexed by the samples' positions. The ranking fails safe, whatever the columns are called:

    - Only a later sample that is complete and plausible supersedes another. One without a date never does.
    - A sudden fall may be treated oil, a mix-up or a namesake. So an urgent sample that is superseded stays "to
      confirm" until there are such samples from two later days.
    - A namesake can supply those too, and so can a mistyped year. So a severe sample is then "fallen", never quiet.
    - A transformer is quiet only if all its current samples are complete, plausible and at status 1.
    """
    typed = findings.samples
    own_number = len(typed.transformer_names) + np.arange(len(typed.transformer))  # An unnamed sample stands alone.
    transformer = np.where(typed.transformer >= 0, typed.transformer, own_number)
    by_gas = dict(zip(STATUS_GASES, multiples(typed.at_least, findings.status.rising)))
    samples = pd.DataFrame(
        {
            "transformer": transformer,
            "date": typed.date,
            "urgency": findings.table["urgency"].fillna(0).to_numpy(),
            "status": findings.status.status,
            "sound": _is_sound(findings, transformer, by_gas),
            "arcing": by_gas["C2H2"] >= ATTENTION_FROM,
        }
    )
    has_any_gas = np.isfinite(list(typed.at_least.values())).any(axis=0)
    samples = samples[typed.in_scope & np.isin(transformer, transformer[has_any_gas]) & ~is_copy(typed)]

    sound_dates, owner = samples["date"].where(samples["sound"]), samples["transformer"]
    samples["superseded"] = samples["date"] < sound_dates.groupby(owner).transform("max")
    days = sound_dates.dt.normalize()
    is_clearing_day = days.groupby(owner).rank(method="dense", ascending=False) == _DAYS_TO_CLEAR
    cleared = samples["date"] < days.where(is_clearing_day).groupby(owner).transform("max")

    urgent, current = samples["urgency"] >= ATTENTION_FROM, ~samples["superseded"]
    tests = [
        urgent & current,
        urgent & ~cleared,
        (urgent & samples["arcing"]) | (samples["urgency"] >= SEVERE_FROM),
        current & (samples["status"] > 1),
        current & ~samples["sound"],
        current,
    ]
    samples["standing"] = pd.Categorical.from_codes(np.select(tests, range(len(tests)), len(tests)), STANDINGS)
    ranked = samples.sort_values(["standing", "urgency", "status"], ascending=[True, False, False], kind="stable")
    latest_first = samples.sort_values(["date", "urgency"], ascending=False, kind="stable")
    return latest_first, ranked.drop_duplicates("transformer")


def _is_sound(findings: Findings, transformer: np.ndarray, by_gas: dict[str, np.ndarray]) -> np.ndarray:
    """Whether a sample is complete and plausible. CO and CO2 may be skipped, unless they once raised an alarm."""
    typed = findings.samples
    sound = typed.complete & ~typed.no_gas & findings.table["level"].notna().to_numpy()
    for gas, multiple in by_gas.items():
        sound &= ~(np.isnan(typed.ppm[gas]) & np.isin(transformer, transformer[multiple >= ATTENTION_FROM]))
    return sound


def is_copy(typed: TypedSamples) -> np.ndarray:
    """Whether a row has no name and no date, and repeats every value of a named row, as some exports' rows do."""
    named = typed.transformer >= 0
    anonymous = typed.complete & ~named & np.isnat(typed.date)
    if not (named.any() and anonymous.any()):
        return np.zeros(len(named), dtype=bool)
    values = pd.DataFrame(typed.ppm | {"O2/N2": typed.o2_n2})
    kind = values.groupby(list(values), dropna=False, sort=False).ngroup().to_numpy()
    return anonymous & np.isin(kind, kind[named])
