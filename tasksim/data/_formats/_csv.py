"""Split a text file into a grid: find how it separates and quotes its cells, then parse it.

Arrow parses the file, and the csv module takes the rows of another length, such as titles. Neither
serves alone: Arrow skips those rows, and the csv module is several times slower.

No library's sniffer serves. None finds columns aligned with spaces; the csv module's and DuckDB's
miss backslash escapes, and CleverCSV's can split quoted sentences at their spaces.
"""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from tasksim._base import InputError, Integers, Note, Option
from tasksim.data._files import to_utf8
from tasksim.data._formats._grid import RawTable
from tasksim.data._limits import OBJECT_BYTES, check_columns, check_memory, memory_for, most_memory

# The module's own limit, 131,072 characters, would make a long cell look like an open quote.
csv.field_size_limit(2**31 - 1)

_SEPARATOR_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
#: The sample for finding the dialect grows through these sizes until it has enough lines.
_SAMPLE_BYTES = (2**16, 2**19, 2**22)
_SAMPLE_LINES = 20
#: Arrow's default size of a block, which must hold the longest row.
_BLOCK_BYTES = 2**20
#: Prose in a cell does not have this many separators, spread evenly over its lines.
_NO_ACCIDENT = 12

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "colon": ":"}

#: Dialects are scored on this many rows and columns.
_SAMPLE_ROWS = 200
_SCORED_COLUMNS = 50
#: A separator must split more than this share of the later rows.
_SPLIT_SHARE = 0.3
#: What spaces must win by, unless they split every line alike.
_SPACE_HANDICAP = 0.2
#: The shares of rows that must be equally long when split at wide gaps, or at any space.
_WIDE_GAP_SHARE = 0.6
_ANY_SPACE_SHARE = 0.7
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)*")
_UNSPLIT = re.compile(r"""[,;\t|]|\S  +\S|\d [-+]?\d|^["']|["']$|\\"|\\$""")
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_WIDE_GAP = re.compile(r"\s{2,}|\t")


def read_delimited(data: bytes, name: str, separator: str | None, encoding: str | None) -> RawTable:
    """Return the cells of a CSV, TSV or space-aligned file."""
    data, notes = to_utf8(data, name, encoding)
    separator = None if separator is None else _as_separator(separator)
    declared = _SEPARATOR_LINE.match(data)
    if declared:
        separator = separator or _as_separator(declared[1].decode())
        data = data[declared.end() :]
    _check_opening(data, name)
    dialect, width = _sniff(_sample(data), separator)
    check_columns(width, name)
    if not data.endswith((b"\n", b"\r")):
        data += b"\n"
    # Every cell costs memory even if it is empty, as in a file of nothing but line ends.
    lines = _count_lines(data)
    check_memory(memory_for(len(data), lines, width), name)
    try:
        cells, lengths = _split(data, dialect, width, name)
        if isinstance(dialect, Delimited) and len(cells) < lines:  # some cells span lines
            line = _open_quote(data, dialect)
            if line:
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


def _separated_rows(data: bytes, dialect: Dialect, rows: int) -> list[int]:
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


def _split(data: bytes, dialect: Dialect, width: int, name: str) -> tuple[Any, Integers]:
    """Return an Arrow table of strings, and the number of cells in each row."""
    if isinstance(dialect, Spaced) or _pads_quotes(data, dialect):
        data, dialect = _as_standard(data, dialect, name), Delimited(",")
    table, odd = _parse(data, dialect, width, name)
    lengths = np.full(len(table) + len(odd), width)
    if not odd:
        return table, lengths
    rows = [next(dialect.rows([text]), []) for text in odd.values()]
    lengths[list(odd)] = [len(row) for row in rows]
    return _splice(table, list(odd), rows, name), lengths


