"""A pair's recovered cell table, and the measures of how far it can be trusted."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from tasksim._base import Array, Booleans, Floats, Integers
from tasksim.similarity._cells import CellTable
from tasksim.similarity._recovered._partition import Partition

#: A lead below this many standard errors is a tie...
_TIE_ERRORS = 4.0
#: ...unless it is three to one, for a small cell could otherwise never be won.
_CLEAR_LEAD = 0.5
#: The intervals reach this many standard errors beyond the answers that the rows leave open.
_INTERVAL_ERRORS = 2.5
#: A vote of k rows errs for about this share of k rows at once. Fitted to Gaussian mixtures.
_CLUMP = 0.1
#: A lead below this multiple of the tolerance for ties is narrow.
_NARROW_LEAD = 1.5


@dataclass(frozen=True, eq=False)
class TableEstimate:
    """A recovered cell table, intervals for TS and ATS, and measures of its stability.

    Attributes
    ----------
    unstable : float
        The share of target rows whose cell or label changes when fewer rows place the
        boundaries.
    regrouped : float
        The share of target rows whose cell is split or merged under resampling.
    resampling_shift : float
        How far that moves TS, on average.
    column_shift : float
        How far TS moves if other columns, which predict as well, are used instead.
    outside : float
        The share of target rows that lie where the source has none.
    """

    table: CellTable
    ts_interval: tuple[float, float]
    ats_interval: tuple[float, float]
    unstable: float
    regrouped: float
    resampling_shift: float
    column_shift: float
    outside: float


def estimate_table(target: Partition, source: Partition, classes: Array) -> TableEstimate:
    """Count the target's estimated Bayes labels in the source's cells.

    The counts are corrected for misplaced boundaries, which lower TS, and for taking the
    greater of two noisy counts in a tied cell, which raises it.
    """
    cells, blurred, resampled = source.assign(target.X)
    labels, rows = target.labels, len(cells)
    shape = len(source.regions.labels), len(classes)
    counts = _count(cells, labels, shape)
    rough = np.mean([_count(version, target.part_labels, shape) for version in blurred], axis=0)
    moved = np.mean([version != cells for version in blurred], axis=0)
    relabelled = target.part_labels != labels

    # A lead varies with the rows drawn and with where the estimated boundaries fall.
    second, best = np.sort(counts, axis=1)[:, -2:].T
    unsure = np.bincount(cells, np.maximum(moved, relabelled), len(counts))
    error = np.sqrt(best + second + 2 * unsure)
    tolerance = np.minimum(_TIE_ERRORS * error, _CLEAR_LEAD * (best + second))
    won = best - second > tolerance

    weights = [moved.mean() + 1e-9, relabelled.mean()]
    ratio = float(np.average([source.blur_ratio, target.blur_ratio], weights=weights))
    sharp = _sharpen(counts, rough, won, ratio)
    table = CellTable(_level(sharp, ~won, error) / rows, classes, tolerance / rows)

    # Stability under resampling.
    some = len(resampled[0])
    base = _purity(cells[:some], labels[:some])
    shifts = np.array([_purity(version, labels[:some]) - base for version in resampled])
    regrouped = [1 - min(_purity(v, cells[:some]), _purity(cells[:some], v)) for v in resampled]
    unstable = float(np.maximum(moved, relabelled).mean())

    # The interval: sampling error, and every other answer that the rows leave open.
    counted, corrected = best.sum() / rows, sharp.max(axis=1).sum() / rows
    clumped = _CLUMP * (source.k * moved.mean() + target.k * relabelled.mean())
    sampling = (counted * (1 - counted) + 2 * unstable + clumped + 1 / rows) / rows
    margin = _INTERVAL_ERRORS * math.sqrt(sampling)
    joined = _purity(source.regions.clusters[cells], labels)
    X = target.X[:some]
    rivals = [_purity(rival.cells(X), labels[:some]) - base for rival in source.rivals]
    rivals += [_purity(cells[:some], rival.label(X)) - base for rival in target.rivals]
    outside = source.share_outside(X)
    low = min(joined, table.ts, counted + min([*shifts, *rivals])) - margin - outside / 2
    high = corrected + (corrected - counted) / 2 + max([0, *shifts, *rivals]) + margin + outside / 2
    # No sample shows a tie to be exact, so the top of ATS's interval counts every cell; its
    # foot leaves out the tied ones and those won narrowly or thanks to a narrow neck.
    narrow = won & (best - second <= _NARROW_LEAD * tolerance)
    necked = np.bincount(source.regions.clusters)[source.regions.clusters] > 1
    narrow |= won & necked & (joined < counted - margin)
    uncertain = (table.ts - table.ats) + table.best[narrow].sum()
    return TableEstimate(
        table,
        (min(max(float(low), 1 / len(classes)), table.ts), min(float(high), 1.0)),
        (max(float(low - uncertain), 0.0), min(float(high), 1.0)),
        unstable,
        float(np.mean(regrouped)),
        float(np.abs(shifts).mean()),
        max(map(abs, rivals), default=0.0),
        outside,
    )


def _count(cells: Integers, labels: Integers, shape: tuple[int, int]) -> Floats:
    slots = cells * shape[1] + labels
    return np.bincount(slots, minlength=math.prod(shape)).reshape(shape).astype(float)


def _purity(cells: Integers, labels: Integers) -> float:
    """Return the share of rows that have their cell's commonest label."""
    return CellTable.tally(cells, labels, np.arange(labels.max() + 1)).ts


def _sharpen(counts: Floats, rough: Floats, won: Booleans, ratio: float) -> Floats:
    """Give back to the winners the rows that only boundary errors took from them.

    Where the tasks share a boundary, every error in placing it lowers TS, and
    elsewhere errors cancel. ``rough`` was counted with errors ``ratio`` times as great, so the
    loss can be extrapolated to none (Richardson's method).
    """
    winners = np.arange(len(counts)), counts.argmax(axis=1)
    strays, more = ((table.sum(axis=1) - table[winners])[won].sum() for table in (counts, rough))
    if not strays:
        return counts
    errors = np.clip((more - strays) / (ratio - 1), 0, strays)
    taken = counts * won[:, None] * (errors / strays)
    sharp = counts - taken
    sharp[winners] += taken.sum(axis=1)
    return np.asarray(sharp)


def _level(counts: Floats, tied: Booleans, error: Floats) -> Floats:
    """Shrink the lead in tied cells, since the greater of two noisy counts is too great."""
    cells = np.flatnonzero(tied)
    second, best = np.argsort(counts[cells], axis=1)[:, -2:].T
    lead = counts[cells, best] - counts[cells, second]
    excess = (lead - np.sqrt(np.maximum(lead**2 - error[cells] ** 2, 0))) / 2
    level = counts.copy()
    level[cells, best] -= excess
    level[cells, second] += excess
    return level
