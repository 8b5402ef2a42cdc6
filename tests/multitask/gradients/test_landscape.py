import json

import pytest
from numpy.testing import assert_allclose

from tasksim.multitask._gradients._landscape import STARTS, arrived, descend, loss, pareto_front


@pytest.fixture(scope="module")
def reference(golden):
    return json.loads((golden / "multitask.json").read_text())["toy"]


def test_losses_and_gradients_match_the_reference(reference):
    for point in reference["points"]:
        for task in (0, 1):
            expected = [point["losses"][task], *point["jacobian"][task]]
            assert_allclose(loss(task, *point["x"]), expected, atol=1e-7)


def test_nash_reaches_the_front_from_all_five_starts(reference):
    front, paths = pareto_front(), [descend("nash", start) for start in STARTS]
    assert_allclose(front[:, 1], -8.4, atol=0.06)
    assert all(arrived(path, front) for path in paths)
    assert_allclose([path[-1, :2] for path in paths], reference["end_points"]["nash"], atol=0.3)


def test_the_mean_is_stranded_where_nash_is_not():
    assert not arrived(descend("mean", (9, 9)), pareto_front())


def test_a_loss_alone_heads_for_its_own_optimum():
    assert_allclose(descend("first", (9, -1))[-1, :2], (7, -8.43), atol=0.02)
