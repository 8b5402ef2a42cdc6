"""What the kernel classifier and regressor share: parameters, fitting and predicting."""

from __future__ import annotations

import warnings
from dataclasses import fields
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted

from tasksim._base import Array, Booleans, Floats, InputError, Integers, Progress, check_choice
from tasksim._columns import read_groups, read_times
from tasksim._tasks import Task, number_groups
from tasksim.multitask._estimator import TaskEstimator, refusing, scaling
from tasksim.multitask._kernel._fit import KernelOptions, fit_functions
from tasksim.multitask._kernel._search import StackedTasks
from tasksim.multitask._prior import SimilarityPrior, similarity_prior
from tasksim.multitask._separable import check_task_matrix


class KernelModel(TaskEstimator):
    """Least squares with the kernel k(x, x′) A[s, t]; see :class:`KernelClassifier`."""

    __metadata_request__fit: ClassVar = {
        "task": True,
        "groups": False,
        "times": False,
        "progress": UNUSED,
    }

    def __init__(
        self,
        structure: Any = "learned",
        *,
        regularisation: float | None = None,
        kernel: Any = "rbf",
        gamma: float | None = None,
        coupling: Any = None,
        clusters: Any = None,
        graph: Any = None,
        prior: Any = None,
        penalty: str = "auto",
        penalty_weight: float | None = None,
        power: float = 2.0,
        barrier: float = 1e-4,
        tol: float = 1e-6,
        max_iter: int = 200,
        cv: int = 5,
        rank: int | None = None,
        standardise: bool = True,
        fit_intercept: bool = True,
        task_column: str | int | None = None,
        unseen: str = "error",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.structure = structure
        self.regularisation = regularisation
        self.kernel = kernel
        self.gamma = gamma
        self.coupling = coupling
        self.clusters = clusters
        self.graph = graph
        self.prior = prior
        self.penalty = penalty
        self.penalty_weight = penalty_weight
        self.power = power
        self.barrier = barrier
        self.tol = tol
        self.max_iter = max_iter
        self.cv = cv
        self.rank = rank
        self.standardise = standardise
        self.fit_intercept = fit_intercept
        self.task_column = task_column
        self.unseen = unseen
        self.random_state = random_state

    def _outputs(self, y: Array, tasks: Integers, prior: SimilarityPrior | None) -> Floats:
        """Return the columns to fit."""
        raise NotImplementedError

    def _classes_of(self, y: Array, tasks: Integers) -> Array:
        """Return labels that stand for ``y`` in balancing folds and in measuring similarity."""
        raise NotImplementedError

    def _fit(
        self,
        X: Any,
        y: Array,
        task: ArrayLike | None,
        groups: ArrayLike | None,
        times: ArrayLike | None,
        progress: Progress | None,
    ) -> None:
        options = KernelOptions(
            **{field.name: getattr(self, field.name) for field in fields(KernelOptions)}
        )
        check_choice("unseen", self.unseen, ("error", "average"))
        X, ids = self._read(X, task, reset=True)
        if len(y) != len(X):
            raise InputError(f"X has {len(X)} rows but y has {len(y)}. Give each row a value.")
        tasks, self.tasks_ = pd.factorize(np.zeros(len(X), int) if ids is None else ids, sort=True)
        names = self.tasks_.tolist()
        numbers = (
            None if groups is None else number_groups([read_groups(groups, len(X), "X")], [len(X)])
        )
        days = None if times is None else read_times(times, len(X), "X")
        with refusing():
            seed = int(check_random_state(self.random_state).randint(2**31))

        unchanged = np.zeros(X.shape[1]), np.ones(X.shape[1])
        centre, scale = scaling(X) if self.standardise else unchanged
        self._centre: Floats = centre
        self._scale: Floats = scale
        X = (X - centre) / scale
        classes = self._classes_of(y, tasks)
        prior = self.prior if options.needs_prior and len(names) > 1 else None
        if prior is None and options.needs_prior and len(names) > 1:
            own = (_task(X, classes, numbers, days, tasks == t, n) for t, n in enumerate(names))
            prior = similarity_prior(own, seed=seed)
        self.prior_ = prior if isinstance(prior, SimilarityPrior) else None
        if prior is not None:
            prior = check_task_matrix("prior", self.prior_.matrix if self.prior_ else prior, names)

        Y = self._outputs(y, tasks, self.prior_)
        self._offset = Y.mean(axis=0) * bool(self.fit_intercept)
        self._spread = (float(np.sqrt(Y.var(axis=0).sum())) or 1) if self.standardise else 1
        rows = StackedTasks(X, (Y - self._offset) / self._spread, tasks, len(names), numbers, days)
        fit = fit_functions(options, rows, names, pd.factorize(classes)[0], prior, seed, progress)

        self._basis, self._weights = fit.basis, fit.descent.solution.weights
        self.task_matrix_ = fit.descent.A
        self.regularisation_ = fit.setting.strength
        self.gamma_ = fit.setting.kernel.gamma
        self.penalty_ = fit.penalty
        self.cv_error_ = fit.setting.error * self._spread**2
        self.objective_ = np.array(fit.descent.objective)
        self.n_iter_ = max(len(self.objective_), 1)
        self.rank_ = fit.rank
        if not fit.descent.converged:
            message = f"The task matrix was still changing after max_iter={self.max_iter} steps."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _predict(self, X: Any, task: ArrayLike | None) -> tuple[Floats, Integers]:
        """Return the fitted columns at each row, and the row's task; -1 is an unseen one."""
        check_is_fitted(self, "task_matrix_")
        X, ids = self._read(X, task, reset=False)
        tasks = self._positions(ids, len(X))
        X = (X - self._centre) / self._scale
        outputs = np.empty((len(X), self._weights.shape[2]))
        for position in np.unique(tasks):
            rows = tasks == position
            weights = self._weights[position] if position != -1 else self._weights.mean(axis=0)
            outputs[rows] = self._basis.combine(X[rows], weights)
        return outputs * self._spread + self._offset, tasks


def _task(
    X: Floats, y: Array, groups: Integers | None, times: Floats | None, rows: Booleans, name: Any
) -> Task:
    own_times = None if times is None or np.isnan(times[rows]).all() else times[rows]
    return Task(X[rows], y[rows], name, None if groups is None else groups[rows], own_times)
