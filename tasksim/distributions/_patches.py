"""Distributions whose density is constant on each of some polygons, and their partition."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely

from tasksim._base import Array, Booleans, Floats, Integers
from tasksim.distributions import _geometry as geometry
from tasksim.distributions._geometry import (
    FAR,
    FRAME,
    SNAP,
    TOUCH,
    Motion,
    OptimalPartition,
    Slivers,
)
from tasksim.distributions._model import EQUAL, JointModel, choose

#: Points are drawn by rejection when at least this share would be kept, else from triangles.
_LEAST_YIELD = 0.05
#: Sites stand along the support's rim at this share of its width: about a picture's resolution.
_SPACING = 1 / 256
#: On a long rim they stand further apart, which bounds the size of the Voronoi diagram.
_MOST_SITES = 6000


@dataclass(frozen=True, eq=False)
class Patches(JointModel):
    """Polygons that do not overlap; ``weights`` holds each class's density on each.

    ``reach`` holds the same polygons, grown to cover the plane. Without it, a point outside
    them all goes to the nearest cell. ``curves`` marks the edges that stand in for curves.
    """

    polygons: Array
    reach: Array | None = None
    curves: Slivers = field(default_factory=Slivers)

    @cached_property
    def sizes(self) -> Floats:
        return np.asarray(shapely.area(self.polygons))

    @cached_property
    def partition(self) -> OptimalPartition:
        groups = geometry.connect(self.polygons, self._codes)
        codes = self._codes[np.unique(groups, return_index=True)[1]]
        if self.reach is not None:
            return OptimalPartition(geometry.unite(self.reach, groups), codes, self.curves)
        cells, slivers = _grown_cells(geometry.unite(self.polygons, groups))
        return OptimalPartition(cells, codes, self.curves + slivers)

    @property
    def ambiguous(self) -> bool:
        return bool((self._leads.sum(axis=1) > 1).any())

    @cached_property
    def support(self) -> shapely.Geometry:
        return shapely.union_all(self.polygons, grid_size=geometry.SNAP)

    @property
    def extent(self) -> Array:
        return self.polygons

    @property
    def slivers(self) -> Slivers:
        return self.curves

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Floats, Integers]:
        low, high = shapely.total_bounds(self.polygons).reshape(2, 2)
        peak = self._densities.max()
        kept = 1 / (peak * np.prod(high - low))
        if kept < _LEAST_YIELD:
            return self._sample_triangles(n, rng)
        # Rejection leaves the points where they were when only the labelling changes.
        batches, count = [], 0
        while count < n:
            uniform = rng.random((min(int((n - count) / kept * 1.05) + 16, 200_000), 4))
            points = low + uniform[:, :2] * (high - low)
            patch = geometry.locate(self.polygons, points)
            keep = (patch >= 0) & (uniform[:, 2] * peak < self._densities[patch])
            batches.append((points[keep], choose(self.weights, patch[keep], uniform[keep, 3])))
            count += int(keep.sum())
        X, codes = zip(*batches, strict=True)
        return np.concatenate(X)[:n], np.concatenate(codes)[:n]

    def split(self, cells: Array) -> tuple[Integers, Integers, Floats]:
        filled = np.flatnonzero(self.sizes)
        cell, patch, shared = geometry.overlay(cells, self.polygons[filled])
        patch = filled[patch]
        return cell, self._codes[patch], shapely.area(shared) * self._densities[patch]

    def density_along(self, slivers: Slivers) -> Floats:
        patch, sliver = slivers.beside(self.polygons)
        density = np.zeros(len(slivers.areas))
        np.maximum.at(density, sliver, self._densities[patch])
        return density

    @cached_property
    def _leads(self) -> Booleans:
        return np.asarray(self.weights >= self.weights.max(axis=1, keepdims=True) * (1 - EQUAL))

    @cached_property
    def _codes(self) -> Integers:
        return np.asarray(self._leads.argmax(axis=1))

    @cached_property
    def _densities(self) -> Floats:
        densities = np.where(self.sizes > 0, self.weights.sum(axis=1), 0.0)
        return np.asarray(densities / (densities @ self.sizes))

    def _sample_triangles(self, n: int, rng: np.random.Generator) -> tuple[Floats, Integers]:
        meshes = shapely.constrained_delaunay_triangles(self.polygons)
        triangles, patch = shapely.get_parts(meshes, return_index=True)
        mass = shapely.area(triangles) * self._densities[patch]
        chosen = rng.choice(len(triangles), size=n, p=mass / mass.sum())
        corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[chosen, :3]
        X = np.einsum("nc,ncd->nd", rng.dirichlet(np.ones(3), size=n), corners)
        return X, choose(self.weights, patch[chosen], rng.random(n))


@dataclass(frozen=True, eq=False)
class Pattern(Patches):
    """A labelling of the whole plane by convex regions, with its mass on the square."""

    @classmethod
    def of(cls, classes: Array, weights: Floats, regions: Array) -> Pattern:
        return cls(classes, weights, _on_square(regions), regions)

    @cached_property
    def support(self) -> shapely.Geometry:
        return geometry.SQUARE

    def slid(self, motion: Motion) -> Pattern:
        """Return the pattern with its labelling moved and the square left where it is."""
        assert self.reach is not None
        regions = motion.move(self.reach)
        return replace(self, polygons=_on_square(regions), reach=regions)


def _on_square(regions: Array) -> Array:
    inside = geometry.clip(regions, geometry.SQUARE)
    inside[shapely.area(inside) < 1e-14] = shapely.Polygon()
    return inside


def _grown_cells(cells: Array) -> tuple[Array, Slivers]:
    """Grow the cells until every point is in the nearest; also return the new borders' error.

    The borders are those of the Voronoi diagram of sites along the rim of the support. They
    are exact where two cells meet on a straight rim or mirror each other.
    """
    if len(cells) == 1:
        return np.array([FRAME]), Slivers()
    width = float(np.ptp(shapely.total_bounds(cells).reshape(2, 2), axis=0).max())
    support = shapely.union_all(cells, grid_size=SNAP)
    sites, owners = _rim_sites(cells, support, width)
    grown = cells.copy()
    if (owners == owners[0]).all():
        outside = shapely.difference(FRAME, support, grid_size=SNAP)
        grown[owners[0]] = shapely.union(cells[owners[0]], outside, grid_size=SNAP)
        return geometry.areal(grown), Slivers()

    ridges, pairs = _ridges(sites, owners)
    lines = shapely.union_all([*ridges, FRAME.boundary], grid_size=SNAP)
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(lines)))
    # Ridges part the sites of different cells, so the sites in a face have one owner.
    face = geometry.locate(faces, sites)
    held, first = np.unique(face[face >= 0], return_index=True)
    beyond = geometry.areal(shapely.difference(faces[held], support, grid_size=SNAP))
    groups = np.concatenate([np.arange(len(cells)), owners[face >= 0][first]])
    grown = geometry.unite(np.concatenate([cells, beyond]), groups)
    return grown, _border_slivers(cells, support, width, ridges, sites[pairs], owners[pairs])


def _rim_sites(cells: Array, support: shapely.Geometry, width: float) -> tuple[Floats, Integers]:
    """Return points along the support's rim, and the cell that each belongs to."""
    rim = np.asarray(shapely.linestrings(geometry.edges(np.array([support]))[0]))
    corners = np.unique(shapely.get_coordinates(cells), axis=0)
    ends = _cut(rim, np.asarray(shapely.points(corners)))
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    ends, lengths = ends[lengths > 100 * TOUCH], lengths[lengths > 100 * TOUCH]
    owners = shapely.STRtree(cells).nearest(shapely.points(ends.mean(axis=1)))

    spacing = max(width * _SPACING, lengths.sum() / _MOST_SITES)
    steps = np.ceil(lengths / spacing - 1e-6).astype(int).clip(1)
    edge = np.repeat(np.arange(len(ends)), steps + 1)
    step = np.arange(len(edge)) - np.repeat(np.cumsum(steps + 1) - steps - 1, steps + 1)
    along = step / steps[edge]

    # A corner that two cells share belongs to neither: each steps back from it equally.
    _, corner = geometry.touching(cells, np.asarray(shapely.points(ends.reshape(-1, 2))))
    shared = (np.bincount(corner, minlength=2 * len(ends)) > 1).reshape(-1, 2)
    back = np.minimum(spacing / 32 / lengths, 0.25)[:, None] * shared
    along = along.clip(back[edge, 0], 1 - back[edge, 1])
    sites = ends[edge, 0] + along[:, None] * (ends[edge, 1] - ends[edge, 0])
    distinct = np.unique(sites.round(9), axis=0, return_index=True)[1]
    return sites[distinct], owners[edge[distinct]]


