"""Gaussian mixtures: their samples, their optimal partition, and their mass on any polygon.

Each pair of classes is parted by the zero contour of the log ratio of their densities, which is
smooth, and a class's cells are what it wins from every other. A grid cannot tell whether regions
join at a saddle of that ratio, so saddles are found by Newton's method and settled by value.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import contourpy
import numpy as np
import shapely

from tasksim._base import Array, Floats, Integers
from tasksim.distributions import _geometry as geometry
from tasksim.distributions._geometry import FAR, FRAME, SNAP, OptimalPartition, Slivers
from tasksim.distributions._model import EQUAL, JointModel, choose

#: Contours are traced at least over [-_WINDOW, _WINDOW]², which holds the usual pictures.
_WINDOW = 4.0
#: They are also traced this many deviations around every mean; 1e-9 of the mass lies past that.
_TAIL = 6.0
#: The grid's step on the square: 160 lines across it.
_STEP = 0.0125
#: The grid's most lines each way, which bounds the time and memory.
_MOST_LINES = 640
#: Regions meet at a point when the log ratio at their saddle is within this of zero.
_LEVEL = 1e-9
#: Gaussians with this standard deviation give a ratio that is smooth at the grid's scale.
_SMOOTH = 0.15


@dataclass(frozen=True, eq=False)
class Mixture(JointModel):
    """Distinct Gaussians; ``weights`` holds the weight of each in each class."""

    gaussians: Gaussians

    @property
    def sizes(self) -> Floats:
        return np.ones(len(self.weights))

    @cached_property
    def partition(self) -> OptimalPartition:
        return _trace_partition(self.gaussians, self.joint)

    @property
    def ambiguous(self) -> bool:
        pairs = combinations(self.joint.T, 2)
        return any(not _advantage(first, second).any() for first, second in pairs)

    @property
    def support(self) -> None:
        return None

    @property
    def extent(self) -> Array:
        reach = 3 * self.gaussians.spreads.max(axis=1)
        return np.asarray(shapely.buffer(shapely.points(self.gaussians.means), reach))

    @property
    def slivers(self) -> Slivers:
        return self.partition.slivers

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Floats, Integers]:
        part = rng.choice(len(self.joint), size=n, p=self.joint.sum(axis=1))
        roots = np.linalg.cholesky(self.gaussians.covariances)[part]
        X = self.gaussians.means[part] + np.einsum("nij,nj->ni", roots, rng.normal(size=(n, 2)))
        return X, choose(self.joint, part, rng.random(n))

    def split(self, cells: Array) -> tuple[Integers, Integers, Floats]:
        cell, own, shared = geometry.overlay(cells, self.partition.cells)
        ends, fragment = geometry.edges(geometry.areal(shared))
        mass = np.zeros(len(ends))
        whiteners = np.linalg.inv(np.linalg.cholesky(self.gaussians.covariances))
        for weight, mean, whitener in zip(
            self.joint.sum(axis=1), self.gaussians.means, whiteners, strict=True
        ):
            mass += weight * _triangle_mass((ends - mean) @ whitener.T)
        masses = np.bincount(fragment, mass, len(shared)).astype(float)
        return cell, self.partition.codes[own], masses

    def density_along(self, slivers: Slivers) -> Floats:
        x, y = shapely.get_coordinates(slivers.segments).reshape(-1, 2, 2).mean(axis=1).T
        return np.exp(self.gaussians.log_density(self.joint.sum(axis=1), x, y))


def _triangle_mass(ends: Floats) -> Floats:
    """Return the standard normal mass of the triangle that each edge makes with the origin.

    It is negative for a clockwise edge, so the sum around a polygon is the polygon's mass.
    """
    from scipy.special import owens_t

    step = ends[:, 1] - ends[:, 0]
    direction = step / np.linalg.norm(step, axis=1, keepdims=True).clip(1e-100)
    nearer = np.where((np.abs(ends[:, 0]) < np.abs(ends[:, 1])).all(axis=1), 0, 1)
    x, y = ends[np.arange(len(ends)), nearer].T
    offset = x * direction[:, 1] - y * direction[:, 0]
    height = np.abs(offset).clip(1e-100)[:, None]
    slopes = np.einsum("ned,nd->ne", ends, direction) / height
    swept = np.arctan(slopes) / (2 * np.pi) - owens_t(height, slopes)
    return np.asarray(np.sign(offset) * (swept[:, 1] - swept[:, 0]))


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Normal densities in the plane."""

    means: Floats
    covariances: Floats

    @cached_property
    def spreads(self) -> Floats:
        """Each one's least and greatest standard deviation."""
        return np.asarray(np.sqrt(np.linalg.eigvalsh(self.covariances)))

    @cached_property
    def precisions(self) -> Floats:
        return np.linalg.inv(self.covariances)

    def log_density(self, weights: Floats, x: Floats, y: Floats) -> Floats:
        """Return the log of the sum of the densities of positive weight; x and y broadcast."""
        terms = self._terms(weights, x, y)
        top = terms.max(axis=0)
        terms -= top
        return np.asarray(top + np.log(np.exp(terms.clip(-40, out=terms), out=terms).sum(axis=0)))

    def log_ratio(self, weights: Floats, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the log of the positive terms over the negative, its gradient and its Hessian."""
        above, below = self._expand(weights, points), self._expand(-weights, points)
        return above[0] - below[0], above[1] - below[1], above[2] - below[2]

    def _terms(self, weights: Floats, x: Floats, y: Floats) -> Floats:
        used = np.flatnonzero(weights > 0)
        terms = np.empty((len(used), *np.broadcast_shapes(x.shape, y.shape)))
        for term, i in zip(terms, used, strict=True):
            u, v, precision = x - self.means[i, 0], y - self.means[i, 1], self.precisions[i]
            scale = np.log(weights[i] / (2 * np.pi * self.spreads[i].prod()))
            np.subtract(scale - precision[0, 0] / 2 * u * u, precision[1, 1] / 2 * v * v, out=term)
            if precision[0, 1]:
                term -= precision[0, 1] * u * v
        return terms

    def _expand(self, weights: Floats, points: Floats) -> tuple[Floats, Floats, Floats]:
        terms = self._terms(weights, points[:, 0], points[:, 1])
        value = np.logaddexp.reduce(terms, axis=0)
        shares, precisions = np.exp(terms - value), self.precisions[weights > 0]
        pulls = (self.means[weights > 0][:, None] - points) @ precisions
        gradient = np.einsum("cn,cni->ni", shares, pulls)
        pulls -= gradient
        hessian = np.einsum("cni,cnj->nij", shares[..., None] * pulls, pulls)
        return value, gradient, hessian - np.einsum("cn,cij->nij", shares, precisions)


def _advantage(first: Floats, second: Floats) -> Floats:
    """Return the difference of two classes' weights, exactly zero where they are equal."""
    difference = first - second
    return np.where(np.abs(difference) > EQUAL * np.maximum(first, second), difference, 0.0)


def _trace_partition(gaussians: Gaussians, joint: Floats) -> OptimalPartition:
    """Return the connected regions in which each class has the greatest density."""
    grid = _Grid(gaussians)
    regions: list[shapely.Geometry] = [FRAME] * joint.shape[1]
    borders = []
    for first, second in combinations(range(joint.shape[1]), 2):
        weights = _advantage(joint[:, first], joint[:, second])
        if weights.min() < 0 < weights.max():
            won = grid.positive(weights)
            borders.append((first, second, weights, won))
        else:
            won = FRAME if weights.min() >= 0 else shapely.Polygon()
        kept = [shapely.intersection(regions[first], won), shapely.difference(regions[second], won)]
        regions[first], regions[second] = geometry.areal(np.array(kept))

    slivers = Slivers()
    for first, second, weights, won in borders:
        ends = grid.traced_edges(won)
        x, y = ends.mean(axis=1).T
        scores = np.array([gaussians.log_density(column, x, y) for column in joint.T])
        ends = ends[np.isin(scores.argmax(axis=0), [first, second])]
        value, gradient, _ = gaussians.log_ratio(weights, ends.mean(axis=1))
        distance = np.abs(value) / np.linalg.norm(gradient, axis=1).clip(1e-12)
        slivers += Slivers.along(ends, np.minimum(distance, grid.step(ends.mean(axis=1))))

    cells, codes = shapely.get_parts(np.array(regions), return_index=True)
    traced = shapely.intersection(cells, shapely.box(grid.x[0], grid.y[0], grid.x[-1], grid.y[-1]))
    real = shapely.area(traced) > 1e-12
    x, y = shapely.get_coordinates(shapely.centroid(traced[real])).round(6).T
    order = np.lexsort((x, -y))
    return OptimalPartition(cells[real][order], codes[real][order], slivers)


class _Grid:
    """Lines that are close together near the square and the Gaussians, and sparser beyond."""

    def __init__(self, gaussians: Gaussians) -> None:
        self.gaussians = gaussians
        self.x, self.y = self._lines(0), self._lines(1)
        self._densities: dict[bytes, Floats] = {}

    def step(self, points: Floats) -> Floats:
        """Return the spacing of the lines at each point."""
        across = np.interp(points[:, 0], self.x, np.gradient(self.x))
        return np.asarray(np.maximum(across, np.interp(points[:, 1], self.y, np.gradient(self.y))))

    def traced_edges(self, region: shapely.Geometry) -> Floats:
        """Return the ends of the region's edges that lie on the grid."""
        ends = geometry.edges(np.array([region]))[0]
        return ends[(np.abs(ends) < FAR / 2).all(axis=(1, 2))]

    def positive(self, weights: Floats) -> shapely.Geometry:
        """Return where the weighted sum is positive, carried straight out from the grid's edge."""
        ratio = self._log_density(weights) - self._log_density(-weights)
        x, y = (np.concatenate([[-FAR], lines, [FAR]]) for lines in (self.x, self.y))
        tracer = contourpy.contour_generator(
            x, y, np.pad(ratio, 1, "edge"), fill_type="OuterOffset"
        )
        parts = []
        for points, offsets in zip(*tracer.filled(0.0, np.inf), strict=True):
            shell, *holes = np.split(np.asarray(points), np.asarray(offsets)[1:-1])
            parts.append(shapely.Polygon(shell, holes))
        region: shapely.Geometry = geometry.repaired(np.array([shapely.MultiPolygon(parts)]))[0]
        for saddle, value, radius in self._saddles(weights, self.traced_edges(region)[:, 0]):
            region = _redraw(region, saddle, value, radius)
        return region

    def _lines(self, axis: int) -> Floats:
        means, (least, most) = self.gaussians.means[:, axis], self.gaussians.spreads.T
        low = min(-_WINDOW, (means - _TAIL * most).min())
        high = max(_WINDOW, (means + _TAIL * most).max())
        at = np.linspace(low, high, 8001)
        distance = (np.abs(at[:, None] - means) - 3 * most).clip(0)
        step = np.minimum(
            (least / 16 + distance / 25).min(axis=1), _STEP + (np.abs(at) - 1.25).clip(0) / 50
        )
        count = np.concatenate([[0], np.cumsum((1 / step[1:] + 1 / step[:-1]) / 2 * np.diff(at))])
        lines = min(2 * int(count[-1] / 2), _MOST_LINES)
        return np.asarray(np.interp(np.linspace(0, count[-1], lines), count, at))

    def _log_density(self, weights: Floats) -> Floats:
        key = np.where(weights > 0, weights, 0.0).tobytes()
        if key not in self._densities:
            self._densities[key] = self.gaussians.log_density(weights, self.x, self.y[:, None])
        return self._densities[key]

    def _saddles(self, weights: Floats, points: Floats) -> list[tuple[Floats, float, float]]:
        """Return the place, value and reach of each saddle too fine for the grid to settle."""
        # Between narrow Gaussians the ratio has creases, which Newton's method cannot follow
        # until it is very near. So it is also run on wider ones, which then shrink back.
        widenings = {1.0, max(1.0, (_SMOOTH / float(self.gaussians.spreads.min())) ** 2)}
        points = np.concatenate([self._level(weights, points, w) for w in sorted(widenings)])
        value, gradient, hessian = self.gaussians.log_ratio(weights, points)
        step, (low, high) = self.step(points), np.linalg.eigvalsh(hessian).T
        narrow = (low < 0) & (high > 0) & (np.abs(value) < np.maximum(-low, high) * step**2 / 2)
        level = np.linalg.norm(gradient, axis=1) < 1e-7
        found: list[tuple[Floats, float, float]] = []
        for i in np.flatnonzero(level & (narrow | (np.abs(value) < _LEVEL))):
            if all(np.linalg.norm(points[i] - place) > 2 * radius for place, _, radius in found):
                found.append((points[i], float(value[i]), 4 * float(step[i])))
        return found

    def _level(self, weights: Floats, starts: Floats, widening: float) -> Floats:
        """Run Newton's method towards a level point; keep the runs that stay near their start."""
        points, reach = starts, 3 * self.step(starts)
        for turn in range(60):
            factor = max(widening / 1.5**turn, 1.0)
            gaussians = Gaussians(self.gaussians.means, self.gaussians.covariances * factor)
            _, gradient, hessian = gaussians.log_ratio(weights, points)
            a, b, c = hessian[:, 0, 0], hessian[:, 0, 1], hessian[:, 1, 1]
            determinant = a * c - b * b
            move = np.column_stack([c, a]) * gradient - b[:, None] * gradient[:, ::-1]
            curved = np.abs(determinant) > 1e-100
            move /= np.where(curved, determinant, np.inf)[:, None]
            near = np.linalg.norm(points - move - starts, axis=1) < reach
            near &= curved | (np.abs(gradient) < _LEVEL).all(axis=1)
            points, starts, reach = (points - move)[near], starts[near], reach[near]
            if not len(points) or (factor == 1 and np.abs(move[near]).max() < 1e-12):
                break
        return points


def _redraw(
    region: shapely.Geometry, saddle: Floats, value: float, radius: float
) -> shapely.Geometry:
    """Redraw the region near a saddle as sectors, joined only if the saddle's value joins them."""
    centre = shapely.Point(saddle)
    disc = centre.buffer(radius, quad_segs=4)
    arcs = shapely.get_parts(shapely.line_merge(shapely.intersection(disc.boundary, region)))
    if len(arcs) < 2:
        return region
    sectors = [shapely.Polygon([saddle, *shapely.get_coordinates(arc)]) for arc in arcs]
    parts: Array = np.array([shapely.difference(region, disc), *sectors])
    region = shapely.union_all(geometry.repaired(parts), grid_size=SNAP)
    if abs(value) >= _LEVEL:
        join = shapely.union if value > 0 else shapely.difference
        region = join(region, centre.buffer(radius / 100, quad_segs=2))
    whole: shapely.Geometry = geometry.areal(np.array([region]))[0]
    return whole
