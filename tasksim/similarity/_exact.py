"""Task similarity and adjusted task similarity (Eqs. 1 and 2), from the true cells."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tasksim._base import InputError, Note, Result, check_number, check_seed, count, distinct_notes
from tasksim.distributions import Distribution, check_dimensions, cut_by_cells
from tasksim.similarity._cells import CellTable, pair_frame
from tasksim.similarity._monte_carlo import Tally, sampled_tally

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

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
        An estimate, on the high side, of what curved borders or Monte Carlo add to the error of
        ``ts``, and of ``ats`` given its ties. It is 0 when all borders are straight.
    cells : CellTable
        The target's mass by Bayes label in each source cell; row i is ``source.cells()[i]``.
        From Monte Carlo it is the plain tally of the cells that points fell in, so its own ``ts``
        is a little too high.
    symmetric : bool
        Whether ``ts``, ``ats`` and ``error`` are averages of both directions. All else describes
        the direction that was asked for.
    target, source : Distribution
        What was compared.
    points : int
        How many random points were drawn; 0 unless a distribution is custom.
    max_error : float
        The error that Monte Carlo aimed for.
    seed : int
        The seed of the points.

    Notes
    -----
    ``plot()`` lays the source's cells over the target, coloured by winning class and hatched
    where tied. ``plot(cell=0)`` outlines a cell, and ``plot(sample=task)`` adds rows. For a
    custom distribution it draws the target's classes in the largest cells.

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
    points: int = field(repr=False)
    max_error: float = field(repr=False)
    seed: int = field(repr=False)

    _figure = "overlay_figure"

    def plot(self, **options: Any) -> Figure:
        return self.cells.plot(**options) if self.points else super().plot(**options)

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
        return exact_similarity(
            self.source,
            self.target,
            symmetric=self.symmetric,
            max_error=self.max_error,
            seed=self.seed,
        )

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
        if self.error > (self.max_error if self.points else _USUAL_ERROR):
            cause = "These borders are too intricate to trace closely"
            if self.points:
                cause = f"{self.points:,} points are too few for {count(len(self.cells), 'cell')}"
            remark = f"{cause}, so TS and ATS may be out by as much as {self.error:.2g}."
            notes.append(Note(remark, kind="intricate borders"))
        if self.points and self.ts - self.ats > self.error:
            remark = (
                f"ATS of {self.target.name} from {self.source.name} counts cells as tied where "
                "the leading classes are too close for sampling to tell apart. If those are only "
                f"near ties, it could be as high as {self.ts:.2f}."
            )
            notes.append(Note(remark, kind="near tie"))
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
            "points": self.points,
            "symmetric": self.symmetric,
            "adversarial": self.adversarial,
            "cells": len(self.cells),
            "tied_cells": self.cells.tied.sum(),
        }

    def _summary(self) -> str:
        method = f"Task similarity from {self.points:,} random points"
        summary = method if self.points else "Exact task similarity"
        return summary + (", both directions averaged" if self.symmetric else "")


def exact_similarity(
    target: Distribution,
    source: Distribution,
    *,
    symmetric: bool = False,
    max_error: float = 0.005,
    seed: int = 0,
) -> ExactSimilarity:
    """Measure how well the source's optimal cells, relabelled, give the target's Bayes rule.

    Built-in distributions are measured from their geometry. If either is custom, points are drawn
    from the target, and a lead of under five standard errors counts as a tie.

    Parameters
    ----------
    target, source : Distribution
        From :mod:`tasksim.distributions`.
    symmetric : bool
        Average TS and ATS over both directions.
    max_error : float
        Points are drawn until the error is below this, or there are 17 million of them.
    seed : int
        Seeds the points.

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
    check_dimensions(target, source)
    max_error, seed = check_number("max_error", max_error, 0, 1), check_seed(seed)
    pairs = [(target, source), (source, target)] if symmetric else [(target, source)]
    if "custom" in (target.family, source.family):
        tallies = [sampled_tally(*pair, max_error, seed) for pair in pairs]
    else:
        tallies = [_geometric_tally(*pair) for pair in pairs]
    ts, ats, error = np.mean([(one.ts, one.ats, one.error) for one in tallies], axis=0).tolist()
    cells, points = tallies[0].cells, tallies[0].points
    return ExactSimilarity(
        ts, ats, error, cells, bool(symmetric), target, source, points, max_error, seed
    )


def _geometric_tally(target: Distribution, source: Distribution) -> Tally:
    """Cut the target along the source's cells. The error is the mass that chords may misplace."""
    cell, codes, mass, error, cell_errors = cut_by_cells(target, source)
    real = mass > _DUST
    cell, codes, mass = cell[real], codes[real], mass[real]
    n_cells = len(cell_errors)
    # A misplaced strip moves mass from one class to another, and slightly rescales all the rest.
    tolerance = TIE_TOLERANCE + 2 * cell_errors + error * np.bincount(cell, mass, n_cells)
    table = CellTable.tally(
        cell, codes, target.classes, weights=mass, n_cells=n_cells, tolerance=tolerance
    )
    return Tally(table, table.ts, table.ats, error)
