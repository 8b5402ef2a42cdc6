"""Cut the table out of a grid: drop titles, blanks, totals and footnotes, and name the columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Booleans,
    InputError,
    Integers,
    Note,
    Option,
    count,
    distinct_names,
    listing,
    quote,
)
from tasksim._columns import name_key, position_name, trim
from tasksim.data._formats._grid import RawTable
from tasksim.data._header import (
    HeaderRows,
    RawRow,
    TypicalRow,
    find_header,
    is_gap,
    is_value,
    units_below,
    with_best_names,
)
from tasksim.data._limits import OBJECT_BYTES, check_memory

#: The header is sought among this many first rows, and footnotes among this many last.
_HEAD_ROWS = 240
_TAIL_ROWS = 40
#: The title of a later section lies within this many rows of its header.
_MOST_TITLES = 6
#: How a repeated header may spell a name.
_CASES = (str, str.lower, str.upper, str.title, " {}".format, "{} ".format)
#: A column numbers the rows if this share of its cells exceed the one above by 1.
_COUNTING_SHARE = 0.8
_TOTAL = r"(?:(?:grand|sub|overall)[ -]?)?(?:tota+l[se]?|sum|summe|(?:ins)?gesamt|合[计計]|итого)"
_SUMMARY = re.compile(
    rf"(?:{_TOTAL}|all|mean|average|avg|median|count):?(?: ?\(.*\))?", re.IGNORECASE
)
_LEFT_OUT = {
    "titles": "above the table",
    "units": "of units or remarks below the header",
    "section titles": "above a repeated header",
    "repeated header": "repeating the header",
    "comments": "of comments",
    "subtotals": "of subtotals",
    "footnotes": "of totals or footnotes",
}
_RULE = re.compile(r"[:=+\- ]{3,}")


@dataclass(frozen=True)
class NamedCells:
    """The rows' cells under their column names, and where in ``grid`` the ``rows`` stood.

    ``data`` are those of them that hold data; the cells of the others are empty. ``odd`` are those
    that look like totals, comments or footnotes.
    """

    columns: dict[str, pd.Series[str]]
    notes: list[str]
    grid: RawTable
    top: HeaderRows
    rows: Integers
    data: Integers
    odd: list[int]


def find_body(
    grid: RawTable, name: str, header: bool | int | None, expected: Sequence[str], every_row: bool
) -> NamedCells:
    """Return the table in ``grid``. ``expected`` names columns that help to spot a header.

    With ``every_row``, as for rows to predict, nothing below the header is left out.
    """
    blank = _blank_rows(grid.cells)
    filled = np.flatnonzero(~blank)
    head = [r for r in _rows(grid, filled[:_HEAD_ROWS]) if not all(map(_RULE.fullmatch, r.filled))]
    if not head:
        raise InputError(f"{name} is empty: no cell holds a value. Export the table again.")
    body = TypicalRow(head)
    if header is None or isinstance(header, bool):
        top, notes = with_best_names(find_header(head, body, header, expected))
    else:
        top, notes = _header_at(header, grid, filled, name), []
    leading = [*top.above, top.header, *top.units, *top.others]
    last_above = max((row.position for row in leading if row), default=-1)
    start = next((row.position for row in head if row.position > last_above), last_above + 1)
    keep = ~blank
    keep[:start] = False

    foot = _foot(grid, np.flatnonzero(keep), body)
    keep[[row.position for row in foot]] = False
    inner = _interruptions(grid, keep, top.header, body, name)
    keep[[row.position for rows in inner.values() for row in rows]] = False
    left_out = {"titles": top.above, "units": top.units, **inner, "footnotes": foot}
    odd: list[RawRow] = []
    if every_row:
        below = [kind for kind in left_out if kind != "titles" or not top.header]
        odd = [row for kind in below for row in left_out.pop(kind)]
        keep[[row.position for row in odd if _holds_data(row, top.header, body)]] = True
    if not keep.any():
        raise InputError(
            f"{name} has a header but no rows of data. Export it again with its rows, or set ",
            Option("header", False),
            " if its one line is data.",
        )
    for kind, rows in left_out.items():
        if rows:
            texts = listing((" ".join(row.filled) for row in rows), 2)
            text = f"left out {count(len(rows), 'row')} {_LEFT_OUT[kind]}: {texts}."
            notes.append(Note(text, kind=kind))
    kept = np.flatnonzero(keep)
    gaps = int(blank[kept[0] : kept[-1]].sum())
    if gaps and not every_row:
        notes.append(Note(f"left out {count(gaps, 'blank row')}.", kind="blank rows"))
    whole = len(kept) == kept[-1] - kept[0] + 1
    cells = grid.cells.iloc[kept[0] : kept[-1] + 1] if whole else grid.cells.iloc[kept]
    columns = _name_columns(grid, cells, top, name, notes, every_row)
    shown: Integers = kept
    odd_rows = [row.position for row in odd]
    if every_row:
        shown = _with_blank_rows(grid, np.union1d(kept, odd_rows).astype(int), blank, len(columns))
        columns = {
            title: column.set_axis(kept).reindex(shown, fill_value="").reset_index(drop=True)
            for title, column in columns.items()
        }
    return NamedCells(columns, [*grid.notes, *notes], grid, top, shown, kept, odd_rows)


def _holds_data(row: RawRow, header: RawRow | None, body: TypicalRow) -> bool:
    """Return whether a row has more than a remark, a header or words in place of numbers."""
    words, values = body.tally(row)
    several = len(row.filled) >= min(2, body.usual)
    return several and not _repeats(row, header) and (values > 0 or not words)


def _with_blank_rows(grid: RawTable, rows: Integers, blank: Booleans, width: int) -> Integers:
    """Add the rows of empty cells among and beside ``rows``."""
    start = np.flatnonzero(~blank[: rows[0]]).max(initial=-1) + 1
    empty = start + np.flatnonzero(blank[start:])
    if grid.lengths is None or width == 1:
        empty = empty[(empty > rows[0]) & (empty < rows[-1])]
    elif len(empty):  # an empty line is no row, but a line of separators is
        empty = np.intersect1d(empty, grid.separated_rows())
    return np.union1d(rows, empty).astype(int)


def _rows(grid: RawTable, positions: Integers) -> list[RawRow]:
    if not len(positions):
        return []
    # Picking rows copies every column whole, unless it is sliced first.
    span = grid.cells.iloc[positions[0] : positions[-1] + 1]
    block = span.iloc[positions - positions[0]].to_numpy(object)
    cells = trim(pd.Series(block.ravel(), dtype="str")).to_numpy(object).reshape(block.shape)
    return list(map(RawRow, positions.tolist(), cells.tolist()))


def _blank_rows(cells: pd.DataFrame) -> Booleans:
    blank = np.ones(len(cells), bool)
    for _, column in cells.items():
        if not blank.any():
            break
        blank[blank] = (trim(column if blank.all() else column[blank]) == "").to_numpy(bool)
    return blank


def _header_at(number: int, grid: RawTable, filled: Integers, name: str) -> HeaderRows:
    if number - 1 not in filled:
        raise InputError(f"{name}: row {number:,} is blank or absent, so it is not the header.")
    rows = _rows(grid, filled[filled >= number - 1][:_HEAD_ROWS])
    above = _rows(grid, filled[filled < number - 1])
    return HeaderRows(above, rows[0], units_below(rows[0], rows, TypicalRow(rows)))


def _foot(grid: RawTable, positions: Integers, body: TypicalRow) -> list[RawRow]:
    """Return the totals and footnotes that end the file."""
    rows = _rows(grid, positions[-_TAIL_ROWS - 1 :])

    def is_unique(row: RawRow) -> bool:
        column = grid.cells[row.cells.index(row.filled[0])]
        return int((column == row.filled[0]).to_numpy(bool)[positions].sum()) <= 1

    def is_footnote(row: RawRow, set_apart: bool) -> bool:
        text = row.filled[0]
        if body.is_comment(row) or all(map(_RULE.fullmatch, row.filled)):
            return True
        if body.usual < 2 or is_value(text) or is_gap(text) or not is_unique(row):
            return False
        if len(row.filled) > 1:
            prose = (set_apart or not body.tally(row)[1]) and _is_prose(row, body)
            return len(row.filled) < body.usual and (prose or text.endswith(":"))
        short = grid.lengths is not None and grid.lengths[row.position] == 1
        misplaced = row.cells.index(text) in body.typed
        return set_apart or short or misplaced or (body.usual > 2 and " " in text)

    def is_total(row: RawRow) -> bool:
        if not _SUMMARY.fullmatch(row.filled[0]) or not is_unique(row):
            return False
        words = [cell for cell in row.filled[1:] if not is_value(cell) and not is_gap(cell)]
        # "Average" or "All" may be a category, in a row that is as complete as any other.
        plain = re.fullmatch(rf"{_TOTAL}\W*", row.filled[0], re.IGNORECASE)
        sparse = len(row.filled) < body.usual or row.cells.index(row.filled[0]) in body.typed
        return not words and bool(plain or sparse)

    breaks = [k for k in range(1, len(rows)) if rows[k].position > rows[k - 1].position + 1]
    apart = next((k for k in breaks if not any(map(body.is_full, rows[k + 1 :]))), len(rows))
    end = len(rows)
    while end > 1 and (is_total(rows[end - 1]) or is_footnote(rows[end - 1], end > apart)):
        end -= 1
    return rows[end:]


def _is_prose(row: RawRow, body: TypicalRow) -> bool:
    """Return whether ``row`` is a sentence that its commas split over the first columns."""
    if row.cells[: len(row.filled)] != row.filled:
        return False
    return 0 in body.typed or (" " in row.filled[0] and not body.is_full(row))


def _interruptions(
    grid: RawTable, keep: Booleans, header: RawRow | None, body: TypicalRow, name: str
) -> dict[str, list[RawRow]]:
    """Find comments, subtotals and repeated headers, with their titles, among the data."""
    first = grid.cells[0]
    # Comparing is far quicker than matching, and rules out numbers.
    suspect = np.array((first < "$") | (first >= "S"))
    if suspect.any():
        suspect[suspect] = first[suspect].str.match(r"\s*(?:#|sub|total)", case=False)
    if header:
        spellings = {spell(cell) for cell in header.filled for spell in _CASES}
        named = [k for k, cell in enumerate(header.cells) if cell][:2]
        suspect |= np.all([grid.cells[k].isin(spellings) for k in named], axis=0)
    check_memory(OBJECT_BYTES * (grid.cells.shape[1] + 2) * int(suspect.sum()), name)
    rows = _rows(grid, np.flatnonzero(suspect & keep))
    repeats = [row for row in rows if _repeats(row, header)]
    titles = [title for row in repeats for title in _titles_above(row, grid, keep, body)]
    taken = {row.position for row in repeats + titles}
    rows = [row for row in rows if row.position not in taken]
    for row in rows:
        if (
            header
            and not any(map(is_value, row.filled))
            and sorted(row.cells) == sorted(header.cells)
        ):
            raise InputError(
                f"{name}, row {row.position + 1:,} repeats the header in another order. Put the "
                "rows below it in a file of their own."
            )

    def is_subtotal(row: RawRow) -> bool:
        if re.fullmatch(r"sub[ -]?totals?:?", row.cells[0], re.IGNORECASE):
            return True
        return 0 in body.typed and bool(_SUMMARY.fullmatch(row.cells[0]))

    return {
        "section titles": titles,
        "repeated header": repeats,
        "comments": [row for row in rows if body.is_comment(row)],
        "subtotals": [row for row in rows if is_subtotal(row)],
    }


def _repeats(row: RawRow, header: RawRow | None) -> bool:
    return header is not None and [*map(name_key, row.cells)] == [*map(name_key, header.cells)]


def _titles_above(header: RawRow, grid: RawTable, keep: Booleans, body: TypicalRow) -> list[RawRow]:
    """Return the rows between a repeated header and the data before it."""
    start = max(header.position - _MOST_TITLES, 0)
    above = _rows(grid, start + np.flatnonzero(keep[start : header.position]))
    titles = takewhile(lambda row: not body.is_full(row) and not body.tally(row)[1], above[::-1])
    return list(titles)[::-1]


def _name_columns(
    grid: RawTable,
    cells: pd.DataFrame,
    top: HeaderRows,
    name: str,
    notes: list[str],
    every_row: bool,
) -> dict[str, pd.Series[str]]:
    columns = [column.reset_index(drop=True) for _, column in cells.items()]
    titles = [" ".join(cell.split()) for cell in top.header.cells] if top.header else []
    titles = titles or [""] * len(columns)
    titles[0] = titles[0].removeprefix("# ") if not titles[0].startswith("# of") else titles[0]

    def is_void(k: int) -> bool:
        parts = (columns[k].iloc[:_HEAD_ROWS], columns[k])
        return not titles[k] and not any((trim(part) != "").any() for part in parts)

    end = len(columns)
    while is_void(end - 1):
        end -= 1
    if grid.lengths is not None:
        lengths = np.minimum(grid.lengths[cells.index], end)
        width = int(np.bincount(lengths).argmax())
        if top.header:
            width = min(int(grid.lengths[top.header.position]), end)
            if np.all(lengths == width + 1) and all(titles[:width]) and columns[0].is_unique:
                titles, width = ["", *titles], width + 1  # R writes no name above its row names
        notes += _check_lengths(grid, cells, lengths, width, name)

    if not top.header:
        first = next(k for k in range(end) if grid.separator in (",", ";") or not is_void(k))
        text = "found no header, so columns go by position. If the first row names them, set "
        notes.append(Note(text, Option("header", True), ".", kind="no header"))
        # In a few rows to predict, the last columns may be empty by chance.
        shown = columns[first:] if every_row else columns[first:end]
        return {position_name(k): column for k, column in enumerate(shown)}
    if top.doubtful:
        row = quote(" ".join(top.header.filled))
        text = f"took the row {row} as the header, though it holds numbers. If it is data, set "
        notes.append(Note(text, Option("header", False), ".", kind="guessed header"))
    used = [k for k in range(end) if not is_void(k)]
    return with_distinct_names([titles[k] for k in used], [columns[k] for k in used], notes)


def _check_lengths(
    grid: RawTable, cells: pd.DataFrame, lengths: Integers, width: int, name: str
) -> list[str]:
    """Refuse rows with cells beyond the last column, and note those that stop short."""
    overflow = ~_blank_rows(cells.iloc[:, width:])
    short = lengths < width
    wrong = overflow | short if grid.separator == " " else overflow
    if wrong.any():
        first = int(wrong.argmax())
        row = _rows(grid, cells.index[first : first + 1].to_numpy())[0]
        remedy = (
            "Mark empty cells with NA" if short[first] else "Quote cells that hold the separator"
        )
        raise InputError(
            f"{name}, row {row.position + 1:,} ({quote(' '.join(row.filled))}) has "
            f"{count(int(lengths[first]), 'cell')} where the table has {width:,}. "
            f"{remedy}, or set ",
            Option("separator"),
            " or ",
            Option("header"),
            ".",
        )
    if not short.any():
        return []
    text = (
        f"{count(int(short.sum()), 'row')} ended early (first: row "
        f"{cells.index[int(short.argmax())] + 1:,}); the last cells were read as missing."
    )
    return [Note(text, kind="short rows")]


def with_distinct_names(
    titles: list[str], columns: list[pd.Series[Any]], notes: list[str]
) -> dict[str, pd.Series[Any]]:
    """Give every column a distinct name, dropping an unnamed first one that counts the rows."""
    while len(columns) > 1 and re.fullmatch(r"(Unnamed: 0(\.\d+)?)?", titles[0]):
        numbers = pd.to_numeric(columns[0], errors="coerce").astype(float)
        counts = numbers.is_unique or (numbers.diff() == 1).mean() > _COUNTING_SHARE
        if not (counts and (numbers % 1 == 0).all()):
            break
        titles, columns = titles[1:], columns[1:]
        text = "left out the unnamed first column, which numbers the rows."
        notes.append(Note(text, kind="row numbers"))
    given = [title or position_name(k) for k, title in enumerate(titles)]
    names = distinct_names(given)
    repeated = listing(new for old, new in zip(given, names, strict=True) if old != new)
    if repeated:
        notes.append(Note(f"numbered repeated column names: {repeated}.", kind="repeated names"))
    return dict(zip(names, columns, strict=True))
