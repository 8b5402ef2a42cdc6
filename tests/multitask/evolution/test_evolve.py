import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tasksim import InputError
from tasksim.multitask import Objective, benchmark_pair, evolve
from tasksim.multitask._evolution._evolve import EVOLUTION_METHODS
from tests.multitask.notes import kinds


def bowl(centre, dimensions=5, name="bowl", reach=1):
    return Objective(
        lambda X: ((X - centre) ** 2).sum(axis=1),
        [(-reach, reach)] * dimensions,
        name,
        vectorised=True,
    )


@pytest.mark.parametrize("method", EVOLUTION_METHODS)
def test_spends_the_exact_budget_inside_each_objectives_own_bounds(method):
    boxes, seen = [[(2, 9)] * 3, [(-4, -1), (7, 7)], [(0, 1e-3)]], [[], [], []]

    def watched(points):
        return lambda x: points.append(x.copy()) or x.sum()

    objectives = [Objective(watched(points), box) for points, box in zip(seen, boxes, strict=True)]
    result = evolve(objectives, method, evaluations=1501, population=7, baseline=False)
    assert sum(map(len, seen)) == result.history.index[-1] == 1501
    assert (result.history.diff().dropna() <= 0).all().all()
    for points, box, (name, best) in zip(seen, boxes, result.solutions.items(), strict=True):
        low, high = np.transpose(box)
        assert ((low <= points) & (points <= high)).all()
        assert best.sum() == result.table.cost[name] == np.sum(points, axis=1).min()
        assert_allclose(best, low, atol=0.1)


def test_the_baseline_is_the_single_task_search_at_equal_evaluations():
    objectives, calls = [bowl(0.5), bowl(0.4)], []
    result = evolve(objectives, evaluations=600, seed=3, progress=lambda *call: calls.append(call))
    alone = evolve(objectives, "alone", evaluations=600, seed=3)
    assert result.alone.history.equals(alone.history)
    assert result.history.iloc[0].equals(alone.history.iloc[0])
    assert result.table.cost_alone.tolist() == alone.table.cost.tolist()
    assert_allclose(alone.transfer_rates, np.eye(2))
    assert calls[-1] == (1200, 1200)
    assert calls == sorted(calls)
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert stored["alone"]["costs"] == alone.table.cost.tolist()


def test_learns_which_objectives_are_alike():
    objectives = [bowl(0.5, 10, "a"), bowl(50, 8, "b", reach=100), bowl(-0.5, 10, "c")]
    rates = evolve(objectives, evaluations=6000, baseline=False).transfer_rates
    assert rates.loc["a", "b"] > 0.25
    assert rates.loc["c", ["a", "b"]].max() < 0.05


def test_mfea2_escapes_the_collapse_of_mfea():
    def ackley(method):
        result = evolve(benchmark_pair("PI-LS"), method, evaluations=30_000, baseline=False)
        return result.table.cost["Ackley"]

    assert ackley("mfea2") < 10 < 19 < ackley("mfea")


def test_migration_hands_over_an_optimum_that_crossover_cannot():
    needle = Objective(lambda x: float(abs(x - 0.9).max() > 0.08), [(-1, 1)] * 8, "needle")
    found = [
        evolve([bowl(0.9, 8), needle], evaluations=4000, safeguards=on, baseline=False)
        for on in (True, False)
    ]
    assert [result.table.cost["needle"] for result in found] == [0, 1]


def test_similarity_sets_the_rates_and_need_be_neither_positive_nor_psd():
    names = ["a", "b", "c"]
    similarity = pd.DataFrame([[1, -0.9, 0.9], [-0.9, 1, 0], [0.9, 0, 1]], names, names)
    assert np.linalg.eigvalsh(similarity)[0] < 0
    objectives = [bowl(-0.7, name="c"), bowl(0.7, name="b"), bowl(0, name="a")]
    expected = similarity.abs().loc[::-1, ::-1].to_numpy()
    options = {"prior": similarity, "evaluations": 3000, "population": 20, "baseline": False}
    learned = evolve(objectives, **options).rate_history
    assert_allclose(learned[1], expected)
    assert learned[-1, 0, 2] < 0.05
    fixed = evolve(objectives, "mfea", rate=0.5, **options).transfer_rates
    assert_allclose(fixed, (expected + np.eye(3)) / 2)
    explicit = evolve(objectives, "explicit", **options).transfer_rates
    assert explicit.loc["b", "c"] == 0 < explicit.loc["b", "a"]


def test_the_prior_scales_the_transfer_rate():
    objectives, matrix = [bowl(0.5), bowl(0.4)], [[1, 0.5], [0.5, 1]]
    result = evolve(objectives, "mfea", evaluations=200, rate=0.4, prior=matrix)
    assert result.transfer_rates.iloc[0, 1] == pytest.approx(0.2)


def test_negative_costs_are_not_drawn_on_a_log_scale():
    result = evolve([bowl(0), Objective(sum, [(-2, -1)], "slope")], evaluations=200)
    assert [result.plot(task=name).layout.yaxis.type for name in result.solutions] == ["log", None]
    with pytest.raises(InputError, match="task must be one of 'bowl', 'slope'"):
        result.plot(task="other")


def test_failed_evaluations_rank_last_and_are_counted():
    patchy = Objective(
        lambda x: x[0] if x[0] > 0.5 else [None, np.nan, -np.inf][int(5 * x[0])], [(0, 1)], "patchy"
    )
    result = evolve([patchy, bowl(0)], evaluations=2000)
    assert result.table.cost["patchy"] == pytest.approx(0.5, abs=0.01)
    assert kinds(result.notes)[0] == ("failures", "patchy")
    with pytest.raises(InputError, match="broken: every evaluation failed"):
        evolve([Objective(lambda x: np.nan, [(0, 1)], "broken"), bowl(0)], evaluations=200)


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ((0, 1), "pair for each dimension"),
        ([(1, 0)], "lower first"),
        ([(0, np.inf)], "finite"),
        ("a", "pair"),
    ],
)
def test_refuses_bad_bounds(bounds, message):
    with pytest.raises(InputError, match=message):
        Objective(sum, bounds)


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (None, {}, "at least two"),
        (sum, {}, "Expected an Objective"),
        (Objective(np.sum, [(0, 1)] * 2, vectorised=True), {}, "one number for each row"),
        (Objective(np.abs, [(0, 1)] * 2), {}, "must return one number"),
        (bowl(0), {"evaluations": 199}, "two generations: 200"),
        (bowl(0), {"prior": np.eye(3)}, "each of the 2 tasks"),
        (bowl(0), {"prior": np.full((2, 2), 2)}, "from -1 to 1"),
        (bowl(0), {"prior": pd.DataFrame(np.eye(2))}, "no entry for the task 'bowl'"),
    ],
)
def test_refuses_bad_input(second, options, message):
    with pytest.raises(InputError, match=message):
        evolve([bowl(0)] + [second] * (second is not None), **options)
