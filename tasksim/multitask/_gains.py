"""What each task gains from learning together, on rows that it did not learn from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Array,
    Floats,
    InputError,
    Integers,
    Option,
    Result,
    distinct_notes,
)
from tasksim._columns import matching_classes
from tasksim._tasks import Outcome, PreparedTasks, Task, check_tasks, paired_gain, prepare
from tasksim.multitask._split import split_tasks
from tasksim.multitask._wording import note

#: The results document 95% intervals.
_CONFIDENCE = 0.95
#: Test sets can be tiny, so each task counts one imagined row on which the models differ.
_PSEUDO_ROWS = 1.0
#: Test rows that are also training rows earn a warning from this share.
_NOTED_OVERLAP = 0.02


@dataclass(frozen=True, eq=False)
class Gains(Result):
    """Each task's test accuracy, or R², when it is learned together with the others, and alone.

    This is the base of :class:`KernelGains`, :class:`NetworkGains` and :class:`FeatureSelection`.
    ``plot()`` draws each task's gain, and ``to_frame()`` returns ``table``.

    Attributes
    ----------
    table : DataFrame
        For each task: ``train_rows``, ``test_rows``, the test score ``alone`` and
        ``together``, their difference ``gain``, and its 95% interval ``gain_low``, ``gain_high``.
        A numeric outcome adds ``rmse_alone`` and ``rmse_together``, in its own units.
    gain, gain_low, gain_high : float
        The mean gain over tasks, and its 95% interval. The intervals are paired t intervals.
        They allow for the choice of test rows, but not for the choice of training rows.
        A group of rows counts as one draw.
    outcome : {"class", "number"}
        ``score_name`` is "accuracy" for classes and "R²" for numbers.
    warnings : tuple of str
        Those of the notes that suspect a leak.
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
    outcome: Outcome = field(default="class", kw_only=True)
    warnings: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def score_name(self) -> str:
        """The name of the score by which the gains are measured."""
        return "accuracy" if self.outcome == "class" else "R²"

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
            "score": self.score_name,
        }

    def _summary(self) -> str:
        return (
            f"Learning together changes the mean test {self.score_name} by {self.gain:+z.3f} "
            f"({_CONFIDENCE:.0%} interval {self.gain_low:+z.3f} to {self.gain_high:+z.3f})."
        )


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Tasks' training rows and test rows, each as a list with an entry for each task.

    The encoding is fitted to the training rows. Groups are numbered over all rows together.
    """

    train: PreparedTasks
    test: list[Task]
    X_test: list[Floats]
    train_groups: list[Integers]
    test_groups: list[Integers]
    warnings: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.warnings, *self.train.notes)

    def true_codes(self, task: int) -> Integers:
        """Return the classes of a task's test rows, as its training rows number them."""
        return matching_classes(self.test[task].y, self.train.tasks[task].classes)


def hold_out(
    tasks: Iterable[Task],
    test: Iterable[Task] | None,
    seed: int,
    *,
    one_class: bool,
    numbers: bool = False,
) -> HeldOut:
    """Return two or more tasks' training and test rows. Without ``test``, hold out 30%."""
    train = check_tasks(tasks, one_class=one_class, numbers=numbers)
    if len(train) < 2:
        raise InputError(f"Learning together needs at least two tasks; got {len(train)}.")
    if test is None:
        train, held = split_tasks(train, seed=seed)
    else:
        held = check_tasks(test, one_class=True, numbers=numbers)
    if len(held) != len(train):
        raise InputError(f"test must hold one task for each of {len(train)}; got {len(held)}.")
    expected, given = ([task.name for task in listed] for listed in (train, held))
    if given != expected and sorted(given) == sorted(expected):
        raise InputError(f"test must list the tasks in the same order, {expected}; got {given}.")
    for task in (*train, *held):
        if task.outcome != train[0].outcome:
            raise InputError(
                f"The outcome is a {train[0].outcome} in {train[0].name} but a {task.outcome} in "
                f"{task.name}. Tasks that learn together need one kind; choose it with ",
                Option("outcome", function="read_tasks"),
                ".",
            )
    prepared = prepare(train, seed, respell=False)
    X_test = [prepared.encoder.transform(task.X) for task in held]
    both, size = prepare([*train, *held], seed, respell=False), len(train)
    groups, test_groups = both.groups.numbers[:size], both.groups.numbers[size:]
    warnings = [warning for task in train for warning in task.warnings]
    if test is not None:  # the user chose the test rows, which may be neither new nor later
        seen = np.isin(np.concatenate(test_groups), np.concatenate(groups)).mean()
        if seen > _NOTED_OVERLAP:
            warnings.append(note("seen test rows", share=seen))
        ends = [times.max() for times in both.times[:size] if times is not None]
        starts = [times.min() for times in both.times[size:] if times is not None]
        if ends and starts and max(ends) >= min(starts):
            warnings.append(note("early test rows"))
    return HeldOut(prepared, held, X_test, groups, test_groups, distinct_notes(warnings))


def measure_gains(
    held: HeldOut, alone: Sequence[Array], together: Sequence[Array], **columns: Any
) -> dict[str, Any]:
    """Return the fields of :class:`Gains`, from the score of each of each task's test rows.

    A score is whether the row was right, or its term of R². ``columns`` are added to the table.
    """
    outcome, groups = held.test[0].outcome, held.test_groups
    table = pd.DataFrame(
        {
            "train_rows": [len(task) for task in held.train.tasks],
            "test_rows": [len(task) for task in held.test],
            "alone": [scores.mean() for scores in alone],
            "together": [scores.mean() for scores in together],
        },
        pd.Index(held.train.names, name="task"),
    )
    table["gain"] = table["together"] - table["alone"]
    changes = [after.astype(float) - before for before, after in zip(alone, together, strict=True)]
    table[["gain_low", "gain_high"]] = [
        gain_interval([changes[k]], [groups[k]], outcome) for k in range(len(table))
    ]
    low, high = gain_interval(changes, groups, outcome)
    return {
        "table": table.assign(**columns),
        "gain": float(table["gain"].mean()),
        "gain_low": low,
        "gain_high": high,
        "outcome": outcome,
        "warnings": held.warnings,
    }


def gain_interval(
    changes: Sequence[Floats], groups: Sequence[Integers], outcome: Outcome
) -> tuple[float, float]:
    """Return a paired t interval for the mean, over tasks, of their rows' mean change in score.

    Each task is a stratum of equal weight, and the rows of a group count as one draw.
    """
    sizes = np.array([len(own) for own in changes])
    task_of = np.repeat(np.arange(len(sizes)), sizes)
    rows, numbers = np.concatenate(changes), np.concatenate(groups)
    strata: Integers | None = task_of
    if len(np.unique(numbers)) < sum(len(np.unique(own)) for own in groups):
        # A group that several tasks test is one draw, so the strata's means are taken off by hand.
        means = np.array([own.mean() for own in changes])
        rows, strata = rows - means[task_of] + means.mean(), None
    gain = paired_gain(
        rows, 1 / sizes[task_of], numbers, strata, confidence=_CONFIDENCE, pseudo_rows=_PSEUDO_ROWS
    )
    # With very few test rows a t interval reaches beyond any possible change in accuracy.
    limit = 1.0 if outcome == "class" else np.inf
    return max(gain.low, -limit), min(gain.high, limit)
