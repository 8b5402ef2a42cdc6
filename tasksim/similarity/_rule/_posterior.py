"""The correlation between two rules, by a two-task Gaussian process.

Task k's outcomes are y = Φ β + noise, in the basis Φ. The two tasks' coefficients have the prior

    (β₁ⱼ, β₂ⱼ) ~ N(0, λⱼ [[s₁², ρ s₁ s₂], [ρ s₁ s₂, s₂²]])

The variances λ of the columns and the scales s are set by empirical Bayes, and ρ is weighed by its
marginal likelihood. Each draw of the coefficients gives two functions, whose correlation over the
target's rows is one draw of the similarity. Noise widens these draws and does not move them.

References
----------
Bonilla, Chai and Williams (2008), "Multi-task Gaussian process prediction".
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from tasksim._base import Booleans, Floats, Integers
from tasksim.similarity._rule._basis import Expansion, expand, products
from tasksim.similarity._rule._wording import ALIKE

#: The values of ρ are evenly spaced in angle. The ends get more prior weight, because tasks
#: often have the very same rule.
_RHO = np.cos(np.linspace(0, np.pi, 41))
_END_WEIGHT = 3.0
#: The ratios of signal to noise that are weighed: from too faint to see, to nearly noiseless.
_SIGNAL = np.geomspace(0.02, 50, 18)
_DRAWS = 200
_FEWEST_ROWS = 4
#: Steps of the fixed point for the columns' variances.
_STEPS = 4
#: Each column's variance is drawn toward the common one, as by this many coefficients.
_POOLING = 1.0
#: A target's directions are taken until they hold this share of its variance, or are this many.
_COVERED = 0.95
_MOST_DIRECTIONS = 25
#: The squared z-statistic that a rule which can just be seen is expected to have.
_EXPECTED_SQUARE = 12.0
#: A rule is not expected to correlate more than this with another task's outcomes.
_STRONGEST_RULE = 0.7
#: The places of the 5%, 50% and 95% quantiles among the sorted draws.
_QUANTILES = [_DRAWS // 20 - 1, _DRAWS // 2, -_DRAWS // 20]
_LEVELS = (np.arange(_DRAWS) + 0.5) / _DRAWS
_NORMAL_QUANTILES = special.ndtri(_LEVELS)
#: The error from what the basis misses. With it, intervals covered on every tuning table.
_MISFIT = 0.1
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class WeightedRows:
    """One task's rows: features ``X`` with NaN for gaps, outcomes ``Y`` and their ``weights``.

    ``Y`` has a column for each class, or one for a number. A weight under 1 says that the row is
    worth less than an independent one. Rows that are pooled from several tasks have the number of
    their task in ``sites``, and each site keeps its own mean.
    """

    X: Floats
    Y: Floats
    weights: Floats
    sites: Integers

    def take(self, rows: Booleans | slice) -> WeightedRows:
        return WeightedRows(self.X[rows], self.Y[rows], self.weights[rows], self.sites[rows])

    def centred(self, values: Floats) -> Floats:
        """Subtract each site's weighted mean, and multiply the rows by their weights' roots."""
        members = np.equal.outer(np.unique(self.sites), self.sites)
        shares = members * self.weights
        means = shares @ values / shares.sum(axis=1, keepdims=True)
        return np.asarray((values - members.T @ means) * np.sqrt(self.weights)[:, None])

    @property
    def varies(self) -> bool:
        """Whether there are rows enough, and differences among them, to look for a rule in."""
        if self.weights.sum() < _FEWEST_ROWS:
            return False
        spans = np.fmax.reduce(self.X) - np.fmin.reduce(self.X)
        return bool(np.any(spans > 0) and np.abs(self.centred(self.Y)).max() > _ROUNDING)


@dataclass(frozen=True, eq=False)
class Correlation:
    """The posterior of the similarity, given that both tasks have a rule.

    Attributes
    ----------
    quantiles : ndarray
        Those of 5%, 50% and 95%.
    chance_alike : float
        The probability that the similarity reaches ``ALIKE``.
    covariance : ndarray of shape (target outcomes, source outcomes)
        Between the fitted rules.
    log_factors : ndarray
        The log Bayes factors that the target, and that the source, has a rule at all.
    fit : float
        The log likelihood ratio of the target's outcomes under the source's rule, against none.
    """

    quantiles: Floats
    chance_alike: float
    covariance: Floats
    log_factors: Floats
    fit: float = -np.inf


def correlations(
    first: WeightedRows, second: WeightedRows, columns: Integers, seed: int
) -> tuple[Correlation, Correlation]:
    """Return the posterior with the first as the target, and with the second."""
    samples, split = (first, second), [len(first.X)]
    if not (first.varies and second.varies):
        covariance = np.zeros((first.Y.shape[1], second.Y.shape[1]))
        unknown = np.array([0.0, 0.0, 1.0])
        # Only the task that stands in the way is said to have no rule.
        blame = np.where([first.varies, second.varies], np.inf, -np.inf)
        forward = Correlation(unknown, 0, covariance, blame)
        return forward, Correlation(unknown, 0, covariance.T, blame[::-1])
    basis, factors = expand(np.concatenate([first.X, second.X]), columns)

    def regressions(values: Floats) -> list[_RidgeFit]:
        return list(map(_RidgeFit.of, np.split(values, split), samples))

    fits = regressions(basis.values)
    extra = products(np.split(factors, split), [fit.weighted_residuals for fit in fits])
    if extra.size:
        blocks = np.append(basis.blocks, basis.blocks.max() + 1 + np.arange(extra.shape[1]))
        basis = Expansion(np.hstack([basis.values, extra]), blocks)
        fits = regressions(basis.values)
    log_factors = np.array(
        [_log_bayes_factor(fits[0], fits[1]), _log_bayes_factor(fits[1], fits[0])]
    )
    deviations = np.sqrt(_variances(fits, basis.blocks))
    one, other = (replace(fit, design=fit.design * deviations) for fit in fits)
    noise = np.random.default_rng(seed).standard_normal((len(basis.blocks), 4, _DRAWS))
    return (
        Correlation(*_correlation(one, other, noise), log_factors, _fit(one, other)),
        Correlation(*_correlation(other, one, noise), log_factors[::-1], _fit(other, one)),
    )


@dataclass(frozen=True, eq=False)
class _RidgeFit:
    """Bayesian ridge regression of one task's outcomes Z on the basis Φ, with Φᵀ Φ = V G Vᵀ.

    Both are centred, and rows are multiplied by the roots of their weights. The outputs Z are
    uncorrelated and of unit variance, and ``Z @ loadings`` gives back the centred outcomes.
    """

    design: Floats
    outputs: Floats
    loadings: Floats
    roots: Floats

    @classmethod
    def of(cls, values: Floats, sample: WeightedRows) -> _RidgeFit:
        weights, roots = sample.weights, np.sqrt(sample.weights)[:, None]
        design, Y = sample.centred(values), sample.centred(sample.Y)
        variances, axes = np.linalg.eigh(Y.T @ Y / weights.sum())
        varying = variances > _ROUNDING * variances.max()
        deviations, axes = np.sqrt(variances[varying]), axes[:, varying]
        return cls(design, Y @ axes / deviations, (axes * deviations).T, roots)

    @property
    def size(self) -> float:
        """The number of independent rows."""
        return float(np.sum(self.roots**2))

    @cached_property
    def gram(self) -> Floats:
        return self.design.T @ self.design

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """G and V."""
        squares, vectors = np.linalg.eigh(self.gram)
        return np.maximum(squares, _ROUNDING), vectors

    @cached_property
    def moments(self) -> Floats:
        """Φᵀ Z, of shape (functions, outputs)."""
        return self.design.T @ self.outputs

    @cached_property
    def whole(self) -> _SignalFit:
        """One scale for all the outputs."""
        return self.scale(self.moments)

    def scale(self, moments: Floats) -> _SignalFit:
        """Weigh the ratios t = s² / σ² for outputs of unit variance that have these moments."""
        (squares, vectors), n, outputs = self.spectrum, self.size, moments.shape[1]
        energy = np.mean((vectors.T @ moments) ** 2, axis=1)
        ratios = _SIGNAL * n / squares.sum()
        growth = 1 + np.outer(ratios, squares)
        unexplained = np.maximum(1 - ratios * (energy / growth).sum(axis=1) / n, _ROUNDING)
        # The log marginal likelihood with σ² integrated out, less that of no rule.
        logs = -outputs / 2 * (np.log(growth).sum(axis=1) + (n - 1) * np.log(unexplained))
        posterior = special.softmax(logs)
        ratio = np.exp(posterior @ np.log(ratios))
        return _SignalFit(ratio, posterior @ unexplained, _log_mean_exp(logs))

    @cached_property
    def coefficients(self) -> Floats:
        """The posterior mean, of shape (functions, outputs)."""
        squares, vectors = self.spectrum
        return (vectors / (squares + 1 / self.whole.ratio)) @ (vectors.T @ self.moments)

    @cached_property
    def strongest(self) -> Floats:
        """The coefficients of the mixture of outputs that is predicted best."""
        mixture = np.linalg.eigh(self.coefficients.T @ self.moments)[1][:, -1]
        return np.asarray(self.coefficients @ mixture)

    @property
    def weighted_residuals(self) -> Floats:
        return self.roots * (self.outputs - self.design @ self.coefficients)


@dataclass(frozen=True)
class _SignalFit:
    """The ratio s² / σ², the noise σ², and the log Bayes factor against s = 0."""

    ratio: float
    noise: float
    log_factor: float


def _log_mean_exp(logs: Floats) -> float:
    return float(np.logaddexp.reduce(logs) - np.log(len(logs)))


def _log_bayes_factor(own: _RidgeFit, other: _RidgeFit) -> float:
    """Return the log Bayes factor that a task has a rule.

    The rule may be spread over the basis, lie in one function, or be the other task's. None of
    the three was fitted to this task's outcomes, so their mean is a Bayes factor too.
    """
    functions = np.column_stack([own.design @ other.strongest, own.design])
    # z-statistics, with variances that hold for rare classes and for weighted rows.
    variances = (functions**2).T @ (own.outputs / own.roots) ** 2
    variances = np.maximum(variances, (functions**2).sum(axis=0)[:, None]) + _ROUNDING
    squares = ((functions.T @ own.outputs) ** 2 / variances).sum(axis=1)
    gain = _EXPECTED_SQUARE / own.outputs.shape[1]
    logs = (squares * gain / (1 + gain) - own.outputs.shape[1] * np.log1p(gain)) / 2
    return _log_mean_exp(np.array([own.whole.log_factor, _log_mean_exp(logs[1:]), logs[0]]))


def _fit(own: _RidgeFit, other: _RidgeFit) -> float:
    """Return log N(z; r f, 1 − r²) − log N(z; 0, 1), summed over a task's rows.

    f is the other task's standardised rule, and r its correlation with the outcomes there.
    """
    rule = other.strongest
    r = min(float(np.sqrt(rule @ other.gram @ rule / other.size)), _STRONGEST_RULE)
    length = np.sqrt(own.size * rule @ own.gram @ rule + _ROUNDING)
    here = np.linalg.norm(rule @ own.moments) / length
    return float(-own.size / 2 * (np.log1p(-(r**2)) + 2 * r * (r - here) / (1 - r**2)))


def _variances(fits: list[_RidgeFit], blocks: Integers) -> Floats:
    """Return λ for each function, by MacKay's fixed point: Σ β² over the effective number of β."""
    variances = np.ones(len(blocks))
    for _ in range(_STEPS):
        energy, freedom = np.zeros((2, len(blocks)))
        for fit in fits:
            prior = fit.whole.ratio * variances
            covariance = np.linalg.inv(fit.gram + np.diag(1 / prior))
            squares = np.sum((covariance @ fit.moments) ** 2, axis=1)
            energy += squares / (fit.whole.ratio * fit.whole.noise)
            freedom += fit.moments.shape[1] * (1 - np.diag(covariance) / prior)
        common = (energy.sum() + _ROUNDING) / (freedom.sum() + _ROUNDING)
        by_block = np.bincount(blocks, energy) + _POOLING * common
        variances = (by_block / (np.bincount(blocks, freedom) + _POOLING))[blocks]
    return variances


