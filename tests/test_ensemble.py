import numpy as np
import pytest
from sklearn.tree import ExtraTreeRegressor

from dga_core import get_method
from dga_core._utils.errors import InputError
from dga_core.data.corpus import with_fault
from dga_core.data.synthetic import synthetic_rows
from dga_core.models.ensemble import FamilyEnsemble
from dga_core.models.trees import TreeSum, boosted_trees, extra_trees


@pytest.fixture(scope="module")
def fitted():
    rows = with_fault(synthetic_rows(1500, seed=1))
    return get_method("ensemble", n_trees=15, cv=5).fit(rows, rows["fault"])


def test_arrays_predict_as_the_trees_did(logs):
    X, y = logs[0].astype(np.float32), np.random.default_rng(0).random((200, 2))
    trees = [ExtraTreeRegressor(min_samples_leaf=2, random_state=seed).fit(X, y) for seed in range(3)]
    stored = TreeSum.of([tree.tree_ for tree in trees], [tree.tree_.value[:, :, 0] for tree in trees])
    np.testing.assert_allclose(stored(X * 1.1), sum(tree.predict(X * 1.1) for tree in trees), rtol=1e-5)


@pytest.mark.parametrize("grow", [extra_trees, boosted_trees])
def test_no_leaf_holds_one_row(logs, grow):
    X, one_hot = logs[0].astype(np.float32), (logs[1][:, None] == np.unique(logs[1])) * 1.0
    for tree, _ in grow(X, one_hot, 5, np.random.default_rng(0))._walkers:
        assert np.unique(tree.apply(X), return_counts=True)[1].min() >= 2


def test_sets_cover_fresh_rows_and_are_never_empty(fitted):
    rows = with_fault(synthetic_rows(4000, seed=2))
    sets = fitted[-1].prediction_sets(fitted.predict_proba(rows))
    assert 0.88 < sets[rows["fault"].to_numpy()[:, None] == fitted.classes_].mean() < 0.93
    assert fitted[-1].prediction_sets(np.full((1, 6), 1 / 6)).any()


def test_saved_model_predicts_the_same(fitted, synthetic, tmp_path):
    fitted[-1].save(tmp_path / "model")
    loaded = FamilyEnsemble.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(fitted[0].transform(synthetic)), fitted.predict_proba(synthetic))
    assert loaded.threshold_ == fitted[-1].threshold_
    np.savez(tmp_path / "other.npz", format=99)
    with pytest.raises(InputError, match="format 1"):
        FamilyEnsemble.load(tmp_path / "other.npz")
