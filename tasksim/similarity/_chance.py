"""Similarity corrected for chance: real cells against cells fitted to shuffled labels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tasksim._utils.folds import FOLDS, Holdout, Overlap
from tasksim._utils.intervals import (
    row_weights,
    sample_design,
    t_quantile,
    weighted_mean,
    wilson_interval,
)
from tasksim._utils.types import Array, Floats, Integers
from tasksim.rules import DENSE_LIMIT, Rule, Transformer

SHUFFLES = 19
_TIE = 1e-12


@dataclass(frozen=True, eq=False)
class HeldOutVotes:
    """The rows of one or more tasks; task ``i`` holds rows ``bounds[i]`` to ``bounds[i + 1]``."""

    X: Floats
    codes: Integers
    folds: Integers
    bounds: Integers
    owner: Integers

    @classmethod
    def of(cls, X: Floats, holdouts: Sequence[Holdout]) -> HeldOutVotes:
        sizes = [len(holdout.codes) for holdout in holdouts]
        return cls(
            X,
            np.concatenate([holdout.codes for holdout in holdouts]),
            np.concatenate([holdout.folds for holdout in holdouts], axis=1),
            np.cumsum([0, *sizes]),
            np.repeat(np.arange(len(sizes)), sizes),
        )

    def credit(self, partition: Transformer) -> Floats:
        """Return how often each row is classed rightly by class-balanced votes of other folds.

        A class that shares the lead with others earns its share of the credit.
        """
        Z = partition.transform(self.X)
        if Z.shape[1] == 1 and type(partition).fit_voter is Transformer.fit_voter:
            keys = Z[:, 0]
            if partition.cell_bound is None:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * (len(self.bounds) - 1) + self.owner
            used, cells = np.unique(keys, return_inverse=True)
            if len(used) * FOLDS * (self.codes.max() + 1) <= DENSE_LIMIT:
                return self._count(cells, used % (len(self.bounds) - 1))
        return self._vote(partition, Z)

    def _count(self, cells: Integers, cell_owner: Integers) -> Floats:
        """One cell a row: all tasks and folds are voted on in one array."""
        n_classes = int(self.codes.max()) + 1

        def other_folds(keys: Integers, folds: Integers) -> Integers:
            shape = (int(keys.max()) + 1, FOLDS, n_classes)
            slots = (keys * FOLDS + folds) * n_classes + self.codes
            counts = np.bincount(slots, minlength=np.prod(shape)).reshape(shape)
            return np.asarray(counts.sum(axis=1, keepdims=True) - counts)

        credit = np.zeros(len(cells))
        for folds in self.folds:
            sizes = other_folds(self.owner, folds)[cell_owner]
            votes = np.where(sizes > 0, other_folds(cells, folds) / np.maximum(sizes, 1), -1)
            credit += _leaders(votes)[cells, folds, self.codes]
        return credit / len(self.folds)

    def _vote(self, partition: Transformer, Z: Array) -> Floats:
        credit = np.zeros(len(Z))
        for start, stop in pairwise(self.bounds):
            rows, codes = Z[start:stop], self.codes[start:stop]
            for folds in self.folds[:, start:stop]:
                for held in (folds == fold for fold in np.unique(folds)):
                    if held.all():
                        continue
                    voter = partition.fit_voter(
                        rows[~held], codes[~held], int(codes.max()) + 1, balanced=True
                    )
                    shares = _leaders(voter.vote(rows[held]))
                    credit[start:stop][held] += shares[np.arange(len(shares)), codes[held]]
        return credit / len(self.folds)


def _leaders(votes: Floats) -> Floats:
    leads = votes >= votes.max(axis=-1, keepdims=True) - _TIE
    return np.asarray(leads / leads.sum(axis=-1, keepdims=True))


def partitions(
    rule: Rule, X: Floats, codes: Integers, shuffles: int, seed: int
) -> Iterator[Transformer]:
    """Yield the source's cells, then equally fine cells fitted to shuffles of its labels."""
    real = rule.fit(X, codes, seed)
    yield real
    if not rule.uses_labels:
        yield real
        return
    rng = np.random.default_rng([seed, 1])
    for _ in range(shuffles):
        yield rule.fit_like(real, X, rng.permutation(codes), int(rng.integers(2**31)))


def corrected(accuracy: Array, chance: Array) -> Floats:
    """Return (A − A₀) / (1 − A₀), or 0 where random cells are already perfect."""
    room = 1 - chance
    return np.asarray(np.where(room > 1e-9, (accuracy - chance) / np.maximum(room, 1e-9), 0.0))


def held_out_credits(
    rule: Rule,
    voting: HeldOutVotes,
    X: Floats,
    codes: Integers,
    overlap: Overlap,
    shuffles: int,
    seed: int,
) -> Floats:
    """Return credits of shape (partitions, target rows), real cells first, free of shared rows."""
    blocks = []
    for learned, judged in overlap.blocks:
        labels = np.unique(codes[learned], return_inverse=True)[1]
        cells = partitions(rule, X[learned], labels, shuffles, seed)
        blocks.append([voting.credit(partition) * judged for partition in cells])
    return np.asarray(np.sum(blocks, axis=0))


def similarity_interval(credits: Floats, holdout: Holdout) -> tuple[float, float, float]:
    """Return the similarity and the ends of its 90% interval.

    Two errors are added in squares: the sampling of target rows, and the spread between
    shuffles, since the real cells are one draw of cells too.
    """
    real = weighted_mean(credits[0], *sample_design(holdout, balanced=True))
    shuffled = credits[1:] @ row_weights(holdout, balanced=True)
    chance = shuffled.mean()
    value = float(corrected(np.asarray(real.mean), chance))
    if chance > 1 - 1e-9:
        return value, -1.0, 1.0
    spread = 0.0
    if (n := len(shuffled)) > 1:
        # Cells that leave few errors have little room to vary, hence the factor 1 − similarity.
        spread = t_quantile(n - 1) * shuffled.std(ddof=1) * np.sqrt(1 + 1 / n)
        spread *= min(1 - value, 1)
    below, above = np.hypot(np.subtract(wilson_interval(real.mean, real.rows), real.mean), spread)
    return value, float(value - below / (1 - chance)), min(float(value + above / (1 - chance)), 1.0)
