"""Plane geometry shared by the distributions: motions, partitions and their numerical error."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np
import shapely
from scipy import sparse

from tasksim._base import Array, Floats, Integers

#: Cells reach this far from the origin. Arguments are bounded so that no mass lies beyond.
FAR = 1000.0
#: Shapes closer than this touch.
TOUCH = 1e-9
#: Shapes that touch along less than this meet at a point.
POINT = 1e-6
#: Unions round to this grid, which closes the cracks that floating point leaves along edges.
SNAP = 2.0**-38

#: Up to this many shapes are searched one by one, and more through a tree.
_FEW_SHAPES = 8
#: An overlay that changes a shape's area by this share has failed; rounding changes far less.
_LOST_AREA = 1e-10

FRAME = shapely.box(-FAR, -FAR, FAR, FAR)
SQUARE = shapely.box(-1, -1, 1, 1)


@dataclass(frozen=True)
class Motion:
    """A turn about the origin by ``angle`` degrees anticlockwise, then a shift."""

    angle: float = 0.0
    dx: float = 0.0
    dy: float = 0.0

    def __call__(self, points: Floats) -> Array:
        radians = math.radians(self.angle % 360)
        cos, sin = math.cos(radians), math.sin(radians)
        if self.angle % 90 == 0:
            cos, sin = round(cos), round(sin)
        x, y = points[:, 0], points[:, 1]
        return np.column_stack([cos * x - sin * y + self.dx, sin * x + cos * y + self.dy])

    def then(self, other: Motion) -> Motion:
        dx, dy = other(np.array([[self.dx, self.dy]]))[0].tolist()
        return Motion(self.angle + other.angle, dx, dy)

    def inverse(self) -> Motion:
        return Motion(0.0, -self.dx, -self.dy).then(Motion(-self.angle))

    def move(self, shapes: Array) -> Array:
        if self == Motion():
            return shapes
        return repaired(shapely.transform(shapes, self))


@dataclass(frozen=True, eq=False)
class Slivers:
    """Straight segments that stand in for curves, and the area between each and its curve.

    Each is stored very slightly askew, so that it enters the shapes on both of its sides.
    """

    segments: Array = field(default_factory=lambda: np.empty(0, dtype=object))
    areas: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def along(cls, ends: Floats, deviations: Floats) -> Slivers:
        """Make slivers from ends of shape (n, 2, 2) and each midpoint's distance to its curve."""
        curved = deviations > TOUCH
        ends, deviations = ends[curved], deviations[curved]
        step = ends[:, 1] - ends[:, 0]
        lengths = np.linalg.norm(step, axis=1)
        aside = step[:, ::-1] * [TOUCH, -TOUCH] / lengths[:, None].clip(TOUCH)
        crossing = ends + np.stack([aside, -aside], axis=1)
        return cls(np.asarray(shapely.linestrings(crossing)), lengths * deviations)

    def beside(self, shapes: Array) -> Integers:
        """Return the positions of the shapes and of the slivers in each pair that meets."""
        return shapely.STRtree(self.segments).query(shapes, predicate="intersects")

    def __add__(self, other: Slivers) -> Slivers:
        return Slivers(
            np.concatenate([self.segments, other.segments]),
            np.concatenate([self.areas, other.areas]),
        )

    def moved(self, motion: Motion) -> Slivers:
        return Slivers(shapely.transform(self.segments, motion), self.areas)


@dataclass(frozen=True, eq=False)
class OptimalPartition:
    """Cells that cover the plane, each with the position of its Bayes label among the classes."""

    cells: Array
    codes: Integers
    slivers: Slivers

    def moved(self, motion: Motion) -> OptimalPartition:
        return OptimalPartition(motion.move(self.cells), self.codes, self.slivers.moved(motion))

    def locate(self, points: Floats) -> Integers:
        """Return the cell of each point; the nearest for one in a crack or beyond the frame."""
        found = locate(self.cells, points)
        lost = np.flatnonzero(found < 0)
        if len(lost):
            tree = shapely.STRtree(self.cells)
            found[lost] = tree.nearest(shapely.points(points[lost]))
        return found


def locate(shapes: Array, points: Floats) -> Integers:
    """Return the first shape that holds each point, or -1."""
    # Shapes are shared between threads, and preparing one in place is not safe: so few shapes
    # are copied, and for many the tree holds the points.
    if len(shapes) <= _FEW_SHAPES:
        copies = shapely.from_wkb(shapely.to_wkb(shapes))
        shapely.prepare(copies)
        inside = shapely.intersects_xy(copies[:, None], points[:, 0], points[:, 1])
        return np.where(inside.any(axis=0), inside.argmax(axis=0), -1)
    tree = shapely.STRtree(np.asarray(shapely.points(points)))
    shape, point = tree.query(shapes, predicate="intersects")
    found = np.full(len(points), len(shapes))
    np.minimum.at(found, point, shape)
    return np.where(found < len(shapes), found, -1)


