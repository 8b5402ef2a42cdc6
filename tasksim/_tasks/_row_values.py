"""Encoded rows as one number for each original column, which is how rows are compared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from tasksim._base import Booleans, Floats, Integers
from tasksim._columns import Feature

#: Rows are compared on this many columns at most, spread evenly over those that vary.
_MOST_COLUMNS = 48


@dataclass(frozen=True, eq=False)
class RowValues:
    """The columns that vary. Each array is of shape (columns, rows).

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
            if is_flag and last_is_flags and not np.any(values * (last := columns[-1][2])):
                columns[-1] = columns[-1][0], "level", last + values * (last.max() + 1)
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
