"""What every workbook format gives of a sheet, and the check that a sheet can be read."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from tasksim._base import InputError, quote
from tasksim.data._limits import (
    MOST_COLUMNS,
    OBJECT_BYTES,
    check_columns,
    check_memory,
    memory_for,
    most_memory,
)

#: A row and a column, counted from 0.
Place: TypeAlias = tuple[int, int]

#: The libraries allocate the whole rectangle that holds the cells, at this much a place.
_PLACE_BYTES = 50
#: A rectangle beyond this size is blamed on a stray cell if less than this share is filled.
_LARGE_RECTANGLE = 4_000_000
_SPARSE_SHARE = 0.05
_LITERALS = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')


@dataclass
class SheetFacts:
    """A sheet's extent, and what its values do not tell.

    ``merged`` has each merged range's first cell and last row. ``formats`` has the cells shown
    in each way that :func:`kept_format` returns. ``unsaved`` has the formulas with no stored
    value, and ``zeros`` those that store 0.
    """

    height: int = 0
    width: int = 0
    filled: int = 0
    text: int = 0
    formulas: int = 0
    merged: list[tuple[Place, int]] = field(default_factory=list)
    formats: dict[str, list[Place]] = field(default_factory=lambda: defaultdict(list))
    unsaved: list[Place] = field(default_factory=list)
    zeros: list[Place] = field(default_factory=list)
    _farthest: tuple[int, Place] = (0, (0, 0))

    def add(self, row: int, column: int, text: int, cells: int = 1) -> None:
        """Count ``cells`` filled cells that end at this place, with ``text`` characters each."""
        self.filled += cells
        self.text += cells * text
        if row >= self.height or column >= self.width:
            before = self.height * self.width
            self.height, self.width = max(self.height, row + 1), max(self.width, column + 1)
            self._farthest = max(self._farthest, (self.height * self.width - before, (row, column)))

    @property
    def memory(self) -> float:
        """The bytes that reading the sheet would take."""
        places = _PLACE_BYTES * self.height * self.width + OBJECT_BYTES // 2 * self.filled
        # The library and Python each hold their own copy of a repeated string.
        return places + memory_for(2 * self.text, self.height, self.width)

    def check(self, name: str, sheet: str) -> None:
        """Refuse a sheet that is too large, naming the stray cell if one is to blame."""
        area = self.height * self.width
        large = area > _LARGE_RECTANGLE or self.width > MOST_COLUMNS or self.memory > most_memory()
        if large and self.filled < _SPARSE_SHARE * area:
            raise InputError(
                f"{name}: cell {cell_name(self._farthest[1])} of sheet {quote(sheet)} lies far "
                f"from the rest, and stretches the table to {self.height:,} rows by "
                f"{self.width:,} columns. Clear that cell, or copy the table to a new workbook."
            )
        check_columns(self.width, name)
        check_memory(self.memory, name)


@dataclass(frozen=True)
class Sheet:
    """A sheet that is read only when ``load`` is called, which gives its rows from A1 on."""

    name: str
    hidden: bool
    load: Callable[[], tuple[list[list[Any]], SheetFacts]]


def kept_format(code: str) -> str | None:
    """Return "%" or a run of zeros, if a number format changes what a cell says in that way."""
    if "%" in _LITERALS.sub("", code):
        return "%"
    return code if re.fullmatch("0{3,20}", code) else None


def cell_name(place: Place) -> str:
    """Return a place as a spreadsheet names it.

    Examples
    --------
    >>> cell_name((0, 0)), cell_name((9, 26))
    ('A1', 'AA10')
    """
    letters, number = "", place[1] + 1
    while number:
        number, letter = divmod(number - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{place[0] + 1}"
