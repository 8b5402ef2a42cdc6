"""Find the header among a file's first rows, and the names in a header of two rows."""

from __future__ import annotations

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from tasksim._base import Note, Option
from tasksim._columns import DATE, MISSING, PLACEHOLDERS, SIGN, SYMBOL, name_key

_VALUE = re.compile(
    rf"[(+\-−]?(?:{SIGN}\s?[+\-−]?)?[.,]?\d[\d.,'’\s]*(?:[eE][+-]?\d+)?"
    rf"\s?{SIGN}?\)?|{DATE}|(?i:true|false)"
)
_BRACKETED = re.compile(r"[(\[].*[)\]]")
#: What survey tools write below a question that has one column.
_FILLERS = frozenset({"response", "open-ended response"})
#: Ordinary rows are judged from this many.
_BODY_ROWS = 40
#: A blank row sets a header apart from at most this many rows of anything above it.
_MOST_PREAMBLE = 15
#: A row with this share of the usual number of cells may be data.
_FULL_SHARE = 0.6
#: With this many rows, a lone word above numbers is evidence of a header.
_ENOUGH_ROWS = 5
#: Numbers name columns if they are years after this, or a rising series of this length.
_EARLIEST_YEAR = 1800
_LONG_SERIES = 8

_SERIAL_CODE = re.compile(r"[A-Za-z]{1,3}[ _.]?\d+[a-z]?(?:_\d+)?")
_UNIT = re.compile(
    rf"{SYMBOL}|[(\[].*[)\]]|\W+|\w+/\w+|years?|days?|(?:int|float)\d*|numeric|string"
)
#: A row holds codes if this share of its cells are like X1 or Q12.
_CODE_SHARE = 0.7
#: Units are shorter than names, which have at least this many letters as a rule.
_NAME_LETTERS = 3


def is_value(cell: str) -> bool:
    """Return whether a cell looks like a number, a date or a boolean."""
    return bool(_VALUE.fullmatch(cell))


def is_gap(cell: str) -> bool:
    """Return whether a cell may stand for a missing value."""
    return cell in MISSING or cell.lower() in PLACEHOLDERS


@dataclass(frozen=True)
class RawRow:
    """A row's position in the file, counted from 0, and its trimmed cells."""

    position: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def hashed(self) -> bool:
        return self.cells[0].startswith("#") and self.cells[0] not in MISSING


@dataclass(frozen=True)
class HeaderRows:
    """What precedes the data: ``above`` the header, the header, and ``units`` below it.

    ``others`` are the rows that the header was made from, or that name the columns another way.
    """

    above: list[RawRow]
    header: RawRow | None
    units: list[RawRow]
    doubtful: bool = False
    others: list[RawRow] = field(default_factory=list)


