"""Signs that a model could remember rows instead of learning, though no groups were found.

These read the labels, so they only warn: rows that were grouped by their labels would be judged
unfairly.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from scipy import special, stats

from tasksim._base import Booleans, Floats, Integers, Note, Option, quote
from tasksim._columns import name_words
from tasksim._tasks._copies import RowValues
from tasksim._tasks._folds import period_starts
from tasksim._tasks._task import Task, row_option

_FEWEST_ROWS = 24
_MOST_ROWS = 2000
_MOST_CLASSES = 10
#: Chance passes each test about once in this many tables.
_CHANCE = 1 / 2000
#: The least correlation between neighbouring rows that matters: of their labels, of what a
#: linear model leaves of those, and of some column.
_LABEL_RUNS, _RESIDUAL_RUNS, _COLUMN_RUNS = 0.3, 0.2, 0.3
#: Runs are long from this correlation. More than this many a class are not due to sorting.
_LONG_RUNS, _MANY_RUNS = 0.7, 4
#: Time is cut into this many periods. It matters if they hold this share of a variance.
_PERIODS, _PERIOD_SHARE = 6, 0.1
#: A column stands for individuals if it fixes these shares of the label's variance (as a number,
#: or as a category) and of another column's, in a way that neighbouring values do not share.
_NUMBER_SHARE, _CATEGORY_SHARE, _OTHER_SHARE = 0.3, 0.7, 0.2
#: Its rows must be spread as widely as over this many equal values.
_FEWEST_INDIVIDUALS = 6
_TIME_NAME = re.compile(r"(^| )(date|datetime|timestamp)( |$)|^(day|week)$")
_BIRTH_NAME = re.compile(r"birth|born|(^| )dob( |$)")


def leak_warnings(task: Task, rows: RowValues, groups: Integers) -> list[str]:
    """Warn if time, the order of the rows or a disguised id predicts the task's label."""
    # One row stands for each group, since what a group's rows share is no longer a leak.
    shuffled = np.random.default_rng(0).permutation(len(groups))
    chosen = np.sort(shuffled[np.unique(groups[shuffled], return_index=True)[1]])
    chosen = chosen[:: 1 + len(chosen) // _MOST_ROWS]
    if len(chosen) < _FEWEST_ROWS or not rows.names or not np.ptp(task.codes[chosen]):
        return []
    rows, Y = rows.take(chosen), _label_columns(task, chosen)
    X = _standardised(np.where(rows.ordered[:, None], rows.levels, rows.values).T)
    hopeful = "so the error may be lower here than on"
    if task.times is None and (date := _telling_date(rows, X, Y)):
        return [
            Note(
                f"the date {quote(date)} helps to predict the label, {hopeful} later "
                "rows. To judge each row by earlier ones only, name that column with ",
                row_option(task, "time"),
                ".",
                kind="telling date",
                subject=task.name,
            )
        ]
    if not task.hints.independent and (column := _disguised_id(rows, X, Y)):
        return [
            Note(
                f"the column {quote(column)} seems to identify "
                f"individuals, each with a usual label, {hopeful} new ones. Name the column that "
                "says whose each row is, or else this one, with ",
                row_option(task, "group"),
                ".",
                kind="disguised id",
                subject=task.name,
            )
        ]
    if task.times is None and not _is_sorted(task) and _order_tells(X, Y):
        in_order = Note(", as in ", Option("time", "row")) if task.hints.from_files else ""
        return [
            Note(
                f"the order of the rows helps to predict the label, {hopeful} later "
                "rows or new individuals. If the rows are in order of time, say so with ",
                row_option(task, "time"),
                in_order,
                ". If neighbouring rows are one individual's, say whose with ",
                row_option(task, "group"),
                ".",
                kind="telling order",
                subject=task.name,
            )
        ]
    return []


def time_warnings(target: Task, sources: Sequence[Task]) -> list[str]:
    """Warn of sources whose rows cannot be placed before the target's."""
    if target.times is None:
        return []
    last = max(period_starts(target.times), default=target.times[0])
    warnings: list[str] = []
    for source in sources:
        if source.times is None:
            remark = (
                f"it has no times, so all its rows count as earlier than those of {target.name}. "
                "If some are later, its help may be overstated."
            )
            warnings.append(Note(remark, kind="undated source", subject=source.name))
        elif source.times.min() >= last:
            remark = (
                f"it has no rows from before those of {target.name} that are judged, so its help "
                "cannot be measured."
            )
            warnings.append(Note(remark, kind="later source", subject=source.name))
    return warnings


def _label_columns(task: Task, chosen: Integers) -> Floats:
    """Return ranks of a number, or flags of the commonest classes, with a total variance of 1."""
    if task.outcome == "number":
        Y = stats.rankdata(task.y[chosen])[:, None]
    else:
        codes = task.codes[chosen]
        Y = codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:_MOST_CLASSES]
    centred = Y - Y.mean(axis=0)
    return np.asarray(centred / np.sqrt(np.square(centred).sum() / len(Y)))


def _standardised(X: Floats) -> Floats:
    spread = X.std(axis=0)
    return np.asarray((X - X.mean(axis=0)) / np.where(spread > 0, spread, 1))


