"""Which tasks some files make: the part that each column plays, and the rows of each task."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Array, InputError, Integers, Option, count, distinct_names, listing, quote
from tasksim._columns import MOST_CLASSES, as_vector, merged_note, read_labels
from tasksim._tasks import Outcome
from tasksim.data._align import find_all
from tasksim.data._cut import Threshold
from tasksim.data._labels import may_lack_labels
from tasksim.data._limits import check_task_count
from tasksim.data._reader import as_list
from tasksim.data._table import Table

_TITLES = {"label": "label", "by": "task column", "group": "group", "time": "time"}
_EXCLUSIVE = (("label", "by"), ("label", "group"), ("label", "time"), ("by", "group"))


@dataclass
class Roles:
    """The columns of one file that are no ordinary features."""

    labels: list[str]
    by: str | None
    group: str | None
    time: str | None
    #: Whether the order of the rows stands for their times.
    in_order: bool = False

    def reserved(self, kept: Collection[str]) -> list[str]:
        """Return the columns that cannot be features. The group and the time can, if kept."""
        optional = [name for name in (self.group, self.time) if name not in kept]
        return [name for name in (*self.labels, self.by, *optional) if name is not None]


@dataclass(eq=False)
class PlannedTask:
    """A task to be made of some rows of the file at ``position``, or of all if ``rows`` is None.

    ``y``, ``outcome``, ``cut`` (thresholds and classes) and guessed ``groups`` are filled in once
    all tasks have been seen. ``optional`` says that the task may have no labels or one class.
    """

    name: str
    position: int
    table: Table
    roles: Roles
    label: str | None
    rows: Integers | None
    optional: bool
    notes: list[str] = field(default_factory=list)
    y: pd.Series[Any] | None = None
    outcome: Outcome = "class"
    cut: tuple[Sequence[Threshold], Sequence[str]] = ((), ())
    groups: Array | None = None

    def own(self, values: Any) -> Any:
        """Return this task's rows of a frame or a column of its file."""
        return values if self.rows is None else values.iloc[self.rows]


def is_keyword(key: object, word: str, tables: Sequence[Table]) -> bool:
    """Return whether an option was given as this word, and no file has a column of that name."""
    given = isinstance(key, str) and key.strip().lower() == word
    return given and not any(table.find(key) for table in tables)


def find_roles(
    tables: Sequence[Table], labels: list[list[str]], by: Any, group: Any, time: Any
) -> list[Roles]:
    """Find each file's task, group and time columns. A file may lack any of them."""
    columns, in_order = {"label": labels}, is_keyword(time, "row", tables)
    group = None if is_keyword(group, "none", tables) else group
    time = None if in_order or is_keyword(time, "none", tables) else time
    for option, key in (("by", by), ("group", group), ("time", time)):
        columns[option] = find_all(tables, as_list(key))
        if several := next((found for found in columns[option] if len(found) > 1), None):
            raise InputError(Option(option), f" takes one column; got {listing(several)}.")
    roles = []
    for k, table in enumerate(tables):
        for one, other in _EXCLUSIVE:
            if both := set(columns[one][k]) & set(columns[other][k]):
                raise InputError(
                    f"{table.name}: {listing(both)} is both the {_TITLES[one]} and the "
                    f"{_TITLES[other]}. Choose two different columns."
                )
        by, group, time = (next(iter(columns[o][k]), None) for o in ("by", "group", "time"))
        # Positions in different files say nothing of which row came first.
        roles.append(Roles(labels[k], by, group, time, in_order and k == 0))
    _check_times(tables, roles)
    return roles


def _check_times(tables: Sequence[Table], roles: list[Roles]) -> None:
    """Refuse times that cannot be put in one order, and forget a time column that is empty."""
    forms: dict[str, str] = {}
    timed = [(table, own, own.time) for table, own in zip(tables, roles, strict=True) if own.time]
    for table, own, name in timed:
        values, form = table.frame[name].dropna(), table._columns[name].reading.form
        if values.empty:
            own.time = None
        elif form in ("date", "number"):
            forms.setdefault(form, table.name)
        else:
            raise InputError(
                f"{table.name}: the time {quote(name)} must hold dates or numbers, but holds "
                f"{listing(values.unique(), 3)}. Write dates as in 2024-03-31."
            )
    if timed and not forms:
        raise InputError(
            f"{timed[0][0].name}: the time {quote(timed[0][2])} is empty in every row. Choose "
            "another column."
        )
    if len(forms) > 1:
        raise InputError(
            f"The time holds dates in {forms['date']} but numbers in {forms['number']}, so their "
            "rows cannot be put in one order. Write both in the same way."
        )


def plan_tasks(
    tables: Sequence[Table], names: list[str], roles: list[Roles], unlabelled: bool | str | None
) -> list[PlannedTask]:
    """Plan a task for each file, label and value of the task column.

    A task is named by as much of the three as tells it from the others.
    """
    splits = [_split(table, own.by) for table, own in zip(tables, roles, strict=True)]
    sizes = (len(s[0]) * max(len(own.labels), 1) for s, own in zip(splits, roles, strict=True))
    check_task_count(sum(sizes), "These files and columns")
    plan = []
    for k, (table, own, (parts, notes)) in enumerate(zip(tables, roles, splits, strict=True)):
        labels: Sequence[str | None] = own.labels or [None]
        for label in labels:
            for value, rows in parts.items():
                words = [names[k] * (len(names) > 1), value, str(label) * (len(labels) > 1)]
                name = ": ".join(filter(None, words)) or names[k]
                first = k == 0 and rows is None
                optional = label is None or may_lack_labels(name, unlabelled, first=first)
                plan.append(PlannedTask(name, k, table, own, label, rows, optional, list(notes)))
    for task, name in zip(plan, distinct_names([task.name for task in plan]), strict=True):
        task.name = name
    return plan


def _split(table: Table, column: str | None) -> tuple[dict[str, Integers | None], list[str]]:
    """Return the rows of each value of the task column, and notes."""
    if column is None:
        return {"": None}, []
    values, cause = table._labels(column), f"{table.name}: the task column {quote(column)}"
    if (distinct := values.nunique()) > MOST_CLASSES:
        check_task_count(distinct, cause)
    found = read_labels(as_vector(values, table.name), table.name)
    check_task_count(len(found.classes), cause)
    if not len(found.classes):
        raise InputError(f"{cause} is empty in every row. Choose another.")
    notes = [note.replace("a label as one class", "a task as one") for note in merged_note(found)]
    if nameless := int(np.sum(found.codes < 0)):
        notes.append(f"left out {count(nameless, 'row')} with no value in {quote(column)}.")
    parts: dict[str, Integers | None] = {
        str(value): np.flatnonzero(found.codes == code) for code, value in enumerate(found.classes)
    }
    return parts, [f"{table.name}: {note}" for note in notes]
