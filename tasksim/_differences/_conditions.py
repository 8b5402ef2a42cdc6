"""Conditions on one column, such as "dose > 40", and the lists of them that searches try."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from typing import TypeAlias

import numpy as np

from tasksim._base import Booleans, Floats
from tasksim._columns import Feature
from tasksim.rules import Box
from tasksim.similarity import describe_box


@dataclass(frozen=True)
class Condition:
    """A feature lies above ``cut``, or else at or below it. A gap does neither."""

    feature: int
    cut: float
    above: bool

    def holds(self, values: Floats) -> Booleans:
        """Return which rows meet the condition."""
        column = values[:, self.feature]
        return column > self.cut if self.above else column <= self.cut

    def rounded(self, values: Floats, features: Sequence[Feature]) -> Condition:
        """Return the condition with the shortest number that parts these rows in the same way."""
        column = values[:, self.feature]
        if features[self.feature].kind != "number" or not (column > self.cut).any():
            return self
        low, high = Decimal(repr(float(self.cut))), column[column > self.cut].min()
        coarsest = max(low.adjusted(), Decimal(high).adjusted()) + 1
        for power in range(coarsest, coarsest - 17, -1):
            cut = float(low.quantize(Decimal(1).scaleb(power), ROUND_CEILING)) + 0.0
            if self.cut <= cut < high:
                return Condition(self.feature, cut, self.above)
        return self


#: The rows that meet all of some conditions.
Region: TypeAlias = tuple[Condition, ...]


def inside(region: Region, values: Floats) -> Booleans:
    """Return which rows lie in a region."""
    rows = np.ones(len(values), dtype=bool)
    for condition in region:
        rows &= condition.holds(values)
    return rows


def describe(region: Region, values: Floats, features: Sequence[Feature]) -> str:
    """Write a region exactly, in its columns' own units."""
    box, value_names = Box(), {}
    for condition in sorted(region, key=lambda condition: condition.feature):
        k, cut = condition.feature, condition.cut
        low, high = box.get(k, (-np.inf, np.inf))
        box[k] = (max(low, cut), high) if condition.above else (low, min(high, cut))
        distinct = np.unique(values[~np.isnan(values[:, k]), k]).tolist()
        if features[k].kind == "number" and len(distinct) == 2:
            value_names[k] = {value: f"{value:.15g}" for value in distinct}
    return describe_box(box, features, value_names=value_names, digits=15)


@dataclass(frozen=True, eq=False)
class Candidates:
    """Conditions, and which rows meet each: ``met`` has shape (rows, conditions)."""

    conditions: list[Condition]
    met: Booleans

    @classmethod
    def at_quantiles(
        cls, values: Floats, features: Iterable[int], parts: int, sides: Sequence[bool] = (True,)
    ) -> Candidates:
        """Cut each of these features into so many equal parts, and take these sides of each cut."""
        cuts = [(feature, cut) for feature in features for cut in _cuts(values[:, feature], parts)]
        conditions = [Condition(feature, cut, above) for above in sides for feature, cut in cuts]
        met = np.array([condition.holds(values) for condition in conditions], dtype=bool)
        return cls(conditions, met.reshape(len(conditions), len(values)).T)

    def distinct(self) -> Candidates:
        """Keep the first of conditions that the same rows meet."""
        first: dict[bytes, int] = {}
        for position, column in enumerate(self.met.T):
            first.setdefault(column.tobytes(), position)
        kept = list(first.values())
        return Candidates([self.conditions[k] for k in kept], self.met[:, kept])


def _cuts(column: Floats, parts: int) -> list[float]:
    """Return values near the quantiles, with a cut on each side of any value that many share."""
    distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if len(distinct) <= parts:
        return list(distinct[:-1].tolist())
    below = np.cumsum(counts)[:-1] / counts.sum()
    nearest = np.abs(below - np.arange(1, parts)[:, None] / parts).argmin(axis=1)
    return list(distinct[np.unique(nearest)].tolist())
