"""Which rows may be seen together: folds, repeated rows and rows shared with a source."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tasksim._encoder import Encoder
from tasksim._task import Task
from tasksim._typing import Array, Booleans, Floats, Integers

FOLDS = 5
REPEATS = 2
#: Up to this share of a task's rows may be set aside for being shared with another task.
FEW_SHARED = 0.2
_IMBALANCE = 1.5
_KEPT_OF_A_CLASS = 200
_FEW_LEVELS = 32
_ROWS_A_PATTERN = 10


@dataclass(frozen=True, eq=False)
class Holdout:
    """How a task's rows are held out.

    Attributes
    ----------
    codes : ndarray of shape (rows,)
        Class numbers.
    groups : ndarray of shape (rows,)
        Copies of one row have one number, and always lie in the same fold.
    folds : ndarray of shape (repeats, rows)
        The fold of each row.
    scored : ndarray of bool
        False for a class with one distinct row, which nothing could learn once it is held out.
    """

    codes: Integers
    groups: Integers
    folds: Integers
    scored: Booleans

    @classmethod
    def plan(cls, codes: Integers, groups: Integers, seed: int) -> Holdout:
        """Deal the groups into folds, class by class."""
        sizes = np.bincount(codes)
        rarest_first = np.argsort(sizes[codes], kind="stable")
        stratum = codes[rarest_first[np.unique(groups[rarest_first], return_index=True)[1]]]
        # Ordering strata by size and first row keeps the folds the same if labels are renamed.
        first_row = np.unique(codes, return_index=True)[1][stratum]
        rng = np.random.default_rng(seed)
        folds = np.empty((REPEATS, len(stratum)), dtype=int)
        for repeat in folds:
            order = np.lexsort((rng.random(len(stratum)), first_row, sizes[stratum]))
            repeat[order] = np.arange(len(stratum)) % FOLDS
        return cls(codes, groups, folds[:, groups], _distinct_rows(codes, groups)[codes] > 1)

    @property
    def n_classes(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def class_sizes(self) -> Integers:
        """The distinct rows of each class."""
        return _distinct_rows(self.codes, self.groups)

    @property
    def usable(self) -> bool:
        """Whether at least two classes can be scored."""
        return bool(np.count_nonzero(self.class_sizes > 1) > 1)


def _distinct_rows(codes: Integers, groups: Integers) -> Integers:
    n_classes = codes.max() + 1
    return np.bincount(np.unique(groups * n_classes + codes) % n_classes, minlength=n_classes)


def is_imbalanced(codes: Integers) -> bool:
    """Whether the largest class is so much larger than the smallest that errors need balancing."""
    sizes = np.bincount(codes)
    return bool(sizes.max() > _IMBALANCE * sizes.min())


def pattern_numbers(X: Floats) -> Integers:
    """Number the distinct rows in order of first appearance."""
    rows = np.ascontiguousarray(X + 0.0)  # adding 0 turns -0.0 into 0.0
    keys = rows.view(np.dtype((np.void, rows.strides[0]))).ravel()
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers]


def identities(X: Floats, encoder: Encoder) -> Integers:
    """Give copies of a row one number, and every other row its own.

    A few columns of a few levels each repeat rows by coincidence. Holding those out together
    would measure how well unseen combinations are guessed, so they count as different rows.
    """
    numbers = pattern_numbers(X)
    patterns = int(numbers.max()) + 1
    crowded = len(X) >= _ROWS_A_PATTERN * patterns or patterns < 2 * FOLDS
    if crowded and all(len(np.unique(column)) <= _FEW_LEVELS for column in X.T):
        rng = np.random.default_rng(0)
        orders = {name: rng.permutation(len(X)) for name in encoder.columns}
        mixed = [X[orders[f.column], k] for k, f in enumerate(encoder.features)]
        if pattern_numbers(np.column_stack(mixed)).max() < 3 * patterns:
            return np.arange(len(X))
    return numbers


@dataclass(frozen=True, eq=False)
class Overlap:
    """The rows that a target and a source have in common.

    Attributes
    ----------
    target, source : ndarray of int
        The :func:`identities` of both tasks' rows, numbered together.
    blocks : list of (ndarray of bool, ndarray of bool)
        Source rows to learn from, and the target rows that may then be judged. Every target
        row is judged in one block, whose source rows hold no copy of it.
    """

    target: Integers
    source: Integers
    blocks: list[tuple[Booleans, Booleans]]

    @classmethod
    def find(cls, target: Integers, source: Integers, seed: int) -> Overlap:
        """Drop a few shared rows from the source; split many between two blocks."""
        in_source = np.isin(source, target)
        if in_source.mean() <= FEW_SHARED:
            return cls(target, source, [(~in_source, np.ones(len(target), dtype=bool))])
        order = np.random.default_rng(seed).permutation(np.unique(target))
        order = order[np.argsort(~np.isin(order, source), kind="stable")]
        blocks = []
        for half in (order[::2], order[1::2]):
            learned = ~np.isin(source, half)
            # Only a source of one distinct row can be emptied, and it has no cells to leak.
            blocks.append((learned if learned.any() else ~learned, np.isin(target, half)))
        return cls(target, source, blocks)

    @property
    def in_target(self) -> Booleans:
        """Which of the target's rows are also the source's."""
        return np.isin(self.target, self.source)

    @property
    def in_source(self) -> Booleans:
        """Which of the source's rows are also the target's."""
        return np.isin(self.source, self.target)

    def without(self, held: Booleans) -> Overlap:
        """Take the copies of these target rows out of every block, so that all may judge them."""
        kept = ~np.isin(self.source, self.target[held])
        blocks = [
            (learned & kept, judged | held) if (learned & kept).any() else (learned, judged)
            for learned, judged in self.blocks
        ]
        return Overlap(self.target, self.source, blocks)


def draw_rows(codes: Integers, size: int, least: int, seed: int) -> Array:
    """Draw about ``size`` rows in proportion to class, keeping up to ``least`` of every class."""
    sizes = np.bincount(codes)
    quota = np.maximum(sizes * size // len(codes), least)
    order = np.random.default_rng(seed).permutation(len(codes))
    order = order[np.argsort(codes[order], kind="stable")]
    place = np.arange(len(codes)) - (np.cumsum(sizes) - sizes)[codes[order]]
    return np.sort(order[place < quota[codes[order]]])


def subsample(task: Task, max_rows: int | None, seed: int) -> Task:
    """Return ``task``, or about ``max_rows`` of its rows if it has more."""
    if max_rows is None or len(task) <= max_rows:
        return task
    least = max(2, min(_KEPT_OF_A_CLASS, max_rows // (4 * len(task.classes))))
    return task.take(draw_rows(task.codes, max_rows, least, seed))
