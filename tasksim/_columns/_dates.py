"""Dates as people write them. In numbers, a date is days since 1970."""

from __future__ import annotations

import datetime
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Floats
from tasksim._columns._parsed import CellFormat, ParsedColumn

#: Hours ahead of UTC, for the zones that forms and spreadsheets name by letters.
_ZONES = {
    "UTC": 0, "GMT": 0, "WET": 0, "BST": 1, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
    "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "AST": -4,
    "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}  # fmt: skip
_ZONE = r"(?: ?(?:(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|Z|[A-Z]{3,4}))?"
_HALF_DAY = "(?:[ \u202f]?[AaPp]\\.?[Mm]\\.?)?"
_TIME = rf"(?:(?:T|,? +(?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?{_HALF_DAY}{_ZONE})?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_YEAR_FIRST = rf"[12]\d{{3}}(?:[-/.]\d\d?[-/.]\d\d?{_TIME}|-\d\d)"
_YEAR_LAST = rf"(?:\d\d?[-/]\d\d?[-/](?:\d\d)?|\d\d?\.\d\d?\.\d\d|\d\d\.\d\d\.)\d\d{_TIME}"
_NAMED = rf"(?:\d\d?\.?[- ]{_MONTH},?[- ](?:\d\d)?|{_MONTH} \d\d?,? \d\d)\d\d{_TIME}"
DATE = f"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED})"
_PARTS = r"^(\d+)[-/.](\d+)[-/.](\d+)(.*)$"
_SHORT_YEAR = r"^(\d+\.?[-/. ](?:\d+|[A-Za-z]+\.?),?[-/. ])(\d\d)([ T,].*)?$"
_MICROSECONDS_A_DAY = 86_400e6
#: Two-digit years run into the future only if all lie this few years behind and ahead of now.
_YEARS_BEHIND = 15
_YEARS_AHEAD = 10
#: A spreadsheet's number for 1 January 1970.
_SERIAL_1970 = 25_569
#: Its numbers of five digits, from 1927 to the end of 2099.
_SERIALS = (10_000, 73_050)
_EIGHT_DIGITS = (1800_01_01, 2199_12_31)


def parse_dates(
    cells: pd.Series[str], style: CellFormat, *, expected: bool = False
) -> ParsedColumn:
    """Parse distinct cells in the given order, else the one that they prove, else the usual.

    An order is "day" or "month": whichever comes first in 01/02/2024. Numbers count as dates
    among other dates, or if dates are ``expected``.
    """
    dated = cells.str.fullmatch(DATE).to_numpy(bool)
    text, remarks = _with_centuries(cells[dated])
    parsed = _parse(cells[dated], _with_offsets(text), style)
    values = np.full(len(cells), np.nan)
    values[dated] = parsed.values
    if expected or dated.any():
        numeric = cells.str.fullmatch(r"[0-9]{5}(?:\.[0-9]+)?|[0-9]{8}(?:\.0)?").to_numpy(bool)
        values[numeric] = days_from_numbers(cells[numeric].astype(float).to_numpy())
        if np.isfinite(values[numeric]).any():
            remarks.append("numbers as dates")
    return replace(parsed, values=pd.Series(values), remarks=(*parsed.remarks, *remarks))


def _with_centuries(text: pd.Series[str]) -> tuple[pd.Series[str], list[str]]:
    """Complete two-digit years, so that no birth lies in the future, and say how."""
    short = text.str.match(_SHORT_YEAR) & ~text.str.match(r"\d{4}")
    if not short.any():
        return text, []
    start, digits, end = (text[short].str.replace(_SHORT_YEAR, rf"\{k}", regex=True) for k in "123")
    now = datetime.date.today().year
    years = now + _YEARS_AHEAD - (now + _YEARS_AHEAD - digits.astype(int)) % 100
    if years.min() < now - _YEARS_BEHIND:
        years = years.where(years <= now, years - 100)
    span = " to ".join(map(str, sorted({years.min(), years.max()})))
    remark = f"two-digit years, whose century is a guess, as {span}"
    return text.mask(short, start + years.astype("str") + end), [remark]


def _with_offsets(text: pd.Series[str]) -> pd.Series[str]:
    """Write zones as +01:00, since pandas takes GMT+1 for an hour behind, and knows few names."""
    if not text.str.contains(r"[A-Za-z]{2}|[Mm]\.|,").any():
        return text
    text = text.str.replace(r"(\d),? +(?:at )?(\d\d?:)", r"\1 \2", regex=True)
    text = text.str.replace("(\\d)[ \u202f]?([AaPp])\\.?[Mm]\\.?( |$)", r"\1 \2M\3", regex=True)
    text = text.str.replace(r"(?:GMT|UTC)([+-])", r"\1", regex=True)
    named = r"^(.*:\d\d(?:\.\d+)?(?: [AaPp]M)?) ?([A-Z]{3,4})$"
    rows = text.str.match(named) & ~text.str.contains(r"\d ?[AP]M$")
    clock, zone = (text[rows].str.replace(named, rf"\{k}", regex=True) for k in "12")
    offsets = zone.map({name: f" {hours:+03d}:00" for name, hours in _ZONES.items()})
    return text.mask(rows, clock + offsets.fillna("").astype("str"))


def _parse(cells: pd.Series[str], full: pd.Series[str], style: CellFormat) -> ParsedColumn:
    """Parse dates from their ``full`` spelling, which has centuries and offsets."""
    values = np.full(len(cells), np.nan)
    rows = cells.str.fullmatch(_YEAR_LAST).to_numpy(bool)
    values[~rows] = _days(full[~rows])
    if not rows.any():
        return ParsedColumn("date", pd.Series(values))

    text = full[rows]
    first, second = (text.str.replace(_PARTS, rf"\{k}", regex=True).astype(int) for k in (1, 2))
    only_day, only_month = (first > 12).to_numpy(), (second > 12).to_numpy()
    shown = None
    if only_day.any() or only_month.any():
        shown = "day" if only_day.sum() >= only_month.sum() else "month"
    usual = "day" if cells[rows].str.match(r"\d+\.").all() else style.usual_order
    used = style.order or shown or usual
    by_day = only_day | (~only_month & (used == "day"))
    day_first, month_first = (
        text.str.replace(_PARTS, form, regex=True) for form in (r"\3-\2-\1\4", r"\3-\1-\2\4")
    )
    values[rows] = _days(day_first.where(by_day, month_first))
    either = cells[rows][first != second]
    ambiguous = either.iloc[0] if len(either) and not (style.order or shown) else None
    mixed = only_day.any() and only_month.any()
    remark = "dates in both day-first and month-first order" if mixed else f"{used}-first dates"
    return ParsedColumn("date", pd.Series(values), {}, shown, ambiguous, used, (remark,))


def _days(text: pd.Series[str]) -> Floats:
    days = to_days(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))
    rest = np.isnan(days)
    if rest.any():
        # An impossible month must fail, not be swapped with the day.
        rest &= ~text.str.match(r"\d{4}\D(?:1[3-9]|[2-9]\d)").to_numpy(bool)
        days[rest] = to_days(pd.to_datetime(text[rest], format="mixed", errors="coerce", utc=True))
    return days


def days_from_numbers(numbers: Floats) -> Floats:
    """Return the days that 45422, a spreadsheet's serial number, or 20240510 stand for, or NaN."""
    days = np.where(_within(numbers, _SERIALS), numbers - _SERIAL_1970, np.nan)
    eight = _within(numbers, _EIGHT_DIGITS)
    if eight.any():
        text = pd.Series(numbers[eight].astype(np.int64)).astype("str")
        days[eight] = to_days(pd.to_datetime(text, format="%Y%m%d", errors="coerce"))
    return days


def numbers_from_days(days: Floats, like: float) -> Floats:
    """Undo :func:`days_from_numbers`, in the form of the number ``like``; NaN if it has none."""
    if _within(like, _EIGHT_DIGITS):
        return from_days(days).dt.strftime("%Y%m%d").astype(float).to_numpy()
    return days + (_SERIAL_1970 if _within(like, _SERIALS) else np.nan)


def _within(numbers: Any, ends: tuple[int, int]) -> Any:
    return (numbers >= ends[0]) & (numbers <= ends[1])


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
