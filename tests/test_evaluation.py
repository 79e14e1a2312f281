import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn_metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from dga_core import GASES, get_method
from dga_core._utils.errors import InputError
from dga_core._utils.folds import folds, holdout
from dga_core.evaluation import metrics
from dga_core.evaluation.fitting import checked_labels, fit_one
from dga_core.evaluation.results import Results, evaluate
from dga_core.evaluation.splits import Split, draws, repeated_splits
from dga_core.features import GasFeatures

ROWS = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 25)), min_size=2, max_size=60)


@given(ROWS, st.integers(2, 6))
def test_folds_test_each_row_once_and_cut_no_group(rows, n_folds):
    y, groups = map(np.array, zip(*rows))
    splits = folds(y, groups, n_folds, np.random.default_rng(0))
    assert all(not set(groups[train]) & set(groups[test]) for train, test in splits)
    if len(set(groups)) > 1:
        assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))


@given(ROWS, st.floats(0.05, 0.95))
def test_a_holdout_cuts_no_group_and_keeps_every_class_in_training(rows, share):
    y, groups = map(np.array, zip(*rows))
    train, test = holdout(y, groups, share, np.random.default_rng(0))
    assert not set(groups[train]) & set(groups[test]) and set(y[train]) == set(y) and len(train) + len(test) == len(y)


@pytest.mark.parametrize(
    ("mix", "counts"), [("own", [6, 18, 36]), ("equal", [20, 20, 20]), ({"a": 0.25}, [15, 15, 30])]
)
def test_a_draw_has_the_size_and_mix_asked_for_and_is_scored_in_that_mix(mix, counts):
    data = pd.DataFrame({"fault": np.repeat(list("abc"), [30, 90, 180]), "id": range(300), "group": range(300)})
    splits = draws(data.assign(**dict.fromkeys(GASES, 1.0)), 60, 3, mix=mix)
    assert splits[0].train["fault"].value_counts().sort_index().tolist() == counts and len(splits[0].test) == 240
    results = evaluate({"always a": DummyClassifier(strategy="constant", constant="a")}, splits)
    assert results.accuracy["always a"].tolist() == pytest.approx([100 * counts[0] / 60] * 3)


def test_a_small_data_set_keeps_a_quarter_for_testing(synthetic):
    assert len(draws(synthetic.head(100), 325, 2)[0].test) == 25


def test_a_difference_worked_by_hand():
    rows = pd.DataFrame({"id": range(6), "fault": list("aaabbb"), "group": range(6)})
    results = Results([Split(rows.iloc[[0, 3]], rows.drop([0, 3]), 0), Split(rows.iloc[[1, 4]], rows.drop([1, 4]), 1)])
    results.predicted["first"] = [np.array(list("aabb"), dtype=object), np.array(list("aaab"), dtype=object)]
    results.predicted["second"] = [np.array(list("bbbb"), dtype=object), np.array(list("aabb"), dtype=object)]
    # The first method has 100 and 75 %, and the second 50 and 100 %.
    assert results.difference("first", "second").mean == 12.5
    assert results.difference("second", "first", fault="b").mean == 25


def test_scores_match_scikit_learn():
    rng, classes = np.random.default_rng(0), ["a", "b", "c"]
    truth, said = (rng.choice(labels, 200).astype(object) for labels in (classes, [*classes, "?"]))
    p = rng.dirichlet([2, 2, 2], 200)
    f1 = sklearn_metrics.f1_score(truth, said, labels=classes, average="macro")
    assert metrics.macro_f1(truth, said) == pytest.approx(f1)
    assert metrics.log_loss(truth, p, classes) == pytest.approx(sklearn_metrics.log_loss(truth, p))
    area = sklearn_metrics.roc_auc_score(truth, p, multi_class="ovr", average="micro")
    assert metrics.roc(truth, p, classes)["area"] == pytest.approx(100 * area)
    always_right = np.array(["a"] * 5, dtype=object), np.tile([0.6, 0.4, 0], (5, 1))
    assert metrics.calibration_error(*always_right, classes) == pytest.approx(40)


@pytest.mark.parametrize(
    ("by_row", "area"),
    [
        (metrics.roc_area_by_row, sklearn_metrics.roc_auc_score),
        (metrics.precision_recall_area_by_row, sklearn_metrics.average_precision_score),
    ],
)
def test_a_rows_share_of_an_area_is_the_areas_derivative_by_its_weight(by_row, area):
    rng, classes = np.random.default_rng(0), ["a", "b", "c"]
    truth, p = rng.choice(classes, 40).astype(object), rng.dirichlet([2, 2, 2], 40).round(1)  # With ties.

    def weighted(weights):
        return 100 * area((truth[:, None] == classes).ravel(), p.ravel(), sample_weight=np.repeat(weights, 3))

    whole = weighted(np.ones(40))
    expected = [whole + 40 * (weighted(1 + 1e-6 * one_row) - whole) / 1e-6 for one_row in np.eye(40)]
    np.testing.assert_allclose(by_row(truth, p, classes), expected, atol=1e-3)


class Spy(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, groups=None):
        self.seen_, self.groups_ = X, groups
        return self

    def predict(self, X):
        return np.full(len(X), "T3")


def test_a_method_sees_only_its_training_gases_and_groups(synthetic):
    splits = repeated_splits(synthetic, 0.3, 2)
    results = evaluate({"bare": Spy(), "scaled": make_pipeline(GasFeatures("log"), Spy())}, splits)
    for split, bare, scaled in zip(splits, *results.models.values()):
        pd.testing.assert_frame_equal(bare.seen_, split.train[list(GASES)])
        assert list(bare.groups_) == list(scaled[-1].groups_) == list(split.train["group"])
        np.testing.assert_allclose(scaled[-1].seen_.max(axis=0), 1)
    expected = [100 * (split.test["fault"] == "T3").mean() for split in splits]
    assert list(results.accuracy["bare"]) == pytest.approx(expected)


@pytest.mark.parametrize("cv", [2, GroupKFold(2)])
def test_a_stack_gives_groups_to_the_models_in_it(synthetic, cv):
    search = make_pipeline(GasFeatures(), GridSearchCV(GaussianNB(), {}, cv=GroupKFold(2)))
    stack = StackingClassifier([("search", search), ("knn", get_method("knn"))], cv=cv)
    assert fit_one(stack, synthetic.head(200), 0).score(synthetic[list(GASES)], synthetic["fault"]) > 0.5
    if cv != 2:
        with pytest.raises(InputError, match="its last step"):
            fit_one(VotingClassifier([("stack", stack)]), synthetic, 0)


def test_a_column_of_labels_is_flattened_and_other_shapes_and_labels_are_refused():
    assert checked_labels([["D1"], ["T1"]], 2, ["D1", "T12"], "It").tolist() == ["D1", "T12"]
    for answer, message in ((["D1"], "shape"), ([["D1", "D1"]] * 2, "shape"), ([0, 1], "answered 0, 1")):
        with pytest.raises(InputError, match=message):
            checked_labels(answer, 2, ["D1", "T12"], "It")


def test_a_rule_gets_no_score_on_labels_that_it_cannot_name(synthetic):
    splits = repeated_splits(synthetic.assign(fault="type " + synthetic["fault"]), 0.3, 2)
    assert evaluate({"rogers": get_method("rogers")}, splits).accuracy["rogers"].isna().all()
