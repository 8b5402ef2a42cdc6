"""Choose by cross-validation what an estimator's parameters leave open, and fit its functions.

The search has two stages. The first finds the kernel's width and λ with fixed task matrices.
If A is to be learned, the second keeps that kernel and finds the penalty on A, and λ again.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from tasksim._base import Floats, InputError, ProgressOption, as_progress
from tasksim._tasks import Split
from tasksim.multitask._kernel._barrier import (
    Descent,
    NearPrior,
    Penalty,
    Schatten,
    Trace,
    barriers_down_to,
    descend,
)
from tasksim.multitask._kernel._least_squares import (
    Basis,
    DualProblem,
    Kernel,
    LeastSquares,
    Moments,
    PrimalProblem,
    Solution,
    StackedTasks,
    feature_basis,
    moments_of,
)
from tasksim.multitask._kernel._structures import MatrixGrid, matrix_grid

if TYPE_CHECKING:
    from tasksim.multitask._kernel._estimators import KernelModel

#: The intercept's prior variance over the kernel's: large, so that it is hardly penalised.
_INTERCEPT = 10.0
#: About how many settings a search tries. It only paces the progress reports.
_USUAL_STEPS = 45
#: A step must lower the error by this share, which keeps the search off plateaus.
_MIN_IMPROVEMENT = 1e-4
#: The width moves by at most this many factors of 4 from its default.
_WIDTH_STEPS = 4


@dataclass(frozen=True)
class _Budget:
    """Up to ``exact_rows`` are solved exactly; beyond, tasks × rank² is about ``entries``."""

    exact_rows: int
    entries: float
    ranks: tuple[int, int]


# The search solves hundreds of problems and the final fit one, so that may be larger.
_SEARCH = _Budget(exact_rows=700, entries=2.5e5, ranks=(50, 300))
_FINAL = _Budget(exact_rows=2000, entries=3e6, ranks=(50, 500))


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    """Everything that a fit needs. With a ``penalty``, ``A`` is where the descent starts."""

    kernel: Kernel
    strength: float
    A: Floats
    penalty: Penalty | None = None
    error: float = np.nan


class KernelFitter:
    """Fits the functions of ``model``, whose parameters are checked, to standardised rows."""

    def __init__(
        self,
        model: KernelModel,
        rows: StackedTasks,
        splits: list[Split],
        seed: int,
        progress: ProgressOption,
    ) -> None:
        self.model, self.rows, self.splits, self.seed = model, rows, splits, seed
        self._progress, self._steps = as_progress(progress), 0
        gamma = model.gamma or 1 / (float(rows.X.var(axis=0).sum()) or 1)
        sample = rows.X[:: max(len(rows.X) // 200, 1)]
        size = float(np.diag(Kernel(model.kernel, gamma, 0)(sample, sample)).mean())
        size = size if size > 0 else 1  # the usual k(x, x)
        self._kernel = Kernel(model.kernel, gamma, _INTERCEPT * size if model.fit_intercept else 0)
        # With this λ, a task of the usual number of rows has noise as large as its kernel.
        self._usual_strength = size * rows.count / len(rows.X)

    def choose(self, prior: Floats | None) -> Hyperparameters:
        """Return the setting of least held-out error."""
        model, strength = self.model, self.model.regularisation
        grid = matrix_grid(model, self.rows, prior, self.seed)
        open_width = model.gamma is None and model.kernel in ("rbf", "matern")
        if len(self.rows.X) < 2 or not (strength is None or open_width or grid.axes):
            A = grid.matrix(*[0] * grid.axes)
            best = Hyperparameters(self._kernel, strength or self._usual_strength, A)
        elif open_width:
            best = self._best_width(grid)
        else:
            best = self._best_matrix(self._kernel, grid, (0,) * (1 + grid.axes))[0]
        learned = isinstance(model.structure, str) and model.structure == "learned"
        if not learned or self.rows.count == 1:
            return best

        identity = np.eye(self.rows.count)
        if model.penalty == "auto":
            starts = [("prior", best.A), ("trace", identity)]
            if prior is not None:
                starts.append(("prior", prior))
        else:
            starts = [(model.penalty, identity if prior is None else prior)]
            if strength is not None:
                return self._learning(best.kernel, strength, *starts[0])
        folds = self._folds(best.kernel)
        found = [self._best_learning(folds, best, *start) for start in starts]
        return min(found, key=lambda setting: setting.error)

    def fit(self, setting: Hyperparameters) -> tuple[Basis, Descent, int | None]:
        """Fit all rows. Returns the basis, the functions on it, and the rank if it approximates."""
        model, rows, rank = self.model, self.rows, self._rank(_FINAL)
        problem: LeastSquares
        if rank is None:
            basis = Basis(setting.kernel, rows.X)
            problem = DualProblem(basis(rows.X), rows.tasks, rows.Y, rows.count)
        else:
            basis = feature_basis(setting.kernel, rows.X, rank, self.seed)
            problem = PrimalProblem(moments_of(basis, rows), tolerance=1e-8)
        if setting.penalty is None:
            descent = Descent(setting.A, problem.solve(setting.A, setting.strength), [], True)
        else:
            start = setting.strength, setting.penalty, setting.A, barriers_down_to(model.barrier)
            descent = descend(
                problem, *start, tol=model.tol, max_iter=model.max_iter, on_barrier=self._step
            )
        self._progress(self._steps + 1, self._steps + 1)
        return basis, descent, None if basis.projection is None else rank

    def _best_width(self, grid: MatrixGrid) -> Hyperparameters:
        """Try five widths around the default, then further ones while the best is at an edge."""
        found: dict[int, tuple[Hyperparameters, tuple[int, ...]]] = {}

        def try_width(step: int) -> None:
            nearest = min(found, key=lambda other: abs(other - step), default=None)
            start = (0,) * (1 + grid.axes) if nearest is None else found[nearest][1]
            kernel = replace(self._kernel, gamma=self._kernel.gamma * 4.0**step)
            found[step] = self._best_matrix(kernel, grid, start)

        def best() -> int:
            return min(found, key=lambda step: found[step][0].error)

        for step in (0, -1, -2, 1, 2):
            try_width(step)
        while best() == min(found) > -_WIDTH_STEPS:
            try_width(best() - 1)
        while best() == max(found) < _WIDTH_STEPS:
            try_width(best() + 1)
        return found[best()][0]

    def _best_matrix(
        self, kernel: Kernel, grid: MatrixGrid, start: tuple[int, ...]
    ) -> tuple[Hyperparameters, tuple[int, ...]]:
        """Search λ, in half decades from 1e-6 to 1e4 times the usual, and the grid's axes."""
        strength = self.model.regularisation

        def setting(steps: tuple[int, ...]) -> Hyperparameters:
            A = grid.matrix(*steps[1:])
            usual = self._usual_strength * float(np.mean(np.diag(A)))
            return Hyperparameters(kernel, strength or usual * 10 ** (steps[0] / 2), A)

        limits = [(0, 0) if strength else (-12, 8)] + [grid.steps] * grid.axes
        return self._coordinate_search(self._folds(kernel), setting, start, limits)

    def _best_learning(
        self, folds: _Folds, fixed: Hyperparameters, penalty: str, start: Floats
    ) -> Hyperparameters:
        """Search λ for one penalty, in half decades from 0.01 to 1,000 times that of ``fixed``."""
        given = self.model.regularisation

        def setting(steps: tuple[int, ...]) -> Hyperparameters:
            strength = given or fixed.strength * 10 ** (steps[0] / 2)
            return self._learning(fixed.kernel, strength, penalty, start)

        return self._coordinate_search(folds, setting, (0,), [(0, 0) if given else (-4, 6)])[0]

    def _learning(self, kernel: Kernel, strength: float, name: str, A: Floats) -> Hyperparameters:
        """Return the setting that learns the task matrix under this penalty, starting from A."""
        weight = self.model.penalty_weight or strength
        if name == "trace":
            return Hyperparameters(kernel, strength, A, Trace())
        if name == "schatten":
            return Hyperparameters(kernel, strength, A, Schatten(weight, self.model.power))
        values = np.linalg.eigvalsh(A)
        if values[0] <= 1e-10 * values[-1]:
            raise InputError(
                "prior is singular, so a learned matrix cannot be drawn towards it. Use "
                "0.9 * prior + 0.1 * identity."
            )
        return Hyperparameters(kernel, strength, A, NearPrior(weight, A))

    def _coordinate_search(
        self,
        folds: _Folds,
        setting: Callable[[tuple[int, ...]], Hyperparameters],
        here: tuple[int, ...],
        limits: Sequence[tuple[int, int]],
    ) -> tuple[Hyperparameters, tuple[int, ...]]:
        """Walk along one axis after another while the error falls."""

        @cache
        def error(steps: tuple[int, ...]) -> float:
            self._step()
            return folds.error(setting(steps), self.model.barrier)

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

    def _folds(self, kernel: Kernel) -> _Folds:
        return _Folds(self.rows, self.splits, kernel, self._rank(_SEARCH), self.seed)

    def _rank(self, budget: _Budget) -> int | None:
        """Return the number of features to use, or None for the exact dual problem."""
        if self.model.rank is not None:
            return self.model.rank
        (length, width), count = self.rows.X.shape, self.rows.count
        if self.model.kernel == "linear" and width < length and count * width**2 <= _FINAL.entries:
            return int(width)
        if length <= budget.exact_rows:
            return None
        return int(np.clip(np.sqrt(budget.entries / count), *budget.ranks))

    def _step(self) -> None:
        self._steps += 1
        self._progress(self._steps, max(_USUAL_STEPS, self._steps + 6))


