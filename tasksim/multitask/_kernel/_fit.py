"""From an estimator's parameters and numeric rows to fitted functions."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tasksim._base import (
    Floats,
    InputError,
    Integers,
    Progress,
    check_choice,
    check_integer,
    check_number,
)
from tasksim.multitask._kernel import _structures as structures
from tasksim.multitask._kernel._barrier import (
    Descent,
    NearPrior,
    Penalty,
    Schatten,
    Trace,
    barriers_down_to,
    descend,
)
from tasksim.multitask._kernel._bases import KERNELS, Basis, Kernel, feature_basis, moments_of
from tasksim.multitask._kernel._problems import DualProblem, PrimalProblem, Problem
from tasksim.multitask._kernel._search import (
    FoldProblems,
    Hyperparameters,
    HyperparameterSearch,
    StackedTasks,
)
from tasksim.multitask._separable import check_task_matrix, correlation
from tasksim.multitask._split import inner_splits

PENALTIES = ("auto", "trace", "schatten", "prior")
_PENALTY_NAMES = {Trace: "trace", Schatten: "schatten", NearPrior: "prior"}
#: The intercept's variance, relative to the kernel's.
_INTERCEPT = 10.0
#: About how many settings a search tries. It only paces the progress reports.
_USUAL_STEPS = 45
#: A prior whose eigenvalues span more than this ratio cannot be inverted.
_SINGULAR = 1e-10
#: Cross-validation only needs predictions, so it stops at these coarse barriers.
_SEARCH_BARRIERS = (0.3, 0.01)
#: The residual at which conjugate gradients stop in the final fit.
_FINAL_TOLERANCE = 1e-8


@dataclass(frozen=True)
class _RankLimit:
    """Up to ``rows`` rows are solved exactly; beyond, the moments hold about ``entries``."""

    rows: int
    entries: float
    ranks: tuple[int, int]

    def rank(self, rows: StackedTasks, kernel: Kernel, asked: int | None) -> int | None:
        """Return the number of features to use, or None for the exact dual problem."""
        if asked is not None:
            return asked
        length, width = rows.X.shape
        if kernel.kind == "linear" and width < length and rows.count * width**2 <= _FIT.entries:
            return int(width)
        if length <= self.rows:
            return None
        return int(np.clip(np.sqrt(self.entries / rows.count), *self.ranks))


_FIT = _RankLimit(rows=2000, entries=3e6, ranks=(50, 500))
_SEARCH = _RankLimit(rows=700, entries=2.5e5, ranks=(50, 300))


@dataclass(frozen=True)
class KernelOptions:
    """The parameters that :class:`KernelClassifier` documents."""

    structure: Any
    regularisation: float | None
    kernel: Any
    gamma: float | None
    coupling: Any
    clusters: Any
    graph: Any
    prior: Any
    penalty: str
    penalty_weight: float | None
    power: float
    barrier: float
    tol: float
    max_iter: int
    cv: int
    rank: int | None
    fit_intercept: bool

    def __post_init__(self) -> None:
        if self.structure is None or np.isscalar(self.structure):
            check_choice("structure, unless a matrix,", self.structure, structures.STRUCTURES)
        if not callable(self.kernel):
            check_choice("kernel, unless a function,", self.kernel, KERNELS)
        check_choice("penalty", self.penalty, PENALTIES)
        for name in ("regularisation", "gamma", "penalty_weight"):
            if (value := getattr(self, name)) is not None and check_number(name, value) <= 0:
                raise InputError(f"{name} must be above 0, or None for the default; got {value}.")
        check_number("power", self.power, 1, 20)
        check_number("barrier", self.barrier, 1e-8, 1e4)
        check_number("tol", self.tol, 0)
        check_integer("max_iter", self.max_iter, 1)
        check_integer("cv", self.cv, 2)
        if self.rank is not None:
            check_integer("rank", self.rank, 1)

    def named(self, name: str) -> bool:
        """Return whether ``structure`` is this name; it may be an array."""
        return isinstance(self.structure, str) and self.structure == name

    @property
    def needs_prior(self) -> bool:
        """Whether the task matrix depends on the tasks' similarity."""
        return (
            self.named("similarity")
            or (self.named("clustered") and self.clusters is None)
            or (self.named("graph") and self.graph is None)
            or (self.named("learned") and self.penalty == "prior")
            or (self.named("learned") and self.penalty == "auto" and self.prior is not None)
        )


@dataclass(frozen=True, eq=False)
class FittedKernel:
    """The chosen setting, and the functions fitted with it to all rows."""

    setting: Hyperparameters
    basis: Basis
    descent: Descent
    rank: int | None

    @property
    def penalty(self) -> str | None:
        return _PENALTY_NAMES.get(type(self.setting.penalty))


