"""Find how a text file separates and quotes its cells.

No library's sniffer serves. None finds columns aligned with spaces; the csv module's and DuckDB's
miss backslash escapes, and CleverCSV's can split quoted sentences at their spaces.
"""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from tasksim._base import InputError

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "colon": ":"}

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


def as_separator(separator: object) -> str:
    """Resolve a character, or a name such as "tab"."""
    if isinstance(separator, str):
        character = SEPARATORS.get(separator.lower(), separator.replace("\\t", "\t"))
        if len(character) == 1 and character.isascii() and character not in "\"'\\\r\n\0":
            return character
    raise InputError(
        f"separator must be one character or one of {', '.join(SEPARATORS)}; got {separator!r}."
    )


def sniff(sample: str, separator: str | None) -> tuple[Delimited | Spaced, int]:
    """Return the dialect that splits ``sample`` most cleanly, and its usual number of cells."""
    lines = [line for line in io.StringIO(sample, newline="") if line.strip()]
    lines = [line for line in lines if not line.startswith("# ")] or lines
    candidates: list[Delimited | Spaced] = []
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


def _sample_rows(dialect: Delimited | Spaced, lines: Sequence[str]) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(dialect.rows(lines), _SAMPLE_ROWS))
    return rows


def _usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, float]:
    """Return the commonest number of cells above one, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    return width, widths[width] / max(len(rows), 1)


def _score(dialect: Delimited | Spaced, lines: Sequence[str]) -> tuple[float, int]:
    rows = _sample_rows(dialect, lines)
    width, share = _usual_width(rows)
    lower = rows[len(rows) // 2 :]
    if sum(len(row) > 1 for row in lower) <= _SPLIT_SHARE * len(lower):
        return 0, width
    cells = [cell.strip() for row in rows for cell in row[:_SCORED_COLUMNS]]
    clean = sum(bool(_NUMBER.fullmatch(cell)) or not _UNSPLIT.search(cell) for cell in cells)
    # Ordinary text has spaces too, so they must split every line alike, or win by a margin.
    doubtful = isinstance(dialect, Spaced) and (share < 1 or bool(dialect.cuts))
    return share + clean / len(cells) - _SPACE_HANDICAP * doubtful, width


def _spaced(lines: Sequence[str], *, forced: bool) -> list[Spaced]:
    loose, wide = Spaced(), Spaced(wide=True)
    (words, loose_share), (width, wide_share) = (
        _usual_width(_sample_rows(dialect, lines)) for dialect in (loose, wide)
    )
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
