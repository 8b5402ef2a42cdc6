"""Numbers as people write them: decimal commas, thousands marks, signs, units and limits."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tasksim._base import Booleans, Floats, quote
from tasksim._columns._units import PERCENT, SECONDS, parse_times, without_unit

_SIGN = (
    r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫฿¢%‰]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr|zł)"
)
_LIMIT = r"^[<>≤≥]=? ?"
#: With fewer exact values than this, cells such as <50 name ranges.
_FEWEST_EXACT = 3
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"


def _pattern(decimal: str, thousands: str) -> str:
    # Groups of two allow the Indian style, 12,34,567.
    groups = rf"[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+"
    indian = rf"[1-9][0-9]?(?:{thousands}[0-9]{{2}})+{thousands}[0-9]{{3}}"
    whole = rf"(?:[0-9]+|{groups}|{indian})"
    return rf"[+-]?(?:{whole}(?:{decimal}[0-9]*)?|{decimal}[0-9]+){_EXPONENT}"


WITH_POINT = _pattern(r"\.", "[, ']")
WITH_COMMA = _pattern(",", "[. ']")


@dataclass(frozen=True)
class ParsedCells:
    """Distinct cells as numbers, NaN where a cell is none.

    ``shown`` is the decimal mark or date order that the cells prove, if any. Where they prove
    none, ``doubt`` is a cell that can be read in two ways. ``remarks`` names what was converted,
    such as "decimal commas". ``unit`` is what most cells end with, and ``worded`` says that some
    were more than a number and its sign, as "2 stars" and "<5" are.
    """

    values: Floats
    shown: str | None = None
    doubt: str | None = None
    remarks: tuple[str, ...] = ()
    unit: str | None = None
    worded: bool = False


def parse_numbers(
    cells: pd.Series[str], decimal: str | None, fallback: str, *, expected: bool = False
) -> ParsedCells:
    """Parse ``cells`` under ``decimal``, else the mark that they prove, else ``fallback``.

    ``expected`` says that the column is known to hold numbers.
    """
    text = cells if cells.str.isascii().all() else cells.str.normalize("NFKC")
    parsed = _parse_signed(text, decimal, fallback)
    failed = np.isnan(parsed.values) & text.str.contains("[0-9]").to_numpy(bool)
    if not failed.any():
        return parsed
    if text[failed].str.contains(":|^PT").any():
        seconds = parse_times(text)
        if np.isfinite(seconds).sum() > np.isfinite(parsed.values).sum():
            return ParsedCells(seconds, remarks=("times as seconds",), unit=SECONDS, worded=True)

    bare, unit = without_unit(text)
    limited = bare.str.contains(_LIMIT).to_numpy(bool)
    if not (unit or limited.any()):
        return parsed
    parsed = _parse_signed(bare.str.replace(_LIMIT, "", regex=True), decimal, fallback)
    values, remarks = (
        parsed.values,
        [*parsed.remarks, *[f"numbers with {quote(unit)}"] * bool(unit)],
    )
    limited = limited & np.isfinite(values)
    if not expected and np.isfinite(values[~limited]).sum() < _FEWEST_EXACT:
        values[limited] = np.nan
    elif limited.any():
        # Half the limit of detection is the usual stand-in for a value below it.
        below = limited & bare.str.contains("^[<≤]").to_numpy(bool) & (values > 0)
        values[below] /= 2
        for rows, how in ((below, "half"), (limited & ~below, "equal to")):
            remarks += [f"cells such as {quote(c)} as {how} their limit" for c in cells[rows][:1]]
    return replace(parsed, remarks=tuple(remarks), unit=unit or parsed.unit, worded=True)


def _parse_signed(cells: pd.Series[str], decimal: str | None, fallback: str) -> ParsedCells:
    text = cells.str.replace("[−–]", "-", regex=True).str.replace("’", "'")
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    bare = text.str.replace(rf"^([+-]?) ?{_SIGN} ?", r"\1", regex=True)
    bare = bare.str.replace(rf" ?{_SIGN}$", "", regex=True)
    bare = bare.str.replace(r"^\((.*)\)$|^(.+)-$", r"-\1\2", regex=True)
    point = bare.str.fullmatch(WITH_POINT).to_numpy(bool)
    comma = bare.str.fullmatch(WITH_COMMA).to_numpy(bool)
    only_point, only_comma = int(np.sum(point & ~comma)), int(np.sum(comma & ~point))
    shown = None if only_point == only_comma == 0 else "." if only_point >= only_comma else ","
    as_comma = comma & (~point | ((decimal or shown or fallback) == ","))
    as_point = point & ~as_comma

    values = np.full(len(cells), np.nan)
    values[as_point] = _floats(bare[as_point].str.replace("[, ']", "", regex=True))
    values[as_comma] = _floats(
        bare[as_comma].str.replace("[. ']", "", regex=True).str.replace(",", ".")
    )
    doubtful = point & comma & bare.str.contains("[.,]").to_numpy(bool)
    doubt = cells[doubtful].iloc[0] if doubtful.any() and not (decimal or shown) else None

    def holds(rows: Booleans, pattern: str) -> bool:
        return bool(bare[rows].str.contains(pattern).any())

    remarks = {
        "decimal commas": holds(as_comma, ","),
        "thousands marks": holds(as_point, "[, ']") or holds(as_comma, "[. ']"),
        "percent or currency signs": bool((bare != text)[point | comma].any()),
        "both decimal points and decimal commas": bool(only_point and only_comma),
    }
    values[np.isinf(values)] = np.nan
    percent = 2 * text[point | comma].str.contains(PERCENT).sum() > np.sum(point | comma)
    found = tuple(name for name, applies in remarks.items() if applies)
    return ParsedCells(values, shown, doubt, found, PERCENT if percent else None)


def _floats(text: pd.Series[str]) -> Floats:
    values: Floats = pc.cast(pa.array(text, pa.large_string()), pa.float64()).to_numpy(False)
    return values
