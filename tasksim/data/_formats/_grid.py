"""A file's cells as text, before anything is known of what the rows mean."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from tasksim._base import Integers


@dataclass(frozen=True)
class RawTable:
    """Every row of a file, padded with empty strings.

    The index of ``cells`` counts rows from 0. ``lengths`` holds how many cells each row had;
    it and ``separator`` are None for a workbook. ``separated_rows`` finds the rows that hold a
    separator, which tells a row of empty cells from an empty line. ``as_written`` gives the
    cells as their author saw them, where ``cells`` spells them otherwise.
    """

    cells: pd.DataFrame
    lengths: Integers | None = None
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    separated_rows: Callable[[], list[int]] = list
    as_written: Callable[[], pd.DataFrame] | None = None
