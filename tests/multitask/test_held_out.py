"""Groups, times and numeric outcomes in learning together."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tasksim import InputError, Task
from tasksim.multitask import (
    KernelRegressor,
    kernel_gains,
    network_gains,
    select_features,
    similarity_prior,
    split_tasks,
)
from tasksim.multitask._evolution._selection import EncodedTask, NeighbourScorer
from tasksim.multitask._split import inner_splits
from tests.multitask.notes import kinds

WHO = np.repeat(np.arange(40), 4)


def visits(name, seed, groups=WHO, times=None):
    """The same forty people, whose label is a coin flip, seen four times each."""
    people = np.random.default_rng(0)
    X, y = people.normal(size=(40, 6))[WHO], people.integers(2, size=40)[WHO]
    return Task(X + np.random.default_rng(seed).normal(0, 0.03, X.shape), y, name, groups, times)


def prices(name, rows, seed, scale=1.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"size": rng.normal(size=rows), "town": rng.choice(["A", "B", "C"], rows)})
    y = 3 + np.sin(X["size"]) + (X["town"] == "B") + rng.normal(0, 0.2, rows)
    return Task(X, scale * y, name, outcome="number")


@pytest.mark.parametrize("seed", range(3))
def test_a_group_is_on_one_side_in_all_tasks(seed):
    train, test = split_tasks([visits("a", 1), visits("b", 2)], seed=seed)
    learned, judged = ({key for task in part for key in task.groups} for part in (train, test))
    assert not learned & judged
    assert [len(task) for task in train] == pytest.approx([112, 112], abs=4)


def test_training_rows_are_earlier_than_all_test_rows_and_of_other_groups():
    days = np.tile(np.arange(4.0), 40)
    train, test = split_tasks([visits("a", 1, times=days), visits("b", 2, times=days + 1)])
    assert max(task.times.max() for task in train) < min(task.times.min() for task in test)
    assert not {*train[0].groups, *train[1].groups} & {*test[0].groups, *test[1].groups}
    assert ("unused rows", "a") in kinds(train[0].notes)
    with pytest.raises(InputError, match="a ends before b begins"):
        split_tasks([visits("a", 1, times=days), visits("b", 2, times=days + 9)])


def test_a_task_of_one_group_is_refused():
    with pytest.raises(InputError, match="a: its rows belong to so few groups"):
        split_tasks([visits("a", 1, groups=WHO * 0)])


@pytest.mark.parametrize("times", [None, np.arange(160.0)[::-1]])
def test_inner_splits_keep_groups_whole_and_look_back(times):
    for split in inner_splits(5, 0, WHO, times, WHO % 2):
        assert not set(WHO[split.train]) & set(WHO[split.test])
        assert times is None or times[split.train].max() < times[split.test].min()


@pytest.mark.parametrize("groups", [WHO, None])
@pytest.mark.parametrize(
    "learn",
    [
        lambda tasks: kernel_gains(tasks, structure="pooled", gamma=1),
        lambda tasks: network_gains(tasks, max_iter=40),
        lambda tasks: select_features(tasks, evaluations=80),
    ],
)
def test_remembering_people_earns_nothing(learn, groups):
    result = learn([visits("a", 1, groups), visits("b", 2, groups)])
    assert result.table["together"].max() < 0.85
    assert bool(result.warnings) == (groups is None)


def test_inner_validation_cannot_remember_either():
    task = visits("a", 1)
    models = [KernelRegressor(gamma=1).fit(task.X, task.y, groups=own) for own in (None, WHO)]
    assert models[0].cv_error_ < 0.05 < 0.2 < models[1].cv_error_
    rows = EncodedTask("a", task.X, task.codes, np.arange(6), WHO)
    assert NeighbourScorer(rows, 0).loss(np.ones(6, dtype=bool)) > 0.23


@pytest.mark.parametrize("options", [{}, {"rank": 20}])
def test_times_hold_in_every_inner_search(options):
    tasks = [visits("a", 1, times=np.arange(160)), visits("b", 2, times=np.arange(160))]
    assert np.isfinite(kernel_gains(tasks, structure="mean", gamma=1, **options).gain)
    estimator = LogisticRegression() if options else None
    assert np.isfinite(
        select_features(tasks, evaluations=40, population=4, estimator=estimator).gain
    )


def test_a_leaky_split_of_the_users_own_gets_a_warning():
    train = [visits("a", 1), visits("b", 2)]
    result = kernel_gains(train, [visits("a", 3), visits("b", 4)], structure="pooled", gamma=1)
    assert kinds(result.warnings) == [("seen test rows", "")]


def test_numeric_tasks_with_categories_gain_in_r2_whatever_their_units():
    def gains(scale):
        train = [prices("small", 4, 0, scale), prices("large", 80, 1)]
        test = [prices("small", 100, 2, scale), prices("large", 100, 3)]
        return kernel_gains(train, test, structure="pooled", gamma=0.2), test

    (result, test), (rescaled, _) = gains(1.0), gains(1000.0)
    table, variances = result.table, np.array([task.y.var() for task in test])
    assert (result.score_name, table.loc["small", "gain_low"] > 0) == ("R²", True)
    np.testing.assert_allclose(table["together"], 1 - table["rmse_together"] ** 2 / variances)
    np.testing.assert_allclose(rescaled.table["gain"], table["gain"], atol=1e-6)
    assert "R²" in result.plot().layout.yaxis.title.text


def test_a_prior_of_numeric_tasks_has_signs():
    tasks = [prices("a", 80, 0), prices("b", 80, 1, 50), prices("opposed", 80, 2, -1)]
    prior = similarity_prior(tasks)
    assert prior.similarity.loc["a", "b"] > 0.3 > -0.3 > prior.similarity.loc["a", "opposed"]
    assert kernel_gains(tasks, structure="similarity", prior=prior).table["together"].min() > 0.6
    three = Task(tasks[0].X, pd.qcut(tasks[0].y, 3, labels=False), "three")
    assert similarity_prior([tasks[1], three]).columns["b"] == {}
    with pytest.raises(InputError, match="a number in b but a class in three"):
        kernel_gains([tasks[1], three])
