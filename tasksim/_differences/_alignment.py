"""Give two tables' numeric outcomes one level and scale, so that only their rules differ."""

from __future__ import annotations

import numpy as np
from scipy import stats

from tasksim._base import Floats
from tasksim._differences._outcomes import Outcomes
from tasksim._differences._overlap import CommonGround
from tasksim._differences._rows import PooledRows

#: The scale is left alone if that brings most rows this much nearer to the other table's rule.
_CLEARLY_NEARER = 0.8


def aligned(
    rows: PooledRows, ground: CommonGround, outcomes: Outcomes
) -> tuple[Floats, list[Floats], float]:
    """Return the outcome and both tables' predictions, and how much higher the target's level was.

    All are in standard deviations of the larger table. Level and scale are those of most rows, so
    that a change within a region stays there.
    """
    y, rule = outcomes.Y[:, 0], outcomes.predicted[rows.larger][:, 0]
    reference, other = rows.tables[rows.larger], rows.tables[1 - rows.larger]
    unit = float(y[reference].std() or y[other].std() or 1.0)
    weights = ground.weights(rows.in_target)
    scale = _scale(y, rule, weights * other, weights * reference)
    misfits = [stats.iqr((y - b * rule)[other & ground.shared]) for b in (1.0, scale)]
    scale = 1.0 if misfits[0] < _CLEARLY_NEARER * misfits[1] else scale

    centre = float(np.average(rule, weights=weights))
    scales = np.where(reference, 1.0, scale)
    left = y - scales * (rule - centre)
    levels = [
        _usual(left[table & ground.shared], weights[table & ground.shared]) for table in rows.tables
    ]
    outcome = (y - np.where(rows.in_target, *levels)) / (scales * unit)
    predicted = [
        (means - level) / (scales[table][0] * unit)
        for means, level, table in zip(outcomes.predicted, levels, rows.tables, strict=True)
    ]
    return outcome[:, None], predicted, (levels[0] - levels[1]) / unit


def _scale(y: Floats, rule: Floats, ours: Floats, theirs: Floats) -> float:
    """Return the ratio of two tables' scales, given the weights of their rows.

    A wider spread may be a larger unit or merely more noise. So this is the ratio of how steeply
    the outcomes follow one rule, kept between 1 and the ratio of their spreads.
    """
    first, second = (np.cov(y, rule, aweights=weights, ddof=0) for weights in (ours, theirs))
    if not all(np.ptp(y[weights > 0]) for weights in (ours, theirs)):
        return 1.0
    spreads = float(np.sqrt(first[0, 0] / second[0, 0]))
    if first[0, 1] * second[0, 1] <= 0:
        return spreads
    steeper = first[0, 1] / first[1, 1] / (second[0, 1] / second[1, 1])
    return float(np.clip(steeper, min(1, spreads), max(1, spreads)))


def _usual(values: Floats, weights: Floats) -> float:
    """Return a mean that a minority of distant values hardly moves."""
    low, high = np.quantile(values, [0.25, 0.75])
    reach = high - low or np.inf
    return float(np.average(np.clip(values, low - reach, high + reach), weights=weights))
