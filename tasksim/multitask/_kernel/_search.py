"""Choose the kernel's width, the coupling and λ by cross-validation within each task."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from tasksim._base import Floats, Integers
from tasksim._tasks import Split
from tasksim.multitask._kernel._barrier import Penalty, descend
from tasksim.multitask._kernel._bases import Kernel, feature_basis, moments_of
from tasksim.multitask._kernel._problems import DualProblem, PrimalProblem, Problem, Solution
from tasksim.multitask._kernel._structures import MatrixGrid

#: Widths are powers of 4 times the default. These are all tried, then further ones at an edge.
WIDTH_STEPS = (0, -1, -2, 1, 2)
_WIDEST, _NARROWEST = -4, 4
#: λ moves in half decades.
_STRENGTH_STEPS = (-12, 8)
#: A step must lower the error by this share, which keeps the search off plateaus.
_MIN_IMPROVEMENT = 1e-4
#: Predictions settle long before S does, so the folds descend loosely.
_FOLD_TOLERANCE, _FOLD_ITERATIONS = 1e-3, 10


@dataclass(frozen=True, eq=False)
class StackedTasks:
    """The stacked training rows of ``count`` tasks."""

    X: Floats
    Y: Floats
    tasks: Integers
    count: int
    groups: Integers | None = None
    times: Floats | None = None


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    """Everything that a fit needs. With a ``penalty``, ``A`` is where the descent starts."""

    kernel: Kernel
    strength: float
    A: Floats
    penalty: Penalty | None = None
    error: float = np.nan


class FoldProblems:
    """One kernel's training problems, and the errors on the rows that each leaves out."""

    def __init__(
        self, rows: StackedTasks, splits: list[Split], kernel: Kernel, rank: int | None, seed: int
    ):
        self.problems: list[Problem] = []
        self.errors: list[Callable[[Floats], Floats]] = []
        held = [split.test for split in splits]
        X, Y, tasks, count = rows.X, rows.Y, rows.tasks, rows.count
        if rank is None:
            K = kernel(X, X)
            for kept, out in ((split.train, split.test) for split in splits):
                self.problems.append(
                    DualProblem(K[np.ix_(kept, kept)], tasks[kept], Y[kept], count)
                )
                self.errors.append(
                    _errors_on(StackedTasks(K[np.ix_(out, kept)], Y[out], tasks[out], count))
                )
        else:
            basis = feature_basis(kernel, X, rank, seed)
            parts = [moments_of(basis, X[out], Y[out], tasks[out], count) for out in held]
            if all(np.all(split.train ^ split.test) for split in splits) and np.any(held, 0).all():
                whole = sum(parts[1:], parts[0])
                learned = [whole - part for part in parts]
            else:
                masks = (split.train for split in splits)
                learned = [moments_of(basis, X[own], Y[own], tasks[own], count) for own in masks]
            self.problems += [PrimalProblem(moments, 1e-4) for moments in learned]
            self.errors += [part.squared_errors for part in parts]
        self.sizes = np.bincount(tasks[np.any(held, axis=0)], minlength=count)
        self.latest: list[Solution | None] = [None] * len(held)

    def error(self, setting: Hyperparameters, barriers: Sequence[float] = ()) -> float:
        """Return the held-out squared error, averaged within each task and then over tasks."""
        total = np.zeros(len(self.sizes))
        for fold, problem in enumerate(self.problems):
            if setting.penalty is None:
                solution = problem.solve(setting.A, setting.strength, self.latest[fold])
                self.latest[fold] = solution
            else:
                solution = descend(
                    problem,
                    setting.strength,
                    setting.penalty,
                    setting.A,
                    barriers,
                    tol=_FOLD_TOLERANCE,
                    max_iter=_FOLD_ITERATIONS,
                ).solution
            total += self.errors[fold](solution.weights)
        return float(np.mean(total[self.sizes > 0] / self.sizes[self.sizes > 0]))


