"""Open the sheets of xlsx, ods and xls workbooks, and refuse those that are too large.

Calamine reads xlsx and ods. It ends the whole process if a sheet does not fit in memory, and tells
nothing of formats or formulas, so each sheet's XML is first scanned as a stream. xlrd reads xls,
since it holds a repeated string once and so cannot be made to fill the memory.
"""

from __future__ import annotations

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache, partial
from typing import Any, TypeAlias
from xml.parsers import expat

import xlrd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from tasksim._base import InputError, quote
from tasksim.data._limits import (
    MOST_COLUMNS,
    OBJECT_BYTES,
    check_columns,
    check_memory,
    is_upload,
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
#: The first day of the year 10000, counted from 1900 and from 1904. It is a number, not a date.
_END_OF_DATES = (2_958_466, 2_957_004)
_LITERALS = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')

_Attributes: TypeAlias = dict[str, str]
_ZIP = b"PK\x03\x04"
_XLS = b"\xd0\xcf\x11\xe0"
_CHUNK_BYTES = 2**18
#: The percent formats that ECMA-376 predefines, by their numbers.
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
#: An element costs time even if it holds nothing, so each counts as this much memory.
_ELEMENT_BYTES = 40


@dataclass
class SheetFacts:
    """A sheet's extent, and what its values do not tell.

    ``merged`` has each merged range's first cell and last row. ``formats`` has the cells shown
    in each way that :func:`_kept_format` returns. ``unsaved`` has the formulas with no stored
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


def open_sheets(data: bytes, name: str) -> list[Sheet]:
    """Return the sheets of a workbook, whose cells are not read yet."""
    return _xls_sheets(data, name) if data.startswith(_XLS) else _zipped_sheets(data, name)


def is_workbook(data: bytes) -> bool:
    """Return whether a file's unpacked content is a workbook."""
    return data.startswith((_ZIP, _XLS))


def _kept_format(code: str) -> str:
    """Return "%" or a run of zeros, if a number format changes what a cell says in that way."""
    if "%" in _LITERALS.sub("", code):
        return "%"
    return code if re.fullmatch("0{3,20}", code) else ""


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


def _xls_sheets(data: bytes, name: str) -> list[Sheet]:
    """Return the sheets of a workbook of Excel 97 to 2003."""
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    return [
        Sheet(s.name, bool(s.visibility), partial(_load_xls, book, s, name)) for s in book.sheets()
    ]


def _load_xls(book: Any, sheet: Any, name: str) -> tuple[list[list[Any]], SheetFacts]:
    facts, values = SheetFacts(), {}
    formats = [book.format_map.get(style.format_key) for style in book.xf_list]
    codes = [getattr(each, "format_str", None) or "" for each in formats]
    kept = list(map(_kept_format, codes))
    for row, cells in enumerate(sheet.get_rows()):
        for column, cell in enumerate(cells):
            if cell.value == "":
                continue
            values[row, column] = _xls_value(cell, codes[cell.xf_index], book.datemode)
            facts.add(row, column, len(cell.value) if cell.ctype == xlrd.XL_CELL_TEXT else 0)
            if kept[cell.xf_index]:
                facts.formats[kept[cell.xf_index]].append((row, column))
    facts.check(name, sheet.name)
    facts.merged = [((top, left), bottom - 1) for top, bottom, left, _ in sheet.merged_cells]
    columns = range(facts.width)
    return [[values.get((row, k), "") for k in columns] for row in range(facts.height)], facts


def _xls_value(cell: Any, code: str, date_mode: int) -> Any:
    if cell.ctype == xlrd.XL_CELL_DATE and abs(cell.value) < _END_OF_DATES[date_mode]:
        if cell.value < 1 or any(mark in code.lower() for mark in ("[h", "[m]", "[mm]", "[s")):
            return timedelta(seconds=round(86_400 * cell.value, 3))
        return xlrd.xldate_as_datetime(cell.value, date_mode)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "")
    return cell.value


