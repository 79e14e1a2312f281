import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

from dga_core._utils.folds import folds
from dga_core.models._fast import kernel
from dga_core.models._fast.kernel import Gram, Machines
from dga_core.models._fast.svm_grid import best_cell
from dga_core.models.fusion_svm import FusionSVM
from dga_core.models.platt import fit_platt, platt_probability
from dga_core.models.woa_svm import BoostedSVMTree, boost, cross_validation, split_order
from dga_core.vocabulary import FAMILIES
from tools.speed.plain import SVCTree

FIXED = {"C_grid": [10], "gamma_grid": [3], "random_state": 0}


@pytest.mark.parametrize("stored_rows", [0, 3000])
def test_a_machine_is_an_svc(logs, monkeypatch, stored_rows):
    monkeypatch.setattr(kernel, "_MAX_STORED_ROWS", stored_rows)
    X, y = logs
    rows, weights = np.arange(50, 200), np.linspace(0.2, 3, 150)
    gram = Gram(X, 2.0)
    machine = gram.solve(rows, y[rows] == "T3", 5.0, weights)
    expected = SVC(C=5, gamma=2).fit(X[rows], y[rows] == "T3", weights).decision_function(X)
    np.testing.assert_allclose(Machines.of(gram, [machine]).decide(X)[:, 0], expected, atol=0.01)
    np.testing.assert_allclose(gram.decide(machine, slice(None)), expected, atol=0.01)


def test_platt_matches_scikit_learn(logs):
    X, y = logs[0], logs[1] == "D2"
    svc = SVC().fit(X, y)
    expected = CalibratedClassifierCV(FrozenEstimator(svc), method="sigmoid").fit(X, y).predict_proba(X)[:, 1]
    f = svc.decision_function(X)
    np.testing.assert_allclose(platt_probability(f[:, None], fit_platt(f, y)[None])[:, 0], expected, atol=1e-4)


def test_platt_by_hand():
    # One row a side has targets 2/3 and 1/3, so A = -ln 2 and B = 0.
    found = fit_platt(np.array([1.0, -1.0]), np.array([True, False]))
    np.testing.assert_allclose(found, [-np.log(2), 0], atol=1e-4)


@pytest.mark.parametrize("grouped", [False, True])
def test_pruned_search_finds_what_the_full_search_finds(logs, grouped):
    X, y = logs[0][:36], np.unique(logs[1][:36], return_inverse=True)[1]
    splits = folds(y, np.arange(36) // 3, 12, np.random.default_rng(0)) if grouped else list(LeaveOneOut().split(X))
    grid = {"C": [0.1, 10, 1000], "gamma": [0.1, 3, 100]}
    full = GridSearchCV(SVC(), grid, cv=splits).fit(X, y)
    expected = (full.best_params_["C"], full.best_params_["gamma"], pytest.approx(full.best_score_))
    assert best_cell(X, y, grid["C"], grid["gamma"], splits) == expected


@pytest.mark.parametrize(
    ("equation", "scores"),
    # r_ab = .8, r_ac = .6, r_bc = .3; q = (.5, .2, .1); Q = (.2, .4, .9), each the mean of two draws.
    [(8, [1.4, 0.5, 1.1]), (9, [0.7, 0.16, 0.34]), (11, [0.86, 0.35, 0.99])],
)
def test_fusion_by_hand(monkeypatch, equation, scores):
    model = FusionSVM(equation, preselect=False, n_draws=2, **FIXED).fit([[0], [1], [2]], list("abc"))
    outputs = np.array([0.8, 0.6, 0.3, 0.5, 0.1, 0.3, 0.2, 0.4, 0.4, 0.1, 0.85, 0.95])
    monkeypatch.setattr(model, "_probabilities", lambda X, machines: outputs[None, machines])
    np.testing.assert_allclose(model.predict_proba([[0]])[0], np.array(scores) / sum(scores))


def test_only_the_preselected_families_are_evaluated(monkeypatch):
    states = ["N", "D1+T", "D2+T", "PD", "D1", "D2", "T1", "T2", "T3"]
    X, y = np.arange(9 * 15.0)[:, None] / 15, np.repeat(states, 15)
    model = FusionSVM(families=FAMILIES, **FIXED).fit(X, y)
    widths, decide = [], Machines.decide
    monkeypatch.setattr(Machines, "decide", lambda self, X: widths.append(len(self.intercepts)) or decide(self, X))
    p = model.predict_proba([[0.2]])
    assert widths == [3 + 3 * 10] == list(model.svms_evaluated([[0.2]]))
    assert set(model.classes_[p[0] > 0]) == {"N", "D1+T", "D2+T"}
    assert list(model.svms_evaluated([[0.2], [6]], each_draw=False)) == [6, 21]
    assert list(model.set_params(preselect=False).svms_evaluated([[0.2]], each_draw=False)) == [45]


def test_one_round_is_a_plain_svm(logs):
    X, y = logs
    boosted = BoostedSVMTree(None, C=20, gamma=2).fit(X, y == "T3")
    assert list(next(boosted.staged_predict(X))) == list(SVC(C=20, gamma=2).fit(X, y == "T3").predict(X))
    tree = BoostedSVMTree(None, C=20, gamma=2, n_rounds=1).fit(X, y)
    assert list(tree.predict(X)) == list(SVCTree(20, 2).fit(X, y).predict(X))


def test_boosting_by_hand():
    class Scripted:
        """Machine i is wrong on row i alone."""

        weights = []

        def solve(self, rows, positive, C, weights):
            self.weights.append(weights)
            return len(self.weights) - 1

        def decide(self, machine, rows):
            return np.where(np.arange(4) == machine, -1, 1)

    _, votes = boost(Scripted(), slice(None), np.ones(4, dtype=bool), 1.0, 2)
    np.testing.assert_allclose(votes, [np.log(3) / 2, np.log(5) / 2])  # Errors 1/4, then 1/6.
    np.testing.assert_allclose(Scripted.weights, [[1, 1, 1, 1], [2, 2 / 3, 2 / 3, 2 / 3]])


def test_the_lone_class_is_split_off_first():
    X = np.array([[0], [1], [1.5], [2.5], [20], [21]])
    assert split_order(X, np.array(list("aabbcc")))[0] == "c"


def test_fitness_is_cross_validation(logs):
    X, y = logs[0], np.unique(logs[1], return_inverse=True)[1]
    splits = folds(y, None, 3, np.random.default_rng(0))
    expected = np.mean(cross_val_predict(SVCTree(30, 2), X, y, cv=splits) != y)
    assert cross_validation(X, y, splits)(30, 2, 1) == pytest.approx(expected)


def test_search_stays_in_the_papers_box_and_labels_follow_the_tree(logs):
    model = BoostedSVMTree(n_agents=4, n_iterations=3, search_rounds=True, random_state=0).fit(*logs)
    assert 0.049 < model.C_ < 301 and 0.019 < model.gamma_ < 51 and 1 <= model.n_rounds_ <= 10
    assert model.search_.positions.shape == (3, 4, 3)
    assert list(model.predict(logs[0] * 1.1)) == list(list(model.staged_predict(logs[0] * 1.1))[-1])
