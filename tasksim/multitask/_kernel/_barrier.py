"""Learn the task matrix by the barrier method, with block coordinate descent.

The objective is S = V + λ tr(A⁻¹M) + F(A), where M holds the products ⟨fₛ, fₜ⟩ plus δ²I. It is
jointly convex, and the barrier δ keeps A invertible. After Ciliberto, Mroueh, Poggio and Rosasco,
"Convex learning of multiple tasks and their structure" (2015).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from tasksim._base import Floats
from tasksim.multitask._kernel._least_squares import LeastSquares, Solution
from tasksim.multitask._task_matrix import spectral

#: No eigenvalue of A falls below this share of the largest, whatever rounding does to M.
_FLOOR = 1e-12


class Penalty(Protocol):
    """F(A), under the name that ``penalty=`` takes."""

    name: ClassVar[str]

    def value(self, A: Floats) -> float: ...

    def minimise(self, M: Floats, strength: float) -> Floats:
        """Return the A that minimises λ tr(A⁻¹M) + F(A): the A-step."""


class Trace:
    """The constraint tr A = T."""

    name: ClassVar = "trace"

    def value(self, A: Floats) -> float:
        return 0.0

    def minimise(self, M: Floats, strength: float) -> Floats:
        root = _power(M, 0.5)
        return np.asarray(len(M) * root / np.trace(root))


@dataclass(frozen=True)
class Schatten:
    """γ tr(Aᵖ)."""

    name: ClassVar = "schatten"
    weight: float
    power: float

    def value(self, A: Floats) -> float:
        return self.weight * float(np.sum(np.maximum(np.linalg.eigvalsh(A), 0) ** self.power))

    def minimise(self, M: Floats, strength: float) -> Floats:
        return _power(strength * M / (self.weight * self.power), 1 / (self.power + 1))


class NearPrior:
    """γ tr(A₀⁻¹A + A⁻¹A₀), which is least at A = A₀."""

    name: ClassVar = "prior"

    def __init__(self, weight: float, prior: Floats) -> None:
        self.weight, self.prior = weight, prior
        self.root, self.inverse_root = _power(prior, 0.5), _power(prior, -0.5)

    def value(self, A: Floats) -> float:
        ratios = np.linalg.eigvalsh(self.inverse_root @ A @ self.inverse_root)
        return self.weight * float(np.sum(ratios + 1 / ratios))

    def minimise(self, M: Floats, strength: float) -> Floats:
        inner = self.inverse_root @ (strength * M / self.weight + self.prior) @ self.inverse_root
        A = self.root @ _power(inner, 0.5) @ self.root
        return np.asarray((A + A.T) / 2)


@dataclass(frozen=True, eq=False)
class Descent:
    """Where the descent ended, and S after each pair of steps."""

    A: Floats
    solution: Solution
    objective: list[float]
    converged: bool


def barriers_down_to(last: float) -> list[float]:
    """Return 1, 0.1, 0.01 and so on, ending with ``last``."""
    powers = range(int(np.ceil(-np.log10(last) - 1e-9)))
    return [*(10.0**-power for power in powers), last]


def descend(
    problem: LeastSquares,
    strength: float,
    penalty: Penalty,
    start: Floats,
    barriers: Sequence[float],
    *,
    tol: float,
    max_iter: int,
    on_barrier: Callable[[], None] | None = None,
) -> Descent:
    """Alternate A-steps and C-steps from ``start``, at most ``max_iter`` times a barrier."""
    A, solution = start, problem.solve(start, strength)
    objective: list[float] = []
    identity, converged = np.eye(len(A)), False
    for barrier in barriers:
        previous = np.inf
        for _ in range(max_iter):
            A = penalty.minimise(solution.products + barrier**2 * identity, strength)
            solution = problem.solve(A, strength, solution, rough=True)
            coupling = np.trace(np.linalg.solve(A, solution.products + barrier**2 * identity))
            objective.append(solution.loss + strength * float(coupling) + penalty.value(A))
            converged = previous - objective[-1] <= tol * objective[-1]
            if converged:
                break
            previous = objective[-1]
        if on_barrier is not None:
            on_barrier()
    return Descent(A, solution, objective, converged)


def _power(matrix: Floats, power: float) -> Floats:
    return spectral(matrix, lambda values: np.maximum(values, _FLOOR * values[-1]) ** power)
