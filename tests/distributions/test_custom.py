"""Distributions made of functions, against values known in closed form."""

import numpy as np
import pytest

from tasksim import InputError, exact_similarity, experiments
from tasksim import distributions as d
from tasksim._base import as_note


def cube(dimension):
    return lambda n, rng: rng.uniform(-1, 1, (n, dimension))


def parity(k, dimension=4, **options):
    options = {"cell": lambda X: X[:, :k] > 0} | options
    return d.custom(cube(dimension), lambda X: (X[:, :k] > 0).sum(axis=1) % 2, **options)


def board(k):
    def box(X):
        return ((X + 1) * k / 2).astype(int)

    return d.custom(cube(2), lambda X: box(X).sum(axis=1) % 2, lambda X: box(X) @ [1, k])


def kinds(thing):
    return {as_note(note).kind for note in thing.notes}


def test_parity_in_four_dimensions():
    result = exact_similarity(parity(2), parity(3))
    assert (result.ts, result.ats, result.notes) == (pytest.approx(1), pytest.approx(1), ())
    back = result.reverse
    assert abs(back.ts - 0.5) <= back.error <= 0.005
    assert (back.ats, back.adversarial, kinds(back)) == (0, True, {"near tie"})


@pytest.mark.slow
def test_many_tied_cells_do_not_raise_ts():
    result = exact_similarity(board(64), board(32))
    assert abs(result.ts - 0.5) <= result.error <= 0.005
    assert result.ats == 0


def test_a_built_in_distribution_may_be_either_side():
    for pair in [(parity(2, 2), d.xor().rotate(30)), (d.xor().rotate(30), parity(2, 2))]:
        result = exact_similarity(*pair)
        truth = 1 - np.tan(np.radians(30)) / 2
        assert max(abs(result.ts - truth), abs(result.ats - truth)) <= result.error <= 0.005


@pytest.mark.parametrize(("share", "ats"), [(0.501, 0), (0.52, 0.52)])
def test_a_tie_is_judged_against_the_error(share, ats):
    target = d.custom(cube(1), lambda X: np.where(X[:, 0] < 2 * share - 1, "low", "high"))
    result = exact_similarity(target, d.custom(cube(1), lambda X: np.zeros(len(X))))
    assert result.ats == pytest.approx(ats, abs=0.005)
    assert ("near tie" in kinds(result)) == (ats == 0)


def test_without_cell_each_class_is_one_cell():
    quads = d.custom(cube(2), lambda X: (X > 0) @ [1, 2])
    assert exact_similarity(quads, parity(2, 2)).ts == pytest.approx(1)
    assert exact_similarity(quads, parity(2, 2, cell=None)).ts == pytest.approx(0.5, abs=0.005)


def test_samples_follow_the_functions_and_the_seed():
    made = parity(2, name="mine")
    task = made.sample(2000, seed=3)
    assert (task.name, made.dimension, made.n_cells, made.classes.tolist()) == (
        "mine",
        4,
        4,
        [0, 1],
    )
    np.testing.assert_array_equal(task.X, np.random.default_rng(3).uniform(-1, 1, (2000, 4)))
    np.testing.assert_array_equal(task.y, task.X[:, 0] * task.X[:, 1] < 0)
    noisy = made.with_label_noise(0.2).sample(2000, seed=3)
    assert np.mean(noisy.y != task.y) == pytest.approx(0.2, abs=0.03)


def test_figure_1_takes_them():
    figure = experiments.figure1([parity(2), parity(3)], rows=50)
    np.testing.assert_allclose(figure.ts, [[1, 1], [0.5, 1]], atol=0.005)
    assert 0 < figure.error.to_numpy().max() <= 0.005


def test_doubtful_functions_get_notes():
    rng = np.random.default_rng(0)
    unseeded = d.custom(lambda n, _: rng.normal(size=(n, 2)), lambda X: X[:, 0] > 0)
    assert kinds(unseeded) == {"inputs not seeded"}
    assert kinds(parity(2, cell=lambda X: X[:, 0] > 0)) == {"mixed cells"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"inputs": lambda n, rng: rng.normal(size=n)}, r"inputs.*dimension\); got shape \(\d+,\)"),
        ({"inputs": lambda n, rng: rng.normal(size=(2, n))}, r"inputs.*got shape \(2, \d+\)"),
        ({"inputs": lambda n, rng: np.full((n, 2), np.nan)}, "inputs.*got NaN"),
        ({"label": lambda X: X > 0}, r"label.*shape \(\d+,\).*got shape \(\d+, 2\)"),
        ({"label": lambda X: X[:, 0]}, "label.*values that rows share"),
        ({"label": lambda X: X[:, 0] > X[:, 0].max() - 0.5 * len(X) / 20_000}, "each row alone"),
        ({"cell": lambda X: 1}, r"cell.*got shape \(\)"),
        ({"cell": [0, 1]}, "cell must be a function"),
    ],
)
def test_a_faulty_function_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        d.custom(**{"inputs": cube(2), "label": lambda X: X[:, 0] > 0} | changes)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda made: exact_similarity(d.xor(), made), "expected 2.*got 4"),
        (lambda made: experiments.sweep_rules(made, d.xor(), ["tree"]), "expected 4.*got 2"),
        (lambda made: made.rotate(30), "made of functions"),
        (lambda made: made.cells(), "made of functions"),
        (lambda made: made.to_json(), "made of functions"),
        (lambda made: made.with_label_noise(0.5), "below 0.5"),
    ],
)
def test_what_it_cannot_do_is_refused(use, message):
    with pytest.raises(InputError, match=message):
        use(parity(2))
