"""Tell copies of a row from different individuals whose few, coarse values coincide."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tasksim._base import Integers
from tasksim._tasks._folds import FOLDS
from tasksim._tasks._row_values import RowValues

#: Columns that depend on each other coincide more often than independent ones would. Up to this
#: many times more is still taken as chance, and up to the second if few combinations occur.
_DEPENDENCE, _CROWDED_DEPENDENCE = 10, 3
_ROWS_A_PATTERN = 10
#: Only columns with at most this many values are coarse.
_COARSE = 150
#: Below this share of the rows, equal ones are taken for copies, since that costs next to nothing.
_FEW_EQUAL = 0.05
#: A task's rows are copies of another's if this much more of them is found there than by chance.
_EXCESS_SHARE = 0.15
_STANDARD_ERRORS = 3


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
