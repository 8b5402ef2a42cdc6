"""What the evaluations so far say about every task, in the objective's own units."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial.distance import cdist

from tasksim._base import Booleans, Floats, Integers
from tasksim.multitask._bayes._process import (
    GaussianProcess,
    HyperparameterPosterior,
    smoothness_log_ratio,
)
from tasksim.multitask._separable import correlation, matern

#: A source with this many values is set aside unless a smooth function explains them better
#: than noise does. The log likelihood ratio asked for grows with their number, since a few
#: values cannot show a pattern beyond doubt.
_MIN_VALUES = 12
_LOG_RATIO_NEEDED = ((16, 40), (0.0, 2.5))
#: The most that a few values are taken to understate a deviation by.
_UNDERSTATED = 20
#: How far, in the unit cube, a failure casts doubt on its surroundings.
_FAILURE_REACH = 0.25


@dataclass(frozen=True, eq=False)
class Observations:
    """Evaluations in the unit cube. Lower values are better, and NaN marks a failure."""

    X: Floats
    tasks: Integers
    values: Floats

    def __len__(self) -> int:
        return len(self.tasks)

    def __getitem__(self, rows: Booleans) -> Observations:
        return Observations(self.X[rows], self.tasks[rows], self.values[rows])

    @property
    def succeeded(self) -> Observations:
        return self[~np.isnan(self.values)]

    def of(self, task: int) -> Observations:
        return self[self.tasks == task]

    def covers(self, X: Floats) -> Booleans:
        """Return which rows of ``X`` are among these points."""
        return np.asarray((cdist(X, self.X, "chebyshev") < 1e-9).any(axis=1))

    def chance_of_success(self, X: Floats) -> Floats:
        """Smooth the failures and successes into a weight from near 0 to 1."""
        failed = np.isnan(self.values)
        if not failed.any():
            return np.ones(len(X))
        K = matern(cdist(self.X, self.X) / _FAILURE_REACH) + 0.01 * np.eye(len(self))
        risk = matern(cdist(X, self.X) / _FAILURE_REACH) @ np.linalg.solve(K, failed.astype(float))
        return np.asarray(np.clip(1 - risk, 1e-3, 1) ** 4)


class Surrogate:
    """The Gaussian process of successful evaluations, each task's values standardised.

    Tasks in ``needed`` are always modelled. Any other is left out if it has no values, or if
    they look like noise: then the others are modelled exactly as they would be without it.
    """

    def __init__(
        self, seen: Observations, needed: list[int], prior: Floats, nonnegative: bool, drift: float
    ) -> None:
        self.count = len(prior)
        others = [task for task in np.unique(seen.tasks).tolist() if task not in needed]
        self.set_aside = [task for task in others if _is_noise(seen.of(task))]
        kept = ~np.isin(seen.tasks, self.set_aside)
        kept |= not kept.any()
        self.centres, self.scales = _standardisation(seen, seen[kept], self.count)
        seen = seen[kept]
        y = (seen.values - self.centres[seen.tasks]) / self.scales[seen.tasks]
        self.tasks = np.union1d(needed, seen.tasks)
        prior, tasks = prior[np.ix_(self.tasks, self.tasks)], self.position(seen.tasks)
        self.process = HyperparameterPosterior(
            seen.X, tasks, y, prior, nonnegative, drift
        ).process()

    def position(self, tasks: Integers) -> Integers:
        """Return where modelled tasks stand in the process."""
        return np.searchsorted(self.tasks, tasks)

    def expecting(self, points: Observations) -> GaussianProcess:
        """Return the process as if ``points`` had come out as predicted."""
        points = points[np.isin(points.tasks, self.tasks)]
        return self.process.with_pending(points.X, self.position(points.tasks))

    def predict(
        self, X: Floats, weights: Floats, process: GaussianProcess | None = None
    ) -> tuple[Floats, Floats]:
        """Return the mean and variance of a weighted sum of the tasks' objectives."""
        mixture = (weights * self.scales)[self.tasks]
        size = np.abs(mixture).max() or 1
        mean, variance = (process or self.process).predict(X, mixture / size)
        left_out = np.delete(weights * self.scales, self.tasks)
        return size * mean + weights @ self.centres, size**2 * variance + left_out @ left_out

    def correlations(self) -> Floats:
        """Return the task matrix with a unit diagonal; tasks left out are like no other."""
        matrix = np.eye(self.count)
        matrix[np.ix_(self.tasks, self.tasks)] = correlation(self.process.A)
        return matrix


def _standardisation(
    seen: Observations, modelled: Observations, count: int
) -> tuple[Floats, Floats]:
    """Return each task's mean and deviation.

    A few values, all chosen to be low, understate a task's deviation. Such a task takes that of
    the best known task, as far as its own values make the same units plausible.
    """
    groups = [seen.of(task).values for task in range(count)]
    centres = np.array([(group if len(group) else modelled.values).mean() for group in groups])
    own = np.array([group.std() if len(group) and np.ptp(group) else 0.0 for group in groups])
    sizes = np.bincount(modelled.tasks, minlength=count) * (own > 0)
    usual = own[sizes.argmax()] if sizes.any() else 1.0
    few = np.array([len(group) < _MIN_VALUES for group in groups])
    scales = np.where(few, np.clip(usual, own, _UNDERSTATED * own), own)
    return centres, np.where(scales > 0, scales, usual)


def _is_noise(own: Observations) -> bool:
    if len(own) < _MIN_VALUES:
        return False
    if not np.ptp(own.values):
        return True
    y = (own.values - own.values.mean()) / own.values.std()
    return _cached_log_ratio(own.X.tobytes(), y.tobytes()) < float(
        np.interp(len(y), *_LOG_RATIO_NEEDED)
    )


@lru_cache(maxsize=128)
def _cached_log_ratio(X: bytes, values: bytes) -> float:
    """Sources seldom change between trials, so their verdicts are kept."""
    y = np.frombuffer(values)
    return smoothness_log_ratio(np.frombuffer(X).reshape(len(y), -1), y)
