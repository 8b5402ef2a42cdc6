"""The tables that similarities are read from, by cell, and reported in, by target and source."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from tasksim._base import Array, Booleans, Floats, Integers, Result, count


class CellTable(Result):
    """How much of each target class lies in each of the source's cells.

    Parameters
    ----------
    mass : dense or sparse array of shape (cells, classes)
        Shares of the target; they sum to 1. Stored sparse.
    classes : array of shape (classes,)
        The target's labels.
    tolerance : float or array of shape (cells,)
        A class whose mass is within this of its cell's greatest is tied with it.

    Notes
    -----
    ``plot()`` draws the class masses of the eight largest cells. The figure numbers cells from
    1, as the dashboard does; everything else numbers them from 0.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Eqs. 1 and 2.

    Examples
    --------
    >>> table = CellTable([[0.5, 0.125], [0.1875, 0.1875]], ["cat", "dog"])
    >>> table.ts, table.ats, table.argmax
    (0.6875, 0.5, [('cat',), ('cat', 'dog')])
    """

    _figure = "cell_bars"
    notes: tuple[str, ...] = ()

    def __init__(self, mass: Any, classes: ArrayLike, tolerance: ArrayLike = 0.0) -> None:
        self.mass: sparse.csr_array[Any] = sparse.csr_array(mass, dtype=float, copy=True)
        self.mass.sum_duplicates()
        self.mass.eliminate_zeros()
        self.classes: Array = np.asarray(classes)
        self.tolerance: Floats = np.broadcast_to(np.asarray(tolerance, dtype=float), len(self))

    @classmethod
    def tally(
        cls,
        cells: Integers,
        codes: Integers,
        classes: ArrayLike,
        *,
        weights: Floats | None = None,
        n_cells: int | None = None,
        tolerance: ArrayLike = 0.0,
    ) -> CellTable:
        """Build a table by adding up pieces of the target, such as its rows.

        Parameters
        ----------
        cells : array of int
            Each piece's cell, numbered from 0.
        codes : array of int
            Each piece's position in ``classes``.
        classes : array
            The target's labels.
        weights : array or None
            The pieces' weights, which are scaled to sum to 1. By default they are equal.
        n_cells : int or None
            The number of cells, if the last ones may be empty.
        tolerance : float or array
            As in :class:`CellTable`.

        Returns
        -------
        CellTable
            The mass of each class in each cell.
        """
        weights = np.ones(len(cells)) if weights is None else weights
        shape = (int(cells.max()) + 1 if n_cells is None else n_cells, len(np.asarray(classes)))
        counts = sparse.coo_array((weights, (cells, codes)), shape=shape).tocsr()
        return cls(counts / weights.sum(), classes, tolerance)

    def __len__(self) -> int:
        return int(self.mass.shape[0])

    def __repr__(self) -> str:
        return f"CellTable(cells={len(self)}, classes={len(self.classes)}, tied={self.tied.sum()})"

    @cached_property
    def total(self) -> Floats:
        """Each cell's share of the target."""
        return np.asarray(self.mass.sum(axis=1)).ravel()

    @cached_property
    def best(self) -> Floats:
        """Each cell's greatest class mass: what it adds to TS."""
        return np.asarray(self.mass.max(axis=1).toarray()).ravel()

    @cached_property
    def winner(self) -> Integers:
        """Position in ``classes`` of each cell's leader: the first if tied, -1 if empty."""
        rows, columns = self._leaders
        winner = np.full(len(self), -1)
        filled, first = np.unique(rows, return_index=True)
        winner[filled] = columns[first]
        return winner

    @cached_property
    def tied(self) -> Booleans:
        """Whether several classes share each cell's lead. An empty cell is not tied."""
        return np.asarray(np.bincount(self._leaders[0], minlength=len(self)) > 1)

    @cached_property
    def argmax(self) -> list[tuple[Any, ...]]:
        """The labels that share each cell's lead; none for an empty cell."""
        rows, columns = self._leaders
        groups = np.split(self.classes[columns], np.searchsorted(rows, np.arange(1, len(self))))
        return [tuple(group.tolist()) for group in groups]

    @property
    def ts(self) -> float:
        """The sum of the cells' greatest masses (Eq. 1)."""
        return min(float(self.best.sum()), 1.0)

    @property
    def ats(self) -> float:
        """The same sum without the tied cells (Eq. 2)."""
        return min(float(self.best[~self.tied].sum()), 1.0)

    def masses(self, cell: int) -> pd.Series[float]:
        """Return one cell's mass of each class.

        Parameters
        ----------
        cell : int
            The cell's number, from 0.

        Returns
        -------
        Series
            The masses, indexed by class.
        """
        return pd.Series(self.mass[[cell]].toarray()[0], index=self.classes, name=cell)

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each class present in each cell: cell, class, mass, leads, tied."""
        rows = self._rows
        return pd.DataFrame(
            {
                "cell": rows,
                "class": self.classes[self.mass.indices],
                "mass": self.mass.data,
                "leads": self._leads,
                "tied": self.tied[rows],
            }
        )

    def _fields(self) -> dict[str, Any]:
        return {
            "ts": self.ts,
            "ats": self.ats,
            "cells": len(self),
            "classes": self.classes,
            "masses": self.to_frame().to_dict("records"),
        }

    def _summary(self) -> str:
        return f"The target's classes in {count(len(self), 'source cell')}, {self.tied.sum()} tied"

    @property
    def _rows(self) -> Integers:
        return np.repeat(np.arange(len(self)), np.diff(self.mass.indptr))

    @property
    def _leads(self) -> Booleans:
        return np.asarray(self.mass.data >= (self.best - self.tolerance)[self._rows])

    @cached_property
    def _leaders(self) -> tuple[Integers, Integers]:
        leads = self._leads
        return self._rows[leads], self.mass.indices[leads]


@dataclass(frozen=True, eq=False, repr=False)
class CellMeans(Result):
    """The mean and spread of the target's numeric outcome in each of the source's cells.

    It is to numbers what :class:`CellTable` is to classes. It has no TS or ATS, which are about
    the class that leads in a cell.

    Attributes
    ----------
    total : ndarray of shape (cells,)
        Each cell's share of the target. The shares sum to 1.
    mean, spread : ndarray of shape (cells,)
        The mean and standard deviation of the cell's rows, in the outcome's units. The mean is
        the cell's vote.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Notes
    -----
    ``plot()`` draws the twelve largest cells. The figure numbers cells from 1, as the dashboard
    does; everything else numbers them from 0.

    Examples
    --------
    >>> table = CellMeans.tally(np.array([0, 0, 1, 1]), np.array([1.0, 3.0, 5.0, 7.0]))
    >>> table.mean.tolist(), table.spread.tolist(), table.explained
    ([2.0, 6.0], [1.0, 1.0], 0.8)
    """

    total: Floats
    mean: Floats
    spread: Floats
    notes: tuple[str, ...] = ()

    _figure = "cell_means"

    @classmethod
    def tally(cls, cells: Integers, values: Floats) -> CellMeans:
        """Summarise a numeric outcome by cell.

        Parameters
        ----------
        cells : array of int
            Each row's cell, numbered from 0 without gaps.
        values : array of float
            Each row's outcome.

        Returns
        -------
        CellMeans
            The summary of each cell.
        """
        sizes, deviations = np.bincount(cells), values - values[0]
        means = np.bincount(cells, deviations) / sizes
        variances = np.bincount(cells, (deviations - means[cells]) ** 2) / sizes
        return cls(sizes / len(cells), means + values[0], np.sqrt(variances))

    def __len__(self) -> int:
        return len(self.total)

    def __repr__(self) -> str:
        return f"CellMeans(cells={len(self)}, explained={self.explained:.3f})"

    @property
    def explained(self) -> float:
        """The share of the variance that lies between cells, with no rows held out.

        It is 1 for an outcome that never varies.
        """
        means = self.mean - self.mean[0]
        between = self.total @ (means - self.total @ means) ** 2
        within = self.total @ self.spread**2
        return float(between / (between + within)) if within else 1.0

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each cell: cell, mass, mean, spread."""
        columns = {"mass": self.total, "mean": self.mean, "spread": self.spread}
        return pd.DataFrame({"cell": np.arange(len(self))} | columns)

    def _fields(self) -> dict[str, Any]:
        means = self.to_frame().to_dict("records")
        return {"explained": self.explained, "cells": len(self), "means": means}

    def _summary(self) -> str:
        return f"The target's outcome in {count(len(self), 'source cell')}"


def target_by_source(values: ArrayLike, names: Sequence[str]) -> pd.DataFrame:
    """Label a square matrix, or its rows laid end to end: targets in rows, sources in columns."""
    return pd.DataFrame(
        np.reshape(values, (len(names), len(names))),
        index=pd.Index(names, name="target"),
        columns=pd.Index(names, name="source"),
    )


def pair_frame(target: str, source: str, **values: object) -> pd.DataFrame:
    """Return one pair's values as a row that ``pandas.concat`` can stack with other pairs'."""
    index = pd.MultiIndex.from_tuples([(target, source)], names=["target", "source"])
    return pd.DataFrame([values], index)


def stack_matrices(**matrices: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each target and source, and a column for each matrix."""
    return pd.concat({name: matrix.stack() for name, matrix in matrices.items()}, axis=1)
