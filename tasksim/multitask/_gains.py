"""What each task gains from learning together, on rows that it did not learn from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from tasksim._task import Task, check_tasks
from tasksim._utils.errors import InputError
from tasksim._utils.text import distinct_names
from tasksim._utils.types import Booleans
from tasksim.multitask._split import split_tasks


@dataclass(frozen=True, eq=False)
class Gains:
    """Held-out accuracy together and alone.

    Attributes
    ----------
    table : DataFrame
        For each task: ``train_rows``, ``test_rows``, the test accuracy ``alone`` and
        ``together``, their difference ``gain``, and its 95% interval ``gain_low``, ``gain_high``.
    gain, gain_low, gain_high : float
        The mean gain over tasks, and its 95% interval.
    """

    table: pd.DataFrame
    gain: float
    gain_low: float
    gain_high: float

    def __repr__(self) -> str:
        return f"{type(self).__name__}(tasks={len(self.table)}, gain={self.gain:+.3f})"

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain lists and dictionaries."""
        return {
            "format_version": 1,
            "tasks": self.table.reset_index().to_dict("records"),
            "gain": self.gain,
            "gain_low": self.gain_low,
            "gain_high": self.gain_high,
        }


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
    changed = np.array([np.sum(a != b) for a, b in zip(alone, together, strict=True)])
    # Paired differences, with one pseudo-row so that full agreement is not certainty.
    rows = table["test_rows"]
    variance = ((changed + 1) / (rows + 1) - table["gain"] ** 2).clip(lower=0) / rows
    z, gain = NormalDist().inv_cdf(0.975), float(table["gain"].mean())
    table["gain_low"] = table["gain"] - z * np.sqrt(variance)
    table["gain_high"] = table["gain"] + z * np.sqrt(variance)
    margin = float(z * np.sqrt(variance.sum()) / len(table))
    return table, gain, gain - margin, gain + margin
