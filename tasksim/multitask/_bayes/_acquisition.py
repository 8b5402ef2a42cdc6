"""Acquisition functions: expected improvement, and information about the minimum."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import special

from tasksim._base import Floats
from tasksim.multitask._bayes._process import GaussianProcess
from tasksim.multitask._bayes._space import Space
from tasksim.multitask._separable import spectral

_RANDOM_POINTS = 1000
_LEADERS, _FOLLOWERS = 5, 40
_STEPS = (0.1, 0.03, 0.01, 0.003)
_DRAWS, _FANTASIES = 500, 10


def log_expected_improvement(mean: Floats, variance: Floats, best: float) -> Floats:
    """Return log(√v (zΦ(z) + φ(z))), which still ranks points where the plain form underflows."""
    z = np.maximum((best - mean) / np.sqrt(variance), -1e6)
    low, high = np.minimum(z, 0), np.maximum(z, 0)
    density = -(z**2) / 2 - np.log(2 * np.pi) / 2
    below = density + np.log1p(low * np.sqrt(np.pi / 2) * special.erfcx(-low / np.sqrt(2)))
    above = np.log(high * special.ndtr(high) + np.exp(-(high**2) / 2) / np.sqrt(2 * np.pi))
    return np.asarray(np.where(z < 0, below, above) + np.log(variance) / 2)


def scatter(space: Space, near: Floats, generator: np.random.Generator) -> Floats:
    """Return distinct points from all over the space, and some around each of ``near``."""
    around = np.repeat(near, _FOLLOWERS, axis=0)
    around = around + generator.normal(0, _STEPS[0], around.shape)
    anywhere = generator.random((_RANDOM_POINTS, len(space)))
    return np.unique(space.snap(np.vstack([anywhere, around, near])), axis=0)


def maximise(
    acquisition: Callable[[Floats], Floats],
    points: Floats,
    space: Space,
    generator: np.random.Generator,
) -> Floats:
    """Maximise ``acquisition`` by ever finer search around the best of ``points``."""
    for step in _STEPS:
        leaders = points[np.argsort(-acquisition(points), kind="stable")[:_LEADERS]]
        around = np.repeat(leaders, _FOLLOWERS, axis=0)
        points = np.vstack([leaders, space.snap(around + generator.normal(0, step, around.shape))])
    return np.asarray(points[acquisition(points).argmax()])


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
        surprise = outcomes[:, None] * np.sqrt(variance[point]) - measured[:, point]
        shift = surprise[:, :, None] * (covariance[count + point, :count] / variance[point])
        entropies.append(np.mean([_argmin_entropy(fantasy) for fantasy in draws + shift]))
    return np.asarray(_argmin_entropy(draws) - np.array(entropies))


def _argmin_entropy(draws: Floats) -> float:
    return float(special.entr(np.bincount(draws.argmin(axis=1)) / len(draws)).sum())
