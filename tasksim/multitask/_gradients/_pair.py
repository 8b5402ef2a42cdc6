"""Every aggregation method in closed form, for two non-zero gradients.

Each function takes the two lengths and the cosine between them, and returns the two weights.
They use plain floats, which makes a step some ten times cheaper than the general solvers.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from tasksim.multitask._gradients._solvers import CAGRAD_RADIUS, VANISHING

Weights = tuple[float, float]


def opposed(cosine: float) -> bool:
    """Return whether the midpoint of the two unit gradients vanishes."""
    return (1 + cosine) / 2 < VANISHING**2


def _nash(a: float, b: float, cosine: float) -> Weights:
    if opposed(cosine):
        return 0.0, 0.0
    scale = 1 / math.sqrt(1 + cosine)
    return scale / a, scale / b


def _mean(a: float, b: float, cosine: float) -> Weights:
    return 0.5, 0.5


def _mgda(a: float, b: float, cosine: float) -> Weights:
    return _shares(b * (b - a * cosine), a * (a - b * cosine))


def _pcgrad(a: float, b: float, cosine: float) -> Weights:
    conflict = max(-cosine, 0.0)
    return 1 + conflict * b / a, 1 + conflict * a / b


def _upgrad(a: float, b: float, cosine: float) -> Weights:
    first, second = _pcgrad(a, b, cosine)
    return first / 2, second / 2


def _cagrad(a: float, b: float, cosine: float) -> Weights:
    # On the line through both gradients, the objective is x * pull + radius * hypot(x, height),
    # where x runs from the point nearest the origin. Distances are multiplied by |g1 - g2|.
    radius = CAGRAD_RADIUS * _length(a, b, cosine) / 2
    pull, limit = (a * a - b * b) / 2, radius * _length(a, b, -cosine)
    if abs(pull) >= limit:
        first, second = _shares(-pull, pull)
    else:
        height = a * b * math.sqrt(1 - cosine * cosine)
        x = -pull * height / math.sqrt(limit * limit - pull * pull)
        first, second = _shares(b * (b - a * cosine) + x, a * (a - b * cosine) - x)
    length = _length(first * a, second * b, cosine)
    if length < VANISHING * min(a, b):
        return 0.0, 0.0
    return 0.5 + radius * first / length, 0.5 + radius * second / length


def _length(a: float, b: float, cosine: float) -> float:
    """Return the length of the sum of two vectors."""
    return math.sqrt((a - b) ** 2 + 2 * a * b * (1 + cosine))


def _shares(first: float, second: float) -> Weights:
    first, second = max(first, 0.0), max(second, 0.0)
    total = first + second
    return (first / total, second / total) if total else (0.5, 0.5)


PAIR_SOLVERS: dict[str, Callable[[float, float, float], Weights]] = {
    "nash": _nash,
    "mean": _mean,
    "mgda": _mgda,
    "pcgrad": _pcgrad,
    "cagrad": _cagrad,
    "upgrad": _upgrad,
}
