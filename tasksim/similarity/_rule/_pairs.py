"""The similarity of a pair of tasks, which is the same whatever other tasks are given."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from tasksim._base import Floats, InputError, Integers, as_note
from tasksim._columns import match_values, name_key, value_key, winsorised, with_gaps
from tasksim._tasks import PreparedTasks, Task, check_tasks, prepare
from tasksim.similarity._rule import _wording
from tasksim.similarity._rule._dependence import RowIdentities, cluster_weights, deal
from tasksim.similarity._rule._posterior import Correlation, WeightedRows, correlations

#: A larger task is sampled. No caller can change these, so that all give a pair the same value.
_MOST_ROWS = 5_000
_MOST_CELLS = 2_500_000
#: The Bayes factors for a rule from which a value, and an interval, are given. Shuffled labels
#: reach the first about 3 times in 100, and the second less than once.
_LOG_FACTOR_FOR_VALUE = np.log(4)
CLEAR_LOG_FACTOR = np.log(12)
#: Labels are swapped if, taken by name, they keep less than this share of the rules' covariance.
_KEPT_BY_NAME = 0.75


@dataclass(frozen=True)
class RuleSimilarity:
    """The similarity of one target and one source.

    Attributes
    ----------
    target, source : str
        The tasks' names.
    value, low, high : float
        The similarity, from 0 to 1, and its 90% interval.
    unlearned : tuple of str
        The tasks that show no clear rule. If there are any, the interval runs from 0 to 1.
    swapped : bool
        Whether the likeness holds only with the source's labels swapped, or its numbers reversed.
    covariance : ndarray of shape (target classes, source classes)
        Between the fitted rules. A numeric outcome counts as one class.
    """

    target: str
    source: str
    value: float
    low: float
    high: float
    unlearned: tuple[str, ...]
    swapped: bool
    covariance: Floats = field(repr=False, compare=False)

    @property
    def cannot_tell(self) -> bool:
        """Whether the interval allows both unrelated rules and much the same rule."""
        return self.low < _wording.UNRELATED and self.high > _wording.ALIKE

    @property
    def headline(self) -> str:
        """One sentence that says how alike the two rules are."""
        return _wording.pair_headline(self)

    @property
    def brief(self) -> str:
        """The value and its interval, for a table."""
        figures = f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"
        if self.cannot_tell:
            return "cannot tell"
        return f"{figures}, labels swapped" if self.swapped else figures


def rule_similarity(target: Task, source: Task, seed: int = 0) -> RuleSimilarity:
    """Estimate the correlation between the target's rule and the best relabelling of the source's.

    Give the tasks whole, not samples of them: the value is then the one that every tab, report
    and command shows for this pair and seed.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> round(rule_similarity(d.xor().sample(300), d.quads().sample(300, seed=1)).value, 1)
    1.0
    """
    pairs = TaskPairs.of([target, source], seed)
    return reading(pairs.correlate((0, 1))[0], *pairs.prepared.tasks)


@dataclass(frozen=True, eq=False)
class TaskPairs:
    """Tasks of which any two can be measured as if there were no others.

    Encoding each pair afresh would take longer than measuring it. So ``samples`` are encoded
    together, and serve every pair of ``plain`` tasks that cannot have rows in common.

    Attributes
    ----------
    columns : ndarray of int
        The raw column of each feature.
    plain : list of bool
        Whether a task has the same features in this company as it has alone.
    identities : list of RowIdentities
        Which rows are equal or of one group, numbered over all the tasks.
    """

    prepared: PreparedTasks
    samples: list[WeightedRows]
    columns: Integers
    plain: list[bool]
    identities: list[RowIdentities]

    @classmethod
    def of(cls, tasks: Iterable[Task], seed: int) -> TaskPairs:
        listed = [_capped(task, seed) for task in check_tasks(tasks, one_class=True, numbers=True)]
        prepared = prepare(listed, seed, respell=False, targets=len(listed))
        features, columns = _features(prepared)
        samples = []
        for k, task in enumerate(prepared.tasks):
            Y = _outcomes(task)
            weights = cluster_weights(Y, prepared.holdout(k).clusters)
            samples.append(WeightedRows(features[k], Y, weights, np.full(len(Y), k)))
        plain = [_is_plain(prepared, k) for k in range(len(listed))]
        return cls(prepared, samples, columns, plain, RowIdentities.of(prepared))

    def correlate(self, positions: tuple[int, int]) -> tuple[Correlation, Correlation]:
        """Return the posterior with the first as the target, and with the second."""
        i, j = positions
        if self.prepared.names[j] < self.prepared.names[i]:  # shared rows are dealt in one order
            return self.correlate((j, i))[::-1]
        one, other, seed = self.samples[i], self.samples[j], self.prepared.seed
        if self.plain[i] and self.plain[j] and not self.identities[i].may_share(self.identities[j]):
            return correlations(one, other, self.columns, seed)
        pair = replace(self.prepared.select(i, j), targets=2)
        (X, other_X), columns = _features(pair)
        first, second = RowIdentities.of(pair)
        rows, other_rows = deal(first.groups, second.groups, first.shared_groups(second))
        one, other = replace(one, X=X).take(rows), replace(other, X=other_X).take(other_rows)
        return correlations(one, other, columns, seed)


def _capped(task: Task, seed: int) -> Task:
    return prepare([task], seed, max_rows=min(_MOST_ROWS, _MOST_CELLS // task.X.shape[1])).tasks[0]


def reading(found: Correlation, target: Task, source: Task) -> RuleSimilarity:
    """Return the posterior's quantiles, as far as both tasks are known to have a rule."""
    low, value, high = found.quantiles.tolist()
    tasks = zip((target, source), found.log_factors, strict=True)
    unlearned = tuple(task.name for task, log_factor in tasks if log_factor < CLEAR_LOG_FACTOR)
    if unlearned:
        low, high = 0.0, 1.0
    if min(found.log_factors) < _LOG_FACTOR_FOR_VALUE:
        value = 0.0
    swapped = low > 0 and _are_swapped(found.covariance, target, source)
    names = target.name, source.name
    return RuleSimilarity(*names, value, low, high, unlearned, swapped, found.covariance)


