"""Every aggregation method, for gradients that are not zero.

A method depends only on the gradients' lengths and the angles between them. So each takes
``units``, short unit vectors at those angles, and costs nothing per parameter. For two gradients
each also has a closed form in plain floats, which makes a step some ten times cheaper.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq, nnls

from tasksim._base import Floats

#: A mixture of unit gradients that is shorter than this counts as zero.
_VANISHING = 1e-6
#: CAGrad stays within this fraction of the mean gradient's length from the mean gradient.
_CAGRAD_RADIUS = 0.5
#: A guard only: on random gradients Newton's method ends within about 40 steps.
_NEWTON_STEPS = 500


def solve_weights(method: str, lengths: Floats, cosines: Floats, seed: int) -> tuple[Floats, bool]:
    """Return the weights of non-zero gradients, and whether they are Pareto-stationary."""
    if len(lengths) == 2:
        cosine = float(cosines[0, 1])
        return np.array(PAIR_SOLVERS[method](lengths[0], lengths[1], cosine)), _opposed(cosine)
    units = _unit_vectors(cosines)
    stationary = _is_stationary(units)
    match method:
        case "nash":
            weights = np.zeros(len(units)) if stationary else _nash(units, lengths)
        case "mgda":
            weights = _mgda(units, lengths)
        case "pcgrad":
            weights = _pcgrad(units, lengths, np.random.default_rng(seed))
        case "cagrad":
            weights = _cagrad(units, lengths)
        case "upgrad":
            weights = _upgrad(units, lengths)
        case _:
            weights = np.full(len(units), 1 / len(units))
    return weights, stationary


def _unit_vectors(cosines: Floats) -> Floats:
    """Return one row a task, such that the rows' inner products are ``cosines``."""
    values, vectors = np.linalg.eigh(cosines)
    keep = values > values[-1] * len(values) * np.finfo(float).eps
    units: Floats = vectors[:, keep] * np.sqrt(values[keep])
    return units


def _is_stationary(units: Floats) -> bool:
    """Return whether no direction descends along every row."""
    return bool(np.linalg.norm(_nearest_mixture(units) @ units) < _VANISHING)


def _nash(units: Floats, lengths: Floats) -> Floats:
    """Minimise |Uᵀb|² / 2 − Σ log b by damped Newton steps, unless :func:`_is_stationary`.

    The objective is self-concordant, so the steps converge and keep b positive.
    """
    cosines, identity = units @ units.T, np.eye(len(units))
    b = np.full(len(units), math.sqrt(len(units) / cosines.sum()))
    for _ in range(_NEWTON_STEPS):
        residual = b * (units @ (b @ units)) - 1
        step = np.linalg.solve(cosines * np.outer(b, b) + identity, residual)
        decrement = math.sqrt(abs(residual @ step))
        b *= 1 - step / (1 + decrement)
        if decrement < 1e-8:
            break
    return np.asarray(b / lengths)


def _mgda(units: Floats, lengths: Floats) -> Floats:
    """Return the weights of the shortest point in the gradients' convex hull."""
    return _nearest_mixture(units * lengths[:, None])


def _upgrad(units: Floats, lengths: Floats) -> Floats:
    """Average the gradients' projections on the cone of directions that harm no task."""
    # Without the ridge, rounding error between opposed rows would pass for a direction.
    basis = np.vstack([units.T, _VANISHING * np.eye(len(units))])
    targets = np.hstack([-units, np.zeros((len(units), len(units)))])
    added = np.array([_nnls(basis, target) for target in targets])
    weights: Floats = (1 + lengths @ added / lengths) / len(units)
    return weights


def _pcgrad(units: Floats, lengths: Floats, rng: np.random.Generator) -> Floats:
    """Strip each gradient of its conflict with each other one, in random order, and sum."""
    tasks = np.arange(len(units))
    cosines, mixtures = units @ units.T, np.eye(len(units))
    others = (tasks[:, None] + tasks[1:]) % len(tasks)
    for other in rng.permuted(others, axis=1).T:
        mixtures[tasks, other] -= np.minimum((mixtures * cosines[other]).sum(axis=1), 0)
    weights: Floats = lengths @ mixtures / lengths
    return weights


