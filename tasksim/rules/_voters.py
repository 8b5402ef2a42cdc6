"""Voters turn transformed rows into class shares, of which the greatest decides, or means."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from tasksim._base import Array, Floats, Integers

#: The most entries that a dense scratch array may hold.
DENSE_LIMIT = 4_000_000

#: Shares closer than this are tied, so that the order of summation decides nothing.
_TIE = 1e-12


class Voter(ABC):
    """Class shares learned from labelled, transformed rows."""

    def __init__(self, codes: Integers, n_classes: int) -> None:
        self.n_classes = n_classes
        self._prior = np.bincount(codes, minlength=n_classes) / len(codes)

    @abstractmethod
    def vote(self, Z: Array) -> Floats:
        """Return class shares of shape (rows, classes); each row sums to 1."""

    def decide(self, Z: Array) -> Integers:
        """Return each row's class of greatest share. Ties go to the first class."""
        step = max(1, DENSE_LIMIT // max(self.n_classes, Z.shape[1]))
        parts = []
        for start in range(0, len(Z), step):
            shares = self.vote(Z[start : start + step])
            parts.append((shares >= shares.max(axis=1, keepdims=True) - _TIE).argmax(axis=1))
        return np.concatenate(parts)


class CellVoter(Voter):
    """Each cell holds the class shares of its rows; a row averages over its cells.

    Cells that hold no rows abstain. A row with only such cells gets the overall shares.
    """

    def __init__(self, Z: Integers, codes: Integers, n_classes: int) -> None:
        super().__init__(codes, n_classes)
        self._keys, cells = np.unique(Z.ravel(), return_inverse=True)
        labels = np.repeat(codes, Z.shape[1])
        self._shares = sparse.csr_array(
            (1 / np.bincount(cells)[cells], (cells, labels)),
            shape=(len(self._keys), n_classes),
        )

    def vote(self, Z: Array) -> Floats:
        cells = np.minimum(np.searchsorted(self._keys, Z), len(self._keys) - 1)
        known = self._keys[cells] == Z
        membership = sparse.csr_array(
            (known.ravel().astype(float), cells.ravel(), np.arange(0, Z.size + 1, Z.shape[1])),
            shape=(len(Z), len(self._keys)),
        )
        shares = (membership @ self._shares).toarray()
        shares[~known.any(axis=1)] = self._prior
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))


class NeighbourVoter(Voter):
    """For features in place of cells: the class shares of the nearest voting rows."""

    def __init__(self, Z: Floats, codes: Integers, n_classes: int, k: int | None = None) -> None:
        super().__init__(codes, n_classes)
        self._index = _index(Z, k)
        self._codes = codes

    def vote(self, Z: Array) -> Floats:
        labels = self._codes[self._index.kneighbors(Z, return_distance=False)]
        slots = labels + self.n_classes * np.arange(len(Z))[:, None]
        counts = np.bincount(slots.ravel(), minlength=len(Z) * self.n_classes)
        shares = counts.reshape(len(Z), self.n_classes)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def cell_mean_votes(Z: Integers, values: Floats, asked: Integers) -> Floats:
    """As :class:`CellVoter`, for a numeric outcome: each cell votes the mean of its rows."""
    keys, cells = np.unique(Z.ravel(), return_inverse=True)
    means = np.bincount(cells, np.repeat(values, Z.shape[1])) / np.bincount(cells)
    found = np.minimum(np.searchsorted(keys, asked), len(keys) - 1)
    known = keys[found] == asked
    sums, voting = (means[found] * known).sum(axis=1), known.sum(axis=1)
    return np.asarray(np.where(voting > 0, sums / np.maximum(voting, 1), values.mean()))


def neighbour_mean_votes(Z: Floats, values: Floats, asked: Floats, k: int | None) -> Floats:
    """As :class:`NeighbourVoter`, for a numeric outcome: the mean of the nearest voting rows."""
    return np.asarray(values[_index(Z, k).kneighbors(asked, return_distance=False)].mean(axis=1))


def _index(Z: Floats, k: int | None) -> Any:
    from sklearn.neighbors import NearestNeighbors

    k = round(len(Z) ** 0.5) if k is None else min(k, len(Z))
    return NearestNeighbors(n_neighbors=k).fit(Z)


def majority_by_task(
    cells: Integers, n_cells: int, codes: Integers, bounds: Integers
) -> Integers | None:
    """Give each row its cell's majority class within its task, for all tasks in one count.

    Returns None where the tasks × cells × classes array would be too large.
    """
    n_tasks, n_classes = len(bounds) - 1, int(codes.max()) + 1
    size = n_tasks * n_cells * n_classes
    if size > DENSE_LIMIT:
        return None
    groups = np.repeat(np.arange(n_tasks) * n_cells, np.diff(bounds))
    groups += cells
    counts = np.bincount(groups * n_classes + codes, minlength=size)
    return np.asarray(counts.reshape(-1, n_classes).argmax(axis=1)[groups])
