"""What each task gains from learning together, on rows that it did not learn from."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tasksim._task import Task, check_tasks
from tasksim._utils.errors import InputError
from tasksim._utils.intervals import Gain, paired_gain
from tasksim._utils.results import Result
from tasksim._utils.text import distinct_names
from tasksim._utils.types import Booleans
from tasksim.multitask._split import split_tasks

_CONFIDENCE = 0.95
#: Test sets can be tiny, so each task counts one imagined row on which the models differ.
_PSEUDO_ROWS = 1.0


@dataclass(frozen=True, eq=False)
class Gains(Result):
    """Each task's test accuracy when it is learned together with the others, and alone.

    This is the base of :class:`KernelGains`, :class:`NetworkGains` and :class:`FeatureSelection`.
    ``plot()`` draws each task's gain, and ``to_frame()`` returns ``table``.

    Attributes
    ----------
    table : DataFrame
        For each task: ``train_rows``, ``test_rows``, the test accuracy ``alone`` and
        ``together``, their difference ``gain``, and its 95% interval ``gain_low``, ``gain_high``.
    gain, gain_low, gain_high : float
        The mean gain over tasks, and its 95% interval. The intervals are paired t intervals.
        They allow for the choice of test rows, but not for the choice of training rows.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Examples
    --------
    >>> from tasksim.multitask import kernel_gains, toy_family
    >>> result = kernel_gains(toy_family()[:2], structure="pooled", gamma=1)
    >>> list(result.to_frame())
    ['train_rows', 'test_rows', 'alone', 'together', 'gain', 'gain_low', 'gain_high']
    """

    _figure = "gains_figure"

    table: pd.DataFrame
    gain: float
    gain_low: float
    gain_high: float

    def __repr__(self) -> str:
        return f"{type(self).__name__}(tasks={len(self.table)}, gain={self.gain:+.3f})"

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of ``table``, which has a row for each task."""
        return self.table.copy()

    def _fields(self) -> dict[str, Any]:
        return {
            "tasks": self.table.reset_index().to_dict("records"),
            "gain": self.gain,
            "gain_low": self.gain_low,
            "gain_high": self.gain_high,
        } | self._method_fields()

    @abstractmethod
    def _method_fields(self) -> dict[str, Any]:
        """Return what one method adds to :meth:`to_dict`."""

    def _summary(self) -> str:
        return (
            f"Learning together changes the mean test accuracy by {self.gain:+z.3f} "
            f"({_CONFIDENCE:.0%} interval {self.gain_low:+z.3f} to {self.gain_high:+z.3f})."
        )


def hold_out(
    tasks: Iterable[Task], test: Iterable[Task] | None, seed: int, *, one_class: bool
) -> tuple[list[Task], list[Task]]:
    """Return two or more tasks' training and test rows. Without ``test``, hold out 30%."""
    train = check_tasks([tasks] if isinstance(tasks, Task) else tasks, one_class=one_class)
    if len(train) < 2:
        raise InputError(f"Learning together needs at least two tasks; got {len(train)}.")
    if test is None:
        return split_tasks(train, seed=seed)
    held = check_tasks([test] if isinstance(test, Task) else test, one_class=True)
    if len(held) != len(train):
        raise InputError(f"test must hold one task for each of {len(train)}; got {len(held)}.")
    expected, given = ([task.name for task in listed] for listed in (train, held))
    if given != expected and sorted(given) == sorted(expected):
        raise InputError(f"test must list the tasks in the same order, {expected}; got {given}.")
    return train, held


def measure_gains(
    train: Sequence[Task], alone: Sequence[Booleans], together: Sequence[Booleans]
) -> tuple[pd.DataFrame, float, float, float]:
    """Return the fields of :class:`Gains`, from which of each task's test rows were right."""
    table = pd.DataFrame(
        {
            "train_rows": [len(task) for task in train],
            "test_rows": [len(right) for right in alone],
            "alone": [right.mean() for right in alone],
            "together": [right.mean() for right in together],
        },
        pd.Index(distinct_names([task.name for task in train]), name="task"),
    )
    table["gain"] = table["together"] - table["alone"]
    differences = [
        after.astype(float) - before for before, after in zip(alone, together, strict=True)
    ]
    interval = partial(paired_gain, confidence=_CONFIDENCE, pseudo_rows=_PSEUDO_ROWS)
    table[["gain_low", "gain_high"]] = [_ends(interval(own)) for own in differences]
    # In the mean over tasks, each task is a stratum of equal weight.
    sizes = table["test_rows"].to_numpy()
    task_of = np.repeat(np.arange(len(sizes)), sizes)
    mean = interval(np.concatenate(differences), 1 / sizes[task_of], strata=task_of)
    return table, float(table["gain"].mean()), *_ends(mean)


def _ends(gain: Gain) -> tuple[float, float]:
    """With very few test rows a t interval reaches beyond any possible change in accuracy."""
    return max(gain.low, -1.0), min(gain.high, 1.0)
