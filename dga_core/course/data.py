"""The invented and the flawed data that the lessons work on."""

import numpy as np
import pandas as pd

from dga_core.data import corpus
from dga_core.data.datasets import load_dataset
from dga_core.data.synthetic import synthetic_rows
from dga_core.rules import apply_rules
from dga_core.study.study import Study
from dga_core.vocabulary import GASES

_GASES = list(GASES)


def toy_points() -> tuple[np.ndarray, np.ndarray]:
    """Twelve invented points with two inputs each, and their classes A, B and C."""
    X = [[1, 1], [2, 1], [1, 3], [5, 4], [6, 2], [7, 1], [8, 3], [3, 2], [3, 8], [5, 7], [4, 9], [6, 6]]
    return np.array(X) / 10, np.repeat(["A", "B", "C"], 4)


def three_ratio_answers(rows: pd.DataFrame) -> pd.Series:
    """What the three-ratio code says of each row, without its gate, in the classes of `fault` or as a question mark."""
    answers = apply_rules(rows, ["three-ratio"], gate=False)["three-ratio"]
    return corpus.with_fault(rows.assign(fault_detail=answers))["fault"].str.removesuffix("+T")


def _rule_labelled(n_rows: int, seed: int) -> pd.DataFrame:
    rows = corpus.with_fault(synthetic_rows(n_rows, seed=seed)).query("fault != 'N'")
    return rows.assign(fault=three_ratio_answers(rows)).query("fault != '?'")


def _synthetic_flawed_file() -> tuple[pd.DataFrame, pd.DataFrame]:
    ordinary = load_dataset("synthetic")
    normals = np.random.default_rng(0).normal([12, 6, 3, 4, 0], [0.5, 0.3, 0.2, 0.2, 0], (450, 5))
    parts = [
        pd.concat([ordinary, ordinary.sample(200, random_state=0)]).assign(part="ordinary"),
        _rule_labelled(300, seed=2).replace({"fault": {"D1": "D2", "D2": "D1"}}).assign(part="suspect"),
        pd.DataFrame(normals, columns=_GASES).assign(fault="N", part="repeated"),
    ]
    published = corpus.with_groups(pd.concat(parts))
    elsewhere = corpus.with_groups(corpus.with_fault(synthetic_rows(500, seed=1)))
    elsewhere[_GASES] *= [1.6, 0.7, 1.4, 0.7, 1.5]  # Another laboratory, which reads each gas differently.
    return published.assign(id=published.index.astype(str)), elsewhere


def flawed_file(study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Lesson 3's file, and samples from other sources that have no look-alike in it.

    The file is alan2321 with its exchanged columns put back, and with its other defects left in. The column `part`
    says whether a row is "ordinary", has a "suspect" label, or is one of the "repeated" samples of a few transformers.
    Without the real data, the same defects are planted in the synthetic set.
    """
    if study.synthetic:
        return _synthetic_flawed_file()
    rows = corpus.zeroed_markers(study.load("alan2321", raw=True))
    for pair, blocks in [*corpus.ALAN_EXCHANGES.items(), (("C2H6", "C2H4"), (corpus.ALAN_RULE_LABELLED,))]:
        inside = corpus.in_alan_blocks(rows, blocks)
        rows.loc[inside, list(pair)] = rows.loc[inside, list(pair[::-1])].to_numpy()
    parts = {"suspect": corpus.ALAN_RULE_LABELLED, "repeated": corpus.ALAN_REPEATED_SAMPLES}
    rows["part"] = np.select([corpus.in_alan_blocks(rows, (block,)) for block in parts.values()], [*parts], "ordinary")
    return corpus.with_groups(rows), study.data[~corpus.linked_to(study.data, rows)]


def _assignment(number: int) -> pd.DataFrame:
    rng = np.random.default_rng(number)
    rows = corpus.with_fault(synthetic_rows(900, seed=100 + 2 * number)).sample(frac=1, random_state=rng)
    first_cut, second_cut = rng.integers(150, 300), rng.integers(450, 600)
    exchanged = rows.iloc[750:].rename(columns={"H2": "C2H4", "C2H4": "H2"})
    planted = [("exchanged-gases", exchanged), ("rule-labelled", _rule_labelled(200, seed=101 + 2 * number))]
    one, other = (planted[i] for i in rng.permutation(2))
    parts = [
        ("", rows.iloc[:first_cut]),
        one,
        ("", rows.iloc[first_cut:second_cut]),
        other,
        ("", rows.iloc[second_cut:750]),
        ("duplicates", rows.iloc[:750].sample(60, random_state=rng)),
    ]
    return pd.concat([part.assign(defect=name) for name, part in parts], ignore_index=True)


def assignment_file(number: int) -> pd.DataFrame:
    """A synthetic table of the five gases and `fault`, with three planted defects.

    Each number from 0 up gives other rows, with the defects in other places.

    >>> int(assignment_file(7).duplicated().sum())
    60
    """
    return _assignment(number)[[*_GASES, "fault"]]


def assignment_key(number: int) -> pd.DataFrame:
    """For the teacher: the first and last row, counted from 0, of each defect in `assignment_file(number)`.

    >>> list(assignment_key(7).index)
    ['duplicates', 'exchanged-gases', 'rule-labelled']
    """
    key = _assignment(number).query("defect != ''").reset_index().groupby("defect")["index"].agg(["min", "max"])
    return key.set_axis(["first row", "last row"], axis=1)
