"""The gain to expect of a source: what was measured, drawn towards what its kind of source gives.

On a few dozen rows, the measured gain is too noisy to rank by. How well the source's own model
separates the target's classes is much steadier, and so serves as a prior.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from tasksim._utils.folds import Holdout
from tasksim._utils.intervals import row_weights, sample_design, weighted_mean
from tasksim._utils.types import Floats
from tasksim.transfer._source import Lender
from tasksim.transfer._validation import Losses, Target

#: The prior counts for as much as this many target rows.
_PRIOR_ROWS = 100
#: A source this many times the target's size gives half of what an endless one would.
_HALF_SIZE = 3
_DOUBT = 0.02


@dataclass(frozen=True)
class Expectation:
    """A gain in error, and the most that luck alone would give the best of the sources tried."""

    expected_gain: float
    luck: float
    #: The rows are so few that the prior outweighs the measurement.
    mostly_prior: bool


def expectation(
    plan: Target, source: Lender, alone: Losses, helped: Losses, n_sources: int
) -> Expectation:
    """Weigh the fall in the smoothed error against the prior, by the target's effective rows."""
    holdout = plan.holdout
    measured = weighted_mean(alone.smooth - helped.smooth, *sample_design(holdout, plan.balanced))
    size = len(source.pool.codes) / (len(source.pool.codes) + _HALF_SIZE * len(holdout.codes))
    error = float(row_weights(holdout, plan.balanced) @ alone.smooth)
    prior = error * size * skill(source.view.shares, holdout)
    trust = measured.rows / (measured.rows + _PRIOR_ROWS)
    return Expectation(
        expected_gain=trust * measured.mean + (1 - trust) * prior,
        luck=float(trust * luckiest(n_sources) * np.sqrt(measured.variance)),
        mostly_prior=trust < 0.5,
    )


def luckiest(draws: int) -> float:
    """Return the expected maximum of standard normal draws, by Blom's formula."""
    return float(special.ndtri((draws - 0.375) / (draws + 0.25)))


def skill(shares: Floats, holdout: Holdout) -> float:
    """Return how well a source's ``shares`` tell the target's classes: 0 is chance, 1 perfect.

    Source classes are mapped to the target's without the row being judged and its copies.
    """
    rows = holdout.scored
    shares, groups = shares[rows], np.unique(holdout.groups[rows], return_inverse=True)[1]
    codes = np.unique(holdout.codes[rows], return_inverse=True)[1]
    sizes = np.bincount(codes)
    sums = np.zeros((len(sizes), shares.shape[1]))
    np.add.at(sums, codes, shares)
    profiles = (sums + _DOUBT) / sizes[:, None]
    copies = groups * len(sizes) + codes
    _, copy, counts = np.unique(copies, return_inverse=True, return_counts=True)
    left_out = counts[copy]
    own = np.maximum(sums[codes] - left_out[:, None] * shares, 0) + _DOUBT
    own /= np.maximum(sizes[codes] - left_out, 1)[:, None]
    right = (shares * own / (profiles.sum(axis=0) - profiles[codes] + own)).sum(axis=1)
    mean = np.mean(np.bincount(codes, right) / sizes)
    return float((mean * len(sizes) - 1) / (len(sizes) - 1))
