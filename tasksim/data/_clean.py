"""Read a large, clean CSV without first making a string of every number.

The careful reader decides everything, on the file's two ends. Arrow then reads the whole with
the types that were found, and at any surprise the careful reader gets the whole file. Without
this path, large files take well over the time that ``benchmarks/reading.py`` allows.
"""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tasksim._base import InputError
from tasksim._columns import as_series, is_whole
from tasksim.data._formats._threads import map_threads
from tasksim.data._header import is_value
from tasksim.data._limits import memory_for, most_memory
from tasksim.data._table import Column, Table

_LARGE_BYTES = 2**24
_LONGEST_LINE = 2**15
#: The ends hold at least what the careful reader looks at to find dialect, header and foot.
_END_BYTES = 2**16
_END_LINES = 250
_PROBES = 200
_PADDED = re.compile(r'\s*"?0\d{2,}"?\s*')
_INTERRUPTION = r"^\s*(?:#|sub|total)"
_QUOTE_OR_BREAK = r'["\r\n]'
_TEXT = pa.large_string()


class _NotClean(Exception):
    """The file needs the careful reader."""


def read_clean(
    file: object,
    read_carefully: Callable[[bytes], tuple[Table, str | None]],
    convert: Callable[[pd.Series[Any], str], Column],
) -> Table | None:
    """Return the table that the careful reader would, or None if that is not certain.

    ``read_carefully`` gives a table and its separator; ``convert`` reads a column of text.
    """
    try:
        if isinstance(file, str | os.PathLike) and (path := Path(file).expanduser()).is_file():
            return _read(lambda: pa.memory_map(str(path)), read_carefully, convert)
        if isinstance(file, bytes):
            return _read(lambda: pa.BufferReader(file), read_carefully, convert)
    except (_NotClean, InputError, OSError, ValueError, RuntimeError, pa.ArrowException):
        pass
    return None


def _require(condition: object) -> None:
    if not condition:
        raise _NotClean


def _read(
    opener: Callable[[], Any],
    read_carefully: Callable[[bytes], tuple[Table, str | None]],
    convert: Callable[[pd.Series[Any], str], Column],
) -> Table:
    with opener() as source:
        size = source.size()
        _require(_LARGE_BYTES <= size <= most_memory())
        stream = io.BufferedReader(source)
        ends, probes = _ends(stream, size), _probes(stream, size)
    sample, separator = read_carefully(ends)
    if separator is None or separator == " ":
        raise _NotClean
    rows, columns = sample.frame.shape
    _require(memory_for(0, rows * size / len(ends), columns) <= most_memory())
    types = {name: _type_of(column) for name, column in sample._columns.items()}
    # A header repeated among the rows must fail to parse.
    _require(not all(is_value(name) for name, kind in types.items() if kind != _TEXT))

    # Arrow would drop the zeros of codes that only the middle of the file has.
    for line in probes:
        cells = zip(line.split(separator), types.values(), strict=False)
        _require(not any(_PADDED.fullmatch(cell) for cell, kind in cells if kind != _TEXT))

    def finish(pair: tuple[Column, Any]) -> Column:
        column, values = pair
        if values.type == _TEXT:
            return convert(pd.Series(pd.array(values, "str")), separator)
        numbers = values.to_numpy()
        _require(numbers.dtype != float or np.isfinite(numbers).all())
        return replace(column, reading=replace(column.reading, values=as_series(numbers)))

    def parse(source: Any) -> Table:
        quoted = b'"' in ends
        cells = csv.read_csv(
            source,
            csv.ReadOptions(column_names=list(types), skip_rows=int(sample.has_header)),
            csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(column_types=types, null_values=[]),
        )
        _require(memory_for(0, len(cells), columns) <= most_memory())
        _require_plain_text(cells)
        pairs = list(zip(sample._columns.values(), cells.columns, strict=True))
        return replace(sample, _columns=dict(zip(types, map_threads(finish, pairs), strict=True)))

    # Equal only if the careful reader left out no row or column, and split them as Arrow does.
    _require(parse(pa.BufferReader(ends)).frame.equals(sample.frame))
    with opener() as source:
        return parse(source)


def _require_plain_text(cells: Any) -> None:
    """Give up on comments, subtotals, stray quotation marks and cells of several lines."""
    for position, column in enumerate(cells.columns):
        if column.type == _TEXT:
            pattern = _QUOTE_OR_BREAK if position else f"{_QUOTE_OR_BREAK}|{_INTERRUPTION}"
            odd = pc.match_substring_regex(column.unique(), pattern, ignore_case=True)
            _require(not pc.any(odd).as_py())


def _next_line(stream: IO[bytes], position: int) -> int:
    stream.seek(position)
    line = stream.readline(_LONGEST_LINE)
    _require(len(line) < _LONGEST_LINE)
    return position + len(line)


def _ends(stream: IO[bytes], size: int) -> bytes:
    """Return the first and the last lines of a UTF-8 file."""
    stop = 0
    for _ in range(_END_LINES):
        stop = _next_line(stream, stop)
    _next_line(stream, size - stop)
    tail = stream.read()
    stop = _next_line(stream, max(stop, _END_BYTES))
    stream.seek(0)
    ends = stream.read(stop) + tail
    _require("\0" not in ends.decode())
    return ends


def _probes(stream: IO[bytes], size: int) -> list[str]:
    """Return lines from all through the file."""
    lines = []
    for position in range(0, size, size // _PROBES + 1):
        _next_line(stream, position)
        lines.append(stream.readline(_LONGEST_LINE).decode(errors="replace"))
    return lines


def _type_of(column: Column) -> Any:
    """Return a number type for a column that needed no interpreting, else that of text."""
    reading = column.reading
    if column.raw is None and not reading.remarks and not reading.values.hasnans:
        if reading.values.dtype == np.int64 and reading.shown is None:
            return pa.int64()
        if reading.values.dtype == float and reading.shown == ".":
            return _TEXT if is_whole(reading.values.to_numpy()) else pa.float64()
    return _TEXT
