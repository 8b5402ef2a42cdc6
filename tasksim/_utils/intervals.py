"""Means over held-out rows, their uncertainty, and the paired verdict."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from tasksim._utils.folds import Holdout
from tasksim._utils.types import Floats

#: What each end of a 90% interval leaves out.
TAIL = 0.05
#: A held-out row also trains the models that judge the other folds, so rows' losses are not
#: independent. Pairwise influence of this kind can double the variance of their mean.
OVERLAP_INFLATION = 2.0


@dataclass(frozen=True)
class Estimate:
    """A mean over rows, as if the rows were independent.

    Attributes
    ----------
    mean, variance : float
        The mean and its variance.
    freedom : float
        Satterthwaite's degrees of freedom.
    rows : float
        How many equally weighted, distinct rows would be as informative.
    """

    mean: float
    variance: float
    freedom: float
    rows: float


def row_weights(holdout: Holdout, balanced: bool) -> Floats:
    """Return weights that sum to 1 over the scored rows; if ``balanced``, equally by class."""
    weights = holdout.scored / (np.bincount(holdout.codes)[holdout.codes] if balanced else 1)
    return np.asarray(weights / weights.sum())


def estimate(values: Floats, holdout: Holdout, balanced: bool) -> Estimate:
    """Average one value a row. Copies of a row count once towards the precision."""
    weights = row_weights(holdout, balanced)
    strata = holdout.codes if balanced else np.zeros_like(holdout.codes)
    variances, freedoms, concentration = [], [], 0.0
    for stratum in np.unique(strata[holdout.scored]):
        rows = holdout.scored & (strata == stratum)
        groups = np.unique(holdout.groups[rows], return_inverse=True)[1]
        shares = np.bincount(groups, weights[rows])
        sums = np.bincount(groups, weights[rows] * (values[rows] - values[rows].mean()))
        freedoms.append(max(len(sums) - 1, 1))
        # Half an imagined contrary row keeps a few rows that all agree from seeming certain.
        variances.append((sums @ sums + shares.mean() ** 2 / 2) * len(sums) / freedoms[-1])
        concentration += float(shares @ shares)
    variance = float(np.sum(variances))
    freedom = variance**2 / float(np.sum(np.square(variances) / freedoms))
    return Estimate(float(weights @ values), variance, freedom, float(1 / concentration))


def wilson(share: float, rows: float) -> tuple[float, float]:
    """Return Wilson's 90% interval for a share of ``rows`` independent trials."""
    pull = special.ndtri(TAIL) ** 2 / rows
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return float(centre - half), float(centre + half)


@dataclass(frozen=True)
class Gain:
    """Error alone less error with a source.

    The intervals of all the sources tried hold together with probability 90%, and the
    verdict says on which side of 0 this one lies.
    """

    mean: float
    low: float
    high: float
    #: The verdict would be "helps" had no other source been tried.
    clear_by_itself: bool

    @property
    def verdict(self) -> str:
        return "helps" if self.low > 0 else "hurts" if self.high < 0 else "unclear"


def paired_gain(differences: Floats, holdout: Holdout, balanced: bool, n_sources: int) -> Gain:
    """Judge each row's loss alone less its loss with a source, by Bonferroni's t interval."""
    found = estimate(differences, holdout, balanced)
    error = np.sqrt(OVERLAP_INFLATION * found.variance)
    single, joint = -special.stdtrit(found.freedom, [TAIL, TAIL / n_sources]) * error
    low, high = float(found.mean - joint), float(found.mean + joint)
    return Gain(found.mean, low, high, bool(found.mean > single))
