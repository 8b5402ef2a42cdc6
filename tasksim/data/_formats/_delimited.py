"""Split a text file into a grid. Arrow parses it; the csv module takes the odd rows.

Neither serves alone: Arrow skips rows of another length, such as titles, and the csv module is
several times slower.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from tasksim._base import InputError, Integers, Option
from tasksim.data._formats._decode import to_utf8
from tasksim.data._formats._dialect import Delimited, Spaced, as_separator, sniff
from tasksim.data._formats._raw import RawTable
from tasksim.data._limits import OBJECT_BYTES, check_columns, check_memory, memory_for, most_memory

_SEPARATOR_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_BYTES = (2**16, 2**19, 2**22)
_SAMPLE_LINES = 20
_BLOCK_BYTES = 2**20
#: Prose in a cell does not have this many separators, spread evenly over its lines.
_NO_ACCIDENT = 12
_LINE_END = re.compile(rb"[\r\n]")


def read_delimited(data: bytes, name: str, separator: str | None, encoding: str | None) -> RawTable:
    """Return the cells of a CSV, TSV or space-aligned file."""
    data, notes = to_utf8(data, name, encoding)
    separator = None if separator is None else as_separator(separator)
    if declared := _SEPARATOR_LINE.match(data):
        separator = separator or as_separator(declared[1].decode())
        data = data[declared.end() :]
    _check_opening(data, name)
    dialect, width = sniff(_sample(data), separator)
    check_columns(width, name)
    if not data.endswith((b"\n", b"\r")):
        data += b"\n"
    try:
        cells, lengths = _split(data, dialect, width, name)
        if isinstance(dialect, Delimited) and (line := _open_quote(data, dialect, cells)):
            cells, lengths, note = _split_otherwise(data, dialect, width, name, line)
            notes += note
    except MemoryError:
        raise
    except (csv.Error, pa.ArrowException) as error:
        raise InputError(
            f"{name} cannot be split into cells: a quotation mark is never closed, or a row is "
            "far too long. Mend the file, or set ",
            Option("separator"),
            ".",
        ) from error
    frame = pd.DataFrame({k: pd.array(c, "str") for k, c in enumerate(cells.columns)}, copy=False)
    separated = partial(_separated_rows, data, dialect, len(frame))
    return RawTable(frame, lengths, dialect.separator, notes, separated_rows=separated)


def _separated_rows(data: bytes, dialect: Delimited | Spaced, rows: int) -> list[int]:
    """Find the rows of several cells. Arrow gives an empty line as many cells as any other."""
    try:
        widths = [len(row) for row in dialect.rows(_lines(data))]
    except csv.Error:
        return []
    return [row for row, width in enumerate(widths) if width > 1 and len(widths) == rows]


def _check_opening(data: bytes, name: str) -> None:
    """Refuse text that is plainly no table."""
    if not re.search(rb"\S", data):
        raise InputError(f"{name} is empty. Export the table again.")
    if re.match(rb"\s*<(!doctype|html|\?xml)", data, re.IGNORECASE):
        raise InputError(f"{name} is a web page or XML, not a table. Download the raw CSV file.")
    if re.match(rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:', data):
        raise InputError(f"{name} is JSON, not a table. Save it as CSV, xlsx or Parquet.")


def _sample(data: bytes) -> str:
    start = re.search(rb"\S", data)
    offset = data.rfind(b"\n", 0, start.start()) + 1 if start else 0
    for size in _SAMPLE_BYTES:
        sample = data[offset : offset + size]
        if max(sample.count(b"\n"), sample.count(b"\r")) >= _SAMPLE_LINES:
            break
    if len(data) > offset + len(sample):
        sample = sample[: max(sample.rfind(b"\n"), sample.rfind(b"\r")) + 1] or sample
    return sample.decode(errors="ignore")


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _split(data: bytes, dialect: Delimited | Spaced, width: int, name: str) -> tuple[Any, Integers]:
    """Return an Arrow table of strings, and the number of cells in each row."""
    # Every cell costs memory even if it is empty, as in a file of nothing but line ends.
    if memory_for(len(data), len(data), width) > most_memory():
        check_memory(memory_for(len(data), _count_lines(data), width), name)
    if isinstance(dialect, Spaced) or _pads_quotes(data, dialect):
        data, dialect = _as_standard(data, dialect, name), Delimited(",")
    table, odd = _parse(data, dialect, width, name)
    lengths = np.full(len(table) + len(odd), width)
    if not odd:
        return table, lengths
    rows = [next(dialect.rows([text]), []) for text in odd.values()]
    lengths[list(odd)] = [len(row) for row in rows]
    return _splice(table, list(odd), rows, name), lengths


def _as_standard(data: bytes, dialect: Delimited | Spaced, name: str) -> bytes:
    """Return the same cells as ordinary CSV."""

    def lines() -> Iterator[str]:
        for line in _lines(data):
            if len(line) > _BLOCK_BYTES:
                check_memory(OBJECT_BYTES * len(line) / 2, name)
            yield line

    standard = io.BytesIO()
    with io.TextIOWrapper(standard, encoding="utf-8", newline="") as text:
        csv.writer(text).writerows(dialect.rows(lines()))
        text.flush()
        return standard.getvalue()


def _parse(data: bytes, dialect: Delimited, width: int, name: str) -> tuple[Any, dict[int, str]]:
    """Return the rows that have ``width`` cells, and the others by position."""
    odd, needed, most = {}, memory_for(len(data)), most_memory()

    def set_aside(row: Any) -> str:
        nonlocal needed
        odd[row.number - 1] = row.text
        needed += OBJECT_BYTES * (row.actual_columns + 2)
        return "skip" if needed <= most else "error"

    names, block = [str(k) for k in range(width)], max(_BLOCK_BYTES, 4096 * width)
    quoted = dialect.quote and dialect.quote.encode() in data
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            # Arrow's own threads would lose the positions of the odd rows.
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
            arrow_csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote if quoted else False,
                escape_char=dialect.escape or False,
                newlines_in_values=bool(quoted or dialect.escape),
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    finally:
        check_memory(needed, name)
    return table, odd


def _pads_quotes(data: bytes, dialect: Delimited) -> bool:
    """Return whether spaces precede opening quotes, which Arrow would take for text."""
    if not dialect.quote or b" " not in data:
        return False
    pattern = re.compile(f"{re.escape(dialect.separator)} +{dialect.quote}".encode())
    return bool(pattern.search(data, 0, data.rfind(dialect.quote.encode()) + 1))


def _count_lines(data: bytes) -> int:
    octets, lines = np.frombuffer(data, np.uint8), 0
    for start in range(0, len(octets), _BLOCK_BYTES):
        block = octets[start : start + _BLOCK_BYTES + 1]
        lines += int(np.count_nonzero(block[:_BLOCK_BYTES] == ord("\n")))
        if data.find(b"\r", start, start + _BLOCK_BYTES) >= 0:
            lines += int(np.count_nonzero((block[:-1] == ord("\r")) & (block[1:] != ord("\n"))))
    return lines + data.endswith(b"\r")


def _may_span_lines(data: bytes, dialect: Delimited) -> bool:
    """Return False if there are no escapes, and no quotes but paired ones in the first line."""
    if dialect.escape or not dialect.quote:
        return bool(dialect.escape)
    quote = dialect.quote.encode()
    end = data.rfind(quote) + 1
    return bool(_LINE_END.search(data, 0, end) or data.count(quote, 0, end) % 2)


def _splice(table: Any, positions: list[int], rows: list[list[str]], name: str) -> Any:
    """Put rows of other lengths back where they stood."""
    size, width = len(table) + len(rows), max(table.num_columns, *map(len, rows))
    check_columns(width, name)
    check_memory(memory_for(table.nbytes, size, width), name)
    is_odd = np.zeros(size, bool)
    is_odd[positions] = True
    order = np.argsort(np.argsort(is_odd, kind="stable"))
    columns = {}
    for k in range(width):
        extra = pa.array([row[k] if k < len(row) else "" for row in rows], pa.large_string())
        empty = pa.scalar("", pa.large_string())
        usual = table[k].chunks if k < table.num_columns else [pa.repeat(empty, len(table))]
        columns[str(k)] = pa.chunked_array([*usual, extra]).take(order)
    return pa.table(columns)


def _open_quote(data: bytes, dialect: Delimited, cells: Any) -> int | None:
    """Return the line on which a stray quotation mark starts to swallow rows, if one does."""
    if not _may_span_lines(data, dialect):
        return None
    if len(cells) >= _count_lines(data):
        return None
    lines = _lines(data).readlines()
    reader: Any = dialect.rows(lines)
    start = 0
    try:
        for row in reader:
            if reader.line_num > start + 1:
                spanned = lines[start : reader.line_num]
                next(dialect.rows(spanned, strict=True))
                if _are_whole_rows(spanned, len(row), dialect):
                    return start + 1
            start = reader.line_num
    except csv.Error:
        return start + 1
    return None


def _are_whole_rows(lines: list[str], width: int, dialect: Delimited) -> bool:
    """Return whether lines that a pair of quotes joins into one row are rows of their own."""
    rows = [line.rstrip("\r\n").split(dialect.separator) for line in lines]
    if width < 2 or any(len(row) != width for row in rows):
        return False
    # Tab-separated files often leave quotes unescaped, and a lone one is a ditto mark.
    dittos = all(dialect.quote in [c.strip() for c in row] for row in (rows[0], rows[-1]))
    return dialect.separator == "\t" or dittos or len(rows) * (width - 1) >= _NO_ACCIDENT


def _split_otherwise(
    data: bytes, dialect: Delimited, width: int, name: str, line: int
) -> tuple[Any, Integers, list[str]]:
    """Try backslash escapes, then quotes as ordinary characters."""
    if b'\\"' in data and not dialect.escape:
        escaped = replace(dialect, escape="\\")
        cells, lengths = _split(data, escaped, width, name)
        if not _open_quote(data, escaped, cells):
            return cells, lengths, []
    cells, lengths = _split(data, replace(dialect, quote=None), width, name)
    if np.any((lengths != width) & (lengths > 1)):
        raise InputError(
            f"{name}, line {line:,}: a quotation mark opens a cell and never closes it. Remove "
            "the mark or close the cell."
        )
    bare = [pc.replace_substring_regex(column, '^"([^"]*)"$', r"\1") for column in cells.columns]
    note = f"quotation marks do not pair up (line {line:,}), so they were read as ordinary text."
    return pa.table(bare, cells.column_names), lengths, [note]
