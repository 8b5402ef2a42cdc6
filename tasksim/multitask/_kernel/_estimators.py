"""Kernel multi-task learning as scikit-learn estimators."""

from __future__ import annotations

import warnings
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning

from tasksim._base import (
    Array,
    Floats,
    InputError,
    Integers,
    ProgressOption,
    check_choice,
    check_integer,
    check_number,
)
from tasksim._columns import read_groups, read_times
from tasksim._tasks import number_groups
from tasksim.multitask._estimator import MultiTaskMixin
from tasksim.multitask._kernel._fit import KernelFitter
from tasksim.multitask._kernel._least_squares import KERNELS, StackedTasks
from tasksim.multitask._kernel._structures import STRUCTURES
from tasksim.multitask._prior import SimilarityPrior
from tasksim.multitask._split import inner_splits
from tasksim.multitask._task_matrix import check_task_matrix


class KernelModel(MultiTaskMixin):
    """Least squares with the kernel k(x, x′) A[s, t]; see :class:`KernelClassifier`."""

    __metadata_request__fit: ClassVar = {"groups": False, "times": False}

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

    def fit(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike,
        task: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
        progress: ProgressOption = None,
    ) -> Self:
        """Fit all tasks at once.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
            The rows of all tasks, as finite numbers.
        y : array of shape (rows,)
            Each row's class or, for a regressor, its value.
        task : array of shape (rows,) or None
            Each row's task id. None means one task, unless ``task_column`` is set.
        groups, times : array of shape (rows,) or None
            As in :class:`tasksim.Task`. The cross-validation that chooses settings respects them.
        progress : callable, bool or None
            Called with (steps done, steps in all). True shows a bar.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        X, y, tasks = self._read_training(X, y, task, standardise=self.standardise)
        numbers, days = None, None
        if groups is not None:
            numbers = number_groups([read_groups(groups, len(X), "X")], [len(X)])
        if times is not None:
            days = read_times(times, len(X), "X")
        labels, prior = self._labels(y, tasks), None
        self.prior_: SimilarityPrior | None = None
        if self._needs_prior() and len(self.tasks_) > 1:
            prior = self.prior
            if prior is None:
                prior = self._measure_prior(X, labels, tasks, numbers, days)
            if isinstance(prior, SimilarityPrior):
                self.prior_, prior = prior, prior.matrix
            prior = check_task_matrix("prior", prior, self.tasks_.tolist())

        Y = self._outputs(y, tasks)
        self._offset = Y.mean(axis=0) if self.fit_intercept else 0.0
        self._spread = (float(np.sqrt(Y.var(axis=0).sum())) or 1) if self.standardise else 1
        rows = StackedTasks(X, (Y - self._offset) / self._spread, tasks, len(self.tasks_))
        splits = inner_splits(self.cv, self._seed, numbers, days, tasks, pd.factorize(labels)[0])
        fitter = KernelFitter(self, rows, splits, self._seed, progress)
        setting = fitter.choose(prior)
        self._basis, descent, self.rank_ = fitter.fit(setting)

        self._weights = descent.solution.weights
        self.task_matrix_ = descent.A
        self.regularisation_ = setting.strength
        self.gamma_ = setting.kernel.gamma
        self.penalty_ = None if setting.penalty is None else setting.penalty.name
        self.cv_error_ = setting.error * self._spread**2
        self.objective_ = np.array(descent.objective)
        self.n_iter_ = max(len(self.objective_), 1)
        if not descent.converged:
            message = f"The task matrix was still changing after max_iter={self.max_iter} steps."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _labels(self, y: Array, tasks: Integers) -> Array:
        """Return labels that stand for ``y`` in balancing folds and in measuring similarity."""
        raise NotImplementedError

    def _outputs(self, y: Array, tasks: Integers) -> Floats:
        """Return the columns to fit, of shape (rows, outputs)."""
        raise NotImplementedError

    def _functions(self, X: Floats, tasks: Integers) -> Floats:
        """Return the fitted columns at each row."""
        outputs = np.empty((len(X), self._weights.shape[2]))
        for position in np.unique(tasks):
            rows = tasks == position
            weights = self._weights[position] if position != -1 else self._weights.mean(axis=0)
            outputs[rows] = self._basis.combine(X[rows], weights)
        return outputs * self._spread + self._offset

    def _check_parameters(self) -> None:
        if self.structure is None or np.isscalar(self.structure):
            check_choice("structure, unless a matrix,", self.structure, STRUCTURES)
        if not callable(self.kernel):
            check_choice("kernel, unless a function,", self.kernel, KERNELS)
        check_choice("penalty", self.penalty, ("auto", "trace", "schatten", "prior"))
        for name in ("regularisation", "gamma", "penalty_weight"):
            value = getattr(self, name)
            if value is not None and check_number(name, value) <= 0:
                raise InputError(f"{name} must be above 0, or None for the default; got {value}.")
        check_number("power", self.power, 1, 20)
        check_number("barrier", self.barrier, 1e-8, 1e4)
        check_number("tol", self.tol, 0)
        check_integer("max_iter", self.max_iter, 1)
        check_integer("cv", self.cv, 2)
        if self.rank is not None:
            check_integer("rank", self.rank, 1)

    def _needs_prior(self) -> bool:
        """Return whether the task matrix depends on the tasks' similarity."""
        if not isinstance(self.structure, str):
            return False
        if self.structure == "learned":
            return self.penalty == "prior" or (self.penalty == "auto" and self.prior is not None)
        return (
            self.structure == "similarity"
            or (self.structure == "clustered" and self.clusters is None)
            or (self.structure == "graph" and self.graph is None)
        )


