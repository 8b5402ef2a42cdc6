"""How much sources lower the error, from two kinds of evidence.

The *measured* gain compares held-out errors. It is unbiased, but on 60 rows it is often wrong by
7 points. The *implied* gain takes the model with the sources at its word: wherever the model of
the target alone answers differently, it says how much likelier its own answer is. That is much
steadier. It serves as a prior, which the measured gain overrules as rows are added.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from tasksim._base import Floats
from tasksim._tasks import (
    CONFIDENCE,
    CROSS_VALIDATION_INFLATION,
    row_weights,
    sample_design,
    weighted_mean,
)
from tasksim.transfer._outcomes import Classes
from tasksim.transfer._pools import Pool
from tasksim.transfer._problem import Problem
from tasksim.transfer._stack import Stack
from tasksim.transfer._validation import Scores, Validation

#: The verdict is "helps" if a gain is at least this probable, and "hurts" if a loss is.
LIKELY = 0.8
#: The implied gain is as precise as a measurement on this many independent rows.
_PRIOR_ROWS = 220
#: Its error has heavy tails, so a measurement that is far from it is trusted more.
_PRIOR_FREEDOM = 3
#: Each fold's models lack some rows, so sources gain them more than they gain the final model.
_WITH_ALL_ROWS = 0.9
#: Besides its sampling error, a gain is off by a factor whose log has this standard deviation.
_RELATIVE_DOUBT = {"class": 0.4, "number": 0.25}
#: Which rows a model happened to learn from moves its squared error by about this many rows' worth.
#: Cross-validation reuses those rows, and so cannot see it.
_LUCKY_ROWS = 3.5
#: Re-voted sources lower the error by about this share of the rise in their model's certainty.
_REALISED = 0.75
#: Evenly spaced quantiles of the standard normal distribution.
_NORMAL = special.ndtri((np.arange(100) + 0.5) / 100)
#: A gain counts as none below this: a quarter of a point of error, or of a percent of RMSE.
_LEAST_GAIN = 0.0025


@dataclass(frozen=True)
class Judgement:
    """Held-out errors without and with some sources, and the gain to expect on new rows.

    Attributes
    ----------
    error_alone, error_with : float
        As measured.
    score_alone, score_with : float
        The measured AUC, or R².
    gain, low, high : float
        The expected fall in error and its 90% interval.
    probability : float
        That the error falls at all.
    worthwhile : bool
        Whether the gain is large enough to be worth using the sources.
    leaking : bool
        Whether a suspected leak is open. No verdict is then sure.
    stack, weights
        The weights from all rows, and each source's share of the evidence by its position.
    """

    error_alone: float
    error_with: float
    score_alone: float
    score_with: float
    gain: float
    low: float
    high: float
    probability: float
    worthwhile: bool
    leaking: bool
    stack: Stack
    weights: dict[int, float]

    @property
    def verdict(self) -> str:
        if self.worthwhile and self.probability >= LIKELY and not self.leaking:
            return "helps"
        return "hurts" if self.high < 0 else "unclear"


def mean_loss(problem: Problem, scores: Scores) -> float:
    """Return the error rate, balanced if the problem is, or the mean squared error."""
    weights = row_weights(problem.holdout, problem.balanced)
    mean = float(weights @ problem.outcome.losses(scores.deciding))
    return round(mean, 12) if isinstance(problem.outcome, Classes) else mean


def quality(problem: Problem, scores: Scores) -> float:
    """Return the AUC, or R²."""
    scored = problem.holdout.scored
    return problem.outcome[scored].quality(scores.natural[scored])


def judge_pools(pools: Sequence[Pool], validation: Validation, alone: Scores) -> Judgement:
    """Judge the target with these pools against the target alone."""
    evidence = validation.evidence(pools)
    stack = validation.stack(evidence)
    problem, helped = validation.problem, validation.scores(evidence)
    related = max((stack.links[members].probability for members in stack.used), default=0.0)
    by_name = any(stack.links[members].kind == "named" for members in stack.used)
    outcome, before, after = problem.outcome, mean_loss(problem, alone), mean_loss(problem, helped)
    weights, _, strata = sample_design(problem.holdout, problem.balanced)
    if isinstance(outcome, Classes):
        differences = outcome.losses(alone.deciding) - outcome.losses(helped.deciding)
        kind, luck = "class", 0.0
    else:  # on the capped outcome, so that one wild value cannot decide the verdict
        own, lent = ((scores.natural[:, 0] - outcome.y) ** 2 for scores in (alone, helped))
        kind, differences, luck = "number", own - lent, _LUCKY_ROWS * float(weights @ own)
    pseudo_rows = 0.5 * isinstance(outcome, Classes)
    measured = weighted_mean(
        differences, weights, problem.holdout.clusters, strata, pseudo_rows=pseudo_rows
    )
    noise = CROSS_VALIDATION_INFLATION * measured.variance
    doubt = measured.variance * measured.rows / _PRIOR_ROWS
    implied, trust = related * _implied_gain(problem, alone, helped, by_name), 0.0
    if noise:
        surprise = (measured.mean - implied) ** 2 / (doubt + noise)
        doubt *= (_PRIOR_FREEDOM + surprise) / (_PRIOR_FREEDOM + 1)
        trust = doubt / (doubt + noise)
    gain = _WITH_ALL_ROWS * (trust * measured.mean + (1 - trust) * implied)
    spread = np.sqrt(trust * noise + (luck / measured.rows) ** 2) * bool(differences.any() or gain)
    probability = float(related * special.ndtr(gain / spread)) if spread else 0.0
    low, high = _interval(gain, spread, _RELATIVE_DOUBT[kind], probability)

    def fall(in_loss: float) -> float:
        left = np.clip(before - in_loss * _unit(problem), 0, 1 if pseudo_rows else np.inf)
        return outcome.error(before) - outcome.error(float(left))

    least = _LEAST_GAIN * (1 if isinstance(outcome, Classes) else outcome.error(before))
    return Judgement(
        outcome.error(before),
        outcome.error(after),
        quality(problem, alone),
        quality(problem, helped),
        gain=fall(gain),
        low=fall(low),
        high=fall(high),
        probability=probability,
        worthwhile=bool(stack.used) and fall(gain) > least,
        leaking=problem.leaking,
        stack=stack,
        weights=stack.influence(evidence)[1],
    )


def _interval(gain: float, spread: float, doubt: float, probability: float) -> tuple[float, float]:
    """Bound a gain that has a normal error and a log-normal factor, which cannot change its sign.

    ``probability`` also allows for sources that are unrelated, whose gain is 0.
    """
    tail = (1 - CONFIDENCE) / 2
    gains = np.outer(gain + spread * _NORMAL, np.exp(doubt * _NORMAL))
    low, high = np.quantile(gains, [tail, 1 - tail])
    return low if probability > 1 - tail else min(low, 0.0), high


def _unit(problem: Problem) -> float:
    """Return what a loss in standard units is in the outcome's own."""
    return 1.0 if isinstance(problem.outcome, Classes) else problem.outcome.scale**2


