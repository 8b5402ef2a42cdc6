"""Similarity corrected for chance: real cells against cells fitted to shuffled outcomes.

``credits`` have the shape (partitions, target rows), and the real cells come first.
"""

from __future__ import annotations

import numpy as np

from tasksim._base import Floats
from tasksim._tasks import (
    Holdout,
    row_weights,
    sample_design,
    t_quantile,
    weighted_mean,
    wilson_interval,
)

SHUFFLES = 19
#: The similarity and its interval where the rows can show nothing.
UNKNOWN = (0.0, -1.0, 1.0)
#: Random cells that leave less error than this leave nothing for real ones to explain.
_LEAST_ROOM = 1e-9
#: With two or three groups, the t quantile would put the lower end at an absurd distance.
_LONGEST_REACH = np.log(4)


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
        # Cells that leave few errors have little room to vary, hence the factor 1 − similarity.
        spread = t_quantile(n - 1) * shuffled.std(ddof=1) * np.sqrt(1 + 1 / n)
        spread *= min(1 - value, 1)
    margins = (_squared_error_margins if numeric else _accuracy_margins)(credits, holdout)
    below, above = np.hypot(margins, spread) / room
    return value, float(value - below), min(float(value + above), 1.0)


def _accuracy_margins(credits: Floats, holdout: Holdout) -> tuple[float, float]:
    """Return how far sampling may have moved A down and up, by Wilson's interval."""
    real = weighted_mean(credits[0], *sample_design(holdout, balanced=True))
    low, high = wilson_interval(real.mean, real.rows)
    return real.mean - low, high - real.mean


def _squared_error_margins(credits: Floats, holdout: Holdout) -> tuple[float, float]:
    """The same for numbers, by the delta method on the log of the ratio of squared errors."""
    design = sample_design(holdout, balanced=False)
    errors = np.maximum(1 - np.array([credits[0], credits[1:].mean(axis=0)]), _LEAST_ROOM)
    real, chance = errors @ design[0]
    found = weighted_mean(errors[0] / real - errors[1] / chance, *design)
    reach = t_quantile(found.freedom) * np.sqrt(found.variance)
    # Rows that are all predicted exactly do not show that the next one will be.
    unseen = chance * wilson_interval(0, found.rows)[1]
    return max(real * np.expm1(min(reach, _LONGEST_REACH)), unseen), -real * np.expm1(-reach)
