import json
import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from dga_core import GASES, get_method, load_dataset
from dga_core.data import synthetic as generator
from dga_core.data.corpus import linked_to, nine_states
from dga_core.data.grouping import group_numbers
from dga_core.data.sources import SOURCES
from dga_core.evaluation.results import evaluate
from dga_core.evaluation.splits import repeated_splits, unseen_sources


def test_the_corpus_follows_the_recipe(corpus):
    counts = {"N": 198, "PD": 195, "D1": 237, "D2": 410, "T12": 384, "T3": 441}
    assert corpus["fault"].value_counts().to_dict() == counts
    assert corpus["group"].nunique() == 1598 and corpus["id"].is_unique
    assert [len(load_dataset(name)) for name in SOURCES] == [113, 577, 382, 530, 345, 863, 1858]
    assert [len(load_dataset(name, raw=True)) for name in SOURCES] == [113, 589, 387, 570, 355, 2321, 2004]
    assert corpus.loc[corpus["source"] == "alan2321", "id"].max() <= "alan2321-1222"


def test_ufpa_stays_outside_and_is_mostly_new(corpus):
    ufpa = load_dataset("ufpa")
    new = ufpa[~linked_to(ufpa, corpus)]
    assert "ufpa" not in set(corpus["source"]) and (len(new), (new["fault"] != "N").sum()) == (1742, 621)


def test_combined_states_are_discharges_with_more_methane_than_hydrogen():
    rows = pd.DataFrame(
        [("D1", 5, 5), ("D2", 5, 9), ("D2", 9, 5), ("D1", 0, 0), ("PD", 5, 9), ("T12", 5, 9), ("T1", 5, 9)],
        columns=["fault_detail", "H2", "CH4"],
    )
    assert nine_states(rows)["fault"].tolist() == ["D1+T", "D2+T", "D2", "D1", "PD", "T1"]


def test_an_unseen_source_has_no_relative_in_training(corpus):
    for source, split in unseen_sources(corpus).items():
        assert not split.train["sources"].str.contains(source).any()
        assert not set(split.train["group"]) & set(split.test["group"])


def test_synthetic_rows_repeat_no_real_row_and_are_about_as_hard(corpus, synthetic):
    assert json.loads(generator.PARAMETERS.read_text()) == generator.fit_gaussians(corpus)
    real = load_dataset("corpus", raw=True)[list(GASES)].round(1)
    assert synthetic.merge(pd.concat([real, corpus[list(GASES)].round(1)])).empty
    scores = [
        evaluate({"knn": get_method("knn")}, repeated_splits(rows, 0.3, 5)).accuracy["knn"].mean()
        for rows in (synthetic, corpus.sample(len(synthetic), random_state=0))
    ]
    assert abs(scores[0] - scores[1]) < 5


def test_the_default_is_seeded_and_named_synthetic(synthetic):
    pd.testing.assert_frame_equal(load_dataset(), synthetic)
    assert set(synthetic["source"]) == {"synthetic"}


def test_copies_share_a_group():
    rows = [
        (100, 50, 20, 10, 5),
        (101, 50.4, 10, 20, 5),  # Rounded, with two gases exchanged.
        (100, 500, 20, 10, 5),  # One gas mistyped.
        (100, 0, 0, 7, 0),
        (100, 0, 0, 70, 0),  # Four gases agree, but three of them only in being absent.
        (30, 0.001, 0.001, 7, 0.001),
        (30, 0.001, 0.001, 70, 0.001),  # The same, with a marker for "not detected".
    ]
    assert group_numbers(np.array(rows, dtype=float)).tolist() == [0, 0, 0, 1, 2, 3, 4]


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 1.02, 30, 900])] * 5), min_size=2, max_size=12), st.randoms())
def test_groups_do_not_depend_on_row_order(rows, random):
    ppm, order = np.array(rows, dtype=float), random.sample(range(len(rows)), len(rows))
    before, after = group_numbers(ppm)[order], group_numbers(ppm[order])
    assert ((before[:, None] == before) == (after[:, None] == after)).all()


@given(st.integers(0, 2**31), st.sampled_from([0.004, 0.02, 0.05]))
def test_groups_are_those_of_comparing_every_pair(seed, noise):
    rng = np.random.default_rng(seed)
    # Tight crowds that only just touch, which a few nearest neighbours would not join.
    units = np.log1p([100, 50, 20, 0, 0]) + rng.uniform(0, 0.15, (8, 5)) * [1, 1, 1, rng.integers(2), 0]
    logs = units[rng.integers(8, size=200)]
    logs += rng.normal(0, noise, logs.shape) * (logs > 0)
    logs[np.expm1(logs) <= 0.01] = 0
    ordered, apart = np.sort(logs), np.abs(logs[:, None] - logs)
    linked = np.abs(ordered[:, None] - ordered).max(axis=2) <= 0.05
    for four in combinations(range(5), 4):
        telling = (logs[:, four] > 0).sum(axis=1) >= 3
        linked |= (apart[..., four].max(axis=2) <= 0.01) & telling & telling[:, None]
    assert group_numbers(np.expm1(logs)).tolist() == pd.factorize(connected_components(linked)[1])[0].tolist()


def test_rows_of_one_unit_share_a_group():
    ppm = np.array([[1, 2, 3, 4, 5], [90, 7, 300, 1, 0], [5, 600, 9, 80, 2], [700, 60, 90, 8, 20]])
    assert group_numbers(ppm, np.array(["A", None, "A", None])).tolist() == [0, 1, 0, 2]


def test_steady_units_are_grouped_in_little_memory():
    rng = np.random.default_rng(0)
    ppm = np.repeat(rng.uniform(5, 500, (5, 5)), 2000, axis=0) * rng.lognormal(0, 0.02, (10_000, 5))
    tracemalloc.start()
    groups = group_numbers(ppm)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # Listing the pairs takes over 500 MB.
    assert np.sort(np.bincount(groups))[-5:].min() > 1990
