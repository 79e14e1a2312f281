import importlib.util
import json
import shutil
import sys
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import StackingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from dga_core import GASES, compare, get_method, load_dataset
from dga_core._utils.errors import InputError
from dga_core._utils.files import BENCHMARK
from dga_core.benchmark import frozen, leaderboard, outside, store
from dga_core.benchmark.outside import score_on_new_rows
from dga_core.benchmark.scoreboard import Scoreboard
from dga_core.benchmark.trials import all_trials, new_rows
from dga_core.data.corpus import VERSION, linked_to
from dga_core.evaluation.intervals import Estimate
from dga_core.evaluation.metrics import roc_area_of_hits
from dga_core.features import GasFeatures
from dga_core.methods import LEARNERS, METHODS, Learner
from tools.benchmark import store_method


@pytest.fixture(scope="module")
def trials(corpus):
    return all_trials(corpus)


cached_dataset = cache(load_dataset)


@pytest.fixture(autouse=True)
def read_each_data_set_once(monkeypatch):
    for module in (leaderboard, outside, store):
        monkeypatch.setattr(module, "load_dataset", cached_dataset)


@pytest.fixture
def few_trials(trials, monkeypatch):
    """The store, working on three folds only."""
    monkeypatch.setattr(store, "all_trials", lambda corpus: trials[:3])
    return trials[:3]


@pytest.mark.parametrize(("track", "n_rows", "classes"), [("all", 1865, "N T12"), ("faults", 1522, "T1 T2")])
def test_frozen_folds_are_stratified_and_can_be_drawn_again(corpus, track, n_rows, classes):
    counts = pd.DataFrame([split.test["fault"].value_counts() for split in frozen.frozen_splits(corpus, track)])
    assert set(counts) == {"PD", "D1", "D2", "T3", *classes.split()}
    assert len(counts) == 15 and counts.sum(axis=None) == 3 * n_rows
    assert (counts.max() - counts.min()).max() <= 10
    drawn = frozen.draw_folds(frozen.track_rows(corpus, track))
    pd.testing.assert_frame_equal(drawn, pd.read_csv(frozen.folds_file(track), index_col="id"))


def test_no_trial_leaks(trials):
    for trial in trials:
        for protocol, rows in trial.tests.items():
            assert not set(rows["id"]) & set(trial.train["id"])
            if protocol == "ufpa":
                assert not linked_to(rows, trial.train).any()
            elif protocol != "conflicts":
                assert not set(rows["group"]) & set(trial.train["group"])
            if protocol == "unseen":
                assert not trial.train["sources"].str.contains(rows["source"].iloc[0]).any()
    assert sum(len(trial.tests.get("conflicts", ())) for trial in trials) == 3 * 62
    assert [len(trial.tests["ufpa"]) for trial in trials if "ufpa" in trial.tests] == [621, 1742]


def test_every_method_is_stored_for_these_rows_without_gases_or_labels(trials):
    assert store.stored_manifest()["corpus_version"] == VERSION
    for method in METHODS:
        assert not {*GASES, "fault"} & set(store.stored_predictions(method, trials))


def test_predictions_for_other_folds_are_never_used(corpus, monkeypatch, tmp_path):
    folds = pd.read_csv(frozen.folds_file("all"))
    monkeypatch.setattr(frozen, "BENCHMARK", tmp_path)
    folds.assign(repeat0=folds["repeat1"]).to_csv(frozen.folds_file("all"), index=False)
    with pytest.warns(UserWarning, match="no predictions are stored for these rows: fusion-svm"):
        assert list(compare(DummyClassifier()).index) == ["yours"]
    folds[1:].to_csv(frozen.folds_file("all"), index=False)
    with pytest.raises(InputError, match="does not list the rows"):
        compare(DummyClassifier())


