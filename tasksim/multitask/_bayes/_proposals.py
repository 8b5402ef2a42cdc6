"""Where to evaluate next, in the three modes of Swersky, Snoek and Adams (2013)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from tasksim._base import Booleans, Floats, child_seeds
from tasksim.multitask._bayes._acquisition import (
    information_gains,
    log_expected_improvement,
    maximise,
    scatter,
)
from tasksim.multitask._bayes._model import Observations, Surrogate
from tasksim.multitask._bayes._space import Space

MODES = ("warm_start", "average", "cost_aware")
_REPRESENTATIVES = 50
#: Gains in entropy below this are within the error of the Monte Carlo estimate.
_NEGLIGIBLE_NATS = 0.02
#: The log acquisition value of an evaluation that was made already.
_REPEAT = -1e18


def design_point(
    space: Space, told: Observations, waiting: Observations, seed: list[int]
) -> Floats:
    """Return the first point of a Sobol sequence that has not been tried."""
    sequence = qmc.Sobol(len(space), rng=np.random.default_rng(seed))
    points = space.snap(sequence.random_base2((len(told) + len(waiting)).bit_length() + 3))
    return np.asarray(points[np.argmin(told.covers(points) | waiting.covers(points))])


@dataclass(frozen=True, eq=False)
class Proposer:
    """Proposes the next trial, given the results ``told`` and the trials ``waiting`` for one."""

    space: Space
    model: Surrogate
    told: Observations
    waiting: Observations
    generator: np.random.Generator

    def warm_start(self, target: int) -> tuple[Floats, int]:
        """Maximise the target's expected improvement."""
        weights = np.eye(self.model.count)[target]
        return self._maximise(self._improvement(weights), weights), target

    def average(self) -> tuple[Floats, int]:
        """Choose the point for the tasks' mean, then the task that it should improve most."""
        weights = np.full(self.model.count, 1 / self.model.count)
        point = self._maximise(self._improvement(weights), weights)
        own = [self._improvement(each)(point[None])[0] for each in np.eye(self.model.count)]
        return point, int(np.argmax(own))

    def cost_aware(self, target: int, costs: Floats) -> tuple[Floats, int]:
        """Maximise information about the target's minimum per unit of cost.

        Knowing the minimum is not the same as having measured it, so where the target wins, or
        nothing is left to learn, it is evaluated where it should improve most.
        """
        weights = np.eye(self.model.count)[target]
        acquisition = self._improvement(weights)
        points = scatter(self.space, self._best_points(weights), self.generator)
        points = points[np.argsort(-acquisition(points), kind="stable")[:_REPRESENTATIVES]]
        process, seed = self.model.expecting(self.waiting), child_seeds(self.generator, 1)[0]
        own = int(self.model.position(np.array([target]))[0])
        rates = np.zeros((self.model.count, len(points)))
        for position, task in enumerate(self.model.tasks):
            gains = information_gains(process, points, own, position, seed)
            useful = (gains > _NEGLIGIBLE_NATS) & ~self._tried(task, points)
            rates[task] = (
                useful * gains * self.told.of(task).chance_of_success(points) / costs[task]
            )
        task, point = np.unravel_index(rates.argmax(), rates.shape)
        if task == target or not rates.any():
            return self._maximise(acquisition, weights), target
        return points[point], int(task)

    def _improvement(self, weights: Floats) -> Callable[[Floats], Floats]:
        """Return the log expected improvement of a weighted sum of tasks, where it may succeed."""
        tasks = np.flatnonzero(weights)
        process = self.model.expecting(self.waiting)
        told = self.told[np.isin(self.told.tasks, tasks)]
        reached = np.vstack([told.succeeded.X, self.waiting[np.isin(self.waiting.tasks, tasks)].X])
        if len(reached):
            best = self.model.predict(reached, weights)[0].min()
        else:
            best = weights @ self.model.centres

        def acquisition(X: Floats) -> Floats:
            gain = log_expected_improvement(*self.model.predict(X, weights, process), best)
            repeat = np.all([self._tried(task, X) for task in tasks.tolist()], axis=0)
            return np.where(repeat, _REPEAT, gain + np.log(told.chance_of_success(X)))

        return acquisition

    def _tried(self, task: int, X: Floats) -> Booleans:
        return self.told.of(task).covers(X) | self.waiting.of(task).covers(X)

    def _best_points(self, weights: Floats) -> Floats:
        """Return the few evaluated points with the best predictions."""
        X = self.model.process.X
        return X[np.argsort(self.model.predict(X, weights)[0], kind="stable")[:3]]

    def _maximise(self, acquisition: Callable[[Floats], Floats], weights: Floats) -> Floats:
        points = scatter(self.space, self._best_points(weights), self.generator)
        return maximise(acquisition, points, self.space, self.generator)
