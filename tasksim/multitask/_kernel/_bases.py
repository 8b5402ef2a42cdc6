"""Input kernels, and the basis functions that a fitted model is a weighted sum of."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from tasksim._base import Floats, InputError, Integers
from tasksim.multitask._kernel._problems import Moments
from tasksim.multitask._separable import matern

KERNELS = ("rbf", "matern", "linear")
_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Kernel:
    """k(x, x′) + constant. The constant gives each task an intercept."""

    kind: str | Callable[[Floats, Floats], Floats]
    gamma: float
    constant: float

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        return self.without_constant(X, Z) + self.constant

    def without_constant(self, X: Floats, Z: Floats) -> Floats:
        if callable(self.kind):
            K = np.asarray(self.kind(X, Z), dtype=float)
            if K.shape != (len(X), len(Z)) or not np.isfinite(K).all():
                raise InputError(
                    "kernel(X, Z) must return finite numbers, with a row for each row of X and "
                    f"a column for each row of Z; got shape {K.shape} for {(len(X), len(Z))}."
                )
            return K
        if self.kind == "linear":
            return X @ Z.T
        squares = _squared_distances(X, Z)
        if self.kind == "matern":
            return matern(np.sqrt(2 * self.gamma * squares))
        squares *= -self.gamma
        return np.exp(squares, out=squares)


@dataclass(frozen=True, eq=False)
class Basis:
    """Kernels at ``centres``; with a ``projection``, Nyström features; with neither, columns."""

    kernel: Kernel
    centres: Floats | None = None
    projection: Floats | None = None

    def __call__(self, X: Floats) -> Floats:
        if self.centres is not None:
            if self.projection is None:
                return self.kernel(X, self.centres)
            X = self.kernel.without_constant(X, self.centres) @ self.projection
        return np.column_stack([X, np.full(len(X), np.sqrt(self.kernel.constant))])

    def combine(self, X: Floats, weights: Floats) -> Floats:
        """Return the weighted sum of the basis functions at each row."""
        return np.concatenate([self(X[rows]) @ weights for rows in _chunks(np.arange(len(X)))])


def feature_basis(kernel: Kernel, X: Floats, rank: int, seed: int) -> Basis:
    """Return at most ``rank`` features, and a constant, whose products approximate ``kernel``."""
    if kernel.kind == "linear" and X.shape[1] <= rank:
        return Basis(kernel)
    centres = X[np.random.default_rng(seed).permutation(len(X))[: 2 * rank]]
    values, vectors = np.linalg.eigh(kernel.without_constant(centres, centres))
    kept = np.flatnonzero(values > 1e-11 * abs(values[-1]))[-rank:]
    return Basis(kernel, centres, vectors[:, kept] / np.sqrt(values[kept]))


def moments_of(basis: Basis, X: Floats, Y: Floats, tasks: Integers, count: int) -> Moments:
    """Sum each task's moments a chunk at a time, so that memory does not grow with the rows."""
    width = basis(X[:1]).shape[1]
    gram, cross = np.zeros((count, width, width)), np.zeros((count, width, Y.shape[1]))
    for rows in _chunks(np.argsort(tasks, kind="stable")):
        present, starts = np.unique(tasks[rows], return_index=True)
        blocks = np.split(basis(X[rows]), starts[1:]), np.split(Y[rows], starts[1:])
        for task, features, outputs in zip(present, *blocks, strict=True):
            gram[task] += features.T @ features
            cross[task] += features.T @ outputs
    square = np.bincount(tasks, (Y**2).sum(axis=1), count).astype(float)
    return Moments(gram, cross, square, np.bincount(tasks, minlength=count).astype(float))


def _chunks(rows: Integers) -> Iterator[Integers]:
    return (rows[start : start + _CHUNK_ROWS] for start in range(0, len(rows), _CHUNK_ROWS))


def _squared_distances(X: Floats, Z: Floats) -> Floats:
    if X.shape[1] <= 4:
        return np.asarray(cdist(X, Z, "sqeuclidean"))
    middle = Z.mean(axis=0)  # far from the origin, the expansion below would cancel badly
    X, Z = X - middle, Z - middle
    squares = (-2 * X) @ Z.T
    squares += (X**2).sum(axis=1)[:, None]
    squares += (Z**2).sum(axis=1)
    return np.asarray(np.maximum(squares, 0, out=squares))