class _Folds:
    """One kernel's training problems, and the rows that each leaves out."""

    def __init__(
        self, rows: StackedTasks, splits: list[Split], kernel: Kernel, rank: int | None, seed: int
    ) -> None:
        self.problems: list[LeastSquares] = []
        self.held: Sequence[Moments | StackedTasks]
        if rank is None:
            K = kernel(rows.X, rows.X)
            for kept in (split.train for split in splits):
                own = K[np.ix_(kept, kept)], rows.tasks[kept], rows.Y[kept], rows.count
                self.problems.append(DualProblem(*own))
            self.held = [replace(rows[s.test], X=K[np.ix_(s.test, s.train)]) for s in splits]
        else:
            basis = feature_basis(kernel, rows.X, rank, seed)
            self.held = held = [moments_of(basis, rows[split.test]) for split in splits]
            whole = Moments(*(np.sum(parts, axis=0) for parts in zip(*held, strict=True)))
            tests_all = whole.size.sum() == len(rows.X)
            for split, part in zip(splits, held, strict=True):
                if tests_all and np.all(split.train | split.test):  # spares a pass over the rows
                    moments = Moments(*map(np.subtract, whole, part))
                else:
                    moments = moments_of(basis, rows[split.train])
                self.problems.append(PrimalProblem(moments, tolerance=1e-4))
        tested = np.any([split.test for split in splits], axis=0)
        self.sizes = np.bincount(rows.tasks[tested], minlength=rows.count)
        self.latest: list[Solution | None] = [None] * len(splits)

    def error(self, setting: Hyperparameters, last_barrier: float) -> float:
        """Return the held-out squared error, averaged within each task and then over tasks."""
        total = np.zeros(len(self.sizes))
        for fold, problem in enumerate(self.problems):
            if setting.penalty is None:
                solution = problem.solve(setting.A, setting.strength, self.latest[fold])
                self.latest[fold] = solution
            else:
                # Predictions settle long before the objective does, so the folds descend loosely.
                barriers = [max(last_barrier, 0.3), max(last_barrier, 0.01)]
                start = setting.strength, setting.penalty, setting.A, barriers
                solution = descend(problem, *start, tol=1e-3, max_iter=10).solution
            total += self.held[fold].squared_errors(solution.weights)
        return float(np.mean(total[self.sizes > 0] / self.sizes[self.sizes > 0]))
