import copy
import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import differential_evolution

from dga_core import get_method, load_dataset, plots
from dga_core._utils.errors import InputError
from dga_core.evaluation.results import evaluate
from dga_core.evaluation.splits import draws
from dga_core.optimisers import OPTIMISERS, minimise, whale

BOX = [(-5, 5), (0, 10)]


def bowl(x):
    return ((x - [1, 7]) ** 2).sum()


def evolution(objective, bounds, budget, rng):
    differential_evolution(objective, bounds, popsize=5, tol=0, polish=False, rng=rng)


def for_ever(objective, bounds, budget, rng):
    while True:
        with suppress(Exception):
            objective(rng.uniform(*bounds.T))


def trying(*points):
    return lambda objective, bounds, budget, rng: [objective(point) for point in points]


@given(st.sampled_from(list(OPTIMISERS)), st.integers(1, 8), st.integers(1, 6), st.integers(0, 99))
def test_one_budget_inside_the_box(name, n_agents, n_iterations, seed):
    tried = []
    search = minimise(
        lambda x: tried.append(x) or round(x.sum()), [(2, 3), (-9, 1)], name, n_agents, n_iterations, seed
    )
    assert len(tried) == n_agents * n_iterations
    assert (np.min(tried, axis=0) >= [2, -9]).all() and (np.max(tried, axis=0) <= [3, 1]).all()
    assert round(search.best.sum()) == search.convergence[-1] == min(round(x.sum()) for x in tried)


def median_best(function, bounds, name, *budget):
    return np.median([minimise(function, bounds, name, *budget, seed).values.min() for seed in range(5)])


@pytest.mark.parametrize("name", ["woa", "pso", "ga", "ssa"])
def test_beats_random_search_away_from_the_origin(name):
    def shifted(x):
        return ((x - [31, -47]) ** 2).sum()

    found, by_chance = (median_best(shifted, [(-100, 100)] * 2, method, 20, 60) for method in (name, "random"))
    assert found < by_chance / 5


def test_whales_meet_the_published_bounds():
    def rosenbrock(x):
        return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2).sum()

    assert median_best(lambda x: x @ x, [(-100, 100)] * 30, "woa", 30, 500) < 1e-30
    assert 26 < median_best(rosenbrock, [(-30, 30)] * 30, "woa", 30, 500) < 29


def test_scipys_differential_evolution_plugs_in():
    search = minimise(bowl, BOX, evolution, 10, 30, random_state=0)
    assert search.values.shape == (30, 10)
    np.testing.assert_allclose(search.best, [1, 7], atol=0.01)


@given(st.lists(st.tuples(st.floats(allow_nan=False), st.floats(allow_nan=False)), min_size=1, max_size=9))
def test_any_points_are_counted_kept_in_the_box_and_cut_off_at_the_budget(points):
    search = minimise(bowl, BOX, trying(*points), n_agents=2, n_iterations=3)
    inside = [(min(max(x, -5), 5), min(max(y, 0), 10)) for x, y in points[:6]]
    values = [bowl(np.array(point)) for point in inside]
    assert list(map(tuple, search.positions.reshape(-1, 2))) == inside
    assert tuple(search.best) == inside[values.index(min(values))]
    assert list(search.best_so_far(6)) == [min(values[:n]) for n in range(1, 7)]


def test_an_optimiser_that_catches_errors_or_starts_searches_of_its_own_is_stopped():
    def restarts(objective, bounds, budget, rng):
        while True:
            minimise(objective, bounds, for_ever, 3, 1, rng)

    assert [minimise(bowl, BOX, optimiser, 5, 2).values.size for optimiser in (for_ever, restarts)] == [10, 10]


def test_what_an_optimiser_changes_or_returns_does_not_change_the_record():
    def careless(objective, bounds, budget, rng):
        x = np.array([1.0, 7.0])
        objective(x)
        x += 100
        bounds *= 100
        copy.deepcopy(objective)(x)
        return x

    assert minimise(bowl, BOX, careless).positions.tolist() == [[[1, 7]], [[5, 10]]]


def test_nan_is_never_the_best_value():
    search = minimise(lambda x: np.nan if x[0] < 0 else x[0], BOX, trying([-1, 0], [3, 0], [-2, 0]))
    assert search.best.tolist() == [3, 0] and search.convergence[-1] == 3
    with pytest.raises(InputError, match="NaN or infinity at all 100 points"):
        minimise(lambda x: np.nan, BOX, "pso")


@pytest.mark.parametrize(
    ("optimiser", "bounds", "message"),
    [
        (trying(), BOX, "never called"),
        (trying([0, 0], [0, np.nan]), BOX, "trial 2 holds NaN"),
        (trying([[0, 0], [1, 1]]), BOX, r"one point of 2 numbers.*shape \(2, 2\)"),
        (lambda objective, bounds: None, BOX, "function of"),
        (lambda objective, *others: pickle.dumps(objective), BOX, "another process"),
        ("gwo", BOX, "one of 'woa'"),
        ("woa", [(1, 0)], "finite pair"),
        ("woa", (0, 1), "finite pair"),
    ],
)
def test_mistakes_are_named(optimiser, bounds, message):
    with pytest.raises(InputError, match=message):
        minimise(bowl, bounds, optimiser)


def test_an_own_optimiser_gets_our_folds_and_budget_in_workers_and_after_pickling(monkeypatch):
    monkeypatch.setenv("DGA_JOBS", "2")
    optimisers = {"ours": "woa", "mine": lambda *arguments: whale(*arguments, n_agents=3), "scipy": evolution}
    methods = {name: get_method("woa-svm", optimiser=o, n_agents=3, n_iterations=2) for name, o in optimisers.items()}
    results = evaluate(methods, draws(load_dataset("synthetic"), 60, 2))
    ours, mine, scipys = (models[0] for models in results.models.values())
    np.testing.assert_array_equal(mine[-1].search_.values, ours[-1].search_.values)
    assert scipys[-1].search_.values.size == 6
    restored = pickle.loads(pickle.dumps(scipys))
    assert list(restored.predict(results.splits[0].test)) == list(results.predicted["scipy"][0])


def test_the_convergence_figure_shows_the_running_best_beside_random_search():
    rows, budget = load_dataset("synthetic"), {"n_agents": 3, "n_iterations": 2}
    numbers = plots.convergence({"early": trying([-1, -1], [1, 0])}, rows, 2, 60, **budget).numbers["mean"]
    control = evaluate({"random": get_method("ga-svm", optimiser="random", **budget)}, draws(rows, 60, 2))
    values = np.array([100 * model[-1].search_.values.ravel() for model in control.models["random"]])
    fitness, lead = (numbers[panel] for panel in numbers.index.unique("panel"))
    np.testing.assert_allclose(fitness["random search"], [values[:, :n].min(axis=1).mean() for n in range(1, 7)])
    assert fitness["early", 1] > fitness["early", 2] == fitness["early", 6]
    np.testing.assert_allclose(lead["early"], fitness["random search"] - fitness["early"], atol=1e-9)


def test_the_convergence_figure_takes_a_data_sets_name_and_other_words():
    words = {"trials": "Versuche", "random search": "Zufall", "lead over random search, points": "Vorsprung"}
    figure = plots.convergence({"WOA": "woa"}, "synthetic", 2, 60, words=words, n_agents=2, n_iterations=1).figure
    assert (figure.axes[1].get_xlabel(), figure.axes[1].get_ylabel()) == ("Versuche", "Vorsprung")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["WOA", "Zufall"]
