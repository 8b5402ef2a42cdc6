"""Summaries of training columns, and the tests of new rows against them.

A column earns a note only if it differs both greatly and by more than chance, so that a few
rows, or a small training set, raise no false alarm. Bounds are rounded outward, so that a saved
model does not hold the values of its most extreme rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tasksim._base import Array, Booleans, Floats, Integers, amount, count, listing, quote
from tasksim._columns._row_check import BLANK, Finding

_FAR, _UNSEEN = "far outside the training data", "unseen category"
#: The chance of a false note from each kind of test, shared among the columns.
_FALSE_ALARMS = 0.01
_SAMPLED_ROWS = 1000
#: The usual range of a column leaves out this share of the training rows at each end.
_TAIL = 0.01
#: A column is displaced if this share of the new values lies outside its usual range.
_DISPLACED = 1 / 3
#: A column is in other units if its typical size has changed by this factor.
_UNIT_RATIO = 6
#: A value is far if it lies this many ranges beyond the training range: the fewest for a
#: bell-shaped column, and up to the most for one with a long tail or few rows.
_FEWEST_RANGES, _MOST_RANGES = 2, 10
_ENOUGH_ROWS = 40
#: Far values earn their column a note if they are this share of the rows.
_OFTEN = 0.1
#: New rows are expected to be later, so dates and years are far only after this many years.
_YEARS_AHEAD = 20
_YEARS = (1900, 2100)
#: Gaps earn a note if their share has grown by this much.
_MORE_GAPS = 0.4


def _beyond_chance(found: int, of: int, trained: float, trained_of: int, columns: int) -> bool:
    """Return whether a share is larger in the new rows, by Fisher's exact test."""
    from scipy.stats import hypergeom

    chance = hypergeom.sf(found - 1, of + trained_of, found + int(np.ceil(trained)), of)
    return bool(chance < _FALSE_ALARMS / columns)


def _quantiles(X: Floats, shares: Sequence[float]) -> tuple[Floats, Integers]:
    """Return quantiles of each column, ignoring NaN, and how many values each column has."""
    present = np.count_nonzero(~np.isnan(X), axis=0)
    ranks = np.rint(np.outer(shares, np.maximum(present - 1, 0))).astype(int)
    return np.take_along_axis(np.sort(X, axis=0), ranks, axis=0), present


def _by_task(parts: Sequence[Floats], shares: Sequence[float]) -> tuple[Floats, Integers]:
    """Return each quantile's least and greatest value among the tasks, and counts of values."""
    found, counts = zip(*(_quantiles(X, shares) for X in parts), strict=True)
    return np.stack([np.fmin.reduce(found), np.fmax.reduce(found)], axis=1), np.sum(counts, axis=0)


def _sizes(X: Floats) -> Floats:
    return np.where(X == 0, np.nan, np.abs(X))


