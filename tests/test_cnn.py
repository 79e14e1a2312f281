import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402

from dga_core import get_method, load_dataset  # noqa: E402
from dga_core._utils.errors import InputError  # noqa: E402
from dga_core.evaluation.results import evaluate  # noqa: E402
from dga_core.evaluation.splits import draws  # noqa: E402
from dga_core.models import cnn, torch_training  # noqa: E402
from dga_core.models._fast import cnn_training  # noqa: E402
from dga_core.models.cnn import CNN, Network, SlowTrainingWarning, class_probabilities  # noqa: E402
from tools.speed.cnn_peers import torch_cnn  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:The CNN learnt nothing")  # Most fits here are a few epochs long.
SHORT = {"epochs": 5, "learning_rate": 0.01, "random_state": 0}


@pytest.fixture(scope="module")
def rows(logs):
    return logs[0][:97], np.unique(logs[1][:97], return_inverse=True)[1]  # Three batches, and one row left over.


def fit_plainly(rows, **changes):
    with pytest.warns(SlowTrainingWarning, match="plain torch"):
        model = CNN(**SHORT | changes).fit(*rows)
    assert not model.compiled_
    return model


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    sizes=st.fixed_dictionaries(
        {
            "n_kernels": st.sampled_from([1, 5, 33]),
            "kernel_size": st.integers(2, 4),
            "n_layers": st.integers(1, 2),
            "pooling": st.sampled_from(["max", "mean"]),
            "n_dense": st.sampled_from([1, 5, 32, 70]),
            "batch_size": st.sampled_from([7, 32, 45, 97]),
        }
    ),
    step=st.sampled_from(
        [{"optimiser": "adam", "learning_rate": 3e-3}, {"optimiser": "descent", "learning_rate": 0.1}]
    ),
)
def test_the_compiled_loop_matches_torchs_own_layers_gradient_and_optimiser(rows, sizes, step):
    model = CNN(**sizes, **step, epochs=3, random_state=0).fit(*rows)
    assert model.compiled_
    np.testing.assert_allclose(model.predict_proba(rows[0]), torch_cnn(model, *rows), atol=2e-5)


@pytest.mark.parametrize("optimiser", ["adam", "descent"])
def test_without_numba_the_plain_loop_gives_the_same_weights(rows, monkeypatch, optimiser):
    compiled = CNN(**SHORT, optimiser=optimiser).fit(*rows)
    monkeypatch.setitem(sys.modules, cnn_training.__name__, None)
    plain = fit_plainly(rows, optimiser=optimiser)
    np.testing.assert_allclose(plain.predict_proba(rows[0]), compiled.predict_proba(rows[0]), atol=2e-5)
    np.testing.assert_allclose(plain.history_, compiled.history_, atol=2e-5)


def test_tanh_in_place_of_relu_trains_the_network_that_has_tanh(rows, monkeypatch):
    monkeypatch.setattr(torch, "relu", torch.tanh)
    monkeypatch.setattr(nn, "ReLU", nn.Tanh)  # In the peer.
    model = fit_plainly(rows)
    np.testing.assert_allclose(model.predict_proba(rows[0]), torch_cnn(model, *rows), atol=2e-5)


@pytest.mark.parametrize(
    ("owner", "name", "edited"),
    [
        (torch, "relu", nn.functional.leaky_relu),
        (cnn, "pooling", lambda u, kind: -nn.functional.max_pool1d(-u, 2)),
        (cnn, "class_probabilities", lambda scores: torch.softmax(scores / 2, dim=1)),
        (cnn, "cost", lambda scores, labels: nn.functional.cross_entropy(scores, labels, label_smoothing=0.05)),
        (Network, "forward", lambda self, x: self.output(self.dense_features(x))),
        (torch_training, "weight_penalty", lambda theta, decay: decay * theta.abs().sum()),
        (torch_training.Adam, "direction", lambda self, gradient: gradient.sign()),
    ],
)
def test_an_edit_to_any_equation_changes_the_trained_weights(rows, monkeypatch, owner, name, edited):
    before = CNN(**SHORT).fit(*rows).network_.dense.weight
    monkeypatch.setattr(owner, name, edited)
    assert (fit_plainly(rows).network_.dense.weight - before).abs().max() > 1e-3