def _correlation(
    target: _RidgeFit, source: _RidgeFit, noise: Floats
) -> tuple[Floats, float, Floats]:
    """Return the first three fields of a :class:`Correlation`.

    Each principal direction of the target's rule is set against the mixture of the source's
    outputs that fits it best. The squared correlations are averaged by the directions' variances.
    """
    rule, lent = target.coefficients @ target.loadings, source.coefficients
    variances, directions = np.linalg.eigh(rule.T @ target.gram @ rule)
    shares = (variances[::-1] + _ROUNDING**2) / (variances + _ROUNDING**2).sum()
    shares = shares[: np.searchsorted(np.cumsum(shares), _COVERED) + 1][:_MOST_DIRECTIONS]
    cross = lent.T @ target.gram @ rule
    # The source's posterior variance is the ridge that keeps noise out of the mixtures.
    squares, vectors = source.spectrum
    spread = np.sum(vectors * (target.gram @ vectors), axis=0) / (squares + 1 / source.whole.ratio)
    ridge = (source.whole.noise * spread.sum() + _ROUNDING) * np.eye(lent.shape[1])
    mixtures = np.linalg.solve(lent.T @ target.gram @ lent + ridge, cross)

    quantiles, sizes = [], []
    for direction in directions.T[::-1][: len(shares)]:
        mine, theirs = target.loadings @ direction, mixtures @ direction
        draws = _draws(_observed(target, mine), _observed(source, theirs), target.gram, noise)
        draws = _widened(draws, target.size)
        low, middle, high = draws[_QUANTILES]
        sizes.append(np.sort(np.abs(draws)))
        quantiles.append([max(low, -high, 0), abs(middle), max(high, -low)])
    pooled = np.sqrt(np.average(np.square(quantiles), axis=0, weights=shares))
    alike = np.average(np.square(sizes), axis=0, weights=shares) >= ALIKE**2
    return np.minimum(pooled, 1), float(alike.mean()), cross.T @ source.loadings


