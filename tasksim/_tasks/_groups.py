"""Which rows must be held out together: those of one group, copies, and near copies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tasksim._base import Array, Floats, Integers, Note, count, distinct_notes, listing
from tasksim._columns import Encoder, column_names, find_ids, has_names, id_columns, pattern_numbers
from tasksim._tasks._copies import RowValues, are_coincidences
from tasksim._tasks._folds import FOLDS
from tasksim._tasks._leaks import leak_warnings, time_warnings
from tasksim._tasks._near_copies import alike_rows, components
from tasksim._tasks._task import Task, row_option

#: A task can hardly be held out in parts if one group has more than this share of its rows.
_GIANT = 0.5
#: Near copies earn a warning, not just a note, from this share of a task's rows.
_MANY_ALIKE = 0.4
#: Where ids join more than this share of the rows, others that are merely close are strangers.
_MANY_NAMED = 0.1
#: Clumps of alike rows are the classes themselves if a class has fewer than this many.
_CLUMPS_A_CLASS = 2.5


@dataclass(frozen=True, eq=False)
class RowGroups:
    """The group of every row of some tasks.

    Attributes
    ----------
    numbers : list of ndarray
        For each task, its rows' groups. They are numbered together, in order of first
        appearance, so the first task's run from 0 without gaps.
    notes : tuple of str
        What was held out together, and why.
    warnings : tuple of str
        Suspected leaks and the tasks' own warnings, which belong beside a result's headline.
    leaking : bool
        Whether a suspected leak is still open, so that held-out errors may be too low.
    """

    numbers: list[Integers]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    leaking: bool = False


def row_groups(
    tasks: Sequence[Task], encoded: Sequence[Floats], encoder: Encoder, targets: int = 1
) -> RowGroups:
    """Join the rows that share a group or an id, are copies, or are far too alike for chance.

    ``encoded`` holds each task's rows. The first ``targets`` tasks are the ones to be judged:
    the warnings are about them, and no guess may leave them too few groups.
    """
    X, sizes = np.concatenate(encoded), [len(task) for task in tasks]
    patterns, rows = pattern_numbers(X), RowValues.of(X, encoder.features)
    guess = not any(task.hints.independent for task in tasks)
    named, notes = _named_groups(tasks, encoder, guess)
    found = _Joined(tasks, targets, number_groups(named, sizes), notes, [])
    closeness = found.numbers.max() >= (1 - _MANY_NAMED) * len(X) or any(n is None for n in named)
    if not are_coincidences(patterns, rows, sizes):
        found.join_copies(patterns)
        if guess:
            distinct = rows.take(np.unique(patterns, return_index=True)[1])
            first = int(patterns[: sum(sizes[:targets])].max()) + 1
            alike = alike_rows(distinct, first, closeness=bool(closeness))
            if alike is not None:
                found.join_alike(alike[patterns])

    warnings = [warning for task in tasks for warning in task.warnings] + found.warnings
    for task, own in zip(tasks[:targets], found.slices, strict=False):
        warnings += _few_groups_warning(task, found.numbers[own])
        leaks = leak_warnings(task, rows.take(own), found.numbers[own])
        warnings += leaks
        found.leaking |= bool(leaks)
    warnings += time_warnings(tasks[0], tasks[targets:])
    numbers = [found.numbers[own] for own in found.slices]
    return RowGroups(numbers, distinct_notes(found.notes), distinct_notes(warnings), found.leaking)


def given_groups(tasks: Sequence[Task]) -> RowGroups:
    """Return the groups that the user gave, without looking for any others."""
    sizes = [len(task) for task in tasks]
    numbers = number_groups([task.groups for task in tasks], sizes)
    warnings = distinct_notes(warning for task in tasks for warning in task.warnings)
    return RowGroups(np.split(numbers, np.cumsum(sizes)[:-1]), warnings=warnings)


def _named_groups(
    tasks: Sequence[Task], encoder: Encoder, guess: bool
) -> tuple[list[Array | None], list[str]]:
    """Return each task's groups, as given or as an id column has them, and notes."""
    given = [task.groups for task in tasks]
    if tasks[0].groups is not None:
        remark = (
            "it has no groups, so only its copies and near copies of the rows of "
            f"{tasks[0].name} are recognised."
        )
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

    @property
    def slices(self) -> list[slice]:
        ends = np.cumsum([len(task) for task in self.tasks]).tolist()
        return [slice(end - len(task), end) for task, end in zip(self.tasks, ends, strict=True)]

    def join_copies(self, patterns: Integers) -> None:
        """Join copies, unless they would chain a target's named groups together."""
        joined = self._with(patterns)
        too_coarse = self._made_too_coarse(joined)
        if not too_coarse or self.numbers.max() + 1 == len(self.numbers):
            self.numbers = joined
            return
        self.leaking = True
        remark = (
            "identical rows occur in so many of its groups that they cannot all be held out "
            "together. Groups are still held out whole, but a row may be judged by a model that "
            "saw its copy in another group."
        )
        self.warnings.append(Note(remark, kind="copies across groups", subject=too_coarse[0].name))

    def join_alike(self, alike: Integers) -> None:
        """Join near copies, unless they are a target's classes or most of its rows."""
        joined, every = self._with(alike), list(zip(self.tasks, self.slices, strict=True))
        judged = every[: self.targets]
        if any(_are_classes(task, joined[own], self.numbers[own]) for task, own in judged):
            return
        grown = np.bincount(joined)[joined] > np.bincount(self.numbers)[self.numbers]
        too_coarse = self._made_too_coarse(joined)
        for task, own in judged:
            if not grown[own].any():
                continue
            others = [t.name for t, at in every if at != own and _meet(joined, grown, own, at)]
            where = f"rows of {listing(others, quoted=False)}" if others else "others of its rows"
            many = grown[own].mean() >= _MANY_ALIKE
            remarks = self.warnings if many or too_coarse else self.notes
            remarks.append(_alike_remark(task, where, many=many, held=not too_coarse))
        self.leaking |= bool(too_coarse)
        if not too_coarse:
            self.numbers = joined

    def _with(self, other: Integers) -> Integers:
        """Return the groups once the rows that share a number in ``other`` are joined too."""
        size = len(other)
        if other.max() + 1 == size:
            return self.numbers
        found = components(np.array([self.numbers, size + other]), 2 * size)
        return np.asarray(pd.factorize(found[self.numbers])[0])

    def _made_too_coarse(self, joined: Integers) -> list[Task]:
        return [
            task
            for task, own in zip(self.tasks[: self.targets], self.slices, strict=False)
            if _too_coarse(joined[own]) and not _too_coarse(self.numbers[own])
        ]


