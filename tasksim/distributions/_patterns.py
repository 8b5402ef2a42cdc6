"""Built-in distributions that are uniform on the square, on the disc or on two half rings.

A pattern's straight borders continue beyond the square. Fine polygons stand in for curves.
"""

from __future__ import annotations

import math
from functools import partial

import numpy as np
import shapely

from tasksim._base import Array, Floats, Integers, check_integer, check_seed
from tasksim.distributions import _checks as check
from tasksim.distributions._distribution import Distribution, make
from tasksim.distributions._geometry import FAR, FRAME, Motion, Slivers, polar
from tasksim.distributions._model import one_hot
from tasksim.distributions._patches import Patches, Pattern

#: Chords in a full turn. It has many divisors, so the polygons keep the curves' symmetries.
_CHORDS = 480


def xor() -> Distribution:
    """Return XOR: class 0 where x and y have the same sign, and class 1 elsewhere.

    Returns
    -------
    Distribution
        Uniform on the square [-1, 1]². It has four cells.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 4.2.

    Examples
    --------
    >>> xor().bayes_label([[0.5, 0.5], [-0.5, 0.5]]).tolist()
    [0, 1]
    """
    return make("xor", "XOR", _checkerboard)


def quads() -> Distribution:
    """Return Quads: a class for each quadrant, anticlockwise from the top right.

    Returns
    -------
    Distribution
        Uniform on the square [-1, 1]². It has XOR's four cells.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 4.2.

    Examples
    --------
    >>> quads().bayes_label([[0.5, 0.5], [-0.5, 0.5]]).tolist()
    [0, 1]
    """
    return make("quads", "Quads", _quads)


def rotated_xor(angle: float = 45) -> Distribution:
    """Return R-XOR: XOR with its labelling turned.

    Parameters
    ----------
    angle : float
        Degrees anticlockwise.

    Returns
    -------
    Distribution
        Uniform on the square [-1, 1]². The square does not turn.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 4.2.

    Examples
    --------
    >>> rotated_xor().bayes_label([[0, 0.5], [0.5, 0]]).tolist()
    [0, 1]
    """
    angle = check.number("angle", angle, -3600, 3600)
    title = "R-XOR" if angle == 45 else f"R-XOR {angle:g}°"
    return make("rotated_xor", title, _rotated_xor, angle=angle)


def finer_xor() -> Distribution:
    """Return F-XOR: XOR within each quadrant, which is the 4 × 4 checkerboard.

    Returns
    -------
    Distribution
        Uniform on the square [-1, 1]².

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 4.2.

    Examples
    --------
    >>> finer_xor().n_cells
    16
    """
    return make("finer_xor", "F-XOR", partial(_checkerboard, 4))


def checkerboard(k: int = 3) -> Distribution:
    """Return a checkerboard of two classes.

    Parameters
    ----------
    k : int
        Squares along each side, from 1 to 100.

    Returns
    -------
    Distribution
        Uniform on the square [-1, 1]².

    Examples
    --------
    >>> checkerboard(5).n_cells
    25
    """
    k = check_integer("k", k, 1, 100)
    return make("checkerboard", f"Checkerboard {k} × {k}", _checkerboard, k=k)


def stripes(n: int = 4, *, classes: int = 2) -> Distribution:
    """Return upright stripes of equal width.

    Parameters
    ----------
    n : int
        How many stripes, from 1 to 100.
    classes : int
        How many classes, from 1 to 100. The stripes take them in turn from the left.

    Returns
    -------
    Distribution
        Uniform on the square [-1, 1]².

    Examples
    --------
    >>> stripes(4, classes=3).priors.round(2).tolist()
    [0.5, 0.25, 0.25]
    """
    n, classes = check_integer("n", n, 1, 100), check_integer("classes", classes, 1, 100)
    return make("stripes", "Stripes", _stripes, n=n, classes=classes)


def wedges(n: int = 6, *, classes: int = 2) -> Distribution:
    """Return wedges of equal angle that meet at the origin.

    Parameters
    ----------
    n : int
        How many wedges, from 1 to 100.
    classes : int
        How many classes, from 1 to 100. The wedges take them in turn, anticlockwise from the
        positive x axis.

    Returns
    -------
    Distribution
        Uniform on the square [-1, 1]².

    Examples
    --------
    >>> wedges(6, classes=3).n_cells
    6
    """
    n, classes = check_integer("n", n, 1, 100), check_integer("classes", classes, 1, 100)
    return make("wedges", "Wedges", _wedges, n=n, classes=classes)


def voronoi(n: int = 12, *, classes: int = 3, seed: int = 0) -> Distribution:
    """Return the Voronoi regions of random points.

    Parameters
    ----------
    n : int
        How many points, from 1 to 10,000.
    classes : int
        How many classes. The points take them in turn.
    seed : int
        Seeds the points.

    Returns
    -------
    Distribution
        Uniform on the square [-1, 1]². Neighbours of one class merge, so there may be fewer
        than ``n`` cells.

    Examples
    --------
    >>> voronoi(5, classes=5).n_cells
    5
    """
    n = check_integer("n", n, 1, 10_000)
    classes = check_integer("classes", classes, 1, check.MOST_CLASSES)
    return make("voronoi", "Voronoi", _voronoi, n=n, classes=classes, seed=check_seed(seed))


def _pattern(regions: Array, labels: Integers) -> Pattern:
    return Pattern.of(*one_hot(labels), regions)


def _boxes(rows: int, columns: int) -> Array:
    """Return a grid over the square in reading order, its outer boxes stretched to the frame."""
    x, y = np.linspace(-1, 1, columns + 1), np.linspace(1, -1, rows + 1)[:, None]
    x[[0, -1]] *= FAR
    y[[0, -1]] *= FAR
    return np.asarray(shapely.box(x[:-1], y[1:], x[1:], y[:-1])).ravel()


def _checkerboard(k: int = 2) -> Pattern:
    row, column = np.divmod(np.arange(k * k), k)
    return _pattern(_boxes(k, k), (k - 1 - row + column) % 2)


def _quads() -> Pattern:
    return _pattern(_boxes(2, 2), np.array([1, 0, 2, 3]))


def _rotated_xor(angle: float) -> Pattern:
    return _checkerboard().slid(Motion(angle))


def _stripes(n: int, classes: int) -> Pattern:
    return _pattern(_boxes(1, n), np.arange(n) % classes)


def _wedges(n: int, classes: int) -> Pattern:
    if n == 1:
        return _checkerboard(1)
    rim = polar(FAR, np.arange(8 * n) * np.pi / (4 * n))
    arcs = rim[(8 * np.arange(n)[:, None] + np.arange(9)) % len(rim)]
    regions = shapely.polygons(np.concatenate([np.zeros((n, 1, 2)), arcs], axis=1))
    return _pattern(np.asarray(regions), np.arange(n) % classes)


def _voronoi(n: int, classes: int, seed: int) -> Pattern:
    if n == 1:
        return _checkerboard(1)
    sites = shapely.multipoints(np.random.default_rng(seed).uniform(-1, 1, (n, 2)))
    regions = shapely.voronoi_polygons(sites, extend_to=FRAME, ordered=True)
    return _pattern(shapely.get_parts(regions), np.arange(n) % classes)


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
