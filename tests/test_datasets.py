import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_core import GASES, get_method, load_dataset
from dga_core._utils.errors import InputError
from dga_core.data import synthetic as generator
from dga_core.data.corpus import group_numbers, nine_states
from dga_core.data.sources import SOURCES
from dga_core.evaluation.results import evaluate
from dga_core.evaluation.splits import repeated_splits, unseen_sources


def test_the_corpus_follows_the_recipe(corpus):
    assert corpus["fault"].value_counts().to_dict() == {
        "N": 203,
        "PD": 228,
        "D1": 334,
        "D2": 411,
        "T12": 424,
        "T3": 646,
    }
    assert corpus["group"].nunique() == 1956 and corpus["id"].is_unique
    assert [len(load_dataset(name)) for name in SOURCES] == [113, 577, 382, 530, 345, 1296]
    assert [len(load_dataset(name, raw=True)) for name in SOURCES] == [113, 589, 387, 570, 355, 2321]
    states = nine_states(corpus)["fault"].value_counts()
    assert (len(states), states["D1+T"], states["D2+T"]) == (9, 23, 36)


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
    ]
    assert group_numbers(np.array(rows, dtype=float)).tolist() == [0, 0, 0, 1, 2]


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 1.02, 30, 900])] * 5), min_size=2, max_size=12), st.randoms())
def test_groups_do_not_depend_on_row_order(rows, random):
    ppm, order = np.array(rows, dtype=float), random.sample(range(len(rows)), len(rows))
    before, after = group_numbers(ppm)[order], group_numbers(ppm[order])
    assert ((before[:, None] == before) == (after[:, None] == after)).all()


def test_a_labelled_file(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text(
        "Sample,Transformer ID,H2,CH4,C2H6,C2H4,C2H2,Finding\n"
        "007,A,1,2,3,4,5,Partial discharge\n008,a ,90,7,300,1,0,低温过热\n009,,5,600,9,80,2,Bushing\n"
        "010,,700,60,90,8,20,bushing\n011,B,,1,1,1,1,D1\n012,B,9,1,1,1,1,d2\n013,B,9,1,1,1,1,\n",
        encoding="utf-8",
    )
    with pytest.warns(UserWarning, match="2 of 7 rows .* sample 5, 7"):
        data = load_dataset(path)
    assert list(data["id"]) == ["007", "008", "009", "010", "012"]
    assert list(data["fault"]) == ["PD", "T12", "Bushing", "Bushing", "D2"]
    assert list(data["group"]) == [0, 0, 1, 2, 3]


def test_unusable_names_and_files(tmp_path):
    with pytest.raises(InputError, match="neither a file nor"):
        load_dataset("corpse")
    (tmp_path / "none.csv").write_text("Transformer,H2,CH4,C2H6,C2H4,C2H2\nT1,1,2,3,4,5\n")
    with pytest.raises(InputError, match="were not found"):
        load_dataset(tmp_path / "none.csv")
    (tmp_path / "two.csv").write_text("H2,CH4,C2H6,C2H4,C2H2,class,label\n1,2,3,4,5,PD,D1\n")
    with pytest.raises(InputError, match="any of 'label', 'class'"):
        load_dataset(tmp_path / "two.csv")


def test_labels_as_people_type_them(tmp_path):
    labels = ["Thermal >700", "thermal fault <700 °C", "PD?", "1", "1.0", "-"]
    lines = [f"-,{3**i},{5**i},1,1,1,{label}" for i, label in enumerate(labels)]
    (tmp_path / "mine.csv").write_text("\n".join(["transformer,H2,CH4,C2H6,C2H4,C2H2,fault", *lines]), "utf-8")
    with pytest.warns(UserWarning, match="1 of 6"):
        data = load_dataset(tmp_path / "mine.csv")
    assert list(data["fault"]) == ["T3", "T12", "PD?", "1", "1"] and data["group"].is_unique
