"""The cell table of a numeric outcome: a mean and a spread for each cell."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Floats, Integers, Result, count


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
