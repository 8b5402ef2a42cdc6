"""Confidence intervals for a mean over rows and for a share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from tasksim._base import Floats, Integers
from tasksim._tasks._folds import Holdout

#: The confidence of an interval unless another is asked for.
CONFIDENCE = 0.9
#: In cross-validation a held-out row also trains the models that score the other folds, so
#: the rows' losses are not independent. That can double the variance of their mean.
CROSS_VALIDATION_INFLATION = 2.0
#: Without a pseudo-row, a few rows that all agree would give an interval of no width.
_PSEUDO_ROWS = 0.5


@dataclass(frozen=True)
class WeightedMean:
    """A mean over rows, with its sampling variance.

    Attributes
    ----------
    mean, variance : float
        The mean and the variance of that mean.
    freedom : float
        The variance's degrees of freedom, by Satterthwaite's approximation.
    rows : float
        Kish's effective sample size: so many independent rows of equal weight are as informative.
    """

    mean: float
    variance: float
    freedom: float
    rows: float


def weighted_mean(
    values: Floats,
    weights: Floats | None = None,
    groups: Integers | None = None,
    strata: Integers | None = None,
    *,
    pseudo_rows: float = _PSEUDO_ROWS,
) -> WeightedMean:
    """Average one value for each row of a stratified, clustered sample.

    Parameters
    ----------
    values : ndarray of shape (rows,)
        The numbers to average.
    weights : ndarray of shape (rows,), optional
        Each row's relative weight. Rows of weight 0 are left out. The default is equal weights.
    groups : ndarray of shape (rows,), optional
        Rows with the same number may depend on each other, and count as one draw within their
        stratum. By default every row is a draw of its own.
    strata : ndarray of shape (rows,), optional
        Parts of the sample whose total weight is fixed, such as balanced classes or tasks.
        Differences between strata add nothing to the variance.
    pseudo_rows : float
        Each stratum's spread includes this many imagined draws that lie 1 from its mean. That
        suits values that count errors. Scale it by the square of any other unit, or pass 0.
    """
    size = len(values)
    weights = np.full(size, 1 / size) if weights is None else weights / weights.sum()
    groups = np.arange(size) if groups is None else groups
    strata = np.zeros(size, dtype=np.intp) if strata is None else strata

    variances, freedoms, squared_weights = [], [], 0.0
    for stratum in np.unique(strata[weights > 0]):
        rows = (weights > 0) & (strata == stratum)
        group_of = np.unique(groups[rows], return_inverse=True)[1]
        deviations = values[rows] - np.average(values[rows], weights=weights[rows])
        group_weights = np.bincount(group_of, weights[rows])
        group_deviations = np.bincount(group_of, weights[rows] * deviations)
        # The cluster-robust variance of n groups: n / (n − 1) · Σ_g (Σ_i w_i (x_i − mean))².
        squares = group_deviations @ group_deviations + pseudo_rows * group_weights.mean() ** 2
        freedoms.append(max(len(group_weights) - 1, 1))
        variances.append(squares * len(group_weights) / freedoms[-1])
        squared_weights += float(group_weights @ group_weights)

    variance = float(np.sum(variances))
    # Satterthwaite: (Σ v)² / Σ (v² / f), over the strata's variances v and freedoms f.
    freedom = 1 / np.sum(np.square(np.divide(variances, variance)) / freedoms) if variance else 1
    mean = float(weights[weights > 0] @ values[weights > 0])
    return WeightedMean(mean, variance, float(freedom), 1 / squared_weights)


def t_quantile(freedom: float, confidence: float = CONFIDENCE) -> float:
    """Return how many standard errors a two-sided t interval reaches on each side."""
    return float(-special.stdtrit(freedom, (1 - confidence) / 2))


def wilson_interval(share: float, trials: float) -> tuple[float, float]:
    """Return Wilson's score interval for the share of successes in independent trials."""
    z_squared_per_trial = special.ndtri((1 - CONFIDENCE) / 2) ** 2 / trials
    centre = share + z_squared_per_trial / 2
    margin = np.sqrt(z_squared_per_trial * (max(share * (1 - share), 0) + z_squared_per_trial / 4))
    scale = 1 + z_squared_per_trial
    return float((centre - margin) / scale), float((centre + margin) / scale)


def row_weights(holdout: Holdout, balanced: bool) -> Floats:
    """Return weights that sum to 1 over the scored rows; if ``balanced``, equally by class."""
    sizes = np.maximum(np.bincount(holdout.codes, holdout.scored), 1)
    weights = holdout.scored / (sizes[holdout.codes] if balanced else 1)
    return np.asarray(weights / weights.sum())
