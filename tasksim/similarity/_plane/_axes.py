"""A column of numbers, dates or categories as an axis, and the most telling pair of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats

from tasksim._base import Booleans, Floats, Integers
from tasksim._columns import Feature

#: The view reaches at most this share of the 1st-to-99th percentile range beyond that range.
_REACH = 0.25
#: The share of the view that is left blank on each side.
_MARGIN = 0.04
#: A numeric column with no more values than this is drawn in strips, as categories are.
_FEW_VALUES = 12
#: Pairs are tried among this many of the most telling columns.
_MOST_PAIRED = 24
#: A pair is scored on a grid with up to this many bands a side.
_MOST_BINS = 5
#: Strips show cells less well than a scatter does, so their score counts for this much.
_STRIP_WORTH = 0.85


@dataclass(frozen=True, eq=False)
class Axis:
    """One column along one side of the picture.

    ``values`` holds every row's position in the column's own units, NaN for a gap. The category
    ``levels[k]`` lies at k. ``marks`` are the positions of a column that has only a few.
    """

    feature: Feature
    values: Floats
    limits: tuple[float, float]
    levels: tuple[str, ...] = ()
    marks: Floats | None = None

    @classmethod
    def of(cls, features: Sequence[Feature], X: Floats, outcome: Floats, known: Booleans) -> Axis:
        """Make an axis of one column's encoded ``features``, whose values are ``X``.

        Categories are ordered by the ``outcome`` of their ``known`` rows, so that a cut can part
        those that behave differently.
        """
        if features[0].kind in ("number", "date"):
            values = np.where(X[:, 1:].any(axis=1), np.nan, X[:, 0])
            present = values[~np.isnan(values)]
            marks = np.unique(present)
            if len(marks) <= _FEW_VALUES:
                pad = np.diff(marks).min() / 2 if len(marks) > 1 else 0.5
                return cls(features[0], values, (marks[0] - pad, marks[-1] + pad), (), marks)
            low, high = np.quantile(present, [0.01, 0.99])
            reach = _REACH * (high - low) or np.inf
            low, high = max(marks[0], low - reach), min(marks[-1], high + reach)
            pad = _MARGIN * (high - low)
            return cls(features[0], values, (low - pad, high + pad))
        flags = np.column_stack([X, ~X.any(axis=1)])
        names = [*(f.level if f.level is not None else "(missing)" for f in features), "(other)"]
        # Order the categories along the first principal component of their mean outcomes.
        centred = outcome - outcome.mean(axis=0)
        counts = flags[known].sum(axis=0)[:, None]
        means = flags[known].T @ centred / (counts + 1)
        leading = np.linalg.svd(means * np.sqrt(counts), full_matrices=False)[2][0]
        score = np.round(means @ leading * np.sign(leading[-1] or 1), 9)
        order = [k for k in np.argsort(score, kind="stable") if flags[:, k].any()]
        marks = np.arange(len(order), dtype=float)
        levels = tuple(names[k] for k in order)
        return cls(features[0], flags[:, order] @ marks, (-0.5, len(order) - 0.5), levels, marks)

    def to_unit(self, values: Floats) -> Floats:
        """Return positions from 0 to 1. What lies beyond the view goes on its edge."""
        low, high = self.limits
        return np.asarray(np.clip((values - low) / (high - low), 0, 1))

    def grid(self, side: int) -> Floats:
        """Return the values at the centres of so many equal steps across the view."""
        low, high = self.limits
        values = low + (np.arange(side) + 0.5) / side * (high - low)
        if self.marks is None:
            return values
        return np.asarray(self.marks[np.abs(values[:, None] - self.marks).argmin(axis=1)])


def telling_pair(axes: Sequence[Axis], outcomes: Sequence[tuple[Integers, Floats]]) -> list[Axis]:
    """Return the two axes on whose coarse grid the outcomes are best predicted.

    ``outcomes`` holds, for each labelled task, some of its rows and their outcomes.
    """
    binned = [[_bins(axis.values[rows]) for axis in axes] for rows, _ in outcomes]

    def worth(*chosen: int) -> float:
        total = 0.0
        for bins, (_, outcome) in zip(binned, outcomes, strict=True):
            cells = bins[chosen[0]] * _MOST_BINS + bins[chosen[-1]]
            total += _explained(cells, outcome) * len(outcome) ** 0.5
        for axis in (axes[k] for k in chosen):
            total *= np.mean(~np.isnan(axis.values)) * (1 if axis.marks is None else _STRIP_WORTH)
        return round(total, 9)

    ranked = sorted(range(len(axes)), key=lambda k: -worth(k))[:_MOST_PAIRED]
    return [axes[k] for k in max(combinations(ranked, 2), key=lambda pair: worth(*pair))]


def _bins(values: Floats) -> Integers:
    """Number quantile bands, as many as the rows can fill in a grid of two columns."""
    parts = int(np.clip((len(values) / 8) ** 0.5, 2, _MOST_BINS))
    ranks = stats.rankdata(np.nan_to_num(values, nan=-np.inf))
    return np.asarray((ranks - 0.5) * parts // len(values), dtype=np.intp)


def _explained(cells: Integers, outcome: Floats) -> float:
    """Return the share of the variance that cell means explain, less what chance would."""
    centred = outcome - outcome.mean(axis=0)
    counts = np.bincount(cells)
    between = sum(
        np.square(np.bincount(cells, part)) @ (1 / np.maximum(counts, 1)) for part in centred.T
    )
    share = between / (np.square(centred).sum() or 1.0)
    return float(max(share - (np.count_nonzero(counts) - 1) / len(cells), 0))
