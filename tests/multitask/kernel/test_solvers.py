"""The mathematics: reference values, the barrier method, and the agreement of the solvers."""

import json
from itertools import pairwise

import numpy as np
import pytest
from scipy import linalg, optimize
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge

from tasksim.multitask import KernelRegressor
from tasksim.multitask._kernel._barrier import NearPrior, Schatten, Trace, barriers_down_to, descend
from tasksim.multitask._kernel._least_squares import DualProblem, Kernel, Moments, PrimalProblem

PLAIN = {"regularisation": 0.1, "gamma": 1.0, "standardise": False, "fit_intercept": False}
PENALTIES = {
    "trace": Trace(),
    "nuclear": Schatten(0.1, 1),
    "frobenius": Schatten(0.1, 2),
    "prior": NearPrior(0.1, 0.5 + 0.5 * np.eye(3)),
}


@pytest.fixture(scope="module")
def reference(golden):
    values = json.loads((golden / "multitask.json").read_text())["rkhs"]
    values |= {name: np.array(values[name]) for name in ("x", "task", "y", "A")}
    values["X"] = values["x"][:, None]
    values["K"] = np.exp(-((values["X"] - values["x"]) ** 2))
    return values


def dual(reference):
    return DualProblem(reference["K"], reference["task"], reference["y"][:, None], 3)


def unequal_tasks(sizes=(30, 12, 5, 1), seed=0):
    generator = np.random.default_rng(seed)
    task = generator.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = generator.normal(size=(len(task), 5))
    return X, np.sin(X[:, 0]) + task * X[:, 1] + generator.normal(0, 0.1, len(task)), task


@pytest.mark.parametrize("rank", [None, 7])
def test_known_matrix_matches_reference(reference, rank):
    model = KernelRegressor(reference["A"], rank=rank, **PLAIN)
    model.fit(reference["X"], reference["y"], task=reference["task"])
    predictions = np.transpose([model.predict(reference["X"], task=task) for task in range(3)])
    assert predictions == pytest.approx(np.array(reference["known_A_predictions"]), abs=1e-5)


@pytest.mark.parametrize("rank", [None, 7])
@pytest.mark.parametrize("case", [0, 1])
def test_learned_matrix_matches_reference(reference, case, rank):
    expected = reference["learned"][case]
    model = KernelRegressor(
        penalty="schatten",
        power=expected["p"],
        penalty_weight=expected["gamma"],
        barrier=expected["delta"],
        tol=1e-14,
        rank=rank,
        **PLAIN,
    ).fit(reference["X"], reference["y"], task=reference["task"])
    assert model.task_matrix_ == pytest.approx(np.array(expected["A"]), abs=1e-5)
    assert model.objective_[-1] == pytest.approx(expected["objective_S"], abs=1e-8)


@pytest.mark.parametrize("rank", [None, 10])
@pytest.mark.parametrize("penalty", ["trace", "schatten", "prior", "auto"])
def test_objective_never_rises(penalty, rank):
    X, y, task = unequal_tasks()
    model = KernelRegressor(
        penalty=penalty, prior=0.3 + 0.7 * np.eye(4), regularisation=0.02, gamma=0.1, rank=rank
    ).fit(X, y, task=task)
    assert len(model.objective_) > 5
    assert np.diff(model.objective_).max() <= 1e-10


@pytest.mark.parametrize("name", PENALTIES)
def test_random_starts_agree(reference, name):
    factors = np.random.default_rng(0).normal(size=(3, 3, 3))
    ends = [
        descend(dual(reference), 0.1, PENALTIES[name], L @ L.T, [0.05], tol=1e-13, max_iter=999).A
        for L in factors
    ]
    assert np.ptp(ends, axis=0).max() < 1e-4


@pytest.mark.parametrize("name", PENALTIES)
def test_matrix_step_is_a_minimum(name):
    generator, penalty = np.random.default_rng(1), PENALTIES[name]
    M = np.cov(generator.normal(size=(3, 6)))
    best = penalty.minimise(M, 0.3)

    def value(A):
        return 0.3 * np.trace(np.linalg.solve(A, M)) + penalty.value(A)

    for step in generator.normal(0, 1e-3, (20, 3, 3)):
        other = best + step + step.T
        assert value(other * 3 / np.trace(other) if name == "trace" else other) > value(best)


