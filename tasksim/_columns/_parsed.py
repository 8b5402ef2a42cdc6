"""How a column's cells are written, what they were read as, and the notes on that reading."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import pandas as pd

from tasksim._base import Note, Option, count, listing, quote
from tasksim._columns._spelling import MISSING

Form: TypeAlias = Literal["number", "date", "boolean", "words"]
#: What shows that cells which look like numbers are codes.
CodeSign: TypeAlias = Literal["declared", "digits", "leading zeros", "trailing zeros", "lists"]

#: How a note words each sign, and the decimal mark that overrules it.
_CODE_SIGNS = {
    "digits": ("too many digits", None),
    "leading zeros": ("leading zeros", None),
    "trailing zeros": ("values that differ by a last zero, as 1.1 and 1.10 do", "point"),
    "lists": ("lists of answers such as 1,2", "comma"),
}


@dataclass(frozen=True)
class CellFormat:
    """How cells are written.

    ``decimal`` ("." or ",") and ``order`` ("day" or "month") overrule what a column shows; the
    ``usual_`` fields apply where it shows nothing. ``units`` pairs columns that were read into
    numbers earlier with the units that they had.
    """

    decimal: str | None = None
    order: str | None = None
    usual_decimal: str = "."
    usual_order: str = "month"
    missing: frozenset[str] = MISSING
    units: tuple[tuple[str, str], ...] = ()

    def settled(self, form: Form, convention: str) -> CellFormat:
        """Return the format with this decimal mark of numbers, or this order of dates."""
        if form == "date":
            return replace(self, order=convention)
        return replace(self, decimal=convention)


@dataclass(frozen=True)
class ParsedColumn:
    """A converted column."""

    form: Form
    #: Floats with NaN for gaps, or the cleaned text for words.
    values: pd.Series[Any]
    #: The cells, other than empty ones, that became missing, and how many rows have each.
    lost: dict[str, int] = field(default_factory=dict)
    #: The decimal mark or date order that the cells prove.
    shown: str | None = None
    #: Where they prove none: a cell that can be read in two ways, and the mark or order used.
    ambiguous: str | None = None
    assumed: str | None = None
    #: What was converted, such as "decimal commas", for a note.
    remarks: tuple[str, ...] = ()
    unit: str | None = None
    #: Whether some cells were more than a number and its sign, as "2 stars" and "<5" are.
    worded: bool = False
    code_sign: CodeSign | None = None

    def strays(self, style: CellFormat) -> dict[str, int]:
        """Return the lost cells that are no ordinary gaps. Errors such as #DIV/0! are not."""
        return {
            cell: number
            for cell, number in self.lost.items()
            if cell not in style.missing or cell.endswith(("!", "NAME?"))
        }


def stray_notes(name: str, form: Form, strays: dict[str, int]) -> list[str]:
    """Return a note if cells of a column were unreadable."""
    if not strays:
        return []
    expected = form if form in ("number", "date") else "value"
    text = (
        f"column {quote(name)} has {count(sum(strays.values()), 'cell')} holding no {expected} "
        f"({listing(strays, 3)}), read as missing."
    )
    return [Note(text, kind="unreadable cells")]


def ambiguity_notes(name: str, reading: ParsedColumn, function: str | None = None) -> list[str]:
    """Return a note if a column could be read in two ways.

    ``function`` takes the option that settles it, if the user's own call may not.
    """
    if reading.ambiguous is None:
        return []
    if reading.form == "date":
        how = f"{reading.assumed} first"
        other = "month-first" if reading.assumed == "day" else "day-first"
    else:
        is_decimal = str(reading.assumed) in reading.ambiguous
        how = f"as having a {'decimal' if is_decimal else 'thousands'} mark"
        other = "comma" if reading.assumed == "." else "point"
    option = Option("dates" if reading.form == "date" else "decimal", other, function=function)
    text = f"in column {quote(name)}, {quote(reading.ambiguous)} is ambiguous and was read {how}."
    return [Note(text, " If that is wrong, set ", option, ".", kind="ambiguous")]


def code_notes(name: str, reading: ParsedColumn) -> list[str]:
    """Return a note if a column that looks like numbers was kept as written."""
    if reading.code_sign not in _CODE_SIGNS:
        return []
    sign, mark = _CODE_SIGNS[reading.code_sign]
    text = f"column {quote(name)} has {sign}, so its cells were kept as written."
    remedy = Note(" If they are numbers, set ", Option("decimal", mark), ".") if mark else ""
    return [Note(text, remedy, kind="codes")]
