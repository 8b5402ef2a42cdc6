"""How well target rows are predicted by the votes of the rows that may judge them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tasksim._utils.folds import FOLDS, Holdout, Split
from tasksim._utils.types import Array, Floats, Integers
from tasksim.rules import DENSE_LIMIT, Transformer, is_numeric

_TIE = 1e-12


@dataclass(frozen=True, eq=False)
class HeldOutVotes:
    """The rows of one or more tasks; task ``i`` holds rows ``bounds[i]`` to ``bounds[i + 1]``.

    ``outcome`` holds class numbers for all of the tasks, or standardised values for all.
    """

    X: Array
    outcome: Array
    holdouts: Sequence[Holdout]
    folds: Integers
    bounds: Integers
    owner: Integers

    @classmethod
    def of(
        cls, X: Array, holdouts: Sequence[Holdout], outcomes: Sequence[Array] | None = None
    ) -> HeldOutVotes:
        """Stack the tasks. Without ``outcomes``, the holdouts' codes are the classes."""
        sizes = [len(holdout.codes) for holdout in holdouts]
        return cls(
            X,
            np.concatenate(outcomes or [holdout.codes for holdout in holdouts]),
            holdouts,
            np.concatenate([holdout.folds for holdout in holdouts], axis=1),
            np.cumsum([0, *sizes]),
            np.repeat(np.arange(len(sizes)), sizes),
        )

    def credit(self, partition: Transformer) -> Floats:
        """Return each row's credit, which is 1 if other groups' earlier rows predict it exactly.

        For classes it is how often class-balanced votes are right; a class that shares the lead
        earns its share. For numbers it is 1 less the squared error of the cell's mean, so that
        the mean credit is the share of the variance explained.
        """
        Z, n_tasks = partition.transform(self.X), len(self.holdouts)
        timed = any(holdout.times is not None for holdout in self.holdouts)
        if Z.shape[1] > 1 or timed or type(partition).fit_voter is not Transformer.fit_voter:
            return self._vote(partition, Z)
        keys = Z[:, 0]
        if partition.cell_bound is None:
            keys = np.unique(keys, return_inverse=True)[1]
        used, cells = np.unique(keys * n_tasks + self.owner, return_inverse=True)
        if is_numeric(self.outcome):
            return self._average(cells)
        if len(used) * FOLDS * (self.outcome.max() + 1) > DENSE_LIMIT:
            return self._vote(partition, Z)
        return self._count(cells, used % n_tasks)

    def _count(self, cells: Integers, cell_owner: Integers) -> Floats:
        """One cell a row: all tasks and folds are voted on in one array."""
        codes, n_classes = self.outcome, int(self.outcome.max()) + 1

        def other_folds(keys: Integers, folds: Integers) -> Integers:
            shape = (int(keys.max()) + 1, FOLDS, n_classes)
            slots = (keys * FOLDS + folds) * n_classes + codes
            counts = np.bincount(slots, minlength=shape[0] * FOLDS * n_classes).reshape(shape)
            return np.asarray(counts.sum(axis=1, keepdims=True) - counts)

        credit = np.zeros(len(cells))
        for folds in self.folds:
            sizes = other_folds(self.owner, folds)[cell_owner]
            votes = np.where(sizes > 0, other_folds(cells, folds) / np.maximum(sizes, 1), -1)
            credit += _leaders(votes)[cells, folds, codes]
        return credit / len(self.folds)

    def _average(self, cells: Integers) -> Floats:
        """As :meth:`_count`, for numbers. A cell with no voter takes its task's mean."""

        def other_folds(keys: Integers, folds: Integers, otherwise: Floats) -> Floats:
            slots = keys * FOLDS + folds
            sums, sizes = (
                np.bincount(keys, weights)[keys] - np.bincount(slots, weights)[slots]
                for weights in (self.outcome, None)
            )
            return np.where(sizes > 0, sums / np.maximum(sizes, 1), otherwise)

        errors = [
            self.outcome - other_folds(cells, folds, other_folds(self.owner, folds, np.zeros(1)))
            for folds in self.folds
        ]
        return np.asarray(1 - np.mean(np.square(errors), axis=0))

    @cached_property
    def _splits(self) -> list[list[list[Split]]]:
        """The splits of each repeat of each task. Periods are the same in every repeat."""
        return [
            [each.splits(repeat) for repeat in range(len(each.folds) if each.times is None else 1)]
            for each in self.holdouts
        ]

    def _vote(self, partition: Transformer, Z: Array) -> Floats:
        credit = np.zeros(len(Z))
        for (start, stop), repeats in zip(pairwise(self.bounds), self._splits, strict=True):
            for split in (split for splits in repeats for split in splits if split.train.any()):
                earned = _judge(partition, Z[start:stop], self.outcome[start:stop], split)
                credit[start:stop][split.test] += earned / len(repeats)
        return credit


def _judge(partition: Transformer, Z: Array, outcome: Array, split: Split) -> Floats:
    """Return the credit of a split's test rows."""
    voting, truth = (Z[split.train], outcome[split.train]), outcome[split.test]
    if is_numeric(outcome):
        return np.asarray(1 - (truth - partition.mean_votes(*voting, Z[split.test])) ** 2)
    voter = partition.fit_voter(*voting, int(outcome.max()) + 1, balanced=True)
    return np.asarray(_leaders(voter.vote(Z[split.test]))[np.arange(len(truth)), truth])


def _leaders(votes: Floats) -> Floats:
    leads = votes >= votes.max(axis=-1, keepdims=True) - _TIE
    return np.asarray(leads / leads.sum(axis=-1, keepdims=True))