def _is_sorted(task: Task) -> bool:
    """Return whether the rows were merely sorted by their label."""
    if task.outcome == "number":
        return bool(np.all(np.diff(task.y) >= 0) or np.all(np.diff(task.y) <= 0))
    return bool(np.count_nonzero(np.diff(task.codes)) < len(task.classes))


def _residuals(Y: Floats, X: Floats) -> Floats:
    """Return what a ridge regression on ``X`` leaves of ``Y``."""
    gram = X.T @ X + (1 + X.shape[1]) * np.eye(X.shape[1])
    return np.asarray(Y - X @ np.linalg.solve(gram, X.T @ Y))


def _runs(Y: Floats, least: float, tests: int = 1) -> bool:
    """Return whether neighbouring rows of ``Y`` correlate by ``least``, and beyond chance."""
    products = (Y[1:] * Y[:-1]).sum(axis=1)
    # The second bound keeps one chance pair of rows of a rare class from deciding.
    needed = max(
        least * np.square(Y).sum(),
        -special.ndtri(_CHANCE / tests) * np.sqrt(np.square(products).sum()),
    )
    return bool(products.sum() > needed)


def _drifts(Y: Floats) -> bool:
    """Return whether the mean of any column of ``Y`` differs much between periods."""
    starts = np.linspace(0, len(Y), _PERIODS, endpoint=False).astype(int)
    centred, sizes = _standardised(Y), np.diff(starts, append=len(Y))
    between = (np.square(np.add.reduceat(centred, starts)) / sizes[:, None]).sum(axis=0)
    needed = special.chdtri(_PERIODS - 1, _CHANCE / Y.shape[1])
    return bool(between.max() > max(needed, _PERIOD_SHARE * len(Y)))


def _rule_drifts(X: Floats, Y: Floats) -> bool:
    """Return whether the slope of the label on some column differs between periods."""
    residuals = _residuals(Y, X)
    return _drifts((X[:, :, None] * residuals[:, None, :3]).reshape(len(X), -1))


def _telling_date(rows: RowValues, X: Floats, Y: Floats) -> str | None:
    for k, (name, kind) in enumerate(zip(rows.names, rows.kinds, strict=True)):
        words = name_words(name)
        named = kind == "number" and _TIME_NAME.search(words) and rows.levels[k].max() > 31
        if (kind == "date" or named) and not _BIRTH_NAME.search(words):
            ties = np.random.default_rng(0).random(len(X))
            order = np.lexsort((ties, rows.levels[k]))
            if (
                _runs(Y[order], _LABEL_RUNS)
                or _drifts(Y[order])
                or _rule_drifts(X[order], Y[order])
            ):
                return name
    return None


def _order_tells(X: Floats, Y: Floats) -> bool:
    """Return whether the rule changes along the rows, or columns and label move in runs.

    Short of long runs of one class, runs are harmless if a linear model explains them, as in a
    file sorted by an informative column, or if no column tells where in the file a row is.
    """
    long_runs = Y.shape[1] > 1 and _runs(Y, _LONG_RUNS)
    if long_runs and np.any(np.diff(Y, axis=0), axis=1).sum() > _MANY_RUNS * Y.shape[1]:
        return True
    if long_runs or (_runs(Y, _LABEL_RUNS) and _runs(_residuals(Y, X), _RESIDUAL_RUNS)):
        within = _residuals(X, Y)
        if any(_runs(column[:, None], _COLUMN_RUNS, X.shape[1]) for column in within.T):
            return True
    return _rule_drifts(X, Y)


def _disguised_id(rows: RowValues, X: Floats, Y: Floats) -> str | None:
    for k, (name, kind) in enumerate(zip(rows.names, rows.kinds, strict=True)):
        sizes = np.bincount(rows.levels[k])
        spread = np.square(sizes).sum() <= len(X) ** 2 / _FEWEST_INDIVIDUALS
        if kind == "text" or not spread or np.count_nonzero(sizes) > len(X) / 2:
            continue
        least = _CATEGORY_SHARE if kind == "level" else _NUMBER_SHARE
        jagged, noise = _jaggedness(rows.levels[k], Y)
        if not _matters(jagged.sum(keepdims=True), noise.sum(keepdims=True), least).any():
            continue
        if _matters(*_jaggedness(rows.levels[k], np.delete(X, k, axis=1)), _OTHER_SHARE).any():
            return name
    return None


def _matters(jagged: Floats, noise: Floats, least: float) -> Booleans:
    return (jagged > least) & (jagged > 3 * noise)


def _jaggedness(levels: Integers, Y: Floats) -> tuple[Floats, Floats]:
    """Return the variance of each column's means from one level to the next, and its noise.

    Means that only rise or only fall add nothing, and the noise of small levels is taken off.
    """
    sizes = np.bincount(levels)
    sums = np.reshape([np.bincount(levels, column) for column in Y.T], (-1, len(sizes))).T
    sums, sizes = sums[sizes > 0], sizes[sizes > 0]
    means = sums / sizes[:, None]
    within = (np.square(Y).sum(axis=0) - (sums * means).sum(axis=0)) / (len(Y) - len(sizes))
    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    noise = within * len(weights) / weights.sum() / 2
    steps = np.diff(means, axis=0)
    rises, falls = (weights @ np.square(np.maximum(sign * steps, 0)) for sign in (1, -1))
    return np.minimum(rises, falls) / weights.sum() - noise, noise