def _cut(segments: Array, points: Array) -> Floats:
    """Return the ends of the pieces that the points lying on the segments cut them into."""
    segment, point = geometry.touching(segments, points)
    ends = shapely.get_coordinates(segments).reshape(-1, 2, 2)
    stops = np.concatenate([shapely.get_coordinates(points[point]), ends[:, 0], ends[:, 1]])
    segment = np.concatenate([segment, np.tile(np.arange(len(ends)), 2)])
    order = np.lexsort((np.linalg.norm(stops - ends[segment, 0], axis=1), segment))
    starts = np.flatnonzero(np.diff(segment[order]) == 0)
    return np.stack([stops[order[starts]], stops[order[starts + 1]]], axis=1)


def _ridges(sites: Floats, owners: Integers) -> tuple[Array, Integers]:
    """Return the Voronoi edges between sites of different owners, and those pairs of sites."""
    from scipy.spatial import Voronoi

    centre = sites.mean(axis=0)
    diagram = Voronoi(sites - centre)
    parted = owners[diagram.ridge_points[:, 0]] != owners[diagram.ridge_points[:, 1]]
    pairs = diagram.ridge_points[parted]
    corners = np.sort(np.array(diagram.ridge_vertices)[parted], axis=1)
    ends = diagram.vertices[corners] + centre

    # Corners at or near infinity are brought in along the ridge, to just past the frame.
    middle, across = sites[pairs].mean(axis=1), sites[pairs[:, 1]] - sites[pairs[:, 0]]
    direction = across[:, ::-1] * [1, -1] / np.linalg.norm(across, axis=1, keepdims=True)
    position = np.einsum("ned,nd->ne", ends - middle[:, None], direction)
    outwards = np.copysign(np.inf, np.einsum("nd,nd->n", middle - centre, direction))
    position[:, 0] = np.where(corners[:, 0] < 0, outwards, position[:, 0])
    limited = middle[:, None] + position.clip(-2 * FAR, 2 * FAR)[..., None] * direction[:, None]
    ends = np.where((np.abs(position) > 2 * FAR)[..., None], limited, ends)
    real = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) > 0
    return np.asarray(shapely.linestrings(ends[real])), pairs[real]


