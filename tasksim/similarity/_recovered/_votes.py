"""Bayes labels estimated by a vote of the nearest rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from tasksim._base import Floats, Integers

SIZES = (1, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200)
_BLOCK = 4096


def query_neighbours(
    tree: KDTree, points: Floats, k: int, slack: float = 0.0
) -> tuple[Floats, Integers]:
    """Return distances to, and positions of, up to ``k`` rows for each point, nearest first.

    With ``slack``, rows may be that much further than the nearest, which is faster.
    """
    k = min(k, tree.n)
    distances, rows = tree.query(points, k, eps=slack)
    return np.reshape(distances, (-1, k)), np.reshape(rows, (-1, k))


def blocks(points: Floats) -> Iterator[Floats]:
    """Cut ``points`` into pieces whose tables of neighbours stay small."""
    yield from np.array_split(points, len(points) // _BLOCK + 1)


def shares(labels: Integers, n_classes: int) -> Floats:
    """Turn each row of neighbours' labels, nearest first, into class shares.

    Weights fall with a neighbour's place, not its distance, so equal rows need no special
    care; and they are irrational, so the classes' names never have to break a tie.
    """
    rows, k = labels.shape
    weights = np.cos(np.arange(k) * np.pi / (2 * k))
    slots = labels + n_classes * np.arange(rows)[:, None]
    total = np.bincount(slots.ravel(), np.tile(weights / weights.sum(), rows), rows * n_classes)
    return total.reshape(rows, n_classes).astype(float, copy=False)


def brier(predicted: Floats, codes: Integers) -> Floats:
    """Return each row's squared error of predicted class shares."""
    return np.asarray((predicted**2).sum(axis=1) - 2 * predicted[np.arange(len(codes)), codes] + 1)


def left_out_shares(
    points: Floats, codes: Integers, probes: int, sizes: tuple[int, ...], slack: float = 0.0
) -> Iterator[tuple[int, Floats]]:
    """Yield, for each size of vote, what the other rows predict for the first ``probes`` rows."""
    usable = [k for k in sizes if k <= max(sizes[0], len(points) // 4)]
    tree = KDTree(points, balanced_tree=False)
    labels = codes[query_neighbours(tree, points[:probes], usable[-1] + 1, slack)[1][:, 1:]]
    for k in usable:
        yield k, shares(labels[:, :k], int(codes.max()) + 1)


def choose_size(points: Floats, codes: Integers, probes: int) -> int:
    """Return the size of vote that best predicts left-out labels.

    Shares are sharpened first: the loss then follows the error rate, but is less noisy.
    """
    losses = {}
    for sizes in (SIZES[:7], SIZES[7:]):
        if sizes[0] >= len(points):
            break
        for k, predicted in left_out_shares(points, codes, probes, sizes):
            sharp = predicted**3
            losses[k] = brier(sharp / sharp.sum(axis=1, keepdims=True), codes[:probes]).mean()
        best = min(losses, key=losses.__getitem__)
        if best < SIZES[5]:
            break
    return best


@dataclass(frozen=True, eq=False)
class NeighbourClassifier:
    """Labels any point by a vote of its ``k`` nearest rows."""

    tree: KDTree
    codes: Integers
    k: int

    @classmethod
    def fit(cls, points: Floats, codes: Integers, k: int) -> NeighbourClassifier:
        return cls(KDTree(points), codes, k)

    def __call__(self, points: Floats) -> Integers:
        n_classes = int(self.codes.max()) + 1
        votes = (
            self.codes[query_neighbours(self.tree, block, self.k)[1]] for block in blocks(points)
        )
        return np.concatenate([shares(labels, n_classes).argmax(axis=1) for labels in votes])