def _meet(joined: Integers, grown: Array, one: slice, other: slice) -> bool:
    return bool(np.isin(joined[one][grown[one]], joined[other]).any())


def _too_coarse(numbers: Integers) -> bool:
    sizes = np.bincount(pd.factorize(numbers)[0])
    return bool(sizes.max() > 1 and (len(sizes) < FOLDS or sizes.max() > _GIANT * len(numbers)))


def _are_classes(task: Task, joined: Integers, before: Integers) -> bool:
    """Return whether alike rows clump because their classes are far apart."""
    if len(task.classes) < 2:
        return False
    most = _CLUMPS_A_CLASS * len(task.classes)
    return _clumps(joined) < most <= _clumps(before)


def _clumps(numbers: Integers) -> float:
    """Return the number of equal groups that two random rows would share as often."""
    return float(len(numbers) ** 2 / np.square(np.bincount(numbers)).sum())


def _alike_remark(task: Task, where: str, *, many: bool, held: bool) -> str:
    option = row_option(task, "group")
    treatment = (
        "They are held out together, but any that were missed make the error too hopeful."
        if held
        else "They are too entangled to be held out together, so the error may be too hopeful."
    )
    return Note(
        f"{'many' if many else 'some'} rows are far more like {where} than chance "
        f"allows, as if they were the same individuals. {treatment} Say whose each row is with ",
        option,
        ", or set ",
        replace(option, value="none"),
        " if all are different.",
        kind="near copies",
        subject=task.name,
    )


def _few_groups_warning(task: Task, numbers: Integers) -> list[str]:
    if not _too_coarse(numbers):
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
    return [Note(remark, kind="few groups", subject=task.name)]
