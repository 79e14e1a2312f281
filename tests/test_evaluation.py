import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sklearn_metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline

from dga_core import GASES, get_method
from dga_core._utils.folds import balanced_draw, folds, holdout
from dga_core.evaluation import claims, metrics
from dga_core.evaluation.intervals import Estimate, mean_interval, p_value, prediction_interval
from dga_core.evaluation.results import evaluate
from dga_core.evaluation.splits import repeated_splits
from dga_core.features import GasFeatures

ROWS = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 25)), min_size=2, max_size=60)
SCORES = [70, 74, 71, 78, 72]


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


def test_sizes_are_the_papers():
    rng, y = np.random.default_rng(0), np.repeat(list("abc"), [5, 100, 200])
    drawn = y[balanced_draw(y, 94, rng)]
    assert sorted(np.unique(drawn, return_counts=True)[1]) == [5, 44, 45]
    assert [len(part) for part in holdout(drawn, None, 20 / 94, rng)] == [74, 20]


def test_intervals():
    plain = stats.ttest_1samp(SCORES, 0)
    assert mean_interval(SCORES, 0)[1:] == pytest.approx(tuple(plain.confidence_interval()))
    assert p_value(SCORES, 0) == pytest.approx(plain.pvalue)
    # The variance is 10, and t for 4 degrees of freedom is 2.776.
    assert mean_interval(SCORES, 0.25).high == pytest.approx(73 + 2.776 * np.sqrt(10 * 0.45), abs=0.01)
    assert prediction_interval(SCORES).high == pytest.approx(73 + 2.776 * np.sqrt(10 * 1.2), abs=0.01)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (claims.score("", 82, SCORES), "consistent"),
        (claims.score("", 83, SCORES), "not reproduced"),
        (claims.score("", 82, SCORES, rows=(20, 200)), "not reproduced"),
        (claims.score("", 82, SCORES, top=80), "not reproduced"),
        (claims.score("", 10, SCORES), "consistent"),
        (claims.score("", 90, [np.nan] * 5), "untestable"),
        (claims.beats("", Estimate(2, 0.1, 4)), "reproduced"),
        (claims.beats("", Estimate(2, -0.1, 4)), "inconclusive"),
        (claims.beats("", Estimate(-2, -4, -0.1)), "not reproduced"),
        (claims.margin("", 5, Estimate(2, 0.1, 4)), "not reproduced"),
        (claims.no_effect("", Estimate(0, -1.9, 1.9)), "reproduced"),
        (claims.no_effect("", Estimate(0, -2.1, 1.9)), "inconclusive"),
        (claims.no_effect("", Estimate(3, 2.1, 4)), "not reproduced"),
        (claims.context("", 12, SCORES), None),
    ],
)
def test_verdicts(claim, verdict):
    assert claim.verdict == verdict


def test_scores_match_scikit_learn():
    rng, classes = np.random.default_rng(0), ["a", "b", "c"]
    truth, said = (rng.choice(labels, 200).astype(object) for labels in (classes, [*classes, "?"]))
    p = rng.dirichlet([2, 2, 2], 200)
    assert metrics.macro_f1(truth, said) == pytest.approx(
        sklearn_metrics.f1_score(truth, said, labels=classes, average="macro")
    )
    assert metrics.log_loss(truth, p, classes) == pytest.approx(sklearn_metrics.log_loss(truth, p))
    area = sklearn_metrics.roc_auc_score(truth, p, multi_class="ovr", average="micro")
    assert metrics.roc(truth, p, classes)["area"] == pytest.approx(100 * area)
    assert metrics.calibration_error(
        np.array(["a"] * 5, dtype=object), np.tile([0.6, 0.4, 0], (5, 1)), classes
    ) == pytest.approx(40)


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
    assert list(results.accuracy["bare"]) == [100 * (split.test["fault"] == "T3").mean() for split in splits]


def test_a_rule_gets_no_score_on_labels_that_it_cannot_name(synthetic):
    splits = repeated_splits(synthetic.assign(fault="type " + synthetic["fault"]), 0.3, 2)
    assert evaluate({"rogers": get_method("rogers")}, splits).accuracy["rogers"].isna().all()
