"""A Gaussian process over tasks with the covariance k(x, x′) A[s, t], where A = WWᵀ + diag(κ).

Each task also has its own noise, so that a noisy task cannot blur the others; its own level and
amplitude, because a few well-chosen points say little about either; and its own small shift of
the inputs, because related tasks seldom have their optimum in quite the same place.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

from tasksim._base import Booleans, Floats, Integers
from tasksim.multitask._task_matrix import (
    correlation,
    factorise,
    joint_kernel,
    matern,
    solve,
    spectral,
)

# Normal priors on logarithms, as (centre, deviation, least, most). They are weak, and suit
# standardised values on the unit cube.
_LENGTH = (np.log(0.5), 1.0, np.log(0.01), np.log(30))
_OWN_VARIANCE = (np.log(0.02), 1.5, np.log(1e-6), np.log(100))
_NOISE = (np.log(1e-3), 3.0, np.log(1e-7), np.log(4))
_AMPLITUDE = (0.0, 1.0, -3.0, 3.0)
_OWN_AMPLITUDE = (0.0, 0.3, -6.0, 6.0)
#: The prior deviation of W's entries, before the amplitudes.
_LOADING = 0.4
#: That of its rows' squared lengths. They stay near 1, or a task with few values would look flat.
_ROW_LENGTH = 0.15
#: Fewer values than this say too little of a task to show its deviation, or that it is noise.
_MIN_VALUES = 12
#: The most that so few values are taken to understate a deviation by.
_UNDERSTATED = 20
#: The length scale, in the unit cube, over which a failure lowers the chance of success.
_FAILURE_REACH = 0.25


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """The posterior, given standardised values ``y`` of ``tasks`` at points ``X`` of the cube."""

    X: Floats
    tasks: Integers
    y: Floats
    lengths: Floats
    A: Floats
    noise: Floats
    shifts: Floats
    #: The prior variance of a task's level, as a share of the task's variance.
    level: float = 1.0

    @cached_property
    def scaled(self) -> Floats:
        return self._scale(self.X, self.tasks)

    @cached_property
    def distances(self) -> Floats:
        return np.asarray(cdist(self.scaled, self.scaled))

    @cached_property
    def factor(self) -> Floats:
        noise = (self.noise + 1e-10 * np.diag(self.A))[self.tasks]  # jitter
        levels = self._levels(self.tasks, self.tasks)
        return factorise(matern(self.distances), self.A, self.tasks, noise, levels)

    @cached_property
    def alpha(self) -> Floats:
        return solve(self.factor, self.y)

    def predict(self, X: Floats, mixture: Floats) -> tuple[Floats, Floats]:
        """Return the mean and variance of Σₜ mixture[t] fₜ(x) at each row."""
        cross = np.zeros((len(X), len(self.X)))
        for task in np.flatnonzero(mixture):
            cross += mixture[task] * self._covariance(X, np.full(len(X), task), self.X, self.tasks)
        origin, every = np.zeros_like(self.shifts), np.arange(len(self.A))
        before = mixture @ self._covariance(origin, every, origin, every) @ mixture
        explained = linalg.solve_triangular(self.factor, cross.T, lower=True, check_finite=False)
        return cross @ self.alpha, np.maximum(before - (explained**2).sum(axis=0), 1e-14 * before)

    def joint(self, X: Floats, tasks: Integers) -> tuple[Floats, Floats]:
        """Return the mean and covariance of the values of ``tasks`` at the rows of ``X``."""
        cross = self._covariance(X, tasks, self.X, self.tasks)
        explained = linalg.solve_triangular(self.factor, cross.T, lower=True, check_finite=False)
        return cross @ self.alpha, self._covariance(X, tasks, X, tasks) - explained.T @ explained

    def with_pending(self, X: Floats, tasks: Integers) -> GaussianProcess:
        """Return the posterior as if these points had come out as predicted."""
        if not len(X):
            return self
        y = np.concatenate([self.y, self.joint(X, tasks)[0]])
        return replace(self, X=np.vstack([self.X, X]), tasks=np.append(self.tasks, tasks), y=y)

    def _scale(self, X: Floats, tasks: Integers) -> Floats:
        return (X - self.shifts[tasks]) / self.lengths

    def _levels(self, rows: Integers, columns: Integers) -> Floats:
        return np.asarray(self.level * np.diag(self.A)[columns] * (rows[:, None] == columns))

    def _covariance(self, X: Floats, rows: Integers, Z: Floats, columns: Integers) -> Floats:
        K = matern(cdist(self._scale(X, rows), self._scale(Z, columns)))
        return joint_kernel(K, self.A, rows, columns) + self._levels(rows, columns)


class HyperparameterPosterior:
    """The negative log posterior of the hyperparameters, and its gradient.

    They form one vector: the logarithms of ℓ, κ, σ², the tasks' amplitudes and a common
    amplitude; W; and the shifts, in units of ``drift``.
    """

    def __init__(
        self, X: Floats, tasks: Integers, y: Floats, prior: Floats, nonnegative: bool, drift: float
    ) -> None:
        self.X, self.tasks, self.y, self.drift = X, tasks, y, drift
        count, least = len(prior), 0 if nonnegative else -3
        self.membership = np.eye(count)[tasks]
        root = np.maximum(spectral(prior, np.sqrt), least)
        priors: dict[str, list[Any]] = {
            "lengths": [_LENGTH] * X.shape[1],
            "own": [_OWN_VARIANCE] * count,
            "noise": [_NOISE] * count,
            "sizes": [_OWN_AMPLITUDE] * count,
            "size": [_AMPLITUDE],
            "W": [(centre, _LOADING, least, 3) for centre in root.flat],
            "shifts": [(0, 1, -5, 5)] * (count * X.shape[1]),
        }
        names = np.repeat(list(priors), [len(part) for part in priors.values()])
        self.parts = {name: np.flatnonzero(names == name) for name in priors}
        table = np.concatenate(list(priors.values()))
        self.centre, self.deviation, self.bounds = table[:, 0], table[:, 1], table[:, 2:]

    def unpack(self, vector: Floats) -> tuple[GaussianProcess, Floats, Floats, Floats]:
        """Return the process, the amplitudes, and κ and W with the amplitudes applied."""
        lengths, own, noise, sizes, size, W, shifts = (vector[part] for part in self.parts.values())
        sizes = np.exp(sizes + size)
        own, W = sizes**2 * np.exp(own), sizes[:, None] * W.reshape(len(sizes), -1)
        A, shifts = W @ W.T + np.diag(own), self.drift * shifts.reshape(len(sizes), -1)
        process = GaussianProcess(
            self.X, self.tasks, self.y, np.exp(lengths), A, np.exp(noise), shifts
        )
        return process, sizes, own, W

    def negative_log_likelihood(self, vector: Floats) -> tuple[float, Floats]:
        """Return ½ yᵀΣ⁻¹y + ½ log|Σ| and its gradient.

        Its derivative by Σ is E = ½ (Σ⁻¹ − ααᵀ), and by A it is Hᵀ(E ∘ K)H, where H marks each
        row's task. ``pull`` is minus its derivative by the scaled points.
        """
        process, sizes, own, W = self.unpack(vector)
        A, H, alpha, scaled = process.A, self.membership, process.alpha, process.scaled
        E = (solve(process.factor, np.eye(len(alpha))) - np.outer(alpha, alpha)) / 2
        by_A = H.T @ (E * matern(process.distances)) @ H
        by_A += process.level * np.diag(np.diag(H.T @ E @ H))
        by_size = 2 * (by_A * A).sum(axis=1)
        r = np.sqrt(5) * process.distances
        slope = E * joint_kernel(5 / 3 * (1 + r) * np.exp(-r), A, self.tasks, self.tasks)
        pull = 2 * (slope.sum(axis=1)[:, None] * scaled - slope @ scaled)
        gradient = [
            (pull * scaled).sum(axis=0),
            own * np.diag(by_A),
            process.noise * (np.diag(E) @ H),
            by_size,
            [by_size.sum()],
            (2 * sizes[:, None] * (by_A @ W)).ravel(),
            (self.drift * H.T @ pull / process.lengths).ravel(),
        ]
        value = self.y @ alpha / 2 + np.log(np.diag(process.factor)).sum()
        return float(value), np.concatenate(gradient)

    def __call__(self, vector: Floats) -> tuple[float, Floats]:
        value, gradient = self.negative_log_likelihood(vector)
        z = (vector - self.centre) / self.deviation
        gradient += z / self.deviation
        W = vector[self.parts["W"]].reshape(self.membership.shape[1], -1)
        stretch = ((W**2).sum(axis=1) - 1) / _ROW_LENGTH
        gradient[self.parts["W"]] += (2 * stretch[:, None] * W / _ROW_LENGTH).ravel()
        return value + float(z @ z + stretch @ stretch) / 2, gradient

    def best(self) -> Floats:
        """Return the better of two local optima: from little noise, and from much."""
        noisy = self.centre.copy()
        noisy[self.parts["noise"]] = np.log(0.3)
        options = {"maxiter": 60, "ftol": 1e-5}
        results = [
            optimize.minimize(  # type: ignore[call-overload]
                self, start, jac=True, method="L-BFGS-B", bounds=self.bounds, options=options
            )
            for start in (self.centre, noisy)
        ]
        return np.asarray(min(results, key=lambda result: result.fun).x)

    def process(self) -> GaussianProcess:
        """Return the process with the most probable hyperparameters."""
        return self.unpack(self.best())[0]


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
        if not kept.any():
            kept[:] = True
        self.centres, self.scales = _standardisation(seen, seen[kept], self.count)
        seen = seen[kept]
        y = (seen.values - self.centres[seen.tasks]) / self.scales[seen.tasks]
        self.tasks = np.union1d(needed, seen.tasks)
        prior, tasks = prior[np.ix_(self.tasks, self.tasks)], self.position(seen.tasks)
        posterior = HyperparameterPosterior(seen.X, tasks, y, prior, nonnegative, drift)
        self.process = posterior.process()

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
    sizes = np.where(own > 0, np.bincount(modelled.tasks, minlength=count), 0)
    usual = own[sizes.argmax()] if sizes.any() else 1.0
    few = np.array([len(group) < _MIN_VALUES for group in groups])
    scales = np.where(few, np.clip(usual, own, _UNDERSTATED * own), own)
    return centres, np.where(scales > 0, scales, usual)


def _is_noise(own: Observations) -> bool:
    """Return whether white noise explains a task's values about as well as a smooth function."""
    if len(own) < _MIN_VALUES:
        return False
    if not np.ptp(own.values):
        return True
    y = (own.values - own.values.mean()) / own.values.std()
    # A few values cannot show a pattern clearly, so the ratio asked for grows with their number.
    needed = float(np.interp(len(y), (16, 40), (0.0, 2.5)))
    return _smoothness_log_ratio(own.X.tobytes(), y.tobytes()) < needed


@lru_cache(maxsize=128)
def _smoothness_log_ratio(points: bytes, values: bytes) -> float:
    """Return the log likelihood ratio of a smooth function over white noise, for standard values.

    Sources seldom change between trials, so the answers are kept, by the arrays' bytes.
    """
    y = np.frombuffer(values)
    X, tasks = np.frombuffer(points).reshape(len(y), -1), np.zeros(len(y), dtype=int)
    posterior = HyperparameterPosterior(X, tasks, y, np.eye(1), False, 0)
    return float(y @ y / 2 - posterior.negative_log_likelihood(posterior.best())[0])