def test_an_edit_that_shows_only_once_the_weights_have_grown_takes_effect(rows, monkeypatch):
    monkeypatch.setattr(torch, "relu", lambda u: u.clamp(0, 2))
    with pytest.warns(SlowTrainingWarning, match="trained network's answers"):
        CNN(epochs=30, learning_rate=0.05, weight_decay=0, random_state=0).fit(*rows)


class WithAttention(Network):
    def __init__(self, n_inputs, n_classes, **sizes):
        super().__init__(n_inputs, n_classes, **sizes)
        self.norm = nn.BatchNorm1d(self.n_kernels)
        self.gate = nn.Linear(self.n_kernels, self.n_kernels)
        nn.init.zeros_(self.gate.weight)

    def feature_maps(self, x):
        u = self.norm(super().feature_maps(x))
        return u * torch.sigmoid(self.gate(u.mean(dim=2)))[:, :, None]


def test_a_subclass_trains_its_new_layers_takes_the_sizes_and_can_be_pickled(rows):
    model = fit_plainly(rows, network=WithAttention, n_kernels=6)
    assert model.network_.gate.weight.shape == (6, 6)
    assert model.network_.gate.weight.abs().max() > 0.01
    assert torch_training.last_layer(model.network_, torch.ones(2, 5)) is model.network_.output
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(rows[0]), model.predict(rows[0]))


def perceptron(n_inputs, n_classes):
    return nn.Sequential(nn.Linear(n_inputs, 16), nn.Tanh(), nn.Dropout(0.2), nn.Linear(16, n_classes))


def test_any_module_follows_its_seed_alone_even_on_threads(rows):
    state = torch.get_rng_state()
    together = [CNN(**SHORT | {"random_state": seed}, network=perceptron) for seed in (0, 1)]
    with pytest.warns(SlowTrainingWarning):
        CNN.fit_together([(model, *rows) for model in together])
    first, second = (model.predict_proba(rows[0]) for model in together)
    np.testing.assert_array_equal(first, fit_plainly(rows, network=perceptron).predict_proba(rows[0]))
    assert np.abs(first - second).max() > 0.01
    assert torch.equal(torch.get_rng_state(), state)


def test_a_class_that_workers_cannot_import_trains_there_and_the_caller_is_told(monkeypatch):
    class Linear(nn.Linear):  # As in a notebook.
        pass

    monkeypatch.setenv("DGA_JOBS", "2")
    method, splits = get_method("cnn", network=Linear, **SHORT), draws(load_dataset("synthetic"), 100, 2)
    with pytest.warns(SlowTrainingWarning):
        results = evaluate({"mine": method}, splits)
    assert isinstance(results.models["mine"][0][-1].network_, Linear)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"network": nn.Linear(5, 6)}, "must be a class"),
        ({"network": lambda: nn.Linear(5, 6)}, r"\(n_inputs, n_classes\)"),
        ({"network": lambda n_inputs, n_classes: nn.Linear(n_inputs, 1)}, r"gave shape \(2, 1\)"),
        ({"network": nn.Identity}, "weights to train"),
        ({"network": perceptron, "dropout": 0.5}, "dropout would have no effect"),
    ],
)
def test_a_network_that_cannot_be_used_is_refused(rows, changes, message):
    with pytest.raises(InputError, match=message):
        CNN(**changes).fit(*rows)


def test_divergence_is_reported(rows):
    with pytest.warns(ConvergenceWarning, match="learnt nothing"):
        CNN(epochs=100, learning_rate=1.0, random_state=0).fit(*rows)
    with pytest.raises(InputError, match="diverged"), pytest.warns(SlowTrainingWarning):
        CNN(network=nn.Linear, optimiser="descent", learning_rate=1e12, epochs=5, random_state=0).fit(*rows)


