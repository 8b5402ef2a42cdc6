"""Similarity corrected for chance: real cells against cells fitted to shuffled outcomes.

``credits`` have the shape (partitions, target rows), and the real cells come first.
"""

from __future__ import annotations

import numpy as np

from tasksim._utils.folds import Holdout
from tasksim._utils.intervals import (
    CROSS_VALIDATION_INFLATION,
    row_weights,
    sample_design,
    t_quantile,
    weighted_mean,
    wilson_interval,
)
from tasksim._utils.types import Floats

SHUFFLES = 19
#: The similarity and its interval where the rows can show nothing.
UNKNOWN = (0.0, -1.0, 1.0)
#: Random cells that leave less error than this leave nothing for real ones to explain.
_LEAST_ROOM = 1e-9


def corrected(credits: Floats, holdout: Holdout, numeric: bool) -> float:
    """Return (A − A₀) / (1 − A₀), or 0 where random cells are already perfect."""
    scores = credits @ row_weights(holdout, balanced=not numeric)
    room = 1 - (chance := scores[1:].mean())
    return float((scores[0] - chance) / room) if room > _LEAST_ROOM else 0.0


def similarity_interval(
    credits: Floats, holdout: Holdout, numeric: bool
) -> tuple[float, float, float]:
    """Return the similarity and the ends of its 90% interval.

    Two errors are added in squares: the sampling of target rows, and the spread between
    shuffles, since the real cells are one draw of cells too.
    """
    shuffled = credits[1:] @ row_weights(holdout, balanced=not numeric)
    if (room := 1 - shuffled.mean()) <= _LEAST_ROOM:
        return UNKNOWN
    value, spread = corrected(credits, holdout, numeric), 0.0
    if (n := len(shuffled)) > 1:
        spread = t_quantile(n - 1) * shuffled.std(ddof=1) * np.sqrt(1 + 1 / n) / room
    ends = _variance_interval if numeric else _accuracy_interval
    low, high = ends(credits, holdout, value, spread, room)
    return value, float(low), min(float(high), 1.0)


def _accuracy_interval(
    credits: Floats, holdout: Holdout, value: float, spread: float, room: float
) -> tuple[float, float]:
    real = weighted_mean(credits[0], *sample_design(holdout, balanced=True))
    sampling = np.subtract(wilson_interval(real.mean, real.rows), real.mean) / room
    # Cells that leave few errors have little room to vary, hence the factor 1 − similarity.
    below, above = np.hypot(sampling, spread * min(1 - value, 1))
    return value - below, value + above


def _variance_interval(
    credits: Floats, holdout: Holdout, value: float, spread: float, room: float
) -> tuple[float, float]:
    """1 − similarity is a ratio of mean squared errors; its log gets the delta method."""
    ratio, errors = 1 - value, 1 - credits
    relative = (errors[0] / max(ratio, _LEAST_ROOM) - errors[1:].mean(axis=0)) / room
    found = weighted_mean(relative, *sample_design(holdout, balanced=False))
    sampling = t_quantile(found.freedom) * np.sqrt(CROSS_VALIDATION_INFLATION * found.variance)
    factor = np.exp(np.hypot(sampling, spread))
    # Rows that are all predicted exactly do not show that the next one will be.
    unseen = wilson_interval(0, found.rows)[1]
    low = 1 - max(ratio * factor, ratio + unseen)
    return max(low, min(value, 0) - 1), 1 - ratio / factor
