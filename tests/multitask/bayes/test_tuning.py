import numpy as np
import pytest

from tasksim import InputError, Task
from tasksim.multitask import similarity_prior, split_tasks, toy_family, tune_machine
from tests.multitask.notes import kinds


@pytest.fixture(scope="module")
def toys():
    train, test = split_tasks(toy_family(90)[:4], 40)
    return train, test, similarity_prior(train)


def test_a_few_rows_are_no_clear_difference_and_the_cost_is_what_was_spent(toys):
    result = tune_machine(*toys, target="0°", mode="cost_aware", budget=3)
    assert result.rows == len(toys[1][0])
    assert result.rows_gained == round(result.rows * (result.alone.value - result.together.value))
    assert result.gain_low < result.rows_gained / result.rows < result.gain_high
    assert abs(result.rows_gained) > 2 or result.verdict == "No clear difference"
    tried = result.history.query("search == 'together'")["task"]
    assert result.spent == {"Alone": 3, "Together": np.where(tried == "0°", 1, 0.25).sum()}
    assert list(result.helpers.index[result.helpers["used"]]) == result.tasks[1:]


def test_always_guessing_is_no_good_setting_for_a_rare_class():
    rng, y = np.random.default_rng(0), np.arange(300) % 10 == 0
    tasks = [Task(rng.normal(size=(300, 1)) + 1.5 * y[:, None], y, name) for name in "ab"]
    train, test = split_tasks(tasks)
    prior = similarity_prior(train)
    result = tune_machine(train, test, prior, target="a", mode="warm_start", budget=3)
    assert result.guessing == pytest.approx(0.5)
    assert 0.1 < result.together.value < 0.35  # the least possible is Φ(−0.75) = 0.23


def test_helpers_chosen_among_equals_are_called_noise():
    rng = np.random.default_rng(0)
    tasks = [Task(rng.normal(size=(60, 2)), rng.choice(2, 60), name) for name in "abcd"]
    train, test = split_tasks(tasks)
    prior = similarity_prior(train)
    result = tune_machine(train, test, prior, target="a", mode="warm_start", budget=2)
    assert ("close helpers", "") in kinds(result.notes)


@pytest.mark.parametrize("fault", [{"target": "x"}, {"mode": "x"}, {"budget": 0}])
def test_bad_settings_are_refused_by_name(toys, fault):
    with pytest.raises(InputError, match=next(iter(fault))):
        tune_machine(*toys, **{"target": "0°", "mode": "average", "budget": 2} | fault)
