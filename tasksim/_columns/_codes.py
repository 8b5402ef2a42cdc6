"""Tell cells that only look like numbers, such as 0117 or the answers 1,2, from real ones."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tasksim._base import Integers, Note, Option, quote
from tasksim._columns._spelling import number_key, value_key

#: Signs of codes, as notes word them.
DECLARED = "the type of a category"
LISTS = "lists of answers such as 1,2"
LEADING_ZEROS = "leading zeros"
_MANY_DIGITS = "too many digits"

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
_PROBES = 2000
_RUN = 20


def may_be_codes(cells: Any) -> bool:
    """Return False if a spread of these Arrow strings, all numbers, shows no sign of codes."""
    if len(cells) > _PROBES:
        # Slices cost nothing, while picking single rows would first copy the whole column.
        starts = range(0, len(cells), len(cells) * _RUN // _PROBES)
        cells = pa.chunked_array([part for k in starts for part in cells.slice(k, _RUN).chunks])
    distinct = cells.unique().drop_null()
    if pc.any(pc.match_substring_regex(distinct, f"^(?:{_PADDED}|{_LONG})$")).as_py():
        return True
    few = len(distinct) <= _MOST_DOTTED_CODES
    return few and len(set(map(number_key, distinct.to_pylist()))) < len(distinct)


def why_codes(cells: pd.Series[str], counts: Integers, decimal: str | None) -> str | None:
    """Say what shows distinct ``cells`` to be codes, if anything does.

    A given ``decimal`` mark says that cells with a mark are numbers.
    """
    digits = cells.str.fullmatch("[0-9]+").to_numpy(bool)
    mostly_digits = 2 * counts[digits].sum() > counts.sum()
    long = cells[cells.str.fullmatch(_LONG)]
    if mostly_digits and any(len(cell) > 19 or int(cell) > _LARGEST_INTEGER for cell in long):
        return _MANY_DIGITS
    padded = cells.str.fullmatch(_PADDED).to_numpy(bool)
    if counts[padded].sum() >= max(_PADDED_SHARE * counts.sum(), 1):
        wide = cells[padded].str.len().max() > 2 or len(cells) <= _MOST_SHORT_CODES
        fractions = cells.str.fullmatch(r"-?[0-9]*[.,][0-9]+").any()
        if wide and (not fractions or cells[padded].str.lstrip("0").isin(cells).any()):
            return LEADING_ZEROS
    if decimal or len(cells) > _MOST_DOTTED_CODES:
        return None
    if twins := _twins(cells.tolist(), counts):
        return f"both {twins[0]} and {twins[1]}"
    return LISTS if are_lists(cells.tolist(), points_elsewhere=False) else None


def code_note(name: str, sign: str | None) -> list[str]:
    """Return a note if the column ``name`` was kept as written because of ``sign``."""
    if sign in (None, DECLARED):
        return []
    note = f"column {quote(name)} has {sign}, so its cells were kept as written."
    if sign in (LEADING_ZEROS, _MANY_DIGITS):
        return [note]
    option = Option("decimal", "comma" if sign == LISTS else "point")
    return [Note(f"{note} If they are numbers, set ", option, ".")]


def _twins(cells: list[str], counts: Integers) -> list[str]:
    """Return two codes that would be one number, if both are in regular use."""
    if counts.sum() < _ROWS_A_CODE * len(cells):
        return []
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for cell, rows in zip(cells, counts, strict=True):
        # 2.5 beside 2.50 is how people type measurements, and no list of codes runs to 50.
        if rows > 1 and re.fullmatch(r"[0-9]+\.[0-46-9]0*", cell):
            groups[number_key(cell)][value_key(cell)] = cell
    return next((sorted(group.values()) for group in groups.values() if len(group) > 1), [])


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
