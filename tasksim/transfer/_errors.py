"""The error to expect on new rows, and how much of it the sources remove.

The *measured* error, from cross-validation, is unbiased, but on 60 rows it is often wrong by 7
points. The *implied* error takes the model's own probabilities for those rows at their word. It is
steadier, because the sources' many rows have calibrated them. So it serves as a prior:

    estimate = w · measured + (1 − w) · implied,    w = rows / (rows + prior rows)

The gain over the target alone is estimated in the same way, from paired differences.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from tasksim._base import Floats
from tasksim._tasks import (
    CONFIDENCE,
    CROSS_VALIDATION_INFLATION,
    WeightedMean,
    row_weights,
    t_quantile,
    weighted_mean,
    wilson_interval,
)
from tasksim.transfer._outcomes import Classes, Numbers
from tasksim.transfer._problem import Problem
from tasksim.transfer._stacking import link_shares, prior_level
from tasksim.transfer._validation import Combination, Scores

#: The verdict is "helps" if a gain is at least this probable.
LIKELY = 0.8
#: An implied figure is as precise as a measurement on this many rows. An implied gain is rougher
#: for numbers, for re-voted sources, and where rows are held out by group or time.
_PRIOR_ROWS = 200
_ROUGH_PRIOR_ROWS = 70
#: The prior is Student's t with this freedom, so a measurement far from it weighs more.
_PRIOR_FREEDOM = 3
#: Besides its sampling error, a gain is off by a factor whose log has this standard deviation.
_GAIN_LOG_SD = 0.5
#: Evenly spaced quantiles of the standard normal distribution.
_NORMAL = special.ndtri((np.arange(100) + 0.5) / 100)
#: A gain counts as none below a tenth of a point of error, or of a percent of RMSE.
_LEAST_GAIN = 0.001
#: A model is little better than guessing up to this AUC, or this R².
_GUESSING_AUC = 0.55
_GUESSING_R2 = 0.02


@dataclass(frozen=True)
class Interval:
    """An estimate with its 90% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Error:
    """A model's error.

    Attributes
    ----------
    measured, score : float
        The cross-validated error, and the AUC or R².
    expected : float
        The error to expect on new rows.
    trials : float or None
        For classes, the size of a binomial sample that is as precise.
    factor : float
        For numbers, the ratio of the interval's upper end to the RMSE.
    """

    measured: float
    score: float
    expected: float
    trials: float | None = None
    factor: float = 1.0

    def around(self, value: float) -> Interval:
        """Return an estimate of this error with its interval."""
        value = max(value, 0.0)
        if self.trials is None:
            return Interval(value, value / self.factor, value * self.factor)
        value = min(value, 1.0)
        low, high = wilson_interval(value, self.trials)
        return Interval(value, min(max(low, 0.0), value), max(min(high, 1.0), value))


@dataclass(frozen=True)
class Judgement:
    """A model's error, and its gain over the target alone with the probability of any."""

    error: Error
    gain: Interval
    probability: float
    worthwhile: bool
    verdict: str


def is_guessing(score: float, problem: Problem) -> bool:
    """Return whether a model with this AUC or R² has learned next to nothing."""
    return score <= (_GUESSING_R2 if isinstance(problem.outcome, Numbers) else _GUESSING_AUC)


def measure(problem: Problem, scores: Scores) -> tuple[float, float]:
    """Return the error of held-out scores, balanced if the problem is, and their AUC or R²."""
    outcome, scored = problem.outcome, problem.holdout.scored
    loss = float(row_weights(problem.holdout, problem.balanced) @ outcome.losses(scores.deciding))
    error = round(loss, 12) if isinstance(outcome, Classes) else outcome.error(loss)
    return error, outcome[scored].quality(scores.natural[scored])


def estimate_error(model: Combination) -> Error:
    """Estimate a model's error on new rows."""
    problem, scores = model.validation.problem, model.scores
    error, score = measure(problem, scores)
    measured = _mean(problem, problem.outcome.losses(scores.deciding))
    if isinstance(problem.outcome, Numbers):
        return Error(error, score, error, factor=_rmse_factor(model, measured))
    # Sources calibrate the probabilities only if their labels correspond, and only for rows like
    # their own. New groups and later times may not be, nor rows with other class shares.
    shares = link_shares(model.links, problem, model.validation.rows)
    pooled = np.exp(prior_level(model.links, shares, problem.outcome))
    alike = float(np.minimum(pooled, problem.outcome.summary.base).sum())
    lent = float(shares @ [link.columns is not None for link in model.links])
    implied = _implied_error(problem, scores, scores)
    weight = _weight(measured, implied, _PRIOR_ROWS * lent * alike * problem.holdout.at_random)
    # An implied error rests partly on the same rows, so at best it halves the variance.
    trials = max(measured.rows, error * (1 - error) / measured.variance)
    trials /= 1 - alike * (1 - weight) / 2
    # Cross-validation can come out worse than guessing at the classes' shares, by the luck of its
    # folds. That is not to be expected of new rows.
    mass = np.bincount(problem.holdout.codes, row_weights(problem.holdout, problem.balanced))
    expected = min(weight * error + (1 - weight) * implied, float(1 - mass @ mass))
    return Error(error, score, expected, trials)


