"""Name the columns of a table whose header takes two rows."""

from __future__ import annotations

import re
import statistics
from collections import Counter
from dataclasses import replace

from tasksim._base import Note, Option
from tasksim._columns import SYMBOL
from tasksim.data._header import FILLERS, HeaderRows, RawRow, is_value

_SERIAL_CODE = re.compile(r"[A-Za-z]{1,3}[ _.]?\d+[a-z]?(?:_\d+)?")
_UNIT = re.compile(
    rf"{SYMBOL}|[(\[].*[)\]]|\W+|\w+/\w+|years?|days?|(?:int|float)\d*|numeric|string"
)
#: A row holds codes if this share of its cells are like X1 or Q12.
_CODE_SHARE = 0.7
#: Units are shorter than names, which have at least this many letters as a rule.
_NAME_LETTERS = 3


def with_best_names(top: HeaderRows) -> tuple[HeaderRows, list[str]]:
    """Return the header under the names that people would use, and a note if they changed."""
    header = top.header
    if header is None:
        return top, []
    if top.units and top.units[0].position == header.position + 1:
        lower, rest = top.units[0], top.units[1:]
        if _are_codes(header) and _are_names(lower, header):
            names = [own or code for code, own in zip(header.cells, lower.cells, strict=True)]
            found = replace(top, header=RawRow(lower.position, names), units=rest, others=[header])
            what = f"took the names from row {lower.position + 1}, not the codes above them."
            return found, [_overruled(what, header)]
        if _spans(header, lower):
            return _joined(replace(top, units=rest), header, lower)
    if top.above and top.above[-1].position == header.position - 1:
        upper = top.above[-1]
        if not upper.hashed and _completes(upper, header):
            return _joined(replace(top, above=top.above[:-1]), upper, header)
    return top, []


def other_names(top: HeaderRows) -> dict[str, str]:
    """Return the columns' names by what else the header's rows call them, where that is clear."""
    if top.header is None:
        return {}
    pairs = {
        (" ".join(other.split()), " ".join(own.split()))
        for row in [*top.others, *top.units[:1]]
        for other, own in zip(row.cells, top.header.cells, strict=True)
        if other and not _UNIT.fullmatch(other)
    }
    uses = Counter(other for other, _ in pairs)
    return {other: own for other, own in sorted(pairs) if uses[other] == 1}


def _overruled(what: str, row: RawRow) -> Note:
    number = row.position + 1
    return Note(f"{what} To use row {number} alone, set ", Option("header", number), ".")


def _are_codes(row: RawRow) -> bool:
    codes = sum(bool(_SERIAL_CODE.fullmatch(cell)) for cell in row.filled)
    return codes >= max(2, _CODE_SHARE * (len(row.filled) - 1))


def _are_names(row: RawRow, codes: RawRow) -> bool:
    cells = row.filled
    if len(set(cells)) < max(len(cells), len(codes.filled)):
        return False
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return 3 * units < len(cells) and statistics.median(map(len, cells)) >= _NAME_LETTERS


def _spans(upper: RawRow, lower: RawRow) -> bool:
    """Return whether some of the upper row's cells stand above several named columns."""
    first = upper.cells.index(upper.filled[0])
    pairs = zip(
        upper.cells[first:], upper.cells[first + 1 :], lower.cells[first + 1 :], strict=False
    )
    return any(below and own in ("", before) for before, own, below in pairs)


def _completes(upper: RawRow, lower: RawRow) -> bool:
    """Return whether the lower row's names are not enough, and the upper row is no title."""
    places = [k for k, cell in enumerate(upper.cells) if cell]
    if len(places) < 2:
        return False
    if len(set(lower.filled)) < len(lower.filled) or FILLERS & set(map(str.lower, lower.filled)):
        return True
    gaps = places[-1] - places[0] >= len(places)
    unnamed = [k for k in places if not lower.cells[k]]
    return bool(unnamed) and not any(map(is_value, upper.filled)) and (gaps or unnamed != [0])


def _joined(top: HeaderRows, upper: RawRow, lower: RawRow) -> tuple[HeaderRows, list[str]]:
    names, group = [], ""
    for above, below in zip(upper.cells, lower.cells, strict=True):
        group = above or (group if below else "")
        own = "" if below.lower() in FILLERS or below == group else below
        names.append(": ".join(filter(None, [group, own])))
    # The row that reaches further says how many cells a row of data has.
    longer = max(lower, upper, key=lambda row: max(k for k, c in enumerate(row.cells) if c))
    found = replace(top, header=RawRow(longer.position, names), others=[upper, lower])
    what = f"joined rows {upper.position + 1} and {lower.position + 1} to name the columns."
    return found, [_overruled(what, lower)]
