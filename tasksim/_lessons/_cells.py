"""Cells, relabelling and TS, stepped through cell by cell."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tasksim import distributions as d
from tasksim._base import Floats
from tasksim._lessons._lesson import Chart, Lesson, Size, Slide, classes_of, exact
from tasksim.plots import cell_bars
from tasksim.similarity import CellTable

_MOST_TERMS = 8
_DIGITS = (3, 4)
_TARGET = d.xor()
_SOURCE = d.quads().rotate(25)


@dataclass(frozen=True)
class Cells(Lesson):
    """TS as a sum, of which the first ``step`` cells have been added."""

    key = "cells"
    tab = "TS"
    title = "Cells, relabelling and TS"
    lead = (
        "Give each source **cell** its commonest target class. The share of the target that is "
        "then right is the **task similarity** (TS)."
    )
    try_this = "Restart, then label one cell at a time. Which bars add up to TS?"
    formula = r"""A cell is a connected region with one best label. Let $m(A, k)$ be the probability
that a target point lies in the source's cell $A$ and that its best target label is $k$: the height
of one bar. Then

$$
\mathrm{TS}(\text{target}, \text{source}) = \sum_A \max_k \, m(A, k)
$$

The source's own labels appear nowhere, so renaming them changes nothing, and the two tasks may
have different numbers of classes."""
    control = "Cells labelled"

    target: d.Distribution = _TARGET
    source: d.Distribution = _SOURCE
    step: int = _SOURCE.n_cells

    @property
    def done(self) -> int:
        """How many cells have their label."""
        return min(self.step, self.source.n_cells)

    def stops(self) -> Mapping[str, Self]:
        return {str(step): replace(self, step=step) for step in range(self.source.n_cells + 1)}

    def slide(self, results: Sequence[Any], size: Size) -> Slide:
        result, done = exact(self.target, self.source), self.done
        table, digits = result.cells, _digits(result.cells.best)
        counted = table.mass * (np.arange(len(table)) < done)[:, None]
        so_far = replace(result, cells=CellTable(counted, table.classes, table.tolerance))
        name = "TS" if done == len(table) else "Right so far"
        total = f"{table.best[:done].sum():.{digits}f}"
        progress = (
            f"{done} of {len(table)} cells are labelled, and get {total} of the target right."
        )
        charts = [
            Chart(
                "cells",
                self.overlay(
                    "Source cells over the target", so_far, size, done - 1 if done else None
                ),
                "Each source cell takes its commonest target class",
                f"The cells of {self.source.name} over {self.target.name}. {progress}",
                {name: total},
                width=2,
                classes=classes_of(self.target),
                ties=bool(so_far.cells.tied.any()),
            ),
            Chart(
                "cell_bars",
                cell_bars(table, done, digits=digits, **size),
                "The target's classes in each source cell",
                f"A bar for each class in each cell, of which the tallest counts. {progress}",
                {name: total},
                width=3,
            ),
        ]
        if not done:
            return Slide(charts, "No cell has a label yet, so nothing is right.")
        terms = [f"{mass:.{digits}f}" for mass in table.best[:done]]
        sign = "=" if _adds_up(table.best[:done], digits) else "≈"
        working = f"{' + '.join(terms)} {sign} " if 1 < done <= _MOST_TERMS else ""
        step = _step(table, done - 1, terms[-1])
        return Slide(charts, f"{step}  \n{name}: {working}**{total}** of the target.")

    def _script(self) -> str:
        form = f".{_digits(exact(self.target, self.source).cells.best)}f"
        return f"""
result = tasksim.exact_similarity(target, source)
for cell in range({self.done}):
    print(f"Cell {{cell + 1}} adds {{result.cells.best[cell]:{form}}}")
print(f"So far: {{result.cells.best[:{self.done}].sum():{form}}}")"""


def _step(table: CellTable, cell: int, term: str) -> str:
    if table.winner[cell] < 0:
        return f"Cell {cell + 1} holds none of the target."
    tie = " (a tie, so any leader will do)" if table.tied[cell] else ""
    return f"Cell {cell + 1} takes class {table.argmax[cell][0]}{tie}, and adds {term}."


def _adds_up(terms: Floats, digits: int) -> bool:
    """Return whether the terms, as printed, add up to their printed sum."""
    printed = sum(float(f"{term:.{digits}f}") for term in terms)
    return f"{printed:.{digits}f}" == f"{terms.sum():.{digits}f}"


def _digits(terms: Floats) -> int:
    """Return the fewest decimals at which every sum that is written out adds up, if any do."""
    sums = [terms[:done] for done in range(2, min(len(terms), _MOST_TERMS) + 1)]
    enough = (digits for digits in _DIGITS if all(_adds_up(part, digits) for part in sums))
    return next(enough, _DIGITS[0])
