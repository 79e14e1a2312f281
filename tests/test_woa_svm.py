import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from dga_core import get_method, load_dataset
from dga_core._utils.folds import folds
from dga_core.models import woa_svm
from dga_core.models.woa_svm import BoostedSVMTree, Fitness, adaboost, split_order
from tools.speed.plain import SVCTree


def test_one_round_is_a_plain_svm(logs):
    X, y = logs
    boosted = BoostedSVMTree(None, C=20, gamma=2).fit(X, y == "T3")
    assert list(next(boosted.staged_predict(X))) == list(SVC(C=20, gamma=2).fit(X, y == "T3").predict(X))
    tree = BoostedSVMTree(None, C=20, gamma=2, n_rounds=1).fit(X, y)
    assert list(tree.predict(X)) == list(SVCTree(20, 2).fit(X, y).predict(X))


def test_boosting_by_hand():
    seen = []

    def wrong_on_the_next_row(w):
        seen.append(w)
        return len(seen), np.where(np.arange(4) == len(seen) - 1, -1, 1)

    rounds = adaboost(wrong_on_the_next_row, np.ones(4), 2)
    np.testing.assert_allclose(rounds, [(1, np.log(3) / 2), (2, np.log(5) / 2)])  # The errors are 1/4, then 1/6.
    np.testing.assert_allclose(seen, [[1 / 4] * 4, [1 / 2, 1 / 6, 1 / 6, 1 / 6]])


@pytest.mark.parametrize("answers", [[1, 1], [1, -1], [-1, -1]])
def test_a_perfect_or_useless_svm_is_the_only_round(answers):
    ((svm, alpha),) = adaboost(lambda w: ("the SVM", np.array(answers)), np.ones(2), 10)
    assert svm == "the SVM" and 0 < alpha < np.inf


def test_a_node_is_scikit_learns_adaboost(logs):
    X, y = logs[0], logs[1] == "D2"
    # There the weights sum to 1, which divides C by the number of rows, and alpha lacks the factor 1/2.
    expected = AdaBoostClassifier(SVC(C=20 * len(X), gamma=2), n_estimators=4).fit(X, y)
    model = BoostedSVMTree(None, C=20, gamma=2, n_rounds=4).fit(X, y)
    assert (model.alpha_ > 0).all()
    np.testing.assert_allclose(2 * model.alpha_[0], expected.estimator_weights_, atol=0.02)
    assert list(model.predict(X)) == list(expected.predict(X))


def test_the_lone_class_is_split_off_first():
    X = np.array([[0], [1], [1.5], [2.5], [20], [21]])
    assert split_order(X, np.array(list("aabbcc")))[0] == "c"


@pytest.mark.parametrize(("n_rounds", "model"), [(1, SVCTree(30, 2)), (5, BoostedSVMTree(None, 30, 2, n_rounds=5))])
def test_fitness_is_cross_validation(logs, n_rounds, model):
    X, y = logs[0], np.unique(logs[1], return_inverse=True)[1]
    splits = folds(y, None, 3, np.random.default_rng(0))
    expected = np.mean(cross_val_predict(model, X, y, cv=splits) != y)
    assert Fitness(X, y, splits)(30, 2, n_rounds) == pytest.approx(expected)


@pytest.mark.parametrize("search_rounds", [True, False])
def test_the_search_scores_the_boosted_model_inside_the_papers_box(logs, search_rounds):
    X, y = logs
    model = BoostedSVMTree(n_agents=4, n_iterations=3, search_rounds=search_rounds, random_state=0).fit(X, y)
    assert 0.049 < model.C_ < 301 and 0.019 < model.gamma_ < 51 and 1 < model.n_rounds_ <= 10
    assert model.search_.positions.shape == (3, 4, 2 + search_rounds)
    error_rate = clone(model).fitness(X, np.unique(y, return_inverse=True)[1])
    assert model.search_.values.min() == error_rate(model.C_, model.gamma_, model.n_rounds_)
    assert model.search_.values.min() != error_rate(model.C_, model.gamma_, 1)
    assert list(model.predict(X * 1.1)) == list(list(model.staged_predict(X * 1.1))[-1])


def test_a_large_set_is_tuned_on_one_small_split_of_whole_groups(monkeypatch):
    monkeypatch.setattr(woa_svm, "Fitness", lambda X, y, splits: splits)
    groups = np.arange(1500) // 2
    ((train, test),) = BoostedSVMTree(random_state=0).fitness(np.zeros((1500, 1)), groups % 3, groups)
    assert 590 <= len(train) <= 600 and len(train) + len(test) == 1500
    assert not set(groups[train]) & set(groups[test])


def test_a_very_large_set_chooses_its_rounds_after_a_search_without_boosting(logs, monkeypatch):
    monkeypatch.setattr(woa_svm, "MAX_TUNING_ROWS", 100)
    X, y = logs[0], np.unique(logs[1], return_inverse=True)[1]
    model = BoostedSVMTree(n_agents=3, n_iterations=2, n_rounds=4, random_state=0).fit(X, y)
    error_rate = model.fitness(X, y)
    errors = [error_rate(model.C_, model.gamma_, rounds) for rounds in (1, 2, 3, 4)]
    assert model.search_.values.min() == errors[0] and model.n_rounds_ <= 1 + np.argmin(errors)
    assert list(error_rate.after_rounds(model.C_, model.gamma_, [1, 2, 3, 4])) == errors
    assert model.set_params(search_rounds=False).fit(X, y).n_rounds_ == 4


@pytest.mark.parametrize(("errors", "rounds"), [([0.23, 0.2, 0.2], 1), ([0.3, 0.23, 0.2], 2), ([0.3, 0.25, 0.2], 3)])
def test_more_rounds_must_gain_a_standard_error(errors, rounds):
    fitness = Fitness(np.empty((0, 1)), np.empty(0), [])
    fitness.n_test, fitness.after_rounds = 100, lambda *settings: np.array(errors)  # The standard error is 0.04.
    assert fitness.fewest_rounds(1, 1, 3) == rounds


def test_the_last_digits_of_a_processors_arithmetic_do_not_change_the_search(monkeypatch):
    rows = load_dataset("synthetic").sample(150, random_state=0)

    def error_rates():
        model = get_method("woa-svm", n_agents=6, n_iterations=5, random_state=0).fit(rows, rows["fault"])
        return model[-1].search_.values, model[-1].svms_.coefficients

    expected, exp = error_rates(), np.exp
    # Every processor gives exactly 1 for exp(0).
    monkeypatch.setattr(np, "exp", lambda x, out=None: np.where(x == 0, 1, np.nextafter(exp(x), 0)))
    for found, wanted in zip(error_rates(), expected):
        np.testing.assert_allclose(found, wanted, rtol=1e-9)