def fit_functions(
    options: KernelOptions,
    rows: StackedTasks,
    names: Sequence[Hashable],
    strata: Integers,
    prior: Floats | None,
    seed: int,
    progress: Progress | None,
) -> FittedKernel:
    """Choose what ``options`` leave open, then fit. Folds are balanced in ``strata``."""
    steps = 0

    def on_step() -> None:
        nonlocal steps
        steps += 1
        if progress is not None:
            progress(steps, max(_USUAL_STEPS, steps + 6))

    setting = _choose(options, rows, names, strata, prior, seed, on_step)
    problem: Problem
    rank = _FIT.rank(rows, setting.kernel, options.rank)
    if rank is None:
        basis = Basis(setting.kernel, rows.X)
        problem = DualProblem(basis(rows.X), rows.tasks, rows.Y, rows.count)
    else:
        basis = feature_basis(setting.kernel, rows.X, rank, seed)
        problem = PrimalProblem(
            moments_of(basis, rows.X, rows.Y, rows.tasks, rows.count), _FINAL_TOLERANCE
        )
    if setting.penalty is None:
        descent = Descent(setting.A, problem.solve(setting.A, setting.strength), [], True)
    else:
        descent = descend(
            problem,
            setting.strength,
            setting.penalty,
            setting.A,
            barriers_down_to(options.barrier),
            tol=options.tol,
            max_iter=options.max_iter,
            on_barrier=on_step,
        )
    if progress is not None:
        progress(steps + 1, steps + 1)
    return FittedKernel(setting, basis, descent, None if basis.projection is None else rank)


def _choose(
    options: KernelOptions,
    rows: StackedTasks,
    names: Sequence[Hashable],
    strata: Integers,
    prior: Floats | None,
    seed: int,
    on_step: Callable[[], None],
) -> Hyperparameters:
    kernel, size = _default_kernel(options, rows.X)
    learned = options.named("learned") and rows.count > 1
    grid = _matrix_grid(options, rows, names, prior, seed)
    widths = options.gamma is None and options.kernel in ("rbf", "matern")
    usual = size * rows.count / len(rows.X)
    settled = options.regularisation is not None and not widths
    splits = inner_splits(options.cv, seed, rows.groups, rows.times, rows.tasks, strata)
    rank = _SEARCH.rank(rows, kernel, options.rank)
    search = HyperparameterSearch(
        lambda kernel: FoldProblems(rows, splits, kernel, rank, seed),
        options.regularisation,
        usual,
        on_step,
    )
    if len(rows.X) < 2 or (settled and not grid.axes):
        base = Hyperparameters(
            kernel, options.regularisation or usual, grid.matrix(*[0] * grid.axes)
        )
    else:
        base = search.fixed_matrix(kernel, grid, widths=widths)
    if not learned:
        return base
    candidates = _penalties(options, base.A, prior)
    if options.regularisation is not None and len(candidates) == 1:
        penalty, start = candidates[0]
        return Hyperparameters(base.kernel, base.strength, start, penalty(base.strength))
    barriers = [max(options.barrier, barrier) for barrier in _SEARCH_BARRIERS]
    return search.learned_matrix(base, candidates, barriers)


def _default_kernel(options: KernelOptions, X: Floats) -> tuple[Kernel, float]:
    """Return the kernel before any search, and the usual size of k(x, x)."""
    gamma = options.gamma or 1 / (float(X.var(axis=0).sum()) or 1)
    sample = X[:: max(len(X) // 200, 1)]
    size = float(np.diag(Kernel(options.kernel, gamma, 0)(sample, sample)).mean())
    size = size if size > 0 else 1
    return Kernel(options.kernel, gamma, _INTERCEPT * size * bool(options.fit_intercept)), size


def _matrix_grid(
    options: KernelOptions,
    rows: StackedTasks,
    names: Sequence[Hashable],
    prior: Floats | None,
    seed: int,
) -> structures.MatrixGrid:
    """Return the fixed matrices to search. For "learned" they serve to choose the kernel."""
    count = rows.count
    if not isinstance(options.structure, str):
        return structures.fixed(check_task_matrix("structure", options.structure, names))
    if options.named("independent") or count == 1:
        return structures.fixed(np.eye(count))
    if options.named("pooled"):
        return structures.fixed(np.ones((count, count)))
    if options.named("mean"):
        return structures.mean_regularised(count, options.coupling)
    if options.named("graph") and options.graph is not None:
        weights = check_task_matrix("graph", options.graph, names, psd=False)
        return structures.graph_regularised(weights, options.coupling)
    if options.named("clustered") and options.clusters is not None:
        labels = structures.given_clusters(options.clusters, names)
        return structures.clustered(labels, np.ones(count), options.coupling)
    if options.named("learned") and options.penalty == "auto":
        return structures.alike_inputs(rows.X, rows.tasks, count, seed)
    if prior is None:
        return structures.fixed(np.eye(count))
    if options.named("graph"):
        return structures.graph_regularised(prior, options.coupling)
    if options.named("clustered"):
        return structures.clustered(*structures.clusters_of(correlation(prior)), options.coupling)
    return structures.fixed(prior)


def _penalties(
    options: KernelOptions, alike: Floats, prior: Floats | None
) -> list[tuple[Callable[[float], Penalty], Floats]]:
    """Return each penalty to try, as a function of λ, with the matrix to start from."""
    identity, weight = np.eye(len(alike)), options.penalty_weight

    def near(centre: Floats) -> tuple[Callable[[float], Penalty], Floats]:
        values = np.linalg.eigvalsh(centre)
        if values[0] <= _SINGULAR * values[-1]:
            raise InputError(
                "prior is singular, so a learned matrix cannot be drawn towards it. Use "
                "0.9 * prior + 0.1 * identity."
            )
        return lambda strength: NearPrior(weight or strength, centre), centre

    if options.penalty == "schatten":
        return [(lambda strength: Schatten(weight or strength, options.power), identity)]
    free: list[tuple[Callable[[float], Penalty], Floats]] = [(lambda _: Trace(), identity)]
    drawn = [] if prior is None else [near(prior)]
    if options.penalty == "auto":
        return [near(alike), *free, *drawn]
    return drawn if options.penalty == "prior" else free