def test_barrier_problem_approaches_the_convex_and_the_original_problem(reference):
    K, task, y = reference["K"], reference["task"], reference["y"]
    rows, share, strength, weight = np.arange(7), 1 / np.bincount(task)[task], 0.1, 0.1

    def loss(predictions):
        return share @ (predictions[rows, task] - y) ** 2

    # With F = γ tr A, problem R is nuclear-norm regularisation: solve it by proximal steps.
    values, vectors = np.linalg.eigh(K)
    features, W = vectors * np.sqrt(np.maximum(values, 0)), np.zeros((7, 3))
    nuclear = 2 * np.sqrt(strength * weight)
    for _ in range(1500):
        slope = 2 * share * ((features @ W)[rows, task] - y)
        U, singular, V = np.linalg.svd(
            W - 0.3 * features.T @ (np.eye(3)[task] * slope[:, None]), False
        )
        singular = np.maximum(singular - 0.3 * nuclear, 0)
        W = U * singular @ V
    convex = loss(features @ W) + nuclear * singular.sum()

    def original(vector):
        C, L = vector[:21].reshape(7, 3), vector[21:].reshape(3, 3)
        A = L @ L.T
        return loss(K @ C @ A) + strength * np.trace(K @ C @ A @ C.T) + weight * np.trace(A)

    start = np.random.default_rng(0).normal(size=30)
    assert optimize.minimize(original, start).fun == pytest.approx(convex, abs=1e-5)

    gaps, distances = [], []
    for last in (1, 0.1, 0.01, 1e-4):
        barriers, penalty = barriers_down_to(last), Schatten(weight, 1)
        end = descend(
            dual(reference), strength, penalty, np.eye(3), barriers, tol=1e-10, max_iter=999
        )
        gaps.append(end.objective[-1] - convex)
        distances.append(np.abs(K @ end.solution.weights[:, :, 0].T - features @ W).max())
    assert all(
        later < earlier for series in (gaps, distances) for earlier, later in pairwise(series)
    )
    assert 0 <= gaps[-1] < 1e-4
    assert distances[-1] < 1e-3


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_identity_is_separate_kernel_ridge(kernel):
    X, y, task = unequal_tasks()
    model = KernelRegressor("independent", kernel=kernel, **PLAIN).fit(X, y, task=task)
    for each in range(4):
        own = task == each
        alone = KernelRidge(alpha=0.1 * own.sum(), kernel=kernel, gamma=1.0).fit(X[own], y[own])
        assert model.predict(X, task=each) == pytest.approx(alone.predict(X), abs=1e-6)


def test_pooled_is_one_ridge_with_tasks_weighted_equally():
    X, y, task = unequal_tasks()
    model = KernelRegressor("pooled", **PLAIN).fit(X, y, task=task)
    pooled = KernelRidge(alpha=0.1, kernel="rbf", gamma=1.0)
    pooled.fit(X, y, sample_weight=1 / np.bincount(task)[task])
    assert model.predict(X, task=3) == pytest.approx(pooled.predict(X))


def test_known_structures_have_the_stated_inverses():
    X, y, task = unequal_tasks()
    eye, mean = np.eye(4), np.full((4, 4), 0.25)
    within = linalg.block_diag(np.full((3, 3), 1 / 3), 1)
    graph = np.array([[0, 1, -2, 0], [1, 0, 0, 0], [-2, 0, 0, 3], [0, 0, 3, 0]])
    cases = [
        ({"structure": "mean", "coupling": 3}, eye + 3 * (eye - mean)),
        (
            {"structure": "graph", "graph": graph, "coupling": 2},
            eye + 2 * (np.diag([3, 1, 5, 3]) - graph),
        ),
        (
            {"structure": "clustered", "clusters": dict(enumerate("aaab")), "coupling": (1, 2, 5)},
            mean + 2 * (within - mean) + 5 * (eye - within),
        ),
    ]
    for options, inverse in cases:
        model = KernelRegressor(**options, **PLAIN).fit(X, y, task=task)
        assert model.task_matrix_ @ inverse == pytest.approx(eye)


def test_shared_inputs_match_the_closed_form():
    generator = np.random.default_rng(0)
    F, Y, A = generator.normal(size=(9, 4)), generator.normal(size=(9, 3)), 0.4 + np.eye(3)
    (s, U), (a, Z) = np.linalg.eigh(F @ F.T), np.linalg.eigh(A)
    C = U @ (U.T @ Y @ Z / (np.outer(s, a) + 0.1 * 9)) @ Z.T
    moments = Moments(np.array([F.T @ F] * 3), (Y.T @ F)[:, :, None], (Y**2).sum(0), np.full(3, 9))
    weights = PrimalProblem(moments, 0.5).solve(A, 0.1).weights  # one step, however loose
    assert pytest.approx(F @ F.T @ C @ A) == F @ weights[:, :, 0].T


def test_matern_matches_scikit_learn():
    X = unequal_tasks()[0]
    assert Kernel("matern", 0.125, 0)(X, X) == pytest.approx(Matern(2, nu=2.5)(X), abs=1e-6)


def test_many_rows_take_the_low_rank_path():
    generator = np.random.default_rng(0)
    X, task = generator.uniform(-1, 1, (9000, 1)), generator.integers(3, size=9000)
    truth = np.sin(4 * X[:, 0]) * (task - 1)
    model = KernelRegressor(gamma=1.0).fit(X, truth + generator.normal(0, 0.3, 9000), task=task)
    assert model.rank_ == 500
    assert np.std(model.predict(X, task=task) - truth) < 0.03