def _zipped_sheets(data: bytes, name: str) -> list[Sheet]:
    """Return the sheets of an xlsx, xlsb or ods workbook."""
    archive = _Archive(data, name)
    measure: Callable[[str], SheetFacts]
    if archive.has("content.xml"):
        measure = _OdsScan(archive).sheets.__getitem__
    elif archive.has("xl/workbook.bin"):
        if is_upload():
            raise InputError(f"{name} is a binary (xlsb) workbook. Save it as xlsx or CSV.")
        measure = lambda _: SheetFacts()  # noqa: E731
    else:
        measure = _Xlsx(archive).measure
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def load(sheet: str) -> tuple[list[list[Any]], SheetFacts]:
        facts = measure(sheet)
        return book.get_sheet_by_name(sheet).to_python(skip_empty_area=False), facts

    return [
        Sheet(each.name, each.visible != SheetVisibleEnum.Visible, partial(load, each.name))
        for each in book.sheets_metadata
    ]


class _Archive:
    """The XML parts of a workbook, whose names have no fixed case or slashes."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._parts = {part.lower().replace("\\", "/"): part for part in self._zip.namelist()}

    def has(self, part: str) -> bool:
        return part.lower() in self._parts

    def scan(
        self,
        part: str,
        start: Callable[[str, _Attributes], object],
        end: Callable[[str], object] | None = None,
        text: Callable[[str], object] | None = None,
    ) -> None:
        """Call the handlers on a part's elements, if the workbook has that part."""
        if not self.has(part):
            return
        parser, elements = expat.ParserCreate(), 0
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = text
        with self._zip.open(self._parts[part.lower()]) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                elements += chunk.count(b"<") - chunk.count(b"</")
                check_memory(_ELEMENT_BYTES * elements, self.name)
                parser.Parse(chunk)

    def elements(self, part: str, *wanted: str) -> list[tuple[str, _Attributes]]:
        """Return the wanted elements of a part in order, with names that have no prefixes."""
        found: list[tuple[str, _Attributes]] = []

        def start(tag: str, attributes: _Attributes) -> None:
            if _local(tag) in wanted:
                found.append((_local(tag), {_local(k): v for k, v in attributes.items()}))
                check_memory(4 * OBJECT_BYTES * len(found), self.name)

        self.scan(part, start)
        return found


def _local(tag: str) -> str:
    return tag[tag.find(":") + 1 :]


class _Xlsx:
    """What the sheets of an xlsx workbook share: strings, formats and the list of parts."""

    def __init__(self, archive: _Archive) -> None:
        self.archive = archive
        self.lengths = self._string_lengths()
        self.formats = self._formats()
        links = archive.elements("xl/_rels/workbook.xml.rels", "Relationship")
        targets = {link["Id"]: link["Target"] for _, link in links}
        self._parts = {
            sheet["name"]: targets.get(sheet.get("id", ""), "")
            for _, sheet in archive.elements("xl/workbook.xml", "sheet")
        }

    def measure(self, sheet: str) -> SheetFacts:
        target = self._parts[sheet]
        part = posixpath.join("/" if target.startswith("xl/") else "/xl", target)[1:]
        scan = _XlsxScan(self)
        self.archive.scan(part, scan.start, scan.end, scan.text)
        scan.facts.check(self.archive.name, sheet)
        return scan.facts

    def _string_lengths(self) -> list[int]:
        lengths = [0]

        def start(tag: str, attributes: _Attributes) -> None:
            if _local(tag) == "si":
                lengths.append(0)
            elif "uniqueCount" in attributes:
                check_memory(OBJECT_BYTES * int(attributes["uniqueCount"]), self.archive.name)

        def text(characters: str) -> None:
            lengths[-1] += len(characters.encode())

        self.archive.scan("xl/sharedStrings.xml", start, text=text)
        return lengths[1:]

    def _formats(self) -> dict[str, str]:
        """Return the formats that matter, by the number of each style that has one."""
        found = self.archive.elements("xl/styles.xml", "numFmt", "cellXfs", "xf")
        codes, styles, inside = dict(_BUILT_IN_FORMATS), [], False
        for tag, attributes in found:
            inside |= tag == "cellXfs"
            if tag == "numFmt" and not inside:
                codes[attributes["numFmtId"]] = attributes.get("formatCode", "")
            elif tag == "xf" and inside:
                styles.append(_kept_format(codes.get(attributes.get("numFmtId", ""), "")))
        return {str(number): kept for number, kept in enumerate(styles) if kept}


