import io

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from benchmarks.bayesian import branin, warm_regret
from tasksim import InputError
from tasksim.multitask import BayesianOptimiser, Integer, KernelRegressor, Real
from tasksim.multitask._bayes._acquisition import information_gains, log_expected_improvement
from tasksim.multitask._bayes._surrogate import GaussianProcess, HyperparameterPosterior

LINE = {"x": (0, 1)}


def bowl(task, parameters):
    return (parameters["x"] - 0.3) ** 2


def observations():
    generator = np.random.default_rng(0)
    return generator.random((12, 2)), np.repeat([0, 1, 2], [6, 4, 2]), generator.normal(size=12)


def with_source(function, **options):
    optimiser = BayesianOptimiser(LINE, ["new", "old"], **options)
    for x in np.linspace(0, 1, 15):
        optimiser.tell({"x": x}, function(x), task="old")
    return optimiser


def test_gradient_matches_finite_differences():
    posterior = HyperparameterPosterior(*observations(), 0.5 + 0.5 * np.eye(3), False, 0.1)
    vector = posterior.centre + np.random.default_rng(1).normal(0, 0.3, len(posterior.centre))
    numerical = optimize.approx_fprime(vector, lambda v: posterior(v)[0], 1e-6)
    assert posterior(vector)[1] == pytest.approx(numerical, rel=1e-3, abs=1e-3)


def test_posterior_mean_is_the_kernel_predictor():
    X, tasks, y = observations()
    A = np.array([[1, 0.5, -0.3], [0.5, 1, 0], [-0.3, 0, 1]])
    process = GaussianProcess(
        X, tasks, y, np.full(2, 0.5), A, 0.1 * np.bincount(tasks), np.zeros((3, 2)), 0
    )
    ridge = KernelRegressor(
        A, kernel="matern", gamma=2, regularisation=0.1, standardise=False, fit_intercept=False
    ).fit(X, y, task=tasks)
    assert process.predict(X / 2, np.eye(3)[1])[0] == pytest.approx(ridge.predict(X / 2, task=1))


def test_variance_of_a_mixture_follows_from_the_joint():
    process = HyperparameterPosterior(*observations(), 0.5 + 0.5 * np.eye(3), False, 0.1).process()
    point, weights = np.array([[0.2, 0.7]]), np.array([0.5, 0.3, 0.2])
    mean, covariance = process.joint(point.repeat(3, axis=0), np.arange(3))
    expected = [weights @ mean, weights @ covariance @ weights]
    assert np.ravel(process.predict(point, weights)) == pytest.approx(expected)


def test_expected_improvement():
    z = np.array([-5, -1, 0, 2, 50.0])
    expected = 2 * (z * stats.norm.cdf(z) + stats.norm.pdf(z))
    assert np.exp(log_expected_improvement(-2 * z, np.full(5, 4), 0)) == pytest.approx(expected)
    assert np.all(
        np.diff(log_expected_improvement(np.array([50, 1e3, 1e5, 1e6]), np.ones(4), 0)) < 0
    )


def test_information_grows_with_correlation():
    gains = []
    for rho in (0.0, 0.7, 0.999):
        A, X = np.array([[1, rho], [rho, 1]]), np.array([[0.0]])
        process = GaussianProcess(
            X, np.array([0]), X[0], np.array([0.3]), A, np.full(2, 1e-4), np.zeros((2, 1))
        )
        gains.append(information_gains(process, np.linspace(0, 1, 8)[:, None], 0, 1, 0).max())
    assert gains[0] == pytest.approx(0, abs=1e-9)
    assert 0.02 < gains[1] < gains[2]


def test_shifted_source_helps_and_noise_changes_nothing():
    alone = warm_regret(None, 1)
    assert warm_regret(lambda x, y, _: branin(x, y, 0.1), 1) < alone / 2
    assert warm_regret(lambda x, y, generator: generator.normal(), 1) == pytest.approx(alone)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_opposed_source(nonnegative):
    optimiser = with_source(lambda x: -1000 * np.sin(7 * x), nonnegative=nonnegative, drift=0)
    for x in np.linspace(0.05, 0.95, 14):
        optimiser.tell({"x": x}, np.sin(7 * x))
    learned = optimiser.task_matrix.loc["new", "old"]
    assert learned >= 0 if nonnegative else learned < -0.9


def test_integer_and_logarithmic_parameters_maximised():
    space = {"depth": Integer(1, 9), "rate": Real(1e-6, 1, log=True)}
    optimiser = BayesianOptimiser(space, maximise=True)
    best = optimiser.run(
        lambda _, p: -((p["depth"] - 4) ** 2) - (np.log10(p["rate"]) + 4) ** 2, 16
    ).best
    assert type(best.parameters["depth"]) is int
    assert best.parameters == {"depth": 4, "rate": pytest.approx(1e-4, rel=0.5)}
    assert optimiser.predict(best.parameters)["mean"][0] == pytest.approx(best.value, abs=0.1)


