"""Rings, spirals and moons: uniform on curved shapes, which fine polygons stand in for."""

from __future__ import annotations

import math

import numpy as np
import shapely

from tasksim._base import Floats, check_integer
from tasksim.distributions import _checks as check
from tasksim.distributions._distribution import Distribution, make
from tasksim.distributions._geometry import FAR, FRAME, Slivers, polar
from tasksim.distributions._model import one_hot
from tasksim.distributions._patches import Patches

#: Chords in a full turn. It has many divisors, so the polygons keep the curves' symmetries.
_CHORDS = 480


def rings(n: int = 3, *, classes: int = 2) -> Distribution:
    """Return concentric rings of equal width.

    Parameters
    ----------
    n : int
        How many rings, from 1 to 20.
    classes : int
        How many classes, from 1 to 20. The rings take them in turn from the centre.

    Returns
    -------
    Distribution
        Uniform on the unit disc.

    Examples
    --------
    >>> rings(2).priors.round(2).tolist()
    [0.25, 0.75]
    """
    n, classes = check_integer("n", n, 1, 20), check_integer("classes", classes, 1, 20)
    return make("rings", "Rings", _rings, n=n, classes=classes)


def spirals(turns: float = 1, *, classes: int = 2) -> Distribution:
    """Return a spiral arm for each class.

    Parameters
    ----------
    turns : float
        How many times each arm winds from the centre to the rim, from 0 to 4.
    classes : int
        How many arms, from 2 to 6.

    Returns
    -------
    Distribution
        Uniform on the unit disc.

    Examples
    --------
    >>> spirals(0.5, classes=3).n_cells
    3
    """
    turns, classes = check.number("turns", turns, 0, 4), check_integer("classes", classes, 2, 6)
    return make("spirals", "Spirals", _spirals, turns=turns, classes=classes)


def moons(width: float = 0.2) -> Distribution:
    """Return two interleaved half rings of radius 0.6.

    Parameters
    ----------
    width : float
        Their thickness, from 0.05 to 0.28.

    Returns
    -------
    Distribution
        Uniform on the half rings, each of which is a class.

    Examples
    --------
    >>> moons().priors.round(2).tolist()
    [0.5, 0.5]
    """
    return make("moons", "Moons", _moons, width=check.number("width", width, 0.05, 0.28))


def _chords(*curves: Floats) -> Slivers:
    """Return the slivers of curves whose even points are corners and odd points lie between."""
    ends = np.concatenate([np.stack([curve[:-2:2], curve[2::2]], axis=1) for curve in curves])
    (dx, dy), between = (ends[:, 1] - ends[:, 0]).T, np.concatenate([c[1::2] for c in curves])
    x, y = (between - ends[:, 0]).T
    return Slivers.along(ends, np.abs(dx * y - dy * x) / np.hypot(dx, dy))


def _rings(n: int, classes: int) -> Patches:
    angles = np.arange(2 * _CHORDS + 1) % (2 * _CHORDS) * np.pi / _CHORDS
    circles = [polar((i + 1) / n, angles) for i in range(n)]
    holes = [[], *([circle[::2]] for circle in circles)]
    polygons = np.array([shapely.Polygon(circles[i][::2], holes[i]) for i in range(n)])
    reach = np.array([*polygons[:-1], shapely.Polygon(FRAME.exterior, holes[n - 1])])
    return Patches(*one_hot(np.arange(n) % classes), polygons, reach, _chords(*circles))


def _spirals(turns: float, classes: int) -> Patches:
    radii = np.linspace(0, 1, 2 * math.ceil(_CHORDS * max(turns, 0.25)) + 1)
    borders = [polar(radii, 2 * np.pi * (turns * radii + k / classes)) for k in range(classes)]
    along = np.linspace(0, 1, 2 * _CHORDS // classes + 1)
    rims = [polar(1.0, 2 * np.pi * (turns + (k + along) / classes)) for k in range(classes)]
    polygons, reach = [], []
    for k, rim in enumerate(rims):
        outwards, inwards = borders[k][::2], borders[(k + 1) % classes][::-2]
        polygons.append(shapely.Polygon(np.concatenate([outwards, rim[2:-2:2], inwards])))
        far = FAR * np.concatenate([outwards[-1:], rim[16:-16:16], inwards[:1]])
        reach.append(shapely.Polygon(np.concatenate([outwards, far, inwards])))
    slivers = _chords(*borders, *rims)
    return Patches(*one_hot(np.arange(classes)), np.array(polygons), np.array(reach), slivers)


def _moons(width: float) -> Patches:
    angles = np.linspace(0, np.pi, _CHORDS + 1)
    outer, inner = (polar(0.6 + side * width / 2, angles) - [0.3, 0.15] for side in (1, -1))
    upper = np.concatenate([outer[::2], inner[::-2]])
    polygons = np.array([shapely.Polygon(upper), shapely.Polygon(-upper)])
    return Patches(*one_hot(np.arange(2)), polygons, None, _chords(outer, inner, -outer, -inner))
