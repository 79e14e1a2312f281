"""The machinery that both SVM papers share: the kernel, Platt scaling, the grid search and the coupling."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from sklearn.svm import SVC

from dga_core._utils.folds import folds
from dga_core.models import platt
from dga_core.models._fast import kernel
from dga_core.models._fast.kernel import BinarySVMs, Gram, importance_sample
from dga_core.models._fast.svm_grid import best_cell, one_versus_one
from dga_core.models.fusion_svm import FusionSVM
from dga_core.models.svm import PairwiseSVM, coupled, pairwise_matrix
from dga_core.models.woa_svm import BoostedSVMTree


def calibrated_svc(X, positive, queries, **options):
    """scikit-learn's Platt probability of the positive class, with the sigmoid fitted to the training rows."""
    everything = np.arange(len(X))
    svc = FrozenEstimator(SVC(**options).fit(X, positive))
    model = CalibratedClassifierCV(svc, method="sigmoid", cv=[(everything, everything)]).fit(X, positive)
    return model.predict_proba(queries)[:, 1]


@pytest.mark.parametrize("stored_rows", [0, 3000])
def test_a_binary_svm_is_an_svc(logs, monkeypatch, stored_rows):
    monkeypatch.setattr(kernel, "_MAX_STORED_ROWS", stored_rows)
    X, y = logs
    rows, weights = np.arange(50, 200), np.linspace(0.2, 3, 150)
    gram = Gram(X, 2.0)
    svm = gram.solve(rows, y[rows] == "T3", 5.0, weights)
    expected = SVC(C=5, gamma=2).fit(X[rows], y[rows] == "T3", weights).decision_function(X)
    np.testing.assert_allclose(BinarySVMs.of(gram, [svm]).decide(X)[:, 0], expected, atol=0.01)
    np.testing.assert_allclose(gram.decide(svm, slice(None)), expected, atol=0.01)


@pytest.mark.parametrize("classes", [[0, 1, 2, 3, 4, 5], [1, 2, 5], [0, 4]])
def test_one_versus_one_votes_as_svc_does(logs, classes):
    X, y = logs[0], np.unique(logs[1], return_inverse=True)[1]
    train, test, matrix = np.flatnonzero(np.isin(y[:120], classes)), np.arange(120, 200), rbf_kernel(X, gamma=8)
    svc = SVC(C=30, kernel="precomputed").fit(matrix[np.ix_(train, train)], y[train])
    assert list(one_versus_one(matrix, y, 30, train, test)) == list(svc.predict(matrix[np.ix_(test, train)]))


def test_an_importance_sample_keeps_the_rare_side_and_the_expected_weights():
    rng, weights, rare = np.random.default_rng(0), np.linspace(0.5, 2, 110), np.arange(110) < 10
    samples = np.array([importance_sample(weights, rare, rng, 20) for _ in range(4000)])
    assert (samples[:, rare] == weights[rare]).all()
    assert (samples[:, ~rare] > 0).sum(axis=1).mean() == pytest.approx(20, abs=0.3)
    np.testing.assert_allclose(samples.mean(axis=0), weights, rtol=0.2)


@pytest.mark.parametrize(
    "model", [FusionSVM(C_grid=[30], gamma_grid=[3], random_state=0), BoostedSVMTree(None, 30, 3, random_state=0)]
)
def test_sampled_svms_give_nearly_the_same_answers(logs, monkeypatch, model):
    X, y = logs
    exact = model.fit(X, y).predict(X)
    monkeypatch.setattr(kernel, "_MAX_STORED_ROWS", 0)
    monkeypatch.setattr(kernel, "MAX_ROWS_PER_SIDE", 30)
    monkeypatch.setattr("dga_core.models.woa_svm.MAX_BOOSTED_ROWS", 60)
    assert np.mean(model.fit(X, y).predict(X) == exact) > 0.8


def test_platt_matches_scikit_learn(logs):
    X, y = logs[0], logs[1] == "D2"
    f = SVC().fit(X, y).decision_function(X)
    found = platt.platt_probability(f[:, None], platt.fit_platt(f, y)[None])[:, 0]
    np.testing.assert_allclose(found, calibrated_svc(X, y, X), atol=1e-4)


