"""Weigh the strategies by how well they class rows that they were not fitted to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from tasksim._utils.types import Floats, Integers
from tasksim.transfer._strategies import BORROWED, OWN

#: How firmly the weights keep to their starting values, in units of log-likelihood.
_RIDGE = 8.0


@dataclass(frozen=True, eq=False)
class Blend:
    """Class logits as a weighted sum of the strategies' evidence, plus an offset a class."""

    weights: Floats
    offsets: Floats

    @classmethod
    def fit(cls, evidence: Floats, codes: Integers, balanced: bool) -> Blend:
        """Maximise the penalised likelihood of ``codes`` under held-out ``evidence``."""
        _, n_classes, n_strategies = evidence.shape
        strategies = (OWN + BORROWED)[:n_strategies]
        sizes = np.bincount(codes, minlength=n_classes)
        weights = 1 / sizes[codes] if balanced else np.ones(len(codes))
        if len(codes):
            weights *= weights.sum() / (weights @ weights)  # sums to the effective row count
        prior = np.zeros(n_classes) if balanced else np.log(sizes + 1.0)
        start = np.array([*(strategy.start for strategy in strategies), *prior])
        flat = evidence.reshape(-1, n_strategies).astype(float)
        truth = np.arange(len(codes)), codes

        def loss(values: Floats) -> tuple[float, Floats]:
            logits = (flat @ values[:n_strategies]).reshape(-1, n_classes) + values[n_strategies:]
            logs = special.log_softmax(logits, axis=1) if len(codes) else logits
            error = np.exp(logs)
            error[truth] -= 1
            error *= weights[:, None]
            moved = values - start
            gradient = np.concatenate([error.ravel() @ flat, error.sum(axis=0)]) + _RIDGE * moved
            return float(_RIDGE / 2 * (moved @ moved) - weights @ logs[truth]), gradient

        least = [*(strategy.least for strategy in strategies), *[-np.inf] * n_classes]
        found = optimize.minimize(
            loss,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(least, np.inf),
            options={"ftol": 1e-7, "maxiter": 60},
        ).x
        return cls(found[:n_strategies], found[n_strategies:])

    def logits(self, evidence: Floats) -> Floats:
        """Return logits of shape (rows, classes)."""
        return np.asarray(evidence @ self.weights + self.offsets)

    def influence(self, evidence: Floats) -> dict[str, float]:
        """Return each family's share of the weighted evidence, greatest first."""
        sizes = self.weights * np.abs(evidence).mean(axis=(0, 1))
        shares: dict[str, float] = {}
        for strategy, size in zip(OWN + BORROWED, sizes / max(sizes.sum(), 1e-12), strict=False):
            shares[strategy.family] = shares.get(strategy.family, 0.0) + float(size)
        return dict(sorted(shares.items(), key=lambda item: -item[1]))
