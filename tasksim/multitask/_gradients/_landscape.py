"""The two-loss landscape of the Nash-MTL paper, and Adam's paths over it."""

from __future__ import annotations

import math

import numpy as np

from tasksim._base import Floats, InputError, check_choice, check_integer, check_number
from tasksim.multitask._gradients._aggregate import combine
from tasksim.multitask._gradients._solvers import PAIR_SOLVERS

# The starts, the steps and the rate are the paper's.
STARTS = ((-8.5, 7.5), (0.0, 0.0), (9.0, 9.0), (-7.5, -0.5), (9.0, -1.0))
STEPS = 35_000
_RATE = 1e-3
#: Keeps the ravine's logarithm finite; part of the landscape's definition.
_FLOOR = 5e-6
#: Paths that follow one loss's gradient and ignore the other: the single-task baselines.
ALONE = {"first": (1.0, 0.0), "second": (0.0, 1.0)}


def loss(task: int, x: float, y: float) -> tuple[float, float, float]:
    """Return loss 0 or 1 at a point, and its derivatives in x and y.

    Above y = 0 a loss is a logarithmic ravine, below it a bowl. On the line both gates are
    differentiated, or a path that starts there would never move.
    """
    side, scale = (-1.0, 1.0) if task else (1.0, 0.1)
    gate = math.tanh(y / 2)
    slope = (1 - gate * gate) / 2
    value = dx = dy = 0.0
    if y >= 0:
        bend = math.tanh(y)
        z = side * (bend - 3.5) - x / 2
        ravine = math.log(max(abs(z), _FLOOR)) + 6
        steepness = gate / z if abs(z) > _FLOOR else 0.0
        value, dx = gate * ravine, -steepness / 2
        dy = slope * ravine + steepness * side * (1 - bend * bend)
    if y <= 0:
        across, along = x - 7 * side, y + 8
        bowl = (across * across + 0.1 * along * along) / 10 - 20
        value -= gate * bowl
        dx -= gate * across / 5
        dy -= slope * bowl + gate * along / 50
    return scale * value, scale * dx, scale * dy


def descend(method: str, start: tuple[float, float], steps: int = STEPS) -> Floats:
    """Run Adam over the toy landscape of two losses, of which the second is ten times the first.

    Parameters
    ----------
    method : str
        How the two gradients are combined, as in :func:`aggregate`. "first" and "second" follow
        one loss alone.
    start : (float, float)
        The first point. The landscape's features lie within 10 of the origin.
    steps : int
        The number of steps, at a rate of 0.001.

    Returns
    -------
    ndarray of shape (points, 4)
        Every hundredth point and the last, as x, y and the two losses.

    References
    ----------
    .. [1] Navon et al., "Multi-task learning as a bargaining game", ICML 2022.

    Examples
    --------
    >>> path = descend("nash", (9, 9), steps=200)
    >>> bool((path[-1, 2:] < path[0, 2:]).all())
    True
    """
    solver = PAIR_SOLVERS.get(check_choice("method", method, [*PAIR_SOLVERS, *ALONE]))
    if np.shape(start) != (2,):
        raise InputError(f"start must be a point, such as (9, -1); got {start!r}.")
    steps = check_integer("steps", steps, 0)
    x, y = (check_number("Each coordinate of start", value) for value in start)
    mean_x = mean_y = square_x = square_y = 0.0
    path = []
    for step in range(steps + 1):
        (first, ax, ay), (second, bx, by) = loss(0, x, y), loss(1, x, y)
        if step % 100 == 0 or step == steps:
            path.append((x, y, first, second))
        a, b = math.hypot(ax, ay), math.hypot(bx, by)
        if solver is None:
            u, v = ALONE[method]
        elif a and b:
            cosine = (ax * bx + ay * by) / (a * b)
            u, v = solver(a, b, cosine if -1 < cosine < 1 else math.copysign(1, cosine))
        else:
            u, v = combine(np.array([[ax, ay], [bx, by]]), method, 0).weights.tolist()
        dx, dy = u * ax + v * bx, u * ay + v * by
        # Adam in plain floats, since arrays of two numbers would take most of the time.
        mean_x += 0.1 * (dx - mean_x)
        mean_y += 0.1 * (dy - mean_y)
        square_x += 0.001 * (dx * dx - square_x)
        square_y += 0.001 * (dy * dy - square_y)
        rate, seen = _RATE / (1 - 0.9 ** (step + 1)), 1 - 0.999 ** (step + 1)
        x -= rate * mean_x / (math.sqrt(square_x / seen) + 1e-8)
        y -= rate * mean_y / (math.sqrt(square_y / seen) + 1e-8)
    return np.array(path)


def pareto_front(points: int = 281) -> Floats:
    """Return points of the front as (x, y, loss 0, loss 1), from one optimum to the other."""
    from scipy.optimize import brentq

    def misalignment(y: float, x: float) -> float:
        (_, ax, ay), (_, bx, by) = loss(0, x, y), loss(1, x, y)
        return ax * by - ay * bx

    places = [(x, brentq(misalignment, -9, -8, args=(x,))) for x in np.linspace(-7, 7, points)]
    return np.array([(x, y, loss(0, x, y)[0], loss(1, x, y)[0]) for x, y in places])


def arrived(path: Floats, front: Floats) -> bool:
    """Return whether a path ends within 0.05 of the front."""
    return bool(np.linalg.norm(front[:, :2] - path[-1, :2], axis=1).min() < 0.05)