def _are_swapped(covariance: Floats, target: Task, source: Task) -> bool:
    if target.outcome == source.outcome == "number":
        return bool(covariance[0, 0] < 0)
    places = match_values(target.classes.tolist(), source.classes.tolist())
    if not len(places) == len(target.classes) == len(source.classes):
        return False
    by_name = np.trace(covariance[:, list(places.values())])
    best = covariance[linear_sum_assignment(covariance, maximize=True)].sum()
    return bool(by_name < _KEPT_BY_NAME * best)


def _outcomes(task: Task) -> Floats:
    if task.outcome == "number":
        values = winsorised(task.y)
        return np.asarray((values - values.mean()) / (values.std() or 1))[:, None]
    return np.eye(len(task.classes))[task.codes]


def _features(prepared: PreparedTasks) -> tuple[list[Floats], Integers]:
    """Return the features in order of name with their gaps restored, and their columns' numbers."""
    features = prepared.encoder.features
    X = with_gaps(np.concatenate(prepared.X), features)
    keys = [(name_key(each.column), each.kind, value_key(each.level or "")) for each in features]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    columns = pd.factorize(np.array([features[k].column for k in order]))[0]
    return np.split(X[:, order], np.cumsum([len(task) for task in prepared.tasks])[:-1]), columns


def _is_plain(prepared: PreparedTasks, position: int) -> bool:
    """Return whether the company leaves a task the columns and categories that it has alone."""
    try:
        alone = prepared.select(position).encoder
    except InputError:
        return False
    lumped = any(as_note(note).kind == "rare categories" for note in prepared.encoder.notes)
    varying = np.ptp(prepared.X[position], axis=0) > 0
    together = zip(prepared.encoder.features, varying, strict=True)
    used = {name_key(feature.column) for feature, varies in together if varies}
    every = {name_key(name) for name in prepared.encoder.columns}
    own = {name_key(name) for name in alone.columns}
    return not lumped and used <= own <= every
