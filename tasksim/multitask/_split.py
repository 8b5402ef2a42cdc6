"""Splits that keep every task on the training side, and respect groups and times."""

from __future__ import annotations

from collections.abc import Iterable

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
from tasksim._tasks import (
    Holdout,
    Split,
    Task,
    check_tasks,
    deal_folds,
    prepare,
    row_option,
)
from tasksim.multitask._wording import note

# A group's side. Open groups are those that have none yet.
_TRAIN = -1
_OPEN = 0
_TEST = 1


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
    listed = check_tasks(tasks, one_class=True, numbers=True)
    if not listed:
        return [], []
    for task in listed:
        if np.bincount(task.codes).max() < 2:
            raise InputError(
                f"{task.name}: no class has two rows, so none can be held out for testing. "
                "Add rows, or choose a label with fewer classes."
            )
    prepared = prepare(listed, seed, respell=False, targets=len(listed))
    groups, times = prepared.groups.numbers, prepared.times
    fractions = [share if share < 1 else share / len(task) for task in listed]
    draws = [generator.random(len(task)) for task in listed]
    cutoff = _cutoff(listed, times, fractions)
    sides = _sides_by_time(groups, times, cutoff)
    # A small task chooses first, since it has no rows to make up for others' choices.
    for k in np.argsort([len(task) for task in listed], kind="stable"):
        _choose_sides(sides, groups[k], listed[k].codes, fractions[k], draws[k])

    warnings = list(prepared.groups.warnings)
    if np.isfinite(cutoff):
        warnings += [
            note("no times", t.name) for t, own in zip(listed, times, strict=True) if own is None
        ]
    parts = [_parts(task, sides[groups[k]], times[k], cutoff) for k, task in enumerate(listed)]
    for train, _ in parts:
        train.warnings = distinct_notes(warnings)
        train.notes = distinct_notes([*warnings, *train.notes, *prepared.groups.notes])
    return [train for train, _ in parts], [test for _, test in parts]


def inner_splits(
    n_folds: int, seed: int, groups: Integers | None, times: Floats | None, *strata: Integers
) -> list[Split]:
    """Return the splits of a cross-validation within training rows.

    Rows whose time is NaN count as the earliest. If groups and times leave nothing to learn
    from, rows are dealt singly: the result only chooses settings.
    """
    rows = np.arange(len(strata[0]))
    groups = rows if groups is None or not np.ptp(groups) else pd.factorize(groups)[0]
    if times is not None and not np.isnan(times).all():
        times = np.where(np.isnan(times), np.nanmin(times) - 1, times)
        splits = Holdout.plan(np.zeros_like(rows), groups, seed, times).splits()
        usable = [split for split in splits if split.train.any()]
        if usable:
            return usable
    folds = deal_folds(n_folds, seed, *strata, groups=groups)
    return [Split(folds != fold, folds == fold) for fold in np.unique(folds)]


def _cutoff(tasks: list[Task], times: list[Floats | None], fractions: list[float]) -> float:
    """Return the time at which all tasks' test rows begin; infinity if no task has times."""
    timed = {k: own for k, own in enumerate(times) if own is not None}
    if not timed:
        return np.inf
    starts_last = max(timed, key=lambda k: timed[k].min())
    ends_first = min(timed, key=lambda k: timed[k].max())
    start, end = timed[starts_last].min(), timed[ends_first].max()
    if start >= end:
        cause = f"{tasks[ends_first].name} ends before {tasks[starts_last].name} begins"
        if starts_last == ends_first:
            cause = f"All rows of {tasks[ends_first].name} have one time"
        raise InputError(
            f"{cause}, so no moment leaves every task earlier rows to learn from and later rows "
            "to test on. Leave that task out, or do without ",
            row_option(tasks[ends_first], "time"),
            ".",
        )
    wanted = [np.quantile(own, min(fractions[k], 1), method="higher") for k, own in timed.items()]
    return float(np.clip(np.median(wanted), np.nextafter(start, np.inf), end))


def _sides_by_time(groups: list[Integers], times: list[Floats | None], cutoff: float) -> Integers:
    """Return each group's side as far as time settles it. One that spans the cutoff is open."""
    early, late = np.zeros((2, 1 + max(own.max() for own in groups)), dtype=bool)
    for own, own_times in zip(groups, times, strict=True):
        if own_times is not None:
            early[own[own_times < cutoff]] = True
            late[own[own_times >= cutoff]] = True
    return np.select([early & ~late, late & ~early], [_TRAIN, _TEST], _OPEN)


def _choose_sides(
    sides: Integers, groups: Integers, codes: Integers, fraction: float, draws: Floats
) -> None:
    """Give each open group of a task a side, class by class if that leaves any to test."""
    own, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    for strata in (codes[firsts], np.zeros_like(own)):
        trains = np.zeros(len(own), dtype=bool)
        for stratum in np.unique(strata):
            members = np.flatnonzero(strata == stratum)
            # Line up the groups that train already, then the open ones at random, then the rest.
            # Those whose middle row is within the wanted number of rows train.
            members = members[np.lexsort((draws[firsts[members]], sides[own[members]]))]
            middles = np.cumsum(sizes[members]) - sizes[members] / 2
            wanted = np.sum(middles < np.round(fraction * sizes[members].sum()))
            trains[members[: max(min(wanted, len(members) - 1), 1)]] = True
        chosen = np.where(sides[own] == _OPEN, np.where(trains, _TRAIN, _TEST), sides[own])
        if np.ptp(chosen):
            break
    sides[own] = chosen


def _parts(task: Task, sides: Integers, times: Floats | None, cutoff: float) -> tuple[Task, Task]:
    train, test = sides == _TRAIN, sides == _TEST
    if times is not None:
        train, test = train & (times < cutoff), test & (times >= cutoff)
    if not train.any() or not test.any():
        raise InputError(
            f"{task.name}: its rows belong to so few groups, or are so much alike, that none are "
            f"left to {'test on' if train.any() else 'learn from'}. Add rows, or choose a finer ",
            row_option(task, "group"),
            ".",
        )
    first, second = task.take(np.flatnonzero(train)), task.take(np.flatnonzero(test))
    unused = len(task) - len(first) - len(second)
    if unused:
        first.notes += (note("unused rows", task.name, rows=count(unused, "row")),)
    return first, second