class _XlsxScan:
    """Handlers that gather the facts of one xlsx sheet."""

    def __init__(self, book: _Xlsx) -> None:
        self.facts, self._book = SheetFacts(), book
        self._row = self._column = -1
        self._cell: _Attributes = {}
        self._formula = self._reading = self._stored = False
        self._value, self._size = "", 0

    def start(self, tag: str, attributes: _Attributes) -> None:
        tag = _local(tag)
        self._reading = tag in ("v", "t")
        self._stored |= self._reading
        if tag == "c":
            self._column += 1
            if "r" in attributes:
                self._row, self._column = _place(attributes["r"])
            self._cell, self._value, self._size = attributes, "", 0
            self._formula = self._stored = False
        elif tag == "f":
            self._formula = True
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
        elif tag == "mergeCell":
            corners = [_place(corner) for corner in attributes["ref"].split(":")]
            self.facts.merged.append((corners[0], corners[-1][0]))

    def text(self, characters: str) -> None:
        if self._reading:
            self._value = characters if not self._size else (self._value + characters)[:20]
            self._size += len(characters)

    def end(self, tag: str) -> None:
        self._reading = False
        if tag != "c" and not tag.endswith(":c"):
            return
        facts, kind, place = self.facts, self._cell.get("t"), (self._row, self._column)
        if self._formula:
            facts.formulas += 1
            if not self._size and kind != "str":
                facts.unsaved.append(place)
            elif self._value == "0":
                facts.zeros.append(place)
        if self._size or (self._stored and kind not in (None, "n")):
            size = self._book.lengths[int(self._value or 0)] if kind == "s" else self._size
            facts.add(*place, size)
            kept = self._book.formats.get(self._cell.get("s", ""))
            if kept:
                facts.formats[kept].append(place)


def _place(reference: str) -> Place:
    letters = reference.rstrip("0123456789")
    return int(reference[len(letters) :]) - 1, _column(letters)


@cache
def _column(letters: str) -> int:
    if len(letters) > 3 or not letters.isascii():
        raise ValueError("a cell lies beyond the last column")
    return sum((ord(c) - 64) * 26**k for k, c in enumerate(reversed(letters.upper()))) - 1


class _OdsScan:
    """The facts of every sheet of an ods workbook, since Calamine reads them all on opening."""

    def __init__(self, archive: _Archive) -> None:
        self.sheets: dict[str, SheetFacts] = {}
        self._name, self._memory = archive.name, 0.0
        self._facts, self._sheet = SheetFacts(), ""
        self._row = self._column = self._size = 0
        self._rows = 1
        self._cell: _Attributes = {}
        archive.scan("content.xml", self._start, self._end, self._text)

    def _start(self, tag: str, attributes: _Attributes) -> None:
        if tag == "table:table":
            self._sheet, self._facts, self._row = attributes.get("table:name", ""), SheetFacts(), 0
        elif tag == "table:table-row":
            self._rows, self._column = _repeats(attributes, "table:number-rows-repeated"), 0
        elif tag.endswith("table-cell"):
            self._cell, self._size = attributes, len(attributes.get("office:string-value", ""))
        elif tag == "text:s":
            self._size += _repeats(attributes, "text:c")

    def _text(self, characters: str) -> None:
        self._size += len(characters)

    def _end(self, tag: str) -> None:
        if tag.endswith("table-cell"):
            self._end_cell()
        elif tag == "table:table-row":
            self._row += self._rows
        elif tag == "table:table":
            self._facts.check(self._name, self._sheet)
            self.sheets[self._sheet] = self._facts
            self._memory += self._facts.memory
            check_memory(self._memory, self._name)

    def _end_cell(self) -> None:
        facts, cell, (row, column) = self._facts, self._cell, (self._row, self._column)
        columns = _repeats(cell, "table:number-columns-repeated")
        self._column += columns
        spanned = _repeats(cell, "table:number-rows-spanned")
        if spanned > 1:
            facts.merged.append(((row, column), row + spanned - 1))
        facts.formulas += "table:formula" in cell
        if not any(key.startswith("office:") and "value" in key for key in cell):
            if "table:formula" in cell and not self._size:
                facts.unsaved.append((row, column))
            return
        facts.add(row + self._rows - 1, self._column - 1, self._size, self._rows * columns)
        if cell.get("office:value-type") == "percentage":
            check_memory(OBJECT_BYTES * facts.filled, self._name)
            rows = range(row, row + self._rows)
            facts.formats["%"] += [(r, c) for r in rows for c in range(column, self._column)]


def _repeats(attributes: _Attributes, key: str) -> int:
    return max(int(attributes.get(key, 1)), 1)
