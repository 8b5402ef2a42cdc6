"""Make the planned tasks, and say why any cannot be made or has nothing to learn from."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tasksim._base import InputError, Note, Option, count, listing, quote
from tasksim._columns import ColumnHints, FoundIds, SharedColumns, find_ids
from tasksim._tasks import Task
from tasksim.data._matches import unmatched_warning
from tasksim.data._plan import PlannedTask

#: Up to this many columns that only an unlabelled file has are offered as its label.
_FEW_CANDIDATES = 3


def is_learnable(task: Task) -> bool:
    """Return whether a task has labels that vary."""
    return task.labelled and bool(np.any(task.y != task.y[0]))


def guess_groups(
    plan: Sequence[PlannedTask], frames: list[pd.DataFrame], found: SharedColumns
) -> FoundIds | None:
    """Group the planned tasks by an id column that repeats, if there is one, and return it."""
    if not (candidates := [name for name, why in found.aside.items() if why == "id"]):
        return None
    own = [planned.own(frames[planned.position]) for planned in plan]
    if (ids := find_ids(own, candidates, list(found.readings))) is None:
        return None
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
                notes.append(f"Left out the task {quote(planned.name)} ({rows}): {reason}.")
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
    groups, times = (planned.own(table.frame[n]) if n else None for n in (roles.group, roles.time))
    groups = planned.groups if groups is None else groups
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
    opening = f"{owner}: {reason}, so nothing can be checked against its labels."
    if planned.label is None:
        opening = f"{owner} has no column {listing(labels)}, so it is read as unlabelled."
    elif planned.y is not None and planned.y.count():
        return [opening]
    others = {name for k, frame in enumerate(frames) if k != planned.position for name in frame}
    own = [name for name in frames[planned.position] if name not in others]
    hint = f" (only it has {listing(own)})" if 0 < len(own) <= _FEW_CANDIDATES else ""
    return [
        Note(f"{opening} If its label has another name{hint}, add that to ", Option("label"), ".")
    ]
