"""Find rows that are far more alike than chance allows, as one individual's are.

Two measures of likeness are tried: exact agreement in most columns, and closeness in the
measured ones. Columns depend on each other in ways that no model of chance foresees, so each row
is its own control: its matches must stand well apart from its next nearest rows. A few probe
rows decide whether there is anything to find, and only then are all rows searched.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from tasksim._base import Array, Booleans, Floats, Integers
from tasksim._tasks._copies import RowValues

#: Rows probed in the first task.
_OWN_PROBES = 64
#: Rows probed in the others together.
_OTHER_PROBES = 32
#: The share of the others' probes that a finding needs, if the first task's have none.
_OTHERS_SHARE = 0.3
#: A smaller table has too few pairs to show what chance gives.
_FEWEST_ROWS = 24
_FEWEST_COLUMNS = 3
#: A few large clumps are kinds, not individuals. A row may have up to this many matches...
_MOST_MATCHES = 60
#: ...if that leaves room for this many individuals.
_MANY_PEOPLE = 15
#: The same two limits for a small table.
_FEW_MATCHES = 15
_FEW_PEOPLE = 7
#: Chance opens a gap of this many mean spacings after the nearest row once in e⁵ times.
_GAP = 5.0
#: The fewest probes with matches that count as a finding.
_FEWEST_FOUND = 4
#: The probes' mean gap is a finding if it lies this far above chance.
_STANDARD_ERRORS = 5
#: While the evidence reaches these parts of a finding, the columns are weighed again.
_HINTS = (0.5, 0.7)
#: The chance that a second row of one individual repeats a cell, until that is estimated.
_USUAL_REPEAT = 0.7
#: Groups may be this many times larger than the probes' before they count as chained together.
_CHAINING = 1.7
#: Many rows are searched in blocks of this size, which are drawn this many times.
_BLOCK = 150
_DIVISIONS = 12


class _Likeness(Protocol):
    """Scores pairs of rows, higher for more alike.

    A match scores at least ``floor``. Chance spaces the best scores by at least ``spacing``.
    A finding needs matches for this ``share`` of the first task's probes. Scores are ``smooth``
    if they have no steps of their own.
    """

    floor: float
    spacing: float
    share: float
    smooth: bool

    def scores(self, some: Integers, others: Integers | slice) -> Array: ...

    def refitted(self, some: Integers, matches: Integers) -> _Likeness | None:
        """Weigh the columns by how these pairs agree, unless they are no individuals' pairs."""


class _Agreement:
    """Fellegi and Sunter's log likelihood ratio: agreeing on a rare value counts for much."""

    spacing, share, smooth = 1.0, 0.08, False

    def __init__(self, levels: Array, frequencies: Floats, repeats: Floats) -> None:
        self.levels, self.frequencies = levels, frequencies
        self.floor = float(np.log(levels.shape[1])) - 1
        self.odds, self.base = repeats / (1 - repeats), float(np.log1p(-repeats).sum())

    def scores(self, some: Integers, others: Integers | slice) -> Array:
        gains = np.log1p(self.odds[:, None] / self.frequencies[:, some]).astype(np.float32)
        ours, theirs = self.levels[:, some], self.levels[:, others]
        total = np.full((ours.shape[1], theirs.shape[1]), self.base, dtype=np.float32)
        for own, other, gain in zip(ours, theirs, gains, strict=True):
            total += (own[:, None] == other) * gain[:, None]
        return total

    def refitted(self, some: Integers, matches: Integers) -> _Agreement | None:
        agreed = (self.levels[:, some] == self.levels[:, matches]).sum(axis=1)
        chance = self.frequencies[:, some].sum(axis=1)
        repeats = np.maximum(agreed - chance, 0) / (len(some) - chance + 1)
        informative = 1 - chance / len(some)
        if np.average(repeats, weights=informative) < 0.5:
            return None
        return _Agreement(self.levels, self.frequencies, repeats)


class _Closeness:
    """Minus the logarithm of the distance between rows."""

    floor, spacing, share, smooth = -np.inf, 1e-9, 0.12, True

    def __init__(self, points: Floats) -> None:
        self.points, self.squares = points, np.square(points).sum(axis=0)

    def scores(self, some: Integers, others: Integers | slice) -> Array:
        squares = (-2 * self.points[:, some].T) @ self.points[:, others]
        squares += self.squares[others]
        squares += self.squares[some, None]
        return -0.5 * np.log(np.maximum(squares, 1e-12, dtype=np.float32))

    def refitted(self, some: Integers, matches: Integers) -> _Closeness:
        noise = np.square(self.points[:, some] - self.points[:, matches]).mean(axis=1)
        return _Closeness(self.points / np.sqrt(noise + noise.mean())[:, None])


