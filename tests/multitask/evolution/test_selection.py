import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

from tasksim import InputError, Task, similarity_matrix
from tasksim.multitask import select_features, toy_family
from tasksim.multitask._evolution._selection import EncodedTask, NeighbourScorer
from tests.multitask.notes import kinds


def kept(frame):
    return [list(frame.columns[row]) for row in frame.to_numpy()]


def test_finds_the_two_columns_of_xor_among_noise():
    tasks = toy_family(120, noise_columns=6)[:3]
    result = select_features(tasks, prior="similarity")
    assert kept(result.selected) == [["x1", "x2"]] * 3
    assert result.table.together.mean() > result.table.all_columns.mean() + 0.1
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert stored["selected"]["0°"] == ["x1", "x2"]
    assert stored["tasks"][0]["alone"] == result.table.alone.iloc[0]


@pytest.mark.parametrize("estimator", [None, DecisionTreeClassifier(max_depth=2)])
def test_tasks_keep_their_own_sizes_labels_and_raw_columns(estimator):
    rng = np.random.default_rng(0)

    def frame(rows):
        colours = rng.choice(["red", "green", "blue"], rows)
        return pd.DataFrame(
            {"size": rng.normal(size=rows), "colour": colours, "z": rng.random(rows)}
        )

    small, large = frame(50), frame(700)
    tasks = [Task(small, small["size"] > 0, "small"), Task(large, large["colour"], "large")]
    result = select_features(tasks, estimator=estimator, evaluations=160)
    assert kept(result.selected) == kept(result.selected_alone) == [["size"], ["colour"]]
    assert result.table.together["large"] == 1
    assert (("sampled voters", "large") in kinds(result.notes)) == (estimator is None)


def test_held_out_labels_do_not_steer_the_search():
    train, test = toy_family(40, noise_columns=2)[:2], toy_family(50, noise_columns=2, seed=1)[:2]
    flipped = [Task(task.X, 1 - task.y, task.name) for task in test]
    first, second = (select_features(train, test=held, evaluations=200) for held in (test, flipped))
    assert first.search.history.equals(second.search.history)
    np.testing.assert_allclose(first.table.together + second.table.together, 1)


def test_the_neighbour_loss_is_the_leave_one_out_brier_score():
    rng = np.random.default_rng(0)
    X, y, mask = rng.normal(size=(25, 3)), rng.integers(3, size=25), np.array([True, False, True])
    votes = cross_val_predict(
        KNeighborsClassifier(5), scale(X)[:, mask], y, cv=LeaveOneOut(), method="predict_proba"
    )
    loss = NeighbourScorer(EncodedTask("task", X, y, np.arange(3)), 0).loss(mask)
    assert loss == pytest.approx(((votes - np.eye(3)[y]) ** 2).sum(axis=1).mean() / 2)


def test_says_so_when_no_column_pays():
    result = select_features(toy_family(20)[:2], penalty=1, evaluations=80)
    assert not result.selected.to_numpy().any()
    assert kinds(result.notes) == [("no columns", "0°"), ("no columns", "4°")]


def test_refuses_bad_input():
    tasks = toy_family(20)[:2]
    constant = Task(tasks[0].X, np.zeros(20), "constant")
    for given, options, message in [
        ([tasks[0], constant], {}, "constant: every row has the label"),
        (tasks[:1], {}, "at least two tasks"),
        (tasks, {"test": tasks[::-1]}, "same order"),
        (tasks, {"estimator": LinearRegression()}, "must be a scikit-learn classifier"),
        (tasks, {"estimator": KNeighborsClassifier(50)}, "the estimator failed"),
        (tasks, {"prior": similarity_matrix(tasks)}, "similarity_prior"),
    ]:
        with pytest.raises(InputError, match=message):
            select_features(given, **options)
