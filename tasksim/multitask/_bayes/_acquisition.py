"""Where to evaluate next, in the three modes of Swersky, Snoek and Adams (2013)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.stats import qmc

from tasksim._base import Booleans, Floats, child_seeds
from tasksim.multitask._bayes._space import Space
from tasksim.multitask._bayes._surrogate import GaussianProcess, Observations, Surrogate
from tasksim.multitask._task_matrix import spectral

#: Gains in entropy below this are within the error of the Monte Carlo estimate.
_NEGLIGIBLE_NATS = 0.02
#: The log acquisition value of an evaluation that was made already.
_REPEAT = -1e18
# The search for an acquisition function's maximum, sized to take well under a second.
_RANDOM_POINTS = 1000
_LEADERS = 5
_FOLLOWERS = 40
_STEPS = (0.1, 0.03, 0.01, 0.003)
# The Monte Carlo estimate of the minimum's entropy: its points, joint draws and outcomes.
_REPRESENTATIVES = 50
_DRAWS = 500
_FANTASIES = 10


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
        points = self._candidates(weights)
        points = points[np.argsort(-acquisition(points), kind="stable")[:_REPRESENTATIVES]]
        process, seed = self.model.expecting(self.waiting), child_seeds(self.generator, 1)[0]
        own = int(self.model.position(np.array([target]))[0])
        rates = np.zeros((self.model.count, len(points)))
        for position, task in enumerate(self.model.tasks):
            gains = information_gains(process, points, own, position, seed)
            useful = (gains > _NEGLIGIBLE_NATS) & ~self._tried(task, points)
            expected = gains * self.told.of(task).chance_of_success(points)
            rates[task] = np.where(useful, expected / costs[task], 0)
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

    def _candidates(self, weights: Floats) -> Floats:
        """Return distinct points from all over the space, and near the three best evaluated."""
        X = self.model.process.X
        best = X[np.argsort(self.model.predict(X, weights)[0], kind="stable")[:3]]
        near = self._around(best, _STEPS[0])
        anywhere = self.generator.random((_RANDOM_POINTS, len(self.space)))
        return np.unique(self.space.snap(np.vstack([anywhere, near, best])), axis=0)

    def _maximise(self, acquisition: Callable[[Floats], Floats], weights: Floats) -> Floats:
        """Search ever more finely around the best candidates."""
        points = self._candidates(weights)
        for step in _STEPS:
            leaders = points[np.argsort(-acquisition(points), kind="stable")[:_LEADERS]]
            points = np.vstack([leaders, self.space.snap(self._around(leaders, step))])
        return np.asarray(points[acquisition(points).argmax()])

    def _around(self, points: Floats, step: float) -> Floats:
        return self.generator.normal(np.repeat(points, _FOLLOWERS, axis=0), step)


def log_expected_improvement(mean: Floats, variance: Floats, best: float) -> Floats:
    """Return log(√v (zΦ(z) + φ(z))), which still ranks points where the plain form underflows."""
    z = np.maximum((best - mean) / np.sqrt(variance), -1e6)
    low, high = np.minimum(z, 0), np.maximum(z, 0)
    density = -(z**2) / 2 - np.log(2 * np.pi) / 2
    below = density + np.log1p(low * np.sqrt(np.pi / 2) * special.erfcx(-low / np.sqrt(2)))
    above = np.log(high * special.ndtr(high) + np.exp(-(high**2) / 2) / np.sqrt(2 * np.pi))
    return np.asarray(np.where(z < 0, below, above) + np.log(variance) / 2)


def information_gains(
    process: GaussianProcess, points: Floats, target: int, task: int, seed: int
) -> Floats:
    """Return how far evaluating ``task`` at each point should lower the entropy of the argmin.

    The argmin is the target's, among ``points``. Joint draws are corrected for each fantasised
    outcome (Matheron's rule), so the same random numbers serve all points, outcomes and tasks.
    """
    count, generator = len(points), np.random.default_rng(seed)
    mean, covariance = process.joint(np.vstack([points] * 2), np.repeat([target, task], count))
    deviations = generator.standard_normal((_DRAWS, 2 * count)) @ spectral(covariance, np.sqrt)
    draws = mean[:count] + deviations[:, :count]
    noise = process.noise[task]
    measured = deviations[:, count:] + np.sqrt(noise) * generator.standard_normal((_DRAWS, 1))
    variance = np.maximum(np.diag(covariance)[count:], 0) + noise
    outcomes = special.ndtri((np.arange(_FANTASIES) + 0.5) / _FANTASIES)
    outcomes /= outcomes.std()
    entropies = []
    for point in range(count):
        residual = outcomes[:, None] * np.sqrt(variance[point]) - measured[:, point]
        shift = residual[:, :, None] * (covariance[count + point, :count] / variance[point])
        entropies.append(np.mean([_argmin_entropy(fantasy) for fantasy in draws + shift]))
    return np.asarray(_argmin_entropy(draws) - np.array(entropies))


def _argmin_entropy(draws: Floats) -> float:
    return float(special.entr(np.bincount(draws.argmin(axis=1)) / len(draws)).sum())
