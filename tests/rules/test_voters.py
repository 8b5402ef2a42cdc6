import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import check_grad

from tasksim import rules
from tasksim.rules._voters import CellVoter, NeighbourVoter, majority_by_task


def test_votes_are_averaged_over_partitions_and_empty_cells_abstain():
    cells = np.array([[0, 10], [0, 11], [0, 11], [1, 11]])
    voter = CellVoter(cells, np.array([0, 0, 1, 1]), 2)
    shares = voter.vote(np.array([[0, 10], [1, 99], [7, 99]]))
    np.testing.assert_allclose(shares, [[5 / 6, 1 / 6], [0, 1], [0.5, 0.5]])


def test_neighbours_vote_their_shares():
    near = NeighbourVoter(np.array([[0.0], [0], [0], [1]]), np.array([1, 0, 0, 0]), 2, k=3)
    np.testing.assert_allclose(near.vote(np.zeros((1, 1))), [[2 / 3, 1 / 3]])


@given(st.integers(0, 10_000))
def test_counting_all_tasks_at_once_equals_voting_task_by_task(seed):
    cells, codes = np.random.default_rng(seed).integers(4, size=(2, 40))
    expected = [
        CellVoter(cells[rows, None], codes[rows], 4).decide(cells[rows, None])
        for rows in (slice(0, 15), slice(15, 40))
    ]
    together = majority_by_task(cells, 4, codes, np.array([0, 15, 40]))
    np.testing.assert_array_equal(together, np.concatenate(expected))


def test_the_network_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    X, codes = rng.normal(size=(30, 2)), rng.integers(3, size=30)
    network = rules.Network(width=3).fit(X, codes)
    value, gradient = (lambda w, i=i: network._loss(w, X, codes)[i] for i in range(2))
    assert check_grad(value, gradient, rng.normal(size=21)) < 1e-5
