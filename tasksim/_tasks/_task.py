"""A task: the user's rows and outcomes, kept as they were given."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tasksim._base import (
    Array,
    Booleans,
    Floats,
    InputError,
    Integers,
    Note,
    Option,
    about,
    check_choice,
    count,
    distinct_names,
    draw,
    listing,
    notebook_view,
)
from tasksim._columns import (
    ColumnHints,
    as_rows,
    as_vector,
    check_classes,
    column_names,
    match_names,
    read_groups,
    read_labels,
    read_numbers,
    read_times,
    strata,
)

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Outcome: TypeAlias = Literal["class", "number"]


class Task:
    """Labelled rows.

    Parameters
    ----------
    X : array or DataFrame of shape (rows, columns)
        Features: numbers, categories or dates, with or without gaps. Frames are matched
        across tasks by column name, arrays by position.
    y : array of shape (rows,) or None
        Words, numbers or booleans. Rows whose label is None, NaN, empty or "?" are left out,
        and spellings that differ only by case, spaces or 1 against 1.0 are one class; each
        with a note. None makes an unlabelled task, which :func:`tasksim.compare` and
        :func:`tasksim.differences` accept.
    name : str
        What results and messages call this task.
    groups : array of shape (rows,), optional
        Whose each row is, such as a patient's id. A group is held out whole, from this task
        and from every other task that has the same id. By default an id column that repeats is
        the group, and rows far more alike than chance allows are held out together. ``"none"``
        says that every row is another individual; exact copies still stay together.
    times : array of shape (rows,), optional
        When each row was recorded, as dates or numbers. A row is then judged only by models
        of earlier rows. Rows with no time are left out, with a note. By default a date or the
        order of the rows is used if random folds would flatter the error; ``"none"`` forbids that.
    outcome : {"class", "number"}
        Whether ``y`` names classes or measures a quantity.
    notes : iterable of str
        Remarks on how the task was made; results pass them on.
    warnings : iterable of str
        Remarks so grave that results show them beside their headline. They are also notes.
    keep : iterable of str
        Columns to use even if they look like identifiers, free text or constants.

    Attributes
    ----------
    classes : ndarray
        The distinct labels, sorted. It is empty for a numeric or an unlabelled task.
    codes : ndarray of int
        Each row's position in ``classes``. For a numeric outcome it is the row's quantile band,
        by which folds and samples are stratified.
    labelled : bool
        False if ``y`` was None.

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
        y: ArrayLike | None,
        name: str = "task",
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
        outcome: Outcome = "class",
        *,
        notes: Iterable[str] = (),
        warnings: Iterable[str] = (),
        keep: Iterable[str] = (),
    ) -> None:
        check_choice("outcome", outcome, get_args(Outcome))
        self.name, self.outcome, self.labelled = str(name), outcome, y is not None
        rows = as_rows(X, self.name)
        vector = np.full(len(rows), np.nan) if y is None else as_vector(y, self.name)
        if len(rows) != len(vector):
            raise InputError(
                f"{self.name}: X has {count(len(rows), 'row')} but y has "
                f"{count(len(vector), 'label')}. Give one label a row."
            )
        if 0 in rows.shape:
            raise InputError(f"{self.name}: X has no {'columns' if len(rows) else 'rows'}.")
        self.X: Array | pd.DataFrame = rows
        self.y: Array = vector
        self.classes: Array = np.empty(0)
        self.codes: Integers = np.zeros(len(rows), dtype=np.intp)
        self.groups: Array | None = None
        self.times: Floats | None = None
        usable, remarks = np.ones(len(rows), dtype=bool), list[str]()
        if self.labelled:
            usable, remarks = self._read_outcome()
        independent = isinstance(groups, str) and groups == "none"
        if groups is not None and not independent:
            self.groups = read_groups(groups, len(rows), self.name)
        order = "none" if isinstance(times, str) and times == "none" else None
        if times is not None and not order:
            self.times = read_times(times, len(rows), self.name)
            undated = int(np.isnan(self.times[usable]).sum())
            if undated:
                remark = f"left out {count(undated, 'row')} with no time."
                remarks.append(Note(remark, kind="undated rows"))
            usable &= ~np.isnan(self.times)
        self._select(slice(None) if usable.all() else np.flatnonzero(usable))
        if len(self) < rows.shape[1]:
            remark = (
                f"there are fewer rows ({len(self):,}) than columns ({rows.shape[1]:,}), so "
                "chance patterns are easy to find."
            )
            remarks.append(Note(remark, kind="fewer rows than columns"))
        self.warnings = _strings(warnings)
        own = (about(self.name, remark) for remark in remarks)
        self.notes = (*self.warnings, *_strings(notes), *own)
        kept = self._check_columns(_strings(keep))
        self.hints = ColumnHints(kept, independent=independent, order=order)

    def _read_outcome(self) -> tuple[Booleans, list[str]]:
        """Convert ``y``, and return which rows have an outcome, with remarks."""
        if self.outcome == "number":
            self.y, remarks = read_numbers(self.y, self.name)
            return np.isfinite(self.y), remarks
        labels = read_labels(self.y, self.name)
        remarks = check_classes(labels, self.name)
        self.classes, self.codes = labels.classes, labels.codes
        self.y = self.classes[self.codes]
        return self.codes >= 0, remarks

    def _select(self, rows: Array | slice) -> None:
        """Keep these rows only, and the classes that they have."""
        self.y = self.y[rows]
        if not len(self.y):
            raise InputError(f"{self.name}: a task needs at least one row; none is left.")
        if not isinstance(rows, slice):
            self.X = self.X.iloc[rows] if isinstance(self.X, pd.DataFrame) else self.X[rows]
        self.groups = None if self.groups is None else self.groups[rows]
        self.times = None if self.times is None else self.times[rows]
        present, self.codes = np.unique(self.codes[rows], return_inverse=True)
        if self.labelled and self.outcome == "number":
            self.codes = strata(self.y)
        elif self.labelled:
            self.classes = self.classes[present]

    def _check_columns(self, keep: Iterable[str]) -> frozenset[str]:
        wanted = [str(name) for name in keep]
        found = match_names(wanted, column_names(self.X)) if wanted else {}
        unknown = [name for name in wanted if name not in found]
        if unknown:
            raise InputError(
                f"{self.name}: keep names {listing(unknown)}, but the columns are "
                f"{listing(column_names(self.X), 20)}."
            )
        return frozenset(wanted)

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        rows, columns = self.X.shape
        kind = f"classes={len(self.classes)}" if self.outcome == "class" else "outcome='number'"
        kind = kind if self.labelled else "unlabelled"
        return f"Task({self.name!r}, rows={rows}, columns={columns}, {kind})"

    def _repr_html_(self) -> str:
        sizes = [count(len(self), "row"), count(self.X.shape[1], "column")]
        if len(self.classes):
            sizes.append(count(len(self.classes), "class", "classes"))
        summary = f"{self.name}: {', '.join(sizes)}"
        return notebook_view(summary, self.to_frame().head(), self.notes, digits=6)

    def to_frame(self) -> pd.DataFrame:
        """Return the rows as a DataFrame, with the outcome, if any, in a last column ``label``."""
        *names, label = distinct_names([*column_names(self.X), "label"])
        frame = pd.DataFrame(self.X).set_axis(names, axis=1)
        return frame.assign(**{label: self.y}) if self.labelled else frame

    def plot(self, columns: Sequence[str | int] | None = None) -> Figure:
        """Draw up to 2,000 of the rows, coloured by their outcome.

        Parameters
        ----------
        columns : list of str or int, optional
            Two columns, by name or position; by default the first two. One column is drawn
            against the outcome.

        Returns
        -------
        Figure
            A Plotly figure.
        """
        return draw("task_figure", self, columns)

    def take(self, rows: ArrayLike) -> Task:
        """Return the task made of the rows at these positions, with the same notes.

        Parameters
        ----------
        rows : array of int
            Positions, counted from 0.

        Returns
        -------
        Task
            Its classes are those that the rows have.
        """
        positions = np.asarray(rows)
        if not positions.size or not len(self.y[positions]):
            raise InputError(f"{self.name}: a task needs at least one row; none was chosen.")
        part = copy.copy(self)
        part._select(positions)
        return part

    def relabel(self, y: ArrayLike | None, name: str | None = None) -> Task:
        """Return the task with the same rows and these labels, or with none if ``y`` is None.

        Parameters
        ----------
        y : array of shape (rows,)
            The new labels.
        name : str or None
            The new task's name.

        Returns
        -------
        Task
            It keeps this task's name unless ``name`` is given.
        """
        name = self.name if name is None else name
        task = Task(self.X, y, name, self.groups, self.times, self.outcome)
        task.hints = self.hints
        return task


