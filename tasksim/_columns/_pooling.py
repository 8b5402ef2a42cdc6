"""Read one column from several tables that may each spell it in their own way."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Floats, listing, quote
from tasksim._columns._cells import CellFormat, ParsedColumn, as_text, read_column, trim
from tasksim._columns._dates import days_from_numbers
from tasksim._columns._spelling import FLAGS, flag_pair, match_values, value_key
from tasksim._columns._units import FRACTION, PERCENT, are_fractions, typical_size, unit_key

_SAMPLE = 50
_EXACT_INTEGERS = 2**53
#: Numbers stand for dates if this share of them can, within this many days of the other tables'.
_DATE_SHARE = 0.9
_NEAR_DAYS = 20 * 365


def read_pooled(name: str, parts: list[Any], style: CellFormat) -> tuple[ParsedColumn, list[str]]:
    """Return the column over the rows of all ``parts`` in turn, and notes."""
    if all(isinstance(part.dtype, np.dtype) and part.dtype.kind in "biuf" for part in parts):
        numbers = np.concatenate(parts, dtype=float)
        if not _merges_integers(parts, numbers):
            return read_column(pd.Series(numbers, copy=False), style), []
    series = [pd.Series(part).reset_index(drop=True) for part in parts]
    if all(part.dtype.kind in "iu" for part in series):
        numbers = np.concatenate([part.to_numpy(float, na_value=np.nan) for part in series])
        if _merges_integers(series, numbers):
            return read_column(_joined(series), style, "words"), []
    if flags := _as_flags(name, series, style):
        return flags
    pooled = read_column(_joined(series), style)
    alike = len({str(part.dtype) for part in series}) == 1
    if len(series) == 1 or (alike and not _needs_a_closer_look(pooled, series[0])):
        return pooled, []
    readings = _read_each(series, style)
    forms = {r.form for r in readings if r.values.count()}
    if forms == {"number"}:
        return _as_numbers(name, readings)
    if forms == {"date"}:
        return _concatenated(readings, "date"), []
    if forms == {"date", "number"}:
        return _as_dates(name, readings) or (pooled, [_clash(name, "dates", "numbers")])
    if any(reading.code_sign for reading in readings):
        return _as_codes(series, readings, style), []
    if pooled.form == "words" and len(forms) > 1 and "words" in forms:
        return pooled, [_clash(name, "words", f"{min(forms - {'words'})}s")] * _disjoint(series)
    return pooled, []


def _merges_integers(parts: list[Any], numbers: Floats) -> bool:
    """Return whether distinct whole numbers are too long to be distinct floats."""
    if any(part.dtype.kind not in "iu" for part in parts):
        return False
    if not np.any(np.abs(numbers) > _EXACT_INTEGERS):
        return False
    exact = pd.concat([pd.Series(part, dtype=object) for part in parts]).nunique()
    return bool(exact > pd.Series(numbers).nunique())


def _joined(series: list[pd.Series[Any]]) -> pd.Series[Any]:
    if len({str(part.dtype) for part in series}) == 1 and series[0].dtype != "category":
        return pd.concat(series, ignore_index=True)
    text = pd.concat([as_text(part) for part in series], ignore_index=True)
    return text.astype("category") if any(part.dtype == "category" for part in series) else text


def _needs_a_closer_look(pooled: ParsedColumn, first: pd.Series[Any]) -> bool:
    """Return whether tables of one dtype could still differ in their spelling."""
    if first.dtype.kind != "O":
        return False
    if pooled.form != "words":
        return bool(pooled.remarks or pooled.lost)
    ends = pd.concat([pooled.values.iloc[:_SAMPLE], pooled.values.iloc[-_SAMPLE:]])
    return bool(ends.str.match(r"\W?\d").any())


def _as_flags(
    name: str, series: list[pd.Series[Any]], style: CellFormat
) -> tuple[ParsedColumn, list[str]] | None:
    """Read Yes/No, Y/N, t/f and 0/1 as one flag, if more than one such pair is in use."""
    seen: set[str] = set()
    for rows in (slice(_SAMPLE), slice(None)):
        for part in series:
            cells = trim(as_text(part.iloc[rows].drop_duplicates()))
            keys = {value_key(cell) for cell in cells if cell not in style.missing}
            # Single letters of several pairs, such as f, n and y, are categories.
            spelled = any(len(key) > 1 for key in keys)
            if not keys <= FLAGS.keys() or not (spelled or flag_pair(keys)):
                return None
            seen |= keys
    if flag_pair(seen):
        return None
    yes, no = (listing(sorted(key for key in seen if FLAGS[key] == side)) for side in (1, 0))
    sides = ", and ".join(f"{words} as {k}" for words, k in ((yes, 1), (no, 0)) if words)
    return read_column(_joined(series), style, "boolean"), [f"Column {quote(name)}: read {sides}."]


def _read_each(series: list[pd.Series[Any]], style: CellFormat) -> list[ParsedColumn]:
    """Read each table's cells alone, letting the others settle what they leave in doubt."""
    readings = [read_column(part, style) for part in series]
    shown = {reading.shown for reading in readings} - {None}
    if len(shown) != 1:
        return readings
    mark = str(shown.pop())
    settled = replace(style, decimal=mark) if mark in ".," else replace(style, order=mark)
    return [
        read_column(part, settled) if reading.doubt else reading
        for part, reading in zip(series, readings, strict=True)
    ]