@dataclass(frozen=True, eq=False)
class HyperparameterSearch:
    """Searches whatever the user left open; ``on_step`` is called after each setting tried."""

    folds: Callable[[Kernel], FoldProblems]
    strength: float | None
    #: The λ to start from, for a task matrix with a unit diagonal.
    usual_strength: float
    on_step: Callable[[], None]

    def fixed_matrix(self, kernel: Kernel, grid: MatrixGrid, *, widths: bool) -> Hyperparameters:
        """Return the best of ``grid``, over the kernel's widths too if asked."""
        found: dict[int, tuple[Hyperparameters, tuple[int, ...]]] = {}

        def try_width(step: int) -> None:
            nearest = min(found, key=lambda other: abs(other - step), default=None)
            start = (0,) * (1 + grid.axes) if nearest is None else found[nearest][1]
            scaled = replace(kernel, gamma=kernel.gamma * 4.0**step)
            found[step] = self._at_width(scaled, grid, start)

        def best() -> int:
            return min(found, key=lambda step: found[step][0].error)

        for step in WIDTH_STEPS if widths else (0,):
            try_width(step)
        while widths and best() == min(found) > _WIDEST:
            try_width(best() - 1)
        while widths and best() == max(found) < _NARROWEST:
            try_width(best() + 1)
        return found[best()][0]

    def learned_matrix(
        self,
        base: Hyperparameters,
        candidates: Sequence[tuple[Callable[[float], Penalty], Floats]],
        barriers: Sequence[float],
    ) -> Hyperparameters:
        """Return the best (penalty for λ, starting matrix) at the kernel of ``base``."""
        folds = self.folds(base.kernel)

        def best_with(penalty: Callable[[float], Penalty], start: Floats) -> Hyperparameters:
            def setting(steps: tuple[int, ...]) -> Hyperparameters:
                strength = self.strength or base.strength * 10 ** (steps[0] / 2)
                return Hyperparameters(base.kernel, strength, start, penalty(strength))

            limits = [(0, 0) if self.strength else (-4, 6)]
            return self._coordinate_search(folds, setting, (0,), limits, barriers)[0]

        return min((best_with(*each) for each in candidates), key=lambda setting: setting.error)

    def _at_width(
        self, kernel: Kernel, grid: MatrixGrid, start: tuple[int, ...]
    ) -> tuple[Hyperparameters, tuple[int, ...]]:
        def setting(steps: tuple[int, ...]) -> Hyperparameters:
            A = grid.matrix(*steps[1:])
            usual = self.usual_strength * float(np.mean(np.diag(A)))
            return Hyperparameters(kernel, self.strength or usual * 10 ** (steps[0] / 2), A)

        limits = [(0, 0) if self.strength else _STRENGTH_STEPS] + [grid.steps] * grid.axes
        return self._coordinate_search(self.folds(kernel), setting, start, limits)

    def _coordinate_search(
        self,
        folds: FoldProblems,
        setting: Callable[[tuple[int, ...]], Hyperparameters],
        here: tuple[int, ...],
        limits: Sequence[tuple[int, int]],
        barriers: Sequence[float] = (),
    ) -> tuple[Hyperparameters, tuple[int, ...]]:
        """Walk along one axis after another while the error falls."""

        @cache
        def error(steps: tuple[int, ...]) -> float:
            self.on_step()
            return folds.error(setting(steps), barriers)

        before = None
        while here != before:
            before = here
            for axis, (low, high) in enumerate(limits):
                for move in (1, -1):
                    while low <= here[axis] + move <= high:
                        there = (*here[:axis], here[axis] + move, *here[axis + 1 :])
                        if error(here) * (1 - _MIN_IMPROVEMENT) <= error(there):
                            break
                        here = there
        return replace(setting(here), error=error(here)), here


def _errors_on(held: StackedTasks) -> Callable[[Floats], Floats]:
    """Return each task's squared error as a function of weights; ``held.X`` holds the basis."""

    def errors(weights: Floats) -> Floats:
        predicted = np.einsum("nb,nbc->nc", held.X, weights[held.tasks])
        squares = ((predicted - held.Y) ** 2).sum(axis=1)
        return np.bincount(held.tasks, squares, held.count).astype(float)

    return errors
