import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from dga_core import GASES, get_method
from dga_core._utils.errors import InputError
from dga_core.methods import LEARNERS, METHODS
from dga_core.models.base import Classifier

SMALL_GRID = {"C_grid": (1, 10), "gamma_grid": (0.1, 1), "cv": 2}
QUICK = {
    "fusion-svm": {"n_draws": 2, **SMALL_GRID},
    "svm": SMALL_GRID,
    "cnn": {"epochs": 20, "learning_rate": 0.02},
    "woa-svm": {"n_agents": 3, "n_iterations": 2, "n_rounds": 2},
    "ensemble": {"n_trees": 4, "cv": 2},
    "knn": {"grid": {"n_neighbors": [1, 3]}, "cv": 2},
    "bpnn": {"grid": {}},
    "rbf-network": {"grid": {"hidden__sigma": [0.5]}},
    "extra-trees": {"n_estimators": 10},
    "gradient-boosting": {"max_iter": 10},
    "random-forest": {"grid": {"n_estimators": [5]}},
}


def quick(name):
    return get_method(name, **QUICK.get(name, {}))


@parametrize_with_checks([model for model in (quick(name)[-1] for name in LEARNERS) if isinstance(model, Classifier)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", METHODS)
def test_gases_are_taken_by_name(name, synthetic):
    rows = synthetic.head(120)
    model = quick(name).fit(rows, rows["fault"])
    expected = model.predict(rows[list(GASES)].to_numpy())
    assert list(model.predict(rows[rows.columns[::-1]])) == list(expected)
    with pytest.raises(InputError, match="C2H4"):
        model.predict(rows.drop(columns="C2H4"))


@pytest.mark.parametrize("name", LEARNERS)
def test_any_labels_a_class_of_one_and_far_queries(name, synthetic):
    rows = synthetic.head(60)
    labels = np.where(rows["C2H2"] > 5, "arc", "other").astype(object)
    labels[0] = "lonely"
    model = quick(name).fit(rows, labels, groups=rows["group"])
    queries = np.array([[0, 0, 0, 0, 0], [1e6, 0, 1e6, 0, 1e6], [30, 20, 10, 5, 0]])
    p = model.predict_proba(queries)
    assert p.min() >= 0
    np.testing.assert_allclose(p.sum(axis=1), 1)
    assert p.shape == (3, 3) and list(model.classes_) == ["arc", "lonely", "other"]
    clear = synthetic.tail(200).query("C2H2 > 100 or C2H2 == 0")
    assert np.mean(model.predict(clear) == np.where(clear["C2H2"] > 5, "arc", "other")) > 0.7


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_both_a_search_and_the_model_in_it(synthetic, routing, monkeypatch):
    rows, seen = synthetic.head(60), []
    monkeypatch.setattr("dga_core.models.rbpnn.folds", lambda y, groups, *_: seen.append(len(set(groups))) or [])
    groups = np.arange(60) // 5
    search = GridSearchCV(get_method("rbpnn"), {"model__start": ["small"]}, cv=GroupKFold(3), error_score="raise")
    with config_context(enable_metadata_routing=routing):
        search.fit(rows, rows["fault"], groups=groups, **({} if routing else {"model__groups": groups}))
        get_method("adaptive-knn").fit(rows, rows["fault"], groups=groups)  # It has no use for them.
    assert seen == [8, 8, 8, 12]


@pytest.mark.parametrize("name", LEARNERS)
def test_metadata_routing_changes_no_answer(name, synthetic):
    rows = synthetic.head(60)
    plain = quick(name).fit(rows, rows["fault"], groups=np.arange(60) // 5)
    with config_context(enable_metadata_routing=True):
        routed = quick(name).fit(rows, rows["fault"], groups=np.arange(60) // 5)
        np.testing.assert_array_equal(routed.predict_proba(synthetic), plain.predict_proba(synthetic))


@pytest.mark.parametrize("name", LEARNERS)
def test_any_learner_can_be_searched_over_grouped_folds(name, synthetic):
    rows = synthetic.head(90)
    search = GridSearchCV(quick(name), {"features__kind": ["all"]}, cv=GroupKFold(2), refit=False, error_score="raise")
    for routing in (False, True):
        with config_context(enable_metadata_routing=routing):
            assert search.fit(rows, rows["fault"], groups=rows["group"]).best_score_ > 1 / 6


@pytest.mark.parametrize("name", LEARNERS)
def test_pandas_output_changes_no_answer(name, synthetic):
    rows = synthetic.head(60)
    plain, framed = (quick(name) for _ in range(2))
    framed.set_output(transform="pandas").fit(rows, rows["fault"])
    assert list(framed[0].transform(rows).index) == list(rows.index)
    assert list(framed.predict(rows)) == list(plain.fit(rows, rows["fault"]).predict(rows))


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Unknown method 'cnm'"):
        get_method("cnm")
    with pytest.raises(ValueError, match="n_kernel"):
        get_method("cnn", n_kernel=3)
    with pytest.raises(InputError, match="C2H6 is -1.0 at row 0"):
        get_method("rogers").predict([[1, 1, -1, 1, 1]])
