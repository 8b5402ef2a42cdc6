"""Score tests of whether something tells which table a row is in.

Each row has a chance of being the target's if there is no difference. A test asks whether a
quantity is larger in the target's rows than those chances predict. Its variance is the greater
of two: that of independent rows, and that measured between clusters of related rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse, special

from tasksim._base import Array, Booleans, Floats, Integers

#: A difference is reported below this p-value, so three questions raise at most 6% false alarms.
LEVEL = 0.02
#: A difference "could have been missed" if it would be found less often than this.
_POWER = 0.8
#: A direction with less than this share of the greatest variance is rounding error.
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Measurement:
    """The numbers of a :class:`tasksim.Finding`."""

    p_value: float
    size: float
    detectable: float

    @property
    def differs(self) -> bool:
        return self.p_value < LEVEL


class Clusters:
    """One or more ways to number rows so that related rows share a number."""

    def __init__(self, numberings: Sequence[Integers]) -> None:
        self._sums = [
            sparse.csr_array((np.ones(len(numbers)), (numbers, np.arange(len(numbers)))))
            for numbers in numberings
        ]

    def totals(self, terms: Floats) -> list[Floats]:
        """Add up the rows of each cluster, for each numbering."""
        return [np.asarray(adder @ terms) for adder in self._sums]

    def variance(self, terms: Floats) -> Floats:
        """Return the variance of the sum of each column, whose terms have a mean of 0."""
        return np.asarray(np.max([np.square(part).sum(axis=0) for part in self.totals(terms)], 0))


@dataclass(frozen=True, eq=False)
class ScoreTest:
    """Tests against one account of which rows are the target's.

    Attributes
    ----------
    table_residuals : ndarray
        1 for a target row and 0 for a source row, less its chance. It is 0 for rows left out.
    weight : ndarray
        The variance of ``table_residuals``.
    allowed : ndarray of shape (rows, terms)
        What the account was fitted with. Tests ignore whatever these terms explain.
    inflation : float
        A factor on every variance, which allows for errors in the account.
    """

    table_residuals: Floats
    weight: Floats
    allowed: Floats
    clusters: Clusters
    inflation: float = 1.0

    @classmethod
    def within(
        cls, in_target: Booleans, clusters: Clusters, strata: Integers | None = None
    ) -> ScoreTest:
        """Take the tables to be alike within each stratum, or else over all rows."""
        strata = np.zeros(len(in_target), dtype=np.intp) if strata is None else strata
        members = (strata[:, None] == np.unique(strata)).astype(float)
        chance = members @ (in_target @ members / members.sum(axis=0))
        return cls(in_target - chance, chance * (1 - chance), members, clusters)

    def among(self, rows: Booleans) -> ScoreTest:
        """Return the test that uses these rows only."""
        return replace(self, table_residuals=self.table_residuals * rows, weight=self.weight * rows)

    def residuals(self, quantities: Array) -> Floats:
        """Return the columns of ``quantities`` less what the allowed terms explain."""
        weighted = self.allowed.T * self.weight
        slopes = np.linalg.lstsq(weighted @ self.allowed, weighted @ quantities, _NEGLIGIBLE)[0]
        return np.asarray(quantities - self.allowed @ slopes)

    def estimates(self, quantities: Array) -> tuple[Floats, Floats]:
        """Return each column's mean in the target less that in the source, and its error."""
        left, total = self.residuals(quantities), max(self.weight.sum(), _NEGLIGIBLE)
        least = _NEGLIGIBLE * (self.weight @ np.square(quantities, dtype=float) + _NEGLIGIBLE)
        error = np.sqrt(self.inflation * np.maximum(self.variance(left), least))
        return self.table_residuals @ left / total, error / total

    def variance(self, quantities: Floats) -> Floats:
        """Return the variance of each column's score."""
        measured = self.clusters.variance(quantities * self.table_residuals[:, None])
        return np.asarray(np.maximum(self.weight @ np.square(quantities), measured))

    def z_scores(self, quantities: Array) -> Floats:
        """Test each column by itself. A score is positive where the target has more."""
        difference, error = self.estimates(quantities)
        return difference / error

    def chi_squared(self, quantities: Floats) -> tuple[float, int]:
        """Test all the columns together. Return the statistic and its degrees of freedom."""
        left = self.residuals(quantities)
        variances, axes = np.linalg.eigh(left.T * self.weight @ left)
        kept = variances > _NEGLIGIBLE * (self.weight @ np.square(quantities).sum(axis=1) + 1)
        if not kept.any():
            return 0.0, 1
        terms = left @ (axes[:, kept] / np.sqrt(variances[kept])) * self.table_residuals[:, None]
        score = terms.sum(axis=0)
        measured = [score @ np.linalg.pinv(c.T @ c) @ score for c in self.clusters.totals(terms)]
        return float(max(min(score @ score, *measured), 0) / self.inflation), int(kept.sum())

    def joint_p_value(self, quantities: Floats) -> float:
        """Return the p-value of :meth:`chi_squared`."""
        statistic, freedom = self.chi_squared(quantities)
        return float(special.chdtrc(freedom, statistic))


def two_sided(z: Floats, tests: float = 1) -> Floats:
    """Return p-values that allow for so many tests, by Bonferroni's inequality."""
    return np.asarray(np.minimum(2 * tests * special.ndtr(-np.abs(z)), 1))


def combined(*tests: tuple[float, float]) -> float:
    """Join (p-value, share of the level) pairs into one p-value. The shares sum to 1."""
    return float(min(1.0, *(p_value / share for p_value, share in tests)))


def detectable(standard_error: float, tests: float = 1, freedom: int = 1) -> float:
    """Return the difference that one of so many chi-squared tests finds with the usual power."""
    critical = np.sqrt(special.chdtri(freedom, LEVEL / tests))
    return float(standard_error * (critical + special.ndtri(_POWER)))
