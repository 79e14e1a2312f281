import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import Split
from dga_core.models import fusion_svm
from dga_core.models._fast.kernel import BinarySVMs
from dga_core.models.fusion_svm import FusionSVM, balanced_draw
from dga_core.readings.fusion_svm import agreement
from dga_core.vocabulary import FAMILIES

FIXED = {"C_grid": [10], "gamma_grid": [3], "random_state": 0}


def platt_svc(X, positive, queries):
    """Platt's method as a logistic regression in which each row counts for both classes, by its target."""
    svc = SVC(C=10, gamma=3).fit(X, positive)
    t = np.where(positive, (positive.sum() + 1) / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    f = np.tile(svc.decision_function(X), 2)[:, None]
    line = LogisticRegression(alpha=0, tol=1e-8).fit(f, np.repeat([1, 0], len(X)), np.r_[t, 1 - t])
    return expit(line.decision_function(svc.decision_function(queries)[:, None]))


@pytest.mark.parametrize(
    ("equation", "scores"),
    # r_ab = .8, r_ac = .6, r_bc = .3; q = (.5, .2, .1); Q = (.2, .4, .9), each the mean of two draws.
    [(8, [1.4, 0.5, 1.1]), (9, [0.7, 0.16, 0.34]), (11, [0.86, 0.35, 0.99])],
)
def test_fusion_by_hand(monkeypatch, equation, scores):
    model = FusionSVM(equation, preselect=False, n_draws=2, **FIXED).fit([[0], [1], [2]], list("abc"))
    outputs = np.array([0.8, 0.6, 0.3, 0.5, 0.2, 0.1, 0.1, 0.4, 0.85, 0.3, 0.4, 0.95])
    monkeypatch.setattr(model, "_probabilities", lambda X, svms: outputs[None, svms])
    np.testing.assert_allclose(model.predict_proba([[0]])[0], np.array(scores) / sum(scores))


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40), st.integers(0, 99))
def test_a_balanced_draw_has_the_whole_class_and_equally_many_others(labels, seed):
    rows = balanced_draw(np.array(labels), labels[0], np.random.default_rng(seed))
    drawn, n_own = [labels[row] for row in rows], labels.count(labels[0])
    assert len(set(rows)) == len(rows) == n_own + min(n_own, len(labels) - n_own)
    assert drawn.count(labels[0]) == n_own


def test_every_other_row_is_drawn_equally_often():
    y, rng = np.repeat([0, 1, 2], [5, 2, 18]), np.random.default_rng(0)
    counts = np.bincount(np.concatenate([balanced_draw(y, 0, rng) for _ in range(2000)]))
    np.testing.assert_allclose(counts[5:] / 2000, 5 / 20, atol=0.04)


def test_the_weights_are_means_of_svcs_on_fresh_balanced_draws(logs, monkeypatch):
    X, y = logs[0], np.unique(logs[1], return_inverse=True)[1]
    draws = {i: [] for i in range(6)}

    def recorded(y, i, rng):
        draws[i].append(balanced_draw(y, i, rng))
        return draws[i][-1]

    monkeypatch.setattr(fusion_svm, "balanced_draw", recorded)
    model = FusionSVM(n_draws=3, **FIXED).fit(X, y)
    assert all(len({tuple(rows) for rows in own}) == 3 for own in draws.values())
    each = np.array([[platt_svc(X[rows], y[rows] == i, X) for rows in own] for i, own in draws.items()])
    np.testing.assert_allclose(model.svm_outputs(X)[1].T, each.mean(axis=1), atol=0.005)
    np.testing.assert_allclose(model.set_params(n_draws=1).svm_outputs(X)[1].T, each[:, 0], atol=0.005)
    plain = [platt_svc(X, y == i, X) for i in draws]
    np.testing.assert_allclose(model.set_params(equation=9).svm_outputs(X)[1].T, plain, atol=0.005)


def test_fewer_draws_need_no_new_fit_but_more_do(logs):
    model = FusionSVM(n_draws=3, **FIXED).fit(*logs).set_params(n_draws=2)
    expected = FusionSVM(n_draws=2, **FIXED).fit(*logs).predict_proba(logs[0])
    np.testing.assert_allclose(model.predict_proba(logs[0]), expected)
    with pytest.raises(ValueError, match="n_draws is 4"):
        model.set_params(n_draws=4).predict(logs[0])


def test_the_preselection_keeps_the_two_commonest_families(logs):
    X, y = logs
    model = FusionSVM(families=FAMILIES, n_draws=1, **FIXED).fit(X[:120], y[:120])
    shares = KNeighborsClassifier(12).fit(X[:120], [FAMILIES[label] for label in y[:120]]).predict_proba(X[120:])
    kept = np.take_along_axis(shares, model.preselected(X[120:]), axis=1)
    np.testing.assert_allclose(kept, np.sort(shares)[:, :-3:-1])


def test_only_the_preselected_families_are_evaluated(monkeypatch):
    states = ["N", "D1+T", "D2+T", "PD", "D1", "D2", "T1", "T2", "T3"]
    X, y = np.arange(9 * 15.0)[:, None] / 15, np.repeat(states, 15)
    model = FusionSVM(families=FAMILIES, **FIXED).fit(X, y)
    evaluated, decide = [], BinarySVMs.decide
    monkeypatch.setattr(BinarySVMs, "decide", lambda self, X: evaluated.append(self) or decide(self, X))
    p = model.predict_proba([[0.2]])
    assert [len(svms.intercepts) for svms in evaluated] == [3 + 3 * 10] == list(model.svms_evaluated([[0.2]]))
    assert model.distances_evaluated([[0.2]]) == len(X) + (evaluated[0].coefficients != 0).sum()
    assert set(model.classes_[p[0] > 0]) == {"N", "D1+T", "D2+T"}
    assert list(model.svms_evaluated([[0.2], [6]], each_draw=False)) == [6, 21]
    assert list(model.set_params(preselect=False).svms_evaluated([[0.2]], each_draw=False)) == [45]


def test_agreement_compares_separate_pairs_of_draws_on_the_rows_that_both_test(synthetic):
    rows = synthetic.head(4).assign(fault=["N", "D1", "N", "D1"])
    results = Results([Split(rows[:0], rows.iloc[tested], 0) for tested in ([0, 1, 2], [1, 2, 3], [0], [0], [1])])
    results.predicted["svm"] = [["N", "N", "N"], ["N", "D1", "D1"], ["D1"], ["D1"], ["N"]]
    np.testing.assert_array_equal(agreement(results, "svm").values, [[np.nan, 100, 0, np.nan], [100, *[np.nan] * 3]])
