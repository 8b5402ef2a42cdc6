"""Read a large, clean CSV without first making a string of every number.

The careful reader decides everything, on the file's two ends. The rest is then parsed with
the types that it found, and at any surprise the careful reader gets the whole file.
"""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tasksim._encoding.cells import as_series, is_whole
from tasksim._utils.errors import InputError
from tasksim.data import _limits
from tasksim.data._formats._threads import map_threads
from tasksim.data._header import is_value
from tasksim.data._table import Column, Table

_LARGE_BYTES = 2**24
_PART_BYTES = 2**23
_LONGEST_LINE = 2**15
#: The ends hold at least what the careful reader looks at to find dialect, header and foot.
_END_BYTES = 2**16
_END_LINES = 250
_INTERRUPTION = r"^\s*(?:#|sub|total)"


class _NotClean(Exception):
    pass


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
            return _read(lambda: path.open("rb"), read_carefully, convert)
        if isinstance(file, bytes):
            return _read(lambda: io.BytesIO(file), read_carefully, convert)
    except (_NotClean, InputError, OSError, ValueError, RuntimeError, pa.ArrowException):
        pass
    return None


def _require(condition: object) -> None:
    if not condition:
        raise _NotClean


def _read(
    opener: Callable[[], IO[bytes]],
    read_carefully: Callable[[bytes], tuple[Table, str | None]],
    convert: Callable[[pd.Series[Any], str], Column],
) -> Table:
    with opener() as stream:
        size = stream.seek(0, os.SEEK_END)
        _require(_LARGE_BYTES <= size <= _limits.MOST_BYTES)
        ends = _ends(stream, size)
        cuts = {_next_line(stream, at) for at in range(_PART_BYTES, size, _PART_BYTES)}
    sample, separator = read_carefully(ends)
    if separator is None or separator == " ":
        raise _NotClean
    start = ends.index(b"\n") + 1 if sample.has_header else 0
    parser = _Parser(separator, [_type_of(column) for column in sample._columns.values()])
    titles = [name for name, kind in zip(sample._names, parser.types, strict=True) if _typed(kind)]
    # A header repeated among the rows must then fail to parse.
    _require(not all(map(is_value, titles)))

    def assemble(cells: Any) -> Table:
        def finish(pair: tuple[Column, Any]) -> Column:
            column, values = pair
            if not _typed(values.type):
                return convert(pd.Series(pd.array(values, "str")), separator)
            numbers = values.to_numpy()
            _require(numbers.dtype != float or np.isfinite(numbers).all())
            reading = replace(column.reading, values=as_series(numbers))
            return replace(column, reading=reading)

        pairs = list(zip(sample._columns.values(), cells.columns, strict=True))
        columns = dict(zip(sample._names, map_threads(finish, pairs), strict=True))
        return replace(sample, _columns=columns)

    # Equal only if the careful reader left out no row or column, and split them as Arrow does.
    _require(assemble(parser.parse(ends[start:])).frame.equals(sample.frame))
    rows: list[int] = []

    def parse_part(span: tuple[int, int]) -> Any:
        _require(8 * len(parser.types) * sum(rows) <= _limits.MOST_BYTES)
        with opener() as stream:
            stream.seek(span[0])
            cells = parser.parse(stream.read(span[1] - span[0]))
        rows.append(len(cells))
        return cells

    spans = list(pairwise(sorted({start, *cuts, size})))
    return assemble(pa.concat_tables(map_threads(parse_part, spans)))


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


def _type_of(column: Column) -> Any:
    """Return a number type for a column that needed no interpreting, else that of text."""
    reading = column.reading
    if column.raw is None and not reading.remarks and not reading.values.hasnans:
        if reading.values.dtype == np.int64 and reading.shown is None:
            return pa.int64()
        if reading.values.dtype == float and reading.shown == ".":
            return pa.large_string() if is_whole(reading.values.to_numpy()) else pa.float64()
    return pa.large_string()


def _typed(kind: Any) -> bool:
    return bool(kind != pa.large_string())


@dataclass(frozen=True)
class _Parser:
    """Splits whole lines into columns of the given types."""

    separator: str
    types: list[Any]

    def parse(self, lines: bytes) -> Any:
        names, quoted = [str(k) for k in range(len(self.types))], b'"' in lines
        cells = csv.read_csv(
            pa.BufferReader(lines),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=2**19),
            csv.ParseOptions(
                delimiter=self.separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=dict(zip(names, self.types, strict=True)), null_values=[]
            ),
        )
        for position, text in enumerate(cells.columns):
            patterns = [_INTERRUPTION] * (position == 0) + ['["\r\n]'] * quoted
            if patterns and not _typed(text.type):
                odd = pc.match_substring_regex(text.unique(), "|".join(patterns), ignore_case=True)
                _require(not pc.any(odd).as_py())
        return cells