def _implied_gain(problem: Problem, alone: Scores, helped: Scores, by_name: bool) -> float:
    """Return the fall in loss that is to be expected if the helped model's beliefs are right."""
    scored = problem.holdout.scored
    ours, theirs = helped.deciding[scored], alone.deciding[scored]
    if not isinstance(problem.outcome, Classes):
        y = problem.outcome.y[scored, None]  # the measured fall has an equal say, as below
        return float(np.mean((ours - theirs) ** 2 + (theirs - y) ** 2 - (ours - y) ** 2)) / 2
    rows = np.arange(len(ours))
    if not by_name:
        # Re-voted beliefs rest on the target's few rows, so the true class's has an equal say.
        new, old = (special.softmax(scores, axis=1) for scores in (ours, theirs))
        rise = new.max(axis=1) - old.max(axis=1) + (new - old)[rows, problem.outcome.codes[scored]]
        return _REALISED * float(row_weights(problem.holdout, problem.balanced)[scored] @ rise) / 2
    beliefs: Floats = special.softmax(helped.natural[scored], axis=1)
    if problem.balanced:  # a row of a class is worth one over its share and the number of classes
        worth = np.exp(ours - helped.natural[scored]) * (problem.outcome.sizes > 0)
        beliefs *= worth / np.count_nonzero(problem.outcome.sizes)
    return float(np.mean(beliefs[rows, ours.argmax(axis=1)] - beliefs[rows, theirs.argmax(axis=1)]))
