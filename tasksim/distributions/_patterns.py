"""Patterns: uniform on the square [-1, 1]², with straight borders that continue beyond it."""

from __future__ import annotations

import numpy as np
import shapely

from tasksim._base import Array, Integers, check_integer, check_seed
from tasksim.distributions import _checks as check
from tasksim.distributions._distribution import Distribution, make
from tasksim.distributions._geometry import FAR, FRAME, Motion, polar
from tasksim.distributions._model import one_hot
from tasksim.distributions._patches import Pattern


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
    return make("finer_xor", "F-XOR", _finer_xor)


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


def _finer_xor() -> Pattern:
    return _checkerboard(4)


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
