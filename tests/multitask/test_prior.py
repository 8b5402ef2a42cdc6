import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasksim import InputError, Task
from tasksim.multitask import kernel_gains, similarity_prior, toy_family
from tasksim.multitask._prior import _non_negative_prior, make_prior
from tests.multitask.notes import kinds
from tests.similarity.test_rule import turned


@pytest.fixture(scope="module")
def prior():
    return similarity_prior(toy_family(150))


def test_signs_and_groups_of_the_toy_family(prior):
    signs = np.outer([1, 1, -1], [1, 1, -1])
    for group in (slice(0, 3), slice(3, 6)):
        assert (prior.matrix.to_numpy()[group, group] * signs).min() > 0.3
    assert prior.groups() == [["0°", "4°", "8° flipped"], ["45°", "49°", "53° flipped"]]
    assert np.allclose(prior.similarity.abs(), (prior.directed + prior.directed.T) / 2)


def test_signs_are_worth_restoring(prior):
    train, test = toy_family(40, seed=1), toy_family(200, seed=2)
    signed, unsigned = (
        kernel_gains(train, test, structure=matrix, gamma=0.5).gain
        for matrix in (prior.matrix, prior.unsigned)
    )
    assert unsigned < 0 < signed


def test_repair_of_a_known_matrix():
    # Eigenvalues 2, 2 and −1: clipping the last leaves correlations of −1/2.
    matrix, correction = make_prior(2 * np.eye(3) - 1)
    assert matrix == pytest.approx(1.45 * np.eye(3) - 0.45)
    assert correction == pytest.approx(0.5)


@given(st.integers(2, 8), st.integers(0, 999))
def test_any_similarities_give_valid_priors(count, seed):
    upper = np.triu(np.random.default_rng(seed).choice([-1, 0, 0.4, 1], (count, count)), 1)
    similarity = upper + upper.T + np.eye(count)
    unsigned = _non_negative_prior(np.abs(similarity))
    assert unsigned.min() >= 0
    for matrix in (make_prior(similarity)[0], unsigned):
        assert np.linalg.eigvalsh(matrix)[0] > 0.05
        assert np.diag(matrix) == pytest.approx(1)


def test_one_class_task_is_like_no_other():
    first, second = toy_family(60)[:2]
    result = similarity_prior([first, Task(second.X, ["only"] * 60, "flat")])
    assert result.matrix.to_numpy() == pytest.approx(np.eye(2))
    assert ("constant task", "flat") in kinds(result.notes)
    with pytest.raises(InputError, match="at least two tasks"):
        similarity_prior([first])


def test_tasks_too_small_to_measure_are_coupled_by_their_family():
    result = similarity_prior([turned(0, 20, 500 + k, noise=1.5) for k in range(12)])
    assert (result.directed == 0).any(axis=None)
    assert (result.similarity > 0).all(axis=None)
