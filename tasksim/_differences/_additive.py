"""An additive model of both tables, in which chosen columns may have another effect in each.

With t = +1/2 for the target and −1/2 for the source, the log odds of a class, or the mean of a
number, is

    η(x, t) = a + b·t + Σ_j f_j(x_j) + t · Σ_{j changed} d_j(x_j)

Rows are weighted so that both tables have the same inputs and class shares (overlap weights; Li,
Morgan and Zaslavsky, 2018). Under one rule the best additive fit is then the same in both, even
if that rule is not additive.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from tasksim._base import Booleans, Floats
from tasksim._columns import Feature
from tasksim._differences._score_tests import Clusters, ScoreTest

#: Prior standard deviations of the coefficients, in log odds or standard deviations of a number.
#: Those of a standardised column or a category are vague. That of the k-th cosine is divided by k.
_SLOPE_SD = 2.0
_BEND_SD = 0.5
_LEVEL_SD = 10.0
_COSINES = 3
#: Values beyond these quantiles are capped, so that a few rows cannot set a slope.
_TAIL = 0.005
#: A curve is drawn at these quantiles of its column.
_DRAWN = np.linspace(0.05, 0.95, 19)
_MOST_STEPS = 25
#: Newton's method stops when a step promises less than this much deviance.
_CONVERGED = 0.01
#: The factors by which a rule may be multiplied within a region.
_FACTORS = (-2.0, 3.0)


@dataclass(frozen=True, eq=False)
class ColumnBasis:
    """The functions of one column that its effect is made of, scaled so that the prior is N(0, 1).

    Attributes
    ----------
    terms : ndarray of shape (rows, terms)
        For a number or date, the first is the column itself.
    points : ndarray of shape (points,)
        The values or categories at which the effect is reported.
    at_points : ndarray of shape (points, terms)
    feature : Feature or None
        What ``points`` are values of; None if they are categories.
    gaps : ndarray of shape (rows, 0 or 1)
        The flag of a number's gaps. It is no part of the effect; a change there makes a region.
    """

    terms: Floats
    points: np.ndarray
    at_points: Floats
    feature: Feature | None
    gaps: Floats

    @classmethod
    def of(cls, values: Floats, features: Sequence[Feature], weights: Floats) -> ColumnBasis | None:
        """Expand one column's features. Return None if it is constant in the weighted rows."""
        first, known = values[:, 0], (weights > 0) & ~np.isnan(values[:, 0])
        if features[0].kind != "level" and len(np.unique(first[known])) > 1:
            distinct, codes = np.unique(first[known], return_inverse=True)
            below = np.cumsum(np.bincount(codes, weights[known])) / weights[known].sum()
            points = np.unique(distinct[np.searchsorted(below, _DRAWN)])
            points = points if len(points) > 1 else distinct[[0, -1]]
            terms, at_points = (_curve_terms(at, first[known]) for at in (first, points))
            feature, gaps = features[0], values[:, 1:]
        else:
            flags = [k for k, each in enumerate(features) if each.kind in ("level", "missing")]
            names = [features[k].level or "empty" for k in flags]
            # A lone flag is of a box that is ticked, or of a constant that is missing.
            other = "empty" if features[0].level else "given"
            names.append(other if len(flags) == 1 else "any other")
            members = np.column_stack([values[:, flags], 1 - values[:, flags].sum(axis=1)])
            present = weights @ members > 0
            if present.sum() < 2:
                return None
            terms, at_points = _SLOPE_SD * members[:, present], _SLOPE_SD * np.eye(present.sum())
            points, feature = np.array(names, dtype=object)[present], None
            gaps = values[:, :0]
        centre = np.average(terms, axis=0, weights=weights)
        return cls(terms - centre, points, at_points - centre, feature, _SLOPE_SD * gaps)


