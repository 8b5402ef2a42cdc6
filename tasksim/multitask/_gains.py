"""What each task gains from learning together, on rows that it did not learn from."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tasksim._base import Array, Floats, InputError, Integers, Option, Result, distinct_notes
from tasksim._columns import matching_classes
from tasksim._tasks import (
    Outcome,
    PreparedTasks,
    Task,
    check_tasks,
    is_imbalanced,
    prepare,
    t_quantile,
    weighted_mean,
)
from tasksim.multitask._split import split_tasks
from tasksim.multitask._wording import gain_verdict, note, score_name

#: The results document 95% intervals.
_CONFIDENCE = 0.95
#: One split shows only the luck of the test rows. That of the training rows and of a search is
#: taken to be as great again; benchmarks/verdicts.py measures how often a verdict is then wrong.
_INFLATION = 2.0
#: Test sets can be tiny, so each task counts one imagined row on which the models differ.
_PSEUDO_ROWS = 1.0
#: Test rows that are also training rows earn a warning from this share.
_NOTED_OVERLAP = 0.02


@dataclass(frozen=True, eq=False)
class Gains(Result):
    """Each task's test score when it is learned together with the others, and alone.

    This is the base of :class:`KernelGains`, :class:`NetworkGains` and :class:`FeatureSelection`.
    ``plot()`` draws each task's gain, and ``to_frame()`` returns ``table``.

    Attributes
    ----------
    table : DataFrame
        For each task: ``train_rows``, ``test_rows``, the test score ``alone`` and
        ``together``, their difference ``gain``, and its 95% interval ``gain_low``, ``gain_high``.
        A numeric outcome adds ``rmse_alone`` and ``rmse_together``, in its own units.
    gain, gain_low, gain_high : float
        The mean gain over tasks, and its 95% interval. The intervals are paired t intervals,
        widened for the luck of the training rows. A group of rows counts as one draw.
    outcome : {"class", "number"}
        The score is accuracy for classes, and R² for numbers.
    balanced : bool
        Whether the score is balanced accuracy, as it is when most tasks' classes are uneven.
    guessing : float
        The mean score of always giving one answer.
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
    balanced: bool = field(default=False, kw_only=True)
    guessing: float = field(default=0.0, kw_only=True)
    warnings: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def score_name(self) -> str:
        """The name of the score by which the gains are measured."""
        return score_name(self.balanced) if self.outcome == "class" else "R²"

    @property
    def verdict(self) -> str:
        """The finding in a few words. A difference counts only if its interval excludes zero."""
        return gain_verdict("Learning", self.gain_low, self.gain_high)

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
            "guessing": self.guessing,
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
    If ``balanced``, each of a task's classes counts equally in its decisions and its score.
    """

    train: PreparedTasks
    test: list[Task]
    X_test: list[Floats]
    train_groups: list[Integers]
    test_groups: list[Integers]
    balanced: bool
    warnings: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.warnings, *self.train.notes)

    def true_codes(self, task: int) -> Integers:
        """Return the classes of a task's test rows, as its training rows number them."""
        return matching_classes(self.test[task].y, self.train.tasks[task].classes)

    def weights(self, task: int) -> Floats:
        """Return the weight of each of a task's test rows in its score. They sum to 1."""
        codes = self.test[task].codes
        weights = 1 / np.bincount(codes)[codes] if self.balanced else np.ones(len(codes))
        return np.asarray(weights / weights.sum())

    def score(self, task: int, row_scores: Array) -> float:
        """Return a task's score from those of its test rows."""
        return float(np.average(row_scores, weights=self.weights(task)))

    def guessing(self, task: int) -> float:
        """Return the score of a task's commonest training class. For R² it is 0."""
        train = self.train.tasks[task]
        if train.outcome == "number":
            return 0.0
        return self.score(task, self.true_codes(task) == np.bincount(train.codes).argmax())

    def decide(self, probabilities: Floats, training_codes: Integers) -> Integers:
        """Return the best column of each row of ``probabilities``, of shape (rows, classes).

        For balanced accuracy, Bayes' rule is argmax p(class | x) / p(class). Laplace's smoothing
        keeps that finite for a class that the task's training rows lack.
        """
        if self.balanced:
            sizes = np.bincount(training_codes, minlength=probabilities.shape[1])
            probabilities = probabilities / (sizes + 1)
        return np.asarray(probabilities.argmax(axis=1))


