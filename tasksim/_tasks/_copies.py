"""Compare rows column by column, and tell copies from individuals whose coarse values coincide."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy import special

from tasksim._base import Booleans, Floats, Integers
from tasksim._columns import Feature
from tasksim._tasks._folds import FOLDS

#: Rows are compared on this many columns at most, spread evenly over those that vary.
_MOST_COLUMNS = 48
#: Columns that depend on each other coincide more often than independent ones would. Up to this
#: many times more is still taken as chance.
_DEPENDENCE = 10
#: A table is crowded if it has this many rows for each distinct one.
_ROWS_A_PATTERN = 10
#: In a crowded table, this many times more is taken as chance with no further test.
_CROWDED_DEPENDENCE = 3
#: Only columns with at most this many values are coarse.
_COARSE = 150
#: Below this share of the rows, equal ones are taken for copies, since that costs next to nothing.
_FEW_EQUAL = 0.05
#: A task's rows are copies of another's if this much more of them is found there than by chance.
_EXCESS_SHARE = 0.15
_STANDARD_ERRORS = 3
#: A measured column has no value in more than this share of the rows, and this many values.
_COMMONEST_MEASUREMENT = 0.3
_FEWEST_MEASUREMENTS = 12
#: Closeness says little of whole rows unless this many columns, and this share, are measured.
_FEWEST_MEASURED = 3
_MEASURED_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class RowValues:
    """Encoded rows as one number for each original column that varies.

    Each array is of shape (columns, rows).

    Attributes
    ----------
    names : list of str
        The columns' names.
    kinds : list of str
        "number", "date", "level" or "text", as in :class:`Feature`.
    values : ndarray
        The encoded number, or the number of a category. Gaps in numbers hold the median.
    levels : ndarray of int
        The position of each value among its column's sorted distinct values.
    """

    names: list[str]
    kinds: list[str]
    values: Floats
    levels: Integers

    @classmethod
    def of(cls, X: Floats, features: Sequence[Feature]) -> RowValues:
        """Undo the flags of categories, also where the user made them."""
        columns: list[tuple[str, str, Floats]] = []
        last_is_flags, transposed = False, np.ascontiguousarray(X.T)
        for name, members in groupby(enumerate(features), lambda each: each[1].column):
            positions = [position for position, _ in members]
            kind, values = features[positions[0]].kind, transposed[positions[0]]
            if kind == "level":
                values = np.arange(1.0, len(positions) + 1) @ transposed[positions]
            if values.min() == values.max():
                continue
            is_flag = kind == "number" and bool(np.all((values == 0) | (values == 1)))
            # Neighbouring flags that are never set together are one column of categories.
            if is_flag and last_is_flags and not np.any(values * columns[-1][2]):
                last_name, _, last = columns[-1]
                columns[-1] = last_name, "level", last + values * (last.max() + 1)
            else:
                columns.append((name, kind, values))
            last_is_flags = is_flag
        step = max(len(columns) / _MOST_COLUMNS, 1)
        columns = [columns[int(k * step)] for k in range(min(len(columns), _MOST_COLUMNS))]
        stacked = np.array([values for _, _, values in columns]).reshape(len(columns), len(X))
        levels = np.array([np.unique(row, return_inverse=True)[1] for row in stacked], np.intp)
        names, kinds = [name for name, _, _ in columns], [kind for _, kind, _ in columns]
        return cls(names, kinds, stacked, levels.reshape(stacked.shape))

    def take(self, rows: Integers | slice) -> RowValues:
        """Return these rows only. Levels keep their numbers, so some may be unused."""
        return RowValues(self.names, self.kinds, self.values[:, rows], self.levels[:, rows])

    @property
    def ordered(self) -> Booleans:
        """Which columns hold numbers or dates."""
        return np.isin(self.kinds, ("number", "date"))

    def frequencies(self) -> Floats:
        """Return the share of rows that have each row's value."""
        counts = [np.bincount(levels)[levels] for levels in self.levels]
        return np.asarray(np.reshape(counts, self.levels.shape) / self.levels.shape[1])

    def normal_scores(self, rng: np.random.Generator) -> Floats | None:
        """Return the measured columns on a scale that tames outliers, or None if they are few."""
        frequencies, size = self.frequencies(), self.levels.shape[1]
        distinct = np.round((1 / frequencies).sum(axis=1) / size)
        measured = self.ordered & (distinct >= _FEWEST_MEASUREMENTS)
        measured &= frequencies.max(axis=1) <= _COMMONEST_MEASUREMENT
        if measured.sum() < max(_FEWEST_MEASURED, _MEASURED_SHARE * len(measured)):
            return None
        # Ties are spread out, since a lattice has gaps of its own.
        below = [(np.cumsum(np.bincount(own)) / size)[own] for own in self.levels[measured]]
        shares = below - frequencies[measured] * rng.uniform(0.01, 0.99, np.shape(below))
        return np.asarray(special.ndtri(shares))


def are_coincidences(patterns: Integers, rows: RowValues, sizes: Sequence[int]) -> bool:
    """Return whether equal rows are no more common than chance makes them.

    Holding such rows out together would measure how well unseen combinations are guessed.
    ``sizes`` are the numbers of rows of the tasks, in turn.
    """
    counts = np.bincount(patterns)
    if np.mean(counts[patterns] > 1) < _FEW_EQUAL or "text" in rows.kinds:
        return False
    if rows.levels.max(initial=0) >= _COARSE:
        return False
    by_chance = np.prod([_share_of_equal_pairs(np.bincount(levels)) for levels in rows.levels])
    observed = _share_of_equal_pairs(counts)
    crowded = len(patterns) >= _ROWS_A_PATTERN * len(counts) or len(counts) < 2 * FOLDS
    if crowded and observed <= _CROWDED_DEPENDENCE * by_chance:
        return True
    if observed > _DEPENDENCE * by_chance or _has_a_favourite_count(counts):
        return False
    parts = np.split(patterns, np.cumsum(sizes)[:-1])
    return not any(_is_copied(part, counts) for part in parts if len(part) < len(patterns))


def _share_of_equal_pairs(counts: Integers) -> float:
    return float(counts @ (counts - 1)) / float(counts.sum() * (counts.sum() - 1))


def _has_a_favourite_count(counts: Integers) -> bool:
    """Return whether too many patterns occur exactly twice, or any other number of times.

    However columns depend on each other, the counts of independent rows are a mixture of Poisson
    distributions. If n[k] patterns occur k times, then k n[k]² is at most (k + 1) n[k−1] n[k+1].
    """
    n = np.bincount(counts, minlength=counts.max() + 2).astype(float)
    # Each count may be off by its standard error, in favour of chance.
    k, most = np.arange(2, len(n) - 1), n + np.sqrt(n) + 1
    least = np.maximum(n - np.sqrt(n) - 1, 0)
    return bool(np.any(k * least[k] ** 2 > 2 * (k + 1) * most[k - 1] * most[k + 1]))


def _is_copied(own: Integers, counts: Integers) -> bool:
    """Return whether a task's rows are found among the others more often than those are."""
    others = counts - np.bincount(own, minlength=len(counts))
    found, usual = np.mean(others[own] > 0), 1 - np.sum(others == 1) / others.sum()
    mean = (found + usual) / 2
    error = np.sqrt(mean * (1 - mean) * (1 / len(own) + 2 / others.sum()))
    return bool(found - usual > max(_EXCESS_SHARE, _STANDARD_ERRORS * error))