def _widened(draws: Floats, rows: float) -> Floats:
    """Return the draws in order, with two more errors added in squares on Fisher's scale.

    One is from judging over a sample of the target's inputs, and the other from the parts of the
    rules that lie outside the basis.
    """
    z = np.arctanh(np.sort(draws) * (1 - _ROUNDING))
    variance = 1 / rows + _MISFIT**2
    spread = z.std()
    return np.asarray(np.tanh(z + (np.sqrt(spread**2 + variance) - spread) * _NORMAL_QUANTILES))


def _observed(fit: _RidgeFit, mixture: Floats) -> tuple[Floats, Floats, Floats]:
    """Return u, a and V, where u = a Vᵀ β + √(1 − a²) ε holds all that the rows say of β ~ N(0, I).

    The outcome is this mixture of the outputs. Its sign is fixed by the data, so that the names
    of the classes cannot change a draw.
    """
    moments = fit.moments @ mixture / (np.linalg.norm(mixture) + _ROUNDING**2)
    moments *= np.sign(moments[np.abs(moments).argmax()])
    (squares, vectors), scale = fit.spectrum, fit.scale(moments[:, None])
    growth = 1 + scale.ratio * squares
    observed = vectors.T @ moments / np.sqrt(scale.noise * squares * growth)
    return observed, np.sqrt(1 - 1 / growth), vectors


