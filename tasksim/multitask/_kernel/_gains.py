"""What each task gains from kernel multi-task learning, on rows that it did not learn from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error

from tasksim._base import Array, Floats, ProgressOption, check_seed, stages
from tasksim._columns import all_classes, matching_classes, winsorised, without_warnings
from tasksim._tasks import PreparedTasks, Task
from tasksim.multitask._gains import Gains, HeldOut, hold_out, measure_gains
from tasksim.multitask._kernel._estimators import KernelClassifier, KernelRegressor
from tasksim.multitask._prior import SimilarityPrior
from tasksim.multitask._task_matrix import check_task_matrix, correlation
from tasksim.multitask._wording import note

#: The options that also bind the single-task baseline.
_SHARED = ("kernel", "gamma", "cv", "rank", "standardise", "fit_intercept", "random_state")


@dataclass(frozen=True, eq=False, repr=False)
class KernelGains(Gains):
    """The result of :func:`kernel_gains`.

    Attributes
    ----------
    table, gain, gain_low, gain_high, outcome, balanced, guessing, warnings
        As in :class:`Gains`.
    task_matrix : DataFrame
        The task matrix, rescaled to a unit diagonal.
    settings : dict
        The structure, and what cross-validation chose.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Examples
    --------
    >>> from tasksim.multitask import toy_family
    >>> kernel_gains(toy_family()[:2], structure="mean", gamma=1).settings["structure"]
    'mean'
    """

    task_matrix: pd.DataFrame
    settings: dict[str, Any]
    notes: tuple[str, ...]

    def _fields(self) -> dict[str, Any]:
        matrix = self.task_matrix.to_numpy()
        return super()._fields() | {"task_matrix": matrix, "settings": self.settings}


def kernel_gains(
    tasks: Iterable[Task],
    test: Iterable[Task] | None = None,
    *,
    seed: int = 0,
    progress: ProgressOption = None,
    **options: Any,
) -> KernelGains:
    """Test a kernel multi-task model against the same model fitted to each task alone.

    The model is a :class:`KernelClassifier`, or a :class:`KernelRegressor` for numeric outcomes.

    Parameters
    ----------
    tasks : iterable of Task
        Two or more tasks, all with classes or all with numbers. Their columns are encoded as in
        :func:`tasksim.compare`.
    test : iterable of Task or None
        Each task's test rows. None holds out 30% of ``tasks`` with :func:`split_tasks`.
    seed : int
        Seeds the split and the models.
    progress : callable, bool or None
        Called with (steps done, steps in all). True shows a bar.
    **options
        Parameters of :class:`KernelClassifier`, such as ``structure``.

    Returns
    -------
    KernelGains
        Each task's test accuracy or R² alone and together, and the task matrix.

    Notes
    -----
    If the tasks share no class names, their classes are matched in sorted order. A numeric
    outcome is standardised within each task, so tasks may differ in level and scale.

    References
    ----------
    .. [1] Ciliberto, Mroueh, Poggio and Rosasco, "Convex learning of multiple tasks and their
       structure", ICML 2015.

    Examples
    --------
    >>> from tasksim.multitask import toy_family
    >>> opposed = toy_family(100)[1:3]
    >>> kernel_gains(opposed, structure="pooled", gamma=1).gain_high < 0
    True
    """
    held = hold_out(tasks, test, check_seed(seed), one_class=True, numbers=True)
    train, names, notes = held.train, held.train.names, list(held.notes)
    numeric = held.test[0].outcome == "number"
    numbers, by_name = _number_labels(held)
    if not by_name:
        notes.append(note("classes in order"))
    for name in ("structure", "graph", "prior"):
        if name in options:
            options[name] = _labelled(name, options[name], names, numbers)
    options.setdefault("random_state", seed)
    kind = KernelRegressor if numeric else KernelClassifier
    together = kind(**options)
    alone = kind("independent", **{name: options[name] for name in _SHARED if name in options})

    y, y_test, units = zip(*map(_outcomes, train.tasks, held.test, numbers), strict=True)
    rows = np.concatenate(train.X), np.concatenate(y), np.repeat(names, [len(own) for own in y])
    groups, times = np.concatenate(held.train_groups), _stacked_times(train)
    predicted = []
    for model, report in zip((alone, together), stages(progress, 0.3, 0.7), strict=True):
        model.fit(*rows, groups=groups, times=times, progress=report)
        with without_warnings():  # they would name encoded columns, of rows that are not new
            predicted.append([_predict(model, held, k, y[k]) for k in range(len(names))])
    score = _terms_of_r2 if numeric else np.equal
    scores_alone, scores_together = (list(map(score, own, y_test)) for own in predicted)
    errors: dict[str, Any] = {}
    if numeric:
        for column, own in zip(("rmse_alone", "rmse_together"), predicted, strict=True):
            errors[column] = np.multiply(units, list(map(root_mean_squared_error, y_test, own)))
        for name, task in zip(names, held.test, strict=True):
            if not np.ptp(task.y):
                notes.append(note("constant test rows", name))
    if together.rank_:
        notes.append(note("approximate kernel", rank=together.rank_))
    if together.prior_:
        notes += together.prior_.notes

    index = pd.Index(names, name="task")
    matrix = pd.DataFrame(correlation(together.task_matrix_), together.tasks_, together.tasks_)
    return KernelGains(
        **measure_gains(held, scores_alone, scores_together, **errors),
        task_matrix=matrix.reindex(index=index, columns=index),
        settings={
            "structure": together.structure if isinstance(together.structure, str) else "given",
            "penalty": together.penalty_,
            "regularisation": together.regularisation_,
            "gamma": together.gamma_,
            "seed": seed,
        },
        notes=tuple(notes),
    )


def _predict(
    model: KernelClassifier | KernelRegressor, held: HeldOut, task: int, y: Array
) -> Array:
    """Predict the test rows of a task whose training outcomes are ``y``."""
    X, name = held.X_test[task], held.train.names[task]
    if isinstance(model, KernelRegressor):
        return model.predict(X, name)
    # Classes are coded ±1, so least squares estimates 2 p(class | x) − 1.
    scores = model.decision_function(X, name)
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    chosen = held.decide((scores + 1) / 2, np.searchsorted(model.classes_, y))
    return np.asarray(model.classes_[chosen])


def _number_labels(held: HeldOut) -> tuple[list[dict[Any, int]], bool]:
    """Number each task's labels by name if the tasks share names, or else in order; say which."""
    labels = [
        all_classes([train.classes.tolist(), test.classes.tolist()])
        for train, test in zip(held.train.tasks, held.test, strict=True)
    ]
    most, every = max(labels, key=len), all_classes(labels)
    by_name = not most or all(set(own) & set(most) for own in labels)
    numbers = []
    for own in labels:
        places = matching_classes(own, every).tolist() if by_name else range(len(own))
        numbers.append(dict(zip(own, places, strict=True)))
    return numbers, by_name


