"""Prepared tasks as the chance-corrected similarity takes them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tasksim._base import Array, Booleans, Integers, as_note
from tasksim._tasks import Holdout, PreparedTasks, prepare
from tasksim.rules import Rule, is_numeric
from tasksim.similarity._effort import afford
from tasksim.similarity._empirical import outcome_of


@dataclass(frozen=True, eq=False)
class TargetRows:
    """A task that is judged. ``groups`` are numbered together with the other tasks'."""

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

    def without_judging(self, rows: Booleans) -> TargetRows:
        """Return the task in which these rows still vote, but no source need avoid them."""
        holdout = replace(self.holdout, scored=self.holdout.scored & ~rows)
        return replace(self, groups=np.where(rows, -1, self.groups), holdout=holdout)


@dataclass(frozen=True, eq=False)
class HeldOutTasks:
    """Tasks with their rows ``X`` as the rule takes them, sampled if they are very large."""

    prepared: PreparedTasks
    X: list[Array]
    rule: Rule
    shuffles: int
    notes: tuple[str, ...]

    @classmethod
    def of(cls, prepared: PreparedTasks, rule: Rule, shuffles: int) -> HeldOutTasks:
        tasks, seed = prepared.tasks, prepared.seed
        kept, shuffles, notes = afford(tasks, len(prepared.encoder.features), shuffles, seed)
        if sum(map(len, kept)) < sum(map(len, tasks)):
            prepared = prepare([t.take(rows) for t, rows in zip(tasks, kept, strict=True)], seed)
        rule, stacked = rule.prepare(prepared.X)
        X = np.split(stacked, np.cumsum([len(rows) for rows in kept])[:-1])
        sampled = [note for note in prepared.notes if as_note(note).kind == "sampled"]
        return cls(prepared, X, rule, shuffles, (*sampled, *notes, *prepared.groups.notes))

    def target(self, position: int) -> TargetRows:
        """Return one of the tasks, to be judged."""
        outcome, groups = outcome_of(self.prepared.tasks[position]), self.prepared.groups
        holdout = self.prepared.holdout(position)
        return TargetRows(self.X[position], outcome, groups.numbers[position], holdout)
