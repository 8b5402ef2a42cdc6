"""How well target rows are predicted by the votes of the rows that may judge them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from tasksim._base import Array, Floats, Integers
from tasksim._tasks import Holdout, Split
from tasksim.rules import DENSE_LIMIT, Transformer, is_numeric

_TIE = 1e-12


class HeldOutVotes:
    """The rows of one or more tasks, which are voted on together.

    Parameters
    ----------
    X : ndarray
        All tasks' rows in turn.
    holdouts : sequence of Holdout
        One for each task. Either all have times or none has.
    outcomes : sequence of ndarray, optional
        Class numbers for every task, or standardised values for every task. The default is the
        holdouts' codes.
    """

    def __init__(
        self, X: Array, holdouts: Sequence[Holdout], outcomes: Sequence[Array] | None = None
    ) -> None:
        sizes = [len(holdout.codes) for holdout in holdouts]
        self.X, self.holdouts, self.bounds = X, holdouts, np.cumsum([0, *sizes])
        self.outcome = np.concatenate(outcomes or [holdout.codes for holdout in holdouts])
        self._owner = np.repeat(np.arange(len(sizes)), sizes)
        #: For each repeat, the number of the split that tests each row.
        self._folds = np.concatenate([holdout.folds for holdout in holdouts], axis=1)
        #: With times: rows, and the splits that they vote in. Otherwise all other folds vote.
        self._voters: tuple[Integers, Integers] | None = None
        if holdouts[0].times is not None:
            splits = [repeats[0] for repeats in self._splits]
            tests = [np.argmax([split.test for split in own], axis=0) for own in splits]
            votes = [np.argwhere(np.transpose([split.train for split in own])) for own in splits]
            starts = np.repeat(self.bounds[:-1], [len(pairs) for pairs in votes])
            rows, numbers = np.concatenate(votes).T
            self._folds, self._voters = np.concatenate(tests)[None], (rows + starts, numbers)
        self._n_folds = int(self._folds.max()) + 1

    def credit(self, partition: Transformer) -> Floats:
        """Return each row's credit, which is 1 if other groups' earlier rows predict it exactly.

        For classes it is how often class-balanced votes are right; a class that shares the lead
        earns its share. For numbers it is 1 less the squared error of the cell's mean, so that
        the mean credit is the share of the variance explained.
        """
        Z, n_tasks = partition.transform(self.X), len(self.holdouts)
        if Z.shape[1] > 1 or type(partition).fit_voter is not Transformer.fit_voter:
            return self._vote(partition, Z)
        keys = Z[:, 0]
        if partition.cell_bound is None:
            keys = np.unique(keys, return_inverse=True)[1]
        used, cells = np.unique(keys * n_tasks + self._owner, return_inverse=True)
        if is_numeric(self.outcome):
            return self._average(cells)
        if len(used) * self._n_folds * (self.outcome.max() + 1) > DENSE_LIMIT:
            return self._vote(partition, Z)
        return self._count(cells, used % n_tasks)

    def _tally(self, keys: Integers, folds: Integers, weights: Array | None = None) -> Array:
        """Count or weigh each split's voters, as (keys, splits, classes). Numbers are one class."""
        rows, splits = self._voters or (slice(None), folds)
        numeric = is_numeric(self.outcome)
        shape = int(keys.max()) + 1, self._n_folds, 1 if numeric else int(self.outcome.max()) + 1
        slots: Array = keys[rows] * self._n_folds + splits
        slots = slots if numeric else slots * shape[2] + self.outcome[rows]
        sums = np.bincount(slots, None if weights is None else weights[rows], math.prod(shape))
        table = sums.reshape(shape)
        return table if self._voters else np.asarray(table.sum(axis=1, keepdims=True) - table)

    def _count(self, cells: Integers, cell_owner: Integers) -> Floats:
        """One cell a row: all tasks and splits are voted on in one array."""
        credit = np.zeros(len(cells))
        for folds, class_sizes in zip(self._folds, self._class_sizes, strict=True):
            sizes = class_sizes[cell_owner]
            votes = np.where(sizes > 0, self._tally(cells, folds) / np.maximum(sizes, 1), -1)
            credit += _leaders(votes)[cells, folds, self.outcome]
        return credit / len(self._folds)

    @cached_property
    def _class_sizes(self) -> list[Array]:
        return [self._tally(self._owner, folds) for folds in self._folds]

    def _average(self, cells: Integers) -> Floats:
        """As :meth:`_count`, for numbers. A cell with no voter takes its task's mean."""

        def means(keys: Integers, folds: Integers, otherwise: Floats | float) -> Floats:
            sums, sizes = (
                self._tally(keys, folds, weights)[keys, folds, 0]
                for weights in (self.outcome, None)
            )
            return np.where(sizes > 0, sums / np.maximum(sizes, 1), otherwise)

        votes = [means(cells, folds, means(self._owner, folds, 0.0)) for folds in self._folds]
        return np.asarray(1 - np.mean((self.outcome - votes) ** 2, axis=0))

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
