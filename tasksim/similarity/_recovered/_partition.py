"""One task's Bayes labels and connected cells, in a given weighting of its columns."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from tasksim._base import Floats, Integers
from tasksim.similarity._recovered._columns import overlooks_columns
from tasksim.similarity._recovered._regions import Regions, find_regions
from tasksim.similarity._recovered._votes import (
    NeighbourClassifier,
    brier,
    choose_size,
    left_out_shares,
    query_neighbours,
)

#: The rows are cut into this many parts to see how fewer rows would blur the boundaries.
_PARTS = 3
#: The cells are found again so many times, each from this share of the rows.
_RESAMPLES = 4
_RESAMPLED_SHARE = 0.8
#: Held-out checks look at this many rows.
_PROBES = 4000
#: The cells are traced through a number of rows within these bounds.
_FEWEST_NODES = 400
_MOST_NODES = 10_000
#: A row is outside if it is further than this share of a column's range from its middle...
_OUTSIDE_RANGE = 0.6
#: ...or further from every row than this, in ranks, and than twice the rows' usual spacing.
_LEAST_VOID = 0.1


class Ranks:
    """Maps each column to its mid-ranks in [0, 1], so that units and skew do not matter."""

    def __init__(self, X: Floats) -> None:
        tallies = [np.unique(column, return_counts=True) for column in X.T]
        self.values = [values for values, _ in tallies]
        self.shares = [counts / len(X) for _, counts in tallies]

    def __call__(self, X: Floats, columns: Iterable[int]) -> Floats:
        ranks = [
            np.interp(X[:, j], self.values[j], np.cumsum(self.shares[j]) - self.shares[j] / 2)
            for j in columns
        ]
        return np.column_stack(ranks)


def jitter(points: Floats, seed: int) -> Floats:
    """Put equal points in a random order of nearness, moving none by a noticeable amount."""
    return points + np.random.default_rng([seed, 0]).normal(0, 1e-8, points.shape)


class Partition:
    """An estimate of a task's optimal partition. Each piece is computed when first needed.

    Parameters
    ----------
    X, codes : ndarray
        Encoded rows and their labels, shuffled, so that any slice is a random sample.
    ranks : Ranks
        Fitted to ``X``.
    weights : ndarray
        Each column's weight in distances; 0 leaves it out.
    rivals : sequence of Partition
        Estimates from other columns that predict the labels about as well.
    """

    def __init__(
        self,
        X: Floats,
        codes: Integers,
        ranks: Ranks,
        weights: Floats,
        seed: int,
        rivals: Sequence[Partition] = (),
    ) -> None:
        self.X, self.codes, self.rivals = X, codes, rivals
        self.used = np.flatnonzero(weights)
        self._ranks, self._weights, self._seed = ranks, weights[self.used], seed
        self._exact = self._embed(X)
        self._points = jitter(self._exact, seed)

    def _embed(self, X: Floats) -> Floats:
        return self._ranks(X, self.used) * self._weights

    # Labels

    @cached_property
    def k(self) -> int:
        """How many neighbours vote."""
        return choose_size(self._points, self.codes, _PROBES)

    @cached_property
    def _voter(self) -> NeighbourClassifier:
        return NeighbourClassifier.fit(self._points, self.codes, self.k)

    def label(self, X: Floats) -> Integers:
        """Return the estimated Bayes label of encoded rows."""
        return self._voter(self._embed(X))

    @cached_property
    def labels(self) -> Integers:
        """The estimated Bayes label of each of the task's own rows."""
        return self._voter(self._exact)

    @cached_property
    def _left_out(self) -> Floats:
        return next(left_out_shares(self._points, self.codes, _PROBES, (self.k,)))[1]

    @cached_property
    def incomplete(self) -> bool:
        """Whether the labels plainly depend on further columns too."""
        ranks, codes = self._ranks(self.X[:_PROBES], range(self.X.shape[1])), self.codes[:_PROBES]
        return overlooks_columns(ranks, codes, self.used, self._left_out.argmax(axis=1) != codes)

    @cached_property
    def skill(self) -> tuple[float, float]:
        """The share of the labels' variance that neighbours explain, and its standard error."""
        codes = self.codes[:_PROBES]
        prior = np.bincount(self.codes) / len(self.codes)
        guess = brier(np.tile(prior, (len(codes), 1)), codes)
        gain = (guess - brier(self._left_out, codes)) / max(guess.mean(), 1e-12)
        return float(gain.mean()), float(gain.std() / math.sqrt(len(gain)))

    # Cells

    @property
    def _nodes(self) -> int:
        """How many rows trace the cells. A wide vote resolves less, so it takes fewer."""
        rows = len(self.X)
        return min(rows, _MOST_NODES, max(_FEWEST_NODES, int(rows * math.sqrt(12 / self.k))))

    @cached_property
    def regions(self) -> Regions:
        nodes = slice(self._nodes)
        return find_regions(self._points[nodes], self._voter(self._exact[nodes]))

    def cells(self, X: Floats) -> Integers:
        """Return the cell that each encoded row falls in."""
        Z = self._embed(X)
        return self.regions.pick(self.regions.locate(Z), self._voter(Z))

    def share_outside(self, X: Floats) -> float:
        """Return the share of encoded rows that lie beyond this task's rows, or in a void."""
        low, high = np.transpose([self._ranks.values[j][[0, -1]] for j in self.used])
        beyond = np.abs(X[:, self.used] - (low + high) / 2) > _OUTSIDE_RANGE * (high - low)
        spacing = query_neighbours(self._voter.tree, self._points[:500], 2)[0][:, 1]
        reach = max(2 * float(np.quantile(spacing, 0.95)), _LEAST_VOID)
        far = query_neighbours(self._voter.tree, self._embed(X), 1)[0][:, 0] > reach
        return float(np.mean(beyond.any(axis=1) | far))

    # The same from fewer rows

    def assign(self, X: Floats) -> tuple[Integers, list[Integers], list[Integers]]:
        """Return the cells of shuffled, encoded rows: as estimated, blurred and resampled.

        Each blurred version keeps the cells but lets one part of the rows place their
        boundaries. Each resampled version finds the cells again from most of the rows, and
        covers only the first of ``X`` if there are many.
        """
        Z = self._embed(X)
        near, labels = self.regions.locate(Z), self._voter(Z)
        blurred = [self.regions.pick(near, voter(Z)) for voter in self._part_voters]
        some = slice(_PROBES)
        resampled = [r.pick(r.locate(Z[some]), labels[some]) for r in self._resampled_regions]
        return self.regions.pick(near, labels), blurred, resampled

    @cached_property
    def part_labels(self) -> Integers:
        """As ``labels``, with each row labelled by its own part of the rows alone."""
        labels = np.empty_like(self.labels)
        for part, voter in enumerate(self._part_voters):
            labels[part::_PARTS] = voter(self._exact[part::_PARTS])
        return labels

    @property
    def blur_ratio(self) -> float:
        """How many times greater a boundary's error is when one part of the rows places it.

        The error is proportional to the vote's radius over the square root of its size.
        """
        shrinkage = self._part_k / self.k
        return float((_PARTS * shrinkage) ** (1 / len(self.used)) / math.sqrt(shrinkage))

    @property
    def _part_k(self) -> int:
        # A wide vote is limited by noise, not by spacing, and must shrink for that to show.
        return max(self.k // _PARTS, min(self.k, 24))

    @cached_property
    def _part_voters(self) -> list[NeighbourClassifier]:
        parts = [slice(part, None, _PARTS) for part in range(_PARTS)]
        return [
            NeighbourClassifier.fit(self._points[part], self.codes[part], self._part_k)
            for part in parts
        ]

    @cached_property
    def _resampled_regions(self) -> list[Regions]:
        random, found = np.random.default_rng([self._seed, 1]), []
        for _ in range(_RESAMPLES):
            rows = random.permutation(len(self.X))[: int(_RESAMPLED_SHARE * len(self.X))]
            voter = NeighbourClassifier.fit(self._points[rows], self.codes[rows], self.k)
            nodes = rows[: self._nodes]
            found.append(find_regions(self._points[nodes], voter(self._exact[nodes])))
        return found
