"""The recipe that turns published rows into distinct, grouped samples."""

import numpy as np
import pandas as pd

from dga_core.data.grouping import group_numbers
from dga_core.vocabulary import GASES, NOT_DETECTED_PPM, merge_t1_t2

VERSION = 2  # Scores from different versions of the recipe cannot be compared.
# In this order: a sample belongs to the first source that holds it. ufpa stays out, as the outside test.
CORPUS_SOURCES = ("tc10", "dgalab589", "mei387", "yin570", "lcoy355", "alan2321")
COLUMNS = ["id", *GASES, "fault", "fault_detail", "source", "group"]

# Inclusive ranges of alan2321's data rows; 00_data.ipynb shows the evidence for each.
ALAN_EXCHANGES = {
    ("C2H6", "C2H4"): ((0, 106),),
    ("C2H6", "C2H2"): ((337, 345), (353, 368), (424, 433), (439, 448), (467, 476)),
}
ALAN_RULE_LABELLED = (1223, 1644)  # By the three-ratio code, with D1 and D2 reversed.
ALAN_REPEATED_SAMPLES = (1645, 2320)  # They appear to come from a few transformers.


def in_alan_blocks(rows: pd.DataFrame, blocks: tuple[tuple[int, int], ...]) -> pd.Series:
    """Whether each row is a row of alan2321 that lies in one of the blocks."""
    return rows["id"].isin([f"alan2321-{row:04d}" for low, high in blocks for row in range(low, high + 1)])


def with_fault(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `fault`: the recorded label with T1 and T2 merged."""
    return rows.assign(fault=merge_t1_t2(rows["fault_detail"]))


def with_t1_t2_apart(rows: pd.DataFrame) -> pd.DataFrame:
    """Set `fault` to the recorded label. Rows that say only T12 are left out, unless no row says T1 or T2."""
    if rows["fault_detail"].isin(["T1", "T2"]).any():
        rows = rows[rows["fault_detail"] != "T12"]
    return rows.assign(fault=rows["fault_detail"])


def zeroed_markers(rows: pd.DataFrame) -> pd.DataFrame:
    """A copy in which the tiny numbers that stand for "not detected" are zero."""
    return rows.assign(**{gas: rows[gas].mask(rows[gas] <= NOT_DETECTED_PPM, 0.0) for gas in GASES})


def repair(rows: pd.DataFrame) -> pd.DataFrame:
    """Zero the "not detected" markers, drop rows without gas, and repair or drop alan2321's faulty blocks."""
    rows, gases = zeroed_markers(rows), list(GASES)
    for (first, second), blocks in ALAN_EXCHANGES.items():
        inside = in_alan_blocks(rows, blocks)
        rows.loc[inside, [first, second]] = rows.loc[inside, [second, first]].to_numpy()
    return rows[rows[gases].any(axis=1) & ~in_alan_blocks(rows, (ALAN_RULE_LABELLED, ALAN_REPEATED_SAMPLES))]


def sample_numbers(rows: pd.DataFrame) -> np.ndarray:
    """A number for each row, shared by rows whose gases agree to 0.1 ppm."""
    return np.unique(np.round(rows[list(GASES)].to_numpy(), 1), axis=0, return_inverse=True)[1]


def distinct_samples(rows: pd.DataFrame) -> pd.DataFrame:
    """The first row of each sample, with every source that holds it and whether its labels conflict."""
    numbers = sample_numbers(rows)
    holders: dict[int, dict[str, None]] = {}  # For each sample, its sources in order and once each.
    for number, source in zip(numbers, rows["source"].tolist()):
        holders.setdefault(number, {})[source] = None
    samples = rows.groupby(numbers)
    return rows.assign(
        sources=[" ".join(holders[number]) for number in numbers],
        conflict=samples["fault"].transform("nunique") > 1,
    )[samples.cumcount() == 0]


def with_groups(rows: pd.DataFrame, units: np.ndarray | None = None) -> pd.DataFrame:
    """Add `group`, and number the rows from 0. `units` names each row's transformer where it is known."""
    return rows.assign(group=group_numbers(rows[list(GASES)].to_numpy(), units)).reset_index(drop=True)


def linked_to(rows: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """Whether each of `rows` would share a group with a row of `known`, and so is no new sample."""
    groups = group_numbers(np.vstack([known[list(GASES)], rows[list(GASES)]]))
    return np.isin(groups[len(known) :], groups[: len(known)])


def nine_states(data: pd.DataFrame, combined: bool = True) -> pd.DataFrame:
    """Relabel `fault` with the states that the fusion-SVM and RBPNN papers use.

    None of our sources records combined faults. D1+T and D2+T are rule-derived: a recorded discharge with
    CH4 >= H2, as the three-ratio code reads it. `combined=False` gives the seven recorded states.
    """
    data = with_t1_t2_apart(data)
    state = data["fault"]
    hot = combined & state.isin(["D1", "D2"]) & (data["CH4"] >= data["H2"]) & (data["CH4"] > 0)
    return data.assign(fault=state.mask(hot, state + "+T")).reset_index(drop=True)
