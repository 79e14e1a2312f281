from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dga_core import get_method, plots
from dga_core._utils.errors import InputError
from dga_core.evaluation import fitting, ladder, rungs
from dga_core.evaluation.ladder import Entrant, Ladder, Score
from dga_core.evaluation.splits import Split, draws
from dga_core.models import adaptive_knn
from dga_core.readings.ladders import LADDERS, searched_on_test_rows
from dga_core.saved import SavedResults
from tools.ladders import store_ladder


def knn(k):
    return get_method("knn", grid={"n_neighbors": [k]})


def entrants():
    candidates = [get_method("adaptive-knn", k_min=k, k_max=k) for k in (1, 7, 15)]
    return {"mine": Entrant(candidates[1], candidates), "knn": Entrant(knn(3), [knn(3), knn(9)], knn(39))}


TOY = Ladder("07_toy", entrants, Score("mine", 95), [Score("knn")], [], 40, 20, fault="D2", n_draws=2, n_test_sets=8)


@pytest.fixture(scope="module")
def levels(synthetic):
    """The synthetic set stands for the corpus and for every source, of which tc10 lacks a class."""

    def load(name, raw=False):
        return (
            synthetic
            if name == "corpus"
            else synthetic[synthetic["fault"] != "N"]
            if name == "tc10"
            else synthetic[::2]
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ladder, "load_dataset", load)
        patch.setattr(ladder, "CORPUS_SOURCES", ["tc10", "mei387"])
        yield ladder.data_levels(TOY.task)


@pytest.fixture(scope="module")
def store(levels, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ladders", numbered=False)
    store_ladder(TOY, folder / "work", folder)
    return folder


def test_the_levels_of_data_are_what_their_names_say(levels):
    assert list(levels) == ["corpus", "files as published", "mei387", "three-ratio agrees"]
    assert levels["files as published"]["group"].is_unique
    agreeing = levels["three-ratio agrees"]
    assert get_method("three-ratio").score(fitting.gases_of(agreeing), agreeing["fault"]) == 1


def test_rungs_equal_direct_fits(store, synthetic):
    by_split = []
    for split in draws(synthetic, 40, 2):
        methods = [*entrants()["mine"].candidates, knn(39)]
        models = [fitting.fit_one(method, split.train, split.seed) for method in methods]
        for rows in ladder.small_test_sets(split, 20, 8):
            test = split.test.iloc[rows]
            by_split.append([100 * model.score(fitting.gases_of(test), test["fault"]) for model in models])
    scores, ours = np.array(by_split), rungs.ladder_table(TOY, store)["ours"].to_dict()
    assert len(ours) == 4 * 3 * 2 * 2
    assert ours["corpus", "training rows", 1, "mine"] == pytest.approx(scores[:, 1].mean())
    assert ours["corpus", "test rows", 1, "mine"] == pytest.approx(scores[:, :3].max(axis=1).mean())
    assert ours["corpus", "test rows, rivals untuned", 1, "mine"] == ours["corpus", "test rows", 1, "mine"]
    assert ours["corpus", "test rows, rivals untuned", 1, "knn"] == pytest.approx(scores[:, 3].mean())


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 100), min_size=2, max_size=60))
def test_the_best_of_ten_has_the_mean_of_an_order_statistic(scores):
    scores = np.array(scores)
    chance = np.diff(np.linspace(0, 1, len(scores) + 1) ** 10)
    assert scores[rungs.picked_splits(scores, 10)].mean() == pytest.approx(chance @ np.sort(scores), abs=2)


def test_a_rung_that_is_right_is_ruled_out_one_time_in_twenty():
    scores = np.random.default_rng(0).normal(70, 4, (1000, 4, 11))  # Four baselines: ten splits, and the paper's.

    def missed(splits, reported):
        low, high = rungs.baseline_range(splits.mean(), splits, 10, 4)
        return not low <= reported <= high

    assert 0.03 < np.mean([any(missed(one[:10], one[10]) for one in rung) for rung in scores]) < 0.07


def test_a_test_set_has_the_papers_count_of_a_class_and_no_row_twice(synthetic):
    split = draws(synthetic, 113, 2, mix={"D2": 42 / 226})[0]
    for rows in ladder.small_test_sets(split, 113, 3):
        assert len(set(rows)) == 113 and (split.test["fault"].iloc[rows] == "D2").sum() == 21


@pytest.mark.parametrize(
    ("number", "baseline", "outcome"),
    [(0, None, "suffices"), (101, None, "falls short"), (0, -1, "ruled out"), (0, 101, "ruled out")],
)
def test_a_baseline_rules_a_rung_out_from_either_side(store, number, baseline, outcome):
    table = rungs.ladder_table(replace(TOY, number=Score("mine", number), baselines=[Score("knn", baseline)]), store)
    assert set(table.query("tuned_on == 'training rows'")["outcome"]) == {outcome}


def test_each_step_adds_what_was_put_in(store):
    table = rungs.ladder_table(TOY, store).reset_index()
    table["ours"] = 3.0 * (table["data"] == "mei387") + 5 * (table["tuned_on"] != "training rows") + table["best_of"]
    assert rungs.ladder_steps(table)["points added"].tolist() == [0, 3, 0, 5, 9]
    assert rungs.ladder_summary({"07": table}).loc["07", ["first rung", "one source"]].tolist() == [1, 3]


def test_changed_settings_and_changed_code_are_both_noticed(store, monkeypatch):
    assert ladder.check_ladder(TOY, store) == []
    with pytest.raises(InputError, match="make ladders"):
        rungs.ladder_table(replace(TOY, n_test=21), store)
    monkeypatch.setattr(adaptive_knn, "distance_weight", lambda D, C: D**8)
    assert "AdaptiveKNN now differs" in ladder.check_ladder(TOY, store)[0]


def test_the_figures_are_drawn_again_from_their_numbers(store, tmp_path):
    table, saved = rungs.ladder_table(TOY, store), SavedResults(tmp_path / "figures" / "07_toy")
    for name, plot in {"one": plots.ladder(table, "accuracy, %"), "all": plots.ladders({"a": table})}.items():
        saved.save_table(name, "", plot.numbers, plot=plot.recipe)
        assert plots.redraw(f"07/{name}", tmp_path).image() == plot.image()


def test_paper_04s_search_follows_the_test_rows(synthetic):
    """With the test labels exchanged, a search that sees them must prefer settings that learn nothing."""
    rows = synthetic[synthetic["fault"].isin(["D2", "T3"])]
    train, test = rows[::4], rows[1::4]
    exchanged = Split(train, test.assign(fault=test["fault"].map({"D2": "T3", "T3": "D2"})), 0)
    fitted = fitting.fit_one(get_method("pso-svm"), train, 0)
    chosen = fitting.fit_one(*searched_on_test_rows(fitted, exchanged), train, 0)
    right = [model.score(fitting.gases_of(test), exchanged.test["fault"]) for model in (fitted, chosen)]
    assert right[0] < 0.2 and right[1] > 0.35


@pytest.mark.parametrize("paper", LADDERS.values(), ids=list(LADDERS))
def test_each_papers_ladder_is_stored_for_todays_settings(paper):
    table = rungs.ladder_table(paper).reset_index()
    assert not table.duplicated([*rungs.FACTORS, "method"]).any()
    assert len(table) == table[[*rungs.FACTORS, "method"]].nunique().prod()
    assert not pd.isna(table["ours"]).any()
