"""What a difference of rules looks like in single rows.

If two tables follow one rule up to a change of class shares, the log odds that a row is the
target's is a function of its inputs plus a number for its class. So the rules differ exactly
where inputs and outcome together tell the tables apart better than the two do separately. The
score is the product of two residuals: of a row's table, and of its outcome. It has a mean of
0 if either is modelled well.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

from tasksim._base import Booleans, Floats
from tasksim._differences._outcomes import MOST_MODELLED, Outcomes
from tasksim._differences._overlap import FEWEST_GROUPS, CommonGround, table_logit
from tasksim._differences._rows import PooledRows
from tasksim._differences._score_tests import ScoreTest

#: Up to this many of the commonest classes are each watched for a change of their own.
_MOST_WATCHED = 5
#: A change of level counts as at most this many residual standard deviations, which is ample to
#: show that there is one and keeps the search's sums precise.
_FARTHEST = 5
#: Models allow for shifted inputs imperfectly, and with enough rows that would pass for a changed
#: rule. So tests tolerate a bias of this many residual standard deviations, times the share of the
#: variance in a row's table that its inputs explain.
_LEFT_OVER = 0.15
#: Added to a probability before its logarithm is taken.
_SMOOTHING = 0.03
#: The scale is left alone if that brings most rows this much nearer to the other table's rule.
_CLEARLY_NEARER = 0.8


@dataclass(frozen=True, eq=False)
class Contrast:
    """Each row's score for whether the rules differ.

    Attributes
    ----------
    used : ndarray of bool
        The rows that count: where both tables have rows, and of classes that both have.
    residuals : ndarray of shape (rows, classes)
        The outcome less what one rule for both tables predicts.
    directions : ndarray of shape (rows, directions)
        The ways in which a rule can change within a region. The first ``n_levels`` make a class
        more common or the outcome higher. The rest strengthen, weaken or reverse the rule.
    typical : ndarray of shape (rows, directions)
        The size of ``directions`` that a search expects. For a number it takes every residual to
        be of the usual size, since a large change would otherwise pass for noise.
    offset : ndarray of shape (n_levels,)
        How far the change of shares, or of level, has moved all rows in those first directions.
    gap : ndarray of shape (rows, classes)
        The target's prediction less the source's, beyond that change.
    """

    test: ScoreTest
    used: Booleans
    residuals: Floats
    directions: Floats
    typical: Floats
    offset: Floats
    gap: Floats

    @classmethod
    def build(cls, rows: PooledRows, ground: CommonGround, outcomes: Outcomes) -> Contrast | None:
        """Return the scores, or None if the tables have too little in common."""
        if rows.fewest_groups(ground.shared) < FEWEST_GROUPS:
            return None
        builder = cls._of_classes if outcomes.numbers is None else cls._of_numbers
        return builder(rows, ground, outcomes)

    @classmethod
    def _of_classes(
        cls, rows: PooledRows, ground: CommonGround, outcomes: Outcomes
    ) -> Contrast | None:
        Y, used = outcomes.Y, ground.shared
        both = np.all([Y[used & table].any(axis=0) for table in rows.tables], axis=0)
        order = np.lexsort((Y.argmax(axis=0), -Y[used].sum(axis=0)))
        kept = order[both[order]][:MOST_MODELLED]
        Y, used = Y[:, kept], used & Y[:, kept].any(axis=1)
        if len(kept) < 2 or rows.fewest_groups(used) < FEWEST_GROUPS:
            return None
        predicted = [_rescaled(shares[:, kept]) for shares in outcomes.predicted]
        n_levels = min(len(kept) - 1, _MOST_WATCHED)
        terms = [*(shares[:, :n_levels] for shares in predicted), Y[:, 1:]]
        test = _test(rows, ground, used, terms)
        residuals = _residuals(Y, predicted, ground, test)
        scores = [_centred(np.log(shares + _SMOOTHING), test) for shares in predicted]
        levels, slopes = residuals[:, :n_levels], residuals * scores[rows.larger]
        each_watched = 2 < len(kept) <= _MOST_WATCHED
        directions = np.column_stack([levels, slopes if each_watched else slopes.sum(axis=1)])
        moved = ((rows.in_target - ground.chance) * used) @ levels
        offset = np.linalg.lstsq(levels.T * test.weight @ levels, moved)[0]
        return cls(test, used, residuals, directions, directions, offset, scores[0] - scores[1])

    @classmethod
    def _of_numbers(cls, rows: PooledRows, ground: CommonGround, outcomes: Outcomes) -> Contrast:
        Y, predicted, level = _aligned(rows, ground, outcomes)
        test = _test(rows, ground, ground.shared, predicted)
        # Fitting the chances to the outcome would absorb a large change within a region.
        test = replace(test, allowed=np.column_stack([test.allowed, Y]))
        residuals = _residuals(Y, predicted, ground, test)
        scores = [_centred(means, test) for means in predicted]
        basis = np.column_stack([np.ones(len(Y)), scores[rows.larger]])
        variance = max(float(np.average(residuals[:, 0] ** 2, weights=test.weight)), 1e-12)
        directions, typical = basis * residuals, basis * variance**0.5
        offset = np.clip([level / variance**0.5], -_FARTHEST, _FARTHEST) / variance**0.5
        return cls(
            test, ground.shared, residuals, directions, typical, offset, scores[0] - scores[1]
        )

    @property
    def n_levels(self) -> int:
        return len(self.offset)


def _test(rows: PooledRows, ground: CommonGround, used: Booleans, terms: list[Floats]) -> ScoreTest:
    """Account for each row's table by its inputs and these terms."""
    allowed = np.column_stack([ground.logit, *terms])
    chance = special.expit(table_logit(rows, allowed, used))
    allowed = np.column_stack([np.ones(len(used)), allowed])
    residuals, weight = (rows.in_target - chance) * used, chance * (1 - chance) * used
    shift = ground.chance[used].var() / rows.in_target[used].var()
    inflation = 1 + (_LEFT_OVER * shift) ** 2 * weight.sum()
    return ScoreTest(residuals, weight, allowed, rows.clusters, float(inflation))


def _residuals(Y: Floats, predicted: list[Floats], ground: CommonGround, test: ScoreTest) -> Floats:
    """Return what is left of each column of ``Y`` by the best mixture of both tables' rules."""
    root, left = np.sqrt(test.weight), []
    for y, *own in zip(Y.T, *(part.T for part in predicted), strict=True):
        design = np.column_stack([np.ones(len(y)), ground.logit, *own])
        left.append(y - design @ np.linalg.lstsq(design * root[:, None], y * root, 1e-7)[0])
    return np.column_stack(left)


def _centred(values: Floats, test: ScoreTest) -> Floats:
    return np.asarray(values - np.average(values, axis=0, weights=test.weight))


def _rescaled(shares: Floats) -> Floats:
    return np.asarray((shares + 1e-9) / (shares + 1e-9).sum(axis=1, keepdims=True))


def _aligned(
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
