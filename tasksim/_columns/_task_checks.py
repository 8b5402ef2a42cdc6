"""Signs that a comparison is not what it seems. They yield notes and change no number."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tasksim._base import (
    Array,
    Booleans,
    Floats,
    Integers,
    Note,
    Option,
    amount,
    column_title,
    listing,
)
from tasksim._columns._frames import pattern_numbers

#: A task with fewer rows than this shows nothing of a column.
_FEW_ROWS = 8
#: A column may be in other units if its typical size differs by this factor.
UNIT_RATIO = 6
#: Checks look at no more rows of a task than this.
SAMPLED_ROWS = 1000
#: A column leaks the label if, sorted by it, the label changes this rarely compared with chance.
_LEAK_SHARE = 0.04
#: Chance must give this many more changes than the classes need, or nothing can be told.
_FEWEST_EXTRA_CHANGES = 9
#: A column's values must each span this many distinct rows for their labels to be no accident.
_ROWS_A_VALUE = 3
#: The difference between tasks, in a column's share of gaps, that earns a note.
_GAP_DIFFERENCE = 0.3
#: A category that this share of the other tasks' rows has is a real one, and no stand-in for a gap.
_USUAL_LEVEL = 0.1
#: Beyond this many columns with one kind of fault, the rest are only counted.
MOST_NOTES = 6


@dataclass(frozen=True)
class TaskColumns:
    """One task's columns as floats: NaN where missing, and level numbers for categories."""

    name: str
    X: Array
    codes: Integers


def identical_notes(tasks: Sequence[TaskColumns]) -> list[str]:
    """Name the tasks that have the same rows and labels."""
    groups: list[list[TaskColumns]] = []
    for task in tasks:
        twins = next((group for group in groups if _are_identical(group[0], task)), None)
        if twins is None:
            groups.append([task])
        else:
            twins.append(task)
    remark = "the rows are identical, so these are one task and their similarity says nothing new."
    subjects = [listing((t.name for t in group), quoted=False) for group in groups if group[1:]]
    return [Note(remark, kind="identical tasks", subject=subject) for subject in subjects]


def _are_identical(one: TaskColumns, other: TaskColumns) -> bool:
    return np.array_equal(one.codes, other.codes) and all(
        np.array_equal(one.X[rows], other.X[rows], equal_nan=True) for rows in (0, slice(None))
    )


def mismatch_notes(
    tasks: Sequence[TaskColumns],
    names: Sequence[str],
    categories: Collection[int],
    lows: Floats,
    highs: Floats,
    dates: Collection[int] = (),
) -> list[str]:
    """Name columns that differ oddly between tasks. ``lows`` and ``highs`` are tasks by columns."""
    large = np.array([len(task.X) >= _FEW_ROWS for task in tasks])
    tasks = list(compress(tasks, large))
    if len(tasks) < 2:
        return []
    lows, highs = lows[large], highs[large]
    constant = lows == highs
    notes = []
    for column in np.flatnonzero(constant.any(axis=0)).tolist():
        flat = constant[:, column]
        notes += _constant_note(tasks, names[column], column, column in categories, flat)

    # The extremes show which columns are worth the medians: those of other sizes, or far apart.
    sizes = np.where(constant, np.nan, np.fmax(np.abs(lows), np.abs(highs)))
    scaled = np.fmax.reduce(sizes) > UNIT_RATIO / 2 * np.fmin.reduce(sizes)
    floors, ceilings = (np.where(constant, np.nan, ends) for ends in (lows, highs))
    apart = np.fmax.reduce(floors) - np.fmin.reduce(ceilings) > np.fmax.reduce(highs - lows)
    for column in np.flatnonzero(scaled | apart).tolist():
        if column not in categories and column not in dates:
            varying = list(compress(tasks, ~constant[:, column]))
            notes += _unit_note(varying, names[column], column, bool(apart[column]))
    for column in categories:
        notes += _level_note(list(compress(tasks, ~constant[:, column])), names[column], column)
    return _capped(notes, "columns differ oddly between tasks")


def _constant_note(
    tasks: Sequence[TaskColumns], name: str, column: int, category: bool, constant: Booleans
) -> list[str]:
    flat = list(compress(tasks, constant))
    value = np.nanmax(flat[0].X[:, column])
    if constant.all():
        if all(np.nanmax(task.X[:, column]) == value for task in flat):
            return []
        text = "is constant within each task, so it only tells the tasks apart."
        return [Note(f"{column_title(name)} {text}", kind="constant in a task")]
    others = np.concatenate([task.X[:, column] for task in compress(tasks, ~constant)])
    if np.mean((others == value) | np.isnan(others)) > (_USUAL_LEVEL if category else 0.5):
        return []
    shown = "" if category or len(flat) > 1 else f" (all {value:g})"
    text = (
        f"{column_title(name)} is constant in {listing((t.name for t in flat), quoted=False)}"
        f"{shown} but varies elsewhere. If it was not measured there, leave it out with "
    )
    return [Note(text, Option("drop", name, function="read_tasks"), ".", kind="constant in a task")]