def _draws(
    target: tuple[Floats, Floats, Floats],
    source: tuple[Floats, Floats, Floats],
    gram: Floats,
    noise: Floats,
) -> Floats:
    """Return draws of the signed correlation of two functions, in the inner product ``gram``."""
    (u1, a1, V1), (u2, a2, V2) = target, source
    # With cov(u₁, u₂) = ρ P D Qᵀ, the pairs (Pᵀ u₁, Qᵀ u₂) are independent, of correlation ρ d.
    P, d, Qt = np.linalg.svd((V1 * a1).T @ (V2 * a2))
    x, y, r = P.T @ u1, Qt @ u2, np.outer(_RHO, d)
    logs = -np.sum(np.log1p(-(r**2)) + (x**2 + y**2 - 2 * r * x * y) / (1 - r**2), axis=1) / 2
    logs[[0, -1]] += np.log(_END_WEIGHT)
    rho = _RHO[np.searchsorted(np.cumsum(special.softmax(logs)), _LEVELS)]

    # Matheron's rule: draw from the prior, and correct by the regression on what was observed.
    beta1, independent, e1, e2 = noise.transpose(1, 0, 2)
    beta2 = rho * beta1 + np.sqrt(1 - rho**2) * independent
    read1, read2 = (V1 * a1) @ P, (V2 * a2) @ Qt.T
    miss1 = x[:, None] - read1.T @ beta1 - ((V1 * np.sqrt(1 - a1**2)) @ P).T @ e1
    miss2 = y[:, None] - read2.T @ beta2 - ((V2 * np.sqrt(1 - a2**2)) @ Qt.T).T @ e2
    r = np.outer(d, rho)
    step1 = read1 @ ((miss1 - r * miss2) / (1 - r**2))
    step2 = read2 @ ((miss2 - r * miss1) / (1 - r**2))
    beta1, beta2 = beta1 + step1 + rho * step2, beta2 + step2 + rho * step1

    f1, f2 = gram @ beta1, gram @ beta2
    lengths = np.sum(beta1 * f1, axis=0) * np.sum(beta2 * f2, axis=0)
    return np.asarray(np.sum(beta2 * f1, axis=0) / np.sqrt(lengths + _ROUNDING))
