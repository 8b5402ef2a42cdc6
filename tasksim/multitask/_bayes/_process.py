"""A Gaussian process over tasks with the covariance k(x, x′) A[s, t], where A = WWᵀ + diag(κ).

Each task also has its own noise, so that a noisy task cannot blur the others; its own level and
amplitude, because a few well-chosen points say little about either; and its own small shift of
the inputs, because related tasks seldom have their optimum in quite the same place.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

from tasksim._base import Floats, Integers
from tasksim.multitask._separable import factorise, joint_kernel, matern, solve, spectral

#: Normal priors on logarithms, as (centre, deviation, least, most).
_LENGTH = (np.log(0.5), 1.0, np.log(0.01), np.log(30))
_OWN_VARIANCE = (np.log(0.02), 1.5, np.log(1e-6), np.log(100))
_NOISE = (np.log(1e-3), 3.0, np.log(1e-7), np.log(4))
_AMPLITUDE = (0.0, 1.0, -3.0, 3.0)
_OWN_AMPLITUDE = (0.0, 0.3, -6.0, 6.0)
#: The prior deviations of W's entries and of its rows' squared lengths, before the amplitudes.
#: Rows stay near unit length, or a task with few values would be taken for flat.
_LOADING, _ROW_LENGTH = 0.4, 0.15
#: The prior variance of a task's level, and the least noise, as shares of the task's variance.
_LEVEL, _JITTER = 1.0, 1e-10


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
    level: float = _LEVEL

    @cached_property
    def scaled(self) -> Floats:
        return self._scale(self.X, self.tasks)

    @cached_property
    def distances(self) -> Floats:
        return np.asarray(cdist(self.scaled, self.scaled))

    @cached_property
    def factor(self) -> Floats:
        noise = (self.noise + _JITTER * np.diag(self.A))[self.tasks]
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
        parts: list[Sequence[tuple[float, ...]]] = [
            [_LENGTH] * X.shape[1],
            [_OWN_VARIANCE] * count,
            [_NOISE] * count,
            [_OWN_AMPLITUDE] * count,
            [_AMPLITUDE],
            [(max(float(w), least), _LOADING, least, 3) for w in spectral(prior, np.sqrt).flat],
            [(0, 1, -5, 5)] * (count * X.shape[1]),
        ]
        ends = np.cumsum([len(part) for part in parts])
        self.parts = [slice(end - len(part), end) for end, part in zip(ends, parts, strict=True)]
        table = np.concatenate([np.array(part, dtype=float) for part in parts])
        self.centre, self.deviation, self.bounds = table[:, 0], table[:, 1], table[:, 2:]

    def unpack(self, vector: Floats) -> tuple[GaussianProcess, Floats, Floats, Floats]:
        """Return the process, the amplitudes, and κ and W with the amplitudes applied."""
        lengths, own, noise, sizes, size, W, shifts = (vector[part] for part in self.parts)
        sizes = np.exp(sizes + size)
        own, W = sizes**2 * np.exp(own), sizes[:, None] * W.reshape(len(sizes), -1)
        A, shifts = W @ W.T + np.diag(own), self.drift * shifts.reshape(len(sizes), -1)
        process = GaussianProcess(
            self.X, self.tasks, self.y, np.exp(lengths), A, np.exp(noise), shifts
        )
        return process, sizes, own, W

    def negative_log_likelihood(self, vector: Floats) -> tuple[float, Floats]:
        """Return ½ yᵀΣ⁻¹y + ½ log|Σ| and its gradient."""
        process, sizes, own, W = self.unpack(vector)
        A, H, alpha, scaled = process.A, self.membership, process.alpha, process.scaled
        E = (solve(process.factor, np.eye(len(alpha))) - np.outer(alpha, alpha)) / 2
        by_A = H.T @ (E * matern(process.distances)) @ H + _LEVEL * np.diag(np.diag(H.T @ E @ H))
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
        W = vector[self.parts[5]].reshape(self.membership.shape[1], -1)
        stretch = ((W**2).sum(axis=1) - 1) / _ROW_LENGTH
        gradient[self.parts[5]] += (2 * stretch[:, None] * W / _ROW_LENGTH).ravel()
        return value + float(z @ z + stretch @ stretch) / 2, gradient

    def best(self) -> Floats:
        """Return the better of two local optima: from little noise, and from much."""
        noisy = self.centre.copy()
        noisy[self.parts[2]] = np.log(0.3)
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


def smoothness_log_ratio(X: Floats, y: Floats) -> float:
    """Return the log likelihood ratio of a smooth function over white noise, for standard ``y``."""
    posterior = HyperparameterPosterior(X, np.zeros(len(y), dtype=int), y, np.eye(1), False, 0)
    return float(y @ y / 2 - posterior.negative_log_likelihood(posterior.best())[0])
