"""Decide whether a column of text holds numbers, dates or words, and convert it."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tasksim._base import Floats, Integers
from tasksim._columns._codes import may_be_codes, why_codes
from tasksim._columns._dates import parse_dates, to_days
from tasksim._columns._numbers import BOOLEANS, SECONDS, parse_numbers
from tasksim._columns._parsed import CellFormat, Form, ParsedColumn
from tasksim._columns._spelling import FLAGS, MISSING, PLACEHOLDERS, value_key

_PADDING = " \t\r\n\x00\x0b\x0c\xa0\u200b\u202f\u3000\ufeff"
#: A whole number, or one such as 1.234 whose point may mark thousands.
_NO_SURE_POINT = r"^[+-]?(?:[0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$"
#: Bands such as 10-24 and 55+ are words, which spares them the slow parsers.
_BAND = re.compile(r"\d{1,3}(?: ?[-–] ?\d+|\+)\D*")
#: The first cells of a column rule out most readings, at no cost.
_SAMPLE = 200
#: Up to this many distinct cells may be categories, though they are numbers.
_FEW_NUMBERS = 10
#: Floats hold every whole number up to this.
EXACT_INTEGERS = 2**53


def read_column(
    column: pd.Series[Any], style: CellFormat, form: Form | None = None
) -> ParsedColumn:
    """Convert a column of any dtype, to ``form`` if that is given."""
    if form != "words":
        column = _with_own_dtype(column)
        if pd.api.types.is_datetime64_any_dtype(column.dtype):
            if form in (None, "date"):
                return ParsedColumn("date", pd.Series(to_days(column)))
        elif column.dtype.kind == "m":
            return ParsedColumn("number", column.dt.total_seconds(), unit=SECONDS)
        elif column.dtype.kind in "biuf" and form != "date":
            values = column.to_numpy(float, na_value=np.nan)
            return _finite("boolean" if column.dtype.kind == "b" else "number", values)
    if form is None and isinstance(column.dtype, pd.CategoricalDtype):
        words = _read_text(as_text(column), style, "words")
        numerals = words.values.iloc[:_SAMPLE].str.match(r"\W?\d|(?i:true|false)$").any()
        return replace(words, code_sign="declared" if numerals else None)
    return _read_text(as_text(column), style, form)


def _with_own_dtype(column: pd.Series[Any]) -> pd.Series[Any]:
    """Give numbers and durations that are held as objects their dtype, so they are not parsed."""
    kind = pd.api.types.infer_dtype(column) if column.dtype.kind == "O" else ""
    if kind == "timedelta":
        return pd.to_timedelta(column, errors="coerce")
    if kind in ("decimal", "floating", "mixed-integer-float"):
        numbers = column.astype("Float64")
        # Longer numbers are ids, and keep their digits.
        return column if kind == "decimal" and numbers.abs().gt(EXACT_INTEGERS).any() else numbers
    if kind in ("mixed", "mixed-integer"):
        typed = column.map(lambda v: isinstance(v, float | Decimal) and v == v).astype(bool)
        return column.mask(typed, column[typed].map(number_text))
    return column


def as_text(column: pd.Series[Any]) -> pd.Series[str]:
    """Return any column as strings, with empty ones for missing values."""
    if column.dtype == object:
        column = column.map(_printable, na_action="ignore")
    return column.astype("str").fillna("").reset_index(drop=True)


def _printable(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value).encode(errors="replace").decode()


def number_text(number: object) -> str:
    """Write a typed number so that it reads back the same among cells of any convention."""
    text = str(number).removesuffix(".0")
    # A fourth decimal shows that the point in 1.234 marks no thousands.
    return f"{text}0" if text[-4:-3] == "." and "e" not in text.lower() else text


def trim(text: pd.Series[str]) -> pd.Series[str]:
    """Remove spaces and invisible padding from both ends of each cell."""
    return text.str.strip(_PADDING)


def _read_text(text: pd.Series[str], style: CellFormat, form: Form | None) -> ParsedColumn:
    """Convert a column of strings. Each distinct cell is parsed once."""
    plain = _plain_numbers(text, style, form) if form in (None, "number") else None
    if plain is not None:
        return plain
    codes, distinct = pd.factorize(text)
    merged, trimmed = pd.factorize(trim(pd.Series(distinct, dtype="str")))
    codes, cells = merged[codes], pd.Series(trimmed, dtype="str")
    counts = np.bincount(codes, minlength=len(cells))
    missing = cells.isin(style.missing).to_numpy(bool)

    parsed = _parse(cells, style, form) if form else _detect(cells, counts, style)
    if parsed.form == "words" and not missing.any() and trimmed.equals(distinct):
        return replace(parsed, values=text)
    values = parsed.values.mask(missing)
    gaps = values.isna().to_numpy()
    lost = {cell: int(rows) for cell, rows in zip(cells[gaps], counts[gaps], strict=True) if cell}
    return replace(parsed, values=values.take(codes).reset_index(drop=True), lost=lost)


def _parse(cells: pd.Series[str], style: CellFormat, form: Form) -> ParsedColumn:
    """Parse distinct cells that are known to be of this form."""
    if form == "number":
        return parse_numbers(cells, style, expected=True)
    if form == "date":
        return parse_dates(cells, style, expected=True)
    if form == "boolean":
        return ParsedColumn(form, cells.map(value_key).map(FLAGS).astype(float))
    return ParsedColumn(form, cells)


def _detect(cells: pd.Series[str], counts: Integers, style: CellFormat) -> ParsedColumn:
    """Parse distinct cells as the first that fits of booleans, numbers, dates and words."""
    lower = cells.str.lower()
    present = ~(cells.isin(style.missing) | lower.isin(PLACEHOLDERS)).to_numpy(bool)
    truth = lower.isin(BOOLEANS).to_numpy(bool)
    if truth.any() and truth[present].all():
        return ParsedColumn("boolean", lower.map(BOOLEANS).astype(float))
    sample = cells[present].iloc[:_SAMPLE]
    with_digits = sum(any(map(str.isdecimal, c)) and not _BAND.fullmatch(c) for c in sample)
    if truth.any() or 2 * with_digits >= max(len(sample), 1):
        numbers = parse_numbers(cells, style)
        if _mostly_parsed(numbers.values[present], counts[present]):
            sign = why_codes(cells[present], counts[present], style.decimal)
            return ParsedColumn("words", cells, code_sign=sign) if sign else numbers
        dates = parse_dates(cells, style)
        if _mostly_parsed(dates.values[present], counts[present]):
            return dates
    return ParsedColumn("words", cells)


def _plain_numbers(
    text: pd.Series[str], style: CellFormat, form: Form | None
) -> ParsedColumn | None:
    """Convert a column of nothing but plain numbers and the usual missing cells, by one cast."""
    if style.decimal == "," or not style.missing <= MISSING:
        return None
    cells, lost = pa.chunked_array(pa.array(text)), {}
    numbers = _cast(cells)
    if numbers is None and _cast(_without_gaps(cells[:_SAMPLE], style)) is not None:
        lost = dict(Counter(text[text.isin(style.missing - {""})].tolist()))
        cells = _without_gaps(cells, style)
        numbers = _cast(cells)
    if numbers is None or (form is None and may_be_codes(cells)):
        return None
    values = np.concatenate([[], *(part.to_numpy(False) for part in numbers.chunks)])
    if not 0 < np.count_nonzero(np.isfinite(values)) == len(values) - numbers.null_count:
        return None

    plain = ParsedColumn("number", pd.Series(values, copy=False), lost)
    if _proves_point(cells[:_SAMPLE]):
        return replace(plain, shown=".")
    dotted = pc.match_substring(cells[:_SAMPLE] if is_whole(values) else cells, ".")
    if style.decimal or not pc.any(dotted).as_py():
        return plain
    if _proves_point(cells):
        return replace(plain, shown=".")
    example = cells[pc.index(dotted, True).as_py()].as_py()
    return replace(plain, ambiguous=example, assumed=".") if style.usual_decimal == "." else None


def _proves_point(cells: Any) -> bool:
    return pc.all(pc.match_substring_regex(cells, _NO_SURE_POINT)).as_py() is False


def _cast(cells: Any) -> Any:
    """Return Arrow strings as floats, or None. The sample fails sooner than the whole would."""
    try:
        pc.cast(cells[:_SAMPLE], pa.float64())
        return pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return None


def _without_gaps(cells: Any, style: CellFormat) -> Any:
    return pc.if_else(pc.is_in(cells, pa.array(sorted(style.missing), cells.type)), None, cells)


def is_whole(values: Floats) -> bool:
    """Return whether every value that is present is a whole number."""
    return not any(np.any(some > np.floor(some)) for some in (values[:_SAMPLE], values))


def _finite(form: Form, values: Floats) -> ParsedColumn:
    infinite = np.isinf(values)
    if not infinite.any():
        return ParsedColumn(form, pd.Series(values, copy=not values.flags.writeable))
    return ParsedColumn(form, pd.Series(values).mask(infinite), {"inf": int(infinite.sum())})


def _mostly_parsed(values: pd.Series[float], counts: Integers) -> bool:
    """Return whether the cells that failed to parse are accidents, not further categories."""
    failed = values.isna().to_numpy()
    good, bad = int(counts[~failed].sum()), int(counts[failed].sum())
    if not bad or not good:
        return good > 0
    if good >= 4 and bad <= max(1, good // 100):
        return True
    # Among many numbers, a few words such as "refused" may be common, and varied words not.
    tolerated = good / 2 if failed.sum() <= _FEW_NUMBERS else good / 20
    return bool((~failed).sum() > _FEW_NUMBERS and bad <= tolerated)