@dataclass(frozen=True, eq=False)
class _Matches:
    """For each probe, the widest gap among its best scores, and the rows before that gap.

    A ``strength`` of 1 is a gap that chance opens for about one row in a hundred. ``excess``
    holds every gap in units of what chance gives, and ``between`` is the widest gap's middle.
    """

    excess: Floats
    strength: Floats
    count: Integers
    nearest: Integers
    between: Floats

    @classmethod
    def of(cls, likeness: _Likeness, probes: Integers) -> _Matches:
        scores, rows = likeness.scores(probes, slice(None)), np.arange(len(probes))
        scores[rows, probes] = -np.inf
        size = scores.shape[1]
        most = min(_MOST_MATCHES, max(size // _MANY_PEOPLE, min(_FEW_MATCHES, size // _FEW_PEOPLE)))
        depth = max(2 * most, 12)
        best = -np.sort(np.partition(-scores, depth, axis=1)[:, : depth + 1]).astype(float)
        # In a smooth tail, the k-th gap times k is exponential with one mean for every k. The
        # gaps from rank 1.5 k to rank 4 k estimate that mean.
        gaps = -np.diff(best) * np.arange(1, depth + 1)
        ranks, sums = np.arange(1, most + 1), np.cumsum(gaps, axis=1)
        low, high = ranks + ranks // 2, np.clip(4 * ranks, min(24, depth), depth) - 1
        spacing = (sums[:, high] - sums[:, low]) / (high - low)
        spacing = np.maximum(spacing, np.maximum(spacing.mean(axis=0), likeness.spacing))
        excess = gaps[:, :most] / spacing * (best[:, :most] >= likeness.floor)
        strength = excess / (_GAP + 2 * np.log(ranks))
        at = strength.argmax(axis=1)
        between = (best[rows, at] + best[rows, at + 1]) / 2
        return cls(excess, strength[rows, at], at + 1, scores.argmax(axis=1), between)

    def enough(self, likeness: _Likeness, sides: list[slice], part: float = 1) -> bool:
        """Return whether either side's probes have this ``part`` of the evidence of a finding.

        Either many have a wide gap, or on average they have one after the same number of rows.
        """
        for side, share in zip(sides, (likeness.share, _OTHERS_SHARE), strict=True):
            strength, excess = self.strength[side], self.excess[side, :_FEW_MATCHES]
            if np.sum(strength > part) >= max(share * len(strength), _FEWEST_FOUND):
                return True
            if likeness.smooth and len(strength) > _FEWEST_FOUND:
                mean = np.minimum(excess, 2 * _GAP).mean(axis=0).max()
                if (mean - 1) * np.sqrt(len(strength)) > part * _STANDARD_ERRORS:
                    return True
        return False


def alike_rows(rows: RowValues, first: int, *, closeness: bool = True) -> Integers | None:
    """Number distinct rows so that alike ones share a number, or return None if none are alike.

    The ``first`` rows are the first task's, which is probed most closely.
    """
    width, size = rows.levels.shape
    if size < _FEWEST_ROWS or width < _FEWEST_COLUMNS:
        return None
    generator = np.random.default_rng(0)
    own = generator.permutation(first)[:_OWN_PROBES]
    probes = np.concatenate([own, first + generator.permutation(size - first)[:_OTHER_PROBES]])
    sides = [slice(len(own)), slice(len(own), None)]
    likeness: _Likeness | None
    for likeness in _measures(rows, generator, closeness):
        for part in (*_HINTS, 1):
            matches = _Matches.of(likeness, probes)
            likely = matches.strength > min(part, _HINTS[-1])
            if not matches.enough(likeness, sides, part) or not likely.any():
                break
            if part == 1:
                return _link(likeness, rows, matches, likely, generator)
            likeness = likeness.refitted(probes[likely], matches.nearest[likely])
            if likeness is None:
                break
    return None


def _measures(
    rows: RowValues, generator: np.random.Generator, closeness: bool
) -> Iterator[_Likeness]:
    frequencies, size = rows.frequencies(), rows.levels.shape[1]
    distinct = np.round((1 / frequencies).sum(axis=1) / size)
    if np.mean(distinct < size) >= 0.5:
        levels = rows.levels.astype(np.min_scalar_type(rows.levels.max()))
        yield _Agreement(levels, frequencies, np.full(len(levels), _USUAL_REPEAT))
    points = rows.normal_scores(generator) if closeness else None
    if points is not None:
        yield _Closeness(points)


def _link(
    likeness: _Likeness,
    rows: RowValues,
    matches: _Matches,
    found: Booleans,
    generator: np.random.Generator,
) -> Integers:
    """Join all pairs that score as the probes' matches do, as far as groups do not chain."""
    size = rows.levels.shape[1]
    lowest = max(float(np.median(matches.between[found])), likeness.floor)
    ends, scores = [], []
    every = np.arange(size)
    blocks = (b for _ in range(_DIVISIONS) for b in _blocks(every, rows.levels, generator))
    for block in [every] if size <= _BLOCK * _DIVISIONS // 2 else blocks:
        own = likeness.scores(block, block)
        one, other = np.nonzero(own >= lowest)
        one, other = one[one < other], other[one < other]
        ends.append(np.array([block[one], block[other]]))
        scores.append(own[one, other])
    pairs, score = np.concatenate(ends, axis=1), np.concatenate(scores)
    usual = np.median(matches.count[found]) + 1
    for threshold in np.linspace(lowest, np.quantile(score, 0.9) if len(score) else lowest, 20):
        numbers = _components(pairs[:, score >= threshold], size)
        if np.bincount(numbers)[numbers].mean() <= _CHAINING * usual:
            break
    return numbers


def _blocks(rows: Integers, levels: Integers, generator: np.random.Generator) -> Iterator[Integers]:
    """Halve the rows along random columns until few are left. Alike rows mostly stay together."""
    if len(rows) <= _BLOCK:
        yield rows
        return
    keys = levels[np.ix_(generator.permutation(len(levels))[:4], rows)]
    for half in np.array_split(rows[np.lexsort(keys)], 2):
        yield from _blocks(half, levels, generator)


def merged(groups: Integers, keys: Array) -> Integers:
    """Number the groups afresh, once the rows that share a key other than NaN are joined too."""
    size, numbers = len(groups), pd.factorize(keys)[0]
    links = np.array([groups, size + numbers])[:, numbers >= 0]
    return np.asarray(pd.factorize(_components(links, 2 * size)[groups])[0])


def _components(pairs: Integers, size: int) -> Integers:
    """Number ``size`` items so that the two of each pair, a column of ``pairs``, share a number."""
    links = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(size, size))
    return np.asarray(sparse.csgraph.connected_components(links, directed=False)[1], np.intp)
