"""The C-step: minimise V + λ Σ A⁻¹[s, t] ⟨fₛ, fₜ⟩ for a given task matrix A.

V sums each task's mean squared error. :class:`DualProblem` is exact and holds an n × n kernel;
:class:`PrimalProblem` works on r features and holds only r × r sums for each task.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from tasksim._base import Booleans, Floats, InputError, Integers
from tasksim.multitask._task_matrix import factorise, matern, solve

KERNELS = ("rbf", "matern", "linear")
#: Features are computed for this many rows at a time, so that memory does not grow with the rows.
_CHUNK_ROWS = 4096
#: Stops conjugate gradients if rounding keeps them from their tolerance.
_MOST_CG_STEPS = 2000
#: The share of the squared residual that a rough solution may leave.
_ROUGH = 0.01


@dataclass(frozen=True, eq=False)
class StackedTasks:
    """The rows of ``count`` tasks: X of shape (rows, columns), and Y of shape (rows, outputs)."""

    X: Floats
    Y: Floats
    tasks: Integers
    count: int

    def __getitem__(self, rows: Booleans) -> StackedTasks:
        return StackedTasks(self.X[rows], self.Y[rows], self.tasks[rows], self.count)

    def squared_errors(self, weights: Floats) -> Floats:
        """Return each task's sum of squared errors, if X holds the basis functions' values."""
        predicted = np.einsum("nb,nbc->nc", self.X, weights[self.tasks])
        squares = ((predicted - self.Y) ** 2).sum(axis=1)
        return np.bincount(self.tasks, squares, self.count).astype(float)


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
    """Return at most ``rank`` features, and a constant, whose products approximate ``kernel``.

    These are Nyström's: Φ = k(X, Z) U Λ^(−1/2), where k(Z, Z) = U Λ Uᵀ at some random rows Z.
    """
    if kernel.kind == "linear" and X.shape[1] <= rank:
        return Basis(kernel)
    centres = X[np.random.default_rng(seed).permutation(len(X))[: 2 * rank]]
    values, vectors = np.linalg.eigh(kernel.without_constant(centres, centres))
    kept = np.flatnonzero(values > 1e-11 * abs(values[-1]))[-rank:]
    return Basis(kernel, centres, vectors[:, kept] / np.sqrt(values[kept]))


def moments_of(basis: Basis, stack: StackedTasks) -> Moments:
    """Sum each task's moments, a chunk at a time."""
    X, Y, tasks, count = stack.X, stack.Y, stack.tasks, stack.count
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


@dataclass(frozen=True, eq=False)
class Solution:
    """One function a task and output.

    ``weights`` has the shape (tasks, basis functions, outputs), ``products`` holds the inner
    products ⟨fₛ, fₜ⟩ summed over outputs, and ``loss`` is V.
    """

    weights: Floats
    products: Floats
    loss: float


class DualProblem:
    """Solves (K ∘ A[t, t] + λ diag(nₜ)) α = y. The basis functions are the rows' kernels."""

    def __init__(self, K: Floats, tasks: Integers, Y: Floats, count: int) -> None:
        self.K, self.tasks, self.Y = K, tasks, Y
        self.sizes = np.bincount(tasks)[tasks]
        self.membership = np.eye(count)[tasks]

    def solve(
        self, A: Floats, strength: float, start: Solution | None = None, *, rough: bool = False
    ) -> Solution:
        noise = strength * self.sizes
        try:
            alpha = solve(factorise(self.K, A, self.tasks, noise), self.Y)
        except linalg.LinAlgError:
            raise InputError(
                f"The kernel system cannot be solved with regularisation={strength:g}. Raise the "
                "regularisation, or leave it and standardise at their defaults."
            ) from None
        overlap = self.membership.T @ (self.K * (alpha @ alpha.T)) @ self.membership
        # The residuals are noise × α.
        loss = strength * float(noise @ (alpha**2).sum(axis=1))
        return Solution(A[:, self.tasks, None] * alpha, A @ overlap @ A, loss)


class Moments(NamedTuple):
    """Each task's ΦᵀΦ, ΦᵀY, Σy² and number of rows. All four are sums over rows."""

    gram: Floats
    cross: Floats
    square: Floats
    size: Floats

    def squared_errors(self, weights: Floats) -> Floats:
        """Return each task's sum of squared errors."""
        misfit = self.gram @ weights - 2 * self.cross
        return np.asarray(self.square + np.einsum("trc,trc->t", weights, misfit))


class PrimalProblem:
    """Solves (blockdiag(ΦₜᵀΦₜ/nₜ) + λ A⁻¹ ⊗ I) w = Φₜᵀyₜ/nₜ by conjugate gradients.

    The unknown is v, with w = √A v, so that A may be singular. The preconditioner is the exact
    solution for tasks that share their inputs, in which case one step is enough.
    """

    def __init__(self, moments: Moments, tolerance: float) -> None:
        self.moments, self.tolerance = moments, tolerance
        self.share = 1 / np.maximum(moments.size, 1)
        mean_gram = np.tensordot(self.share, moments.gram, 1) / len(self.share)
        spectrum, self.basis = np.linalg.eigh(mean_gram)
        self.spectrum = np.maximum(spectrum, 0)

    def solve(
        self, A: Floats, strength: float, start: Solution | None = None, *, rough: bool = False
    ) -> Solution:
        """Return functions that are never worse than ``start``.

        If ``rough``, it is enough to close nearly all of the gap between ``start`` and the best.
        """
        values, vectors = np.linalg.eigh(A)
        kept = values > 1e-14 * values[-1]
        values, root = values[kept], vectors[:, kept] * np.sqrt(values[kept])
        weighted = root.T * self.share
        diagonal = values[:, None] * self.spectrum + strength

        def apply(v: Floats) -> Floats:
            return _mix(weighted, self.moments.gram @ _mix(root, v)) + strength * v

        def precondition(v: Floats) -> Floats:
            rotated = np.tensordot(v, self.basis, (1, 0)) / diagonal[:, None]
            return np.tensordot(rotated, self.basis, (2, 1)).transpose(0, 2, 1)

        target = _mix(weighted, self.moments.cross)
        v = np.zeros_like(target) if start is None else _mix((root / values).T, start.weights)
        enough = self.tolerance**2 * np.vdot(target, precondition(target))
        residual = target - apply(v)
        direction = precondition(residual)
        size = np.vdot(residual, direction)
        if rough:
            enough = max(enough, _ROUGH * size)
        for _ in range(_MOST_CG_STEPS):
            if size <= enough:
                break
            image = apply(direction)
            step = size / np.vdot(direction, image)
            v += step * direction
            residual -= step * image
            scaled = precondition(residual)
            size, previous = np.vdot(residual, scaled), size
            direction = scaled + size / previous * direction

        weights = _mix(root, v)
        flat = weights.reshape(len(weights), -1)
        loss = float(self.share @ self.moments.squared_errors(weights))
        return Solution(weights, flat @ flat.T, loss)


#: Training rows, in a form that can be solved for many A and λ.
LeastSquares: TypeAlias = DualProblem | PrimalProblem


def _mix(matrix: Floats, stack: Floats) -> Floats:
    """Multiply along the first axis, which runs over tasks."""
    return (matrix @ stack.reshape(len(stack), -1)).reshape(len(matrix), *stack.shape[1:])
