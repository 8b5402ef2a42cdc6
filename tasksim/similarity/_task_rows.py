"""Tasks made ready for held-out similarity: encoded, grouped and dealt into folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tasksim._base import Array, Booleans, Floats, Integers
from tasksim._columns import Encoder
from tasksim._tasks import Holdout, RowGroups, Task, row_groups
from tasksim.rules import Rule, is_numeric
from tasksim.similarity._agreement import outcome_of
from tasksim.similarity._effort import afford


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Some tasks' rows in one encoding, and their groups."""

    X: Sequence[Floats]
    groups: RowGroups

    @classmethod
    def of(cls, tasks: Sequence[Task], encoder: Encoder) -> EncodedRows:
        X = [encoder.transform(task.X) for task in tasks]
        return cls(X, row_groups(tasks, X, encoder))

    def take(self, rows: Sequence[Integers]) -> EncodedRows:
        """Return these rows of each task."""
        X = [part[some] for part, some in zip(self.X, rows, strict=True)]
        numbers = [part[some] for part, some in zip(self.groups.numbers, rows, strict=True)]
        return EncodedRows(X, replace(self.groups, numbers=numbers))


@dataclass(frozen=True, eq=False)
class TaskRows:
    """A task as rules take it. ``groups`` are numbered together with the other tasks'."""

    X: Array
    outcome: Array
    groups: Integers
    holdout: Holdout

    @property
    def numeric(self) -> bool:
        return is_numeric(self.outcome)

    @cached_property
    def usable(self) -> bool:
        """Whether the rows that can be judged differ in their outcome."""
        return len(np.unique(self.outcome[self.holdout.scored])) > 1

    def without_judging(self, rows: Booleans) -> TaskRows:
        """Return the task in which these rows still vote, but no source need avoid them."""
        holdout = replace(self.holdout, scored=self.holdout.scored & ~rows)
        return replace(self, groups=np.where(rows, -1, self.groups), holdout=holdout)


@dataclass(frozen=True, eq=False)
class HeldOutTasks:
    """Tasks that are prepared once for all their pairs, and sampled if they are very large."""

    tasks: list[Task]
    rows: list[TaskRows]
    rule: Rule
    shuffles: int
    seed: int
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @classmethod
    def of(
        cls,
        tasks: Sequence[Task],
        rule: Rule,
        shuffles: int,
        seed: int,
        encoded: EncodedRows | None = None,
        most_rows: int | None = None,
    ) -> HeldOutTasks:
        given = encoded or Encoder(tasks)
        features = len(given.features) if isinstance(given, Encoder) else given.X[0].shape[1]
        kept, shuffles, notes = afford(tasks, features, shuffles, seed, most_rows)
        samples = [
            task.take(some) if len(some) < len(task) else task
            for task, some in zip(tasks, kept, strict=True)
        ]
        encoded = EncodedRows.of(samples, given) if isinstance(given, Encoder) else given.take(kept)
        rule, stacked = rule.prepare(encoded.X)
        parts, rows = np.split(stacked, np.cumsum([len(some) for some in kept])[:-1]), []
        for task, X, numbers in zip(samples, parts, encoded.groups.numbers, strict=True):
            holdout = Holdout.plan(task.codes, pd.factorize(numbers)[0], seed, task.times)
            rows.append(TaskRows(X, outcome_of(task), numbers, holdout))
        notes += encoded.groups.notes
        return cls(samples, rows, rule, shuffles, seed, tuple(notes), encoded.groups.warnings)
