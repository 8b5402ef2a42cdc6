"""Splits that keep every task on the training side, and respect groups and times."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from tasksim._base import (
    Floats,
    InputError,
    Integers,
    check_number,
    check_seed,
    count,
    distinct_notes,
)
from tasksim._columns import Encoder
from tasksim._tasks import (
    Holdout,
    RowGroups,
    Split,
    Task,
    check_tasks,
    deal_folds,
    number_groups,
    row_groups,
    row_option,
)

_TRAIN, _OPEN, _TEST = -1, 0, 1


def split_tasks(
    tasks: Iterable[Task], share: float = 0.7, seed: int = 0
) -> tuple[list[Task], list[Task]]:
    """Return each task's training rows and test rows, with the classes in proportion.

    Each class trains on at least one row and, if it has two, is tested on at least one. Groups
    and times come first, though. A group, named or detected, is on one side in all tasks. With
    times, every training row is earlier than every test row, and rows whose group is on the
    other side are left out.

    Parameters
    ----------
    tasks : iterable of Task
        The tasks to split, with classes or numbers.
    share : float
        Below 1, the share of each task's rows to train on. From 1 up, their number.
    seed : int
        Seeds the choice of rows.

    Returns
    -------
    train, test : list of Task
        The two parts of each task, in the order given. The training tasks' ``notes`` and
        ``warnings`` say what was held out together.

    Examples
    --------
    >>> from tasksim.multitask import toy_family
    >>> train, test = split_tasks(toy_family(100), 0.7)
    >>> len(train[0]), len(test[0])
    (70, 30)
    """
    if check_number("share", share) <= 0:
        raise InputError(f"share must be above 0; got {share!r}.")
    generator = np.random.default_rng(check_seed(seed))
    if not (listed := check_tasks(tasks, one_class=True, numbers=True)):
        return [], []
    for task in listed:
        if np.bincount(task.codes).max() < 2:
            raise InputError(
                f"{task.name}: no class has two rows, so none can be held out for testing. "
                "Add rows, or choose a label with fewer classes."
            )
    found = _groups(listed)
    fractions = [share if share < 1 else share / len(task) for task in listed]
    draws = [generator.random(len(task)) for task in listed]
    cutoff = _cutoff(listed, fractions)
    sides = _sides_by_time(listed, found.numbers, cutoff)
    # A small task chooses first, since it has no rows to make up for others' choices.
    for k in np.argsort([len(task) for task in listed], kind="stable"):
        _deal(sides, found.numbers[k], listed[k].codes, fractions[k], draws[k])

    warnings = [*found.warnings]
    warnings += [
        f"{task.name} has no times, so it is split at random and may teach from later rows."
        for task in listed
        if task.times is None and cutoff is not None
    ]
    parts = [_parts(t, sides[own], cutoff) for t, own in zip(listed, found.numbers, strict=True)]
    for train, _ in parts:
        train.warnings = distinct_notes(warnings)
        train.notes = distinct_notes([*warnings, *train.notes, *found.notes])
    return [train for train, _ in parts], [test for _, test in parts]


def inner_splits(
    n_folds: int, seed: int, groups: Integers | None, times: Floats | None, *strata: Integers
) -> list[Split]:
    """Return the splits of a cross-validation within training rows.

    Rows whose time is NaN count as the earliest. If groups and times leave nothing to learn
    from, rows are dealt singly: the result only chooses settings.
    """
    generator, rows = np.random.default_rng(seed), np.arange(len(strata[0]))
    numbers = rows if groups is None or not np.ptp(groups) else pd.factorize(groups)[0]
    if times is not None and not np.isnan(times).all():
        times = np.where(np.isnan(times), np.nanmin(times) - 1, times)
        splits = Holdout.plan(np.zeros_like(rows), numbers, seed, times).splits()
        if usable := [split for split in splits if split.train.any()]:
            return usable
    firsts = np.unique(numbers, return_index=True)[1]
    folds = deal_folds(n_folds, generator, *(stratum[firsts] for stratum in strata))[numbers]
    return [Split(folds != fold, folds == fold) for fold in np.unique(folds)]


def _groups(tasks: Sequence[Task]) -> RowGroups:
    try:
        encoder = Encoder(tasks)
    except InputError:  # tasks with no column in common can share named groups only
        sizes = [len(task) for task in tasks]
        numbers = number_groups([task.groups for task in tasks], sizes)
        return RowGroups(np.split(numbers, np.cumsum(sizes)[:-1]))
    encoded = [encoder.transform(task.X) for task in tasks]
    return row_groups(tasks, encoded, encoder, targets=len(tasks))


def _cutoff(tasks: Sequence[Task], fractions: Sequence[float]) -> float | None:
    """Return the time at which all tasks' test rows begin, or None if no task has times."""
    timed = [(t, t.times, f) for t, f in zip(tasks, fractions, strict=True) if t.times is not None]
    if not timed:
        return None
    starts_last, starts, _ = max(timed, key=lambda each: each[1].min())
    ends_first, ends, _ = min(timed, key=lambda each: each[1].max())
    if starts.min() >= ends.max():
        cause = f"{ends_first.name} ends before {starts_last.name} begins"
        if starts_last is ends_first:
            cause = f"All rows of {ends_first.name} have one time"
        raise InputError(
            f"{cause}, so no moment leaves every task earlier rows to learn from and later rows "
            "to test on. Leave that task out, or do without ",
            row_option(ends_first, "time"),
            ".",
        )
    wanted = np.median([np.quantile(times, min(f, 1), method="higher") for _, times, f in timed])
    return float(np.clip(wanted, np.nextafter(starts.min(), np.inf), ends.max()))


