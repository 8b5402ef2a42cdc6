"""Which rows must be held out together, and by which times: as given, or as detected."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from tasksim._base import Array, Floats, Integers, Note, count, distinct_notes, listing, quote
from tasksim._columns import Encoder, column_names, find_ids, has_names, id_columns, pattern_numbers
from tasksim._tasks._clusters import are_classes, counterparts
from tasksim._tasks._copies import RowValues, are_coincidences
from tasksim._tasks._folds import period_starts, too_coarse
from tasksim._tasks._leaks import Dependence, HoldoutTrial, column_values, find_dependence
from tasksim._tasks._near_copies import alike_rows, merged
from tasksim._tasks._task import Task, row_option

#: Near copies earn a warning, not just a note, from this share of a task's rows.
_MANY_ALIKE = 0.4
#: Where ids join more than this share of the rows, others that are merely close are strangers.
_MANY_NAMED = 0.1
#: Two rows are close in time if at most this share of the rows lies between them.
_CLOSE_IN_TIME = 0.1


@dataclass(frozen=True, eq=False)
class RowGroups:
    """The group and the time of every row of some tasks.

    Attributes
    ----------
    numbers : list of ndarray
        For each task, its rows' groups. They are numbered together, in order of first
        appearance, so the first task's run from 0 without gaps.
    times : list of ndarray or None
        For each task, the times by which its rows are held out, if there are any.
    notes : tuple of str
        What was held out together, and why.
    warnings : tuple of str
        What belongs beside a result's headline, the tasks' own warnings included.
    leaking : bool
        Whether alike rows could not be held out together, so that errors may be too low.
    by_time, by_group : Dependence or None
        What was detected in a task that is alone.
    """

    numbers: list[Integers]
    times: list[Floats | None]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    leaking: bool = False
    by_time: Dependence | None = None
    by_group: Dependence | None = None


def own_groups(task: Task, X: Floats, encoder: Encoder) -> RowGroups:
    """Return a task's groups and times: those that it has, and those that its labels call for."""
    rows = RowValues.of(X, encoder.features)
    found, alike = _known_groups([task], X, rows, encoder, targets=1)
    times = task.times
    if times is None and task.hints.order == "row":
        times = np.arange(len(task), dtype=float)
    trial, timed = HoldoutTrial(task, rows, found.numbers), times is not None
    by_time, by_group = find_dependence(trial, X, encoder.features, alike, timed=timed)
    if by_time:
        times = by_time.values
    if by_group:
        found.join(by_group.values)
    found.warnings += _dependence_warnings(task, by_time, by_group)
    found.warnings += _few_groups_warning(task, found.numbers)
    return replace(found.result([times]), by_time=by_time, by_group=by_group)


def shared_groups(
    tasks: Sequence[Task], encoded: Sequence[Floats], encoder: Encoder, alone: Sequence[RowGroups]
) -> RowGroups:
    """Return the groups and times of several tasks, given those that judged ones have ``alone``.

    The first task is judged, or all are: the warnings are about those, and no guess may leave
    them too few groups. The other tasks' rows are placed among the first one's groups and times.
    """
    X, first = np.concatenate(encoded), alone[0]
    found, alike = _known_groups(tasks, X, RowValues.of(X, encoder.features), encoder, len(alone))
    if alike is not None:
        found.join_across(alike)
    for own, rows in zip(alone, found.slices, strict=False):
        found.notes += own.notes
        found.warnings += own.warnings
        found.leaking |= own.leaking
        found.join(own.numbers[0], rows)
        if own.by_group and own.by_group.column in encoder.columns:
            found.join(column_values(X, encoder.features, own.by_group.column))

    named = tasks[0].groups is not None
    for k in range(1, len(tasks)):
        if first.by_group or (named and tasks[k].groups is None):
            found.attach(k, counterparts(encoded[0], encoded[k], first.numbers[0], 0))
    if len(alone) > 1:
        return found.result(_common_times(tasks, encoded, encoder, alone))
    times = first.times + [
        _source_times(tasks[0], first, source, encoded[0], rows, encoder)
        for source, rows in zip(tasks[1:], encoded[1:], strict=True)
    ]
    found.warnings += _time_warnings(tasks, times)
    return found.result(times)


def _known_groups(
    tasks: Sequence[Task], X: Floats, rows: RowValues, encoder: Encoder, targets: int
) -> tuple[_Joined, Integers | None]:
    """Join the rows that share a group or an id, or are copies. Also number any near copies."""
    patterns, sizes = pattern_numbers(X), [len(task) for task in tasks]
    guess = not any(task.hints.independent for task in tasks)
    named, notes = _named_groups(tasks, encoder, guess)
    found = _Joined(tasks, targets, number_groups(named, sizes), notes, [])
    few_named = found.numbers.max() >= (1 - _MANY_NAMED) * len(X)
    if are_coincidences(patterns, rows, sizes):
        return found, None
    found.join_copies(patterns)
    if not guess:
        return found, None
    distinct = rows.take(np.unique(patterns, return_index=True)[1])
    first = int(patterns[: sum(sizes[:targets])].max()) + 1
    alike = alike_rows(distinct, first, closeness=few_named or any(n is None for n in named))
    if alike is None:
        return found, None
    alike = alike[patterns]
    for task, own in zip(tasks[:targets], found.slices, strict=False):
        if are_classes(task, alike[own], found.numbers[own]):
            return found, None
    return found, alike


