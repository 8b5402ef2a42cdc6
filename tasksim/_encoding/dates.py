"""Dates as people write them. In numbers, a date is days since 1970."""

from __future__ import annotations

import numpy as np
import pandas as pd

from tasksim._encoding.numbers import ParsedCells
from tasksim._utils.types import Floats

_ZONE = r"(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?"
_TIME = rf"(?:[T ] *\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?{_ZONE})?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_YEAR_FIRST = rf"[12]\d{{3}}(?:[-/.]\d\d?[-/.]\d\d?{_TIME}|-\d\d)"
_YEAR_LAST = rf"(?:\d\d?[-/]\d\d?[-/](?:\d\d)?|\d\d?\.\d\d?\.\d\d|\d\d\.\d\d\.)\d\d{_TIME}"
_NAMED = rf"(?:\d\d?\.?[- ]{_MONTH},?[- ](?:\d\d)?|{_MONTH} \d\d?,? \d\d)\d\d{_TIME}"
DATE = f"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED})"
_PARTS = r"^(\d+)[-/.](\d+)[-/.](\d+)(.*)$"
_MICROSECONDS_A_DAY = 86_400e6


def parse_dates(cells: pd.Series[str], order: str | None, fallback: str) -> ParsedCells:
    """Parse ``cells`` in ``order``, else the order that they prove, else ``fallback``.

    An order is "day" or "month": whichever comes first in 01/02/2024.
    """
    values = np.full(len(cells), np.nan)
    for pattern in (_YEAR_FIRST, _NAMED):
        rows = cells.str.fullmatch(pattern).to_numpy(bool)
        values[rows] = _days(cells[rows])
    rows = cells.str.fullmatch(_YEAR_LAST).to_numpy(bool)
    if not rows.any():
        return ParsedCells(values)

    text = cells[rows]
    for years, century in ((r"[0-5]\d|6[0-8]", "20"), (r"\d\d", "19")):
        # The tilde parts the century from the group number before it.
        text = text.str.replace(rf"^(\d+\D\d+\D)({years})( |T|$)", rf"\1~{century}\2\3", regex=True)
        text = text.str.replace("~", "")
    first, second = (text.str.replace(_PARTS, rf"\{k}", regex=True).astype(int) for k in (1, 2))
    only_day, only_month = (first > 12).to_numpy(), (second > 12).to_numpy()
    shown = None
    if only_day.any() or only_month.any():
        shown = "day" if only_day.sum() >= only_month.sum() else "month"
    used = order or shown or ("day" if cells[rows].str.match(r"\d+\.").all() else fallback)
    by_day = only_day | (~only_month & (used == "day"))
    day_first, month_first = (
        text.str.replace(_PARTS, form, regex=True) for form in (r"\3-\2-\1\4", r"\3-\1-\2\4")
    )
    values[rows] = _days(day_first.where(by_day, month_first))
    doubtful = cells[rows][first != second]
    doubt = doubtful.iloc[0] if len(doubtful) and not (order or shown) else None
    mixed = only_day.any() and only_month.any()
    remark = "dates in both day-first and month-first order" if mixed else f"{used}-first dates"
    return ParsedCells(values, shown, doubt, (remark,))


def _days(text: pd.Series[str]) -> Floats:
    days = to_days(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))
    if (rest := np.isnan(days)).any():
        # An impossible month must fail, not be swapped with the day.
        rest &= ~text.str.match(r"\d{4}\D(?:1[3-9]|[2-9]\d)").to_numpy(bool)
        days[rest] = to_days(pd.to_datetime(text[rest], format="mixed", errors="coerce", utc=True))
    return days


def to_days(dates: pd.Series[pd.Timestamp]) -> Floats:
    """Return days since 1970, NaN where a date is missing."""
    naive = dates if dates.dt.tz is None else dates.dt.tz_convert(None)
    moments = naive.to_numpy("datetime64[us]")
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64) / _MICROSECONDS_A_DAY)


def from_days(days: Floats) -> pd.Series[pd.Timestamp]:
    """Return the dates of :func:`to_days`, to the millisecond."""
    milliseconds = np.round(np.nan_to_num(days) * _MICROSECONDS_A_DAY / 1000).astype(np.int64)
    dates = pd.Series(milliseconds.astype("datetime64[ms]").astype("datetime64[us]"))
    return dates.mask(np.isnan(days))