def _border_slivers(
    cells: Array,
    support: shapely.Geometry,
    width: float,
    ridges: Array,
    sites: Floats,
    owners: Integers,
) -> Slivers:
    """Measure how far the ridges outside the support are from being equally near both cells."""
    x, y = shapely.get_coordinates(shapely.centroid(shapely.envelope(support)))[0]
    reach = max(2 * width, 4.0)
    near = shapely.clip_by_rect(ridges, x - reach, y - reach, x + reach, y + reach)
    ends, ridge = geometry.edges(shapely.segmentize(near, reach / 100))
    outside = geometry.locate(np.array([support]), ends.mean(axis=1)) < 0
    ends, ridge = ends[outside], ridge[outside]
    probes = np.stack([ends[:, 0], ends.mean(axis=1), ends[:, 1]])
    distances = shapely.distance(
        np.asarray(shapely.points(probes))[..., None], cells[owners[ridge]]
    )
    gap = np.abs(distances[..., 0] - distances[..., 1]).max(axis=0, initial=0)
    apart = np.linalg.norm(sites[ridge, 0] - sites[ridge, 1], axis=1)
    slope = apart / np.linalg.norm(probes[1] - sites[ridge, 0], axis=1)
    return Slivers.along(ends, np.where(gap > TOUCH, np.minimum(gap / slope, apart), 0.0))
