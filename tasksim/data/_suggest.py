"""Guess which column is the label, and which names the tasks."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from tasksim._columns import name_key, name_words
from tasksim.data._limits import MOST_TASKS
from tasksim.data._table import Table

#: Names of labels, the surest first.
_LABEL_NAMES = (
    "label", "labels", "target", "class", "classes", "outcome", "diagnosis", "response", "y",
    "result", "survived", "churn", "quality",
)  # fmt: skip
#: Words that make a label of a column with few values, as in "is_fraud" or "target class".
_LABEL_WORDS = frozenset(
    {"label", "target", "outcome", "diagnosis", "churn", "churned", "default", "defaulted"}
    | {"fraud", "spam", "attrition", "exited", "died", "death", "readmitted", "sentiment"}
)
#: Names of labels that features bear as often.
_POSSIBLE_NAMES = ("species", "variety", "type", "category", "status")
#: Columns that describe a row, and that few would predict.
_BACKGROUND_NAMES = frozenset(
    {"sex", "gender", "age", "year", "month", "day", "weekday", "race", "state", "city", "town"}
    | {"split", "fold", "set", "name"}
)
_TASK_NAMES = (
    "task", "dataset", "domain", "site", "clinic", "hospital", "centre", "center", "school",
    "source", "study", "cohort", "group", "batch", "species", "country", "region",
)  # fmt: skip
_FEW_VALUES = 10
_SAMPLE_ROWS = 20_000


def suggest_label(table: Table, taken: Collection[str] = ()) -> str | None:
    """Return the label among the columns not ``taken``, or None if the user must be asked.

    A column is the label if its name says so, or if it is the first or the last and no other
    column could hold classes.
    """
    sizes = _varying(table, taken)
    keys = {name_key(name) for name in table.kinds}
    # Beside x, a y of many values is a coordinate, unless the two are all that there is.
    if "x" in keys and len(keys) > 2:
        sizes = {n: size for n, size in sizes.items() if name_key(n) != "y" or size <= _FEW_VALUES}
    few = [name for name, size in sizes.items() if size <= _FEW_VALUES]
    worded = [name for name in few if _LABEL_WORDS & set(name_words(name).split())]
    named = _by_name(sizes, _LABEL_NAMES)
    # A passenger's class is no label beside "survived".
    if named and name_key(named) == "class":
        return _by_name(sizes, ("survived", "churn")) or named
    if named or len(worded) == 1:
        return named or worded[0]

    names = [name for name in table.kinds if name in sizes]
    ends = names[-1:] + names[:1]
    classes = [name for name in names if name in few or table.kinds[name] == "category"]
    likely = [n for n in classes if name_key(n) not in _BACKGROUND_NAMES]
    if worded or not likely:
        return None
    possible = _by_name([name for name in ends if name in likely], _POSSIBLE_NAMES)
    rival = likely[-1] == names[-1] != possible and sizes[names[-1]] == 2
    if possible and not rival:
        return possible
    likely = [name for name in likely if name_key(name) not in _TASK_NAMES]
    if len(likely) == 1 and likely[0] == names[-1]:
        return likely[0]
    # A first column of a few numbers is as often a dose or a batch.
    return (
        names[0] if classes == likely == names[:1] and table.kinds[names[0]] != "number" else None
    )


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
