"""Give several files' columns the same names and units, and propose matches between the rest."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import InputError, Note, Option, count, distinct_names, listing, quote
from tasksim._columns import (
    PERCENT,
    as_percent,
    find_name,
    fraction_tables,
    in_unit,
    match_names,
    name_key,
    name_words,
    unit_notes,
    value_key,
)
from tasksim.data._files import stem
from tasksim.data._table import Table, shown_in

#: The least likeness of two columns, from 0 to 1, that is worth proposing.
_LIKELY = 0.75
#: Beyond this many pairs of unmatched columns, nothing is proposed.
_MOST_PAIRS = 2500
_SAMPLE_ROWS = 500
#: Words longer than this may differ in their endings, as "smoker" and "smokes" do.
_STEM = 5
_YES_OR_NO = frozenset({"yes", "no", "y", "n", "true", "false", "t", "f"})
_WORDS = re.compile(r"[^\W\d_]+|\d+")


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
    shown = shown_in(tables)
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
    """Give each column the first file's unit, or note that it cannot be converted."""
    for name, unit in units_of(tables).items():
        found = [find_name(name, table._names) for table in tables]
        places = [(k, own) for k, own in enumerate(found) if own]
        for k, own in places:
            converted = in_unit(tables[k]._columns[own].reading, unit)
            if converted:
                tables[k] = tables[k]._with_reading(own, converted)
        readings = [tables[k]._columns[own].reading for k, own in places]
        first, spelling = places[0]
        clash = unit_notes(spelling, readings)
        if clash:
            tables[first] = tables[first]._noted(*clash)
            continue
        for position in fraction_tables(readings):
            (k, own), reading = places[position], readings[position]
            values = pd.Series(as_percent(reading.values.to_numpy(float, na_value=np.nan)))
            remarks = (*reading.remarks, "fractions as percentages, as other files have them,")
            reading = replace(reading, values=values, unit=PERCENT, remarks=remarks)
            tables[k] = tables[k]._with_reading(own, reading)
    return tables


def units_of(tables: Sequence[Table]) -> dict[str, str]:
    """Return the unit of each column that has one, under the first file's spelling of both."""
    units: dict[str, str] = {}
    for table in tables:
        for name, column in table._columns.items():
            if column.reading.unit:
                units.setdefault(find_name(name, tables[0]._names) or name, column.reading.unit)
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
    return table._renamed(model._names)._noted(Note(remark, kind="by position"))


def renamed(table: Table, rename: Mapping[str, str]) -> Table:
    """Return ``table`` with those of the old names that it has replaced by the new."""
    found = match_names(list(rename), table._names)
    changes = {table._names[position]: rename[old] for old, position in found.items()}
    changes = {old: new for old, new in changes.items() if old != new}
    if not changes:
        return table
    names = [changes.get(name, name) for name in table.frame.columns]
    repeated = [name for name, times in Counter(names).items() if times > 1]
    if repeated:
        raise InputError(
            f"{table.name}: renaming would give two columns the name {quote(repeated[0])}. "
            "Choose a name that the file does not have."
        )
    pairs = listing((f"{quote(old)} to {quote(new)}" for old, new in changes.items()), quoted=False)
    return table._renamed(names)._noted(Note(f"renamed {pairs}.", kind="renamed"))


def suggest_renames(tables: Sequence[Table]) -> dict[str, str]:
    """Propose ``rename`` for ``read_tasks``: later files' names, to the first file's.

    Two columns are proposed if each lacks a match, both are of one type, and they have similar
    names or the same categories.

    Examples
    --------
    >>> import tasksim
    >>> one = tasksim.read_table(b"weight,sex\\n70,male\\n61,female\\n")
    >>> other = tasksim.read_table(b"Weight (kg),gender\\n82,male\\n55,female\\n")
    >>> suggest_renames([one, other])
    {'Weight (kg)': 'weight', 'gender': 'sex'}
    """
    first, *others = (table.frame for table in tables)
    return {old: new for frame in others for old, new in _likely_matches(first, frame).items()}


def unmatched_warning(first: pd.DataFrame, other: pd.DataFrame, *owners: str) -> list[str]:
    """Warn if most columns of either frame have no match in the other."""
    shared = len(match_names(list(first.columns), list(other.columns)))
    widths = first.shape[1], other.shape[1]
    if 2 * shared >= max(widths):
        return []
    pairs = [f"{quote(old)} is {quote(new)}" for old, new in _likely_matches(first, other).items()]
    guess = f" Perhaps {listing(pairs, 3, quoted=False)}." if pairs else ""
    return [
        Note(
            f"{owners[0]} and {owners[1]} are compared on the {count(shared, 'column')} that they "
            f"share, though they have {widths[0]:,} and {widths[1]:,}.{guess} ",
            Option("rename"),
            " matches names that differ.",
            kind="few shared columns",
        )
    ]


def _likely_matches(first: pd.DataFrame, other: pd.DataFrame) -> dict[str, str]:
    found = match_names(list(first.columns), list(other.columns))
    wanted = [name for name in first.columns if name not in found]
    spare = [name for k, name in enumerate(other.columns) if k not in found.values()]
    if len(wanted) * len(spare) > _MOST_PAIRS:
        return {}
    ours = {name: _contents(first[name]) for name in wanted}
    theirs = {name: _contents(other[name]) for name in spare}
    scores = {
        (old, new): max(_name_likeness(old, new), _level_likeness(levels, ours[new][1]))
        for old, (kind, levels) in theirs.items()
        for new in wanted
        if kind == ours[new][0]
    }
    matches: dict[str, str] = {}
    for old, new in sorted(scores, key=scores.__getitem__, reverse=True):
        if scores[old, new] >= _LIKELY and old not in matches and new not in matches.values():
            matches[old] = new
    return {old: matches[old] for old in spare if old in matches}


def _contents(column: pd.Series[Any]) -> tuple[str, set[str]]:
    """Return a column's type, and its categories if they are words that say what it is."""
    if column.dtype.kind in "biufM":
        return "date" if column.dtype.kind == "M" else "number", set()
    return "words", set(map(value_key, column.iloc[:_SAMPLE_ROWS].dropna().unique())) - _YES_OR_NO


def _level_likeness(one: set[str], other: set[str]) -> float:
    return 0.9 * len(one & other) / len(one | other) if len(one & other) > 1 else 0.0


def _name_likeness(one: str, other: str) -> float:
    """Score names by their spelling, or by one being an abbreviation or a part of the other."""
    short, long = sorted((_WORDS.findall(name_words(name)) for name in (one, other)), key=len)
    numbers = [[word for word in words if word.isdecimal()] for words in (short, long)]
    if not short or (all(numbers) and numbers[0] != numbers[1]):
        return 0.0
    spelling = SequenceMatcher(None, name_key(one), name_key(other)).ratio()
    initials = len(long) > 1 and "".join(short) == "".join(word[0] for word in long)
    contained = all(any(_abbreviates(word, each) for each in long) for word in short)
    # An abbreviation is always proposed. Squaring asks more of names that are only spelled alike.
    return _LIKELY + (1 - _LIKELY) * spelling if initials or contained else spelling**2


def _abbreviates(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return (
        short == long
        or (len(short) > 2 and long.startswith(short))
        or (len(short) > _STEM and len(long) - len(short) < 3 and long.startswith(short[:-1]))
    )
