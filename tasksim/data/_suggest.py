"""Guess which column is the label, and which names the tasks."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from tasksim._encoding.spelling import name_key
from tasksim.data._limits import MOST_TASKS
from tasksim.data._table import Table

_LABEL_NAMES = (
    "label", "target", "class", "outcome", "diagnosis", "response", "y", "result", "survived",
    "churn", "quality", "species", "category",
)  # fmt: skip
_TASK_NAMES = (
    "task", "dataset", "domain", "site", "clinic", "hospital", "centre", "center", "school",
    "source", "study", "cohort", "group", "batch", "species", "country", "region",
)  # fmt: skip
_FEW_VALUES = 10
_SAMPLE_ROWS = 20_000


def suggest_label(table: Table, taken: Collection[str] = ()) -> str:
    """Return the column, other than those ``taken``, that most looks like a label."""
    sizes = _varying(table, taken)
    names = list(table.frame.columns)
    if named := _by_name(sizes, _LABEL_NAMES):
        return named
    ends = [name for name in (names[-1], names[0]) if name in sizes]
    choices = [
        *(name for name in ends if sizes[name] <= _FEW_VALUES),
        *(name for name in ends if table.kinds[name] == "category"),
        *sorted(
            (name for name in reversed(sizes) if sizes[name] <= _FEW_VALUES), key=sizes.__getitem__
        ),
        *reversed(sizes),
    ]
    return str(choices[0] if choices else names[-1])


def suggest_by(table: Table) -> str | None:
    """Return a column whose name says that it holds tasks, if there is one."""
    sizes = {name: size for name, size in _varying(table, ()).items() if size <= MOST_TASKS}
    return _by_name(sizes, _TASK_NAMES)


def _varying(table: Table, taken: Collection[str]) -> dict[str, int]:
    usable = [
        n for n, kind in table.kinds.items() if kind in ("number", "category") and n not in taken
    ]
    rows = table.frame.iloc[:: 1 + len(table.frame) // _SAMPLE_ROWS]
    return {name: size for name in usable if (size := rows[name].nunique()) > 1}


def _by_name(columns: Collection[str], words: Sequence[str]) -> str | None:
    keys = {name_key(name): name for name in columns}
    return next((keys[word] for word in words if word in keys), None)