TOY = """
from sklearn.naive_bayes import GaussianNB

class Toy(GaussianNB):
    def fit(self, X, y):
        return super().fit(X[:, :2], y)

    def predict(self, X):
        return super().predict(X[:, :2])

    def predict_proba(self, X):
        return super().predict_proba(X[:, :2])
"""


@pytest.fixture
def register(monkeypatch):
    """Register a method named toy from its source text."""

    def from_source(text, **settings):
        module = importlib.util.module_from_spec(importlib.util.spec_from_loader("dga_core.models.toy", None))
        exec(text, vars(module))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        monkeypatch.setitem(LEARNERS, "toy", Learner("toy.Toy", "log", settings=settings))
        monkeypatch.setattr(leaderboard, "METHODS", (*METHODS, "toy"))

    return from_source


def test_a_change_of_code_or_settings_is_caught_but_a_comment_is_not(few_trials, register, tmp_path):
    register(TOY)
    assert "not stored yet" in store.check_benchmark(["toy"], tmp_path)[0]
    store_method("toy", few_trials, tmp_path / "cache", tmp_path)
    register(TOY + "# A comment.")
    assert store.check_benchmark(["toy"], tmp_path) == []
    register(TOY.replace("[:, :2]", "[:, 2:]"))
    assert "differs from what the code now gives" in store.check_benchmark(["toy"], tmp_path)[0]
    register(TOY, var_smoothing=2e-9)
    assert "other settings" in store.check_benchmark(["toy"], tmp_path)[0]


def test_a_new_method_makes_no_other_stale_and_does_not_break_compare(few_trials, register):
    register(TOY)
    assert store.check_benchmark(["adaptive-knn", "rogers"]) == []
    with pytest.warns(UserWarning, match="rows: toy. Name"):
        assert set(compare(DummyClassifier()).index) == {"yours", *METHODS}
    assert compare(get_method("toy"), methods=["toy"]).loc["toy", "difference"] == 0


def test_an_edited_file_and_a_moved_rule_boundary_are_caught(few_trials, monkeypatch, tmp_path):
    folder = shutil.copytree(BENCHMARK, tmp_path / "benchmark")
    pd.read_parquet(folder / "rogers.parquet").replace("D1", "D2").to_parquet(folder / "rogers.parquet")
    assert "not the file that the manifest lists" in store.check_benchmark(["rogers"], folder)[0]
    predict = type(get_method("rogers")).predict
    monkeypatch.setattr(type(get_method("rogers")), "predict", lambda rule, X: predict(rule, X.assign(H2=X.H2 * 1.02)))
    assert "differs" in store.check_benchmark(["rogers"])[0]


def test_storing_one_method_keeps_the_others(few_trials, tmp_path):
    for method in ("rogers", "iec-599"):
        store_method(method, few_trials, tmp_path / "cache", tmp_path)
    assert list(json.loads((tmp_path / "manifest.json").read_text())["methods"]) == ["iec-599", "rogers"]
    assert store.check_benchmark(["rogers", "iec-599"], tmp_path) == []


@pytest.mark.parametrize("track", frozen.TRACKS)
def test_a_stored_method_ties_with_itself(corpus, track):
    board = compare(get_method("adaptive-knn"), methods=["adaptive-knn", "duval-triangle-1"], track=track)
    assert board.loc["adaptive-knn", "difference"] == pytest.approx(0, abs=0.05)
    assert board.loc["yours", "log_loss"] == pytest.approx(board.loc["adaptive-knn", "log_loss"], abs=0.005)
    assert board.loc["duval-triangle-1", "difference_low"] > 0
    assert ("faults" in str(board.columns.name)) == (track == "all")  # Gated rules come with a pointer.

    rows = frozen.track_rows(corpus, track)
    said = pd.Series(get_method("duval-triangle-1", gate=track == "all").predict(rows))
    said = said.replace({"T1": "T12", "T2": "T12"}) if track == "all" else said
    assert board.loc["duval-triangle-1", "accuracy"] == pytest.approx(100 * (said == rows["fault"]).mean(), abs=0.05)