def _unit_note(tasks: Sequence[TaskColumns], name: str, column: int, apart: bool) -> list[str]:
    typical = {}
    for task in tasks:
        values = task.X[:: max(1, len(task.X) // SAMPLED_ROWS), column].astype(float)
        present = values[np.isfinite(values) & (values != 0)]
        if len(present) >= _FEW_ROWS:
            typical[task.name] = float(np.median(present if apart else np.abs(present)))
    if len(typical) < 2:
        return []
    low, high = min(typical, key=typical.__getitem__), max(typical, key=typical.__getitem__)
    if not apart and typical[high] < UNIT_RATIO * typical[low]:
        return []
    text = (
        f"{column_title(name)} is typically {amount(typical[low], 4)} in {low} but "
        f"{amount(typical[high], 4)} in {high}. Check that both use the same units."
    )
    return [Note(text, kind="other units", topic=name)]


def _level_note(tasks: Sequence[TaskColumns], name: str, column: int) -> list[str]:
    filled = [task for task in tasks if not np.isnan(task.X[:, column]).all()]
    for other in filled[1:]:
        if not np.intersect1d(filled[0].X[:, column], other.X[:, column]).size:
            text = (
                f"{column_title(name)} has no value in common between {filled[0].name} and "
                f"{other.name}. Check that both spell its categories alike."
            )
            return [Note(text, kind="other spellings")]
    return []


def missing_notes(tasks: Sequence[TaskColumns], names: Sequence[str]) -> list[str]:
    """Name columns that are mostly missing in some tasks and mostly present in others."""
    shares = np.array([np.isnan(task.X).mean(axis=0) for task in tasks])  # (tasks, columns)
    mostly = shares > 0.5
    uneven = mostly & ~mostly.all(axis=0) & (np.ptp(shares, axis=0) > _GAP_DIFFERENCE)
    notes: list[str] = []
    for task, own in zip(tasks, uneven, strict=True):
        if own.any():
            verb = "is" if own.sum() == 1 else "are"
            text = f"{listing(compress(names, own))} {verb} mostly missing, unlike in other tasks."
            notes.append(Note(text, kind="mostly missing", subject=task.name, topic="columns"))
    return _capped(notes, "tasks have columns that are mostly missing")


def leak_notes(tasks: Sequence[TaskColumns], names: Sequence[str]) -> list[str]:
    """Name columns that on their own all but fix the label."""
    found: dict[str, list[str]] = {}
    for task in tasks:
        # Sorted by such a column, the labels form about one run a class. Shuffling first
        # keeps the order of the file out of it.
        rows = np.random.default_rng(0).permutation(len(task.X))[:SAMPLED_ROWS]
        X, codes = task.X[rows], task.codes[rows]
        columns = np.flatnonzero(_sorts_labels(X, codes)).tolist()
        if not columns:
            continue
        # Where a few rows are repeated, any column that tells them apart fixes their labels.
        distinct = np.sort(np.unique(pattern_numbers(X.astype(float)), return_index=True)[1])
        few = max(len(distinct) / _ROWS_A_VALUE, 2 * len(np.unique(codes)))
        sorts_distinct = _sorts_labels(X[distinct], codes[distinct])
        for column in columns:
            if sorts_distinct[column] or len(np.unique(X[:, column])) <= few:
                found.setdefault(names[column], []).append(task.name)
    notes: list[str] = []
    for name, where in found.items():
        text = (
            f"{column_title(name)} gives the label away in {listing(where, quoted=False)}: it "
            "predicts it almost perfectly alone. If it is derived from the label, leave it "
        )
        drop = Option("drop", name, function="read_tasks")
        notes.append(Note(text, "out with ", drop, ".", kind="label leak"))
    return _capped(notes, "columns give the label away")


def _sorts_labels(X: Array, codes: Integers) -> Booleans:
    """Return which columns, if the rows are sorted by them, nearly sort the labels too."""
    counts = np.bincount(codes)
    # In a random order, the label is expected to change n − Σ n_c² / n times.
    by_chance = len(codes) - np.sum(counts**2) / len(codes)
    needed = np.count_nonzero(counts) - 1
    if by_chance < needed + _FEWEST_EXTRA_CHANGES:
        return np.zeros(X.shape[1], dtype=bool)
    changes = np.count_nonzero(np.diff(codes[np.argsort(X, axis=0)], axis=0), axis=0)
    return np.asarray(changes - needed <= _LEAK_SHARE * (by_chance - needed))


def _capped(notes: list[str], trouble: str) -> list[str]:
    if len(notes) <= MOST_NOTES + 1:
        return notes
    rest = Note(f"{len(notes) - MOST_NOTES:,} more {trouble}.", kind="more columns", topic=trouble)
    return [*notes[:MOST_NOTES], rest]