class TypicalRow:
    """What ordinary rows look like, judged from the later of a file's first rows.

    A value is a number, a date or a boolean. ``typed`` holds the positions of the columns of
    values, ``usual`` the median number of filled cells a row, and ``used`` the number of columns
    that hold anything.
    """

    def __init__(self, rows: Sequence[RawRow]) -> None:
        plain = [row for row in rows if not row.cells[0].startswith("# ")] or list(rows)
        self.rows = [row for row in plain if len(row.filled) > 1] or plain
        later = self.rows[len(self.rows) // 2 :][-_BODY_ROWS:]
        self.usual = statistics.median_low(len(row.filled) for row in later)
        columns = list(zip(*(row.cells for row in later), strict=True))
        self.used = sum(any(column) for column in columns)
        self.typed = set()
        for position, column in enumerate(columns):
            present = [is_value(cell) for cell in column if not is_gap(cell)]
            if present and 2 * sum(present) >= len(present):
                self.typed.add(position)

    def tally(self, row: RawRow) -> tuple[int, int]:
        """Count the words and the values that ``row`` has in columns of values."""
        found = [is_value(row.cells[k]) for k in self.typed if not is_gap(row.cells[k])]
        return len(found) - sum(found), sum(found)

    def recurring(self, row: RawRow) -> list[bool]:
        """For each word of ``row`` in a column of categories, return whether other rows have it."""
        others = [o.cells for o in self.rows if o.position > row.position and o.cells != row.cells]
        found = []
        for position, cell in enumerate(row.cells):
            if cell and position not in self.typed:
                values = {cells[position] for cells in others}
                if cell in values or 2 * len(values) <= len(others):
                    found.append(cell in values)
        return found

    def is_full(self, row: RawRow) -> bool:
        """Return whether ``row`` has about as many cells as a row of data."""
        return len(row.filled) >= max(_FULL_SHARE * self.usual, min(2, self.usual))

    def is_comment(self, row: RawRow) -> bool:
        """Return whether ``row`` is a remark after #, and no data such as #ff0000."""
        wordy = bool(self.typed) and not self.tally(row)[1]
        return row.hashed and (row.cells[0].startswith("# ") or wordy or not self.is_full(row))


def find_header(
    rows: list[RawRow], body: TypicalRow, header: bool | None, names: Sequence[str]
) -> HeaderRows:
    """Split off what precedes the data. ``names`` are columns that the caller expects."""
    top = None if header is False else _words_above_values(rows, body)
    if top:
        return top
    above = list(takewhile(lambda row: _is_title(row, rows, body), rows[:-1]))
    first = rows[len(above)]
    doubtful = False
    if header is None:
        header, doubtful = _is_header(first, body, names)
    if not header:
        return HeaderRows(above, None, [], doubtful)
    second = [row for row in rows[len(above) + 1 :][:1] if _names_options(row, body)]
    return HeaderRows(above, first, second, doubtful)


def _names_options(row: RawRow, body: TypicalRow) -> bool:
    """Return whether a row of words, which no other row has, belongs to the header above it."""
    recurring = body.recurring(row)
    if any(map(is_value, row.filled)) or any(recurring) or len(set(row.filled)) >= body.used:
        return False
    return len(recurring) > 1 or set(map(str.lower, row.filled)) <= _FILLERS


def units_below(header: RawRow, rows: list[RawRow], body: TypicalRow) -> list[RawRow]:
    """Return the rows of units or descriptions that follow ``header``."""

    def describes(row: RawRow) -> bool:
        if row.position == header.position + 1 and _names_options(row, body):
            return True
        words, values = body.tally(row)
        if not values:
            words += sum(row.cells[k] in ("-", "–") for k in body.typed)
        if 2 * values >= words or row.cells == header.cells or any(body.recurring(row)):
            return False
        rest = [cell for k, cell in enumerate(row.cells) if k not in body.typed]
        return words > 1 or all(is_gap(cell) or _BRACKETED.fullmatch(cell) for cell in rest)

    return list(takewhile(describes, [row for row in rows if row.position > header.position][:3]))


def _words_above_values(rows: list[RawRow], body: TypicalRow) -> HeaderRows | None:
    """Find a header by its words in columns that go on with numbers or dates."""

    def wordy(row: RawRow) -> bool:
        words, values = body.tally(row)
        return words > values and body.is_full(row)

    first = next((k for k, row in enumerate(rows) if wordy(row)), None)
    if first is None:
        return None
    run = list(takewhile(lambda row: wordy(row) or not body.tally(row)[1], rows[first:]))
    run = [row for row in run if wordy(row)]
    # A title with commas may be as wide as the table. It is a comment, or a gap follows it.
    run = [row for row in run if not row.cells[0].startswith("# ")] or [
        row for row in run[-1:] if len(row.filled) == body.used
    ]
    if not run:
        return None
    gaps = [k for k in range(1, len(run)) if run[k].position > run[k - 1].position + 1]
    run = run[gaps[0] if gaps and not _mostly_bracketed(run[gaps[0]]) else 0 :][:4]
    header = max(run, key=lambda row: _header_score(row, body))
    above = rows[: rows.index(header)]
    set_apart = 0 < len(above) <= _MOST_PREAMBLE and above[-1].position < header.position - 1
    data_above = [row for row in above if not row.hashed and not _is_title(row, rows, body)]
    if not set_apart and any(body.tally(row)[1] for row in data_above):
        return None
    if sum(body.recurring(header)) > body.tally(header)[0]:
        return None
    return HeaderRows(above, header, units_below(header, rows, body))


def _mostly_bracketed(row: RawRow) -> bool:
    return 2 * sum(bool(_BRACKETED.fullmatch(cell)) for cell in row.filled) > len(row.filled)


def _header_score(row: RawRow, body: TypicalRow) -> float:
    """Score a row as a header. Rows of groups or units repeat themselves or have gaps."""
    if row.cells[0].endswith(":") or _mostly_bracketed(row):
        return 0
    distinct = len(set(row.filled)) + (not row.cells[0])
    return (min(distinct, body.used) + min(len(row.filled) + (not row.cells[0]), body.used)) / 2


def _is_title(row: RawRow, rows: list[RawRow], body: TypicalRow) -> bool:
    if body.is_comment(row):
        return True
    if body.usual < 2 or is_value(row.filled[0]) or is_gap(row.filled[0]):
        return False
    if row.cells[0] and any(row.cells[0] == other.cells[0] for other in rows[len(rows) // 2 + 1 :]):
        return False
    detail = len(row.filled) == 2 and (
        row.cells[0].endswith(":") or (body.usual > 2 and bool(row.cells[0]))
    )
    return len(row.filled) == 1 or detail or (not body.is_full(row) and not body.tally(row)[1])


def _is_header(row: RawRow, body: TypicalRow, names: Sequence[str]) -> tuple[bool, bool]:
    """Judge a first row that has no plain words above values. Returns (header, doubtful)."""
    # One name may be there by chance, as "airbag" is in a column of that name.
    shared = {name_key(name) for name in names} & {name_key(cell) for cell in row.filled}
    if names and len(shared) >= min(2, len(names)):
        return True, False
    words, values = body.tally(row)
    recurring = body.recurring(row)
    if not values:  # words alone are a header unless the rows below repeat them
        if recurring:
            return 2 * sum(recurring) < len(recurring), False
        return not names and not (body.typed and not words), False
    if len(body.rows) < 2 or any(recurring):
        return False, False
    # Numbers name columns if they count evenly, as 0, 1, 2 or years do, and other rows do not.
    numbers = _integers(row, body)
    steps = {b - a for a, b in pairwise(numbers)}
    odd_word = bool(recurring) or (words > 0 and len(body.rows) >= _ENOUGH_ROWS) or not row.cells[0]
    counted = len(steps) == 1 and min(steps) > 0 and len(set(row.filled)) == len(row.filled)
    alike = sum(len({b - a for a, b in pairwise(_integers(o, body))}) == 1 for o in body.rows[1:])
    if counted and len(numbers) > 2 and 10 * alike < len(body.rows) - 1:
        return odd_word or numbers[0] in (0, 1) or len(numbers) > 3, not odd_word
    if words and len(body.rows) >= _ENOUGH_ROWS:
        return words >= values or counted or _increasing(row, body), True
    series = (counted and min(numbers) > _EARLIEST_YEAR) or _increasing(row, body)
    return bool(recurring) and series, False


def _integers(row: RawRow, body: TypicalRow) -> list[int]:
    cells = (row.cells[k] for k in sorted(body.typed))
    return [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 19]


def _increasing(row: RawRow, body: TypicalRow) -> bool:
    """Return whether the row holds a long rising series, such as wavelengths."""
    cells = (row.cells[k] for k in sorted(body.typed))
    numbers = [float(cell) for cell in cells if re.fullmatch(r"\d+(\.\d+)?", cell)]
    return len(numbers) >= _LONG_SERIES and all(a < b for a, b in pairwise(numbers))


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
    return Note(
        f"{what} To use row {number} alone, set ",
        Option("header", number),
        ".",
        kind="header of two rows",
    )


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
    if len(set(lower.filled)) < len(lower.filled) or _FILLERS & set(map(str.lower, lower.filled)):
        return True
    gaps = places[-1] - places[0] >= len(places)
    unnamed = [k for k in places if not lower.cells[k]]
    return bool(unnamed) and not any(map(is_value, upper.filled)) and (gaps or unnamed != [0])


def _joined(top: HeaderRows, upper: RawRow, lower: RawRow) -> tuple[HeaderRows, list[str]]:
    names, group = [], ""
    for above, below in zip(upper.cells, lower.cells, strict=True):
        group = above or (group if below else "")
        own = "" if below.lower() in _FILLERS or below == group else below
        names.append(": ".join(filter(None, [group, own])))
    # The row that reaches further says how many cells a row of data has.
    longer = max(lower, upper, key=lambda row: max(k for k, c in enumerate(row.cells) if c))
    found = replace(top, header=RawRow(longer.position, names), others=[upper, lower])
    what = f"joined rows {upper.position + 1} and {lower.position + 1} to name the columns."
    return found, [_overruled(what, lower)]
