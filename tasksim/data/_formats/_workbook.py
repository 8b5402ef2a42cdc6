"""Read one sheet of an xlsx workbook."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import pandas as pd
from python_calamine import CalamineWorkbook

from tasksim._encoding.spelling import match_names
from tasksim._utils.errors import InputError
from tasksim._utils.notes import Note, Option
from tasksim._utils.text import listing, quote
from tasksim.data._formats._bytes import load
from tasksim.data._formats._raw import RawTable
from tasksim.data._limits import check_bytes, check_columns

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')
_CELL_BYTES = 32
_CHUNK = 2**22


def read_workbook(data: bytes, name: str, sheet: str | int | None) -> RawTable:
    """Return the cells of ``sheet``, or else of the first sheet that holds a table."""
    with _damage_refused(name):
        _check_extent(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = tuple(book.sheet_names)
        chosen = _first_table(book) if sheet is None else _find(sheet, sheets, name)
        rows = book.get_sheet_by_name(chosen).to_python(skip_empty_area=False)
    notes: list[str] = []
    others = [other for other in sheets if other != chosen]
    if not rows:
        choice = Note(f"Choose {listing(others)} with ", Option("sheet"))
        remedy = choice if others else "Export the table again"
        raise InputError(f"{name}: sheet {quote(chosen)} is empty. ", remedy, ".")
    if others and sheet is None:
        which = f"read sheet {quote(chosen)}, not {listing(others)}; "
        notes.append(Note(which, Option("sheet"), " chooses."))
    cells = pd.DataFrame([[_text(cell) for cell in row] for row in rows], dtype="str")
    return RawTable(cells, notes=notes, sheets=sheets, as_written=partial(_as_written, rows))


def sheet_names(data: bytes) -> tuple[str, ...]:
    """Return the sheets of a workbook, or none if ``data`` is no sound workbook."""
    try:
        with _damage_refused("workbook"):
            if data.startswith(b"PK") and load(data, "workbook") == data:
                return tuple(CalamineWorkbook.from_filelike(io.BytesIO(data)).sheet_names)
    except InputError:
        pass
    return ()


@contextmanager
def _damage_refused(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Rust reader is no Exception
        raise InputError(
            f"{name} is a damaged or password-protected workbook ({error}). Save it again as "
            "xlsx or CSV."
        ) from error


def _check_extent(data: bytes, name: str) -> None:
    """Refuse far-flung cells: the reader allocates the whole rectangle that holds them."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.namelist():
            if "worksheets/" not in member or not member.endswith(".xml"):
                continue
            width, rest = 0, b""
            with archive.open(member) as stream:
                while chunk := stream.read(_CHUNK):
                    if found := _FILLED_CELL.findall(rest + chunk):
                        width = max(width, *map(_column_number, {cell[0] for cell in found}))
                        check_columns(width, name)
                        check_bytes(_CELL_BYTES * width * int(found[-1][1]), name)
                    rest = chunk[-200:]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _first_table(book: CalamineWorkbook) -> str:
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name)
        if sheet.width > 1 and sheet.height > 1:
            return name
    return book.sheet_names[0]


def _find(sheet: str | int, sheets: tuple[str, ...], name: str) -> str:
    if isinstance(sheet, str) and (found := match_names([sheet], sheets)):
        return sheets[found[sheet]]
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(sheets):
        return sheets[int(sheet) - 1]
    raise InputError(
        f"{name} has no sheet {sheet!r}. Give one of {listing(sheets, 20)}, or its position "
        "counted from 1."
    )


def _as_written(rows: Sequence[Sequence[object]]) -> pd.DataFrame:
    def shown(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:.0f}" if cell.is_integer() else f"{cell:.15g}"
        return str(cell).upper() if isinstance(cell, bool) else str(cell)

    return pd.DataFrame([list(map(shown, row)) for row in rows], dtype="str")


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A fourth decimal shows that the point in 1.234 marks no thousands.
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text
