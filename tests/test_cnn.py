import numpy as np
import pytest

from dga_core.models.cnn import CNN
from tools.speed.plain import torch_cnn


@pytest.mark.parametrize("pooling", ["max", "mean"])
@pytest.mark.parametrize(("kernel_size", "n_layers"), [(4, 1), (3, 1), (2, 1), (3, 2), (2, 2)])
def test_each_stacked_network_matches_a_plain_torch_model(logs, pooling, kernel_size, n_layers):
    X, y = logs
    shared = {"kernel_size": kernel_size, "n_layers": n_layers, "pooling": pooling, "epochs": 8}
    jobs = [
        (CNN(17, learning_rate=3e-3, random_state=0, **shared), X[:90], y[:90]),
        (
            CNN(3, dropout=0.5, learning_rate=1e-3, weight_decay=0.01, random_state=1, **shared),
            X[:70],
            y[:70],
        ),
    ]
    CNN.fit_together(jobs)
    for model, rows, labels in jobs:
        np.testing.assert_allclose(model.predict_proba(rows), torch_cnn(model, rows, labels), atol=2e-5)


def test_the_papers_best_model(logs):
    X, y = logs
    model = CNN(epochs=3, random_state=0).fit(X, y)
    assert model.n_parameters_ == 859
    assert model.dense_features(X).shape == (200, 32)
    p = model.predict_proba(X)[np.arange(200), np.searchsorted(model.classes_, y)]
    assert model.history_.iloc[-1].tolist() == pytest.approx([3, -np.log(p).mean(), model.score(X, y)], rel=1e-5)


@pytest.mark.parametrize(("pooling", "feature"), [("max", 3), ("mean", 1.5)])
def test_forward_pass_by_hand(pooling, feature):
    model = CNN(1, 2, n_dense=1, pooling=pooling, epochs=1).fit([[0, 0, 0], [1, 1, 1]], ["a", "b"])
    model.weights_ = [np.array(w, dtype=float) for w in ([[1, -1, 1]], [[1]], [[0]], [[1], [0]], [[0], [0]])]
    # The kernel gives 1 - 5 + 1 = -3 and 5 - 3 + 1 = 3, and the ReLU makes them 0 and 3.
    assert model.dense_features([[1, 5, 3]]).item() == feature
    assert model.predict_proba([[1, 5, 3]])[0, 0] == pytest.approx(1 / (1 + np.exp(-feature)))


def test_unlike_networks_are_not_stacked(logs):
    with pytest.raises(ValueError, match="stack_key"):
        CNN.fit_together([(CNN(epochs=1), *logs), (CNN(epochs=2), *logs)])
