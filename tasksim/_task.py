"""A classification task: the user's rows and labels, kept as they were given."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tasksim._encoding.labels import as_vector, check_classes, read_labels
from tasksim._encoding.spelling import match_names
from tasksim._encoding.survey import ColumnHints
from tasksim._utils.errors import InputError
from tasksim._utils.sampling import draw_rows
from tasksim._utils.text import count, distinct_names, listing
from tasksim._utils.types import Array, Integers

_MOST_DENSE_CELLS = 250_000_000
#: A subsample keeps up to this many rows of a rare class.
_KEPT_OF_A_CLASS = 200


class Task:
    """Labelled rows.

    Parameters
    ----------
    X : array or DataFrame of shape (rows, columns)
        Features: numbers, categories or dates, with or without gaps. Frames are matched
        across tasks by column name, arrays by position.
    y : array of shape (rows,)
        Words, numbers or booleans. Rows whose label is None, NaN, empty or "?" are left out,
        and spellings that differ only by case, spaces or 1 against 1.0 are one class; each
        with a note.
    name : str
        What results and messages call this task.
    notes : iterable of str
        Remarks on how the task was made; results pass them on.
    keep : iterable of str
        Columns to use even if they look like identifiers, free text or constants.

    Attributes
    ----------
    classes : ndarray
        The distinct labels, sorted.
    codes : ndarray of int
        Each row's position in ``classes``.

    Examples
    --------
    >>> task = Task([[1], [2], [3], [4], [5]], ["yes", "yes", None, "no", "no"], "trial")
    >>> task
    Task('trial', rows=4, columns=1, classes=2)
    >>> task.notes
    ('trial: left out 1 row with no label.',)
    """

    def __init__(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike,
        name: str = "task",
        *,
        notes: Iterable[str] = (),
        keep: Iterable[str] = (),
    ) -> None:
        self.name = str(name)
        rows, vector = as_rows(X, self.name), as_vector(y, self.name)
        if len(rows) != len(vector):
            raise InputError(
                f"{self.name}: X has {count(len(rows), 'row')} but y has "
                f"{count(len(vector), 'label')}. Give one label a row."
            )
        if 0 in rows.shape:
            raise InputError(f"{self.name}: X has no {'columns' if len(rows) else 'rows'}.")
        labels = read_labels(vector, self.name)
        remarks = check_classes(labels, self.name)
        labelled = labels.codes >= 0
        self.X: Array | pd.DataFrame = rows if labelled.all() else rows[labelled]
        self.classes: Array = labels.classes
        self.codes: Integers = labels.codes[labelled]
        self.y: Array = self.classes[self.codes]
        if len(self) < rows.shape[1]:
            remarks.append(
                f"there are fewer rows ({len(self):,}) than columns ({rows.shape[1]:,}), so "
                "chance patterns are easy to find."
            )
        given = [notes] if isinstance(notes, str) else notes
        self.notes = (*given, *(f"{self.name}: {remark}" for remark in remarks))
        self._hints = ColumnHints(self._check_columns([keep] if isinstance(keep, str) else keep))

    def _check_columns(self, keep: Iterable[str]) -> frozenset[str]:
        wanted = [str(name) for name in keep]
        found = match_names(wanted, column_names(self.X)) if wanted else {}
        if unknown := [name for name in wanted if name not in found]:
            raise InputError(
                f"{self.name}: keep names {listing(unknown)}, but the columns are "
                f"{listing(column_names(self.X), 20)}."
            )
        return frozenset(wanted)

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        rows, columns = self.X.shape
        return f"Task({self.name!r}, rows={rows}, columns={columns}, classes={len(self.classes)})"

    def take(self, rows: ArrayLike) -> Task:
        """Return the task made of the rows at these positions, with the same notes.

        Returns
        -------
        Task
            Its classes are those that the rows have.
        """
        positions = np.asarray(rows)
        if not positions.size or not len(y := self.y[positions]):
            raise InputError(f"{self.name}: a task needs at least one row; none was chosen.")
        part = copy.copy(self)
        part.X = self.X.iloc[positions] if isinstance(self.X, pd.DataFrame) else self.X[positions]
        present, part.codes = np.unique(self.codes[positions], return_inverse=True)
        part.y, part.classes = y, self.classes[present]
        return part

    def relabel(self, y: ArrayLike, name: str | None = None) -> Task:
        """Return the task with the same rows and these labels.

        Returns
        -------
        Task
            It keeps this task's name unless ``name`` is given.
        """
        task = Task(self.X, y, self.name if name is None else name)
        task._hints = self._hints
        return task


def as_rows(X: Any, owner: str) -> Array | pd.DataFrame:
    """Return ``X`` as a frame or an array of two dimensions."""
    if isinstance(X, pd.Series):
        X = X.to_frame()
    elif hasattr(X, "toarray"):
        if X.shape[0] * X.shape[-1] > _MOST_DENSE_CELLS:
            raise InputError(
                f"{owner}: the sparse X of shape {X.shape} is too large to make dense. Reduce "
                "its columns first, for example with scikit-learn's TruncatedSVD."
            )
        X = X.toarray()
    elif hasattr(X, "to_pandas"):
        X = pd.DataFrame(X.to_pandas())
    elif isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        rows = X if isinstance(X, pd.DataFrame) else np.asarray(X)
    except (TypeError, ValueError) as error:
        raise InputError(f"{owner}: X must be rows of equal length ({error}).") from error
    if rows.ndim != 2:
        got = f"shape {rows.shape}" if rows.ndim else type(X).__name__
        remedy = " Use X.reshape(len(X), -1)." if rows.ndim and len(rows) else ""
        raise InputError(f"{owner}: X must be rows by columns; got {got}.{remedy}")
    dtypes = rows.dtypes if isinstance(rows, pd.DataFrame) else [rows.dtype]
    if any(dtype.kind == "c" for dtype in dtypes):
        raise InputError(f"{owner}: X holds complex numbers. Split them into two real columns.")
    return rows


def has_names(X: Array | pd.DataFrame) -> bool:
    """Return whether the columns have names of their own, not merely 0, 1, 2 and so on."""
    return isinstance(X, pd.DataFrame) and X.columns.dtype.kind not in "iu"


def column_names(X: Array | pd.DataFrame) -> list[str]:
    """Return distinct names for the columns; nameless ones are x0, x1 and so on."""
    if not isinstance(X, pd.DataFrame):
        return [f"x{position}" for position in range(X.shape[1])]
    prefix = "" if has_names(X) else "x"
    return distinct_names([f"{prefix}{name}" for name in X.columns.tolist()])


def check_tasks(tasks: Iterable[object], *, one_class: bool = False) -> list[Task]:
    """Return ``tasks`` as a list, refusing what is no task or, by default, has one class."""
    checked = []
    for task in tasks if isinstance(tasks, Iterable) else [tasks]:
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


def subsample(task: Task, max_rows: int | None, seed: int) -> Task:
    """Return ``task``, or about ``max_rows`` of its rows if it has more."""
    if max_rows is None or len(task) <= max_rows:
        return task
    least = max(2, min(_KEPT_OF_A_CLASS, max_rows // (4 * len(task.classes))))
    return task.take(draw_rows(task.codes, max_rows, least, seed))
