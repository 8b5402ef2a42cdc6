"""Regions of the unit square as lists of points, from geometry or from a grid of numbers."""

from __future__ import annotations

from typing import Any

import contourpy
import numpy as np
import shapely

from tasksim._base import Booleans, Floats, Integers

#: Detail finer than this share of a panel's side cannot be seen.
_INVISIBLE = 0.0007
_HATCH_LINES = 44


def grid_points(side: int) -> Floats:
    """Return the centres of a side × side grid's boxes, row by row from the bottom."""
    centres = (np.arange(side) + 0.5) / side
    return np.column_stack([np.tile(centres, side), np.repeat(centres, side)])


def lines(geometries: Any, tolerance: float = _INVISIBLE) -> list[Floats]:
    """Return the points of every line, and of every polygon's rings, in some geometries."""
    parts = shapely.get_parts(shapely.get_parts(geometries))
    curves = np.concatenate([shapely.get_rings(parts), parts[shapely.get_dimensions(parts) == 1]])
    points, owners = shapely.get_coordinates(shapely.simplify(curves, tolerance), return_index=True)
    return np.split(points, np.flatnonzero(np.diff(owners)) + 1)


def hatching(regions: Any) -> list[Floats]:
    """Return diagonal strokes that fill these polygons."""
    starts = np.linspace(-1, 1, _HATCH_LINES, endpoint=False) + 0.5 / _HATCH_LINES
    strokes = shapely.multilinestrings([[(x, 0), (x + 1, 1)] for x in starts])
    return lines(shapely.intersection(shapely.make_valid(regions), strokes))


def trace_region(inside: Booleans) -> list[Floats]:
    """Return the rings around the true boxes of a square grid."""
    side = len(inside)
    centres = (np.arange(-1, side + 1) + 0.5) / side
    contours = contourpy.contour_generator(centres, centres, np.pad(inside, 1).astype(float))
    rings = [shapely.LineString(np.asarray(ring)) for ring in contours.lines(0.5)]
    return lines(rings, 0.45 / side) if rings else []


def trace_borders(numbers: Integers) -> list[Floats]:
    """Return the lines along which neighbouring boxes of a square grid differ."""
    upright = _runs((numbers[:, 1:] != numbers[:, :-1]).T)
    level = _runs(numbers[1:] != numbers[:-1])[:, :, ::-1]
    segments = np.concatenate([upright, level]) / len(numbers)
    if not len(segments):
        return []
    # Joining the steps of a slanting border lets them be straightened.
    return lines(shapely.line_merge(shapely.multilinestrings(segments)), 1.2 / len(numbers))


def _runs(edges: Booleans) -> Integers:
    """Return each row's unbroken runs as ((row + 1, start), (row + 1, stop))."""
    steps = np.diff(np.pad(edges, ((0, 0), (1, 1))).astype(np.int8), axis=1)
    ends = np.stack([np.argwhere(steps == 1), np.argwhere(steps == -1)], axis=1)
    return np.asarray(ends + np.array([1, 0]))
