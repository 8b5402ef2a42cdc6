"""A scikit-learn classifier whose tasks share the hidden layers of a network."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from tasksim._base import (
    Array,
    Booleans,
    Floats,
    InputError,
    Integers,
    Option,
    Progress,
    ProgressOption,
    check_choice,
    check_integer,
    check_number,
    stages,
    tracked,
)
from tasksim.multitask._estimator import MultiTaskMixin
from tasksim.multitask._gradients._aggregate import AGGREGATORS, combine
from tasksim.multitask._prior import GROUP_THRESHOLD, check_affinity, group_tasks


class NetworkClassifier(MultiTaskMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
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
        threshold: float = GROUP_THRESHOLD,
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
        progress: ProgressOption = None,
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
        progress : callable, bool or None
            Called with (steps done, steps in all). True shows a bar.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        rows, codes, tasks = self._read_training(X, y, task)
        count = len(self.tasks_)
        self._present = np.zeros((count, len(self.classes_)), dtype=bool)
        self._present[tasks, codes] = True
        groups = self._trunk_groups(rows, codes, tasks)
        self.cosines_ = np.where(np.eye(count), 1, np.nan)
        self.loss_curve_ = np.zeros((self.max_iter, count))
        self._heads: dict[int, tuple[MultiHeadNetwork, int]] = {}
        for group, report in zip(groups, stages(progress, *[1] * len(groups)), strict=True):
            self._train(rows, codes, tasks, group, report)
        self.groups_ = [self.tasks_[group].tolist() for group in groups]
        self.n_iter_ = self.max_iter
        return self

    def predict_proba(self, X: ArrayLike | pd.DataFrame, task: ArrayLike | None = None) -> Floats:
        """Predict the probability of each class in each row's task.

        Parameters
        ----------
        X, task
            As in :meth:`predict`.

        Returns
        -------
        ndarray of shape (rows, classes)
            A column for each of ``classes_``.
        """
        return self._probabilities(*self._read_new(X, task))

    def _predict(self, X: Floats, tasks: Integers) -> Array:
        return np.asarray(self.classes_[self._probabilities(X, tasks).argmax(axis=1)])

    def _probabilities(self, X: Floats, tasks: Integers) -> Floats:
        probabilities = np.zeros((len(X), len(self.classes_)))
        for position in np.unique(tasks).tolist():
            rows = tasks == position
            averaged = range(len(self.tasks_)) if position == -1 else [position]
            for task in averaged:
                if task in self._heads:
                    network, head = self._heads[task]
                    probabilities[rows] += network.probabilities(X[rows], head) / len(averaged)
                else:  # it has one class
                    probabilities[rows] += self._present[task] / len(averaged)
        return probabilities

    @property
    def _widths(self) -> list[int]:
        sizes = self.hidden_layer_sizes
        return list(sizes) if isinstance(sizes, Iterable) else [sizes]

    def _check_parameters(self) -> None:
        check_choice("method", self.method, AGGREGATORS)
        check_choice("structure", self.structure, ("shared", "similarity", "independent"))
        check_number("threshold", self.threshold, 0, 1)
        if self.prior is not None and self.structure == "shared":
            raise InputError(
                "prior has no effect on one shared trunk. Set ",
                Option("structure", "similarity"),
                ".",
            )
        if not self._widths:
            raise InputError("hidden_layer_sizes is empty, which leaves no trunk. Try (32,).")
        for width in self._widths:
            check_integer("Each of hidden_layer_sizes", width, 1)
        check_number("alpha", self.alpha, 0)
        check_number("learning_rate", self.learning_rate, 1e-12)
        check_integer("max_iter", self.max_iter, 1)
        check_integer("batch_size", self.batch_size, 1)

    def _trunk_groups(self, X: Floats, codes: Integers, tasks: Integers) -> list[Integers]:
        """Return the positions of the tasks on each trunk."""
        varied = np.flatnonzero(self._present.sum(axis=1) > 1)
        labels: Integers = varied if self.structure == "independent" else np.zeros_like(varied)
        if self.structure == "similarity" and len(varied) > 1:
            prior = self._measure_prior(X, codes, tasks) if self.prior is None else self.prior
            alike = check_affinity(prior, self.tasks_.tolist())
            labels = group_tasks(alike[np.ix_(varied, varied)], self.threshold)
        return [varied[labels == label] for label in pd.unique(labels)]

    def _train(
        self, X: Floats, codes: Integers, tasks: Integers, group: Integers, progress: Progress
    ) -> None:
        """Run Adam on the aggregated gradient of the tasks that share one trunk."""
        rng = np.random.default_rng(self._seed)
        network = MultiHeadNetwork([X.shape[1], *self._widths], self._present[group], rng)
        members = [np.flatnonzero(tasks == task) for task in group]
        sizes = np.array([[len(rows)] for rows in members])
        pool, starts = np.concatenate(members), sizes.cumsum(axis=0) - sizes
        # A batch has the shape (tasks, slots). A large task draws its rows at random. A small
        # one brings them all, and pads the slots that are left with rows of no weight.
        slots = np.arange(min(self.batch_size, sizes.max()))
        shares = np.where(slots < sizes, 1 / np.minimum(sizes, len(slots)), 0)

        trunk_optimiser, head_optimiser = Adam(network.trunk), Adam(network.heads)
        cosines = np.zeros((len(group), len(group)))
        for step in tracked(range(self.max_iter), progress):
            drawn = (rng.random(shares.shape) * sizes).astype(int)
            rows = pool[starts + np.where(sizes > len(slots), drawn, slots % sizes)]
            with np.errstate(over="ignore", invalid="ignore"):
                losses, trunk, heads = network.gradients(X[rows], codes[rows], shares)
                if not np.isfinite(np.vdot(trunk, trunk) + np.vdot(heads, heads)):
                    raise InputError("Training diverged. Lower learning_rate.")
            self.loss_curve_[step, group] = losses
            # A Gaussian prior on the weights, spread over the rows that train each of them.
            trunk += self.alpha / len(pool) * network.trunk
            heads[:, :-1] += self.alpha / sizes[:, None] * network.heads[:, :-1]
            # A task with a trunk of its own takes plain steps, so all methods share one baseline.
            direction = trunk[0]
            if len(group) > 1:
                bargain = combine(trunk, self.method, self._seed + step)
                direction = bargain.direction
                cosines += bargain.cosines / self.max_iter
            rate = self.learning_rate * (1 + math.cos(math.pi * step / self.max_iter)) / 2
            trunk_optimiser.step(direction, rate)
            head_optimiser.step(heads, rate)
        np.fill_diagonal(cosines, 1)
        self.cosines_[np.ix_(group, group)] = cosines
        self._heads |= {task: (network, head) for head, task in enumerate(group.tolist())}


class MultiHeadNetwork:
    """ReLU layers that all tasks share, then a linear head for each task.

    ``trunk`` is a flat vector, and ``layers`` are views of it. The last row of a layer or head
    is its bias. ``present[task]`` marks the classes that the task's head chooses among.
    """

    def __init__(self, sizes: Sequence[int], present: Booleans, rng: np.random.Generator) -> None:
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(sizes)]
        parts = [rng.normal(0, math.sqrt(1 / shape[0]), shape).ravel() for shape in shapes]
        self.trunk: Floats = np.concatenate(parts)
        self._shapes, self._ends = shapes, np.cumsum([part.size for part in parts])
        # Heads start at zero, so nothing depends on which class has which name.
        self.heads: Floats = np.zeros((len(present), sizes[-1] + 1, present.shape[1]))
        self._barred = np.where(present, 0, -np.inf)[:, None]

    @property
    def layers(self) -> list[Floats]:
        return [
            self.trunk[end - rows * columns : end].reshape(rows, columns)
            for (rows, columns), end in zip(self._shapes, self._ends, strict=True)
        ]

    def probabilities(self, X: Floats, task: int) -> Floats:
        """Return one task's class probabilities."""
        head = self.heads[task]
        scores = self._activations(X)[-1] @ head[:-1] + head[-1] + self._barred[task]
        return np.asarray(softmax(scores, axis=1))

    def gradients(
        self, X: Floats, codes: Integers, shares: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return each task's cross-entropy, and its gradients for the trunk and for its head.

        Every argument's first axis is the task, and its second the row. ``shares`` weighs the
        rows, and is zero for those that pad a small task.
        """
        activations = self._activations(X)
        scores = activations[-1] @ self.heads[:, :-1] + self.heads[:, -1:] + self._barred
        logs = log_softmax(scores, axis=2)
        truth = np.arange(len(X))[:, None], np.arange(X.shape[1]), codes
        error = np.exp(logs)
        error[truth] -= 1
        error *= shares[:, :, None]
        gradients = [_layer_gradient(activations[-1], error)]
        above = [self.heads, *self.layers[:0:-1]]
        for (outputs, inputs), weights in zip(pairwise(activations[::-1]), above, strict=True):
            error = (error @ weights[..., :-1, :].swapaxes(-1, -2)) * (outputs > 0)
            gradients.append(_layer_gradient(inputs, error).reshape(len(X), -1))
        return -(logs[truth] * shares).sum(axis=1), np.hstack(gradients[:0:-1]), gradients[0]

    def _activations(self, X: Floats) -> list[Floats]:
        activations = [X]
        for layer in self.layers:
            activations.append(np.maximum(activations[-1] @ layer[:-1] + layer[-1], 0))
        return activations


def _layer_gradient(inputs: Floats, error: Floats) -> Floats:
    return np.concatenate([inputs.swapaxes(1, 2) @ error, error.sum(1, keepdims=True)], axis=1)


class Adam:
    """Kingma and Ba's optimiser, with their constants. It updates ``parameters`` in place."""

    def __init__(self, parameters: Floats) -> None:
        self.parameters, self.steps = parameters, 0
        self.mean, self.square = np.zeros_like(parameters), np.zeros_like(parameters)

    def step(self, gradient: Floats, rate: float) -> None:
        self.steps += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.001 * (gradient * gradient - self.square)
        spread = np.sqrt(self.square / (1 - 0.999**self.steps)) + 1e-8
        self.parameters -= rate / (1 - 0.9**self.steps) * self.mean / spread
