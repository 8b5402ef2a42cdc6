"""Distributions of the user's own design: labelled polygons, and painted grids."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from tasksim._base import Array, InputError
from tasksim.distributions import _checks as check
from tasksim.distributions._checks import Label
from tasksim.distributions._distribution import Distribution, make
from tasksim.distributions._geometry import POINT, TOUCH
from tasksim.distributions._model import one_hot
from tasksim.distributions._patches import Patches

# These limits bound the work that a saved distribution can ask for.
_MOST_POLYGONS = 10_000
_MOST_CORNERS = 10_000
_MOST_SQUARES = 64


def polygons(
    shapes: Iterable[Any], labels: ArrayLike, *, densities: ArrayLike | None = None
) -> Distribution:
    """Return labelled polygons, each with a constant density.

    Polygons of one label that share an edge form one cell; those that meet at a point do not.
    A point outside them all belongs to the nearest cell.

    Parameters
    ----------
    shapes : list of polygons
        Each is a list of (x, y) corners, a list of such rings (the outside, then holes), or a
        Shapely polygon. They may touch but not overlap. Coordinates run from -100 to 100.
    labels : array
        A whole number or text for each polygon.
    densities : array, optional
        Each polygon's positive mass per unit of area, on any scale. Equal by default.

    Returns
    -------
    Distribution
        All of its mass lies in the polygons.

    Examples
    --------
    >>> lower, upper = [(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]
    >>> polygons([lower, upper], ["a", "b"], densities=[3, 1]).priors.tolist()
    [0.75, 0.25]
    """
    given = check.items("shapes", shapes, 1, _MOST_POLYGONS)
    checked = tuple(_corners(f"shapes[{i}]", shape) for i, shape in enumerate(given))
    n = len(checked)
    _check_layout(_geometries(checked))
    return make(
        "polygons",
        "Polygons",
        _polygons,
        shapes=checked,
        labels=check.labels("labels", labels, n, n),
        densities=None if densities is None else check.positives("densities", densities, n),
    )


def painted(rows: Sequence[str]) -> Distribution:
    """Return a grid of up to 64 × 64 painted squares over [-1, 1]², all of one density.

    Parameters
    ----------
    rows : list of str
        From the top down. A digit is a class; a full stop is an unpainted square, which has no
        mass and belongs to the nearest cell.

    Returns
    -------
    Distribution
        Uniform on the painted squares.

    Examples
    --------
    >>> painted(["01.", "001"]).n_cells
    3
    """
    given = check.items("rows", rows, 1, _MOST_SQUARES)
    for row in given:
        if not isinstance(row, str) or not re.fullmatch(rf"[0-9.]{{1,{_MOST_SQUARES}}}", row):
            raise InputError(
                f"Each row must be text of 1 to {_MOST_SQUARES} digits and full stops, such as "
                f"'00.1'; got {reprlib.repr(row)}."
            )
        if len(row) != len(given[0]):
            raise InputError(f"Rows must be equally long; got {given[0]!r} and {row!r}.")
    if not "".join(given).strip("."):
        raise InputError("Nothing is painted. Give at least one square a class.")
    return make("painted", "Drawing", _painted, rows=tuple(map(str, given)))


def _corners(name: str, shape: Any) -> tuple[Any, ...]:
    """Return a polygon as its corners, or as rings of corners if it has holes."""
    if isinstance(shape, shapely.Polygon) and not shape.is_empty:
        shape = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shape)]
    entries = check.items(name, shape, 1, _MOST_CORNERS)
    first = check.items(f"A corner of {name}", entries[0], 1, _MOST_CORNERS)
    rings = tuple(
        tuple(
            check.point(f"A corner of {name}", corner)
            for corner in check.items(name, ring, 3, _MOST_CORNERS)
        )
        for ring in (entries if isinstance(first[0], Iterable) else [entries])
    )
    return rings if len(rings) > 1 else rings[0]


def _geometries(shapes: Sequence[Any]) -> Array:
    nested = [shape if isinstance(shape[0][0], tuple) else (shape,) for shape in shapes]
    return np.array([shapely.Polygon(rings[0], rings[1:]) for rings in nested])


def _check_layout(shapes: Array) -> None:
    for i in np.flatnonzero(~shapely.is_valid(shapes)):
        raise InputError(
            f"shapes[{i}] is not a simple polygon ({shapely.is_valid_reason(shapes[i])}). "
            "List its corners in order around it."
        )
    for i in np.flatnonzero(shapely.area(shapes) < POINT * shapely.length(shapes)):
        raise InputError(f"shapes[{i}] is too thin to measure. Widen it or leave it out.")
    if np.ptp(shapely.total_bounds(shapes).reshape(2, 2), axis=0).max() < 0.01:
        raise InputError("Together the shapes must be at least 0.01 across. Scale them up.")
    insides = shapely.buffer(shapes, -TOUCH, join_style="mitre")
    tree = shapely.STRtree(insides)
    for first, inside in enumerate(insides):
        for second in tree.query(inside, predicate="intersects"):
            if second != first:
                raise InputError(
                    f"shapes[{first}] and shapes[{second}] overlap. Cut what they share out of one."
                )


def _polygons(
    shapes: Sequence[Any], labels: Sequence[Label], densities: Sequence[float] | None
) -> Patches:
    weights = 1.0 if densities is None else np.array(densities)
    return Patches(*one_hot(np.array(labels), weights), _geometries(shapes))


def _painted(rows: Sequence[str]) -> Patches:
    x, y = np.linspace(-1, 1, len(rows[0]) + 1), np.linspace(1, -1, len(rows) + 1)
    runs, labels = [], []
    for i, row in enumerate(rows):
        start = 0
        for paint, squares in groupby(row):
            end = start + len(list(squares))
            if paint != ".":
                runs.append(shapely.box(x[start], y[i + 1], x[end], y[i]))
                labels.append(int(paint))
            start = end
    return Patches(*one_hot(np.array(labels)), np.array(runs))
