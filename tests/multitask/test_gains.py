import numpy as np
import pytest
from scipy import stats

from tasksim import Task
from tasksim.multitask import kernel_gains, network_gains, select_features
from tasksim.multitask._gains import gain_interval, hold_out, measure_gains


def cycling(rows, name, seed, **options):
    return Task(
        np.random.default_rng(seed).normal(size=(rows, 2)), np.arange(rows) % 2, name, **options
    )


def held_out(test):
    return hold_out([cycling(40, task.name, 9) for task in test], test, 0, one_class=True)


def test_tasks_count_equally_and_each_has_a_paired_t_interval():
    test = [cycling(20, "a", 1), cycling(400, "b", 2)]
    alone = [np.arange(20) < 10, np.arange(400) < 300]
    together = [np.arange(20) < 16, np.arange(400) < 260]
    gains = measure_gains(held_out(test), alone, together)
    # The changed rows' squared deviations, n p (1 − p), and one for the imagined row; doubled.
    variances = 2 * np.array([(4.2 + 1) / (20 * 19), (36 + 1) / (400 * 399)])
    expected = stats.t.interval(0.95, [19, 399], [0.3, -0.1], np.sqrt(variances))
    np.testing.assert_allclose(gains["table"][["gain_low", "gain_high"]].T, expected)
    freedom = variances.sum() ** 2 / (variances**2 / [19, 399]).sum()
    assert gains["gain"] == pytest.approx(0.1)
    assert (gains["gain_low"], gains["gain_high"]) == pytest.approx(
        stats.t.interval(0.95, freedom, 0.1, np.sqrt(variances.sum()) / 2)
    )


def test_one_tasks_lucky_search_is_no_verdict():
    held = held_out([cycling(400, name, seed) for seed, name in enumerate("abcd")])
    alone = [np.arange(400) < 300] * 4
    gains = measure_gains(held, alone, [np.arange(400) < 380, *alone[1:]], searched=True)
    expected = stats.ttest_1samp([0.2, 0, 0, 0], 0).confidence_interval()
    assert (gains["gain_low"], gains["gain_high"]) == pytest.approx(tuple(expected))


def test_one_test_row_leaves_every_possible_gain_open():
    held = held_out([cycling(4, name, seed).take([0]) for seed, name in enumerate("ab")])
    assert gain_interval(held, {0: np.ones(1), 1: np.ones(1)}) == (-1, 1)


@pytest.mark.parametrize("tasks", [1, 2])
def test_a_group_is_one_draw_within_and_between_tasks(tasks):
    people = np.repeat(np.arange(40), 4)
    held = held_out([cycling(160, name, seed, groups=people) for seed, name in enumerate("ab")])
    changes = dict.fromkeys(range(tasks), (people < 10).astype(float))
    expected = stats.t.interval(0.95, 39, 0.25, np.sqrt(2 * (7.5 + 1) / (40 * 39)))
    assert gain_interval(held, changes) == pytest.approx(expected)


@pytest.mark.parametrize("method", [kernel_gains, network_gains, select_features])
def test_a_rare_class_is_scored_and_decided_for_balanced_accuracy(method):
    # One row in ten is shifted by 1.5, so the best balanced accuracy is Φ(0.75) = 0.77. The
    # rule that is best for plain accuracy reaches 0.61.
    def tasks(rows, seed):
        y = np.arange(rows) % 10 == 0
        noise = np.random.default_rng(seed).normal(size=(2, rows, 1))
        return [Task(x + 1.5 * y[:, None], y, name) for x, name in zip(noise, "ab", strict=True)]

    result = method(tasks(200, 0), test=tasks(1000, 1))
    assert (result.score_name, result.guessing) == ("balanced accuracy", pytest.approx(0.5))
    assert result.table["together"].mean() == pytest.approx(stats.norm.cdf(0.75), abs=0.07)
