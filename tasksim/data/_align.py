"""Give the tables of several files the same names for the same columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from tasksim._base import InputError, count, distinct_names, listing, quote
from tasksim._columns import (
    PERCENT,
    as_percent,
    fraction_tables,
    match_names,
    unit_key,
    units_clash,
)
from tasksim.data._formats._bytes import stem
from tasksim.data._table import Table, conventions


def task_names(files: Sequence[str]) -> list[str]:
    """Name tasks after their files' stems, with the folder or a number where stems repeat."""
    stems = [stem(file) for file in files]
    folders = [PurePath(file).parent.name for file in files]
    variety = Counter(name for name, _ in set(zip(stems, folders, strict=True)))
    return distinct_names(
        [
            f"{folder}/{name}" if folder and variety[name] > 1 else name
            for name, folder in zip(stems, folders, strict=True)
        ]
    )


def align(tables: Sequence[Table], rename: Mapping[str, str]) -> list[Table]:
    """Settle doubts by the other files, name headerless columns, and apply ``rename``."""
    shown = conventions(tables)
    model = next((table for table in tables if table.has_header), tables[0])
    aligned = [_by_position(table._settled(shown), model) for table in tables]
    for old in rename:
        if not any(match_names([old], table._names) for table in aligned):
            raise InputError(
                f"No file has a column {quote(old)} to rename. {aligned[-1].name} has "
                f"{listing(aligned[-1]._names, 20)}."
            )
    return _in_one_unit([renamed(table, rename) for table in aligned])


def _in_one_unit(tables: list[Table]) -> list[Table]:
    """Turn fractions into percentages where another file has those, and note other units."""
    for name in units_of(tables):
        own = {k: found for k, table in enumerate(tables) if (found := _named(table, name))}
        readings = [tables[k]._columns[found].reading for k, found in own.items()]
        units = {unit_key(r.unit): r.unit for r in readings if r.unit}
        places = list(own.items())
        if len(units) > 1:
            k, found = places[0]
            remark = f"column {quote(found)} {units_clash(list(units.values()))}"
            tables[k] = replace(tables[k], _remarks=(*tables[k]._remarks, remark))
            continue
        for position in fraction_tables(readings):
            (k, found), reading = places[position], readings[position]
            values = pd.Series(as_percent(reading.values.to_numpy(float, na_value=np.nan)))
            remarks = (*reading.remarks, "fractions as percentages, as other files have them,")
            reading = replace(reading, values=values, unit=PERCENT, remarks=remarks)
            tables[k] = tables[k]._with_reading(found, reading)
    return tables


def _named(table: Table, name: str) -> str | None:
    return next((table._names[k] for k in match_names([name], table._names).values()), None)


def units_of(tables: Sequence[Table]) -> dict[str, str]:
    """Return the unit of each column that has one, under the first file's spelling of both."""
    units: dict[str, str] = {}
    for table in tables:
        for name, column in table._columns.items():
            if column.reading.unit:
                units.setdefault(_named(tables[0], name) or name, column.reading.unit)
    return units


def _by_position(table: Table, model: Table) -> Table:
    if table.has_header:
        return table
    width, expected = table.frame.shape[1], model.frame.shape[1]
    if width != expected:
        raise InputError(
            f"{table.name} has no header, so its columns match by position, but it has "
            f"{count(width, 'column')} and {model.name} has {expected:,}. Give both files a header."
        )
    if not model.has_header:
        return table
    remark = f"found no header, so columns took the names of {model.name} by position."
    return table._renamed(model.frame.columns, remark)


def renamed(table: Table, rename: Mapping[str, str]) -> Table:
    """Return ``table`` with those of the old names that it has replaced by the new."""
    found = match_names(list(rename), table._names)
    changes = {table._names[position]: rename[old] for old, position in found.items()}
    changes = {old: new for old, new in changes.items() if old != new}
    if not changes:
        return table
    names = [changes.get(name, name) for name in table.frame.columns]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(
            f"{table.name}: renaming would give two columns the name {quote(repeated[0])}. "
            "Choose a name that the file does not have."
        )
    pairs = listing((f"{quote(old)} to {quote(new)}" for old, new in changes.items()), quoted=False)
    return table._renamed(names, f"renamed {pairs}.")


def find_in_any(tables: Sequence[Table], key: str | int) -> list[str | None]:
    """Return each table's column for ``key``, refusing a key that none of them has."""
    found = [table.find(key) for table in tables]
    # A name such as "3" in one file is no position in another.
    named = [isinstance(key, str) and bool(match_names([key], t._names)) for t in tables]
    if any(named):
        return [name if by_name else None for name, by_name in zip(found, named, strict=True)]
    if not any(found):
        tables[0].column(key)
    return found


def find_all(tables: Sequence[Table], keys: Iterable[str | int]) -> list[list[str]]:
    """Return the columns that each table has among ``keys``."""
    found = [find_in_any(tables, key) for key in keys]
    return [
        list(dict.fromkeys(name for names in found if (name := names[k])))
        for k in range(len(tables))
    ]
