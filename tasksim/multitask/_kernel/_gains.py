"""What each task gains from kernel multi-task learning, on rows that it did not learn from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error

from tasksim._base import (
    Array,
    Floats,
    Progress,
    check_seed,
    distinct_names,
    distinct_notes,
    stages,
)
from tasksim._columns import all_classes, matching_classes, winsorised, without_warnings
from tasksim._tasks import Task
from tasksim.multitask._gains import Gains, HeldOut, hold_out, measure_gains
from tasksim.multitask._kernel._estimators import KernelClassifier, KernelRegressor
from tasksim.multitask._prior import SimilarityPrior
from tasksim.multitask._separable import check_task_matrix, correlation

#: The options that also bind the single-task baseline.
_SHARED = ("kernel", "gamma", "cv", "rank", "standardise", "fit_intercept", "random_state")
#: The usual shares of the time that fitting alone and fitting together take.
_FIT_TIMES = (0.3, 0.7)


@dataclass(frozen=True, eq=False, repr=False)
class KernelGains(Gains):
    """The result of :func:`kernel_gains`.

    Attributes
    ----------
    table, gain, gain_low, gain_high, outcome, warnings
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

    def _method_fields(self) -> dict[str, Any]:
        matrix = self.task_matrix.to_numpy()
        return {"task_matrix": matrix, "settings": self.settings}


def kernel_gains(
    tasks: Iterable[Task],
    test: Iterable[Task] | None = None,
    *,
    seed: int = 0,
    progress: Progress | None = None,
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
    progress : callable or None
        Called with (steps done, steps in all).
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
    seed = check_seed(seed)
    held = hold_out(tasks, test, seed, one_class=True, numbers=True)
    train, outcome = held.train, held.train[0].outcome
    names = distinct_names([task.name for task in train])
    numbers, notes = _number_labels(train, held.test)
    for name in ("structure", "graph", "prior"):
        if name in options:
            options[name] = _labelled(name, options[name], names, numbers)
    options.setdefault("random_state", seed)
    kind = KernelClassifier if outcome == "class" else KernelRegressor
    together = kind(**options)
    alone = kind("independent", **{name: options[name] for name in _SHARED if name in options})
    y, y_test, scales = _outcomes(held, numbers)
    X = np.concatenate([held.encoder.transform(task.X) for task in train])
    X_test = np.concatenate([held.encoder.transform(task.X) for task in held.test])
    ids, ids_test = (np.repeat(names, [len(task) for task in part]) for part in (train, held.test))
    groups, times = np.concatenate(held.train_groups), _times(train)
    predicted = []
    for model, report in zip((alone, together), stages(progress, *_FIT_TIMES), strict=True):
        model.fit(X, np.concatenate(y), task=ids, groups=groups, times=times, progress=report)
        with without_warnings():  # they would name encoded columns, of rows that are not new
            values = model.predict(X_test, task=ids_test)
        predicted.append([values[ids_test == name] for name in names])
    score = np.equal if outcome == "class" else _terms_of_r2
    scores = [list(map(score, own, y_test)) for own in predicted]
    gains = measure_gains(train, scores[0], scores[1], held.test_groups)
    if outcome == "number":
        for column, own in zip(("rmse_alone", "rmse_together"), predicted, strict=True):
            gains[0][column] = scales * list(map(root_mean_squared_error, y_test, own))
        notes += [
            f"{name}: its test rows all have one outcome, so R² is taken against its training rows."
            for name, values in zip(names, y_test, strict=True)
            if not np.ptp(values)
        ]

    index = pd.Index(names, name="task")
    matrix = pd.DataFrame(correlation(together.task_matrix_), together.tasks_, together.tasks_)
    if together.rank_:
        notes.append(f"The kernel is approximated by {together.rank_} features, to save memory.")
    return KernelGains(
        *gains,
        matrix.reindex(index=index, columns=index),
        {
            "structure": together.structure if isinstance(together.structure, str) else "given",
            "penalty": together.penalty_,
            "regularisation": together.regularisation_,
            "gamma": together.gamma_,
            "seed": seed,
        },
        distinct_notes([*held.notes, *notes, *(together.prior_.notes if together.prior_ else ())]),
        outcome=outcome,
        warnings=held.warnings,
    )


def _number_labels(
    train: Sequence[Task], test: Sequence[Task]
) -> tuple[list[dict[Any, int]], list[str]]:
    """Number each task's labels: by name if the tasks share names, and otherwise in order."""
    labels = [
        all_classes([one.classes.tolist(), other.classes.tolist()])
        for one, other in zip(train, test, strict=True)
    ]
    most = max(labels, key=len)
    if not most or all(set(own) & set(most) for own in labels):
        every = all_classes(labels)
        return [
            dict(zip(own, matching_classes(own, every).tolist(), strict=True)) for own in labels
        ], []
    note = "The tasks name their classes differently, so the classes are matched in sorted order."
    return [{label: number for number, label in enumerate(own)} for own in labels], [note]


def _outcomes(
    held: HeldOut, numbers: list[dict[Any, int]]
) -> tuple[list[Array], list[Array], Floats]:
    """Return each task's outcomes to fit and to test, and the size of their unit.

    Numbers are standardised by each task's own training rows, since tasks may differ in level
    and scale.
    """
    fitted, tested, scales = [], [], np.ones(len(numbers))
    for k, (train, test, own) in enumerate(zip(held.train, held.test, numbers, strict=True)):
        if train.outcome == "class":
            y, y_test = (np.array([own[c] for c in task.y.tolist()]) for task in (train, test))
        else:
            capped = winsorised(train.y)
            scales[k] = capped.std() if np.ptp(capped) else 1
            y, y_test = ((values - capped.mean()) / scales[k] for values in (capped, test.y))
        fitted.append(y)
        tested.append(y_test)
    return fitted, tested, scales


def _terms_of_r2(predicted: Floats, actual: Floats) -> Floats:
    """Return a score for each row whose mean is R²."""
    return 1 - np.square(predicted - actual) / (actual.var() if np.ptp(actual) else 1)


def _times(tasks: Sequence[Task]) -> Floats | None:
    if all(task.times is None for task in tasks):
        return None
    return np.concatenate([np.full(len(t), np.nan) if t.times is None else t.times for t in tasks])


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
