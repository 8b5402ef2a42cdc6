"""The C-step: minimise V + λ Σ A⁻¹[s, t] ⟨fₛ, fₜ⟩ for a given task matrix A.

V sums each task's mean squared error. :class:`DualProblem` is exact and holds an n × n kernel;
:class:`PrimalProblem` works on r features and holds only r × r sums for each task.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg

from tasksim._base import Floats, InputError, Integers
from tasksim.multitask._separable import factorise, solve

_MOST_CG_STEPS = 2000
#: The share of the squared residual that a rough solution may leave.
_ROUGH = 0.01


@dataclass(frozen=True, eq=False)
class Solution:
    """One function a task and output.

    ``weights`` has the shape (tasks, basis functions, outputs), ``products`` holds the inner
    products ⟨fₛ, fₜ⟩ summed over outputs, and ``loss`` is V.
    """

    weights: Floats
    products: Floats
    loss: float


class Problem(Protocol):
    """Training rows, in a form that can be solved for many A and λ."""

    def solve(
        self, A: Floats, strength: float, start: Solution | None = None, *, rough: bool = False
    ) -> Solution:
        """Return the best functions. They are never worse than ``start``.

        If ``rough``, it is enough to close nearly all of the gap between ``start`` and the best.
        """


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


@dataclass(frozen=True, eq=False)
class Moments:
    """Each task's ΦᵀΦ, ΦᵀY, Σy² and number of rows."""

    gram: Floats
    cross: Floats
    square: Floats
    size: Floats

    def __add__(self, other: Moments) -> Moments:
        return Moments(
            self.gram + other.gram,
            self.cross + other.cross,
            self.square + other.square,
            self.size + other.size,
        )

    def __sub__(self, other: Moments) -> Moments:
        return Moments(
            self.gram - other.gram,
            self.cross - other.cross,
            self.square - other.square,
            self.size - other.size,
        )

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


def _mix(matrix: Floats, stack: Floats) -> Floats:
    """Multiply along the first axis, which runs over tasks."""
    return (matrix @ stack.reshape(len(stack), -1)).reshape(len(matrix), *stack.shape[1:])
