import numpy as np
import pytest
from scipy import stats

from tasksim.multitask import toy_family
from tasksim.multitask._gains import gain_interval, hold_out, measure_gains


def test_tasks_count_equally_and_each_has_a_paired_t_interval():
    test = [toy_family(20, seed=1)[0], toy_family(400, seed=2)[1]]
    alone = [np.arange(20) < 10, np.arange(400) < 300]
    together = [np.arange(20) < 16, np.arange(400) < 260]
    gains = measure_gains(hold_out(toy_family()[:2], test, 0, one_class=True), alone, together)
    # The changed rows' squared deviations, n p (1 − p), and one for the imagined row.
    variances = np.array([(4.2 + 1) / (20 * 19), (36 + 1) / (400 * 399)])
    expected = stats.t.interval(0.95, [19, 399], [0.3, -0.1], np.sqrt(variances))
    np.testing.assert_allclose(gains["table"][["gain_low", "gain_high"]].T, expected)
    freedom = variances.sum() ** 2 / (variances**2 / [19, 399]).sum()
    assert gains["gain"] == pytest.approx(0.1)
    assert (gains["gain_low"], gains["gain_high"]) == pytest.approx(
        stats.t.interval(0.95, freedom, 0.1, np.sqrt(variances.sum()) / 2)
    )


def test_one_test_row_leaves_every_possible_gain_open():
    assert gain_interval([np.ones(1)] * 2, [np.array([0]), np.array([1])], "class") == (-1, 1)


@pytest.mark.parametrize("tasks", [1, 2])
def test_a_group_is_one_draw_within_and_between_tasks(tasks):
    people = np.repeat(np.arange(40), 4)
    changes = (people < 10).astype(float)
    expected = stats.t.interval(0.95, 39, 0.25, np.sqrt((7.5 + 1) / (40 * 39)))
    assert gain_interval([changes] * tasks, [people] * tasks, "class") == pytest.approx(expected)
