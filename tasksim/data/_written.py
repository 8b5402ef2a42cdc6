"""A table's cells as the user wrote them, so that our output still joins to their records."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tasksim._base import Integers, distinct_names
from tasksim._columns import match_names, trim
from tasksim.data._formats._raw import RawTable
from tasksim.data._header import RawRow


@dataclass(frozen=True, eq=False)
class WrittenCells:
    """Unconverted cells under their titles, which may be empty or repeat.

    ``cells`` also has the index column and the blank rows that the table leaves out, and
    ``rows`` says where among them each row of the table is.
    """

    cells: pd.DataFrame
    rows: Integers

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> WrittenCells:
        """Keep a frame's values, and its index unless that merely counts from 0."""
        counts = frame.index.equals(pd.RangeIndex(len(frame))) and frame.index.name is None
        titles = [name or "" for name in frame.index.names]
        cells = frame.reset_index(drop=counts, allow_duplicates=True, names=titles)
        return cls(cells.rename(columns=str), np.arange(len(frame)))

    @classmethod
    def of_grid(cls, grid: RawTable, header: RawRow | None, rows: Integers) -> WrittenCells:
        """Keep the ``rows`` of data, and the rows of empty cells among and beside them."""
        filled = np.column_stack([trim(column) != "" for _, column in grid.cells.items()])
        used = np.asarray(filled[rows].any(axis=0))
        titles = [""] * len(used) if header is None else _titles(grid, header, rows)
        used |= np.array(titles) != ""
        first = 0 if header is None and grid.separator in (",", ";") else used.argmax()
        columns = np.arange(first, np.flatnonzero(used)[-1] + 1)

        others = np.setdiff1d(np.flatnonzero(filled.any(axis=1)), rows)
        start = others[others < rows[0]].max(initial=-1) + 1
        end = others[others > rows[-1]].min(initial=len(filled))
        blank = start + np.flatnonzero(~filled[start:end].any(axis=1))
        inner = (blank > rows[0]) & (blank < rows[-1])
        if grid.lengths is None or len(columns) == 1:
            blank = blank[inner]
        elif len(blank):  # an empty line is no row, but a line of separators is
            blank = np.intersect1d(blank[inner | (end == len(filled))], grid.separated_rows())
        shown = np.union1d(rows, blank)
        written = grid.cells if grid.as_written is None else grid.as_written()
        cells = written.iloc[shown, columns].reset_index(drop=True)
        return cls(cells.set_axis([titles[k] for k in columns], axis=1), shown.searchsorted(rows))

    def matched(self, names: list[str], rows: int, has_header: bool) -> WrittenCells:
        """Return the cells of a table with these columns and rows; it may have lost a total."""
        cells = self.cells if rows == len(self.rows) else self.cells.iloc[: self.rows[rows]]
        written = WrittenCells(cells, self.rows[:rows])
        return written if has_header else written.titled(names)

    def titled(self, names: list[str]) -> WrittenCells:
        """Give the last columns these titles."""
        titles = [*self.cells.columns[: -len(names)], *names]
        return WrittenCells(self.cells.set_axis(titles, axis=1), self.rows)

    def places(self, names: list[str]) -> list[int | None]:
        """Return the position of each named column among the cells, if its title shows it."""
        found = match_names(names, distinct_names(list(self.cells.columns)))
        return [found.get(name) for name in names]


def _titles(grid: RawTable, header: RawRow, rows: Integers) -> list[str]:
    written = grid.cells.iloc[header.position].tolist()
    titles = [
        raw if raw.strip() == title else title
        for raw, title in zip(written, header.cells, strict=True)
    ]
    if grid.lengths is not None:
        width = grid.lengths[header.position]
        if np.all(grid.lengths[rows] == width + 1) and trim(grid.cells[width].iloc[rows]).any():
            return ["", *titles[:-1]]  # R writes no name above its row names
    return titles
