"""Every aggregation method, for any number of non-zero gradients.

A method depends only on the gradients' lengths and the angles between them. So each takes
``units``, short unit vectors at those angles, and costs nothing per parameter.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.optimize import brentq, nnls

from tasksim._base import Floats

#: A mixture of unit gradients that is shorter than this counts as zero.
VANISHING = 1e-6
#: CAGrad stays within this fraction of the mean gradient's length from the mean gradient.
CAGRAD_RADIUS = 0.5

_NEWTON_STEPS = 500
_NEWTON_TOLERANCE = 1e-8
_RIDGE = 1e-6


def unit_vectors(cosines: Floats) -> Floats:
    """Return one row a task, such that the rows' inner products are ``cosines``."""
    values, vectors = np.linalg.eigh(cosines)
    keep = values > values[-1] * len(values) * np.finfo(float).eps
    units: Floats = vectors[:, keep] * np.sqrt(values[keep])
    return units


def is_stationary(units: Floats) -> bool:
    """Return whether no direction descends along every row."""
    return bool(np.linalg.norm(_nearest_mixture(units) @ units) < VANISHING)


def nash(units: Floats, lengths: Floats) -> Floats:
    """Minimise |Uᵀb|² / 2 − Σ log b by damped Newton steps, unless :func:`is_stationary`.

    The objective is self-concordant, so the steps converge and keep b positive.
    """
    cosines, identity = units @ units.T, np.eye(len(units))
    b = np.full(len(units), math.sqrt(len(units) / cosines.sum()))
    for _ in range(_NEWTON_STEPS):
        residual = b * (units @ (b @ units)) - 1
        step = np.linalg.solve(cosines * np.outer(b, b) + identity, residual)
        decrement = math.sqrt(abs(residual @ step))
        b *= 1 - step / (1 + decrement)
        if decrement < _NEWTON_TOLERANCE:
            break
    return np.asarray(b / lengths)


def mgda(units: Floats, lengths: Floats) -> Floats:
    """Return the weights of the shortest point in the gradients' convex hull."""
    return _nearest_mixture(units * lengths[:, None])


def upgrad(units: Floats, lengths: Floats) -> Floats:
    """Average the gradients' projections on the cone of directions that harm no task."""
    # Without the ridge, rounding error between opposed rows would pass for a direction.
    basis = np.vstack([units.T, _RIDGE * np.eye(len(units))])
    targets = np.hstack([-units, np.zeros((len(units), len(units)))])
    added = np.array([_nnls(basis, target) for target in targets])
    weights: Floats = (1 + lengths @ added / lengths) / len(units)
    return weights


def pcgrad(units: Floats, lengths: Floats, rng: np.random.Generator) -> Floats:
    """Strip each gradient of its conflict with each other one, in random order, and sum."""
    tasks = np.arange(len(units))
    cosines, mixtures = units @ units.T, np.eye(len(units))
    others = (tasks[:, None] + tasks[1:]) % len(tasks)
    for other in rng.permuted(others, axis=1).T:
        mixtures[tasks, other] -= np.minimum((mixtures * cosines[other]).sum(axis=1), 0)
    weights: Floats = lengths @ mixtures / lengths
    return weights


def cagrad(units: Floats, lengths: Floats) -> Floats:
    """Minimise h·g₀ + ρ|h| over the hull, and return g₀ + ρh/|h|; zero if h vanishes.

    At the minimum, h is the hull's nearest point to −g₀|h|/ρ. That leaves one unknown, |h|,
    and an equation for it that is monotone.
    """
    gradients = units * lengths[:, None]
    mean = gradients.mean(axis=0)
    radius = CAGRAD_RADIUS * np.linalg.norm(mean)
    if radius < VANISHING * lengths.min():
        return np.zeros(len(units))

    def mixture(log_length: float) -> Floats:
        return _nearest_mixture(gradients + mean * (math.exp(log_length) / radius))

    def excess(log_length: float) -> float:
        return float(np.linalg.norm(mixture(log_length) @ gradients)) / math.exp(log_length) - 1

    shortest, longest = math.log(VANISHING * lengths.min()), math.log(2 * lengths.max())
    if excess(shortest) <= VANISHING:
        return np.zeros(len(units))
    shares = mixture(brentq(excess, shortest, longest, xtol=1e-10, maxiter=500))
    weights: Floats = 1 / len(units) + radius * shares / np.linalg.norm(shares @ gradients)
    return weights


def _nearest_mixture(points: Floats) -> Floats:
    """Return the convex weights of the point of the rows' hull that is nearest the origin."""
    lengths = np.linalg.norm(points, axis=1)
    if not lengths.all():
        shares = (lengths == 0).astype(float)
    else:
        # Solving for unit columns keeps the answer exact when the lengths differ greatly.
        ratios = lengths.min() / lengths
        target = np.zeros(points.shape[1] + 1)
        target[-1] = 1
        shares = _nnls(np.vstack([points.T / lengths, ratios]), target) * ratios
    weights: Floats = shares / shares.sum()
    return weights


def _nnls(matrix: Floats, target: Floats) -> Floats:
    return nnls(matrix, target, maxiter=100 * matrix.shape[1])[0]
