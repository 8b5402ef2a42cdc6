import itertools
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import pdist

from tasksim import InputError
from tasksim.multitask import aggregate
from tasksim.multitask._gradients import _solvers
from tasksim.multitask._gradients._aggregate import AGGREGATORS

REFERENCES = {
    "Mean": {"method": "mean"},
    "MGDA": {"method": "mgda"},
    "UPGrad": {"method": "upgrad"},
    "CAGrad": {"method": "cagrad"},
    "PCGrad": {"method": "pcgrad"},
    "NashMTL": {"method": "nash"},
    "NashMTL_default": {"method": "nash", "max_norm": 1},
}
each_method = pytest.mark.parametrize("method", AGGREGATORS)


def matrices(count=20, seed=0):
    """Gradients of unequal lengths, with fewer tasks than parameters."""
    rng = np.random.default_rng(seed)
    for tasks in rng.integers(2, 7, count):
        yield rng.normal(size=(tasks, 8)) * rng.lognormal(size=(tasks, 1))


@pytest.mark.parametrize("name", REFERENCES)
def test_matches_the_exact_reference_values(golden, name):
    cases = json.loads((golden / "multitask.json").read_text())["cases"]
    assert {"identical", "opposed", "zero_row"} <= set(cases)
    for label, case in cases.items():
        result = aggregate(case["G"], **REFERENCES[name])
        assert_allclose(result.weights @ case["G"], result.direction, atol=1e-12)
        if name not in case["exact"]:
            assert name == "PCGrad"  # its order matters beyond two tasks
        elif case["exact"][name] is None:
            assert result.stationary
            assert not result.direction.any()
        else:
            tolerance = 1e-4 if name == "CAGrad" else 1e-6
            assert_allclose(result.direction, case["exact"][name], atol=tolerance, err_msg=label)


def test_nash_solves_the_bargaining_equation_whatever_the_scales():
    for G in matrices():
        result = aggregate(G)
        assert_allclose(G @ result.direction, 1 / result.weights, rtol=1e-7)
        scales = np.geomspace(1e-10, 1e15, len(G))[:, None]
        assert_allclose(aggregate(G * scales).direction, result.direction, atol=1e-7)


@pytest.mark.parametrize("tasks", [2, 3])
def test_nash_bargains_until_the_gradients_are_all_but_opposed(tasks):
    def fan(lift):
        angles = 2 * np.pi * np.arange(tasks) / tasks
        return np.column_stack([np.cos(angles), np.sin(angles), np.full(tasks, lift)])

    narrow, closed = aggregate(fan(1e-5)), aggregate(fan(1e-7))
    assert_allclose(narrow.direction, [0, 0, np.sqrt(tasks)], atol=1e-4)
    assert not narrow.stationary
    assert closed.stationary
    assert not closed.direction.any()


@pytest.mark.parametrize("method", ["nash", "mgda", "upgrad"])
def test_harms_no_task(method):
    rng = np.random.default_rng(1)
    crowded = [rng.normal(size=(6, 3)) for _ in range(20)]
    for G in [*matrices(), *crowded]:
        assert (G @ aggregate(G, method).direction > -1e-7).all()


def test_cagrad_gives_the_worst_off_task_the_most_within_its_radius():
    for G in matrices(8):
        mean, direction = G.mean(axis=0), aggregate(G, "cagrad").direction
        limits = [
            {"type": "ineq", "fun": lambda v, G=G: G @ v[1:] - v[0]},
            {"type": "ineq", "fun": lambda v, m=mean: m @ m / 4 - (v[1:] - m) @ (v[1:] - m)},
        ]
        start = np.r_[(G @ mean).min(), mean]
        best = minimize(lambda v: -v[0], start, constraints=limits, tol=1e-10).x
        assert_allclose(direction, best[1:], atol=1e-3)


def test_pcgrad_equals_projection_in_some_order():
    G = np.array([[1.0, 0.2, 0], [-1, 1, 0.3], [-0.5, -1, 1]])

    def projected(first, order):
        g = G[first]
        for other in G[list(order)]:
            g = g - min(g @ other, 0) / (other @ other) * other
        return g

    each = [[projected(i, o) for o in itertools.permutations({0, 1, 2} - {i})] for i in range(3)]
    possible = {tuple(sum(choice).round(9)) for choice in itertools.product(*each)}
    found = {tuple(aggregate(G, "pcgrad", seed=seed).direction.round(9)) for seed in range(60)}
    assert found == possible