def test_a_long_plain_fit_estimates_its_time_once_after_its_first_epochs(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(torch_training.time, "perf_counter", lambda: now[0])
    for epoch in torch_training.with_time_estimate([7, 14, 777]):
        now[0] = 2 * epoch
    assert capsys.readouterr().err == "Each fit of 777 epochs will take about 1554 s.\n"


def test_the_compiled_loop_refuses_arrays_that_it_would_overrun(rows):
    (X, y), layers = rows, [np.zeros(shape) for shape in [(3, 5), (4, 4), (6, 5)]]
    how = cnn_training.Settings(True, 0.0, 0, True, torch_training.ADAM_CONSTANTS, 0.1, 0.0)
    with pytest.raises(ValueError, match="do not fit together"):
        cnn_training.CompiledLoop(layers, np.c_[X, X], y, 32, how)
    with pytest.raises(ValueError, match="needs a label"):
        cnn_training.CompiledLoop(layers, X, y + 6, 32, how)
    loop = cnn_training.CompiledLoop(layers, X, y, 32, how)
    for n_rows, n_dense in [(len(y) + 1, 4), (len(y), 3)]:
        with pytest.raises(ValueError, match="must"):
            loop.run(*torch_training.draw_epochs(np.random.default_rng(0), 1, n_rows, 32, n_dense))


def test_the_papers_best_model(logs):
    X, y = logs
    model = CNN(epochs=3, random_state=0).fit(X, y)
    assert model.n_parameters_ == 859
    assert model.dense_features(X).shape == (200, 32)
    p = model.predict_proba(X)[np.arange(200), np.searchsorted(model.classes_, y)]
    assert model.history_.iloc[-1].tolist() == pytest.approx([3, -np.log(p).mean(), model.score(X, y)], rel=1e-5)


@pytest.mark.parametrize(("pooling", "feature"), [("max", 3), ("mean", 1.5)])
def test_forward_pass_by_hand(pooling, feature):
    network = Network(3, 2, n_kernels=1, kernel_size=2, pooling=pooling, n_dense=1).eval()
    nn.utils.vector_to_parameters(torch.tensor([1.0, -1, 1, 1, 0, 1, 0, 0, 0]), network.parameters())
    # The kernel gives 1 - 5 + 1 = -3 and 5 - 3 + 1 = 3, and the ReLU makes them 0 and 3.
    x = torch.tensor([[1.0, 5, 3]])
    assert network.dense_features(x).item() == feature
    assert class_probabilities(network(x))[0, 0].item() == pytest.approx(1 / (1 + np.exp(-feature)))


def test_networks_fitted_together_equal_those_fitted_alone(logs):
    changes = [{"epochs": 20, "random_state": 0}, {"epochs": 30, "n_kernels": 3, "random_state": 1}]
    together = [CNN(**one) for one in changes]
    CNN.fit_together([(model, *logs) for model in together])
    for model, one in zip(together, changes):
        np.testing.assert_array_equal(model.predict_proba(logs[0]), CNN(**one).fit(*logs).predict_proba(logs[0]))


def test_chaotic_training_gives_the_same_weights_without_vector_instructions_or_a_cache():
    code = (
        "from dga_core import get_method, load_dataset; rows = load_dataset('synthetic'); "
        "model = get_method('cnn', learning_rate=0.03, epochs=50).fit(rows, rows['fault'])[-1]; "
        "print(model.compiled_, [p.tolist() for p in model.network_.parameters()])"
    )
    # Numba finds no folder for its cache, as where none is writable.
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}
    rows = load_dataset("synthetic")
    here = get_method("cnn", learning_rate=0.03, epochs=50).fit(rows, rows["fault"])[-1]
    there = subprocess.check_output([sys.executable, "-c", code], env=os.environ | plain, text=True)
    assert there.strip() == f"True {[p.tolist() for p in here.network_.parameters()]}"