def hold_out(
    tasks: Iterable[Task],
    test: Iterable[Task] | None,
    seed: int,
    *,
    one_class: bool,
    numbers: bool = False,
    as_given: bool = False,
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
    prepared = prepare(train, seed, respell=False, as_given=as_given)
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
    uneven = [task.outcome == "class" and is_imbalanced(task.codes) for task in (*train, *held)]
    balanced = 2 * sum(uneven) > len(uneven)
    return HeldOut(prepared, held, X_test, groups, test_groups, balanced, distinct_notes(warnings))


def measure_gains(
    held: HeldOut,
    alone: Sequence[Array],
    together: Sequence[Array],
    *,
    searched: bool = False,
    **columns: Any,
) -> dict[str, Any]:
    """Return the fields of :class:`Gains`, from the score of each of each task's test rows.

    A score is whether the row was right, or its term of R². ``columns`` are added to the table.
    If the models were ``searched`` for at random, each task's gain is also one draw of that luck,
    so the mean's interval is at least the t interval over tasks.
    """
    table = pd.DataFrame(
        {
            "train_rows": [len(task) for task in held.train.tasks],
            "test_rows": [len(task) for task in held.test],
            "alone": [held.score(k, scores) for k, scores in enumerate(alone)],
            "together": [held.score(k, scores) for k, scores in enumerate(together)],
        },
        pd.Index(held.train.names, name="task"),
    )
    table["gain"] = table["together"] - table["alone"]
    changes = {k: together[k].astype(float) - alone[k] for k in range(len(table))}
    table[["gain_low", "gain_high"]] = [gain_interval(held, {k: changes[k]}) for k in changes]
    gain, (low, high) = float(table["gain"].mean()), gain_interval(held, changes)
    if searched:
        margin = t_quantile(len(table) - 1, _CONFIDENCE) * float(stats.sem(table["gain"]))
        low, high = np.clip([min(low, gain - margin), max(high, gain + margin)], -1, 1).tolist()
    return {
        "table": table.assign(**columns),
        "gain": gain,
        "gain_low": low,
        "gain_high": high,
        "outcome": held.test[0].outcome,
        "balanced": held.balanced,
        "guessing": float(np.mean([held.guessing(k) for k in changes])),
        "warnings": held.warnings,
    }


def gain_interval(held: HeldOut, changes: Mapping[int, Floats]) -> tuple[float, float]:
    """Return a paired t interval for the mean change in the score of some tasks.

    ``changes`` holds, by task, the change in each test row's score. Each task is a stratum of
    equal weight, and the rows of a group count as one draw.
    """
    groups = [held.test_groups[k] for k in changes]
    task_of = np.repeat(np.arange(len(groups)), [len(own) for own in groups])
    rows, numbers = np.concatenate(list(changes.values())), np.concatenate(groups)
    strata: Integers | None = task_of
    if len(np.unique(numbers)) < sum(len(np.unique(own)) for own in groups):
        # A group that several tasks test is one draw, so the strata's means are taken off by hand.
        means = np.array([held.score(k, own) for k, own in changes.items()])
        rows, strata = rows - means[task_of] + means.mean(), None
    weights = np.concatenate([held.weights(k) for k in changes])
    gain = weighted_mean(rows, weights, numbers, strata, pseudo_rows=_PSEUDO_ROWS)
    margin = math.sqrt(_INFLATION * gain.variance) * t_quantile(gain.freedom, _CONFIDENCE)
    # With very few test rows a t interval reaches beyond any possible change in accuracy.
    limit = 1.0 if held.test[0].outcome == "class" else np.inf
    return max(gain.mean - margin, -limit), min(gain.mean + margin, limit)
