import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from dga_core import GASES, get_method
from dga_core._utils.errors import InputError
from dga_core.methods import LEARNERS, METHODS
from dga_core.models.adaptive_knn import AdaptiveKNN
from dga_core.models.baselines import BPNN, KNN
from dga_core.models.cnn import CNN
from dga_core.models.ensemble import FamilyEnsemble
from dga_core.models.fusion_svm import FusionSVM
from dga_core.models.rbpnn import RBPNN
from dga_core.models.svm import PairwiseSVM
from dga_core.models.woa_svm import BoostedSVMTree

SMALL_GRID = {"C_grid": (1, 10), "gamma_grid": (0.1, 1), "cv": 2}
QUICK = {
    "fusion-svm": {"n_draws": 2, **SMALL_GRID},
    "svm": SMALL_GRID,
    "cnn": {"epochs": 20, "learning_rate": 0.02},
    "woa-svm": {"n_agents": 3, "n_iterations": 2, "n_rounds": 2},
    "ensemble": {"n_trees": 4, "cv": 2},
    "bpnn": {"grid": {}},
    "random-forest": {"grid": {"n_estimators": [5]}},
}


@parametrize_with_checks(
    [
        FusionSVM(**QUICK["fusion-svm"]),
        CNN(**QUICK["cnn"]),
        AdaptiveKNN(),
        BoostedSVMTree(**QUICK["woa-svm"]),
        RBPNN(),
        FamilyEnsemble(**QUICK["ensemble"]),
        PairwiseSVM(**SMALL_GRID),
        KNN(grid={"n_neighbors": [1, 3]}, cv=2),
        BPNN(grid={}),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", METHODS)
def test_gases_are_taken_by_name(name, synthetic):
    rows = synthetic.head(120)
    model = get_method(name, **QUICK.get(name, {})).fit(rows, rows["fault"])
    expected = model.predict(rows[list(GASES)].to_numpy())
    assert list(model.predict(rows[rows.columns[::-1]])) == list(expected)
    with pytest.raises(InputError, match="C2H4"):
        model.predict(rows.drop(columns="C2H4"))


@pytest.mark.parametrize("name", LEARNERS)
def test_any_labels_a_class_of_one_and_far_queries(name, synthetic):
    rows = synthetic.head(60)
    labels = np.where(rows["C2H2"] > 5, "arc", "other").astype(object)
    labels[0] = "lonely"
    model = get_method(name, **QUICK.get(name, {})).fit(rows, labels, groups=rows["group"])
    queries = np.array([[0, 0, 0, 0, 0], [1e6, 0, 1e6, 0, 1e6], [30, 20, 10, 5, 0]])
    p = model.predict_proba(queries)
    assert p.min() >= 0
    np.testing.assert_allclose(p.sum(axis=1), 1)
    assert list(model.predict(queries)) == list(model.classes_[p.argmax(axis=1)])


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Unknown method 'cnm'"):
        get_method("cnm")
    with pytest.raises(ValueError, match="n_kernel"):
        get_method("cnn", n_kernel=3)
    with pytest.raises(InputError, match="C2H6 is -1.0 at row 0"):
        get_method("rogers").predict([[1, 1, -1, 1, 1]])