def _as_standard(data: bytes, dialect: Dialect, name: str) -> bytes:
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

    def parse(handler: Callable[[Any], str] | None) -> Any:
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=not handler, block_size=block),
            arrow_csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote if quoted else False,
                escape_char=dialect.escape or False,
                newlines_in_values=bool(quoted or dialect.escape),
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )

    # Arrow's threads would lose the positions of odd rows, so they serve only if there are none.
    with suppress(pa.ArrowInvalid):
        return parse(None), {}
    try:
        return parse(set_aside), odd
    finally:
        check_memory(needed, name)


def _pads_quotes(data: bytes, dialect: Delimited) -> bool:
    """Return whether spaces precede opening quotes, which Arrow would take for text."""
    if not dialect.quote or b" " not in data:
        return False
    pattern = re.compile(f"{re.escape(dialect.separator)} +{dialect.quote}".encode())
    return bool(pattern.search(data, 0, data.rfind(dialect.quote.encode()) + 1))


def _count_lines(data: bytes) -> int:
    lone_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    # NumPy counts twice as fast as bytes.count, in blocks that stay in the cache.
    blocks = np.array_split(np.frombuffer(data, np.uint8), 1 + len(data) // _BLOCK_BYTES)
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks) + lone_returns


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


def _open_quote(data: bytes, dialect: Delimited) -> int | None:
    """Return the line on which a stray quotation mark starts to swallow rows, if one does."""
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
        if not _open_quote(data, escaped):
            return *_split(data, escaped, width, name), []
    cells, lengths = _split(data, replace(dialect, quote=None), width, name)
    if np.any((lengths != width) & (lengths > 1)):
        raise InputError(
            f"{name}, line {line:,}: a quotation mark opens a cell and never closes it. Remove "
            "the mark or close the cell."
        )
    bare = [pc.replace_substring_regex(column, '^"([^"]*)"$', r"\1") for column in cells.columns]
    note = f"quotation marks do not pair up (line {line:,}), so they were read as ordinary text."
    return pa.table(bare, cells.column_names), lengths, [Note(note, kind="stray quotes")]


@dataclass(frozen=True)
class Delimited:
    """Cells parted by one character."""

    separator: str
    quote: str | None = '"'
    escape: str | None = None

    def rows(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


@dataclass(frozen=True)
class Spaced:
    """Cells parted by any spaces, by two or more if ``wide``, or at the positions ``cuts``."""

    wide: bool = False
    cuts: tuple[int, ...] = ()
    separator = " "

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return (self._split(line.rstrip()) for line in lines)

    def _split(self, line: str) -> list[str]:
        if self.cuts and not any(line[cut : cut + 1].strip() for cut in self.cuts):
            return [line[a:b].strip() for a, b in pairwise([0, *self.cuts, None])]
        if self.wide:
            return _WIDE_GAP.split(line.strip())
        cells = line.split()
        if '"' in line:
            cells = [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(line)]
        return [" ".join(cells[:2]), *cells[2:]] if cells[:1] == ["#"] else cells


Dialect: TypeAlias = Delimited | Spaced


def _as_separator(separator: object) -> str:
    """Resolve a character, or a name such as "tab"."""
    if isinstance(separator, str):
        character = SEPARATORS.get(separator.lower(), separator.replace("\\t", "\t"))
        if len(character) == 1 and character.isascii() and character not in "\"'\\\r\n\0":
            return character
    raise InputError(
        f"separator must be one character or one of {', '.join(SEPARATORS)}; got {separator!r}."
    )


def _sniff(sample: str, separator: str | None) -> tuple[Dialect, int]:
    """Return the dialect that splits ``sample`` most cleanly, and its usual number of cells."""
    lines = [line for line in io.StringIO(sample, newline="") if line.strip()]
    lines = [line for line in lines if not line.startswith("# ")] or lines
    candidates: list[Dialect] = []
    for character in [separator] if separator else ["\t", ";", ",", "|", " "]:
        if character == " ":
            candidates += _spaced(lines[:_SAMPLE_ROWS], forced=bool(separator))
        elif separator or character in sample:
            candidates += _delimited(character, sample)
    scored = [(*_score(dialect, lines), dialect) for dialect in candidates]
    if scored:
        score, width, dialect = max(scored, key=lambda entry: entry[0])
        if isinstance(dialect, Delimited) and dialect.quote is None:
            # It showed the separator. Whether quotes can be ignored depends on the whole file.
            dialect = Delimited(dialect.separator)
        if score > 0 or separator:
            return dialect, width
    return Delimited("\x1f"), 1


def _delimited(separator: str, sample: str) -> list[Delimited]:
    found = [Delimited(separator)]
    if re.search(rf"(?m)(^|{re.escape(separator)}) ?'", sample):
        found.append(Delimited(separator, "'"))
    if "\\" in sample:
        found += [replace(dialect, escape="\\") for dialect in found]
    if sample.count('"') % 2:
        found.append(Delimited(separator, None))
    return found


def _sample_rows(dialect: Dialect, lines: Sequence[str]) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(dialect.rows(lines), _SAMPLE_ROWS))
    return rows


