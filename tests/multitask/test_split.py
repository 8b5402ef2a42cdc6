import numpy as np
import pytest

from tasksim import InputError, Task
from tasksim.multitask import split_tasks


@pytest.mark.parametrize(("share", "expected"), [(0.7, [14, 1, 1]), (7, [6, 1, 1])])
def test_every_class_is_kept_for_training(share, expected):
    task = Task(np.arange(23)[:, None], [0] * 20 + [1, 1, 2])
    (train,), (test,) = split_tasks([task], share)
    assert np.bincount(train.y).tolist() == expected
    assert sorted([*train.X[:, 0], *test.X[:, 0]]) == list(range(23))


def test_a_task_with_nothing_to_hold_out_is_refused():
    with pytest.raises(InputError, match="tiny: no class has two rows"):
        split_tasks([Task([[0], [1]], [0, 1], "tiny")])
