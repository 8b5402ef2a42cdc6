"""Signs that a comparison is not what it seems. They yield notes and change no number."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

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

_FEW_ROWS = 8
_UNIT_RATIO = 6
_LEAK_ROWS = 1000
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
_MOST_NOTES = 6
_DROP = Option("drop", function="read_tasks")


@dataclass(frozen=True)
class TaskColumns:
    """One task's columns as floats: NaN where missing, and level numbers for categories."""

    name: str
    X: Array
    codes: Integers


def identical_notes(samples: Sequence[TaskColumns]) -> list[str]:
    """Name the tasks that have the same rows and labels."""
    groups: dict[tuple[int, bytes], list[list[TaskColumns]]] = {}
    for sample in samples:
        candidates = groups.setdefault((len(sample.X), sample.X[0].astype(float).tobytes()), [])
        for twins in candidates:
            same_labels = np.array_equal(twins[0].codes, sample.codes)
            if same_labels and np.array_equal(twins[0].X, sample.X, equal_nan=True):
                twins.append(sample)
                break
        else:
            candidates.append([sample])
    return [
        f"{listing((twin.name for twin in twins), quoted=False)}: the rows are identical, so "
        "these are one task and their similarity says nothing new."
        for candidates in groups.values()
        for twins in candidates
        if len(twins) > 1
    ]


def mismatch_notes(
    samples: Sequence[TaskColumns],
    names: Sequence[str],
    categories: Collection[int],
    lows: Floats,
    highs: Floats,
    dates: Collection[int] = (),
) -> list[str]:
    """Name columns that differ oddly between tasks. ``lows`` and ``highs`` are tasks by columns."""
    large = np.array([len(sample.X) >= _FEW_ROWS for sample in samples])
    samples = [sample for sample, enough in zip(samples, large, strict=True) if enough]
    if len(samples) < 2:
        return []
    lows, highs = lows[large], highs[large]
    constant = lows == highs
    notes = []
    for column in np.flatnonzero(constant.any(axis=0)).tolist():
        notes += _constant_note(samples, names[column], column, column in categories, constant)

    sizes = np.where(constant, np.nan, np.fmax(np.abs(lows), np.abs(highs)))
    scaled = np.fmax.reduce(sizes) > _UNIT_RATIO / 2 * np.fmin.reduce(sizes)
    floors, ceilings = (np.where(constant, np.nan, ends) for ends in (lows, highs))
    apart = np.fmax.reduce(floors) - np.fmin.reduce(ceilings) > np.fmax.reduce(highs - lows)
    for column in np.flatnonzero(scaled | apart).tolist():
        if column not in categories and column not in dates:
            varying = [s for s, flat in zip(samples, constant[:, column], strict=True) if not flat]
            notes += _unit_note(varying, names[column], column, bool(apart[column]))
    for column in categories:
        notes += _level_note(samples, names[column], column, constant[:, column])
    return _capped(notes, "differ oddly between tasks")


def _constant_note(
    samples: Sequence[TaskColumns], name: str, column: int, category: bool, constant: Array
) -> list[str]:
    flat = [sample for sample, same in zip(samples, constant[:, column], strict=True) if same]
    value = np.nanmax(flat[0].X[:, column])
    rest = [
        s.X[:, column] for s, same in zip(samples, constant[:, column], strict=True) if not same
    ]
    if not rest:
        return [
            f"{column_title(name)} is constant within each task, so it only tells the tasks apart."
        ] * any(np.nanmax(sample.X[:, column]) != value for sample in flat)
    others = np.concatenate(rest)
    if np.mean((others == value) | np.isnan(others)) > (_USUAL_LEVEL if category else 0.5):
        return []
    shown = "" if category or len(flat) > 1 else f" (all {value:g})"
    return [
        Note(
            f"{column_title(name)} is constant in {listing((s.name for s in flat), quoted=False)}"
            f"{shown} but varies elsewhere. If that stands for “not measured”, consider ",
            _DROP,
            ".",
        )
    ]