def _outcomes(train: Task, test: Task, numbers: dict[Any, int]) -> tuple[Array, Array, float]:
    """Return a task's outcomes to fit and to test, and the size of their unit.

    Numbers are standardised by the task's own training rows: tasks may differ in level and scale.
    """
    if train.outcome == "class":
        y, y_test = (np.array([numbers[c] for c in task.y.tolist()]) for task in (train, test))
        return y, y_test, 1
    capped = winsorised(train.y)
    unit = float(capped.std()) if np.ptp(capped) else 1
    return (capped - capped.mean()) / unit, (test.y - capped.mean()) / unit, unit


def _terms_of_r2(predicted: Floats, actual: Floats) -> Floats:
    """Return a score for each row whose mean is R²."""
    return 1 - np.square(predicted - actual) / (actual.var() if np.ptp(actual) else 1)


def _stacked_times(train: PreparedTasks) -> Floats | None:
    if all(times is None for times in train.times):
        return None
    pairs = zip(train.tasks, train.times, strict=True)
    return np.concatenate([np.full(len(t), np.nan) if own is None else own for t, own in pairs])


def _labelled(option: str, value: Any, names: list[str], numbers: list[dict[Any, int]]) -> Any:
    """Restate a matrix or prior in terms of the task names and label numbers."""
    if value is None or isinstance(value, str):
        return value
    if not isinstance(value, SimilarityPrior):
        matrix = check_task_matrix(option, value, names, psd=option != "graph")
        return pd.DataFrame(matrix, names, names)
    check_task_matrix(option, value.matrix, names)
    columns = {
        name: {own[label]: at for label, at in value.columns[name].items() if label in own}
        for name, own in zip(names, numbers, strict=True)
    }
    return replace(value, columns=columns) if option == "prior" else value.matrix
