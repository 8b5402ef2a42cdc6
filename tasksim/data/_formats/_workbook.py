"""Read one sheet of an xlsx, xls or ods workbook, with its cells as they are shown."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Array, InputError, Note, Option, count, listing, quote
from tasksim._columns import match_names, number_text
from tasksim.data._files import load
from tasksim.data._formats._grid import RawTable
from tasksim.data._formats._sheets import (
    Place,
    Sheet,
    SheetFacts,
    cell_name,
    is_workbook,
    open_sheets,
)
from tasksim.data._limits import check_bytes

_RECALCULATE = "Open the workbook in a spreadsheet program and save it again."


def read_workbook(data: bytes, name: str, sheet: str | int | None) -> RawTable:
    """Return the cells of ``sheet``, or else of the first visible sheet that holds a table."""
    with _damage_refused(name):
        sheets = open_sheets(data, name)
        names = tuple(each.name for each in sheets)
        visible = [each for each in sheets if not each.hidden] or sheets
        candidates = visible if sheet is None else [sheets[_find(sheet, names, name)]]
        chosen, rows, facts = _first_table(candidates)
    others = [other for other in names if other != chosen]
    # Some programs that write workbooks store 0 in place of each result.
    uncalculated = facts.zeros if len(facts.zeros) == facts.formulas > 1 else []
    for row, column in uncalculated:
        rows[row][column] = ""
    notes = _formula_notes(facts.unsaved + uncalculated)
    if len(rows) < 2 and notes:
        raise InputError(f"{name}: {notes[0]}")
    if not rows:
        choice = Note(f"Choose {listing(others)} with ", Option("sheet"))
        remedy = choice if others else "Export the table again"
        raise InputError(f"{name}: sheet {quote(chosen)} is empty. ", remedy, ".")
    if others and sheet is None:
        hidden = {each.name for each in sheets if each.hidden}
        rest = (f"{quote(o)} (hidden)" if o in hidden else quote(o) for o in others)
        which = f"read sheet {quote(chosen)}, not {listing(rest, quoted=False)}; "
        notes.append(Note(which, Option("sheet"), " chooses.", kind="other sheets"))
    cells = _as_shown(rows, facts, _text)
    notes += _fill_merged(cells, facts, name)

    def as_written() -> pd.DataFrame:
        written = _as_shown(rows, facts, _written_text)
        _fill_merged(written, facts, name)
        return pd.DataFrame(written, dtype="str")

    frame = pd.DataFrame(cells, dtype="str")
    return RawTable(frame, notes=notes, sheets=names, as_written=as_written)


def sheet_names(data: bytes) -> tuple[str, ...]:
    """Return the sheets of a workbook, or none if ``data`` is no sound workbook."""
    try:
        with _damage_refused("workbook"):
            if is_workbook(data) and load(data, "workbook") == data:
                return tuple(sheet.name for sheet in open_sheets(data, "workbook"))
    except InputError:
        pass
    return ()


@contextmanager
def _damage_refused(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, MemoryError, SystemExit):
        raise
    except BaseException as error:  # a panic in the Rust reader is no Exception
        raise InputError(
            f"{name} is a damaged or password-protected workbook ({error}). Save it again as "
            "xlsx or CSV."
        ) from error


def _first_table(sheets: list[Sheet]) -> tuple[str, list[list[Any]], SheetFacts]:
    """Load the first sheet with several rows and columns, or else the first with anything."""
    spare = None
    for sheet in sheets:
        rows, facts = sheet.load()
        if len(rows) > 1 and _is_wide(rows):
            return sheet.name, rows, facts
        if spare is None or (rows and not spare[1]):
            spare = sheet.name, rows, facts
    if spare is None:
        raise ValueError("it has no sheet")
    return spare


def _is_wide(rows: list[list[Any]]) -> bool:
    """Return whether cells are filled in more than one row and more than one column."""
    filled = np.array(rows, dtype=object) != ""
    return bool(filled.any(axis=1).sum() > 1 and filled.any(axis=0).sum() > 1)


def _find(sheet: str | int, sheets: tuple[str, ...], name: str) -> int:
    found = match_names([sheet], sheets) if isinstance(sheet, str) else {}
    if found:
        return found[str(sheet)]
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(sheets):
        return int(sheet) - 1
    raise InputError(
        f"{name} has no sheet {sheet!r}. Give one of {listing(sheets, 20)}, or its position "
        "counted from 1."
    )


def _as_shown(rows: list[list[Any]], facts: SheetFacts, spell: Callable[[object], str]) -> Array:
    """Return the cells as text, with the percent signs and leading zeros of their formats."""
    cells = np.array([list(map(spell, row)) for row in rows], dtype=object)
    for code, places in facts.formats.items():
        for row, column in places:
            value = rows[row][column] if row < len(rows) and column < len(rows[row]) else None
            if isinstance(value, bool) or not isinstance(value, int | float):
                continue
            if code == "%":
                cells[row, column] = f"{spell(round(100 * value, 10))}%"
            elif value >= 0 and value % 1 == 0:
                cells[row, column] = str(int(value)).zfill(len(code))
    return cells


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return number_text(cell)
    if not isinstance(cell, timedelta):
        return str(cell)
    minutes, seconds = divmod(abs(cell).total_seconds(), 60)
    sign = "-" if cell.days < 0 else ""
    clock = f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return clock.removesuffix(".000")


def _written_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.15g}"
    return str(cell).upper() if isinstance(cell, bool) else _text(cell)


def _fill_merged(cells: Array, facts: SheetFacts, name: str) -> list[str]:
    """Give each row of a merged cell its value, and return a note if there was one."""
    places, size = [], 0
    for (row, column), last in facts.merged:
        if row < min(last, len(cells) - 1) and column < cells.shape[1] and cells[row, column]:
            below = cells[row + 1 : last + 1, column]
            size += len(below) * len(cells[row, column])
            check_bytes(size, name)
            below[:] = cells[row, column]
            places.append((row, column))
    if not places:
        return []
    which = f"{count(len(places), 'merged cell')} (first: {cell_name(min(places))})"
    return [Note(f"filled down {which}.", kind="merged cells")]


def _formula_notes(places: list[Place]) -> list[str]:
    if not places:
        return []
    which = f"{count(len(places), 'formula')} (first: {cell_name(places[0])})"
    text = f"read {which} with no calculated value as missing. "
    return [Note(text, _RECALCULATE, kind="formulas")]
