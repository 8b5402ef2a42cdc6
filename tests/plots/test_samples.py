"""Tasks and distributions draw and display themselves."""

import numpy as np
import pandas as pd
import pytest

from tasksim import InputError, Task
from tasksim import distributions as d

MARKUP = "<i>x</i>"
FRAME = pd.DataFrame(
    {
        "label": [1.0, 2.0, None, 4.0],
        MARKUP: ["a", MARKUP, "a", None],
        "day": pd.date_range("2024-01-01", periods=4),
    }
)


def test_the_frame_keeps_every_column_and_is_the_callers_to_change():
    task = Task(FRAME, list("abab"))
    frame = task.to_frame()
    pd.testing.assert_frame_equal(frame.iloc[:, :3], FRAME)
    assert frame.iloc[:, 3].tolist() == list("abab")
    bare = Task(np.zeros((2, 1)), None)
    frame = bare.to_frame()
    frame.iloc[0, 0] = 1
    assert (list(frame), bare.X.sum()) == (["x0"], 0)


@pytest.mark.parametrize("columns", [None, ["day", 1], MARKUP])
@pytest.mark.parametrize(
    ("y", "outcome"), [([MARKUP, "b"] * 2, "class"), ([1, 2, 3, 4], "number"), (None, "class")]
)
def test_any_task_draws_all_its_rows_and_escapes_its_text(columns, y, outcome):
    task = Task(FRAME, y, MARKUP, outcome=outcome)
    figure = task.plot(columns)
    assert sum(len(trace.x) for trace in figure.data) == 4
    assert MARKUP not in str(figure.to_dict()) + task._repr_html_()


def test_the_chosen_columns_are_drawn():
    made = d.custom(lambda n, rng: rng.normal(size=(n, 4)), lambda X: X[:, 3] > X[:, 1])
    below, above = made.plot([1, 3]).data
    assert all(below.y <= below.x)
    assert all(above.y > above.x)
    with pytest.raises(InputError, match="columns must be"):
        made.plot([1, 4])


@pytest.mark.parametrize("columns", [[0, 1], [1, 0]])
def test_the_regions_under_a_sample_are_its_bayes_labels(columns):
    made = d.stripes(3, classes=3).named(MARKUP)
    (regions,) = made.plot(columns).select_traces({"type": "heatmap"})
    grid = np.stack(np.meshgrid(regions.x, regions.y), axis=-1).reshape(-1, 2)
    np.testing.assert_array_equal(np.ravel(regions.z), made.bayes_label(grid[:, columns]))
    assert MARKUP not in made._repr_html_()
