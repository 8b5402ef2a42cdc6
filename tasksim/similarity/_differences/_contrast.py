"""What a difference of rules looks like in single rows.

If two tables follow one rule up to a change of class shares, the log odds that a row is the
target's is a function of its inputs plus a number for its class. So the rules differ exactly
where inputs and outcome together tell the tables apart better than the two do separately. The
evidence is the product of two surprises: in a row's table, and in its outcome. It has a mean of
0 if either is modelled well.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from tasksim._utils.types import Booleans, Floats
from tasksim.similarity._differences._outcomes import Outcomes
from tasksim.similarity._differences._overlap import CommonGround, table_logit
from tasksim.similarity._differences._rows import Rows
from tasksim.similarity._differences._score_tests import ScoreTest

#: A table with fewer groups than this where both have rows is not compared.
FEWEST_GROUPS = 10
#: Up to this many of the commonest classes are each watched for a change of their own.
_MOST_WATCHED = 5
#: Added to a probability before its logarithm is taken.
_SMOOTHING = 0.03


@dataclass(frozen=True, eq=False)
class Contrast:
    """The evidence of each row on whether the rules differ.

    Attributes
    ----------
    used : ndarray of bool
        The rows that count: where both tables have rows, and of classes that both have.
    residuals : ndarray of shape (rows, classes)
        The outcome less what one rule for both tables predicts.
    directions : ndarray of shape (rows, directions)
        The ways in which a rule can change within a region. The first ``n_levels`` make a class
        more common or the outcome higher. The rest strengthen, weaken or reverse the rule.
    offset : ndarray of shape (n_levels,)
        How far the change of shares, or of level, has moved all rows in those first directions.
    gap : ndarray of shape (rows, classes)
        The target's prediction less the source's, beyond that change.
    """

    test: ScoreTest
    used: Booleans
    residuals: Floats
    directions: Floats
    n_levels: int
    offset: Floats
    gap: Floats

    @classmethod
    def build(cls, rows: Rows, ground: CommonGround, outcomes: Outcomes) -> Contrast | None:
        """Return the evidence, or None if the tables have too little in common."""
        used, numeric = ground.shared, outcomes.numbers is not None
        Y, (target, source), level = outcomes.Y, outcomes.predicted, 0.0
        if not numeric:
            both = np.all([Y[used & table].any(axis=0) for table in rows.tables], axis=0)
            order = np.lexsort((Y.argmax(axis=0), -Y[used].sum(axis=0)))
            kept = order[both[order]]
            used = used & Y[:, kept].any(axis=1) & (len(kept) > 1)
        if rows.fewest_groups(used) < FEWEST_GROUPS:
            return None
        if numeric:
            Y, target, source, level = _aligned(rows, ground, outcomes)
            n_levels, terms = 1, [target, source]
            scores = [target, source]
        else:
            Y, target, source = Y[:, kept], _rescaled(target[:, kept]), _rescaled(source[:, kept])
            n_levels = min(len(kept) - 1, _MOST_WATCHED)
            terms = [target[:, :n_levels], source[:, :n_levels], Y[:, 1:]]
            scores = [np.log(shares + _SMOOTHING) for shares in (target, source)]
        allowed = np.column_stack([ground.logit, *terms])
        chance = special.expit(table_logit(rows, allowed, used))
        weight = chance * (1 - chance) * used
        allowed = np.column_stack([np.ones(len(Y)), allowed, *([Y] if numeric else [])])
        test = ScoreTest((rows.in_target - chance) * used, weight, allowed, rows.clusters)

        residuals = np.column_stack(
            [
                _left(y, [ours, theirs, ground.logit], weight)
                for y, ours, theirs in zip(Y.T, target.T, source.T, strict=True)
            ]
        )
        scores = [score - np.average(score, axis=0, weights=weight) for score in scores]
        levels, slopes = residuals[:, :n_levels], residuals * scores[rows.larger]
        if not 2 < Y.shape[1] <= _MOST_WATCHED:
            slopes = slopes.sum(axis=1)
        if numeric:
            moved = np.array([level * weight.sum()])
        else:
            moved = ((rows.in_target - ground.chance) * used) @ levels
        offset = np.linalg.lstsq(levels.T * weight @ levels, moved)[0]
        directions = np.column_stack([levels, slopes])
        return cls(test, used, residuals, directions, n_levels, offset, scores[0] - scores[1])


def _rescaled(shares: Floats) -> Floats:
    return np.asarray((shares + 1e-9) / (shares + 1e-9).sum(axis=1, keepdims=True))


def _left(y: Floats, terms: list[Floats], weight: Floats) -> Floats:
    """Return what a weighted least-squares fit to ``terms`` leaves of ``y``."""
    design, root = np.column_stack([np.ones(len(y)), *terms]), np.sqrt(weight)
    return np.asarray(y - design @ np.linalg.lstsq(design * root[:, None], y * root, 1e-7)[0])


def _aligned(
    rows: Rows, ground: CommonGround, outcomes: Outcomes
) -> tuple[Floats, Floats, Floats, float]:
    """Give both tables' outcomes one level and scale on like inputs.

    Return the outcome, both predictions, and how much higher the target's level was. A wider
    spread may be a larger unit or merely more noise. So the scale is the ratio of how steeply the
    outcomes follow one rule, kept between 1 and the ratio of their spreads.
    """
    y, rule = outcomes.Y[:, 0], outcomes.predicted[rows.larger][:, 0]
    weights = [ground.weights(rows.in_target) * table for table in rows.tables]
    centres = [float(np.average(y, weights=w)) for w in weights]
    moments = [np.cov(y, rule, aweights=w, ddof=0) for w in weights]
    spreads = [float(np.sqrt(moment[0, 0])) for moment in moments]
    slopes = [moment[0, 1] / moment[1, 1] if moment[1, 1] else 0.0 for moment in moments]
    ratio = spreads[0] / spreads[1] if all(spreads) else 1.0
    steeper = slopes[0] / slopes[1] if slopes[0] * slopes[1] > 0 else ratio
    unit = spreads[1] or spreads[0] or 1.0
    scales = [unit * float(np.clip(steeper, min(1, ratio), max(1, ratio))), unit]
    aligned = (y - np.where(rows.in_target, *centres)) / np.where(rows.in_target, *scales)
    target, source = ((outcomes.predicted[k] - centres[k]) / scales[k] for k in (0, 1))
    return aligned[:, None], target, source, (centres[0] - centres[1]) / unit
