"""Rules whose cells come from where the rows lie, whatever their labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tasksim._base import Array, Floats, Integers, check_integer
from tasksim.rules._rule import Rule, Transformer, cell_keys
from tasksim.rules._scaling import StandardScale, usual_range

#: A value this close below the edge of a box, in box widths, is on the edge but for rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Neighbors(Rule):
    """k nearest neighbours: each source row's neighbourhood is a cell.

    A point lies in the cells of its ``k`` nearest source rows, in standardised columns,
    and averages their votes.

    Parameters
    ----------
    k : int
        Smaller is finer; 1 gives the Voronoi cells of the source rows.

    Examples
    --------
    >>> from tasksim import distributions as d, empirical_similarity
    >>> target, source = d.xor().sample(300, seed=0), d.quads().sample(300, seed=1)
    >>> empirical_similarity(target, source, Neighbors(k=5)).ets > 0.9
    True
    """

    k: int = 15
    uses_labels: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_integer("k", self.k, 1)

    def fit(self, X: Floats, codes: Array, seed: int = 0) -> Transformer:
        return _Neighbourhoods(np.asarray(X, dtype=float), min(self.k, len(X)))


class _Neighbourhoods(Transformer):
    def __init__(self, X: Floats, k: int) -> None:
        from sklearn.neighbors import NearestNeighbors

        self._scale = StandardScale(X)
        self._index = NearestNeighbors(n_neighbors=k).fit(self._scale.transform(X))
        self.cell_bound = len(X)

    def transform(self, X: Floats) -> Integers:
        scaled = self._scale.transform(X)
        return np.asarray(self._index.kneighbors(scaled, return_distance=False))


@dataclass(frozen=True)
class Histogram(Rule):
    """A regular grid over the source's range; the outer boxes extend without end.

    Parameters
    ----------
    bins : int
        Boxes along each column. More is finer.

    Examples
    --------
    >>> from tasksim import distributions as d, empirical_similarity
    >>> target, source = d.xor().sample(300, seed=0), d.quads().sample(300, seed=1)
    >>> len(empirical_similarity(target, source, Histogram(bins=3)).cells)
    9
    """

    bins: int = 4
    uses_labels: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_integer("bins", self.bins, 1, 1_000_000)

    def fit(self, X: Floats, codes: Array, seed: int = 0) -> Transformer:
        return _HistogramCells(np.asarray(X, dtype=float), self.bins)


class _HistogramCells(Transformer):
    def __init__(self, X: Floats, bins: int) -> None:
        X = np.clip(X, *usual_range(X))
        span = np.ptp(X, axis=0)
        self._low = X.min(axis=0)
        self._width = np.where(span > 0, span / bins, np.inf)
        self._bins = bins

    def transform(self, X: Floats) -> Integers:
        boxes = np.floor((X - self._low) / self._width + _ROUNDING)
        return cell_keys(np.clip(boxes, 0, self._bins - 1))