def test_holm_adjustment_by_hand():
    # With these z values the two-sided p-values are 0.01, 0.04 and 0.03.
    z = {"a": 2.575829, "b": 2.053749, "c": -2.170090}
    table = leaderboard.holm_table({name: Estimate(value, 1, 1e9, 15) for name, value in z.items()})
    assert table["p_value"].tolist() == pytest.approx([0.03, 0.06, 0.06], abs=1e-5)
    assert table.loc["a", "difference_low"] == pytest.approx(2.575829 - 2.393980, abs=1e-5)  # At 0.05 / 3.


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=20))
def test_an_adjusted_interval_leaves_out_zero_exactly_when_its_p_value_is_small(means):
    table = leaderboard.holm_table({str(i): Estimate(mean, 1, 30, 15) for i, mean in enumerate(means)})
    assert ((table["difference_low"] * table["difference_high"] > 0) == (table["p_value"] < 0.05)).all()


def test_compare_on_other_data(synthetic, tmp_path):
    synthetic.drop(columns=["fault_detail", "source"]).to_csv(tmp_path / "mine.csv", index=False)
    board = compare(DummyClassifier(), tmp_path / "mine.csv", methods=["rogers"])
    assert list(board.index) == ["rogers", "yours"]
    assert board.loc["yours", "accuracy"] == pytest.approx(100 * (synthetic["fault"] == "T3").mean(), abs=0.1)
    assert compare(DummyClassifier(), "synthetic", "rogers").columns.name == "synthetic data"
    for unusable in (DummyClassifier, KMeans()):
        with pytest.raises(InputError, match="instance"):
            compare(unusable)
    with pytest.raises(InputError, match='"all" or "faults"'):
        compare(DummyClassifier(), synthetic, track="fault")
    with pytest.warns(UserWarning, match="1 rows labelled T12 are left out"):
        coarse = synthetic.assign(fault_detail=synthetic["fault_detail"].replace("T12", "T1"))
        coarse.loc[coarse["fault"].eq("T12").idxmax(), "fault_detail"] = "T12"
        compare(DummyClassifier(), coarse, [], track="faults")
    with pytest.raises(InputError, match="needs two classes"):
        compare(DummyClassifier(), synthetic[synthetic["fault"] == "N"], track="faults")


def test_the_scoreboard_on_other_data_agrees_with_compare_and_has_only_the_tracks_that_apply(synthetic):
    rows = synthetic[:200]
    board = Scoreboard.fitted(rows, ["rogers"])
    assert board.tracks == ["all", "faults"] and board.is_gated("all") and not board.is_gated("faults")
    expected = compare(DummyClassifier(), rows, ["rogers"], track="faults").loc["rogers", "accuracy"]
    assert board.leaderboard("faults").loc["rogers", "accuracy"] == expected

    own_labels = np.where(rows["fault"] == "N", "sound", "broken")
    board = Scoreboard.fitted(rows.assign(fault=own_labels, fault_detail=own_labels), ["rogers", "adaptive-knn"])
    assert (board.tracks, board.methods) == (["all"], ["adaptive-knn"])
    with pytest.raises(InputError, match="two classes"):
        Scoreboard.fitted(rows[rows["fault"] == "N"], ["rogers"])


class Misshapen(GaussianNB):
    """Its right answers pass through `reshape`."""

    def __init__(self, reshape=None):
        super().__init__()
        self.reshape = reshape

    def predict(self, X):
        return self.reshape(super().predict(X))


def accuracy(estimator, data):
    return compare(make_pipeline(GasFeatures("log"), estimator), data, []).loc["yours", "accuracy"]


def test_a_column_of_labels_as_from_catboost_scores_the_same(synthetic):
    assert accuracy(Misshapen(lambda labels: labels[:, None]), synthetic) == accuracy(GaussianNB(), synthetic)


