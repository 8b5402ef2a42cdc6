"""Which rows may be seen together: folds, repeated rows and rows shared with a source."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tasksim._base import Booleans, Floats, Integers

#: The usual five folds, dealt twice for those who average over repeats.
FOLDS = 5
REPEATS = 2
#: Up to this share of a task's rows may be set aside for being shared with another task.
FEW_SHARED = 0.2
#: Classes are imbalanced if the largest has over this many times the rows of the smallest.
_IMBALANCE = 1.5
#: With times, this share of the rows, the earliest, is only learned from.
_EARLIEST = 1 / 3
#: Fewer earlier rows than this share teach too little to stand for the whole task's model.
_SLIVER = 1 / 6
#: A task can hardly be held out in parts if one group has more than this share of its rows.
_GIANT = 0.5
#: Caps the labels' autocorrelation, and so a stretch of time at about 65 rows.
_MOST_AUTOCORRELATION = 0.97
#: An autocorrelation that is measured on this few pairs of times is halved.
_FEW_PAIRS = 3


def deal_folds(
    n_folds: int, seed: int | np.random.Generator, *strata: Integers, groups: Integers | None = None
) -> Integers:
    """Give each row a fold, spreading every stratum evenly and keeping each group whole.

    Each of ``strata`` has a number for every row, such as its task and then its class; the
    coarsest comes first. A group counts in the rarest of its rows' finest strata.
    """
    # Ordering strata by size and first row keeps the folds the same if labels are renamed.
    keys = []
    for stratum in strata:
        _, first_rows, numbers, sizes = np.unique(
            stratum, return_index=True, return_inverse=True, return_counts=True
        )
        keys += [sizes[numbers], first_rows[numbers]]
    rarest_first = np.argsort(sizes[numbers], kind="stable")
    if groups is None:
        groups = np.arange(len(numbers))
    group_of = np.unique(groups, return_inverse=True)[1]
    one_row_each = rarest_first[np.unique(group_of[rarest_first], return_index=True)[1]]

    lots = np.random.default_rng(seed).random(len(one_row_each))
    order = np.lexsort((lots, *(key[one_row_each] for key in reversed(keys))))
    folds = np.empty(len(order), dtype=np.intp)
    folds[order] = np.arange(len(order)) % n_folds
    return folds[group_of]


@dataclass(frozen=True, eq=False)
class Split:
    """The rows that a model learns from, the rows that judge it, and when the former end."""

    train: Booleans
    test: Booleans
    before: float = np.inf


@dataclass(frozen=True, eq=False)
class Holdout:
    """How a task's rows are held out.

    Attributes
    ----------
    codes : ndarray of shape (rows,)
        Class numbers, or the strata of a numeric outcome.
    groups : ndarray of shape (rows,)
        Rows that must be held out together have one number. The numbers run from 0 without gaps.
    folds : ndarray of shape (repeats, rows)
        The fold of each row, whatever its time. :meth:`splits` also respects times.
    scored : ndarray of bool
        False for a class with one group, which nothing could learn once it is held out, and for
        the earliest rows, which have nothing before them.
    times : ndarray of shape (rows,) or None
        If given, a row is judged only by earlier ones.
    """

    codes: Integers
    groups: Integers
    folds: Integers
    scored: Booleans
    times: Floats | None = None

    @classmethod
    def plan(
        cls, codes: Integers, groups: Integers, seed: int, times: Floats | None = None
    ) -> Holdout:
        """Deal the groups into folds, class by class."""
        rng = np.random.default_rng(seed)
        folds = np.array([deal_folds(FOLDS, rng, codes, groups=groups) for _ in range(REPEATS)])
        scored = _distinct_rows(codes, groups)[codes] > 1
        if times is not None:
            scored &= times >= period_starts(times)[0]
        return cls(codes, groups, folds, scored, times)

    def splits(self, repeat: int = 0) -> list[Split]:
        """Return splits that test each scored row once: by fold, or period by period.

        Rows of one time cannot be put in order. With little before them, they are split by fold.
        """
        folds = self.folds[repeat]
        if self.times is None:
            return [Split(folds != fold, folds == fold) for fold in np.unique(folds)]
        starts, splits = period_starts(self.times), []
        period = np.searchsorted(starts, self.times, side="right") - 1
        for number, start in enumerate(starts):
            before, tests = self._purged(self.times, start), [period == number]
            earlier = self.times < before
            if np.mean(self.times < start) < _SLIVER:
                before, earlier = start, self.times <= start
                tests = [tests[0] & (folds == fold) for fold in np.unique(folds)]
            # Where groups last through time, testing all at once would leave none to learn from.
            elif np.isin(self.groups[earlier], self.groups[tests[0]]).mean() > FEW_SHARED:
                tests = [tests[0] & (folds % 2 == half) for half in (0, 1)]
            for test in filter(np.any, tests):
                other_groups = ~np.isin(self.groups, self.groups[test])
                splits.append(Split(earlier & other_groups, test, before))
        return splits

    def _purged(self, times: Floats, start: float) -> float:
        """Return when learning must stop for a test from ``start``, so that no spell spans both."""
        earlier = np.sort(times[times < start])
        gap = min(self._spell(times) - 1, len(earlier) // 4) if len(earlier) else 0
        if not gap or np.sum(earlier >= earlier[-gap]) > len(earlier) / 2:
            return start
        return float(earlier[-gap])

    def allowed(self, split: Split, groups: Integers, times: Floats | None = None) -> Booleans:
        """Return which rows of another task may be learned from when ``split`` is tested.

        ``groups`` are numbered together with this task's. A few shared rows are left out of
        every split, so that one model of the other task serves them all.
        """
        shared = np.isin(groups, self.groups)
        if shared.mean() > FEW_SHARED:
            shared = np.isin(groups, self.groups[split.test])
        return ~shared if times is None else ~shared & (times < split.before)

    @cached_property
    def clusters(self) -> Integers:
        """Rows that count as one draw: a group or, if labels come in spells, a stretch of time."""
        if self.times is None or not np.ptp(self.times):
            return self.groups
        stretches = np.argsort(np.argsort(self.times, kind="stable")) // self._spell(self.times)
        return stretches if stretches.max() < self.groups.max() else self.groups

    def _spell(self, times: Floats) -> int:
        """Return how many rows in a row are worth one independent row."""
        order = np.argsort(times, kind="stable")
        codes, shares = self.codes[order], np.bincount(self.codes) / len(order)
        chance, apart = shares @ shares, np.diff(times[order]) > 0
        repeats = np.mean((codes[1:] == codes[:-1])[apart])
        # With a lag-one autocorrelation r, that is (1 + r) / (1 − r).
        r = (repeats - chance) / max(1 - chance, 1e-9)
        r = np.clip(r * apart.sum() / (apart.sum() + _FEW_PAIRS), 0, _MOST_AUTOCORRELATION)
        return round(float((1 + r) / (1 - r)))

    @property
    def at_random(self) -> bool:
        """Whether rows are held out without regard to time, and most of them singly."""
        return self.times is None and 2 * (self.groups.max() + 1) > len(self.groups)

    @property
    def class_sizes(self) -> Integers:
        """The distinct rows of each class."""
        return _distinct_rows(self.codes, self.groups)

    @property
    def usable(self) -> bool:
        """Whether at least two classes can be scored."""
        return len(np.unique(self.codes[self.scored])) > 1


def period_starts(times: Floats) -> Floats:
    """Return when each period that is tested begins. Rows of one time share a period."""
    starts = np.quantile(times, np.linspace(_EARLIEST, 1, FOLDS, endpoint=False), method="higher")
    second = np.unique(times)[1:2]
    return np.unique(np.maximum(starts, second)) if len(second) else starts[:1]


def _distinct_rows(codes: Integers, groups: Integers) -> Integers:
    n_classes = codes.max() + 1
    return np.bincount(np.unique(groups * n_classes + codes) % n_classes, minlength=n_classes)


def too_coarse(groups: Integers) -> bool:
    """Whether there are too few groups to fill the folds, or one of them has most of the rows."""
    sizes = np.unique(groups, return_counts=True)[1]
    return bool(sizes.max() > 1 and (len(sizes) < FOLDS or sizes.max() > _GIANT * len(groups)))


def is_imbalanced(codes: Integers) -> bool:
    """Whether the largest class is so much larger than the smallest that errors need balancing."""
    sizes = np.bincount(codes)
    return bool(sizes.max() > _IMBALANCE * sizes.min())
