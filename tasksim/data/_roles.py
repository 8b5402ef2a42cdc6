"""Which columns are the label, the task, the group and the time: as named, or as suggested."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from tasksim._base import InputError, Note, Option, listing, quote
from tasksim._columns import find_name, match_names, name_key, name_words, read_groups, value_key
from tasksim.data._limits import MOST_TASKS
from tasksim.data._matching import suggest_renames
from tasksim.data._reader import as_list
from tasksim.data._table import Table

_TITLES = {"label": "label", "by": "task column", "group": "group", "time": "time"}
_EXCLUSIVE = (("label", "by"), ("label", "group"), ("label", "time"), ("by", "group"))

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
#: A column with up to this many values, in a sample of this size, could hold classes.
_FEW_VALUES = 10
_SAMPLE_ROWS = 20_000
#: A column may be another file's under a new name if this share of its values recurs there.
_RECURRING = 0.2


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


def find_all(tables: Sequence[Table], keys: Iterable[str | int]) -> list[list[str]]:
    """Return the columns that each table has among ``keys``, refusing a key that none has."""
    columns: list[list[str]] = [[] for _ in tables]
    for key in keys:
        # A name such as "3" in one file is no position in another.
        found = [find_name(key, t._names) if isinstance(key, str) else None for t in tables]
        if not any(found):
            found = [table.find(key) for table in tables]
        if not any(found):
            tables[0].column(key)
        for own, name in zip(columns, found, strict=True):
            if name and name not in own:
                own.append(name)
    return columns


def check_obeyed(
    tables: Sequence[Table], named: Mapping[str, Any], targets: Collection[int]
) -> None:
    """Refuse options that a file would escape. ``named`` maps each option to its columns.

    The files at the positions ``targets`` need every such column but the task column. Another
    file may lack one, unless it seems to have it under another name.
    """
    dropped = find_all(tables, as_list(named["drop"]))
    for option in ("by", "group", "time", "keep", "text"):
        for key in as_list(named[option]):
            found = [
                own[0] if own and table.frame[own[0]].count() else None
                for table, own in zip(tables, find_all(tables, [key]), strict=True)
            ]
            first = next((k for k, own in enumerate(found) if own), 0)
            name = found[first] or str(key)
            for k, table in enumerate(tables):
                if found[k]:
                    continue
                problem = "has no column" if table.find(key) is None else "has no value in"
                opening = Note(f"{table.name} {problem} {quote(name)}, which ", Option(option))
                other = _other_name(table, tables[first], name) if found[first] else None
                if other and other not in dropped[k]:
                    raise InputError(
                        opening,
                        f" names. If {quote(other)} is that column, match them with ",
                        Option("rename", {other: name}),
                        ". If not, leave it out with ",
                        Option("drop", other),
                        ".",
                    )
                if k in targets and option != "by":
                    raise InputError(
                        opening,
                        " names. Add it to that file, match its name there with ",
                        Option("rename"),
                        ", or do without the option.",
                    )


def _other_name(table: Table, model: Table, name: str) -> str | None:
    """Return a column that only ``table`` has, and that is like the model's column ``name``."""
    shared = match_names(table._names, model._names)
    renames = suggest_renames([model, table])
    values = read_groups(model.frame[name], len(model.frame), name)
    for other in table._names:
        if other in shared:
            continue
        own = set(read_groups(table.frame[other], len(table.frame), other)) - {""}
        recur = len(own) > 2 and len(own.intersection(values)) > _RECURRING * len(own)
        if recur or renames.get(other) == name or table.forms[other] == model.forms[name] == "date":
            return other
    return None


def may_lack_labels(name: str, unlabelled: bool | str | None, *, first: bool) -> bool:
    """Return whether ``unlabelled``, as ``read_tasks`` takes it, covers this file or task."""
    if isinstance(unlabelled, str):
        return value_key(name) == value_key(unlabelled)
    return first if unlabelled is None else bool(unlabelled)


