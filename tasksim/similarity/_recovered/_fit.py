"""One task's columns, Bayes labels and cells, estimated once for every pair it is in."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tasksim._encoder import Encoder
from tasksim._errors import check_seed
from tasksim._parallel import run_jobs
from tasksim._task import Task, check_tasks
from tasksim._typing import Floats, Integers, Progress
from tasksim.similarity._recovered._columns import choose_weights
from tasksim.similarity._recovered._regions import Regions, find_regions
from tasksim.similarity._recovered._votes import (
    Voter,
    brier,
    choose_size,
    left_out_shares,
)

MOST_ROWS = 200_000
MOST_FEATURES = 100
MOST_CLASSES = 100
LEAST_ROWS = 40
#: The rows are cut into this many parts to see how much fewer rows would blur the boundaries.
PARTS = 3
RESAMPLES = 4
RESAMPLED_SHARE = 0.8
_SELECTION_ROWS = 20_000
_PROBES = 4000
_MOST_NODES = 10_000
#: Sets equal rows in a random order, far below the spacing of ranks.
_JITTER = 1e-8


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


class Recovery:
    """What one task's rows reveal of its optimal partition.

    Where there is nothing to estimate from, the whole space is one cell.

    Attributes
    ----------
    X : ndarray
        The encoded rows that were used, shuffled.
    columns : tuple of str
        The features that the labels were found to depend on.
    declined : str
        Why no estimate was tried; empty if one was.
    """

    def __init__(self, task: Task, encoder: Encoder, seed: int, most_rows: int) -> None:
        self.name, self.classes, self.encoder = task.name, task.classes, encoder
        self.inherited_notes = [*task.notes, *encoder.notes]
        self.notes = [*self.inherited_notes]
        self._seed = seed
        random = np.random.default_rng(seed)
        self.declined = _obstacle(task, len(encoder.feature_names))
        if self.declined:
            most_rows = min(most_rows, _PROBES)
        rows = random.permutation(len(task))[:most_rows]
        self.X, self.codes = encoder.transform(task.take(rows).X), task.codes[rows]
        if self.declined or not np.ptp(self.X, axis=0).any():
            self.declined = self.declined or f"{self.name} has no column that varies."
            self._used, self._weights, self.k = np.zeros(0, dtype=int), np.zeros(0), 1
            self.columns: tuple[str, ...] = ()
            return
        if len(rows) < len(task):
            self.notes.append(
                f"{self.name}: recovered similarity uses {len(rows):,} of its {len(task):,} "
                "rows, drawn at random."
            )
        self._ranks = Ranks(self.X)
        self._arrange(random)

        varying = np.flatnonzero(np.ptp(self.X, axis=0))
        ranks = self._ranks(self.X[:_SELECTION_ROWS], varying)
        ranks += random.normal(0, _JITTER, ranks.shape)
        weights = choose_weights(ranks, self.codes[:_SELECTION_ROWS])
        self._used, self._weights = varying[weights > 0], weights[weights > 0]
        self.columns = tuple(encoder.feature_names[j] for j in self._used)
        self._exact = self.embed(self.X)
        self._points = self._exact + random.normal(0, _JITTER, self._exact.shape)
        self.k = choose_size(self._points, self.codes, _PROBES)

    def __repr__(self) -> str:
        return f"Recovery({self.name!r}, rows={len(self.X)}, columns={list(self.columns)})"

    def _arrange(self, random: np.random.Generator) -> None:
        """Shuffle the rows from a sorted order, keeping one of each set of copies.

        A copy vouches for its original's label, so noise would pass for structure. Rows that
        are equal because the columns take few values are separate evidence, and all stay.
        """
        order = np.lexsort((self.codes, *self.X.T))
        X, codes = self.X[order], self.codes[order]
        new = np.append(True, (X[1:] != X[:-1]).any(axis=1) | (codes[1:] != codes[:-1]))
        distinct = int(new.sum())
        twins = distinct * math.prod(float(share @ share) for share in self._ranks.shares)
        if LEAST_ROWS <= distinct < len(X) and twins < 0.2:
            self.notes.append(
                f"{self.name}: recovered similarity counts repeated rows once, which leaves "
                f"{distinct:,} of {len(X):,}."
            )
            X, codes = X[new], codes[new]
            self._ranks = Ranks(X)
        order = np.random.default_rng([self._seed, 1]).permutation(len(X))
        self.X, self.codes = X[order], codes[order]

    def embed(self, X: Floats) -> Floats:
        """Send encoded rows to the space in which distances are measured."""
        return self._ranks(X, self._used) * self._weights

    # The task as a target.

    @cached_property
    def labels(self) -> Integers:
        """The estimated Bayes label of each row of ``X``."""
        return self._label(self.X)

    @cached_property
    def part_labels(self) -> Integers:
        """The same, with each row labelled by its own part of the rows alone."""
        labels = np.empty_like(self.labels)
        for part, voter in enumerate(self._part_voters):
            labels[part::PARTS] = voter(self._exact[part::PARTS])
        return labels

    @cached_property
    def skill(self) -> tuple[float, float]:
        """The share of the labels' variance that neighbours explain, and its standard error."""
        codes = self.codes[:_PROBES]
        prior = np.bincount(self.codes) / len(self.codes)
        guess = brier(np.tile(prior, (len(codes), 1)), codes)
        votes = left_out_shares(self._points, self.codes, _PROBES, (self.k,))
        gain = (guess - brier(next(votes)[1], codes)) / max(guess.mean(), 1e-12)
        return float(gain.mean()), float(gain.std() / math.sqrt(len(gain)))

    def label_at(self, points: ArrayLike | pd.DataFrame) -> Integers:
        """Return the estimated Bayes label of raw rows, as positions in ``classes``."""
        return self._label(self.encoder.transform(points))

    def _label(self, X: Floats) -> Integers:
        if self.declined:
            return np.full(len(X), np.bincount(self.codes).argmax())
        return self._voter(self.embed(X))

    # The task as a source.

    @property
    def n_cells(self) -> int:
        return len(self.cell_labels)

    @property
    def cell_labels(self) -> Integers:
        """Each cell's class, as a position in ``classes``. Cells run from largest to smallest."""
        return self.labels[:1] if self.declined else self.regions.labels

    def cell_at(self, points: ArrayLike | pd.DataFrame) -> Integers:
        """Return the cell that each raw row falls in."""
        X = self.encoder.transform(points)
        if self.declined:
            return np.zeros(len(X), dtype=int)
        Z = self.embed(X)
        return self.regions.pick(self.regions.locate(Z), self._voter(Z))

    def assign(self, X: Floats) -> tuple[Integers, list[Integers], list[Integers]]:
        """Return the cells of encoded rows: as estimated, as blurred, and as resampled.

        Each blurred version keeps the cells but lets one part of the rows place their
        boundaries. Each resampled version finds the cells again from most of the rows.
        """
        Z = self.embed(X)
        near, labels = self.regions.locate(Z), self._voter(Z)
        blurred = [self.regions.pick(near, voter(Z)) for voter in self._part_voters]
        some = slice(_MOST_NODES)
        resampled = [r.pick(r.locate(Z[some]), labels[some]) for r in self._resampled_regions]
        return self.regions.pick(near, labels), blurred, resampled

    def share_outside(self, X: Floats) -> float:
        """Return the share of encoded rows that lie where this task has no rows."""
        X = X[:_PROBES]
        low = np.array([self._ranks.values[j][0] for j in self._used])
        high = np.array([self._ranks.values[j][-1] for j in self._used])
        beyond = np.abs(X[:, self._used] - (low + high) / 2) > 0.6 * (high - low)
        return float(beyond.any(axis=1).mean())

    @cached_property
    def regions(self) -> Regions:
        nodes = self._nodes
        return find_regions(self._points[:nodes], self.labels[:nodes])

    @cached_property
    def _resampled_regions(self) -> list[Regions]:
        random, found = np.random.default_rng([self._seed, 2]), []
        for _ in range(RESAMPLES):
            rows = random.permutation(len(self.X))[: int(RESAMPLED_SHARE * len(self.X))]
            voter = Voter.fit(self._points[rows], self.codes[rows], self.k)
            nodes = rows[: self._nodes]
            found.append(find_regions(self._points[nodes], voter(self._exact[nodes])))
        return found

    @property
    def _nodes(self) -> int:
        """How many rows trace the cells. A wide vote resolves less, so it takes fewer."""
        rows = len(self.X)
        return min(rows, _MOST_NODES, max(400, int(rows * math.sqrt(12 / self.k))))

    @cached_property
    def _voter(self) -> Voter:
        return Voter.fit(self._points, self.codes, self.k)

    @cached_property
    def _part_voters(self) -> list[Voter]:
        parts = [slice(part, None, PARTS) for part in range(PARTS)]
        return [Voter.fit(self._points[part], self.codes[part], self._part_k) for part in parts]

    @property
    def _part_k(self) -> int:
        # A wide vote is limited by noise, not by spacing, and must shrink for that to show.
        return max(self.k // PARTS, min(self.k, 24))

    @property
    def blur_ratio(self) -> float:
        """How many times greater a boundary's error is when one part of the rows places it.

        The error is proportional to the vote's radius over the square root of its size.
        """
        shrinkage = self._part_k / self.k
        return float((PARTS * shrinkage) ** (1 / len(self.columns)) / math.sqrt(shrinkage))


def _obstacle(task: Task, features: int) -> str:
    if len(task.classes) < 2:
        return f"{task.name} has only one class."
    if len(task) < LEAST_ROWS:
        return f"{task.name} has too few rows ({len(task)}); at least {LEAST_ROWS} are needed."
    if len(task.classes) > min(MOST_CLASSES, len(task) // 5):
        return f"{task.name} has too many classes ({len(task.classes):,}) for its rows."
    if features > MOST_FEATURES:
        return (
            f"There are too many columns ({features:,} once encoded) to search for those that "
            f"matter; keep at most {MOST_FEATURES}."
        )
    return ""


def recover_tasks(
    tasks: Iterable[Task],
    *,
    seed: int = 0,
    most_rows: int = MOST_ROWS,
    progress: Progress | None = None,
) -> list[Recovery]:
    """Fit each task once, with one encoding of the columns, for :func:`recovered_pair`."""
    listed = check_tasks(tasks, one_class=True)
    shared = Encoder(listed), check_seed(seed), most_rows
    return run_jobs(Recovery, listed, *shared, progress=progress)
