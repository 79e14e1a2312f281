import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from dga_core.models.rbpnn import RBPNN, output_weights, rotate_in
from tools.speed.plain import rbpnn_at_once


@given(st.integers(1, 30), st.integers(1, 6), st.integers(0, 99))
def test_the_recursion_is_ridge_regression(n, k, seed):
    rng = np.random.default_rng(seed)
    inputs, targets = rng.normal(size=(n, k)), rng.normal(size=(n, 2))
    R, Z, residual = 0.01 * np.eye(k), np.zeros((k, 2)), 0
    for o, t in zip(inputs, targets):
        R, Z, e = rotate_in(R, Z, o, t)
        residual += e @ e
    direct = np.linalg.lstsq(np.r_[inputs, 0.01 * np.eye(k)], np.r_[targets, np.zeros((k, 2))])
    np.testing.assert_allclose(output_weights(R, Z), direct[0], atol=1e-8)
    assert residual == pytest.approx(direct[1].sum())


def test_by_hand():
    # Two centres that excite each other by one half: W is the inverse of [[1, .5], [.5, 1]].
    model = RBPNN(sigma=1 / np.sqrt(2 * np.log(2)), start="small").fit([[0], [1]], ["a", "b"])
    np.testing.assert_allclose(model.weights_, np.array([[4, -2], [-2, 4]]) / 3, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba([[0], [0.5]]), [[1, 0], [0.5, 0.5]], atol=1e-6)


def test_partial_fit_equals_least_squares_on_all_rows_seen(logs):
    X, y = logs
    model = RBPNN(sigma=0.2, start="small").partial_fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])
    hidden = np.exp(-((X[:, None] - X[:100]) ** 2).sum(axis=2) / (2 * 0.2**2))
    one_hot = y[:, None] == model.classes_
    np.testing.assert_allclose(model.weights_, np.linalg.lstsq(hidden @ one_hot[:100], one_hot * 1.0)[0], atol=1e-6)
    assert list(model.predict(X)) == list(rbpnn_at_once(model, X))
    with pytest.raises(ValueError, match="new"):
        model.partial_fit(X[:1], ["new"])


@pytest.mark.parametrize("targets", ["one-hot", "binary"])
def test_the_width_search_scores_the_networks_that_fit_would_give(logs, targets):
    X, y = logs[0][:60], logs[1][:60]
    model = RBPNN(targets=targets, start="small").fit(X, y, groups=np.arange(60) % 2)
    halves = PredefinedSplit(np.arange(60) % 2)  # With two groups, these are the only folds possible.
    for sigma, accuracy in zip(model.widths_[:8], model.cv_accuracy_):
        said = cross_val_predict(RBPNN(sigma, targets, start="small"), X, y, cv=halves)
        assert accuracy == pytest.approx(np.mean(said == y))


def test_nine_states_take_four_bits():
    X, y = np.arange(9.0)[:, None], np.arange(9)
    model = RBPNN(sigma=0.3, targets="binary", start="small").fit(X, y)
    assert model.codes_[[0, 8]].tolist() == [[0, 0, 0, 1], [1, 0, 0, 1]]
    assert list(model.predict(X)) == list(y)


def test_a_far_query_goes_to_the_nearest_class():
    assert RBPNN(sigma=0.1, start="small").fit([[0], [1]], ["a", "b"]).predict([[500]]) == ["b"]
