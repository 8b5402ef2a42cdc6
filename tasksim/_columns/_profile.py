"""What an encoder remembers of its training rows, in order to check new ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tasksim._base import Array, count, listing, quote
from tasksim._columns._codecs import Codec, Levels, Numbers
from tasksim._columns._row_check import Finding, RowCheck
from tasksim._columns._summaries import Gaps, NumberRanges, check_categories


@dataclass(frozen=True, eq=False)
class Profile:
    """Summaries of the columns that ``codecs`` encode. Its size does not grow with the rows."""

    codecs: Sequence[Codec]
    gaps: Gaps
    ranges: NumberRanges

    @classmethod
    def fit(cls, codecs: Sequence[Codec], parts: Sequence[Array], *, complete: bool) -> Profile:
        """Summarise arrays that have a column for each codec, and NaN for gaps."""
        rows, counts = sum(map(len, parts)), np.zeros(len(codecs), dtype=np.intp)
        if not complete:
            # New rows are the first task's, which may have many more gaps than the others.
            first, *others = (np.isnan(X).sum(axis=0) for X in parts)
            counts = np.maximum(sum(others, first), first * rows // max(len(parts[0]), 1))
        numeric = [isinstance(codec, Numbers) for codec in codecs]
        dated = np.array([c.first_day is not None for c in codecs if isinstance(c, Numbers)], bool)
        ranges = NumberRanges.fit(parts if all(numeric) else [X[:, numeric] for X in parts], dated)
        return cls(codecs, Gaps(rows, counts), ranges)

    def check(self, columns: Sequence[Any]) -> RowCheck:
        """Check new rows, given as one raw column for each codec."""
        rows, width = len(columns[0]), len(columns)
        names = [codec.column for codec in self.codecs if isinstance(codec, Numbers)]
        numbers, gaps = np.empty((len(names), rows)), np.empty((width, rows), dtype=bool)
        findings, unfilled = list[Finding](), iter(numbers)
        for codec, column, absent in zip(self.codecs, columns, gaps, strict=True):
            if isinstance(codec, Numbers):
                values, strays = codec.read(column)
                next(unfilled)[:], absent[:] = values, np.isnan(values)
                findings += [_unreadable(codec, strays)] if strays else []
            elif isinstance(codec, Levels):
                places, others = codec.read(column)
                absent[:] = places == len(codec.levels)
                if others:
                    findings += check_categories(
                        codec.column, places < 0, others, codec.rare, self.gaps.rows, width
                    )
            else:
                absent[:] = codec.read(column) == ""
        explained = {finding.column for finding in findings if not finding.flag}
        empty = self.gaps.check(gaps.T, [codec.column for codec in self.codecs])
        findings += [finding for finding in empty if finding.column not in explained]
        findings += self.ranges.check(numbers.T, names, width)
        return RowCheck.of(findings, rows, width)


def _unreadable(codec: Numbers, strays: dict[str, int]) -> Finding:
    expected = "number" if codec.first_day is None else "date"
    return Finding(
        codec.column,
        f"column {quote(codec.column)} has {count(sum(strays.values()), 'cell')} holding no "
        f"{expected} ({listing(strays, 3)}), read as missing.",
    )
