"""What each task gains from kernel multi-task learning, on rows that it did not learn from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tasksim._encoding.encoder import Encoder
from tasksim._encoding.labels import all_classes, matching_classes
from tasksim._task import Task
from tasksim._utils.progress import stages
from tasksim._utils.seeds import check_seed
from tasksim._utils.text import distinct_names
from tasksim._utils.types import Array, Floats, Progress
from tasksim.multitask._gains import Gains, hold_out, measure_gains
from tasksim.multitask._kernel._estimators import KernelClassifier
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
    table, gain, gain_low, gain_high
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
    """Test a :class:`KernelClassifier` against the same model fitted to each task alone.

    Parameters
    ----------
    tasks : iterable of Task
        Two or more tasks. Their columns are encoded as in :func:`tasksim.compare`.
    test : iterable of Task or None
        Each task's test rows. None holds out 30% of ``tasks``.
    seed : int
        Seeds the split and the models.
    progress : callable or None
        Called with (steps done, steps in all).
    **options
        Parameters of :class:`KernelClassifier`, such as ``structure``.

    Returns
    -------
    KernelGains
        Each task's test accuracy alone and together, and the task matrix.

    Notes
    -----
    If the tasks share no class names, their classes are matched in sorted order.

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
    train, test = hold_out(tasks, test, seed, one_class=True)
    names, encoder = distinct_names([task.name for task in train]), Encoder(train)
    numbers, notes = _number_labels(train, test)
    notes += [note for task in train for note in task.notes] + encoder.notes
    X, y, ids = _stack(train, names, encoder, numbers)
    X_test, y_test, ids_test = _stack(test, names, encoder, numbers)
    for name in ("structure", "graph", "prior"):
        if name in options:
            options[name] = _labelled(name, options[name], names, numbers)
    options.setdefault("random_state", seed)
    together = KernelClassifier(**options)
    shared = {name: options[name] for name in _SHARED if name in options}
    alone = KernelClassifier("independent", **shared)
    right = []
    for model, report in zip((alone, together), stages(progress, *_FIT_TIMES), strict=True):
        model.fit(X, y, task=ids, progress=report)
        correct = model.predict(X_test, task=ids_test) == y_test
        right.append([correct[ids_test == name] for name in names])

    index = pd.Index(names, name="task")
    matrix = pd.DataFrame(correlation(together.task_matrix_), together.tasks_, together.tasks_)
    if together.rank_:
        notes.append(f"The kernel is approximated by {together.rank_} features, to save memory.")
    return KernelGains(
        *measure_gains(train, right[0], right[1]),
        matrix.reindex(index=index, columns=index),
        {
            "structure": together.structure if isinstance(together.structure, str) else "given",
            "penalty": together.penalty_,
            "regularisation": together.regularisation_,
            "gamma": together.gamma_,
            "seed": seed,
        },
        (*notes, *(together.prior_.notes if together.prior_ else ())),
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
    if all(set(own) & set(most) for own in labels):
        every = all_classes(labels)
        return [
            dict(zip(own, matching_classes(own, every).tolist(), strict=True)) for own in labels
        ], []
    note = "The tasks name their classes differently, so the classes are matched in sorted order."
    return [{label: number for number, label in enumerate(own)} for own in labels], [note]


def _stack(
    tasks: Sequence[Task], names: Sequence[str], encoder: Encoder, numbers: list[dict[Any, int]]
) -> tuple[Floats, Array, Array]:
    X = np.concatenate([encoder.transform(task.X) for task in tasks])
    y = [own[label] for task, own in zip(tasks, numbers, strict=True) for label in task.y.tolist()]
    return X, np.array(y), np.repeat(names, [len(task) for task in tasks])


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