class KernelClassifier(KernelModel, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify the rows of several tasks with one kernel, k(x, x′) A[s, t].

    The task matrix A says how much two tasks borrow from each other; a negative entry means
    that they borrow with their labels swapped. The loss is the sum of each task's mean squared
    error, so every task counts equally whatever its size. Classes are coded ±1, in one column
    if there are two and otherwise in one column each. All tasks share ``classes_``, so a task
    whose rows have one class learns the others from related tasks.

    Parameters
    ----------
    structure : str or matrix
        "independent", "pooled", "mean", "clustered", "graph", "similarity", "learned", or A
        itself: a PSD array in the order of ``tasks_``, or a DataFrame labelled with task ids.
    regularisation : float or None
        λ, the weight of the penalty on the functions. With independent tasks it is
        ``KernelRidge``'s ``alpha`` divided by the task's rows. None cross-validates it.
    kernel : {"rbf", "matern", "linear"} or callable
        The input kernel. A callable takes two arrays of rows and returns their kernel matrix.
    gamma : float or None
        The RBF kernel is exp(−gamma d²), and Matérn's length scale is 1/√(2 gamma). None
        chooses it by cross-validation.
    coupling : float, three floats or None
        ρ for "mean", "graph" and "clustered", or (ε_mean, ε_between, ε_within) for the last.
        None chooses it by cross-validation.
    clusters : mapping, sequence or None
        Each task's cluster, for "clustered". None groups the tasks by ``prior``.
    graph : matrix or None
        Symmetric weights, which may be negative, for "graph". None uses ``prior``.
    prior : result of similarity_prior, matrix or None
        A₀, the task matrix that is expected beforehand. If it is needed and None, it is
        measured on the rows given to ``fit``.
    penalty : {"auto", "trace", "schatten", "prior"}
        F(A), for "learned": the constraint tr A = T; γ tr(Aᵖ); or γ tr(A₀⁻¹A + A⁻¹A₀). "auto"
        cross-validates "trace" against "prior" with an A₀ that couples tasks whose rows look
        alike, and against "prior" with ``prior`` if that is given.
    penalty_weight : float or None
        γ, the weight of F(A). None sets it to λ.
    power : float
        p, for "schatten". 1 gives the nuclear norm, and a larger p shares less.
    barrier : float
        The final δ of the term δ²I that keeps a learned A invertible. δ starts at 1, and is
        divided by ten until it reaches this value.
    tol, max_iter : float, int
        Each barrier ends when the objective falls by less than this share, or after this
        many steps.
    cv : int
        The number of folds. Each task and class is spread evenly over them.
    rank : int or None
        Approximate the input kernel with this many features. None is exact up to 2,000 rows
        and uses 50 to 500 Nyström features beyond, fewer with more tasks. Cross-validation
        uses 50 to 300 above 700 rows. A linear kernel stays exact while tasks × columns² is
        at most 3 million.
    standardise : bool
        Scale the columns, and the outputs, over all tasks together.
    fit_intercept : bool
        Centre the outputs, and give each task a lightly penalised intercept.
    task_column : str, int or None
        The column of X that holds task ids, in place of the ``task`` argument.
    unseen : {"error", "average"}
        For a task that ``fit`` did not see: refuse, or use the mean of all tasks' functions.
    random_state : int, RandomState or None
        Seeds the folds, the features and the similarity.

    Attributes
    ----------
    tasks_, classes_ : ndarray
        The task ids and the labels, sorted.
    task_matrix_ : ndarray of shape (tasks, tasks)
        A, in the order of ``tasks_``.
    regularisation_, gamma_, penalty_
        The values used. ``penalty_`` is None unless A was learned.
    prior_ : result of similarity_prior or None
        The similarity, if one was used.
    cv_error_ : float
        The held-out squared error of the chosen setting; NaN if none was cross-validated.
    objective_ : ndarray
        The barrier objective after each step; ``n_iter_`` counts them.
    rank_ : int or None
        The most features that the approximation could use; None if the fit is exact.

    Notes
    -----
    The fit minimises V + λ Σ A⁻¹[s, t] ⟨fₛ, fₜ⟩, where V sums the tasks' mean squared errors.
    With T tasks, and J the matrix whose entries are all 1/T, the structures are:

    - "independent": A = I, which is separate kernel ridge regression.
    - "pooled": A is all ones, which is one model for all rows.
    - "mean": A⁻¹ = I + ρ(I − J).
    - "clustered": A⁻¹ = ε_mean J + ε_between (Π − J) + ε_within (I − Π), where Π averages
      within clusters. One number ρ stands for (1, 1, 1 + ρ).
    - "graph": A⁻¹ = I + ρL, where L is the graph's signed Laplacian.
    - "similarity": A = A₀.
    - "learned": A and the functions together minimise the convex V + λ tr(A⁻¹M) + F(A), where
      M holds the products ⟨fₛ, fₜ⟩ plus δ²I [1]_. The "trace" penalty suits tasks that mix a few
      shared functions, and "prior" suits a matrix that is roughly known.

    References
    ----------
    .. [1] Ciliberto, Mroueh, Poggio and Rosasco, "Convex learning of multiple tasks and their
       structure", ICML 2015.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]] * 2, list("aabbbbaa")
    >>> model = KernelClassifier().fit(X, y, task=[1, 1, 1, 1, 2, 2, 2, 2])
    >>> model.predict([[0], [0]], task=[1, 2]).tolist()
    ['a', 'b']
    """

    def decision_function(
        self, X: ArrayLike | pd.DataFrame, task: ArrayLike | None = None
    ) -> Floats:
        """Score the classes of each row.

        Parameters
        ----------
        X, task
            As in :meth:`predict`.

        Returns
        -------
        ndarray
            A score for each class or, with two classes, one that favours the second.
        """
        return self._scores(*self._read_new(X, task))

    def _scores(self, X: Floats, tasks: Integers) -> Floats:
        outputs = self._functions(X, tasks)
        if len(self.classes_) == 2:
            return outputs[:, 0]
        return np.take_along_axis(outputs, self._columns[tasks], axis=1)

    def _predict(self, X: Floats, tasks: Integers) -> Array:
        scores = self._scores(X, tasks)
        chosen = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def _labels(self, y: Array, tasks: Integers) -> Array:
        return np.asarray(self.classes_[y])

    def _outputs(self, y: Array, tasks: Integers) -> Floats:
        count = len(self.classes_)
        if count == 2:
            return 2.0 * y[:, None] - 1
        names = self.tasks_.tolist()
        matched = [self.prior_.columns[str(name)] if self.prior_ else {} for name in names]
        # The last row serves unseen tasks, which take the largest task's reading of the columns.
        matched.append(matched[np.bincount(tasks).argmax()])
        self._columns = np.array([_complete(own, self.classes_.tolist()) for own in matched])
        return np.asarray(2 * np.eye(count)[self._columns[tasks, y]] - 1)


class KernelRegressor(KernelModel, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predict a number for the rows of several tasks with one kernel, k(x, x′) A[s, t].

    Where a similarity is needed, each task is cut into two classes at its median.

    Parameters
    ----------
    structure, regularisation, kernel, gamma, coupling, clusters, graph, prior
        The model, as in :class:`KernelClassifier`.
    penalty, penalty_weight, power, barrier, tol, max_iter
        How the task matrix is learned, as in :class:`KernelClassifier`.
    cv, rank, standardise, fit_intercept, task_column, unseen, random_state
        As in :class:`KernelClassifier`.

    Attributes
    ----------
    tasks_, task_matrix_, regularisation_, gamma_, penalty_, prior_, cv_error_, objective_, rank_
        As in :class:`KernelClassifier`.

    References
    ----------
    .. [1] Ciliberto, Mroueh, Poggio and Rosasco, "Convex learning of multiple tasks and their
       structure", ICML 2015.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [0], [3]], [0, 2, 4, 6, 1, 7]
    >>> model = KernelRegressor(kernel="linear").fit(X, y, task=list("aaaabb"))
    >>> model.predict([[2]], task="b").round().tolist()
    [5.0]
    """

    def _predict(self, X: Floats, tasks: Integers) -> Floats:
        return self._functions(X, tasks)[:, 0]

    def _labels(self, y: Array, tasks: Integers) -> Array:
        # Tied values share a rank, so a task with two values keeps two classes.
        ranks = pd.Series(y).groupby(tasks).rank().to_numpy()
        return np.asarray(ranks > (np.bincount(tasks)[tasks] + 1) / 2, dtype=int)

    def _outputs(self, y: Array, tasks: Integers) -> Floats:
        return y[:, None]


def _complete(matched: dict[Any, int], classes: list[Any]) -> list[int]:
    """Return each class's column. Classes without a match take the columns left over."""
    taken = {
        label: matched[label]
        for label in classes
        if matched.get(label, len(classes)) < len(classes)
    }
    spare = (column for column in range(len(classes)) if column not in taken.values())
    return [taken[label] if label in taken else next(spare) for label in classes]
