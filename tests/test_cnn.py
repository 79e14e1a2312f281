import os
import subprocess
import sys

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from dga_core.models._fast.cnn_training import Trainer, draw_epochs  # noqa: E402
from dga_core.models.cnn import CNN, Network, class_probabilities  # noqa: E402
from tools.speed.cnn_peers import torch_cnn  # noqa: E402


@pytest.mark.parametrize(("pooling", "optimiser", "rate"), [("max", "adam", 3e-3), ("mean", "descent", 0.3)])
@pytest.mark.parametrize(("kernel_size", "n_layers"), [(4, 1), (3, 1), (2, 1), (3, 2), (2, 2)])
def test_training_matches_torchs_own_layers_gradient_and_optimiser(
    logs, pooling, optimiser, rate, kernel_size, n_layers
):
    X, y, rng = logs[0][:90], np.unique(logs[1][:90], return_inverse=True)[1], np.random.default_rng(0)
    model = CNN(5, kernel_size, n_layers, pooling, learning_rate=rate, weight_decay=0.01, optimiser=optimiser)
    weights, draws = model.first_weights(5, 6, rng), draw_epochs(rng, 8, len(y), 32, 32)
    trainer = Trainer(weights, X, y, 32, (pooling == "max", 0.2, optimiser == "adam", rate, 0.01))
    trainer.run(draws)
    ours = class_probabilities(Network(trainer.weights, pooling, 0.2).eval()(torch.tensor(X))).detach()
    np.testing.assert_allclose(ours, torch_cnn(model, weights, X, y, draws), atol=2e-5)


@pytest.mark.parametrize(("batch_size", "n_kernels", "n_dense"), [(1, 1, 1), (7, 40, 5), (45, 33, 70), (90, 31, 32)])
def test_training_matches_torch_when_the_sizes_do_not_fill_the_lanes(logs, batch_size, n_kernels, n_dense):
    X, y, rng = logs[0][:90], np.unique(logs[1][:90], return_inverse=True)[1], np.random.default_rng(0)
    model = CNN(n_kernels, 3, n_dense=n_dense, learning_rate=0.1, batch_size=batch_size, optimiser="descent")
    weights, draws = model.first_weights(5, 6, rng), draw_epochs(rng, 3, len(y), batch_size, n_dense)
    trainer = Trainer(weights, X, y, batch_size, (True, 0.2, False, 0.1, model.weight_decay))
    trainer.run(draws)
    ours = class_probabilities(Network(trainer.weights, "max", 0.2).eval()(torch.tensor(X))).detach()
    np.testing.assert_allclose(ours, torch_cnn(model, weights, X, y, draws), atol=2e-5)


def test_the_papers_best_model(logs):
    X, y = logs
    model = CNN(epochs=3, random_state=0).fit(X, y)
    assert model.n_parameters_ == 859
    assert model.dense_features(X).shape == (200, 32)
    p = model.predict_proba(X)[np.arange(200), np.searchsorted(model.classes_, y)]
    assert model.history_.iloc[-1].tolist() == pytest.approx([3, -np.log(p).mean(), model.score(X, y)], rel=1e-5)


@pytest.mark.parametrize(("pooling", "feature"), [("max", 3), ("mean", 1.5)])
def test_forward_pass_by_hand(pooling, feature):
    network = Network([np.array(w) for w in ([[1, -1, 1]], [[1, 0]], [[1, 0], [0, 0]])], pooling, 0.2).eval()
    # The kernel gives 1 - 5 + 1 = -3 and 5 - 3 + 1 = 3, and the ReLU makes them 0 and 3.
    x = torch.tensor([[1.0, 5, 3]])
    assert network.dense_features(x).item() == feature
    assert class_probabilities(network(x))[0, 0].item() == pytest.approx(1 / (1 + np.exp(-feature)))


def test_networks_fitted_together_equal_those_fitted_alone(logs):
    settings = [{"epochs": 20, "random_state": 0}, {"epochs": 30, "n_kernels": 3, "random_state": 1}]
    together = [CNN(**one) for one in settings]
    CNN.fit_together([(model, *logs) for model in together])
    for model, one in zip(together, settings):
        np.testing.assert_array_equal(model.predict_proba(logs[0]), CNN(**one).fit(*logs).predict_proba(logs[0]))


def test_chaotic_training_gives_the_same_weights_without_vector_instructions(tmp_path):
    code = (
        "from dga_core import get_method, load_dataset; rows = load_dataset(); "
        "model = get_method('cnn', learning_rate=0.03, epochs=50);"
        "print([p.tolist() for p in model.fit(rows, rows['fault'])[-1].network_.parameters()])"
    )
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.check_output([sys.executable, "-c", code], env=os.environ | env) for env in ({}, plain))
    assert first == second
