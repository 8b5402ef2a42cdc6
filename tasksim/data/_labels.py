"""Find each file's label columns and turn them into classes, alike in all files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from tasksim._encoding.labels import MOST_CLASSES, as_vector, read_labels
from tasksim._encoding.spelling import name_key, value_key
from tasksim._utils.errors import InputError
from tasksim._utils.notes import Note, Option
from tasksim._utils.text import listing, quote
from tasksim.data._align import find_all
from tasksim.data._cut import Threshold, apply_cut, class_names, resolve
from tasksim.data._reader import as_list
from tasksim.data._suggest import suggest_label
from tasksim.data._table import Table

_CUT_ADVICE = Note(", each read as a class. If it is a measurement, set ", Option("cut"), ".")
#: Beyond these numbers of values, a label with fractions gets a note, any label is examined,
#: and a numeric label is refused.
_FEW_VALUES = 5
_MANY_VALUES = 20
_MOST_NUMBERS = 100
#: The fewest rows that a class needs, on average, in a label of many numbers or words.
_ROWS_A_NUMBER = 5
_ROWS_A_WORD = 3


@dataclass
class LabelColumn:
    """The label column ``column`` of the table at position ``table``."""

    table: int
    column: str
    y: pd.Series[Any]


def label_columns(tables: Sequence[Table], names: Sequence[str], label: Any) -> list[list[str]]:
    """Resolve ``label``: columns for all files, or a mapping from a file to its columns."""
    if isinstance(label, Mapping):
        return _per_file(tables, names, {str(file): keys for file, keys in label.items()})
    if not (keys := as_list(label)):
        raise InputError(
            "Name the label column with ",
            Option("label"),
            f". In {tables[0].name}, {quote(suggest_label(tables[0]))} looks likely.",
        )
    found = find_all(tables, keys)
    for table, columns in zip(tables, found, strict=True):
        if not columns:
            try:
                table.column(keys[0])
            except InputError as error:
                raise InputError(
                    error, " If its label has another name, add that to ", Option("label"), "."
                ) from None
    return found


def _per_file(
    tables: Sequence[Table], names: Sequence[str], label: dict[str, Any]
) -> list[list[str]]:
    known = [(name, t.name, PurePath(t.name).name) for t, name in zip(tables, names, strict=True)]
    if unknown := [file for file in label if file != "*" and not any(file in k for k in known)]:
        raise InputError(
            f"A label is given for {listing(unknown)}, but the files are {listing(names, 20)}."
        )
    found = []
    for table, spellings in zip(tables, known, strict=True):
        keys = as_list(next((label[key] for key in (*spellings, "*") if key in label), None))
        if not keys:
            raise InputError(f"{table.name}: no label is given for this file. Name one.")
        present = [name for key in keys if (name := table._find(key))]
        found.append(list(dict.fromkeys(present or [table.column(keys[0])])))
    return found


def read_label_columns(
    tables: Sequence[Table], columns: list[list[str]], cut: list[Threshold] | None
) -> tuple[list[LabelColumn], list[str]]:
    """Return the labels of every (table, label column), and notes."""
    targets = [
        LabelColumn(k, column, table._labels(column))
        for k, table in enumerate(tables)
        for column in columns[k]
    ]
    numeric = [t for t in targets if tables[t.table]._columns[t.column].reading.form == "number"]
    if cut and not numeric:
        table, column = tables[targets[0].table], targets[0].column
        raise InputError(
            f"{table.name}: the label {quote(column)} is not numeric (it holds "
            f"{listing(table.frame[column].dropna().unique(), 3) or 'nothing'}), so it cannot be "
            "cut. Remove the cut, or choose another label."
        )
    notes = _cut_all(tables, numeric, cut) if cut else []
    for target in targets:
        notes += _check_value_count(tables[target.table], target, insisted=cut is not None)
    return targets, notes + _spell_alike(targets)


def _cut_all(
    tables: Sequence[Table], targets: list[LabelColumn], cut: list[Threshold]
) -> list[str]:
    """Cut the targets. Columns of one name share their quantiles, so that classes correspond."""
    groups: dict[str, list[LabelColumn]] = {}
    for target in targets:
        groups.setdefault(name_key(target.column), []).append(target)
    notes = []
    for group in groups.values():
        values = [tables[t.table].frame[t.column].to_numpy(float, na_value=np.nan) for t in group]
        thresholds = resolve(cut, np.concatenate(values))
        for target, numbers in zip(group, values, strict=True):
            target.y = apply_cut(thresholds, numbers)
            if target.y.nunique() < 2:
                raise InputError(
                    f"{tables[target.table].name}: the cut leaves one class only, as "
                    f"{quote(target.column)} runs from {np.nanmin(numbers):g} to "
                    f"{np.nanmax(numbers):g}. Cut inside that range."
                )
        notes.append(
            f"Cut the label {quote(group[0].column)} into {listing(class_names(thresholds))}."
        )
    return notes


def _check_value_count(table: Table, target: LabelColumn, *, insisted: bool) -> list[str]:
    """Refuse a label with too many values to be meant as classes."""
    distinct, rows = target.y.nunique(), int(target.y.count())
    opening = f"{table.name}: the label {quote(target.column)}"
    if not rows:
        raise InputError(f"{opening} is empty in every row. Choose another label.")
    fractional = target.y.dtype.kind == "f" and distinct > _FEW_VALUES and (target.y % 1 > 0).any()
    if distinct <= _MANY_VALUES:
        return [f"{opening} takes {distinct} values" + _CUT_ADVICE] * bool(
            fractional and not insisted
        )
    numeric = target.y.dtype.kind in "iuf"
    cutting = Note("Cut it into classes, as with ", Option("cut", "median"))
    remedy = cutting if numeric else "Choose another label"
    opening += f" takes {distinct:,} values in {rows:,} rows"
    if distinct > MOST_CLASSES:
        raise InputError(f"{opening}; the limit is {MOST_CLASSES:,} classes. ", remedy, ".")
    if insisted:
        return []
    most = min(rows / _ROWS_A_NUMBER, _MOST_NUMBERS) if numeric else rows / _ROWS_A_WORD
    if target.y.dtype.kind == "f" or distinct > most:
        raise InputError(
            f"{opening}. ", remedy, ", or set ", Option("cut", "none"), " if each value is a class."
        )
    return [opening + _CUT_ADVICE] * numeric


def _spell_alike(targets: list[LabelColumn]) -> list[str]:
    """Spell each class in one way across files. Spellings within a file are left to Task."""
    textual = [target for target in targets if target.y.dtype.kind == "O"]
    if len(textual) < 2:
        return []
    spelling: dict[str, str] = {}
    changed: dict[str, str] = {}
    for target in textual:
        classes = read_labels(as_vector(target.y, target.column), target.column).classes
        own = {value_key(name): name for name in classes}
        other = {key for key, name in own.items() if spelling.setdefault(key, name) != name}
        if other:
            changes = {
                v: spelling[k] for v in target.y.dropna().unique() if (k := value_key(v)) in other
            }
            target.y = target.y.replace(changes)
            changed |= {old: new for old, new in changes.items() if old != new}
    if not changed:
        return []
    pairs = listing((f"{quote(old)} = {quote(new)}" for old, new in changed.items()), quoted=False)
    return [f"Read spellings of a label in different files as one class: {pairs}."]
