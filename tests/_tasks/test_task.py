import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tasksim import InputError, Task
from tests.data.clean import mentions

X = np.arange(12.0).reshape(6, 2)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["b", "a"] * 3, ["a", "b"]),
        (np.array(["b", "a"] * 3), ["a", "b"]),
        ([True, False] * 3, [False, True]),
        ([9, -5] * 3, [-5, 9]),
        ([2**70, 1] * 3, [1, 2**70]),
        (["x", 1] * 3, ["1", "x"]),
        (["Some", "None"] * 3, ["None", "Some"]),
        (["-", "+"] * 3, ["+", "-"]),
        (pd.Series([2, 1] * 3, dtype="Int64"), [1, 2]),
        (pd.Categorical(["b", "a"] * 3, ["z", "b", "a"]), ["a", "b"]),
        (pd.DataFrame({"y": [0.5, 0.25] * 3}), [0.25, 0.5]),
    ],
)
def test_labels_of_any_type_become_sorted_classes(y, classes):
    task = Task(X, y)
    assert [(c, type(c)) for c in task.classes.tolist()] == [(c, type(c)) for c in classes]
    assert (task.codes.tolist(), task.notes) == ([1, 0] * 3, ())


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, "", " ", "?", np.inf])
def test_rows_without_a_label_are_counted(gap):
    task = Task(X, [1, 1, gap, 2, gap, 2], "t")
    assert (task.y.tolist(), task.X[:, 0].tolist()) == ([1, 1, 2, 2], [0, 2, 6, 10])
    assert task.notes == ("t: left out 2 rows with no label.",)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["Yes", "yes", " yes", "yes", "no", "no"], ["no", "yes"]),
        (["1", "1.0", "1", "+1", "0", "0"], ["0", "1"]),
        ([1, "1", 1.0, " 1", 0, "0"], [0, 1]),
        (["é", "é", "e\u0301", "É", "e", "e"], ["e", "é"]),
    ],
)
def test_spellings_are_one_class(y, classes):
    task = Task(X, y)
    assert (task.classes.tolist(), task.codes.tolist()) == (classes, [1, 1, 1, 1, 0, 0])
    assert mentions(task.notes, "one class")


def test_thin_data_is_noted():
    notes = Task(np.eye(3, 5), ["a", "a", "b"]).notes
    assert mentions(notes, "'b' has one row")
    assert mentions(notes, "fewer rows (3) than columns (5)")


@pytest.mark.parametrize(
    ("rows", "y", "cause"),
    [
        (X[:, 0], [0, 1] * 3, "reshape"),
        (X, [0, 1], "6 rows but y has 2 labels"),
        (X, X, "one label a row"),
        (X, [[0], [1, 2]] * 3, "one a row"),
        (X, [None] * 6, "no row has a label"),
        (X[:0], [], "no rows"),
        (X[:, :0], [0, 1] * 3, "no columns"),
        ([[1], [2, 3]], [0, 1], "equal length"),
        (X * 1j, [0, 1] * 3, "complex"),
        (np.ones((1001, 1)), np.arange(1001), "limit is 1,000 classes"),
        (np.ones((50, 1)), np.linspace(0, 1, 50), "measurements"),
    ],
)
def test_refusals_name_the_task(rows, y, cause):
    with pytest.raises(InputError, match=f"^mine: .*{cause}"):
        Task(rows, y, "mine")


def test_sparse_and_masked_rows():
    assert np.array_equal(Task(sparse.csr_array(X), [0, 1] * 3).X, X)
    assert np.isnan(Task(np.ma.masked_equal(X, 3), [0, 1] * 3).X).sum() == 1


def test_take_keeps_the_notes_and_adds_none():
    task = Task(pd.DataFrame(X), ["a", "b", "c"] * 2, notes=["mine"])
    part = task.take([5, 0])
    assert (part.classes.tolist(), part.codes.tolist()) == (["a", "c"], [1, 0])
    assert (part.X[0].tolist(), part.notes, len(task)) == ([10, 0], ("mine",), 6)


def test_a_numeric_outcome_loses_only_the_rows_without_a_finite_number():
    y = [1.5, "2.5", "absent", float("inf"), None, 4, 5, 6]
    task = Task(np.arange(8)[:, None], y, "t", list("aabbccdd"), range(8), "number")
    assert task.y.tolist() == [1.5, 2.5, 4, 5, 6]
    assert task.groups.tolist() == list("aacdd")
    assert task.take([1, 2]).times.tolist() == [1, 5]
    assert "3 rows whose outcome is not a finite number, such as 'absent'" in task.notes[0]
    with pytest.raises(InputError, match="holds 'a' and 'b', not numbers"):
        Task([[1], [2]], ["a", "b"], outcome="number")


def test_an_extreme_outcome_is_kept_and_noted():
    task = Task(np.arange(30)[:, None], [*range(29), 1e9], outcome="number")
    assert task.y.max() == 1e9
    assert "1 extreme value (1e+09)" in task.notes[0]


def test_times_may_be_dates_and_rows_without_one_are_left_out():
    task = Task([[1], [2], [3]], ["a", "b", "c"], times=["2024-01-03", None, "2024-01-01"])
    assert np.diff(task.times).tolist() == [-2]
    assert task.classes.tolist() == ["a", "c"]
    assert "task: left out 1 row with no time." in task.notes
    with pytest.raises(InputError, match="one value for each of 2 rows"):
        Task([[1], [2]], [0, 1], groups=[1])
