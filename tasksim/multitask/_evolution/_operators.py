"""Crossover, mutation and what is learned from populations. Genes lie in [0, 1]."""

from __future__ import annotations

import numpy as np

from tasksim._base import Floats, Integers

_UNIFORM_SHARE = 0.1
_RATE_NOISE = 0.01
_BISECTIONS = 8
_RIDGE = 1e-5


def cross(a: Floats, b: Floats, rng: np.random.Generator) -> Floats:
    """Return one child of each pair of rows by simulated binary crossover.

    Its sibling is ``a + b`` less the child. Neither is clipped.
    """
    u, fate = rng.random((2, *a.shape), dtype=np.float32)
    spread = np.cbrt(np.minimum(2 * u, 1) / np.minimum(2 - 2 * u, 1))
    pull = (fate >= 0.5) * (1 - np.copysign(spread, fate - 0.75)) / 2
    child: Floats = a + pull * (b - a)
    return child


def mutate(genes: Floats, rng: np.random.Generator) -> Floats:
    """Clip to [0, 1], and move one gene a row, on average, by polynomial mutation."""
    genes = np.clip(genes, 0, 1)
    chosen = rng.random(genes.shape) < 1 / genes.shape[1]
    x = genes[chosen]
    u = rng.random(len(x))
    down = u <= 0.5
    base = np.where(down, 2 * u + (1 - 2 * u) * (1 - x) ** 6, 2 - 2 * u + (2 * u - 1) * x**6)
    genes[chosen] = np.clip(x + np.where(down, 1, -1) * (base ** (1 / 6) - 1), 0, 1)
    return genes


def learn_rates(genes: Floats, dimensions: Integers, rng: np.random.Generator) -> Floats:
    """Return MFEA-II's transfer rates for ``genes`` of shape (tasks, individuals, genes).

    A pair's rate is the share of the other's Gaussian that best explains both populations.
    """
    tasks, size, width = genes.shape
    uniform = rng.random((tasks, max(round(_UNIFORM_SHARE * size), 1), width))
    padded = np.concatenate([genes, uniform], axis=1)
    densities = log_densities(genes, padded.mean(axis=1), padded.var(axis=1), dimensions)
    first, second = np.triu_indices(tasks, 1)
    advantages = np.hstack([densities[first, :, second], densities[second, :, first]])
    learned = best_rates(advantages, tasks) + rng.normal(0, _RATE_NOISE, len(first))
    rates = np.eye(tasks)
    rates[first, second] = rates[second, first] = np.clip(learned, 0, 1)
    return rates


def log_densities(genes: Floats, means: Floats, variances: Floats, dimensions: Integers) -> Floats:
    """Return log p_t(x) − log p_s(x) at [s, x, t], over the genes that s and t both use."""
    used = np.arange(genes.shape[2]) < dimensions[:, None]
    precision = 1 / np.maximum(variances, 1e-12)
    # A gene's log density is a quadratic, so sums over genes are matrix products.
    terms = np.log(precision) / 2 - precision * means**2 / 2, precision * means, -precision / 2
    powers = np.ones_like(genes), genes, genes * genes
    other = sum((p * used[:, None]) @ (t * used).T for p, t in zip(powers, terms, strict=True))
    own = sum(p * (t * used)[:, None] for p, t in zip(powers, terms, strict=True))
    return np.asarray(other - np.asarray(own) @ used.T)


def best_rates(advantages: Floats, tasks: int) -> Floats:
    """Maximise Σ log(1 − w + w·exp(advantage)) for each row, where w = rate·(T − 1)/2T."""
    excess = np.expm1(np.minimum(advantages, 50))
    most = (tasks - 1) / (2 * tasks)
    rates = np.zeros(len(excess))
    if (excess.sum(axis=1) > 0).any():  # else the concave objective falls from 0 onwards
        for step in 0.5 ** np.arange(1, _BISECTIONS + 1):
            slope = (excess / (1 + (most * (rates + step))[:, None] * excess)).sum(axis=1)
            rates += step * (slope > 0)
    return rates


def learn_mapping(source: Floats, target: Floats) -> Floats:
    """Regress target rows on source rows of the same rank: ``source @ result`` ≈ ``target``."""
    gram = source.T @ source + _RIDGE * np.eye(source.shape[1])
    return np.linalg.solve(gram, source.T @ target)
