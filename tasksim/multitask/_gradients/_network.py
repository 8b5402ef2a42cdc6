"""A scikit-learn classifier whose tasks share the hidden layers of a network."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from tasksim._base import (
    Array,
    Floats,
    InputError,
    Integers,
    Option,
    Progress,
    check_choice,
    check_integer,
    check_number,
    stages,
)
from tasksim._tasks import Task
from tasksim.multitask._affinity import check_affinity
from tasksim.multitask._estimator import (
    TaskClassifierMixin,
    TaskEstimator,
    read_y,
    refusing,
    scaling,
)
from tasksim.multitask._gradients._aggregate import AGGREGATORS
from tasksim.multitask._gradients._training import MultiHeadNetwork, TrainingSettings, train
from tasksim.multitask._prior import group_tasks, similarity_prior


class NetworkClassifier(TaskClassifierMixin, TaskEstimator):
    """Classify the rows of several tasks with shared hidden layers and a head for each task.

    At each step every task computes its own gradient for the shared trunk, and
    :func:`aggregate` makes one direction of them. A task's loss is a mean over its rows, so
    tasks count equally whatever their size. A head chooses among the classes that its task's
    rows had; a task with one class always predicts it, and has no say in any trunk.

    Parameters
    ----------
    method : {"nash", "mean", "mgda", "pcgrad", "cagrad", "upgrad"}
        How the gradients are combined.
    structure : {"shared", "similarity", "independent"}
        One trunk for all tasks; one for each group of similar tasks; or one for each task,
        which is the single-task baseline.
    prior : result of similarity_prior, matrix or None
        The similarities that form the groups; signs are ignored. If it is needed and None, it
        is measured on the rows given to ``fit``.
    threshold : float
        The mean similarity at which two groups join.
    hidden_layer_sizes : int or sequence of int
        The width of each of the trunk's ReLU layers.
    alpha : float
        The L2 penalty, divided by the number of rows that train a weight. It is not tuned
        automatically, so use a grid search.
    learning_rate : float
        Adam's first step size. It falls to zero along a cosine.
    max_iter : int
        The number of steps.
    batch_size : int
        The most rows that a task brings to a step. Raise it, or ``max_iter``, for large tasks.
    task_column : str, int or None
        The column of X that holds task ids, in place of the ``task`` argument.
    unseen : {"error", "average"}
        For a task that ``fit`` did not see: refuse, or average all tasks' probabilities.
    random_state : int, RandomState or None
        Seeds the weights, the batches and the similarity.

    Attributes
    ----------
    tasks_, classes_ : ndarray
        The task ids and the labels, sorted.
    groups_ : list of list
        The ids of the tasks on each trunk.
    cosines_ : ndarray of shape (tasks, tasks)
        The cosine between two tasks' gradients, averaged over the steps. It is NaN for tasks
        that share no trunk.
    loss_curve_ : ndarray of shape (steps, tasks)
        Each task's cross-entropy on each step's rows; ``n_iter_`` counts the steps.

    References
    ----------
    .. [1] Navon et al., "Multi-task learning as a bargaining game", ICML 2022.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]] * 2, list("aabb" "bbaa")
    >>> model = NetworkClassifier().fit(X, y, task=[1, 1, 1, 1, 2, 2, 2, 2])
    >>> model.predict([[0], [0]], task=[1, 2]).tolist()
    ['a', 'b']
    """

    __metadata_request__predict_proba: ClassVar = {"task": True}

    def __init__(
        self,
        method: str = "nash",
        *,
        structure: str = "shared",
        prior: Any = None,
        threshold: float = 0.25,
        hidden_layer_sizes: int | Iterable[int] = (32,),
        alpha: float = 1.0,
        learning_rate: float = 0.03,
        max_iter: int = 300,
        batch_size: int = 128,
        task_column: str | int | None = None,
        unseen: str = "error",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.method = method
        self.structure = structure
        self.prior = prior
        self.threshold = threshold
        self.hidden_layer_sizes = hidden_layer_sizes
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.task_column = task_column
        self.unseen = unseen
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike,
        task: ArrayLike | None = None,
        *,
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
        progress : callable or None
            Called with (steps done, steps in all).

        Returns
        -------
        self
            The fitted estimator.
        """
        settings = self._settings()
        with refusing():
            labels = read_y(self, y, None)
            check_classification_targets(labels)
        rows, ids = self._read(X, task, reset=True)
        if len(labels) != len(rows):
            raise InputError(
                f"X has {len(rows)} rows but y has {len(labels)}. Give each row a label."
            )
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) == 1:
            raise InputError(
                f"y has one class: every row is {self.classes_.tolist()[0]!r}. At least one task "
                "needs rows of another class."
            )
        tasks, self.tasks_ = pd.factorize(np.zeros_like(codes) if ids is None else ids, sort=True)
        count = len(self.tasks_)
        self._centre, self._scale = scaling(rows)
        rows = (rows - self._centre) / self._scale
        self._present = np.zeros((count, len(self.classes_)), dtype=bool)
        self._present[tasks, codes] = True
        members = np.split(np.argsort(tasks, kind="stable"), np.cumsum(np.bincount(tasks))[:-1])
        groups = self._groups(rows, codes, members, settings.seed)
        reporters = stages(progress, *[1] * len(groups))
        self.cosines_ = np.where(np.eye(count), 1, np.nan)
        self.loss_curve_ = np.zeros((settings.steps, count))
        heads: dict[int, tuple[MultiHeadNetwork, int]] = {}
        for group, report in zip(groups, reporters, strict=True):
            own = [members[task] for task in group]
            trained = train(rows, codes, own, self._present[group], settings, report)
            heads |= {task: (trained.network, head) for head, task in enumerate(group.tolist())}
            self.cosines_[np.ix_(group, group)] = trained.cosines
            self.loss_curve_[:, group] = trained.losses
        self._heads, self.n_iter_ = heads, settings.steps
        self.groups_ = [self.tasks_[group].tolist() for group in groups]
        return self

    def predict_proba(self, X: ArrayLike | pd.DataFrame, task: ArrayLike | None = None) -> Floats:
        """Predict the probability of each class in each row's task.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the columns that ``fit`` was given.
        task : array, one id or None
            Each row's task id, or one id for all rows.

        Returns
        -------
        ndarray of shape (rows, classes)
            A column for each of ``classes_``.
        """
        check_is_fitted(self, "groups_")
        rows, ids = self._read(X, task, reset=False)
        tasks = self._positions(ids, len(rows))
        rows = (rows - self._centre) / self._scale
        probabilities = np.zeros((len(rows), len(self.classes_)))
        for position in np.unique(tasks).tolist():
            chosen = tasks == position
            averaged = range(len(self.tasks_)) if position == -1 else [position]
            for each in averaged:
                probabilities[chosen] += self._probabilities(rows[chosen], each) / len(averaged)
        return probabilities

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
        chosen = self.predict_proba(X, task).argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def _probabilities(self, X: Floats, task: int) -> Floats:
        if task not in self._heads:
            return np.asarray(self._present[task], dtype=float)
        network, head = self._heads[task]
        return network.probabilities(X, head)

    def _settings(self) -> TrainingSettings:
        check_choice("structure", self.structure, ("shared", "similarity", "independent"))
        check_choice("unseen", self.unseen, ("error", "average"))
        check_number("threshold", self.threshold, 0, 1)
        if self.prior is not None and self.structure == "shared":
            raise InputError(
                "prior has no effect on one shared trunk. Set ",
                Option("structure", "similarity"),
                ".",
            )
        sizes = self.hidden_layer_sizes
        widths = list(sizes) if isinstance(sizes, Iterable) else [sizes]
        if not widths:
            raise InputError("hidden_layer_sizes is empty, which leaves no trunk. Try (32,).")
        with refusing():
            seed = int(check_random_state(self.random_state).randint(2**31))
        return TrainingSettings(
            method=check_choice("method", self.method, AGGREGATORS),
            widths=tuple(check_integer("Each of hidden_layer_sizes", w, 1) for w in widths),
            alpha=check_number("alpha", self.alpha, 0),
            rate=check_number("learning_rate", self.learning_rate, 1e-12),
            steps=check_integer("max_iter", self.max_iter, 1),
            batch=check_integer("batch_size", self.batch_size, 1),
            seed=seed,
        )

    def _groups(
        self, X: Floats, codes: Integers, members: Sequence[Integers], seed: int
    ) -> list[Integers]:
        """Return the positions of the tasks on each trunk."""
        varied = np.flatnonzero(self._present.sum(axis=1) > 1)
        labels: Integers = varied if self.structure == "independent" else np.zeros_like(varied)
        if self.structure == "similarity" and len(varied) > 1:
            names, prior = self.tasks_.tolist(), self.prior
            if prior is None:
                tasks = (Task(X[m], codes[m], n) for m, n in zip(members, names, strict=True))
                prior = similarity_prior(tasks, seed=seed)
            alike = check_affinity("prior", prior, names)
            labels = group_tasks(alike[np.ix_(varied, varied)], self.threshold)
        return [varied[labels == label] for label in pd.unique(labels)]