def judge(model: Combination) -> Judgement:
    """Judge a model with sources against the target alone."""
    validation, error = model.validation, estimate_error(model)
    if not model.links:
        return Judgement(error, Interval(0.0, 0.0, 0.0), 0.0, False, "unclear")
    problem, helped, alone = validation.problem, model.scores, validation.alone.scores
    related = max(link.probability(problem, validation.rows) for link in model.links)
    outcome = problem.outcome
    if isinstance(outcome, Classes):
        measured = _mean(problem, outcome.losses(alone.deciding) - outcome.losses(helped.deciding))
        implied = _implied_error(problem, helped, alone) - _implied_error(problem, helped, helped)
        calibrated = problem.holdout.at_random and model.links[0].columns is not None
        prior_rows, unit = _PRIOR_ROWS if calibrated else _ROUGH_PRIOR_ROWS, 1.0
    else:  # squared errors of the capped outcome, so that one wild value cannot decide
        ours, theirs = (outcome.summary.means(scores.natural) for scores in (helped, alone))
        measured = _mean(problem, (theirs - outcome.y) ** 2 - (ours - outcome.y) ** 2)
        implied = _mean(problem, (theirs - ours) ** 2).mean
        prior_rows, unit = _ROUGH_PRIOR_ROWS, error.measured
    weight = _weight(measured, related * implied, prior_rows)
    mean = weight * measured.mean + (1 - weight) * related * implied
    # The posterior variance is w times the measurement's. Folds share training rows, which
    # doubles it as the measurement takes over.
    sd = np.sqrt(weight * measured.variance * (1 + weight))
    probability = related * float(special.stdtr(measured.freedom, mean / sd)) if sd else 0.0
    ends = np.array([mean, *gain_interval(mean, sd, probability)])
    if isinstance(outcome, Classes):
        gain = Interval(*np.clip(ends, -error.expected, 1 - error.expected).tolist())
    else:
        roots = np.sqrt(np.maximum(error.measured**2 + ends * outcome.scale.unit**2, 0))
        gain = Interval(*(roots - error.measured).tolist())
    worthwhile, verdict = gain.value > _LEAST_GAIN * unit, "unclear"
    can_help = not problem.leaking and not is_guessing(error.score, problem)
    if worthwhile and can_help and probability >= LIKELY:
        verdict = "helps"
    elif gain.high < 0:
        verdict = "hurts"
    return Judgement(error, gain, probability, worthwhile, verdict)


def gain_interval(mean: float, sd: float, probability: float) -> tuple[float, float]:
    """Bound a gain that has a normal error and a log-normal factor, which cannot change its sign.

    ``probability`` also allows for sources that are unrelated, whose gain is 0.
    """
    tail = (1 - CONFIDENCE) / 2
    gains = np.outer(mean + sd * _NORMAL, np.exp(_GAIN_LOG_SD * _NORMAL))
    low, high = np.quantile(gains, [tail, 1 - tail])
    return low if probability > 1 - tail else min(low, 0.0), high


def _mean(problem: Problem, values: Floats) -> WeightedMean:
    holdout, balanced = problem.holdout, problem.balanced
    weights, strata = row_weights(holdout, balanced), holdout.codes if balanced else None
    pseudo_rows = 0.5 if isinstance(problem.outcome, Classes) else 0.0
    return weighted_mean(values, weights, holdout.clusters, strata, pseudo_rows=pseudo_rows)


def _weight(measured: WeightedMean, implied: float, prior_rows: float) -> float:
    """Return the measurement's weight, after one step of reweighting for the prior's tails."""
    if not prior_rows or not measured.variance:
        return 1.0
    ratio = measured.rows / prior_rows  # of the prior's variance to the measurement's
    z_squared = (measured.mean - implied) ** 2 / (measured.variance * (1 + ratio))
    ratio *= (_PRIOR_FREEDOM + z_squared) / (_PRIOR_FREEDOM + 1)
    return ratio / (1 + ratio)


def _implied_error(problem: Problem, believed: Scores, answering: Scores) -> float:
    """Return the error of one model's answers if another's probabilities are right."""
    scored = problem.holdout.scored
    mass = special.softmax(believed.natural[scored], axis=1)  # (rows, classes)
    if problem.balanced:
        judged = np.bincount(problem.holdout.codes[scored], minlength=mass.shape[1]) > 0
        mass *= judged / mass.sum(axis=0)
    answers = answering.deciding[scored].argmax(axis=1)
    return float(1 - mass[np.arange(len(mass)), answers].sum() / mass.sum())


def _rmse_factor(model: Combination, measured: WeightedMean) -> float:
    """Return the reach of an interval for an RMSE whose square is log-normal.

    A few rows seldom show how heavy an outcome's tails are, so the sources' kurtosis sets a
    least relative variance, (kurtosis − 1) / rows.
    """
    if not measured.mean:
        return 1.0
    problem = model.validation.problem
    outcomes = [problem.outcome.y, *(problem.sources[n].outcome.y for n in model.corresponding)]
    kurtosis = np.concatenate([((y - y.mean()) / y.std()) ** 4 for y in outcomes]).mean()
    relative = max(measured.variance / measured.mean**2, (kurtosis - 1) / measured.rows)
    log_sd = np.sqrt(np.log1p(CROSS_VALIDATION_INFLATION * relative))
    return float(np.exp(t_quantile(measured.freedom) * log_sd / 2))
