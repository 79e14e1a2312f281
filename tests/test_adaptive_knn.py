import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import Split
from dga_core.models.adaptive_knn import AdaptiveKNN, outlier_factors
from dga_core.readings.adaptive_knn import recall_gap


def test_with_every_part_off_it_is_plain_knn(logs):
    X, y = logs
    bare = AdaptiveKNN(outlier_threshold=None, k_min=5, k_max=5, width=None, similarity=None).fit(X[:150], y[:150])
    expected = KNeighborsClassifier(5).fit(X[:150], y[:150]).predict_proba(X[150:])
    np.testing.assert_allclose(bare.predict_proba(X[150:]), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("settings", "w2"),
    [
        ({}, (0.15 / (19 / 30), 0.3 / (2 / 3))),
        ({"similarity": "exp"}, (np.exp(0.15 - 19 / 30), np.exp(0.3 - 2 / 3))),
        ({"similarity": "inverse", "combine": "sum"}, (1 / (0.85 + 19 / 30), 1 / (0.7 + 2 / 3))),
    ],
)
def test_by_hand(settings, w2):
    # From 0, k = 3 takes a at 0.1 and 0.2 and b at -0.3. Their own three nearest lie 1.9/3, 1.9/3 and 2/3 away.
    X, y = [[0.1], [0.2], [-0.3], [1.5], [-1.4], [5]], list("aabbba")
    model = AdaptiveKNN(outlier_threshold=None, k_max=5, **settings).fit(X, y)
    a, b = np.exp(-2 * np.array([0.1, 0.2]) ** 2), np.exp(-2 * np.array([0.3]) ** 2)
    join = np.add if settings.get("combine") else np.multiply
    votes = np.array([join(a, w2[0]).sum(), join(b, w2[1]).sum()])
    assert model.chosen_k([[0]]) == [3]
    np.testing.assert_allclose(model.predict_proba([[0]])[0], votes / votes.sum())


def test_k_is_the_densest():
    X = [[1.0], [1.01], [1.02], [1.03], [1.04], [9], [10], [11]]
    assert AdaptiveKNN(outlier_threshold=None).fit(X, list("aaaaabbb")).chosen_k([[0]]) == [5]


def test_a_stray_row_is_removed_and_copies_harm_nothing():
    line = np.r_[np.linspace(0, 1, 20), np.zeros(30)]
    X, y = np.r_[line, 9, line + 9][:, None], ["a"] * 51 + ["b"] * 50
    assert np.flatnonzero(AdaptiveKNN(outlier_neighbors=10).fit(X, y).is_outlier_).tolist() == [50]


def test_the_outlier_factor_as_the_text_words_it_by_hand():
    # The second neighbours of 0, 1, 3 and 10 lie at 3, 2, 3 and 9. The two neighbours of 10 are 3 and 1.
    factors = outlier_factors(np.array([[0.0], [1], [3], [10]]), np.zeros(4), 2, as_worded=True)
    np.testing.assert_allclose(factors, [1.25, 2 / 3, 1.25, 3.75])


def test_the_wording_of_eq_2_decides_which_rows_are_removed():
    X, y = [[0], [1], [3], [10], [20], [21]], list("aaaabb")  # The standard factor of 10 is 3.2, and the worded 3.75.
    settings = {"outlier_threshold": 3.5, "outlier_neighbors": 2}
    assert not AdaptiveKNN(**settings).fit(X, y).is_outlier_.any()
    assert np.flatnonzero(AdaptiveKNN(**settings, outliers_as_worded=True).fit(X, y).is_outlier_).tolist() == [3]


def test_eq_6_is_scikit_learns_weighting_by_distance(logs):
    X, y = logs
    model = AdaptiveKNN(None, k_min=5, k_max=5, width=1e-12, similarity=None, distance="inverse").fit(X[:150], y[:150])
    expected = KNeighborsClassifier(5, weights="distance").fit(X[:150], y[:150]).predict_proba(X[150:])
    np.testing.assert_allclose(model.predict_proba(X[150:]), expected, atol=1e-8)


def test_the_gap_between_two_recalls_has_the_error_of_two_independent_proportions(synthetic):
    rows = synthetic.head(400).assign(fault=np.repeat(["D1", "D2", "T3"], [100, 200, 100]), group=range(400))
    said = np.repeat(["D1", "?", "D2", "?", "T3", "?"], [40, 60, 180, 20, 70, 30])
    results = Results([Split(rows[:0], rows, 0)] * 2, {"knn": [said, said]})
    gap = recall_gap(results, "knn").estimate()
    assert gap.mean == pytest.approx(90 - 40)
    assert gap.standard_error == pytest.approx(np.sqrt(40 * 60 / 100 + 90 * 10 / 200), rel=0.01)
