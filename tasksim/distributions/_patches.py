"""Distributions whose density is constant on each of some polygons."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely

from tasksim._base import Array, Booleans, Floats, Integers
from tasksim.distributions import _geometry as geometry
from tasksim.distributions._geometry import Motion, OptimalPartition, Slivers
from tasksim.distributions._model import EQUAL, JointModel, choose
from tasksim.distributions._nearest import extend

#: Points are drawn by rejection when at least this share would be kept, else from triangles.
_LEAST_YIELD = 0.05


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
        cells, slivers = extend(geometry.unite(self.polygons, groups))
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