@pytest.mark.parametrize("reshape", [lambda labels: labels[1:], lambda labels: labels == "N", np.char.lower])
def test_unusable_answers_are_refused(synthetic, reshape):
    with pytest.raises(InputError, match="Misshapen"):
        accuracy(Misshapen(lambda labels: reshape(labels.astype(str))), synthetic)


@pytest.mark.parametrize(
    "estimator",
    [
        StackingClassifier([("bayes", GaussianNB())], GaussianNB(), cv=GroupKFold(2)),
        CalibratedClassifierCV(GaussianNB(), cv=GroupKFold(2)),
        GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3, 5]}, cv=KFold(2, shuffle=True)),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_inner_splitters_get_groups_and_seeds(synthetic, estimator):
    assert accuracy(estimator, synthetic[:300]) == accuracy(estimator, synthetic[:300]) > 45


def test_scores_on_a_file_leave_out_what_the_corpus_holds(corpus):
    new = new_rows(load_dataset("ufpa"), corpus).groupby("fault").head(20)
    copies = corpus.sample(50, random_state=0)
    copies[list(GASES)] *= 1.01
    table = pd.concat([copies, new, new[:3].assign(fault="bushing", H2=1e5, CH4=[3e4, 5e4, 7e4])])
    found = score_on_new_rows(table, {"memory": KNeighborsClassifier(1)})
    assert (found.n_in_corpus, found.n_other_labels, found.n_new) == (50, 3, 120)
    assert "Left out 50 of 173 rows" in found.note
    expected = KNeighborsClassifier(1).fit(corpus[list(GASES)], corpus["fault"]).score(new[list(GASES)], new["fault"])
    assert found.scores.loc[("all", "memory"), "accuracy"] == pytest.approx(100 * expected)
    assert found.scores["rows"].tolist() == [100, 120]
    assert score_on_new_rows(copies).scores.empty


def test_rows_that_the_recipe_discards_are_not_new(corpus):
    discarded = load_dataset("alan2321", raw=True).iloc[1223:]
    assert not linked_to(discarded, corpus).all()
    assert score_on_new_rows(discarded[discarded[list(GASES)].max(axis=1) > 1], ["rogers"]).n_new == 0


def test_three_right_answers_out_of_three_get_the_exact_binomial_interval(corpus):
    rows = pd.DataFrame([[3e4, 5e3 * k, 2e4, 2e4 * k * (k + 4), 11] for k in (1, 2, 4)], columns=GASES).assign(
        fault="T3"
    )
    scores = score_on_new_rows(load_dataset(rows), ["duval-triangle-1"]).scores.iloc[0]
    assert scores.tolist() == pytest.approx([3, 100, 100 * 0.025 ** (1 / 3), 100])


def test_the_detection_area_and_its_error_agree_with_a_bootstrap():
    rng = np.random.default_rng(0)
    faulty = rng.random(400) < 0.3
    score = (faulty + rng.normal(size=400)).round(1)  # With ties.
    by_row = roc_area_of_hits(faulty[:, None], score[:, None])
    assert by_row.mean() == pytest.approx(100 * roc_auc_score(faulty, score))
    resampled = [100 * roc_auc_score(faulty[rows], score[rows]) for rows in rng.integers(400, size=(200, 400))]
    assert by_row.std() / 20 == pytest.approx(np.std(resampled), rel=0.15)


def test_variants_that_differ_only_in_their_seeds_are_warned_of():
    def guessers(**changes):
        first = {"strategy": "uniform", "random_state": 1}
        return {"a": DummyClassifier(**first), "b": DummyClassifier(**first | changes)}

    with pytest.warns(UserWarning, match="'a' and 'b' differ only in random_state"):
        board = compare(guessers(random_state=2), "synthetic", [])
    assert board.loc["b", "difference"] == 0
    with warnings.catch_warnings(action="error"):
        compare(guessers(random_state=2, strategy="stratified"), "synthetic", [])
