"""Tell cells that only look like numbers, such as 0117 or the answers 1,2, from real ones."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import pairwise
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tasksim._base import Integers
from tasksim._columns._parsed import CodeSign
from tasksim._columns._spelling import number_key, value_key

_PADDED = "0[0-9]+"
#: More digits than a 64-bit integer is sure to hold.
_LONG = "[0-9]{19,}"
_LARGEST_INTEGER = 2**63 - 1
_LIST = re.compile(r"[1-9][0-9]?(?:,[1-9][0-9]?)*")
#: Leading zeros in fewer rows than this share are slips.
_PADDED_SHARE = 0.01
#: With more values than this, 01, 02 and so on are months, days or hours.
_MOST_SHORT_CODES = 9
#: 1.1 and 1.10 are two codes only among this few values, with this many rows each.
_MOST_DOTTED_CODES = 50
_ROWS_A_CODE = 3
#: A long column is probed in this many evenly spaced runs of rows, so none of 1% is missed.
_RUNS = 100
_RUN_ROWS = 20


def may_be_codes(cells: Any) -> bool:
    """Return False if a spread of these Arrow strings, all numbers, shows no sign of codes."""
    if len(cells) > _RUNS * _RUN_ROWS:
        # Slices cost nothing, while picking single rows would first copy the whole column.
        runs = (cells.slice(k, _RUN_ROWS) for k in range(0, len(cells), len(cells) // _RUNS))
        cells = pa.chunked_array([chunk for run in runs for chunk in run.chunks])
    distinct = cells.unique().drop_null()
    if pc.any(pc.match_substring_regex(distinct, f"^(?:{_PADDED}|{_LONG})$")).as_py():
        return True
    few = len(distinct) <= _MOST_DOTTED_CODES
    return few and len(set(map(number_key, distinct.to_pylist()))) < len(distinct)


def why_codes(cells: pd.Series[str], counts: Integers, decimal: str | None) -> CodeSign | None:
    """Say what shows distinct ``cells`` to be codes, if anything does.

    A given ``decimal`` mark says that cells with a mark are numbers.
    """
    digits = cells.str.fullmatch("[0-9]+").to_numpy(bool)
    mostly_digits = 2 * counts[digits].sum() > counts.sum()
    long = cells[cells.str.fullmatch(_LONG)]
    if mostly_digits and any(len(cell) > 19 or int(cell) > _LARGEST_INTEGER for cell in long):
        return "digits"
    padded = cells.str.fullmatch(_PADDED).to_numpy(bool)
    if counts[padded].sum() >= max(_PADDED_SHARE * counts.sum(), 1):
        wide = cells[padded].str.len().max() > 2 or len(cells) <= _MOST_SHORT_CODES
        fractions = cells.str.fullmatch(r"-?[0-9]*[.,][0-9]+").any()
        if wide and (not fractions or cells[padded].str.lstrip("0").isin(cells).any()):
            return "leading zeros"
    if decimal or len(cells) > _MOST_DOTTED_CODES:
        return None
    if _differ_by_zeros(cells.tolist(), counts):
        return "trailing zeros"
    return "lists" if are_lists(cells.tolist(), points_elsewhere=False) else None


def _differ_by_zeros(cells: list[str], counts: Integers) -> bool:
    """Return whether two codes in regular use, such as 1.1 and 1.10, would be one number."""
    if counts.sum() < _ROWS_A_CODE * len(cells):
        return False
    regular = [cell for cell, rows in zip(cells, counts, strict=True) if rows > 1]
    # 2.5 beside 2.50 is how people type measurements, and no list of codes runs to 50.
    dotted = [cell for cell in regular if re.fullmatch(r"[0-9]+\.[0-46-9]0*", cell)]
    return len(set(map(number_key, dotted))) < len(set(map(value_key, dotted)))


def are_lists(cells: Collection[str], *, points_elsewhere: bool) -> bool:
    """Return whether distinct cells such as 1 and 1,3 list the options that someone ticked.

    Decimal points elsewhere in the file make decimal commas unlikely.
    """
    if not all(map(_LIST.fullmatch, cells)):
        return False
    answers = [[int(part) for part in cell.split(",")] for cell in cells]
    several = [answer for answer in answers if len(answer) > 1]
    if any(len(answer) > 2 for answer in several):
        return True
    rising = all(a < b for answer in several for a, b in pairwise(answer))
    seconds = {answer[1] for answer in several}
    alone = {answer[0] for answer in answers if len(answer) == 1}
    if points_elsewhere:
        return bool(several) and (seconds <= alone or (rising and seconds != {5}))
    return rising and len(seconds) > 1 and len(several) > 2 and seconds <= alone
