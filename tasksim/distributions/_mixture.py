"""Gaussian mixtures: their samples, and the mass that they give to any polygon."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import shapely

from tasksim._base import Array, Floats, Integers
from tasksim.distributions import _geometry as geometry
from tasksim.distributions._contours import Gaussians, advantage, bayes_partition
from tasksim.distributions._geometry import Partition, Slivers
from tasksim.distributions._model import Model, choose


@dataclass(frozen=True, eq=False)
class Mixture(Model):
    """Distinct Gaussians; ``weights`` holds the weight of each in each class."""

    gaussians: Gaussians

    @property
    def sizes(self) -> Floats:
        return np.ones(len(self.weights))

    @cached_property
    def partition(self) -> Partition:
        return bayes_partition(self.gaussians, self.joint)

    @property
    def ambiguous(self) -> bool:
        pairs = combinations(self.joint.T, 2)
        return any(not advantage(first, second).any() for first, second in pairs)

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
