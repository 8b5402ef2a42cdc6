import numpy as np
import pytest
from scipy import stats

from tasksim.multitask import toy_family
from tasksim.multitask._gains import measure_gains


def test_tasks_count_equally_and_each_has_a_paired_t_interval():
    alone = [np.arange(20) < 10, np.arange(400) < 300]
    together = [np.arange(20) < 16, np.arange(400) < 260]
    table, gain, low, high = measure_gains(toy_family()[:2], alone, together)
    # The changed rows' squared deviations, n p (1 − p), and one for the imagined row.
    variances = np.array([(4.2 + 1) / (20 * 19), (36 + 1) / (400 * 399)])
    expected = stats.t.interval(0.95, [19, 399], [0.3, -0.1], np.sqrt(variances))
    np.testing.assert_allclose(table[["gain_low", "gain_high"]].T, expected)
    freedom = variances.sum() ** 2 / (variances**2 / [19, 399]).sum()
    assert gain == pytest.approx(0.1)
    assert (low, high) == pytest.approx(
        stats.t.interval(0.95, freedom, 0.1, np.sqrt(variances.sum()) / 2)
    )


def test_one_test_row_leaves_every_possible_gain_open():
    wrong, right = [np.array([False])] * 2, [np.array([True])] * 2
    table, gain, low, high = measure_gains(toy_family()[:2], wrong, right)
    assert (gain, low, high) == (1, -1, 1)
    assert table[["gain_low", "gain_high"]].to_numpy().tolist() == [[-1, 1]] * 2
