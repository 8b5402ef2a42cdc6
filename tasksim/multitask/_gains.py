"""What each task gains from learning together, on rows that it did not learn from."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Array,
    InputError,
    Integers,
    Option,
    Result,
    distinct_names,
    distinct_notes,
)
from tasksim._columns import Encoder
from tasksim._tasks import Outcome, Task, check_tasks, paired_gain, row_groups
from tasksim.multitask._split import split_tasks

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
        } | self._method_fields()

    @abstractmethod
    def _method_fields(self) -> dict[str, Any]:
        """Return what one method adds to :meth:`to_dict`."""

    def _summary(self) -> str:
        return (
            f"Learning together changes the mean test {self.score_name} by {self.gain:+z.3f} "
            f"({_CONFIDENCE:.0%} interval {self.gain_low:+z.3f} to {self.gain_high:+z.3f})."
        )


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Tasks' training and test rows, with their groups, which are numbered all together.

    ``notes`` begin with the ``warnings``.
    """

    train: list[Task]
    test: list[Task]
    encoder: Encoder
    train_groups: list[Integers]
    test_groups: list[Integers]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def hold_out(
    tasks: Iterable[Task],
    test: Iterable[Task] | None,
    seed: int,
    *,
    one_class: bool,
    numbers: bool = False,
) -> HeldOut:
    """Return two or more tasks' training and test rows. Without ``test``, hold out 30%."""
    check = partial(check_tasks, numbers=numbers)
    train = check([tasks] if isinstance(tasks, Task) else tasks, one_class=one_class)
    if len(train) < 2:
        raise InputError(f"Learning together needs at least two tasks; got {len(train)}.")
    if test is None:
        train, held = split_tasks(train, seed=seed)
    else:
        held = check([test] if isinstance(test, Task) else test, one_class=True)
    if len(held) != len(train):
        raise InputError(f"test must hold one task for each of {len(train)}; got {len(held)}.")
    expected, given = ([task.name for task in listed] for listed in (train, held))
    if given != expected and sorted(given) == sorted(expected):
        raise InputError(f"test must list the tasks in the same order, {expected}; got {given}.")
    every = [*train, *held]
    if other := next((task for task in every if task.outcome != train[0].outcome), None):
        raise InputError(
            f"The outcome is a {train[0].outcome} in {train[0].name} but a {other.outcome} in "
            f"{other.name}. Tasks that learn together need one kind; choose it with ",
            Option("outcome", function="read_tasks"),
            ".",
        )
    encoder = Encoder(train)
    groups = row_groups(every, [encoder.transform(task.X) for task in every], encoder).numbers
    own, tested = groups[: len(train)], groups[len(train) :]
    warnings = [warning for task in train for warning in task.warnings]
    if test is not None:
        warnings += _leaks_into(held, tested, train, own)
    notes = [*warnings, *(note for task in train for note in task.notes), *encoder.notes]
    return HeldOut(
        train, held, encoder, own, tested, distinct_notes(notes), distinct_notes(warnings)
    )


def _leaks_into(
    test: list[Task], test_groups: list[Integers], train: list[Task], groups: list[Integers]
) -> list[str]:
    """Warn if test rows that the user chose are not new, or not later."""
    warnings, remedy = [], "so the scores may be too hopeful. split_tasks avoids this."
    seen = np.isin(np.concatenate(test_groups), np.concatenate(groups))
    if seen.mean() > _NOTED_OVERLAP:
        warnings.append(
            f"{seen.mean():.0%} of the test rows have a copy or a row of their group among the "
            f"training rows, {remedy}"
        )
    learned, judged = ([t.times for t in part if t.times is not None] for part in (train, test))
    if learned and judged and np.concatenate(learned).max() >= np.concatenate(judged).min():
        warnings.append(f"Some training rows are no earlier than some test rows, {remedy}")
    return warnings


def measure_gains(
    train: Sequence[Task],
    alone: Sequence[Array],
    together: Sequence[Array],
    groups: Sequence[Integers] | None = None,
) -> tuple[pd.DataFrame, float, float, float]:
    """Return the fields of :class:`Gains`, from the score of each of each task's test rows.

    A score is whether the row was right, or its term of R². Rows of one of the ``groups`` count
    as one draw.
    """
    sizes = np.array([len(scores) for scores in alone])
    table = pd.DataFrame(
        {
            "train_rows": [len(task) for task in train],
            "test_rows": sizes,
            "alone": [scores.mean() for scores in alone],
            "together": [scores.mean() for scores in together],
        },
        pd.Index(distinct_names([task.name for task in train]), name="task"),
    )
    table["gain"] = table["together"] - table["alone"]
    differences = [
        after.astype(float) - before for before, after in zip(alone, together, strict=True)
    ]
    groups = groups or np.split(np.arange(sizes.sum()), np.cumsum(sizes)[:-1])
    # With very few test rows a t interval reaches beyond any possible change in accuracy.
    limit = 1.0 if train[0].outcome == "class" else np.inf

    def ends(*sample: Any) -> tuple[float, float]:
        gain = paired_gain(*sample, confidence=_CONFIDENCE, pseudo_rows=_PSEUDO_ROWS)
        return max(gain.low, -limit), min(gain.high, limit)

    table[["gain_low", "gain_high"]] = [
        ends(own, None, numbers) for own, numbers in zip(differences, groups, strict=True)
    ]
    # In the mean over tasks, each task is a stratum of equal weight.
    task_of, mean = np.repeat(np.arange(len(sizes)), sizes), float(table["gain"].mean())
    rows, numbers = np.concatenate(differences), np.concatenate(groups)
    if sum(len(np.unique(own)) for own in groups) == len(np.unique(numbers)):
        return table, mean, *ends(rows, 1 / sizes[task_of], numbers, task_of)
    # A group that several tasks test is one draw, so the strata's means are taken off by hand.
    centred = rows - table["gain"].to_numpy()[task_of] + mean
    return table, mean, *ends(centred, 1 / sizes[task_of], numbers)
