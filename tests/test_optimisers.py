import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_core.optimisers import OPTIMISERS, minimise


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