def _source_times(
    target: Task, own: RowGroups, source: Task, X: Floats, X_source: Floats, encoder: Encoder
) -> Floats | None:
    """Return a source's times on the target's scale. A row with none takes its counterpart's."""
    (times,) = own.times
    if times is None or (target.times is not None and source.times is not None):
        return source.times
    found = np.full(len(source), np.nan)
    if own.by_time and own.by_time.column:
        found = column_values(X_source, encoder.features, own.by_time.column)
    if np.isnan(found).any():
        ranks = stats.rankdata(times) / len(times)
        rows = counterparts(X, X_source, ranks, _CLOSE_IN_TIME)
        found = np.where(np.isnan(found) & (rows >= 0), times[rows], found)
    return None if np.isnan(found).all() else np.nan_to_num(found, nan=times.min() - 1)


def _common_times(
    tasks: Sequence[Task], encoded: Sequence[Floats], encoder: Encoder, alone: Sequence[RowGroups]
) -> list[Floats | None]:
    """Return the times of tasks that are all judged, on one scale.

    That is the given time, or a detected date if all tasks span a common day, or else each row's
    place in its own task.
    """
    if any(task.times is not None for task in tasks):
        return [task.times for task in tasks]
    date = next((own.by_time.column for own in alone if own.by_time), None)
    if date:
        days = [column_values(X, encoder.features, date) for X in encoded]
        start = np.max([np.fmin.reduce(own) for own in days])
        if start < np.min([np.fmax.reduce(own) for own in days]):
            return [np.nan_to_num(own, nan=float(np.nanmin(own))) for own in days]
    times = [own.times[0] for own in alone]
    return [None if own is None else stats.rankdata(own) / len(own) for own in times]


def given_groups(tasks: Sequence[Task]) -> RowGroups:
    """Return the groups and times that the user gave, without looking for any others."""
    sizes = [len(task) for task in tasks]
    numbers = np.split(number_groups([task.groups for task in tasks], sizes), np.cumsum(sizes)[:-1])
    warnings = distinct_notes(warning for task in tasks for warning in task.warnings)
    return RowGroups(numbers, [task.times for task in tasks], warnings=warnings)


def _named_groups(
    tasks: Sequence[Task], encoder: Encoder, guess: bool
) -> tuple[list[Array | None], list[str]]:
    """Return each task's groups, as given or as an id column has them, and notes."""
    given = [task.groups for task in tasks]
    if tasks[0].groups is not None:
        remark = f"it has no groups, so its rows are matched with {tasks[0].name}'s by likeness."
        ungrouped = [task.name for task in tasks if task.groups is None]
        return given, [Note(remark, kind="no groups", subject=name) for name in ungrouped]
    # read_tasks has looked for ids already.
    looked = tasks[0].hints.from_files or any(own is not None for own in given)
    if looked or not guess or not has_names(tasks[0].X):
        return given, []
    frames = [pd.DataFrame(task.X).set_axis(column_names(task.X), axis=1) for task in tasks]
    candidates = {name: 0 for frame in frames for name in id_columns(frame, encoder.columns)}
    ids = find_ids(frames, list(candidates), encoder.columns)
    return (given, []) if ids is None else (ids.groups, [ids.note(from_files=False)])


def number_groups(named: Sequence[Array | None], sizes: Sequence[int]) -> Integers:
    """Number the groups in order of appearance. A row with no group is one by itself."""
    if all(own is None for own in named):
        return np.arange(sum(sizes))
    keys = np.concatenate(
        [[""] * n if own is None else own for own, n in zip(named, sizes, strict=True)]
    )
    numbers = np.where(keys == "", -1 - np.arange(len(keys)), pd.factorize(keys)[0])
    return np.asarray(pd.factorize(numbers)[0])


