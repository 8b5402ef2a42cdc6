"""Find a date, an order of rows or hidden groups through which random folds flatter a model.

Cheap tests of the labels propose a way to hold rows out. It is adopted only if a small forest
then does clearly worse than on random folds. Most tables pass every test, and no forest is fitted.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import ndimage, special, stats

from tasksim._base import Array, Booleans, Floats, Integers
from tasksim._columns import Feature, name_words
from tasksim._tasks._clusters import are_classes, clusters
from tasksim._tasks._copies import RowValues
from tasksim._tasks._folds import Holdout, Split, deal_folds, period_starts, too_coarse
from tasksim._tasks._near_copies import merged
from tasksim._tasks._task import Task

_FEWEST_ROWS = 24
#: The tests read at most this many rows, in this many stretches.
_MOST_ROWS = 1200
_STRETCHES = 12
_MOST_CLASSES = 10
#: Chance passes each test about once in this many tables.
_CHANCE = 1 / 2000
#: The least correlation that matters between neighbouring rows' labels, or their columns.
_RUNS = 0.3
#: The same, for what a linear model leaves of the labels.
_RESIDUAL_RUNS = 0.2
#: Runs are long from this correlation.
_LONG_RUNS = 0.7
#: More long runs than this for each class are not due to sorting.
_MANY_RUNS = 4
#: A file may be sorted by its label within this many blocks, such as sites.
_MOST_BLOCKS = 12
#: Time is cut into this many periods, and matters if they hold this share of a variance.
_PERIODS = 6
_PERIOD_SHARE = 0.1
#: A column stands for individuals if it fixes this share of the label's variance, as a number or
#: as a category, and of another column's, in a way that neighbouring values do not share.
_NUMBER_SHARE = 0.3
_CATEGORY_SHARE = 0.7
_OTHER_SHARE = 0.2
#: Its rows must be spread as widely as over this many equal values.
_FEWEST_INDIVIDUALS = 6
#: Random folds flatter if the RMSE rises by this part of the label's standard deviation. With two
#: equal classes, that is from an error of 20% to one of about 26%.
_RISE = 0.1
#: Near copies are evidence by themselves, so for them a smaller rise is enough.
_SLIGHT_RISE = 0.02
#: A trial has this many folds or periods, and forests of this many trees.
_TRIAL_FOLDS = 3
_TRIAL_TREES = 16
#: A number under such a name is a time if it has more values than a month has days.
_DATE_NAME = re.compile(r"(^| )(date|datetime|timestamp)( |$)|^(day|week)$")
#: A number under such a name is a time if the rows are sorted by it.
_CLOCK_NAME = re.compile(r"date|time|year|month|week|day|hour|period|season|(^| )(t|ts|step)$")
_BIRTH_NAME = re.compile(r"birth|born|(^| )dob( |$)")


@dataclass(frozen=True, eq=False)
class Dependence:
    """A time or a group for each row of a task, and the column that gives it.

    With no ``column``, times are the order of the rows, and groups are clusters of close rows.
    """

    values: Floats
    column: str | None = None


def find_dependence(
    trial: HoldoutTrial,
    X: Floats,
    features: Sequence[Feature],
    alike: Integers | None,
    *,
    timed: bool,
) -> tuple[Dependence | None, Dependence | None]:
    """Return the times and the groups by which to hold rows out. ``alike`` numbers near copies."""
    task = trial.task
    if len(task) < _FEWEST_ROWS or not trial.rows.names or not np.ptp(task.codes):
        return None, None
    if task.hints.independent:  # runs of rows may be individuals, so their order is declined too
        return (None if timed or task.hints.order else _by_date(trial, X, features)), None
    by_group = _by_column(trial, X, features) if task.groups is None else None
    if alike is not None and not by_group:
        by_group = _by_closeness(trial, alike)
    if by_group:
        trial = replace(trial, groups=merged(trial.groups, by_group.values))
    by_time = None if timed else _by_date(trial, X, features) or _by_order(trial)
    # Columns that wander in time also make loose clusters, so those come last.
    if task.groups is None and alike is None and not (timed or by_time or by_group):
        by_group = _by_closeness(trial, None)
    # Declining what was found must not bring the next candidate in its place.
    return (None if task.hints.order == "none" else by_time), by_group


def column_values(X: Floats, features: Sequence[Feature], name: str) -> Floats:
    """Return an encoded column as numbers, days since 1970 or numbered categories; NaN for gaps."""
    values = np.full(len(X), np.nan)
    for k, feature in enumerate(features):
        if feature.column == name and feature.kind == "level":
            values[X[:, k] == 1] = k
        elif feature.column == name and feature.kind == "missing":
            values[X[:, k] == 1] = np.nan
        elif feature.column == name:
            values = X[:, k] + feature.first_day
    return values


@dataclass(frozen=True, eq=False)
class HoldoutTrial:
    """A task's rows and their known groups, on which ways of holding out are tried."""

    task: Task
    rows: RowValues
    groups: Integers

    def sample(self, keys: Floats | Integers, *, one_a_group: bool) -> Integers:
        """Return rows in order of ``keys``. Of many, take stretches, which keep neighbours."""
        chosen = np.random.default_rng(0).permutation(len(keys))
        if one_a_group:
            chosen = chosen[np.sort(np.unique(self.groups[chosen], return_index=True)[1])]
        chosen = chosen[np.argsort(keys[chosen], kind="stable")]
        stretches = np.array_split(chosen, _STRETCHES)
        return np.concatenate([each[: _MOST_ROWS // _STRETCHES] for each in stretches])

    def columns(self, chosen: Integers) -> tuple[Floats, Floats]:
        """Return these rows' standardised inputs, with numbers as ranks, and their labels."""
        rows = self.rows.take(chosen)
        X = _standardised(np.where(rows.ordered[:, None], rows.levels, rows.values).T)
        return X, _label_columns(self.task, chosen)

    def rise_in_time(self, times: Floats) -> float:
        """Return how much harder later rows are to predict, or 0 if they cannot be judged."""
        if not Holdout.plan(self.task.codes, self.groups, 0, times).usable:
            return 0
        chosen = self.sample(times, one_a_group=False)
        groups = pd.factorize(self.groups[chosen])[0]
        holdout = Holdout.plan(self.task.codes[chosen], groups, 0, times[chosen])
        # The latest periods say most about the rows that are still to come.
        late = times[chosen] >= period_starts(times[chosen])[-_TRIAL_FOLDS:][0]
        return self._rise(chosen, [split for split in holdout.splits() if late[split.test].all()])

    def rise_in_groups(self, keys: Array) -> float:
        """Return how much harder new groups are to predict, or 0 if they cannot be judged."""
        groups = merged(self.groups, keys)
        if too_coarse(groups) or not Holdout.plan(self.task.codes, groups, 0).usable:
            return 0
        chosen = self.sample(groups, one_a_group=False)
        return self._rise(chosen, self._dealt(chosen, groups))

    def _dealt(self, chosen: Integers, groups: Integers) -> list[Split]:
        folds = deal_folds(_TRIAL_FOLDS, 0, self.task.codes[chosen], groups=groups[chosen])
        return [Split(folds != fold, folds == fold) for fold in np.unique(folds)]

    def _rise(self, chosen: Integers, splits: list[Split]) -> float:
        """Return the RMSE on these splits less that on random folds, less its standard error."""
        X, Y = self.columns(chosen)
        errors = np.array([_errors(X, Y, s) for s in (splits, self._dealt(chosen, self.groups))])
        tested = ~np.isnan(errors).any(axis=0)
        strict, usual = errors[:, tested]
        if not strict.any():
            return 0
        # √a − √b = (a − b) / (√a + √b). The rows of a known group count as one draw.
        rises = (strict - usual) / (np.sqrt(strict.mean()) + np.sqrt(usual.mean()))
        totals = np.bincount(self.groups[chosen][tested], rises - rises.mean())
        return float(rises.mean() - np.linalg.norm(totals) / len(rises))


def _errors(X: Floats, Y: Floats, splits: list[Split]) -> Floats:
    """Return each row's squared error under a small forest, or NaN if no split tests it."""
    from sklearn.ensemble import ExtraTreesRegressor

    errors = np.full(len(X), np.nan)
    for split in splits:
        if split.train.any():
            forest = ExtraTreesRegressor(_TRIAL_TREES, max_features=0.5, random_state=0)
            forest.fit(X[split.train], Y[split.train] if Y.shape[1] > 1 else Y[split.train, 0])
            predicted = forest.predict(X[split.test]).reshape(-1, Y.shape[1])
            errors[split.test] = np.square(predicted - Y[split.test]).sum(axis=1)
    return errors


def _by_date(trial: HoldoutTrial, X: Floats, features: Sequence[Feature]) -> Dependence | None:
    """Try the dates along which the label comes in runs, or drifts, or follows another rule."""
    for feature in features:
        words = name_words(feature.column)
        named = feature.kind == "number" and _DATE_NAME.search(words)
        if not (feature.kind == "date" or named) or _BIRTH_NAME.search(words):
            continue
        days = column_values(X, features, feature.column)
        if np.isnan(days).mean() > 0.5 or (named and len(np.unique(days)) <= 31):
            continue
        days = np.where(np.isnan(days), np.nanmin(days), days)  # undated rows are never judged
        inputs, Y = trial.columns(trial.sample(days, one_a_group=False))
        telling = _runs(Y, _RUNS) or _drifts(Y) or _rule_drifts(inputs, Y)
        if telling and trial.rise_in_time(days) > _RISE:
            return Dependence(days, feature.column)
    return None


def _by_order(trial: HoldoutTrial) -> Dependence | None:
    """Try the order of the rows, if it tells the label and does not come of sorting."""
    positions = np.arange(len(trial.task), dtype=float)
    chosen = trial.sample(positions, one_a_group=True)
    if len(chosen) < _FEWEST_ROWS or _is_sorted(trial.task, trial.rows):
        return None
    X, Y = trial.columns(chosen)
    if _is_sorted_by_a_column(trial.rows):
        # Sorting makes slow trends of its own, so only runs about the trend are evidence.
        Y = Y - ndimage.uniform_filter1d(Y, len(Y) // _PERIODS, axis=0)
        telling = _runs(Y, _RUNS) and _order_tells(X, Y)
    else:
        telling = _order_tells(X, Y) or _rule_drifts(X, Y)
    return Dependence(positions) if telling and trial.rise_in_time(positions) > _RISE else None


def _is_sorted_by_a_column(rows: RowValues) -> bool:
    """Return whether a column that is no time only rises, or falls, or has its values in blocks."""
    for name, kind, levels in zip(rows.names, rows.kinds, rows.levels, strict=True):
        if kind == "date" or _CLOCK_NAME.search(name_words(name)):
            continue
        steps = np.diff(levels)
        fewer, more = sorted([np.sum(steps > 0), np.sum(steps < 0)])
        # Gaps at the end take the median, and so make one step against the order.
        if fewer <= 1 < more or fewer + more == levels.max() < len(levels) / 2:
            return True
    return False


def _by_column(
    trial: HoldoutTrial, encoded: Floats, features: Sequence[Feature]
) -> Dependence | None:
    """Try the columns from each of whose values to the next the label and another column jump."""
    lots = np.random.default_rng(0).random(len(trial.task))
    chosen = trial.sample(lots, one_a_group=True)
    if len(chosen) < _FEWEST_ROWS:
        return None
    (X, Y), rows = trial.columns(chosen), trial.rows.take(chosen)
    for k, (name, kind) in enumerate(zip(rows.names, rows.kinds, strict=True)):
        sizes = np.bincount(rows.levels[k])
        spread = np.square(sizes).sum() <= len(X) ** 2 / _FEWEST_INDIVIDUALS
        if kind in ("text", "date") or not spread or np.count_nonzero(sizes) > len(X) / 2:
            continue
        least = _CATEGORY_SHARE if kind == "level" else _NUMBER_SHARE
        jagged, noise = _jaggedness(rows.levels[k], Y)
        if not _matters(jagged.sum(keepdims=True), noise.sum(keepdims=True), least).any():
            continue
        if _matters(*_jaggedness(rows.levels[k], np.delete(X, k, axis=1)), _OTHER_SHARE).any():
            values = column_values(encoded, features, name)
            if trial.rise_in_groups(values) > _RISE:
                return Dependence(values, name)
    return None


def _by_closeness(trial: HoldoutTrial, alike: Integers | None) -> Dependence | None:
    """Try small clusters of rows that share a label, together with any near copies."""
    Y = _label_columns(trial.task, np.arange(len(trial.task)))
    groups = trial.groups
    for found in (alike, clusters(trial.rows, Y, trial.groups)):
        joined = groups if found is None else merged(groups, found)
        if not (too_coarse(joined) or are_classes(trial.task, joined, groups)):
            groups = joined
    least = _RISE if alike is None else _SLIGHT_RISE
    if groups is trial.groups or trial.rise_in_groups(groups) <= least:
        return None
    return Dependence(groups.astype(float))


def _label_columns(task: Task, chosen: Integers) -> Floats:
    """Return ranks of a number, or flags of the commonest classes, with a total variance of 1."""
    if task.outcome == "number":
        Y = stats.rankdata(task.y[chosen])[:, None]
    else:
        codes = task.codes[chosen]
        Y = codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:_MOST_CLASSES]
    centred = Y - Y.mean(axis=0)
    return np.asarray(centred / (np.sqrt(np.square(centred).sum() / len(Y)) or 1))


def _standardised(X: Floats) -> Floats:
    spread = X.std(axis=0)
    return np.asarray((X - X.mean(axis=0)) / np.where(spread > 0, spread, 1))


def _is_sorted(task: Task, rows: RowValues) -> bool:
    """Return whether the rows were merely sorted by their label, as a whole or in a few blocks."""
    if task.outcome == "number":
        return bool(np.all(np.diff(task.y) >= 0) or np.all(np.diff(task.y) <= 0))
    changes, edges = np.diff(task.codes) != 0, np.diff(rows.levels) != 0
    # A column marks such blocks if the label starts afresh at most of its few changes.
    counts = edges.sum(axis=1)
    marks = (counts < _MOST_BLOCKS) & (2 * (edges & changes).sum(axis=1) > counts)
    return bool(changes.sum() < len(task.classes) * (1 + counts[marks].max(initial=0)))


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


def _order_tells(X: Floats, Y: Floats) -> bool:
    """Return whether columns and label move in runs along the rows.

    Short of long runs of one class, runs are harmless if a linear model explains them, as in a
    file sorted by an informative column, or if no column tells where in the file a row is.
    """
    long_runs = Y.shape[1] > 1 and _runs(Y, _LONG_RUNS)
    if long_runs and np.any(np.diff(Y, axis=0), axis=1).sum() > _MANY_RUNS * Y.shape[1]:
        return True
    if long_runs or (_runs(Y, _RUNS) and _runs(_residuals(Y, X), _RESIDUAL_RUNS)):
        within = _residuals(X, Y)
        if any(_runs(column[:, None], _RUNS, X.shape[1]) for column in within.T):
            return True
    return False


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