def test_small_integer_space_is_exhausted_before_any_repeat():
    optimiser = BayesianOptimiser({"k": Integer(1, 5, log=True)}).run(lambda _, p: p["k"], 6)
    assert sorted(optimiser.history["k"][:5]) == [1, 2, 3, 4, 5]


def test_average_finds_the_compromise():
    optimiser = BayesianOptimiser(LINE, [0.2, 0.4, 0.9], mode="average")
    best = optimiser.run(lambda centre, p: (p["x"] - centre) ** 2, 16).best
    assert best.parameters["x"] == pytest.approx(0.5, abs=0.06)
    assert best.value == pytest.approx(0.26 / 3, abs=0.02)


def test_cost_aware_spends_on_the_cheap_task():
    optimiser = BayesianOptimiser(
        LINE, ["dear", "cheap"], mode="cost_aware", costs={"cheap": 1, "dear": 20}
    )
    optimiser.run(lambda task, p: np.sin(9 * p["x"]) + p["x"] + (task == "cheap"), 12)
    assert (optimiser.history["task"] == "cheap").sum() > 5
    assert optimiser.best.parameters["x"] == pytest.approx(0.511, abs=0.03)


def test_failures_lose_nothing_and_are_avoided():
    def fragile(task, parameters):
        if parameters["x"] > 0.6:
            raise MemoryError("too large")
        return np.nan if parameters["x"] < 0.1 else bowl(task, parameters)

    optimiser = BayesianOptimiser(LINE).run(fragile, 12)
    history = optimiser.history
    assert len(history) == history["x"].nunique() == 12
    assert "MemoryError: too large" in set(history["error"])
    assert 1 <= history["value"].isna().sum() <= 5
    assert optimiser.best.parameters["x"] == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("mode", ["warm_start", "average", "cost_aware"])
def test_task_that_always_fails_or_is_flat(mode):
    optimiser = BayesianOptimiser(LINE, ["a", "b"], mode=mode, costs=[1, 0.1])
    assert optimiser.run(lambda task, _: 1.0 if task == "a" else None, 10).best.value == 1
    assert (optimiser.history["task"] == "a").sum() >= 4
    with pytest.raises(InputError, match="last failure: ZeroDivisionError"):
        _ = (
            BayesianOptimiser(LINE, ["a", "b"], mode=mode, costs=[1, 0.1])
            .run(lambda *_: 1 / 0, 9)
            .best
        )


def test_interrupted_run_resumes_from_its_history():
    def interrupted(task, parameters):
        if len(optimiser.history) == 4:
            raise KeyboardInterrupt
        return None if len(optimiser.history) == 1 else bowl(task, parameters)

    optimiser, resumed = BayesianOptimiser(LINE), BayesianOptimiser(LINE)
    with pytest.raises(KeyboardInterrupt):
        optimiser.run(interrupted, 9)
    resumed.tell_history(pd.read_csv(io.StringIO(optimiser.history.to_csv())))
    pd.testing.assert_frame_equal(resumed.history, optimiser.history)
    assert resumed.ask() == optimiser.ask()


def test_the_picture_and_dictionary_follow_the_best_so_far():
    optimiser = BayesianOptimiser(LINE, ["new", "old"], maximise=True)
    assert optimiser.to_dict()["best"] is None
    assert len(optimiser.plot().data[0].y) == 0
    for x, value in [(0.1, 2), (0.2, None), (0.3, 5), (0.4, 3)]:
        optimiser.tell({"x": x}, value)
    assert list(optimiser.plot().data[0].y) == [2, 2, 5, 5]
    assert optimiser.to_dict()["best"] == {"parameters": {"x": 0.3}, "value": 5, "measured": True}


def test_trials_asked_for_together_differ():
    for optimiser in (BayesianOptimiser(LINE), with_source(np.sin)):
        assert len({optimiser.ask().parameters["x"] for _ in range(5)}) == 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Real(1, 1), "below"),
        (lambda: Real(0, 1, log=True), "above 0"),
        (lambda: Integer(0.5, 3), "whole"),
        (lambda: BayesianOptimiser({}), "space"),
        (lambda: BayesianOptimiser({"value": (0, 1)}), "cannot be called"),
        (lambda: BayesianOptimiser(LINE, "abc"), "list of distinct names"),
        (lambda: BayesianOptimiser(LINE, mode="cost_aware"), "needs costs"),
        (lambda: BayesianOptimiser(LINE, [1, 2], costs=[1, 0]), "cost"),
        (lambda: BayesianOptimiser(LINE, [1, 2], prior=[[1, 2], [2, 1]]), "PSD"),
        (lambda: BayesianOptimiser(LINE).tell({"x": 0.5}, 1, task="other"), "unknown"),
        (lambda: BayesianOptimiser(LINE).tell({"x": 2}, 1), "at most 1"),
        (lambda: BayesianOptimiser(LINE).tell({"y": 0.5}, 1), "exactly x"),
        (lambda: BayesianOptimiser(LINE).tell({"x": 0.5}, [1, 2]), "one number"),
        (lambda: BayesianOptimiser(LINE).predict({"x": 0.5}), "before an evaluation"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