def _usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, float]:
    """Return the commonest number of cells above one, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    return width, widths[width] / max(len(rows), 1)


def _score(dialect: Dialect, lines: Sequence[str]) -> tuple[float, int]:
    """Return the share of rows of the usual width plus that of clean cells, and that width."""
    rows = _sample_rows(dialect, lines)
    width, share = _usual_width(rows)
    lower = rows[len(rows) // 2 :]
    if sum(len(row) > 1 for row in lower) <= _SPLIT_SHARE * len(lower):
        return 0, width
    cells = [cell.strip() for row in rows for cell in row[:_SCORED_COLUMNS]]
    clean = sum(bool(_NUMBER.fullmatch(cell)) or not _UNSPLIT.search(cell) for cell in cells)
    # Ordinary text has spaces too, so they must split every line alike, or win by a margin.
    doubtful = isinstance(dialect, Spaced) and (share < 1 or bool(dialect.cuts))
    return share + clean / len(cells) - (_SPACE_HANDICAP if doubtful else 0), width


def _spaced(lines: Sequence[str], *, forced: bool) -> list[Spaced]:
    loose, wide = Spaced(), Spaced(wide=True)
    words, loose_share = _usual_width(_sample_rows(loose, lines))
    width, wide_share = _usual_width(_sample_rows(wide, lines))
    if loose_share == 1:
        return [loose]
    if width > 1:
        # Titles and footnotes have no wide gaps, and would bridge those of the table.
        cuts = _common_gaps([line.rstrip() for line in lines if _WIDE_GAP.search(line.strip())])
        if len(cuts) + 1 >= width and not (wide_share == 1 and len(cuts) + 1 == width):
            return [Spaced(True, cuts)]
    if wide_share >= max(loose_share, _WIDE_GAP_SHARE) and (
        wide_share > loose_share or width == words
    ):
        return [wide]
    return [loose] if loose_share >= _ANY_SPACE_SHARE or forced else []


def _common_gaps(lines: Sequence[str]) -> tuple[int, ...]:
    """Return a position in each run of spaces that goes through all lines and parts columns."""
    filled = Counter(k for line in lines for k, letter in enumerate(line) if letter != " ")
    mask = "".join("x" if k in filled else " " for k in range(max(filled) + 1))
    blocks = [match.span() for match in re.finditer("x+", mask)]

    def rows_in(block: tuple[int, int]) -> int:
        return sum(bool(line[slice(*block)].strip()) for line in lines[1:])

    def parted(left: tuple[int, int], right: tuple[int, int]) -> bool:
        # One space may be that inside a name or a value: both sides need a name and values.
        named = all(lines[0][slice(*block)].strip() for block in (left, right))
        return right[0] - left[1] > 1 or bool(named and rows_in(left) and rows_in(right))

    return tuple(left[1] for left, right in pairwise(blocks) if parted(left, right))
