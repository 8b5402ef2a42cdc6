"""Find each file's label columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from tasksim._base import InputError, Option, listing, quote
from tasksim._columns import match_names, value_key
from tasksim.data._align import find_all
from tasksim.data._reader import as_list
from tasksim.data._suggest import suggest_label
from tasksim.data._table import Table


def may_lack_labels(name: str, unlabelled: bool | str | None, *, first: bool) -> bool:
    """Return whether ``unlabelled``, as ``read_tasks`` takes it, covers this file or task."""
    if isinstance(unlabelled, str):
        return value_key(name) == value_key(unlabelled)
    return first if unlabelled is None else bool(unlabelled)


def label_columns(
    tables: Sequence[Table], names: Sequence[str], label: Any, unlabelled: bool | str | None
) -> list[list[str]]:
    """Resolve ``label``: columns for all files, or a mapping from a file to its columns."""
    optional = [may_lack_labels(name, unlabelled, first=k == 0) for k, name in enumerate(names)]
    if isinstance(label, Mapping) and label:
        return _per_file(tables, names, {str(file): keys for file, keys in label.items()}, optional)
    if not (keys := as_list(label)):
        if unlabelled is True:
            return [[] for _ in tables]
        hint = f"{tables[0].name} has {listing(tables[0]._names, 20)}"
        if likely := suggest_label(tables[0]):
            hint = f"In {tables[0].name}, {quote(likely)} looks likely"
        raise InputError("Name the label column with ", Option("label"), f". {hint}.")
    found = find_all(tables, keys)
    for k, table in enumerate(tables):
        if optional[k] and _stands_in_for_a_label(k, tables, found, keys):
            found[k] = []
        if not found[k] and not optional[k]:
            try:
                table.column(keys[0])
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


def _per_file(
    tables: Sequence[Table], names: Sequence[str], label: dict[str, Any], optional: list[bool]
) -> list[list[str]]:
    known = [(name, t.name, PurePath(t.name).name) for t, name in zip(tables, names, strict=True)]
    if unknown := [file for file in label if file != "*" and not any(file in k for k in known)]:
        raise InputError(
            f"A label is given for {listing(unknown)}, but the files are {listing(names, 20)}."
        )
    shared = as_list(label.get("*"))
    spelt_right = not shared or any(table.find(key) for table in tables for key in shared)
    found = []
    for table, spellings, may_lack in zip(tables, known, optional, strict=True):
        own = as_list(next((label[key] for key in spellings if key in label), None))
        keys = own or shared
        present = [name for key in keys if (name := table.find(key))]
        if not present and not (may_lack and spelt_right and not own):
            if not keys:
                raise InputError(f"{table.name}: no label is given for this file. Name one.")
            table.column(keys[0])
        found.append(list(dict.fromkeys(present)))
    return found