def label_columns(
    tables: Sequence[Table], names: Sequence[str], label: Any, unlabelled: bool | str | None
) -> list[list[str]]:
    """Resolve ``label``: columns for all files, or a mapping from a file to its columns."""
    per_file = isinstance(label, Mapping) and bool(label)
    own_keys = _keys_by_file(tables, names, label) if per_file else [[] for _ in tables]
    shared = as_list(label.get("*") if per_file else label)
    if not per_file and not shared and unlabelled is not True:
        likely = suggest_label(tables[0])
        hint = f"{tables[0].name} has {listing(tables[0]._names, 20)}"
        if likely:
            hint = f"In {tables[0].name}, {quote(likely)} looks likely"
        raise InputError("Name the label column with ", Option("label"), f". {hint}.")
    found = find_all(tables, shared)
    for k, (table, own) in enumerate(zip(tables, own_keys, strict=True)):
        if own:
            found[k] = find_all([table], own)[0]
    for k, table in enumerate(tables):
        optional = not own_keys[k] and may_lack_labels(names[k], unlabelled, first=k == 0)
        if optional and _stands_in_for_a_label(k, tables, found, shared):
            found[k] = []
        if found[k] or optional:
            continue
        if not shared:
            raise InputError(f"{table.name}: no label is given for this file. Name one.")
        try:
            table.column(shared[0])
        except InputError as error:
            raise InputError(
                error, " If its label has another name, add that to ", Option("label"), "."
            ) from None
    return found


def _stands_in_for_a_label(
    k: int, tables: Sequence[Table], found: list[list[str]], keys: list[Any]
) -> bool:
    """Return whether a position such as "last" met a feature, the file having no label column."""
    own = tables[k]._names
    if match_names([str(key) for key in keys], own):
        return False
    others = [(t._names, found[j]) for j, t in enumerate(tables) if j != k and found[j]]
    return bool(others) and all(
        match_names(found[k], columns) and not match_names(labels, own)
        for columns, labels in others
    )


def _keys_by_file(
    tables: Sequence[Table], names: Sequence[str], label: Mapping[Any, Any]
) -> list[list[Any]]:
    """Return the labels given for each file, by its task's name, its path or its own name."""
    given = {str(file): as_list(keys) for file, keys in label.items() if file != "*"}
    known = [(name, t.name, PurePath(t.name).name) for t, name in zip(tables, names, strict=True)]
    unknown = [file for file in given if not any(file in spellings for spellings in known)]
    if unknown:
        raise InputError(
            f"A label is given for {listing(unknown)}, but the files are {listing(names, 20)}."
        )
    return [next((given[file] for file in spellings if file in given), []) for spellings in known]


def is_keyword(key: object, word: str, tables: Sequence[Table]) -> bool:
    """Return whether an option was given as this word, and no file has a column of that name."""
    given = isinstance(key, str) and key.strip().lower() == word
    return given and not any(table.find(key) for table in tables)


def find_roles(
    tables: Sequence[Table], labels: list[list[str]], named: Mapping[str, Any], *, in_order: bool
) -> list[Roles]:
    """Find each file's task, group and time columns. A file may lack any of them."""
    columns = {"label": labels}
    for option in ("by", "group", "time"):
        columns[option] = find_all(tables, as_list(named[option]))
        several = max(columns[option], key=len)
        if len(several) > 1:
            raise InputError(Option(option), f" takes one column; got {listing(several)}.")
    roles = []
    for k, table in enumerate(tables):
        for one, other in _EXCLUSIVE:
            both = set(columns[one][k]) & set(columns[other][k])
            if both:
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
        values, form = table.frame[name].dropna(), table.forms[name]
        if values.empty:
            own.time = None
        elif form in ("date", "number"):
            forms.setdefault(form, table.name)
        else:
            raise InputError(
                f"{table.name}: the time {quote(name)} must hold dates or numbers, but holds "
                f"{listing(values.unique(), 3)}. Write dates as in 2024-03-31."
            )
    if len(forms) > 1:
        raise InputError(
            f"The time holds dates in {forms['date']} but numbers in {forms['number']}, so their "
            "rows cannot be put in one order. Write both in the same way."
        )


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
    only_first = classes == likely == names[:1]
    return names[0] if only_first and table.kinds[names[0]] != "number" else None


def suggest_by(table: Table) -> str | None:
    """Return a column whose name says that it holds tasks, if there is one."""
    sizes = {name: size for name, size in _varying(table, ()).items() if size <= MOST_TASKS}
    return _by_name(sizes, _TASK_NAMES)


def _varying(table: Table, taken: Collection[str]) -> dict[str, int]:
    usable = [
        n for n, kind in table.kinds.items() if kind in ("number", "category") and n not in taken
    ]
    rows = table.frame.iloc[:: 1 + len(table.frame) // _SAMPLE_ROWS]
    sizes = {name: rows[name].nunique() for name in usable}
    return {name: size for name, size in sizes.items() if size > 1}


def _by_name(columns: Collection[str], words: Sequence[str]) -> str | None:
    keys = {name_key(name): name for name in columns}
    return next((keys[word] for word in words if word in keys), None)
