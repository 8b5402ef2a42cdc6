"""Add up the base models' evidence, with weights that start from pooling (Wolpert 1992).

    scores = Σ_m weight_m · evidence_m + offsets

The weights and offsets maximise the likelihood of held-out target rows under a prior. A few dozen
rows therefore move them little, and a thousand move them freely.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from tasksim._base import Booleans, Floats
from tasksim.transfer._links import PRIOR_LOG_ODDS, PoolLink
from tasksim.transfer._outcomes import IMPOSSIBLE, Classes, Numbers, Outcome
from tasksim.transfer._problem import Problem

#: The target's own models have at least this share of the prior weight.
_LEAST_OWN = 0.1
#: A source that is given is always used, as if it were related with at least this probability.
_LEAST_PROBABILITY = 0.1
#: A weight's prior variance is this times its prior mean, as in a Dirichlet distribution.
_WEIGHT_VARIANCE = 0.15
#: The prior standard deviation of a factor on all weights, which calibrates the probabilities.
_FACTOR_SD = 0.3
#: No weight falls below this share of its prior mean.
_LEAST_KEPT = 0.02
#: The offsets have a Student's t prior around the pooled level: its scale and degrees of freedom.
_OFFSET_SD = 0.3
_OFFSET_FREEDOM = 4.0
#: Weights are fitted to at most about this many rows × classes.
_MOST_SCORES = 400_000


def link_shares(links: Sequence[PoolLink], problem: Problem, rows: Booleans) -> Floats:
    """Return each link's share of the prior weight. The rest is the target's own.

    Together they get the sources' share of all rows, times the chance that any is related. They
    divide that by probability × rows × likelihood on the target, favouring labels that hold as
    they are named. Each keeps the part that matches its share of the target's columns.
    """
    if not links:
        return np.empty(0)
    chances = np.maximum([link.probability(problem, rows) for link in links], _LEAST_PROBABILITY)
    sizes = np.array([link.pool.rows for link in links])
    fits = np.array([PRIOR_LOG_ODDS[k.reading] + k.log_likelihood(problem, rows) for k in links])
    shares = special.softmax(np.log(chances * sizes) + fits)
    if rows.any():
        shares *= (1 - _LEAST_OWN) * chances.max() * sizes.sum() / (sizes.sum() + rows.sum())
        shares *= [link.pool.coverage for link in links]
    return np.asarray(shares)


def prior_level(links: Sequence[PoolLink], shares: Floats, outcome: Outcome) -> Floats:
    """Return the prior scores of an average row, from the target's and the pools' base rates."""
    own = outcome.summary.base
    base = (1 - shares.sum()) * own
    for link, share in zip(links, shares, strict=True):
        lent = own
        if link.columns is not None:
            lent = np.where(link.columns >= 0, link.pool.outcome.base[link.columns], own)
        base = base + share * lent
    return outcome.summary.link(base)


class Stack:
    """The fitted weights and offsets.

    Parameters
    ----------
    evidence : ndarray of shape (rows, width, members)
        For each row, from models that have not seen it.
    outcome : Classes or Numbers
        Of the same rows. With no rows, the prior is kept.
    draws : int
        How many independent rows they amount to.
    weights, level : ndarray
        The prior means of the weights and of the offsets.

    Attributes
    ----------
    influence : ndarray of shape (members,)
        Each member's share of the weighted evidence.
    possible : ndarray of bool
        The classes that the target or a pool has.
    """

    def __init__(
        self, evidence: Floats, outcome: Outcome, draws: int, weights: Floats, level: Floats
    ) -> None:
        self.possible = (level > IMPOSSIBLE) | np.all(level <= IMPOSSIBLE)
        self._weights, self._offsets, self._log_shares, sizes = weights, level, level, weights
        self._amounts = isinstance(outcome, Numbers) and outcome.scale.amounts
        if draws:
            some = np.arange(0, len(outcome), 1 + evidence[..., 0].size // _MOST_SCORES)
            self._fit(evidence[some].astype(float), outcome[some], draws / len(outcome))
            sizes = self._weights * (np.abs(evidence).mean(axis=(0, 1)) + 1e-9)
        if draws and isinstance(outcome, Classes):
            predicted = special.softmax(self.scores(evidence), axis=1).mean(axis=0)
            # A class that the target lacks so far must not be favoured for being rare.
            self._log_shares = np.log(np.maximum(predicted, predicted[outcome.sizes > 0].min() / 2))
        self.influence = sizes / max(sizes.sum(), 1e-300)

    def scores(self, evidence: Floats) -> Floats:
        """Return scores at the target's own class shares."""
        return np.asarray(self._blend(evidence) + self._offsets)

    def balanced(self, scores: Floats) -> Floats:
        """Return scores as they would be if all classes were equally common."""
        return np.where(self.possible, scores - self._log_shares, IMPOSSIBLE)

    def _blend(self, evidence: Floats) -> Floats:
        """Return the weighted sum of the evidence or, for amounts, the log of the mean ratio.

        A sum of logs multiplies the members' ratios, and so can overshoot every one of them.
        Weight that is left over goes to a ratio of 1, which is the average row's.
        """
        if not self._amounts:
            return np.asarray(evidence @ self._weights)
        shares = self._weights / max(self._weights.sum(), 1)
        return np.asarray(np.log1p(np.expm1(evidence.astype(float)) @ shares))

    def _fit(self, evidence: Floats, outcome: Outcome, draws_a_row: float) -> None:
        """Move to the posterior mode. The unknowns are measured in prior standard deviations."""
        weights, level, members = self._weights, self._offsets, len(self._weights)
        roots = np.sqrt(weights)
        weight_sds, offset_sd = np.sqrt(_WEIGHT_VARIANCE) * roots, _OFFSET_SD * outcome.spread
        factor = _FACTOR_SD**2 / _WEIGHT_VARIANCE
        precision = np.linalg.inv(np.eye(members) + factor * np.outer(roots, roots))
        row_weight = draws_a_row / outcome.dispersion(self.scores(evidence))
        freedom, flat = _OFFSET_FREEDOM + outcome.width, evidence.reshape(-1, members)

        def objective(moves: Floats) -> tuple[float, Floats]:
            u, v = moves[:members], moves[members:]
            scores = (flat @ (weights + weight_sds * u)).reshape(-1, outcome.width)
            loss, gradient = outcome.loss(scores + level + offset_sd * v)
            pull, tail = precision @ u, 1 + v @ v / freedom
            value = row_weight * loss + u @ pull / 2 + freedom * np.log(tail) / 2
            by_weights = row_weight * weight_sds * (gradient.ravel() @ flat) + pull
            by_offsets = row_weight * offset_sd * gradient.sum(axis=0) + v / tail
            return float(value), np.concatenate([by_weights, by_offsets])

        least = (_LEAST_KEPT - 1) * roots / np.sqrt(_WEIGHT_VARIANCE)
        moves = optimize.minimize(
            objective,
            np.zeros(members + outcome.width),
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(np.r_[least, np.full(outcome.width, -np.inf)], np.inf),
            options={"ftol": 1e-7, "maxiter": 60},
        ).x
        self._weights = weights + weight_sds * moves[:members]
        self._offsets = level + offset_sd * moves[members:]
        if self._amounts:  # keep the mean prediction that was fitted
            fitted, blended = evidence @ self._weights, self._blend(evidence)
            self._offsets += special.logsumexp(fitted) - special.logsumexp(blended)