def _cagrad(units: Floats, lengths: Floats) -> Floats:
    """Minimise h·g₀ + ρ|h| over the hull, and return g₀ + ρh/|h|; zero if h vanishes.

    At the minimum, h is the hull's nearest point to −g₀|h|/ρ. That leaves one unknown, |h|,
    and an equation for it that is monotone.
    """
    gradients = units * lengths[:, None]
    mean = gradients.mean(axis=0)
    radius = _CAGRAD_RADIUS * np.linalg.norm(mean)
    if radius < _VANISHING * lengths.min():
        return np.zeros(len(units))

    def mixture(log_length: float) -> Floats:
        return _nearest_mixture(gradients + mean * (math.exp(log_length) / radius))

    def excess(log_length: float) -> float:
        return float(np.linalg.norm(mixture(log_length) @ gradients)) / math.exp(log_length) - 1

    shortest, longest = math.log(_VANISHING * lengths.min()), math.log(2 * lengths.max())
    if excess(shortest) <= _VANISHING:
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


def _opposed(cosine: float) -> bool:
    """Return whether the midpoint of the two unit gradients vanishes."""
    return (1 + cosine) / 2 < _VANISHING**2


def _nash_pair(a: float, b: float, cosine: float) -> tuple[float, float]:
    if _opposed(cosine):
        return 0.0, 0.0
    scale = 1 / math.sqrt(1 + cosine)
    return scale / a, scale / b


def _mean_pair(a: float, b: float, cosine: float) -> tuple[float, float]:
    return 0.5, 0.5


def _mgda_pair(a: float, b: float, cosine: float) -> tuple[float, float]:
    return _shares(b * (b - a * cosine), a * (a - b * cosine))


def _pcgrad_pair(a: float, b: float, cosine: float) -> tuple[float, float]:
    conflict = max(-cosine, 0.0)
    return 1 + conflict * b / a, 1 + conflict * a / b


def _upgrad_pair(a: float, b: float, cosine: float) -> tuple[float, float]:
    first, second = _pcgrad_pair(a, b, cosine)
    return first / 2, second / 2


def _cagrad_pair(a: float, b: float, cosine: float) -> tuple[float, float]:
    # On the line through both gradients, the objective is x * pull + radius * hypot(x, height),
    # where x runs from the point nearest the origin. Distances are multiplied by |g1 - g2|.
    radius = _CAGRAD_RADIUS * _length(a, b, cosine) / 2
    pull, limit = (a * a - b * b) / 2, radius * _length(a, b, -cosine)
    if abs(pull) >= limit:
        first, second = _shares(-pull, pull)
    else:
        height = a * b * math.sqrt(1 - cosine * cosine)
        x = -pull * height / math.sqrt(limit * limit - pull * pull)
        first, second = _shares(b * (b - a * cosine) + x, a * (a - b * cosine) - x)
    length = _length(first * a, second * b, cosine)
    if length < _VANISHING * min(a, b):
        return 0.0, 0.0
    return 0.5 + radius * first / length, 0.5 + radius * second / length


def _length(a: float, b: float, cosine: float) -> float:
    """Return the length of the sum of two vectors."""
    return math.sqrt((a - b) ** 2 + 2 * a * b * (1 + cosine))


def _shares(first: float, second: float) -> tuple[float, float]:
    first, second = max(first, 0.0), max(second, 0.0)
    total = first + second
    return (first / total, second / total) if total else (0.5, 0.5)


#: Each takes the two lengths and the cosine between them, and returns the two weights.
PAIR_SOLVERS: dict[str, Callable[[float, float, float], tuple[float, float]]] = {
    "nash": _nash_pair,
    "mean": _mean_pair,
    "mgda": _mgda_pair,
    "pcgrad": _pcgrad_pair,
    "cagrad": _cagrad_pair,
    "upgrad": _upgrad_pair,
}
