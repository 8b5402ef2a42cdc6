"""Sheets of an xls workbook.

xlrd reads them, since it holds a repeated string once and so cannot be made to fill the memory.
"""

from __future__ import annotations

import io
from datetime import timedelta
from functools import partial
from typing import Any

import xlrd

from tasksim.data._formats._sheet import Sheet, SheetFacts, kept_format


def xls_sheets(data: bytes, name: str) -> list[Sheet]:
    """Return the sheets of a workbook of Excel 97 to 2003."""
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    return [Sheet(s.name, bool(s.visibility), partial(_load, book, s, name)) for s in book.sheets()]


def _load(book: Any, sheet: Any, name: str) -> tuple[list[list[Any]], SheetFacts]:
    facts, values = SheetFacts(), {}
    formats = [book.format_map.get(style.format_key) for style in book.xf_list]
    codes = [getattr(each, "format_str", None) or "" for each in formats]
    kept = list(map(kept_format, codes))
    for row, cells in enumerate(sheet.get_rows()):
        for column, cell in enumerate(cells):
            if cell.value == "":
                continue
            values[row, column] = _value(cell, codes[cell.xf_index], book.datemode)
            facts.add(row, column, len(cell.value) if cell.ctype == xlrd.XL_CELL_TEXT else 0)
            if code := kept[cell.xf_index]:
                facts.formats[code].append((row, column))
    facts.check(name, sheet.name)
    facts.merged = [((top, left), bottom - 1) for top, bottom, left, _ in sheet.merged_cells]
    columns = range(facts.width)
    return [[values.get((row, k), "") for k in columns] for row in range(facts.height)], facts


def _value(cell: Any, code: str, date_mode: int) -> Any:
    if cell.ctype == xlrd.XL_CELL_DATE:
        if cell.value < 1 or any(mark in code.lower() for mark in ("[h", "[m]", "[mm]", "[s")):
            return timedelta(seconds=round(86_400 * cell.value, 3))
        return xlrd.xldate_as_datetime(cell.value, date_mode)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "")
    return cell.value
