"""Plan a task for each file, label and value of the task column, and make the tasks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Array,
    InputError,
    Integers,
    Note,
    Option,
    count,
    distinct_names,
    listing,
    quote,
)
from tasksim._columns import (
    MOST_CLASSES,
    ColumnHints,
    FoundIds,
    SharedColumns,
    as_vector,
    find_ids,
    read_labels,
)
from tasksim._tasks import Outcome, Task
from tasksim.data._cut import Cut
from tasksim.data._limits import check_task_count
from tasksim.data._matching import unmatched_warning
from tasksim.data._roles import Roles, may_lack_labels
from tasksim.data._table import Table

#: Up to this many columns that only an unlabelled file has are offered as its label.
_FEW_CANDIDATES = 3


@dataclass(eq=False)
class PlannedTask:
    """A task to be made of some rows of the file at ``position``, or of all if ``rows`` is None.

    ``y``, ``outcome``, ``cut`` and guessed ``groups`` are filled in once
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
    cut: Cut | None = None
    groups: Array | None = None

    def own(self, values: Any) -> Any:
        """Return this task's rows of a frame or a column of its file."""
        return values if self.rows is None else values.iloc[self.rows]


def plan_tasks(
    tables: Sequence[Table], names: list[str], roles: list[Roles], unlabelled: bool | str | None
) -> list[PlannedTask]:
    """Plan a task for each file, label and value of the task column.

    A task is named by as much of the three as tells it from the others.
    """
    tables = [t._with_names(own.by) if own.by else t for t, own in zip(tables, roles, strict=True)]
    splits = [_split(table, own.by) for table, own in zip(tables, roles, strict=True)]
    plan = []
    for k, (table, own, (parts, notes)) in enumerate(zip(tables, roles, splits, strict=True)):
        labels: Sequence[str | None] = own.labels or [None]
        for label in labels:
            for value, rows in parts.items():
                words = [names[k] if names[1:] else "", value, label if labels[1:] else ""]
                name = ": ".join(filter(None, words)) or names[k]
                first = k == 0 and rows is None
                optional = label is None or may_lack_labels(name, unlabelled, first=first)
                plan.append(PlannedTask(name, k, table, own, label, rows, optional, list(notes)))
    check_task_count(len(plan), "These files and columns")
    for task, name in zip(plan, distinct_names([task.name for task in plan]), strict=True):
        task.name = name
    return plan


def _split(table: Table, column: str | None) -> tuple[dict[str, Integers | None], list[str]]:
    """Return the rows of each value of the task column, and notes."""
    if column is None:
        return {"": None}, []
    values, cause = table._labels(column), f"{table.name}: the task column {quote(column)}"
    if values.nunique() > MOST_CLASSES:  # too many to be worth merging their spellings
        check_task_count(values.nunique(), cause)
    found = read_labels(as_vector(values, table.name), table.name)
    check_task_count(len(found.classes), cause)
    if not len(found.classes):
        raise InputError(f"{cause} is empty in every row. Choose another.")
    notes: list[str] = []
    if found.merged:
        text = f"read spellings of a task as one: {found.merged}."
        notes.append(Note(text, kind="merged spellings", subject=table.name))
    nameless = int(np.sum(found.codes < 0))
    if nameless:
        text = f"left out {count(nameless, 'row')} with no value in {quote(column)}."
        notes.append(Note(text, kind="no task", subject=table.name))
    parts: dict[str, Integers | None] = {
        str(value): np.flatnonzero(found.codes == code) for code, value in enumerate(found.classes)
    }
    return parts, notes


def is_learnable(task: Task) -> bool:
    """Return whether a task has labels that vary."""
    return task.labelled and bool(np.any(task.y != task.y[0]))


def guess_groups(
    plan: Sequence[PlannedTask], frames: list[pd.DataFrame], found: SharedColumns
) -> FoundIds | None:
    """Group the planned tasks by an id column that repeats, if there is one, and return it."""
    candidates = [name for name, why in found.aside.items() if why == "id"]
    own = [planned.own(frames[planned.position]) for planned in plan] if candidates else []
    ids = find_ids(own, candidates, list(found.readings))
    if ids is not None:
        for planned, groups in zip(plan, ids.groups, strict=True):
            planned.groups = groups
    return ids


