"""What :func:`tasksim.similarity.cell_plane` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Array,
    Floats,
    Integers,
    Result,
    amount,
    check_integer,
    count,
    listing,
    quote,
)
from tasksim._tasks import Outcome
from tasksim.similarity._plane._axes import Axis

_MOST_CLASSES_NAMED = 4


@dataclass(frozen=True, eq=False)
class Drawing:
    """What the figure needs, in the unit square. Cells are numbered from 1.

    ``points`` are the target's rows, and ``outcomes`` their positions in the classes or their
    numbers, if they have labels. ``votes`` holds each cell's likewise, with NaN for no vote.
    """

    axes: tuple[Axis, Axis]
    points: Floats
    outcomes: Array | None
    votes: Floats
    grid: Integers
    boxes: Floats | None


@dataclass(frozen=True, eq=False, repr=False)
class CellPlane(Result):
    """The cells that a rule learns from a source on two columns, and the target's rows in them.

    Attributes
    ----------
    target, source : str
        The tasks' names.
    voter : str
        The task whose rows colour the cells: the target, or the source if the target has no labels.
    outcome : {"class", "number"}
        The kind of the voter's outcome.
    columns : tuple of str
        The columns across and up.
    choices : tuple of str
        All the columns that can be drawn.
    cells : DataFrame
        A row for each cell, numbered from 1, the fullest first: its ``conditions``, the target's
        ``rows`` and their ``share``, the ``source_rows``, the winning class as ``vote`` or else
        the ``mean`` and ``spread``, and whether it is ``ambiguous``. A cell is ambiguous if no
        class clearly leads, or if its mean is uncertain.
    mix : DataFrame
        For the same cells, the share of each class among the voter's rows; 0 if it has none there.
    balanced : bool
        Whether all classes weigh the same in a vote. They do only if the commonest class would
        otherwise win everywhere.
    captured : float or None
        How much these two columns predict of the source's outcome, as a share of what all columns
        do, on held-out rows. None if all columns together predict no more than luck could.
    headline, caption : str
        What the picture shows, and how to read it.
    notes : tuple of str
        What a reader should know.
    drawing : object
        The shapes that ``plot`` draws. Its attributes may change.

    Notes
    -----
    ``plot(cell)`` outlines one cell, and takes ``height``, ``type_size`` and ``numbered``. A click
    on the figure reports the cell's number as ``customdata``.

    Examples
    --------
    >>> from tasksim import distributions as d, similarity
    >>> plane = similarity.cell_plane(d.xor().sample(200), d.quads().sample(200, seed=1))
    >>> len(plane.cells), bool(plane.cells["ambiguous"].any())
    (4, False)
    """

    _figure = "plane_figure"

    target: str
    source: str
    voter: str
    outcome: Outcome
    columns: tuple[str, str]
    choices: tuple[str, ...]
    cells: pd.DataFrame
    mix: pd.DataFrame
    balanced: bool
    captured: float | None
    headline: str
    caption: str
    notes: tuple[str, ...]
    drawing: Drawing

    def __repr__(self) -> str:
        return f"CellPlane(columns={self.columns}, cells={len(self.cells)})"

    def describe(self, cell: int) -> str:
        """Put one cell in words.

        Parameters
        ----------
        cell : int
            Its number, from 1.

        Returns
        -------
        str
            Its conditions, its rows, and their class mix or mean.
        """
        found = self.cells.iloc[check_integer("cell", cell, 1, len(self.cells)) - 1]
        rows = count(int(found["rows"]), "row") if found["rows"] else "no rows"
        words = f"Cell {cell} ({found['conditions']}) holds {rows} of {self.target}"
        if np.isnan(self.drawing.votes[cell - 1]):
            return f"{words}."
        words += ": " if self.voter == self.target else f". Those of {self.source} there are "
        if self.outcome == "number":
            doubt = " That mean is uncertain." if found["ambiguous"] else ""
            return f"{words}{amount(found['mean'])} on average.{doubt}"
        mix = self.mix.iloc[cell - 1].sort_values(ascending=False, kind="stable")
        parts = [f"{share:.0%} {quote(name)}" for name, share in mix[mix > 0].items()]
        doubt = " No class clearly leads." if found["ambiguous"] else ""
        return f"{words}{listing(parts, _MOST_CLASSES_NAMED, quoted=False)}.{doubt}"

    def to_frame(self) -> pd.DataFrame:
        """Return ``cells``, followed by each class's share as "share of CLASS"."""
        return self.cells.join(self.mix.add_prefix("share of "))

    def _fields(self) -> dict[str, Any]:
        names = ("target", "source", "voter", "outcome", "columns", "balanced", "captured")
        return {
            **{name: getattr(self, name) for name in (*names, "headline")},
            "classes": list(self.mix.columns),
            "cells": self.cells.reset_index().to_dict("records"),
            "mix": self.mix.to_numpy(),
        }