def _strings(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def row_option(task: Task, name: str) -> Option:
    """Return the option "group" or "time", as it is called where this task was made."""
    return Option(name) if task.hints.from_files else Option(f"{name}s", function="Task")


def check_tasks(
    tasks: Task | Iterable[object],
    *,
    one_class: bool = False,
    numbers: bool = False,
    unlabelled: bool = False,
) -> list[Task]:
    """Return ``tasks`` as a list, refusing what is no task, and the kinds that are not allowed.

    ``one_class`` also allows a numeric outcome that never varies.
    """
    checked = []
    for task in tasks if isinstance(tasks, Iterable) else [tasks]:
        if not isinstance(task, Task):
            raise InputError(
                f"Expected a Task; got {type(task).__name__}. Wrap rows and labels as "
                "tasksim.Task(X, y), or draw rows from a distribution with .sample(n)."
            )
        if not task.labelled:
            if not unlabelled:
                raise InputError(f"{task.name} has no labels, and this needs them. Add its label.")
        elif task.outcome == "number":
            _check_numeric(task, allowed=numbers, constant=one_class)
        elif len(task.classes) < 2 and not one_class:
            raise InputError(
                f"{task.name}: every row has the label {task.classes.tolist()[0]!r}. A task "
                "needs at least two classes; choose another label or add rows of another class."
            )
        checked.append(task)
    return checked


def _check_numeric(task: Task, *, allowed: bool, constant: bool) -> None:
    if not allowed:
        raise InputError(
            f"{task.name}: the outcome is a number, and this needs classes. Make them with ",
            Option("cut", "median", function="read_tasks"),
            ".",
        )
    if np.ptp(task.y) == 0 and not constant:
        raise InputError(
            f"{task.name}: the outcome is {task.y[0]:g} in every row, so there is nothing to "
            "learn. Choose another label, or add rows."
        )