def _outward(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Round both ends of each range outward, by at most a hundredth of its length."""
    length = np.where(high > low, high - low, np.where(low != 0, np.abs(low), 1))
    unit = 10.0 ** np.maximum(np.floor(np.log10(length)) - 2, -300)
    return (
        np.minimum(np.floor(low / unit) * unit, low),
        np.maximum(np.ceil(high / unit) * unit, high),
    )


def _coarse(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Round both ends of each range outward to three digits."""
    return _outward(low, low)[0], _outward(high, high)[1]


@dataclass(frozen=True, eq=False)
class NumberRanges:
    """Where the values of numeric columns lie. Each array has one entry a column.

    ``typical`` bounds the median magnitude other than 0, and ``quartiles`` the middle half of
    magnitudes. Each pair of bounds takes in every task. ``sampled`` and ``nonzero`` count the
    values behind them. ``judged`` is False for dates, years and constants, whose new values may
    well all differ.
    """

    usual: tuple[Floats, Floats]
    near: tuple[Floats, Floats]
    typical: tuple[Floats, Floats]
    quartiles: tuple[Floats, Floats]
    sampled: Integers
    nonzero: Integers
    judged: Booleans

    @classmethod
    def fit(cls, parts: Sequence[Array], dated: Booleans | bool = False) -> NumberRanges:
        """Summarise each task's rows. NaN is a gap, and ``dated`` columns hold days."""
        lows = np.fmin.reduce([np.fmin.reduce(X) for X in parts]).astype(float)
        highs = np.fmax.reduce([np.fmax.reduce(X) for X in parts]).astype(float)
        size, random = max(_SAMPLED_ROWS // len(parts), _ENOUGH_ROWS), np.random.default_rng(0)
        drawn = [X[random.choice(len(X), min(size, len(X)), False)].astype(float) for X in parts]
        (low, q1, q3, high), sampled = _by_task(drawn, [_TAIL, 0.25, 0.75, 1 - _TAIL])
        (small, middle, large), nonzero = _by_task(list(map(_sizes, drawn)), [0.25, 0.5, 0.75])

        varied, (lows, highs) = highs > lows, _outward(lows, highs)
        span = np.where(varied, highs - lows, 0)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ranges = np.fmax(span / (q3[1] - q1[0]) / 2, _FEWEST_RANGES * _ENOUGH_ROWS / sampled)
            reach = np.where(varied, np.clip(ranges, _FEWEST_RANGES, _MOST_RANGES) * span, np.inf)
        years = (
            (lows >= _YEARS[0])
            & (highs <= _YEARS[1])
            & ~np.any(drawn[0] > np.floor(drawn[0]), axis=0)
        )
        reach = np.maximum(reach, _YEARS_AHEAD * np.where(dated, 365.25, years))
        judged = varied & ~(years | dated)
        usual, near = _outward(low[0], high[1]), (lows - reach, highs + reach)
        return cls(
            usual, near, _coarse(*middle), _coarse(small[0], large[1]), sampled, nonzero, judged
        )

    def check(self, X: Floats, names: Sequence[str], columns: int) -> Iterator[Finding]:
        """Find columns in other units, and values far outside, in a table of ``columns``."""
        far = (self.near[0] > X) | (self.near[1] < X)
        outside = ((self.usual[0] > X) | (self.usual[1] < X)) & self.judged
        (typical,), _ = _quantiles(_sizes(X[:: 1 + len(X) // _SAMPLED_ROWS]), [0.5])
        rescaled = (typical * _UNIT_RATIO < self.typical[0]) | (
            typical > _UNIT_RATIO * self.typical[1]
        )
        present = np.count_nonzero(~np.isnan(X), axis=0)
        displaced = outside.sum(axis=0) > _DISPLACED * present
        for k in np.flatnonzero(far.any(axis=0) | displaced | (rescaled & self.judged)).tolist():
            note, name, expected = "", quote(names[k]), 2 * max(_TAIL * self.sampled[k], 1)
            if rescaled[k] and self.judged[k] and self._is_rescaled(X[:, k], k, columns):
                before = np.clip(typical[k], self.typical[0][k], self.typical[1][k])
                note = (
                    f"column {name} is typically of size {amount(typical[k])}, but of "
                    f"{amount(before)} in the training rows. Check its units."
                )
            elif displaced[k] and _beyond_chance(
                outside[:, k].sum(), present[k], expected, self.sampled[k], columns
            ):
                note = (
                    f"column {name} lies outside the training rows' usual range, "
                    f"{self.usual[0][k]:z.10g} to {self.usual[1][k]:z.10g}, in "
                    f"{_share(outside[:, k])}. Check its units and its place among the columns."
                )
            flagged = far[:, k] | (outside[:, k] & bool(note))
            if not note and far[:, k].mean() >= _OFTEN:
                note = f"column {name} is {_FAR} in {_share(far[:, k])}. Check for a mistake."
            yield Finding(names[k], note, _FAR, flagged)

    def _is_rescaled(self, values: Floats, k: int, columns: int) -> bool:
        sizes = np.abs(values[(values != 0) & ~np.isnan(values)])
        beyond = max(np.sum(sizes < self.quartiles[0][k]), np.sum(sizes > self.quartiles[1][k]))
        return _beyond_chance(beyond, len(sizes), self.nonzero[k] / 4, self.nonzero[k], columns)


@dataclass(frozen=True, eq=False)
class Gaps:
    """How many of the training ``rows`` lack each column."""

    rows: int
    counts: Integers

    def check(self, gaps: Booleans, names: Sequence[str]) -> Iterator[Finding]:
        """Find blank rows, and columns that are empty far more often than they were."""
        usual, shares = self.counts / self.rows, gaps.mean(axis=1)
        blank = shares == 1
        note = ""
        if blank.any() and usual.prod() < _FALSE_ALARMS:
            note = f"every column that the model uses is blank in {_share(blank)}."
        yield Finding("", note, BLANK, blank)
        yield Finding("", "", f"mostly {BLANK}", ~blank & (shares > (2 + usual.mean()) / 3))
        rest = gaps[~blank]
        if len(rest) < 2:
            return
        found = rest.sum(axis=0)
        suspect = (found == len(rest)) | (found / len(rest) >= usual + _MORE_GAPS)
        for k in np.flatnonzero(suspect).tolist():
            if _beyond_chance(found[k], len(rest), self.counts[k], self.rows, len(names)):
                yield Finding(
                    names[k],
                    f"column {quote(names[k])} has no value in {_share(gaps[:, k])}, against "
                    f"{usual[k]:.0%} of the training rows. Fill it in, or learn without it.",
                )


def check_categories(
    name: str, unseen: Booleans, examples: Sequence[str], rare: int, rows: int, columns: int
) -> Iterator[Finding]:
    """Judge the rows whose category has no feature.

    ``rare`` of the training ``rows`` have such a category, or one of their own. Their share is
    the Good–Turing estimate of how often that should happen in new rows.
    """
    share, expected = unseen.mean(), rare / rows
    if not rare:
        surprising = share > 1 / rows
    else:
        surprising = share > min(2 * expected, (1 + expected) / 2) and _beyond_chance(
            unseen.sum(), len(unseen), rare, rows, columns
        )
    note = (
        f"column {quote(name)} has categories that the model has not learned, in "
        f"{_share(unseen)}: {listing(examples)}. Check their spelling."
    )
    if surprising or not rare:
        yield Finding(name, note if surprising else "", _UNSEEN, unseen)


def _share(rows: Booleans) -> str:
    if rows.all():
        return "the row" if len(rows) == 1 else f"all {len(rows):,} rows"
    return f"{int(rows.sum()):,} of {count(len(rows), 'row')}"