def _sides_by_time(tasks: Sequence[Task], groups: list[Integers], cutoff: float | None) -> Integers:
    """Return each group's side as far as time settles it. One that spans the cutoff is open."""
    early, late = np.zeros((2, 1 + max(own.max() for own in groups)), dtype=bool)
    for task, own in zip(tasks, groups, strict=True):
        if task.times is not None and cutoff is not None:
            early[own[task.times < cutoff]] = True
            late[own[task.times >= cutoff]] = True
    return np.asarray(_TRAIN * early + _TEST * late)


def _deal(
    sides: Integers, groups: Integers, codes: Integers, fraction: float, draws: Floats
) -> None:
    """Give each open group of a task a side, class by class if that leaves any to test."""
    own, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    for strata in (codes[firsts], np.zeros_like(own)):
        trains = np.zeros(len(own), dtype=bool)
        for stratum in np.unique(strata):
            members = np.flatnonzero(strata == stratum)
            members = members[np.lexsort((draws[firsts[members]], sides[own[members]]))]
            middles = np.cumsum(sizes[members]) - sizes[members] / 2
            wanted = np.sum(middles < np.round(fraction * sizes[members].sum()))
            trains[members[: max(min(wanted, len(members) - 1), 1)]] = True
        chosen = np.where(sides[own] == _OPEN, np.where(trains, _TRAIN, _TEST), sides[own])
        if np.ptp(chosen):
            break
    sides[own] = chosen


def _parts(task: Task, sides: Integers, cutoff: float | None) -> tuple[Task, Task]:
    train, test = sides == _TRAIN, sides == _TEST
    if task.times is not None and cutoff is not None:
        train, test = train & (task.times < cutoff), test & (task.times >= cutoff)
    if not train.any() or not test.any():
        raise InputError(
            f"{task.name}: its rows belong to so few groups, or are so much alike, that none are "
            f"left to {'test on' if train.any() else 'learn from'}. Add rows, or choose a finer ",
            row_option(task, "group"),
            ".",
        )
    first, second = task.take(np.flatnonzero(train)), task.take(np.flatnonzero(test))
    if unused := len(task) - len(first) - len(second):
        first.notes += (
            f"{task.name}: left out {count(unused, 'row')}, so that the test rows are both later "
            "than the training rows and of other groups.",
        )
    return first, second