def touching(shapes: Array, others: Array) -> Integers:
    """Return the positions in ``shapes`` and in ``others`` of the pairs that touch."""
    return shapely.STRtree(others).query(shapes, predicate="dwithin", distance=TOUCH)


def overlay(cells: Array, shapes: Array) -> tuple[Integers, Integers, Array]:
    """Cut ``shapes`` by ``cells``, which cover them. Returns positions in both, and the pieces."""
    # The queried side is indexed: make it the intricate one.
    if shapely.get_num_coordinates(cells).max() < shapely.get_num_coordinates(shapes).max():
        j, i = shapely.STRtree(cells).query(shapes, predicate="intersects")
    else:
        i, j = shapely.STRtree(shapes).query(cells, predicate="intersects")
    pieces = shapely.intersection(cells[i], shapes[j])
    # Where edges all but coincide, GEOS can return a whole shape for nothing, or the reverse.
    # Rounding to a grid is safe from that, but slower and less exact.
    areas = shapely.area(shapes)
    excess = np.bincount(j, shapely.area(pieces), len(shapes)) - areas
    again = (np.abs(excess) > _LOST_AREA * np.maximum(areas, 1))[j]
    pieces[again] = shapely.intersection(cells[i[again]], shapes[j[again]], grid_size=SNAP)
    return i, j, pieces


def clip(shapes: Array, window: shapely.Geometry) -> Array:
    """Return the parts of ``shapes``, which cover ``window`` once, that lie in it."""
    i, _, pieces = overlay(shapes, np.array([window]))
    parts = np.full(len(shapes), shapely.Polygon())
    parts[i] = pieces
    return areal(parts)


def connect(shapes: Array, codes: Integers) -> Integers:
    """Number the groups of shapes of one code that are joined along edges, not only at points."""
    i, j = shapely.STRtree(shapes).query(shapes, predicate="dwithin", distance=TOUCH)
    boxes = shapely.bounds(shapes)
    common = np.minimum(boxes[i, 2:], boxes[j, 2:]) - np.maximum(boxes[i, :2], boxes[j, :2])
    candidates = (i < j) & (codes[i] == codes[j]) & (common.max(axis=1) > POINT / 2)
    i, j = i[candidates], j[candidates]
    used, position = np.unique(j, return_inverse=True)
    grown = shapely.buffer(shapes[used], TOUCH, join_style="bevel")[position]
    joined = shapely.length(shapely.intersection(shapely.boundary(shapes[i]), grown)) > POINT
    if not joined.any():
        return np.arange(len(shapes))
    links = sparse.coo_array((joined[joined], (i[joined], j[joined])), shape=(len(shapes),) * 2)
    return np.asarray(sparse.csgraph.connected_components(links, directed=False)[1])


def unite(shapes: Array, groups: Integers) -> Array:
    """Return the union of the shapes in each group, numbered from 0 with none left out."""
    order = np.argsort(groups, kind="stable")
    members = np.split(shapes[order], np.flatnonzero(np.diff(groups[order])) + 1)
    return areal(
        np.array([m[0] if len(m) == 1 else shapely.union_all(m, grid_size=SNAP) for m in members])
    )


def areal(shapes: Array) -> Array:
    """Return the shapes without the stray lines and points that overlays leave."""
    shapes = shapes.copy()
    kinds = [shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON]
    for i in np.flatnonzero(~np.isin(shapely.get_type_id(shapes), kinds)):
        parts = shapely.get_parts(shapely.get_parts(shapes[i]))
        shapes[i] = shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
    return shapes


def repaired(shapes: Array) -> Array:
    """Mend, in place, polygons that rounding has made cross themselves."""
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    return shapes


def edges(shapes: Array) -> tuple[Floats, Integers]:
    """Return the ends, of shape (n, 2, 2), of the edges of lines or polygons, and their owners.

    A polygon's inside is on the left of its edges.
    """
    parts, owners = shapely.get_parts(shapes, return_index=True)
    filled = shapely.get_dimensions(parts) == 2
    rings, part = shapely.get_rings(shapely.orient_polygons(parts[filled]), return_index=True)
    owners = np.concatenate([owners[filled][part], owners[~filled]])
    points, line = shapely.get_coordinates(np.append(rings, parts[~filled]), return_index=True)
    starts = np.flatnonzero(line[:-1] == line[1:])
    return np.stack([points[starts], points[starts + 1]], axis=1), owners[line[starts]]


def polar(radius: Floats | float, angle: Floats) -> Floats:
    """Return the points at these radii and angles, in radians."""
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
