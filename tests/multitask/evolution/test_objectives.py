import numpy as np
import pytest
from numpy.testing import assert_allclose

from tasksim import InputError
from tasksim.multitask import benchmark_pair
from tasksim.multitask._evolution._objectives import _FUNCTIONS

#: Each objective's half-width, and its optimum's first and second half.
OPTIMA = {
    "CI-HS": [(100, 0, 0), (50, 0, 0)],
    "CI-MS": [(50, 0, 0), (50, 0, 0)],
    "CI-LS": [(50, 42.096, 42.096), (500, 420.9687, 420.9687)],
    "PI-HS": [(50, 0, 0), (100, 0, 20)],
    "PI-MS": [(50, 0, 1), (50, 1, 1)],
    "PI-LS": [(50, 0, 0), (0.5, 0, 0)],
    "NI-HS": [(50, 1, 1), (50, 0, 0)],
    "NI-MS": [(100, 10, 10), (0.5, 0, 0)],
    "NI-LS": [(50, 0, 0), (500, 420.9687, 420.9687)],
}


@pytest.mark.parametrize("name", OPTIMA)
def test_each_objective_vanishes_at_its_optimum(name):
    for objective, (reach, *halves) in zip(benchmark_pair(name), OPTIMA[name], strict=True):
        size = 25 if (name, objective.name) == ("PI-LS", "Weierstrass") else 50
        assert_allclose(objective.bounds, [(-reach, reach)] * size)
        optimum = np.repeat(halves, 25)[:size].astype(float)
        assert objective.function(optimum) == pytest.approx(0, abs=1e-3)
        assert objective.function(optimum + reach / 100) > 0.1


def test_functions_away_from_their_optima():
    z, k = np.array([0.3, -1.7]), np.arange(21)[:, None]
    wave = np.cos(0.6 * np.pi)
    expected = {
        "Sphere": 2.98,
        "Rosenbrock": 100 * 1.79**2 + 0.49,
        "Ackley": 20 + np.e - 20 * np.exp(-0.2 * 1.49**0.5) - np.exp(wave),
        "Rastrigin": 22.98 - 20 * wave,
        "Griewank": 1 + 2.98 / 4000 - np.cos(0.3) * np.cos(1.7 / 2**0.5),
        "Weierstrass": (0.5**k * (np.cos(2 * np.pi * 3.0**k * (z + 0.5)) + 1)).sum(),
        "Schwefel": 837.9658 - 0.3 * np.sin(0.3**0.5) + 1.7 * np.sin(1.7**0.5),
    }
    assert {name: float(row[0](z)) for name, row in _FUNCTIONS.items()} == pytest.approx(expected)


def test_the_seed_turns_only_the_rotated_functions():
    point = np.linspace(-9, 9, 50)
    first, second = ([o.function(point) for o in benchmark_pair("PI-HS", seed=s)] for s in (0, 1))
    assert first[0] != second[0]
    assert first[1] == second[1]


def test_an_unknown_pair_is_refused():
    with pytest.raises(InputError, match="'CI-HS'"):
        benchmark_pair("CI")