def test_platt_by_hand():
    # One row on each side has the targets 2/3 and 1/3, so A = -ln 2 and B = 0.
    found = platt.fit_platt(np.array([1.0, -1.0]), np.array([True, False]))
    np.testing.assert_allclose(found, [-np.log(2), 0], atol=1e-4)


@given(st.floats(-3, 3), st.floats(-3, 3))
def test_eqs_4_and_5_are_the_derivatives_of_eq_3(A, B):
    f, t = np.array([-1.5, -0.2, 0.4, 2.0]), np.array([0.25, 0.75, 0.25, 0.75])

    def slope(AB):
        return platt.gradient(f, t, platt.sigmoid(f, *AB))

    numerical = approx_fprime([A, B], lambda AB: platt.cross_entropy(f, t, *AB))
    np.testing.assert_allclose(slope([A, B]), numerical, atol=1e-5)
    np.testing.assert_allclose(platt.hessian(f, platt.sigmoid(f, A, B)), approx_fprime([A, B], slope), atol=1e-5)


@pytest.mark.parametrize("grouped", [False, True])
def test_pruned_search_finds_what_the_full_search_finds(logs, grouped):
    X, y = logs[0][:36], np.unique(logs[1][:36], return_inverse=True)[1]
    splits = folds(y, np.arange(36) // 3, 12, np.random.default_rng(0)) if grouped else list(LeaveOneOut().split(X))
    grid = {"C": [0.1, 10, 1000], "gamma": [0.1, 3, 100]}
    full = GridSearchCV(SVC(), grid, cv=splits).fit(X, y)
    expected = (full.best_params_["C"], full.best_params_["gamma"], pytest.approx(full.best_score_))
    assert best_cell(X, y, grid["C"], grid["gamma"], splits) == expected


@settings(max_examples=15)
@given(st.lists(st.integers(0, 3), min_size=12, max_size=16), st.sampled_from([0.1, 10, 1000]))
def test_leaving_one_out_counts_as_svc_does_even_if_a_class_has_one_row(labels, C):
    y = np.array([*labels, 4, 4, 5])
    X = np.random.default_rng(0).normal(y[:, None], 0.8, (len(y), 2))
    expected = cross_val_score(SVC(C=C, gamma=1), X, y, cv=LeaveOneOut()).mean()
    assert best_cell(X, y, [C], [1], list(LeaveOneOut().split(X)))[2] == pytest.approx(expected)


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=9))
def test_coupling_recovers_the_probabilities_behind_consistent_pairs(sizes):
    p = np.array(sizes) / sum(sizes)
    r = [p[i] / (p[i] + p[j]) for i in range(len(p)) for j in range(i + 1, len(p))]
    np.testing.assert_allclose(coupled(pairwise_matrix(np.array([r]), len(p)))[0], p)


def test_the_baseline_couples_one_calibrated_svc_for_each_pair(logs):
    classes = ["D1", "D2", "T3"]
    X, y = (values[np.isin(logs[1], classes)] for values in logs)
    expected = np.empty((len(X), 3))
    for i, own in enumerate(classes):
        pairs = [np.isin(y, [own, other]) for other in classes if other != own]
        r = [calibrated_svc(X[pair], y[pair] == own, X, C=10, gamma=3) for pair in pairs]
        expected[:, i] = 1 / (1 / r[0] + 1 / r[1] - 1)  # As Price et al. write it: 1 / (Σ 1 / r_ij - (K - 2)).
    found = PairwiseSVM([10], [3]).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=0.005)


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        (PairwiseSVM, "C_grid", []),
        (PairwiseSVM, "C_grid", 10),
        (PairwiseSVM, "gamma_grid", [1, -1]),
        (PairwiseSVM, "gamma_grid", [np.nan]),
        (PairwiseSVM, "cv", "all"),
        (PairwiseSVM, "cv", 1),
        (FusionSVM, "equation", 10),
        (FusionSVM, "preselect", "no"),
        (FusionSVM, "n_draws", 0),
        (BoostedSVMTree, "optimiser", "whale"),
        (BoostedSVMTree, "C", 0),
        (BoostedSVMTree, "gamma_range", (50, 0.02)),
        (BoostedSVMTree, "n_rounds", 2.5),
    ],
)
def test_a_bad_setting_is_named(logs, model, name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        model(**{name: value}).fit(*logs)