def _concatenated(readings: list[ParsedColumn], form: Any, unit: str | None = None) -> ParsedColumn:
    values = [
        r.values if r.form != "words" else pd.Series(np.nan, r.values.index) for r in readings
    ]
    shown = {reading.shown for reading in readings if reading.form == form} - {None}
    doubtful = next((reading for reading in readings if reading.doubt), None)
    return ParsedColumn(
        form,
        pd.concat(values, ignore_index=True),
        dict(sum((Counter(reading.lost) for reading in readings), Counter[str]())),
        shown.pop() if len(shown) == 1 else None,
        doubtful.doubt if doubtful else None,
        doubtful.remarks if doubtful else (),
        unit,
    )


def _as_numbers(name: str, readings: list[ParsedColumn]) -> tuple[ParsedColumn, list[str]]:
    units = {unit_key(r.unit): r.unit for r in readings if r.unit}
    if len(units) > 1:
        note = f"Column {quote(name)} {units_clash(list(units.values()))}"
        return _concatenated(readings, "number"), [note]
    if PERCENT in units and fraction_tables(readings):
        readings = [replace(r, values=r.values / 100) if r.unit else r for r in readings]
        note = f"Column {quote(name)} has percentages and fractions; 47% was read as 0.47."
        return _concatenated(readings, "number", FRACTION), [note]
    return _concatenated(readings, "number", next(iter(units.values()), None)), []


def units_clash(units: list[str]) -> str:
    """Return the end of a sentence about a column that tables give in different units."""
    return f"is in {listing(units)} in different tables, and was not converted. Use one unit."


def fraction_tables(readings: list[ParsedColumn]) -> list[int]:
    """Return the positions of the readings that give as fractions what others give in percent."""
    sizes = [
        typical_size(r.values.to_numpy(float, na_value=np.nan)) if r.form == "number" else 0
        for r in readings
    ]
    percent = [size for size, r in zip(sizes, readings, strict=True) if r.unit == PERCENT]
    return [
        k
        for k, reading in enumerate(readings)
        if percent and not reading.unit and are_fractions(sizes[k], float(np.median(percent)))
    ]


def _as_dates(name: str, readings: list[ParsedColumn]) -> tuple[ParsedColumn, list[str]] | None:
    dates = pd.concat([reading.values for reading in readings if reading.form == "date"])
    converted, example = [], 0.0
    for reading in readings:
        if reading.form == "number" and reading.values.count():
            days = pd.Series(days_from_numbers(reading.values.to_numpy()))
            near = dates.min() - _NEAR_DAYS <= days.dropna().median() <= dates.max() + _NEAR_DAYS
            if not near or days.count() < _DATE_SHARE * reading.values.count():
                return None
            example = reading.values[days.first_valid_index()]
            lost = Counter(f"{number:g}" for number in reading.values[days.isna()].dropna())
            reading = ParsedColumn("date", days, reading.lost | lost)
        converted.append(reading)
    note = f"Column {quote(name)} holds dates, so numbers such as {example:.0f} were read as dates."
    return _concatenated(converted, "date"), [note]


def _as_codes(
    series: list[pd.Series[Any]], readings: list[ParsedColumn], style: CellFormat
) -> ParsedColumn:
    """Give back to numbers the zeros that the same codes have in other tables."""
    codes = list(pd.concat([r.values for r in readings if r.code_sign]).dropna().unique())
    texts = [trim(as_text(part)) for part in series]
    for k, (text, reading) in enumerate(zip(texts, readings, strict=True)):
        if not reading.code_sign:
            found = match_values(text.unique().tolist(), codes)
            texts[k] = text.map({cell: codes[place] for cell, place in found.items()}).fillna(text)
    return read_column(pd.concat(texts, ignore_index=True), style, "words")


def _disjoint(series: list[pd.Series[Any]]) -> bool:
    return not set.intersection(
        *({value_key(v) for v in part.dropna().unique()} for part in series)
    )


def _clash(name: str, one: str, other: str) -> str:
    return (
        f"Column {quote(name)} holds {one} in one table and {other} in another, which do not "
        "match. Write it in one way."
    )
