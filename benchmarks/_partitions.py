"""Families of distributions whose true cells are found without any of the package's code."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from tasksim import Task
from tasksim._base._types import Floats, Integers

Random = np.random.Generator


@dataclass(frozen=True)
class Known:
    """A distribution with its Bayes label and its connected cell at any point."""

    draw: Callable[[int, Random], tuple[Floats, Integers]]
    label: Callable[[Floats], Integers]
    cell: Callable[[Floats], Integers]

    def sample(self, rows: int, random: Random, *, wrong: float = 0.0, extra: int = 0) -> Task:
        """Draw rows, with a share of wrong labels and some irrelevant columns."""
        X, y = self.draw(rows, random)
        classes = y.max() + 1
        other = (y + random.integers(1, classes, rows)) % classes
        X = np.hstack([X, random.uniform(-1, 1, (rows, extra))])
        return Task(X, np.where(random.random(rows) < wrong, other, y))


def uniform(
    dimension: int, label: Callable[[Floats], Integers], cell: Callable[[Floats], Integers]
) -> Known:
    def draw(rows: int, random: Random) -> tuple[Floats, Integers]:
        X = random.uniform(-1, 1, (rows, dimension))
        return X, label(X)

    return Known(draw, label, cell)


@lru_cache(maxsize=16)
def truth(target: Known, source: Known) -> tuple[float, float]:
    """Return TS and ATS from 200,000 points. A lead under 4 standard errors is a tie."""
    X = target.draw(200_000, np.random.default_rng(0))[0]
    table = sparse.coo_array((np.ones(len(X)), (source.cell(X), target.label(X)))).toarray()
    second, best = np.sort(table, axis=1)[:, -2:].T
    won = best - second > 4 * np.sqrt(best + second)
    return best.sum() / len(X), best[won].sum() / len(X)


def board(side: int, dimension: int = 2, angle: float = 0.0, *, distinct: bool = False) -> Known:
    """A checkerboard, turned by ``angle`` degrees in its first two columns."""
    turn, cos, sin = np.eye(dimension), np.cos(np.radians(angle)), np.sin(np.radians(angle))
    turn[:2, :2] = [[cos, -sin], [sin, cos]]

    def box(X: Floats) -> Integers:
        return np.clip((X @ turn + 1) * side // 2, 0, side - 1).astype(int)

    def cell(X: Floats) -> Integers:
        return box(X) @ side ** np.arange(dimension)

    return uniform(dimension, cell if distinct else lambda X: box(X).sum(axis=1) % 2, cell)


def figure1() -> list[Known]:
    """XOR, Quads, R-XOR and F-XOR."""
    return [board(2), board(2, distinct=True), board(2, angle=45), board(4)]


def voronoi(sites: Floats, labels: Integers) -> Known:
    """Tiles around ``sites``. Tiles of one label that share a face, however small, are a cell."""
    X = np.random.default_rng(0).uniform(-1, 1, (200_000, sites.shape[1]))
    a, b = np.argsort(cdist(X, sites), axis=1)[:, :2].T
    touching = np.zeros((len(sites), len(sites)), dtype=bool)
    touching[a, b] = labels[a] == labels[b]
    cells = connected_components(touching, directed=False)[1]
    return uniform(
        sites.shape[1],
        lambda X: labels[cdist(X, sites).argmin(axis=1)],
        lambda X: cells[cdist(X, sites).argmin(axis=1)],
    )


def rings(radii: Floats, centre: Floats) -> Known:
    """Rings of alternating labels, whose outermost circle lies inside the square."""

    def ring(X: Floats) -> Integers:
        return np.searchsorted(radii, np.linalg.norm(X - centre, axis=1))

    return uniform(2, lambda X: ring(X) % 2, ring)


def mixture(means: Floats, labels: Integers, spread: float) -> Known:
    """Overlapping Gaussians in the plane, with cells traced on a grid that holds their mass."""

    def draw(rows: int, random: Random) -> tuple[Floats, Integers]:
        chosen = random.integers(len(means), size=rows)
        return random.normal(means[chosen], spread), labels[chosen]

    def label(X: Floats) -> Integers:
        density = np.exp(-cdist(X, means, "sqeuclidean") / (2 * spread**2))
        return np.asarray((density @ np.eye(labels.max() + 1)[labels]).argmax(axis=1))

    axis = np.linspace(-1 - 3 * spread, 1 + 3 * spread, 400)
    grid = label(np.stack(np.meshgrid(axis, axis, indexing="ij"), -1).reshape(-1, 2))
    grid, cells = grid.reshape(400, 400), np.zeros((400, 400), dtype=int)
    for code in np.unique(grid):
        cells = np.where(grid == code, ndimage.label(grid == code)[0] + cells.max(), cells)
    edges = (axis[1:] + axis[:-1]) / 2
    return Known(draw, label, lambda X: cells[tuple(np.searchsorted(edges, X).T)])


# Each family gives a few related distributions, so that some pairs share their boundaries.


def voronoi_family(random: Random, dimension: int = 2) -> list[Known]:
    sites, others = random.uniform(-1, 1, (2, 10, dimension))
    labels = np.arange(10)
    return [voronoi(sites, labels % 3), voronoi(sites, labels // 2), voronoi(others, labels % 4)]


def ring_family(random: Random) -> list[Known]:
    radii = np.array([0.3, 0.55, 0.8]) + random.uniform(-0.04, 0.04, 3)
    centre = random.uniform(-0.15, 0.15, 2)
    return [rings(radii, np.zeros(2)), rings(radii[1:2], np.zeros(2)), rings(radii, centre)]


def mixture_family(random: Random) -> list[Known]:
    means, others = random.uniform(-1, 1, (2, 6, 2))
    spread, labels = random.uniform(0.15, 0.3), np.arange(6)
    return [
        mixture(means, labels % 2, spread),
        mixture(means, labels % 3, spread),
        mixture(others, labels % 3, spread),
    ]


def parity_family(random: Random, dimension: int) -> list[Known]:
    return [board(2, dimension), board(2, dimension, random.uniform(15, 30))]
