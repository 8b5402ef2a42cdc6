"""Task similarity and adjusted task similarity (Eqs. 1 and 2), computed from geometry."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import InputError, Note, Result, distinct_notes
from tasksim.distributions import Distribution, cut_by_cells
from tasksim.similarity._cells import CellTable, pair_frame

#: Class masses this close are tied even between polygons, whose only error is rounding.
TIE_TOLERANCE = 1e-9
#: A fragment lighter than this is left by rounding, where two borders coincide.
_DUST = 1e-13
#: A greater error than this gets a note.
_USUAL_ERROR = 1e-3


@dataclass(frozen=True, eq=False)
class ExactSimilarity(Result):
    """The result of :func:`exact_similarity`.

    Attributes
    ----------
    ts : float
        The share of the target that gets its Bayes label when each of the source's cells takes
        the best one.
    ats : float
        The same, counting nothing for cells in which the best label is tied.
    error : float
        An estimate, on the high side, of what curved borders add to the error of ``ts``, and of
        ``ats`` given its ties. It is 0 when all borders are straight.
    cells : CellTable
        The target's mass by Bayes label in each source cell; row i is ``source.cells()[i]``.
    symmetric : bool
        Whether ``ts``, ``ats`` and ``error`` are averages of both directions. All else describes
        the direction that was asked for.
    target, source : Distribution
        What was compared.

    Notes
    -----
    ``plot()`` lays the source's cells over the target, coloured by winning class and hatched
    where tied. ``plot(cell=0)`` outlines a cell, and ``plot(sample=task)`` adds rows.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> result = exact_similarity(d.rotated_xor(), d.finer_xor())
    >>> result.to_frame().round(2).loc["R-XOR", "F-XOR"].to_dict()
    {'ts': 0.75, 'ats': 0.5, 'error': 0.0}
    """

    ts: float
    ats: float
    error: float
    cells: CellTable
    symmetric: bool = field(repr=False)
    target: Distribution = field(repr=False)
    source: Distribution = field(repr=False)

    _figure = "overlay_figure"

    @property
    def tolerance(self) -> float:
        """The widest gap between class masses that counts as a tie in any cell."""
        return float(self.cells.tolerance.max())

    @property
    def adversarial(self) -> bool:
        """Whether the source is adversarial for the target: ATS is 0 (Definition 4.3)."""
        return self.cells.ats <= self.tolerance

    @property
    def orthogonal(self) -> bool:
        """Whether each is adversarial for the other (Definition 4.4)."""
        return self.adversarial and self.reverse.adversarial

    @cached_property
    def reverse(self) -> ExactSimilarity:
        """The result with target and source swapped, computed on first use."""
        return exact_similarity(self.source, self.target, symmetric=self.symmetric)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the numbers."""
        notes = [*self.target.notes, *self.source.notes]
        if len(np.unique(self.cells.mass.indices)) == 1:
            remark = (
                "one class is the most probable everywhere, so with it as the target TS and ATS "
                "are trivially 1 for every source."
            )
            notes.append(Note(remark, kind="trivial target", subject=self.target.name))
        if self.error > _USUAL_ERROR:
            remark = (
                "These borders are too intricate to trace closely, so TS and ATS may be out by "
                f"as much as {self.error:.2g}."
            )
            notes.append(Note(remark, kind="intricate borders"))
        return distinct_notes(notes)

    def to_frame(self) -> pd.DataFrame:
        """Return one row, indexed by target and source: ``ts``, ``ats`` and ``error``."""
        return pair_frame(
            self.target.name, self.source.name, ts=self.ts, ats=self.ats, error=self.error
        )

    def _fields(self) -> dict[str, Any]:
        return {
            "target": self.target.name,
            "source": self.source.name,
            "ts": self.ts,
            "ats": self.ats,
            "error": self.error,
            "symmetric": self.symmetric,
            "adversarial": self.adversarial,
            "cells": len(self.cells),
            "tied_cells": self.cells.tied.sum(),
        }

    def _summary(self) -> str:
        return "Exact task similarity" + (", both directions averaged" if self.symmetric else "")


def exact_similarity(
    target: Distribution, source: Distribution, *, symmetric: bool = False
) -> ExactSimilarity:
    """Measure how well the source's optimal cells, relabelled, give the target's Bayes rule.

    Parameters
    ----------
    target, source : Distribution
        From :mod:`tasksim.distributions`.
    symmetric : bool
        Average TS and ATS over both directions.

    Returns
    -------
    ExactSimilarity
        Task similarity (``ts``), adjusted task similarity (``ats``) and their cell table.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Eqs. 1 and 2.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> result = exact_similarity(d.xor(), d.rotated_xor())
    >>> round(result.ts, 9), result.ats, result.orthogonal
    (0.5, 0.0, True)
    """
    for role, given in (("target", target), ("source", source)):
        if not isinstance(given, Distribution):
            raise InputError(
                f"{role} must be a distribution, such as distributions.xor(); got "
                f"{type(given).__name__}. For rows of data, use empirical_similarity or "
                "recovered_similarity."
            )
    cells, error = _table(target, source)
    ts, ats = cells.ts, cells.ats
    if symmetric:
        back, back_error = _table(source, target)
        ts, ats, error = (ts + back.ts) / 2, (ats + back.ats) / 2, (error + back_error) / 2
    return ExactSimilarity(ts, ats, error, cells, bool(symmetric), target, source)


def _table(target: Distribution, source: Distribution) -> tuple[CellTable, float]:
    """Return the cell table, and the mass that straightened curves may have misplaced."""
    cell, codes, mass, error, cell_errors = cut_by_cells(target, source)
    real = mass > _DUST
    cell, codes, mass = cell[real], codes[real], mass[real]
    n_cells = len(cell_errors)
    # A misplaced strip moves mass from one class to another, and slightly rescales all the rest.
    tolerance = TIE_TOLERANCE + 2 * cell_errors + error * np.bincount(cell, mass, n_cells)
    table = CellTable.tally(
        cell, codes, target.classes, weights=mass, n_cells=n_cells, tolerance=tolerance
    )
    return table, error
