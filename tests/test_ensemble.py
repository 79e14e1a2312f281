import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from dga_core import GASES, get_method
from dga_core.data.corpus import with_fault
from dga_core.data.synthetic import synthetic_rows
from dga_core.diagnosis import shipped
from dga_core.gases import all_features
from dga_core.models.ensemble import FamilyEnsemble, source_folds
from dga_core.models.ensemble.network import DenseNetwork
from dga_core.models.ensemble.trees import Forest
from tools.shipped_model import fitted_to


def draw(n_rows, seed):
    return with_fault(synthetic_rows(n_rows, seed))


def coverage(model, rows):
    sets = model[-1].prediction_sets(model.predict_proba(rows))
    return sets[rows["fault"].to_numpy()[:, None] == model.classes_].mean()


@pytest.fixture(scope="module")
def fitted():
    rows = draw(1500, seed=1)
    return get_method("ensemble", n_trees=15, cv=3).fit(rows, rows["fault"])


def test_the_arrays_predict_as_scikit_learns_forest_does(logs):
    forest = ExtraTreesClassifier(20, random_state=0).fit(*logs)
    # Queries that lie right on the thresholds, where rounding could send them the wrong way.
    on_edges = np.tile(forest.estimators_[0].tree_.threshold[:, None], 5)
    queries = np.vstack([logs[0] * 1.1, on_edges, np.random.default_rng(0).random((3000, 5))])
    np.testing.assert_allclose(Forest.of(forest)(queries), forest.predict_proba(queries), atol=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("two_classes", [False, True])
def test_the_arrays_predict_as_scikit_learns_network_does(logs, two_classes):
    X, y = logs[0], logs[1] == "T3" if two_classes else logs[1]
    scaler = StandardScaler().fit(X)
    network = MLPClassifier((8,), solver="lbfgs", max_iter=20, random_state=0).fit(scaler.transform(X), y)
    np.testing.assert_allclose(
        DenseNetwork.of(scaler, network)(X), network.predict_proba(scaler.transform(X)), atol=1e-9
    )


def test_no_leaf_holds_one_row(logs):
    forest = FamilyEnsemble(n_trees=5, cv=2, random_state=0).fit(*logs).blend_.members[0][0].predictor
    assert np.unique(forest.leaves(logs[0]), return_counts=True)[1].min() >= 2


def test_the_trees_and_the_screen_get_the_columns_that_the_registry_means(fitted):
    ppm = np.array([[100.0, 50, 20, 10, 5]])
    features = fitted[0].transform(ppm)
    np.testing.assert_allclose(features[:, : fitted[-1].n_tree_inputs], all_features(ppm))
    np.testing.assert_allclose(features[:, : fitted[-1].n_screen_inputs], np.log1p(ppm))


def test_sets_cover_fresh_rows_and_are_never_empty(fitted):
    assert 0.88 < coverage(fitted, draw(4000, seed=2)) < 0.93
    assert fitted[-1].prediction_sets(np.full((1, 6), 1 / 6)).any()


def test_held_out_sources_keep_the_coverage_on_new_sources():
    def laboratories(seeds):
        """Each has its own large bias for every gas."""
        rows = draw(150 * len(seeds), seeds[0]).assign(source=np.repeat(seeds, 150))
        bias = np.exp([np.random.default_rng(seed).normal(0, 1, 5) for seed in seeds])
        rows[list(GASES)] *= np.repeat(bias, 150, axis=0)
        return rows

    rows, new = laboratories(range(5)), laboratories(range(10, 50))
    by_source = get_method("ensemble", n_trees=15).fit(rows, rows["fault"], sources=rows["source"])
    by_row = get_method("ensemble", n_trees=15).fit(rows, rows["fault"])
    assert (by_source[-1].calibration_, by_row[-1].calibration_) == ("sources", "groups")
    assert coverage(by_row, new) < 0.88 < coverage(by_source, new)
    assert list(by_source.predict(new)) == list(by_row.predict(new))  # The source is not an input.


def test_source_folds_share_no_group_and_need_several_real_sources():
    sources, rng = np.repeat([0, 1, 2], 100), np.random.default_rng(0)
    groups = np.arange(300) % 290  # The first and the last source share ten groups.
    splits = source_folds(sources, groups, 6, rng)
    assert sorted(len(train) for train, _ in splits) == [190, 190, 200]
    assert all(len(set(sources[test])) == 1 and not set(groups[train]) & set(groups[test]) for train, test in splits)
    assert source_folds(np.zeros(300, dtype=int), groups, 6, rng) == []
    assert source_folds((np.arange(300) < 5) * 1, groups, 6, rng) == []


def test_the_screen_follows_the_models_own_training_rows(fitted):
    def flagged(model, rows):
        return model[-1].unfamiliar(model[0].transform(rows)).mean()

    rows = draw(2000, seed=3)
    assert 0.003 < flagged(fitted, rows) < 0.03
    assert flagged(fitted, [[0, 1e5, 0, 0, 1e5]]) == 1
    mild = rows[rows["fault"].isin(["N", "PD"])]
    never_saw_an_arc = get_method("ensemble", n_trees=2, cv=2).fit(mild, mild["fault"])
    assert flagged(never_saw_an_arc, [[1570, 1110, 175, 1780, 1830]]) == 1
    assert flagged(fitted, [[1570, 1110, 175, 1780, 1830]]) == 0


def test_t1_and_t2_can_be_told_apart():
    rows, new = (draw(600, seed).query("fault != 'N'") for seed in (4, 5))
    model = get_method("ensemble", n_trees=10, cv=2).fit(rows, rows["fault_detail"])
    assert list(model.classes_) == ["D1", "D2", "PD", "T1", "T2", "T3"]
    assert model.score(new, new["fault_detail"]) > 0.65


@pytest.mark.parametrize("setting", [{"n_trees": 0}, {"coverage": 90}, {"cv": 1}, {"n_tree_inputs": 0}])
def test_an_unusable_setting_is_named(logs, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        FamilyEnsemble(**setting).fit(*logs)


def test_the_shipped_model_is_the_one_that_the_code_builds(corpus):
    rebuilt, stored = fitted_to(corpus), shipped.model()
    assert stored[-1].calibration_ == "sources" and stored[-1].get_params() == rebuilt[-1].get_params()
    assert np.abs(rebuilt.predict_proba(corpus) - stored.predict_proba(corpus)).mean() < 0.01