@pytest.mark.parametrize("method", ["nash", "mgda", "upgrad", "cagrad"])
def test_closed_forms_for_two_tasks_agree_with_the_general_solvers(method):
    for G in matrices(40):
        G = G[:2, :2]
        lengths = np.linalg.norm(G, axis=1)
        weights = getattr(_solvers, f"_{method}")(G / lengths[:, None], lengths)
        assert_allclose(aggregate(G, method).direction, weights @ G, atol=1e-6)


@pytest.mark.parametrize("method", ["nash", "mean", "mgda", "upgrad", "cagrad"])
def test_the_order_of_tasks_does_not_matter(method):
    for G in matrices(8):
        assert_allclose(
            aggregate(G[::-1], method).direction, aggregate(G, method).direction, atol=1e-6
        )


@each_method
@pytest.mark.parametrize("scale", [1e-200, 1e-10, 1e15, 1e200])
def test_survives_extreme_scales(method, scale):
    for G in matrices(4):
        expected = aggregate(G, method).direction * (1 if method == "nash" else scale)
        assert_allclose(aggregate(G * scale, method).direction, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("method", "factor"),
    [("nash", 0.6**0.5), ("mean", 1), ("mgda", 1), ("pcgrad", 3), ("cagrad", 1.5), ("upgrad", 1)],
)
def test_three_identical_gradients(method, factor):
    assert_allclose(aggregate([[1, 2]] * 3, method).direction, [factor, 2 * factor], atol=1e-7)


@pytest.mark.parametrize("method", AGGREGATORS)
def test_the_picture_of_two_gradients_keeps_the_true_angles(method):
    gradients = np.array([[-4.0, 1, 3, 0], [60, 10, 10, 20]])
    result = aggregate(gradients, method)
    tips = [(trace.x[1], trace.y[1]) for trace in result.plot().data[1:4]]
    true = [*gradients, result.direction]
    np.testing.assert_allclose(pdist(tips, "cosine"), pdist(true, "cosine"), atol=1e-9)


@pytest.mark.parametrize("gradients", [np.eye(3), np.zeros((2, 2)), [[1, 2]]])
def test_other_gradients_are_drawn_as_their_cosines(gradients):
    result = aggregate(gradients)
    np.testing.assert_array_equal(result.plot().data[0].z, result.cosines)


def test_upgrad_follows_a_third_task_past_two_opposed_ones():
    rng = np.random.default_rng(0)
    for _ in range(20):
        a, b = np.linalg.qr(rng.normal(size=(5, 2)))[0].T
        assert_allclose(aggregate([a, -3 * a, a + b], "upgrad").direction, b / 3, atol=1e-3)


@each_method
def test_degenerate_gradients_give_finite_directions(method):
    still = aggregate(np.zeros((3, 2)), method)
    assert still.stationary
    assert not still.direction.any()
    assert aggregate([[3, 4]], method).direction @ [4, -3] == pytest.approx(0)
    rng = np.random.default_rng(2)
    for _ in range(60):
        G = rng.integers(-1, 2, (rng.integers(2, 6), 2)) * 10.0 ** rng.integers(-8, 9)
        G *= 10.0 ** rng.integers(-6, 7, (len(G), 1))
        result = aggregate(G, method)
        assert np.isfinite([*result.direction, *result.weights, *result.cosines.flat]).all()


@pytest.mark.parametrize(
    ("gradients", "options", "message"),
    [
        ([1, 2], {}, "a row for each task"),
        ([[1, 2], [3]], {}, "rows of one length"),
        ([["a"]], {}, "real numbers"),
        ([[1j]], {}, "real numbers"),
        ([[1, 2], [np.nan, 0]], {}, "task 1 .* NaN"),
        ([[1]], {"method": "sum"}, "method must be one of"),
        ([[1]], {"max_norm": 0}, "max_norm must be positive"),
    ],
)
def test_refuses_bad_input(gradients, options, message):
    with pytest.raises(InputError, match=message):
        aggregate(gradients, **options)
