"""Kernel multi-task learning as scikit-learn estimators."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.multiclass import check_classification_targets

from tasksim._base import Array, Floats, InputError, Integers, Progress
from tasksim.multitask._estimator import TaskClassifierMixin, read_y, refusing
from tasksim.multitask._kernel._base import KernelModel
from tasksim.multitask._prior import SimilarityPrior


class KernelClassifier(TaskClassifierMixin, KernelModel):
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

    def fit(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike,
        task: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit all tasks at once.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
            The rows of all tasks, as finite numbers.
        y : array of shape (rows,)
            Each row's class.
        task : array of shape (rows,) or None
            Each row's task id. None means one task, unless ``task_column`` is set.
        groups, times : array of shape (rows,) or None
            As in :class:`tasksim.Task`. The cross-validation that chooses settings respects them.
        progress : callable or None
            Called with (steps done, steps in all).

        Returns
        -------
        self
            The fitted estimator.
        """
        with refusing():
            labels = read_y(self, y, None)
            check_classification_targets(labels)
        self.classes_: Array = np.unique(labels)
        if len(self.classes_) == 1:
            raise InputError(
                f"y has one class: every row is {self.classes_.tolist()[0]!r}. At least one task "
                "needs rows of another class."
            )
        self._fit(X, labels, task, groups, times, progress)
        return self

    def decision_function(
        self, X: ArrayLike | pd.DataFrame, task: ArrayLike | None = None
    ) -> Floats:
        """Score the classes of each row.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the columns that ``fit`` was given.
        task : array, one id or None
            Each row's task id, or one id for all rows.

        Returns
        -------
        ndarray
            A score for each class or, with two classes, one that favours the second.
        """
        outputs, tasks = self._predict(X, task)
        if len(self.classes_) == 2:
            return outputs[:, 0]
        return np.take_along_axis(outputs, self._columns[tasks], axis=1)

    def predict(self, X: ArrayLike | pd.DataFrame, task: ArrayLike | None = None) -> Array:
        """Predict each row's class in its task.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the columns that ``fit`` was given.
        task : array, one id or None
            Each row's task id, or one id for all rows.

        Returns
        -------
        ndarray of shape (rows,)
            The labels.
        """
        scores = self.decision_function(X, task)
        chosen = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def _classes_of(self, y: Array, tasks: Integers) -> Array:
        return y

    def _outputs(self, y: Array, tasks: Integers, prior: SimilarityPrior | None) -> Floats:
        codes, count = np.searchsorted(self.classes_, y), len(self.classes_)
        if count == 2:
            return 2.0 * codes[:, None] - 1
        matched = [prior.columns[str(name)] if prior else {} for name in self.tasks_.tolist()]
        # The last row serves unseen tasks, which take the largest task's reading of the columns.
        matched.append(matched[np.bincount(tasks).argmax()])
        self._columns = np.array([_complete(own, self.classes_.tolist()) for own in matched])
        return np.asarray(2 * np.eye(count)[self._columns[tasks, codes]] - 1)


class KernelRegressor(RegressorMixin, KernelModel):  # type: ignore[misc]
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

    def fit(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike,
        task: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit all tasks at once.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
            The rows of all tasks, as finite numbers.
        y : array of shape (rows,)
            Each row's value.
        task : array of shape (rows,) or None
            Each row's task id. None means one task, unless ``task_column`` is set.
        groups, times : array of shape (rows,) or None
            As in :class:`tasksim.Task`. The cross-validation that chooses settings respects them.
        progress : callable or None
            Called with (steps done, steps in all).

        Returns
        -------
        self
            The fitted estimator.
        """
        with refusing():
            values = read_y(self, y, np.float64)
        self._fit(X, values, task, groups, times, progress)
        return self

    def predict(self, X: ArrayLike | pd.DataFrame, task: ArrayLike | None = None) -> Floats:
        """Predict each row's value in its task.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the columns that ``fit`` was given.
        task : array, one id or None
            Each row's task id, or one id for all rows.

        Returns
        -------
        ndarray of shape (rows,)
            The values.
        """
        return self._predict(X, task)[0][:, 0]

    def score(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        task: ArrayLike | None = None,
    ) -> float:
        """Measure how well some rows are predicted.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the columns that ``fit`` was given.
        y : array of shape (rows,)
            Their true values.
        sample_weight : array or None
            The weight of each row.
        task : array, one id or None
            Each row's task id, or one id for all rows.

        Returns
        -------
        float
            R² over all rows, against the variance of all tasks together.
        """
        return float(r2_score(y, self.predict(X, task), sample_weight=sample_weight))

    def _classes_of(self, y: Array, tasks: Integers) -> Array:
        # Tied values share a rank, so a task with two values keeps two classes.
        ranks = pd.Series(y).groupby(tasks).rank().to_numpy()
        return np.asarray(ranks > (np.bincount(tasks)[tasks] + 1) / 2, dtype=int)

    def _outputs(self, y: Array, tasks: Integers, prior: SimilarityPrior | None) -> Floats:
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