def build_tasks(
    plan: Sequence[PlannedTask], frames: list[pd.DataFrame], hints: ColumnHints, notes: list[str]
) -> tuple[list[Task], dict[str, str]]:
    """Return the tasks, and why each other value of the task column makes none."""
    made = [_task(planned, frames[planned.position]) for planned in plan]
    any_learnable = any(task is not None and is_learnable(task) for task in made)
    all_optional = len(plan) > 1 and all(planned.optional for planned in plan)
    tasks, refused, notes = [], {}, list(notes)
    for planned, task in zip(plan, made, strict=True):
        warnings = unmatched_warning(
            frames[0], frames[planned.position], plan[0].table.name, planned.table.name
        )
        if task is None or not is_learnable(task):
            reason = _reason(planned, task)
            allowed = planned.optional and (any_learnable or all_optional or not planned.label)
            if task is None or not allowed:
                if planned.rows is None:
                    raise InputError(
                        f"{planned.table.name}: {reason}, so there is nothing to learn from. "
                        "Choose another label."
                    )
                refused[planned.name] = reason
                rows = count(len(planned.rows), "row")
                text = f"Left out the task {quote(planned.name)} ({rows}): {reason}."
                notes.append(Note(text, kind="task left out"))
                continue
            warnings += _unlabelled_warning(planned, reason, plan, frames)
        task.warnings, task.hints = tuple(warnings), hints
        tasks.append(task)
    if not tasks:
        raise InputError(
            f"{plan[0].table.name}: every value of the task column has one class only, or no "
            "labels. Choose another label or task column."
        )
    for task in tasks:
        task.notes = (*task.warnings, *task.notes, *notes)
    return tasks, refused


def _task(planned: PlannedTask, frame: pd.DataFrame) -> Task | None:
    """Return the task, or None if none of its rows has a time."""
    table, roles = planned.table, planned.roles
    y = planned.y if planned.y is not None and planned.y.count() else None
    groups = planned.own(table.frame[roles.group]) if roles.group else planned.groups
    times = planned.own(table.frame[roles.time]) if roles.time else None
    if roles.in_order:
        times = planned.own(pd.Series(range(len(frame))))
    if times is not None and not times.count():
        return None
    notes = [*table.notes, *planned.notes]
    return Task(planned.own(frame), y, planned.name, groups, times, planned.outcome, notes=notes)


def _reason(planned: PlannedTask, task: Task | None) -> str:
    if task is None:
        return "no row has a time"
    label = f"the label {quote(planned.label)}"
    if not task.labelled:
        return f"{label} is empty in every row" if planned.rows is None else "no row has a label"
    if task.outcome == "number":
        return f"{label} is {task.y[0]:g} in every row"
    return f"{label} has one class only ({quote(task.classes[0])})"


def _unlabelled_warning(
    planned: PlannedTask, reason: str, plan: Sequence[PlannedTask], frames: list[pd.DataFrame]
) -> list[str]:
    """Say that a task has nothing to learn from, unless no label was asked for at all."""
    labels = dict.fromkeys(other.label for other in plan if other.label)
    if not labels:
        return []
    owner = planned.table.name if planned.rows is None or not planned.label else planned.name
    text = f"{reason}, so nothing can be checked against its labels."
    if planned.label is None:
        text = f"there is no column {listing(labels)}, so it is read as unlabelled."
    note = Note(text, kind="unlabelled", subject=owner)
    if planned.y is not None and planned.y.count():
        return [note]
    others = {name for k, frame in enumerate(frames) if k != planned.position for name in frame}
    own = [name for name in frames[planned.position] if name not in others]
    hint = f" (only it has {listing(own)})" if 0 < len(own) <= _FEW_CANDIDATES else ""
    return [
        note + Note(f" If its label has another name{hint}, add that to ", Option("label"), ".")
    ]
