"""The tuned baselines and the inputs that stand in front of them."""

import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from dga_core.features import GasFeatures
from dga_core.models.baselines import KNN, RBFNetwork
from dga_core.models.rbpnn import widths


@pytest.mark.parametrize("seed", range(3))
def test_the_shortcuts_choose_what_fitting_every_candidate_chooses(logs, seed):
    X, y = (values[60 * seed :][:60] for values in logs)
    grids = {
        KNN: {"n_neighbors": list(range(1, 16, 2))},
        RBFNetwork: {"hidden__sigma": list(widths(X)[:9:2]), "output__alpha": [1, 0.01]},
    }
    for model, grid in grids.items():  # With a grid of the user's own, scikit-learn fits every candidate.
        expected = model(grid, random_state=0).fit(X, y).best_params_
        assert model(random_state=0).fit(X, y).best_params_ == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("kind", "scaler"), [("ppm", MinMaxScaler), ("z-score", StandardScaler)])
def test_linear_scalings_are_fitted_to_the_training_rows(kind, scaler):
    train, test = np.random.default_rng(0).lognormal(3, 2, (2, 20, 5))
    train[:, 4] = 0  # A gas that was never detected.
    np.testing.assert_allclose(GasFeatures(kind).fit(train).transform(test), scaler().fit(train).transform(test))


def test_the_arctangent_by_hand():
    found = GasFeatures("arctan").fit_transform([[0, 3**-0.5, 1, 3**0.5, 1e12]])
    np.testing.assert_allclose(found, [[0, 1 / 3, 1 / 2, 2 / 3, 1]])
