"""Fit a source's real and shuffled cells, and judge target rows in them without a leak."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tasksim._encoding.copies import row_groups
from tasksim._encoding.encoder import Encoder
from tasksim._task import Task
from tasksim._utils.folds import FEW_SHARED, Holdout, Overlap
from tasksim._utils.types import Array, Booleans, Floats, Integers
from tasksim.rules import Rule, Transformer, is_numeric
from tasksim.similarity._agreement import outcome_of
from tasksim.similarity._effort import afford
from tasksim.similarity._votes import HeldOutVotes

#: A source with times is cut off only at these quantiles, so a few fits serve all periods.
_CUT_OFFS = (0.25, 0.5, 0.75)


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
    """Tasks that are encoded, grouped and dealt into folds once, for all their pairs."""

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
        encoder: Encoder | None = None,
    ) -> HeldOutTasks:
        encoder = encoder or Encoder(tasks)
        tasks, shuffles, notes = afford(tasks, len(encoder.features), shuffles, seed)
        encoded = [encoder.transform(task.X) for task in tasks]
        groups = row_groups(tasks, encoded, encoder)
        rule, stacked = rule.prepare(encoded)
        parts = np.split(stacked, np.cumsum([len(task) for task in tasks])[:-1])
        rows = [
            TaskRows(
                X,
                outcome_of(task),
                numbers,
                Holdout.plan(task.codes, pd.factorize(numbers)[0], seed, task.times),
            )
            for task, X, numbers in zip(tasks, parts, groups.numbers, strict=True)
        ]
        return cls(tasks, rows, rule, shuffles, seed, (*notes, *groups.notes), groups.warnings)

    def source(self, position: int) -> SourceCells:
        return SourceCells(self.rows[position], self.rule, self.shuffles, self.seed)


@dataclass(frozen=True, eq=False)
class Block:
    """Source rows to learn cells from, and the target rows that those cells may judge.

    ``nearly_whole`` marks a source that lost only a few shared rows. Shuffled outcomes have
    nothing to leak, so the whole source's shuffled cells then serve.
    """

    learned: Booleans
    judged: Booleans
    nearly_whole: bool


@dataclass(frozen=True, eq=False)
class SourceCells:
    """One source's cells, fitted to as many of its rows as each target row allows."""

    source: TaskRows
    rule: Rule
    shuffles: int
    seed: int

    @cached_property
    def whole(self) -> list[Transformer]:
        """The cells of all rows, then equally fine cells fitted to shuffles of their outcomes."""
        return list(self._partitions(slice(None)))

    def credits(self, targets: Sequence[TaskRows]) -> list[Floats]:
        """Return each target's credits, of shape (partitions, rows), with the real cells first.

        Targets that allow the same source rows share their fits, and vote together.
        """
        uses = defaultdict[tuple[bytes, bool], list[tuple[int, Block]]](list)
        for number, blocks in enumerate(self.blocks(targets)):
            for block in blocks:
                uses[block.learned.tobytes(), block.nearly_whole].append((number, block))
        n_partitions = 1 + (self.shuffles if self.rule.uses_labels else 1)
        credits = [np.zeros((n_partitions, len(target.X))) for target in targets]
        for use in uses.values():
            partitions = self._cells(use[0][1])
            kinds = defaultdict[tuple[bool, bool], list[tuple[int, Block]]](list)
            for number, block in use:
                target = targets[number]
                kinds[target.numeric, target.holdout.times is None].append((number, block))
            for batch in kinds.values():
                earned = _earned([targets[number] for number, _ in batch], partitions)
                for (number, block), part in zip(batch, earned, strict=True):
                    credits[number] += part * block.judged
        return credits

    def blocks(self, targets: Sequence[TaskRows]) -> list[list[Block]]:
        """Put every scored row of each target in one block that holds nothing of its group.

        A few shared rows leave the source. Many are dealt into two halves, the same halves for
        all targets, and each half is judged by the cells of the other.
        """
        groups = self.source.groups
        shared = [np.isin(groups, target.groups) for target in targets]
        many = [k for k, rows in enumerate(shared) if rows.mean() > FEW_SHARED]
        sides = [
            [Block(~rows, np.ones(len(target.X), dtype=bool), True)]
            for target, rows in zip(targets, shared, strict=True)
        ]
        if many:
            sharing = [targets[k].groups for k in many]
            halves = Overlap.find(np.concatenate(sharing), groups, self.seed).blocks
            for k, start, part in zip(
                many, np.cumsum([0, *map(len, sharing)]), sharing, strict=False
            ):
                sides[k] = [
                    Block(learned, judged[start : start + len(part)], False)
                    for learned, judged in halves
                ]
        return [
            [
                Block(side.learned & early, side.judged & period, side.nearly_whole and early.all())
                for early, period in self._periods(target.holdout)
                for side in blocks
                if (side.judged & period).any()
            ]
            for target, blocks in zip(targets, sides, strict=True)
        ]

    def _periods(self, target: Holdout) -> list[tuple[Booleans, Booleans]]:
        """Return pairs of some source rows and the target rows that are later than them all."""
        times, everything = self.source.holdout.times, np.ones(len(self.source.X), dtype=bool)
        if times is None or target.times is None:
            return [(everything, np.ones(len(target.codes), dtype=bool))]
        cuts = np.quantile(times, _CUT_OFFS, method="higher")
        periods = defaultdict[float, Booleans](lambda: np.zeros(len(target.codes), dtype=bool))
        for split in target.splits():
            earlier = cuts[(times.min() < cuts) & (cuts <= split.before)]
            cut = earlier.max() if len(earlier) else split.before
            periods[np.inf if times.max() < split.before else float(cut)] |= split.test
        return [(times < cut, period) for cut, period in periods.items()]

    def _cells(self, block: Block) -> list[Transformer]:
        if not block.learned.any():
            return [_OneCell()] * (1 + (self.shuffles if self.rule.uses_labels else 1))
        if block.learned.all() or (block.nearly_whole and not self.rule.uses_labels):
            return self.whole
        partitions = self._partitions(block.learned)
        return [next(partitions), *self.whole[1:]] if block.nearly_whole else list(partitions)

    def _partitions(self, rows: Booleans | slice) -> Iterator[Transformer]:
        X, outcome = self.source.X[rows], self.source.outcome[rows]
        if not self.source.numeric:
            outcome = np.unique(outcome, return_inverse=True)[1]
        yield (real := self.rule.fit(X, outcome, self.seed))
        if not self.rule.uses_labels:
            yield real
            return
        rng = np.random.default_rng([self.seed, 1])
        for _ in range(self.shuffles):
            yield self.rule.fit_like(real, X, rng.permutation(outcome), int(rng.integers(2**31)))


class _OneCell(Transformer):
    """What a source lends when none of its rows may be used."""

    cell_bound = 1

    def transform(self, X: Floats) -> Integers:
        return np.zeros((len(X), 1), dtype=np.intp)


def _earned(targets: Sequence[TaskRows], partitions: Sequence[Transformer]) -> list[Floats]:
    voting = HeldOutVotes.of(
        np.concatenate([target.X for target in targets]),
        [target.holdout for target in targets],
        [target.outcome for target in targets],
    )
    credits = np.array([voting.credit(partition) for partition in partitions])
    return np.split(credits, voting.bounds[1:-1], axis=1)