@dataclass(eq=False)
class _Joined:
    """Groups as they are joined step by step, with what there is to say about them."""

    tasks: Sequence[Task]
    targets: int
    numbers: Integers
    notes: list[str]
    warnings: list[str]
    leaking: bool = False

    def result(self, times: list[Floats | None]) -> RowGroups:
        numbers = [self.numbers[own] for own in self.slices]
        given = [warning for task in self.tasks for warning in task.warnings]
        notes, warnings = distinct_notes(self.notes), distinct_notes(given + self.warnings)
        return RowGroups(numbers, times, notes, warnings, self.leaking)

    @property
    def slices(self) -> list[slice]:
        ends = np.cumsum([len(task) for task in self.tasks]).tolist()
        return [slice(end - len(task), end) for task, end in zip(self.tasks, ends, strict=True)]

    def join(self, values: Array, rows: slice = slice(None)) -> bool:
        """Join the ``rows`` of each value but NaN, or return False if too few groups would stay."""
        keys = np.full(len(self.numbers), np.nan)
        keys[rows] = values
        joined = merged(self.numbers, keys)
        if any(
            too_coarse(joined[own]) and not too_coarse(self.numbers[own])
            for own in self.slices[: self.targets]
        ):
            return False
        self.numbers = joined
        return True

    def attach(self, position: int, counterparts: Integers) -> None:
        """Merge each of a task's groups into the first task's that has most of its counterparts."""
        target, own = (self.numbers[self.slices[k]] for k in (0, position))
        near = (counterparts >= 0) & ~np.isin(own, target)
        votes = pd.DataFrame({"own": own, "target": target[counterparts]})[near].value_counts()
        best = votes.index.to_frame(index=False).drop_duplicates("own")
        renumbered = np.arange(len(self.numbers))
        renumbered[best["own"]] = best["target"]
        self.numbers = pd.factorize(renumbered[self.numbers])[0]

    def join_copies(self, patterns: Integers) -> None:
        """Join copies, unless they would chain a target's named groups together."""
        if self.numbers.max() + 1 == len(self.numbers):
            self.numbers = patterns
        elif not self.join(patterns):
            self.leak(self.tasks[0], "identical rows occur in different groups")

    def join_across(self, alike: Integers) -> None:
        """Join near copies, and say so if a target has some in another task."""
        grown = np.bincount(alike)[alike] > np.bincount(self.numbers)[self.numbers]
        held, every = self.join(alike), list(zip(self.tasks, self.slices, strict=True))
        for task, own in every[: self.targets]:
            found = alike[own][grown[own]]
            others = [t.name for t, at in every if at != own and np.isin(found, alike[at]).any()]
            words = (
                f"rows are far more like rows of {listing(others, quoted=False)} than chance allows"
            )
            if others and held:
                remarks = self.warnings if grown[own].mean() >= _MANY_ALIKE else self.notes
                words += ", so they are held out together"
                remarks.append(_adopted(task, words, "group", "near copies"))
            elif others:
                self.leak(task, words)

    def leak(self, task: Task, words: str) -> None:
        """Record that alike rows stay apart, since joining them would leave too few groups."""
        self.leaking = True
        remark = (
            f"{words}. Too many are linked to be held out together, so the error may be too low."
        )
        self.warnings.append(Note(remark, kind="open leak", subject=task.name))


def _adopted(task: Task, words: str, option: str, kind: str) -> str:
    """Say how rows are held out though nobody asked for it, and how to undo that."""
    undo = replace(row_option(task, option), value="none")
    return Note(f"{words}; ", undo, " undoes this.", kind=kind, subject=task.name)


def _dependence_warnings(
    task: Task, by_time: Dependence | None, by_group: Dependence | None
) -> list[str]:
    flatter, warnings = "random folds would make the error look too low, so", []
    if by_time:
        order = f"by {quote(by_time.column)}" if by_time.column else "in the table's order"
        words = f"{flatter} each row is judged only by earlier ones, {order}"
        warnings.append(_adopted(task, words, "time", "detected time"))
    if by_group:
        which = f"with the same {quote(by_group.column)}" if by_group.column else "that lie close"
        words = f"{flatter} rows {which} are held out together, as one individual's"
        warnings.append(_adopted(task, words, "group", "detected groups"))
    return warnings


def _time_warnings(tasks: Sequence[Task], times: Sequence[Floats | None]) -> list[str]:
    """Warn of sources whose rows cannot be placed before the target's."""
    if times[0] is None:
        return []
    name, warnings = tasks[0].name, list[str]()
    for source, own in zip(tasks[1:], times[1:], strict=True):
        if own is None and tasks[0].times is not None:
            remark = f"it has no times, so all its rows count as earlier than those of {name}."
            warnings.append(Note(remark, kind="undated source", subject=source.name))
        elif own is not None and own.min() >= period_starts(times[0])[-1]:
            remark = (
                f"it has no rows from before those of {name} that are judged, so its help cannot "
                "be measured."
            )
            warnings.append(Note(remark, kind="later source", subject=source.name))
    return warnings


def _few_groups_warning(task: Task, numbers: Integers) -> list[str]:
    if not too_coarse(numbers):
        return []
    sizes = np.bincount(pd.factorize(numbers)[0])
    groups = count(len(sizes), "group")
    if task.groups is None:
        groups = count(len(sizes), "distinct row or individual", "distinct rows or individuals")
    remark = (
        f"its {len(task):,} rows are {groups}, and the largest has {sizes.max() / len(task):.0%} "
        "of them. Each is held out whole, so little is left to learn from and the numbers are "
        "rough."
    )
    return [Note(remark, kind="few groups", subject=task.name, topic="rows")]
