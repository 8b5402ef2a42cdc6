"""Rows that are not independent: those of one group or spell, and those that two tasks share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tasksim._base import Booleans, Floats, Integers
from tasksim._columns import pattern_numbers
from tasksim._tasks import PreparedTasks

#: Equal rows in two tasks are copies if they are this many standard deviations too many.
_EXCESS = 3


def cluster_weights(Y: Floats, clusters: Integers) -> Floats:
    """Return 1 / (1 + (m − 1) ρ) for a row in a cluster of m, with the outcomes' intraclass ρ."""
    sizes, centred = np.bincount(clusters), Y - Y.mean(axis=0)
    total, pairs = np.sum(centred**2), sizes @ (sizes - 1)
    if not total or not pairs:
        return np.ones(len(Y))
    sums = np.array([np.bincount(clusters, column) for column in centred.T])
    intraclass = np.clip((np.sum(sums**2) - total) / pairs / (total / len(Y)), 0, 1)
    return np.asarray(1 / (1 + (sizes[clusters] - 1) * intraclass))


@dataclass(frozen=True, eq=False)
class RowIdentities:
    """A task's ``groups`` and distinct rows, or ``patterns``, numbered together with others'.

    ``seen`` lists its patterns, and ``counts`` how many individuals have each. ``named`` says
    whether the groups were given.
    """

    groups: Integers
    patterns: Integers
    seen: Integers
    counts: Integers
    named: bool

    @classmethod
    def of(cls, prepared: PreparedTasks) -> list[RowIdentities]:
        ends = np.cumsum([len(task) for task in prepared.tasks])[:-1]
        found = []
        for k, patterns in enumerate(np.split(pattern_numbers(np.concatenate(prepared.X)), ends)):
            individuals = np.unique([patterns, prepared.holdout(k).groups], axis=1)[0]
            seen, counts = np.unique(individuals, return_counts=True)
            named = prepared.tasks[k].groups is not None
            found.append(cls(prepared.groups.numbers[k], patterns, seen, counts, named))
        return found

    def may_share(self, other: RowIdentities) -> bool:
        """Return whether two tasks could have an individual in common."""
        return self._has_copies_of(other) or len(self.shared_groups(other)) > 0

    def shared_groups(self, other: RowIdentities) -> Integers:
        """Return the groups that both have, without rows that are equal only by coincidence."""
        shared = np.intersect1d(self.groups, other.groups)
        if not len(shared) or self.named or self._has_copies_of(other):
            return shared
        rows = np.hstack([[self.groups, self.patterns], [other.groups, other.patterns]])
        groups, patterns = np.unique(np.unique(rows, axis=1)[0], return_counts=True)
        return np.intersect1d(shared, groups[patterns > 1])

    def _has_copies_of(self, other: RowIdentities) -> bool:
        """Return whether rows are equal more often between the tasks than within them."""
        _, mine, theirs = np.intersect1d(self.seen, other.seen, True, return_indices=True)
        between = self.counts[mine] @ other.counts[theirs]
        # By Cauchy–Schwarz, independent samples are expected to have at most this many such pairs.
        expected = np.sqrt(np.prod([own @ (own - 1.0) for own in (self.counts, other.counts)]))
        return bool(between > expected + _EXCESS * np.sqrt(expected))


def deal(first: Integers, second: Integers, shared: Integers) -> tuple[Booleans, Booleans]:
    """Given two tasks' groups, leave each shared one to just one task. Return the rows to keep."""
    return ~np.isin(first, shared[::2]), ~np.isin(second, shared[1::2])
