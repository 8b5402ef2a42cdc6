"""Fit a source's real and shuffled cells, and judge target rows in them without a leak."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tasksim._base import Array, Booleans, Floats, Integers
from tasksim._tasks import FEW_SHARED, Holdout
from tasksim.rules import Rule, Transformer, is_numeric
from tasksim.similarity._empirical import outcome_of
from tasksim.similarity._task_rows import HeldOutTasks, TargetRows
from tasksim.similarity._votes import HeldOutVotes

#: A source with times is cut off only at these quantiles, so a few fits serve all periods.
_CUT_OFFS = (0.25, 0.5, 0.75)


@dataclass(frozen=True, eq=False)
class Lending:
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

    X: Array
    outcome: Array
    groups: Integers
    times: Floats | None
    rule: Rule
    shuffles: int
    seed: int

    @classmethod
    def of(cls, tasks: HeldOutTasks, position: int) -> SourceCells:
        prepared = tasks.prepared
        outcome, groups = outcome_of(prepared.tasks[position]), prepared.groups.numbers[position]
        rows = tasks.X[position], outcome, groups, prepared.times[position]
        return cls(*rows, tasks.rule, tasks.shuffles, prepared.seed)

    @property
    def _n_partitions(self) -> int:
        return 1 + (self.shuffles if self.rule.uses_labels else 1)

    @cached_property
    def whole(self) -> list[Transformer]:
        """The cells of all rows, then equally fine cells fitted to shuffles of their outcomes."""
        return list(self._partitions(slice(None)))

    def credits(self, targets: Sequence[TargetRows]) -> list[Floats]:
        """Return each target's credits, of shape (partitions, rows), with the real cells first.

        Targets that allow the same source rows share their fits, and vote together.
        """
        uses = defaultdict[tuple[bytes, bool], list[tuple[int, Lending]]](list)
        for number, blocks in enumerate(self.blocks(targets)):
            for block in blocks:
                uses[block.learned.tobytes(), block.nearly_whole].append((number, block))
        credits: list[Floats] = [np.zeros((self._n_partitions, len(t.X))) for t in targets]
        for use in uses.values():
            partitions = self._cells(use[0][1])
            kinds = defaultdict[tuple[bool, bool], list[tuple[int, Lending]]](list)
            for number, block in use:
                target = targets[number]
                kinds[target.numeric, target.holdout.times is None].append((number, block))
            for batch in kinds.values():
                earned = _earned([targets[number] for number, _ in batch], partitions)
                for (number, block), part in zip(batch, earned, strict=True):
                    credits[number] += part * block.judged
        return credits

    def blocks(self, targets: Sequence[TargetRows]) -> list[list[Lending]]:
        """Put each scored row in one block, which holds nothing of its group or later than it."""
        return [
            [
                Lending(
                    side.learned & early, side.judged & period, side.nearly_whole and all(early)
                )
                for early, period in self._periods(target.holdout)
                for side in sides
                if (side.judged & period).any()
            ]
            for target, sides in zip(targets, self._sides(targets), strict=True)
        ]

    def _sides(self, targets: Sequence[TargetRows]) -> list[list[Lending]]:
        """Keep each target's groups out of the cells that judge them.

        A few shared rows leave the source. Many are dealt into two halves, the same halves for
        all targets, and each half is judged by the cells of the other.
        """
        groups, sides = self.groups, []
        shared = [np.isin(groups, target.groups) for target in targets]
        many = [
            t.groups for t, rows in zip(targets, shared, strict=True) if rows.mean() > FEW_SHARED
        ]
        halves = _halves(np.concatenate(many), groups, self.seed) if many else []
        stop = 0
        for target, rows in zip(targets, shared, strict=True):
            if rows.mean() > FEW_SHARED:
                start, stop = stop, stop + len(target.X)
                sides.append([Lending(seen, judged[start:stop], False) for seen, judged in halves])
            else:
                sides.append([Lending(~rows, np.ones(len(target.X), dtype=bool), True)])
        return sides

    def _periods(self, target: Holdout) -> list[tuple[Booleans, Booleans]]:
        """Return pairs of some source rows and the target rows that are later than them all."""
        times, everything = self.times, np.ones(len(self.X), dtype=bool)
        if times is None or target.times is None:
            return [(everything, np.ones(len(target.codes), dtype=bool))]
        cuts = np.quantile(times, _CUT_OFFS, method="higher")
        periods = defaultdict[float, Booleans](lambda: np.zeros(len(target.codes), dtype=bool))
        for split in target.splits():
            earlier = cuts[(times.min() < cuts) & (cuts <= split.before)]
            cut = earlier.max() if len(earlier) else split.before
            periods[np.inf if times.max() < split.before else float(cut)] |= split.test
        return [(times < cut, period) for cut, period in periods.items()]

    def _cells(self, block: Lending) -> list[Transformer]:
        if not block.learned.any():
            return [_OneCell()] * self._n_partitions
        if block.learned.all() or (block.nearly_whole and not self.rule.uses_labels):
            return self.whole
        partitions = self._partitions(block.learned)
        return [next(partitions), *self.whole[1:]] if block.nearly_whole else list(partitions)

    def _partitions(self, rows: Booleans | slice) -> Iterator[Transformer]:
        X, outcome = self.X[rows], self.outcome[rows]
        if not is_numeric(self.outcome):
            outcome = np.unique(outcome, return_inverse=True)[1]
        yield (real := self.rule.fit(X, outcome, self.seed))
        if not self.rule.uses_labels:
            yield real
            return
        rng = np.random.default_rng([self.seed, 1])
        for _ in range(self.shuffles):
            yield self.rule.fit_like(real, X, rng.permutation(outcome), int(rng.integers(2**31)))


def _halves(target: Integers, source: Integers, seed: int) -> list[tuple[Booleans, Booleans]]:
    """Given both tasks' groups, return each half of the target after the source's other rows."""
    order = np.random.default_rng(seed).permutation(np.unique(target))
    order = order[np.argsort(~np.isin(order, source), kind="stable")]
    halves = []
    for half in (order[::2], order[1::2]):
        learned = ~np.isin(source, half)
        # Only a source of one distinct row can be emptied, and it has no cells to leak.
        halves.append((learned if learned.any() else ~learned, np.isin(target, half)))
    return halves


class _OneCell(Transformer):
    """What a source lends when none of its rows may be used."""

    cell_bound = 1

    def transform(self, X: Floats) -> Integers:
        return np.zeros((len(X), 1), dtype=np.intp)


def _earned(targets: Sequence[TargetRows], partitions: Sequence[Transformer]) -> list[Floats]:
    voting = HeldOutVotes(
        np.concatenate([target.X for target in targets]),
        [target.holdout for target in targets],
        [target.outcome for target in targets],
    )
    credits = np.array([voting.credit(partition) for partition in partitions])
    return np.split(credits, voting.bounds[1:-1], axis=1)