def _unit_note(samples: Sequence[TaskColumns], name: str, column: int, apart: bool) -> list[str]:
    typical = {}
    for sample in samples:
        values = sample.X[:: max(1, len(sample.X) // _LEAK_ROWS), column].astype(float)
        if len(present := values[np.isfinite(values) & (values != 0)]) >= _FEW_ROWS:
            typical[sample.name] = float(np.median(present if apart else np.abs(present)))
    if len(typical) < 2:
        return []
    low, high = min(typical, key=typical.__getitem__), max(typical, key=typical.__getitem__)
    if not apart and typical[high] < _UNIT_RATIO * typical[low]:
        return []
    return [
        f"{column_title(name)} is typically {amount(typical[low], 4)} in {low} but "
        f"{amount(typical[high], 4)} in {high}. Check that both use the same units."
    ]


def _level_note(
    samples: Sequence[TaskColumns], name: str, column: int, constant: Array
) -> list[str]:
    levels = [
        (sample.name, set(np.unique(values[~np.isnan(values)])))
        for sample, flat in zip(samples, constant, strict=True)
        if not flat and not np.isnan(values := sample.X[:, column]).all()
    ]
    for other, found in levels[1:]:
        if not found & levels[0][1]:
            return [
                f"{column_title(name)} has no value in common between {levels[0][0]} and {other}. "
                "Check that both spell its categories alike."
            ]
    return []


def missing_notes(samples: Sequence[TaskColumns], names: Sequence[str]) -> list[str]:
    """Name columns that are mostly missing in some tasks and mostly present in others."""
    shares = np.array([np.isnan(sample.X).mean(axis=0) for sample in samples])
    notes = []
    for column in np.flatnonzero(
        (shares.max(axis=0) > 0.5) & (np.ptp(shares, axis=0) > _GAP_DIFFERENCE)
    ).tolist():
        where = [
            f"{sample.name} ({share:.0%})"
            for sample, share in zip(samples, shares[:, column], strict=True)
            if share > 0.5
        ]
        if len(where) < len(samples):
            notes.append(
                f"{column_title(names[column])} is mostly missing in "
                f"{listing(where, quoted=False)} but not elsewhere."
            )
    return _capped(notes, "are mostly missing in some tasks")


def leak_notes(samples: Sequence[TaskColumns], names: Sequence[str]) -> list[str]:
    """Name columns that on their own all but fix the label."""
    found: dict[str, list[str]] = {}
    for sample in samples:
        # Sorted by such a column, the labels form about one run a class. Shuffling first
        # keeps the order of the file out of it.
        rows = np.random.default_rng(0).permutation(len(sample.X))[:_LEAK_ROWS]
        X, codes = sample.X[rows], sample.codes[rows]
        if not len(columns := np.flatnonzero(_sorts_labels(X, codes))):
            continue
        # Where a few rows are repeated, any column that tells them apart fixes their labels.
        distinct = np.sort(np.unique(pattern_numbers(X.astype(float)), return_index=True)[1])
        few = max(len(distinct) / _ROWS_A_VALUE, 2 * len(np.unique(codes)))
        sorts_distinct = _sorts_labels(X[distinct], codes[distinct])
        for column in columns.tolist():
            if sorts_distinct[column] or len(np.unique(X[:, column])) <= few:
                found.setdefault(names[column], []).append(sample.name)
    notes: list[str] = [
        Note(
            f"{column_title(name)} gives the label away in {listing(tasks, quoted=False)}: it "
            "predicts it almost perfectly alone. If it is derived from the label, leave it "
            "out with ",
            _DROP,
            ".",
        )
        for name, tasks in found.items()
    ]
    return _capped(notes, "give the label away")


def _sorts_labels(X: Array, codes: Integers) -> Booleans:
    """Return which columns, if the rows are sorted by them, nearly sort the labels too."""
    counts = np.bincount(codes)
    by_chance = len(codes) - np.sum(counts**2) / len(codes)
    needed = np.count_nonzero(counts) - 1
    if by_chance < needed + _FEWEST_EXTRA_CHANGES:
        return np.zeros(X.shape[1], dtype=bool)
    changes = np.count_nonzero(np.diff(codes[np.argsort(X, axis=0)], axis=0), axis=0)
    return np.asarray(changes - needed <= _LEAK_SHARE * (by_chance - needed))


def _capped(notes: list[str], trouble: str) -> list[str]:
    if len(notes) <= _MOST_NOTES + 1:
        return notes
    return [*notes[:_MOST_NOTES], f"{len(notes) - _MOST_NOTES:,} more columns {trouble}."]
