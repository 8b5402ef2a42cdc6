"""The one step that makes tasks ready for any question: names, samples, encoding, groups, folds.

A task's sample and its folds depend on that task and the seed alone, so every question that is
asked of it sees the same rows. Only the encoding, and which rows two tasks share, depend on the
company. Each of those is worked out when it is first used.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Floats,
    InputError,
    Note,
    Option,
    check_integer,
    check_seed,
    distinct_names,
    listing,
)
from tasksim._columns import Encoder, column_names, has_names, match_names, match_values
from tasksim._tasks._folds import Holdout
from tasksim._tasks._groups import RowGroups, given_groups, own_groups, shared_groups
from tasksim._tasks._sampling import subsample
from tasksim._tasks._task import Task

#: The remark on a sample whose size the user can set.
RAISE_MAX_ROWS = Note("Raise ", Option("max_rows"), " to use more.")


def prepare(
    tasks: Sequence[Task],
    seed: int,
    *,
    max_rows: int | None = None,
    stratified: bool = True,
    remark: str = "",
    respell: bool = True,
    targets: int = 1,
    as_given: bool = False,
) -> PreparedTasks:
    """Make checked tasks ready for a question. The tasks that are given are not changed.

    Parameters
    ----------
    tasks : sequence of Task
        The target first, if there is one.
    seed : int
        Seeds the samples and the folds.
    max_rows, stratified
        As in :func:`subsample`. A task that is sampled gets a note of the kind "sampled".
    remark : str
        Ends that note: why the task was sampled, or how to use more of it.
    respell : bool
        Whether to give all tasks the first one's names for their classes, such as yes for 1.
        Pass False if the answer must use each task's own.
    targets : int
        How many tasks will be judged: the first, or all. Times and groups are detected in them.
    as_given : bool
        As in :class:`Encoder`. Pass True if the encoded rows go to a user's own model.
    """
    seed = check_seed(seed)
    if max_rows is not None:
        check_integer("max_rows", max_rows, 2)
    tasks = _named_apart(tasks)
    if respell:
        tasks = _spelled_alike(tasks)
    samples = [_noted_sample(task, max_rows, seed, stratified, remark) for task in tasks]
    return PreparedTasks(samples, seed, targets, as_given)


@dataclass(frozen=True, eq=False)
class PreparedTasks:
    """The result of :func:`prepare`. Take groups, times and folds from here, not from a task.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> prepared = prepare([d.xor().sample(500), d.xor().sample(50)], seed=0, max_rows=100)
    >>> prepared.names, [X.shape for X in prepared.X]
    (['XOR', 'XOR (2)'], [(99, 2), (50, 2)])
    >>> len(prepared.holdout(1).splits())
    5
    """

    tasks: list[Task]
    seed: int
    targets: int = 1
    as_given: bool = False
    # Selections share these, by the names of their tasks. Encoded rows are too large to keep.
    _encoders: dict[tuple[str, ...], Encoder] = field(default_factory=dict, repr=False)
    _groups: dict[tuple[str, ...], RowGroups] = field(default_factory=dict, repr=False)
    # Each task's embedded text is kept all the same, since a language model is slow.
    _embedded: dict[str, dict[Any, Floats]] = field(default_factory=dict, repr=False)

    @property
    def names(self) -> list[str]:
        """The tasks' names, which are distinct."""
        return [task.name for task in self.tasks]

    @property
    def encoder(self) -> Encoder:
        """One encoding of the columns that all the tasks have."""
        key = tuple(self.names)
        if key not in self._encoders:
            self._encoders[key] = Encoder(self.tasks, as_given=self.as_given)
        return self._encoders[key]

    @cached_property
    def X(self) -> list[Floats]:
        """Each task's encoded rows, of shape (rows, features). Do not write into them."""
        return [
            self.encoder.transform(task.X, self._embedded.setdefault(task.name, {}))
            for task in self.tasks
        ]

    @property
    def notes(self) -> list[str]:
        """The notes of the tasks and of their encoding. ``groups`` has notes of its own."""
        return [note for task in self.tasks for note in task.notes] + self.encoder.notes

    @property
    def groups(self) -> RowGroups:
        """Which rows belong together, within the tasks and between them."""
        key = tuple(self.names)
        if key not in self._groups:
            try:
                encoder = self.encoder
            except InputError:  # with no column to compare rows by, only given groups count
                self._groups[key] = given_groups(self.tasks)
            else:
                if len(self.tasks) == 1:
                    self._groups[key] = own_groups(self.tasks[0], self.X[0], encoder)
                else:
                    alone = [self.select(k).groups for k in range(self.targets)]
                    self._groups[key] = shared_groups(self.tasks, self.X, encoder, alone)
        return self._groups[key]

    @property
    def times(self) -> list[Floats | None]:
        """Each task's times, as given or detected, or None. Sources' are on the target's scale."""
        return self.groups.times

    def holdout(self, position: int) -> Holdout:
        """Return a task's folds, which are the same in any company."""
        own = self.select(position).groups
        return Holdout.plan(self.tasks[position].codes, own.numbers[0], self.seed, own.times[0])

    def select(self, *positions: int) -> PreparedTasks:
        """Return some of the tasks, encoded and grouped as if there were no others."""
        if positions == tuple(range(len(self.tasks))):
            return self
        return replace(self, tasks=[self.tasks[k] for k in positions], targets=1)

    def widened(self) -> PreparedTasks:
        """Return the tasks with an empty column for each of the first one's that they lack."""
        target, *sources = self.tasks
        wide = [_with_columns_of(target, source) for source in sources]
        if wide == sources:
            return self
        return replace(self, tasks=[target, *wide], _encoders={}, _groups={})

    def within_memory(self, *, copies: int = 2, stratified: bool = True) -> PreparedTasks:
        """Return the tasks, sampled if categories make them too large to hold encoded at once.

        ``copies`` leaves room for the working copies that the caller will make.
        """
        most = self.encoder.most_rows
        if most is None or copies * sum(map(len, self.tasks)) <= most:
            return self
        size = max(most // (copies * len(self.tasks)), 1)
        remark = Note(
            f"Categories make {len(self.encoder.features):,} features, so that saves memory. "
            "Leave out columns with many categories, with ",
            Option("drop", function="read_tasks"),
            ", to use more rows.",
        )
        samples = [_noted_sample(task, size, self.seed, stratified, remark) for task in self.tasks]
        return replace(self, tasks=samples, _groups={}, _embedded={})


def _named_apart(tasks: Sequence[Task]) -> list[Task]:
    renamed = [copy.copy(task) for task in tasks]
    for task, name in zip(renamed, distinct_names([task.name for task in tasks]), strict=True):
        task.name = name
    return renamed


def _spelled_alike(tasks: Sequence[Task]) -> list[Task]:
    model = next((task for task in tasks if len(task.classes)), None)
    return [task if model is None else _spelled_as(model, task) for task in tasks]


def _spelled_as(model: Task, task: Task) -> Task:
    """Return the task with the model's names for its classes, if they all have one."""
    own, names = task.classes.tolist(), model.classes.tolist()
    if set(own) <= set(names):
        return task
    found = match_values(own, names)
    if len(found) < len(own):
        return task
    spelled = model.classes[np.array([found[name] for name in own])]
    changed = task.relabel(spelled[task.codes])
    note = Note(
        f"read its labels {listing(own)} as {model.name}'s {listing(spelled.tolist())}.",
        kind="respelled labels",
        subject=task.name,
    )
    changed.notes, changed.warnings = (*task.notes, note), task.warnings
    return changed


def _noted_sample(
    task: Task, max_rows: int | None, seed: int, stratified: bool, remark: str
) -> Task:
    sample = subsample(task, max_rows, seed, stratified=stratified)
    if len(sample) < len(task):
        words = f"used a random subsample of {len(sample):,} of its {len(task):,} rows."
        note = Note(words, " " if remark else "", remark, kind="sampled", subject=task.name)
        sample.notes = (*sample.notes, note)
    return sample


def _with_columns_of(target: Task, source: Task) -> Task:
    if not (has_names(target.X) and has_names(source.X)):
        return source
    wanted = column_names(target.X)
    found = match_names(wanted, column_names(source.X))
    if len(found) in (0, len(wanted)):  # with no column in common, the encoder refuses it
        return source
    given = pd.DataFrame(source.X).reset_index(drop=True)
    frame = pd.DataFrame(target.X).iloc[:0].set_axis(wanted, axis=1).reindex(given.index)
    for name, position in found.items():
        frame[name] = given.iloc[:, position]
    wide = copy.copy(source)
    wide.X = frame
    return wide