def _curve_terms(at: Floats, sample: Floats) -> Floats:
    """Return a straight line and a few cosines of the rank; all are 0 at a gap."""
    distinct, counts = np.unique(sample, return_counts=True)
    low, high = np.quantile(sample, [_TAIL, 1 - _TAIL])
    low, high = (low, high) if low < high else distinct[[0, -1]]
    capped = np.clip(sample, low, high)
    line = _SLOPE_SD * (np.clip(at, low, high) - capped.mean()) / capped.std()
    rank = np.interp(at, distinct, (np.cumsum(counts) - counts / 2) / len(sample))
    orders = np.arange(1, min(_COSINES, len(distinct) - 2) + 1)
    bends = _BEND_SD / orders * np.cos(np.pi * rank[:, None] * orders)
    return np.nan_to_num(np.column_stack([line, bends]))


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """The data of the model: ``y`` is 0/1 for one class, or a standardised number."""

    bases: dict[str, ColumnBasis]
    y: Floats
    numeric: bool
    in_target: Booleans
    weights: Floats
    clusters: Clusters

    @cached_property
    def side(self) -> Floats:
        """The t of the formula, of shape (rows, 1)."""
        return self.in_target[:, None] - 0.5

    @cached_property
    def levels(self) -> Floats:
        """The terms of a and b."""
        return _LEVEL_SD * np.column_stack([np.ones(len(self.y)), self.side])

    @cached_property
    def shared(self) -> Floats:
        """The terms of every f_j, and then the flags of gaps."""
        bases = self.bases.values()
        return np.column_stack([*(each.terms for each in bases), *(each.gaps for each in bases)])

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each f_j is among a fit's coefficients."""
        ends = np.cumsum([2, *(basis.terms.shape[1] for basis in self.bases.values())])
        return dict(zip(self.bases, map(slice, ends[:-1], ends[1:]), strict=True))

    @cached_property
    def pooled(self) -> Fit:
        """The fit in which no effect has changed."""
        return self._solve(np.column_stack([self.levels, self.shared]))

    def fit(self, changed: Sequence[str] = ()) -> Fit:
        """Fit the model with a d_j for each of these columns, whose coefficients come last."""
        changes = [self.side * self.bases[column].terms for column in changed]
        design = np.column_stack([self.pooled.design, *changes])
        return self._solve(design, self.pooled.coefficients)

    def fit_regions(self, regions: Sequence[Booleans]) -> tuple[Fit, float]:
        """Let the rule have another level in each region, and a factor in the first.

        ``regions`` mark rows of the target. Return the best fit and its factor.
        """
        levels = np.column_stack([self.levels, *(_LEVEL_SD * region for region in regions)])

        @cache
        def fit(factor: float) -> Fit:
            scaled = self.shared * np.where(regions[0], factor, 1)[:, None]
            return self._solve(np.column_stack([levels, scaled]))

        # A number with little noise can show a far smaller change of factor than classes can.
        tolerance = 0.005 if self.numeric else 0.15
        best = optimize.fminbound(lambda factor: fit(factor).deviance, *_FACTORS, xtol=tolerance)
        return fit(float(best)), float(best)

    def _solve(self, design: Floats, start: ArrayLike = ()) -> Fit:
        """Maximise the posterior by Newton's method, from ``start`` and then zeros."""
        y, weights, identity = self.y, self.weights, np.eye(design.shape[1])
        coefficients = np.pad(start, (0, design.shape[1] - np.size(start)))
        for _ in range(_MOST_STEPS):
            linear = design @ coefficients
            if self.numeric:
                noise = max(float(np.average((y - linear) ** 2, weights=weights)), 1e-6)
                residuals, variance = (y - linear) / noise, np.full(len(y), 1 / noise)
            else:
                chance = special.expit(linear)
                residuals, variance = y - chance, chance * (1 - chance)
            weighted = design * np.sqrt(weights * variance)[:, None]
            hessian = weighted.T @ weighted + identity
            gradient = design.T @ (weights * residuals) - coefficients
            step = np.linalg.solve(hessian, gradient)
            if step @ gradient < _CONVERGED:
                break
            coefficients = coefficients + step
        losses = np.log(noise) if self.numeric else 2 * (np.logaddexp(0, linear) - y * linear)
        deviance = float(np.sum(weights * losses))
        return Fit(self, design, coefficients, hessian, residuals, variance, deviance)


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model. ``deviance`` leaves out a constant."""

    model: AdditiveModel
    design: Floats
    coefficients: Floats
    hessian: Floats
    residuals: Floats
    variance: Floats
    deviance: float

    @cached_property
    def covariance(self) -> Floats:
        """The posterior covariance of the coefficients, if rows are independent."""
        return np.linalg.inv(self.hessian)

    @cached_property
    def test(self) -> ScoreTest:
        """The score test of further terms, once what the model explains is taken out of them."""
        weights = self.model.weights
        levels, clusters = self.model.levels, self.model.clusters
        return ScoreTest(weights * self.residuals, weights**2 * self.variance, levels, clusters)

    def strength(self, column: str) -> float:
        """Return the variance of f_j over the rows."""
        effect = self.model.bases[column].terms @ self.coefficients[self.model.places[column]]
        return float(np.average(effect**2, weights=self.model.weights))

    def test_change(self, column: str) -> list[tuple[float, int]]:
        """Return the chi-squared statistic and its degrees of freedom for each shape of d_j.

        The shapes are any at all, a multiple of f_j, and for a number a straight line.
        """
        model, basis = self.model, self.model.bases[column]
        terms = model.side * basis.terms
        explained = self.design.T @ (terms * (model.weights * self.variance)[:, None])
        terms = terms - self.design @ (self.covariance @ explained)
        shapes = [terms, terms @ self.coefficients[model.places[column], None]]
        if basis.feature is not None:
            shapes.append(terms[:, :1])
        return [self.test.chi_squared(shape) for shape in shapes]

    def errors(self, contrasts: Floats) -> Floats:
        """Return the sandwich standard error of each row of ``contrasts @ coefficients``."""
        influence = self.design @ (self.covariance @ contrasts.T)
        return np.sqrt(self.test.variance(influence))
