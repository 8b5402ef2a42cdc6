"""A classification task: the user's rows and labels, kept as they were given."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tasksim._errors import InputError
from tasksim._typing import Array, Integers


class Task:
    """Labelled rows.

    Parameters
    ----------
    X : array or DataFrame of shape (rows, columns)
        Features. Frames are matched across tasks by column name, arrays by position.
    y : array of shape (rows,)
        Labels of any kind.
    name : str
        What results and messages call this task.
    notes : iterable of str
        Remarks on how the task was made; results pass them on.

    Attributes
    ----------
    classes : ndarray
        The distinct labels, sorted.
    codes : ndarray of int
        Each row's position in ``classes``.
    """

    def __init__(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike,
        name: str = "task",
        *,
        notes: Iterable[str] = (),
    ) -> None:
        self.name = str(name)
        self.X: Array | pd.DataFrame = X if isinstance(X, pd.DataFrame) else np.asarray(X)
        self.y: Array = np.asarray(y)
        self.notes = tuple(notes)
        if self.X.ndim != 2 or self.y.ndim != 1 or len(self.X) != len(self.y) or not len(self.y):
            raise InputError(f"{self.name}: X must be rows by columns, with one label a row.")
        codes, classes = pd.factorize(self.y, sort=True)
        self.codes: Integers = codes
        self.classes: Array = np.asarray(classes)

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        rows, columns = self.X.shape
        return f"Task({self.name!r}, rows={rows}, columns={columns}, classes={len(self.classes)})"

    def take(self, rows: Integers) -> Task:
        """Return the task made of the rows at these positions."""
        X = self.X.iloc[rows] if isinstance(self.X, pd.DataFrame) else self.X[rows]
        return Task(X, self.y[rows], self.name, notes=self.notes)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Number repeated names: ``a, a`` becomes ``a, a (2)``."""
    given, result = set(names), list[str]()
    for name in names:
        candidate, number = name, 1
        while candidate in result or (number > 1 and candidate in given):
            number += 1
            candidate = f"{name} ({number})"
        result.append(candidate)
    return result


def check_tasks(tasks: Iterable[object], *, one_class: bool = False) -> list[Task]:
    """Return ``tasks`` as a list, refusing what is no task or, by default, has one class."""
    checked = []
    for task in tasks:
        if not isinstance(task, Task):
            raise InputError(
                f"Expected a Task; got {type(task).__name__}. Wrap rows and labels as "
                "tasksim.Task(X, y), or draw rows from a distribution with .sample(n)."
            )
        if len(task.classes) < 2 and not one_class:
            raise InputError(
                f"{task.name}: every row has the label {task.classes.tolist()[0]!r}. A task "
                "needs at least two classes; choose another label or add rows of another class."
            )
        checked.append(task)
    return checked
