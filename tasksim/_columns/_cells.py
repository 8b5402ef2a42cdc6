"""Decide whether a column of text holds numbers, dates or words, and convert it."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tasksim._base import Array, Booleans, Floats, Integers, Note, Option, count, listing, quote
from tasksim._columns._codes import DECLARED, may_be_codes, why_codes
from tasksim._columns._dates import parse_dates, to_days
from tasksim._columns._numbers import ParsedCells, parse_numbers
from tasksim._columns._spelling import FLAGS, MISSING, PLACEHOLDERS, value_key
from tasksim._columns._units import SECONDS

Form: TypeAlias = Literal["number", "date", "boolean", "words"]

_BOOLEANS = {"true": 1.0, "false": 0.0}
_PADDING = " \t\r\n\x00\x0b\x0c\xa0\u200b\u202f\u3000\ufeff"
_GROUPED = r"^[+-]?(?:[0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$"
_DIGIT = re.compile(r"\d")
_SAMPLE = 200
_FEW_NUMBERS = 10


@dataclass(frozen=True)
class CellFormat:
    """How cells are written.

    ``decimal`` ("." or ",") and ``order`` ("day" or "month") overrule what a column shows; the
    ``usual_`` fields apply where it shows nothing. ``units`` pairs columns that were read into
    numbers earlier with the units that they had.
    """

    decimal: str | None = None
    order: str | None = None
    usual_decimal: str = "."
    usual_order: str = "month"
    missing: frozenset[str] = MISSING
    units: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class ParsedColumn:
    """A converted column: ``values`` are floats, or the cleaned text for words.

    ``lost`` counts the cells, other than empty ones, that became missing. ``code_sign`` is
    what shows words that look like numbers to be codes. The other fields are as in
    :class:`ParsedCells`.
    """

    form: Form
    values: pd.Series[Any]
    lost: dict[str, int] = field(default_factory=dict)
    shown: str | None = None
    doubt: str | None = None
    remarks: tuple[str, ...] = ()
    unit: str | None = None
    worded: bool = False
    code_sign: str | None = None

    def strays(self, style: CellFormat) -> dict[str, int]:
        """Return the lost cells that are no ordinary spelling of "missing"."""
        return {
            cell: number
            for cell, number in self.lost.items()
            if cell not in style.missing or cell.endswith(("!", "NAME?"))
        }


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
        words = read_cells(as_text(column), style, "words")
        numerals = words.values.iloc[:_SAMPLE].str.match(r"\W?\d|(?i:true|false)$").any()
        return replace(words, code_sign=DECLARED if numerals else None)
    return read_cells(as_text(column), style, form)


def _with_own_dtype(column: pd.Series[Any]) -> pd.Series[Any]:
    """Give numbers and durations that are held as objects their dtype, so they are not parsed."""
    kind = pd.api.types.infer_dtype(column) if column.dtype.kind == "O" else ""
    if kind == "timedelta":
        return pd.to_timedelta(column, errors="coerce")
    if kind in ("decimal", "floating", "mixed-integer-float"):
        numbers = column.astype("Float64")
        # Longer numbers are ids, and keep their digits.
        return column if kind == "decimal" and numbers.abs().gt(2**53).any() else numbers
    if kind in ("mixed", "mixed-integer"):
        typed = column.map(lambda v: isinstance(v, float | Decimal) and v == v).astype(bool)
        return column.mask(typed, column[typed].map(number_text))
    return column


def as_text(column: pd.Series[Any]) -> pd.Series[str]:
    """Return any column as strings, with empty ones for missing values."""
    if column.dtype == object:
        column = column.map(_printable, na_action="ignore")
    return column.astype("str").fillna("").reset_index(drop=True)


def as_series(values: Array) -> pd.Series[Any]:
    """Wrap an array, copying it only if it is read-only, as those that Arrow lends are."""
    return pd.Series(values, copy=not values.flags.writeable)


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


def read_cells(text: pd.Series[str], style: CellFormat, form: Form | None = None) -> ParsedColumn:
    """Convert a column of strings, to ``form`` if that is given."""
    if form in (None, "number") and (plain := _plain_numbers(text, style, form)):
        return plain
    codes, distinct = pd.factorize(text)
    merged, trimmed = pd.factorize(trim(pd.Series(distinct, dtype="str")))
    codes, cells = merged[codes], pd.Series(trimmed, dtype="str")
    counts = np.bincount(codes, minlength=len(cells))
    missing = cells.isin(style.missing).to_numpy(bool)
    lower = cells.str.lower()
    present = ~missing & ~lower.isin(PLACEHOLDERS).to_numpy(bool)

    def reading(form: Form, parsed: ParsedCells) -> ParsedColumn:
        values = np.where(missing, np.nan, parsed.values)
        lost = _tally(cells, counts, np.isnan(values))
        found = (parsed.shown, parsed.doubt, parsed.remarks, parsed.unit, parsed.worded)
        return ParsedColumn(form, pd.Series(values[codes]), lost, *found)

    def words() -> ParsedColumn:
        if not missing.any() and trimmed.equals(distinct):
            return ParsedColumn("words", text)
        cleaned = cells.mask(missing).take(codes).reset_index(drop=True)
        return ParsedColumn("words", cleaned, _tally(cells, counts, missing))

    truth = lower.isin(_BOOLEANS).to_numpy(bool)
    if form is None and truth.any() and truth[present].all():
        return reading("boolean", ParsedCells(lower.map(_BOOLEANS).to_numpy(float)))
    sample = cells[present].iloc[:_SAMPLE]
    digits = form is None and 2 * sum(map(bool, map(_DIGIT.search, sample))) >= max(len(sample), 1)
    digits |= form is None and bool(truth.any())
    if form == "boolean":
        return reading(form, ParsedCells(cells.map(value_key).map(FLAGS).to_numpy(float)))
    if form == "number" or digits:
        parsed = parse_numbers(cells, style.decimal, style.usual_decimal, expected=bool(form))
        parsed.values[truth] = lower[truth].map(_BOOLEANS).to_numpy(float)
        if form or _mostly(parsed.values[present], counts[present]):
            if form or not (why := why_codes(cells[present], counts[present], style.decimal)):
                return reading("number", parsed)
            return replace(words(), code_sign=why)
    if form == "date" or digits:
        parsed = parse_dates(cells, style.order, style.usual_order, expected=bool(form))
        if form or _mostly(parsed.values[present], counts[present]):
            return reading("date", parsed)
    return words()


def _plain_numbers(
    text: pd.Series[str], style: CellFormat, form: Form | None
) -> ParsedColumn | None:
    """Convert quickly a column of nothing but plain numbers and the usual missing cells."""
    if style.decimal == "," or not style.missing <= MISSING:
        return None
    cells, lost = pa.chunked_array(pa.array(text)), {}
    if (numbers := _cast(cells, pa.float64())) is None:
        gaps = pa.array(sorted(style.missing), cells.type)
        if _cast(_without(cells[:_SAMPLE], gaps), pa.float64()) is None:
            return None
        lost = dict(Counter(text[text.isin(style.missing - {""})].tolist()))
        cells = _without(cells, gaps)
        if (numbers := _cast(cells, pa.float64())) is None:
            return None
    values: Floats = numbers.to_numpy(zero_copy_only=False)
    if not 0 < np.count_nonzero(np.isfinite(values)) == len(values) - numbers.null_count:
        return None
    if form is None and may_be_codes(cells):
        return None
    plain = ParsedColumn("number", as_series(values), lost)

    def all_grouped(some: Any) -> bool:
        return pc.all(pc.match_substring_regex(some, _GROUPED)).as_py() is not False

    if not all_grouped(cells[:_SAMPLE]):
        return replace(plain, shown=".")
    dotted = pc.match_substring(cells[:_SAMPLE] if is_whole(values) else cells, ".")
    if style.decimal or not pc.any(dotted).as_py():
        return plain
    if not all_grouped(cells):
        return replace(plain, shown=".")
    # In cells such as 1.234 the point may mark thousands.
    doubt = cells[pc.index(dotted, True).as_py()].as_py()
    return replace(plain, doubt=doubt) if style.usual_decimal == "." else None


def _cast(cells: Any, dtype: Any) -> Any:
    try:
        pc.cast(cells[:_SAMPLE], dtype)
        return pc.cast(cells, dtype)
    except pa.ArrowInvalid:
        return None


def _without(cells: Any, gaps: Any) -> Any:
    return pc.if_else(pc.is_in(cells, gaps), None, cells)


def is_whole(values: Floats) -> bool:
    """Return whether every value that is present is a whole number."""
    return not any(np.any(some > np.floor(some)) for some in (values[:_SAMPLE], values))


def _finite(form: Form, values: Floats) -> ParsedColumn:
    if (infinite := np.isinf(values)).any():
        finite = pd.Series(np.where(infinite, np.nan, values))
        return ParsedColumn(form, finite, {"inf": int(infinite.sum())})
    return ParsedColumn(form, as_series(values))


def _tally(cells: pd.Series[str], counts: Integers, rows: Booleans) -> dict[str, int]:
    return {cell: int(n) for cell, n in zip(cells[rows], counts[rows], strict=True) if cell}


def _mostly(values: Floats, counts: Integers) -> bool:
    """Return whether the cells that failed to parse are accidents, not further categories."""
    failed = np.isnan(values)
    good, bad = int(counts[~failed].sum()), int(counts[failed].sum())
    if not bad or not good:
        return good > 0
    if good >= 4 and bad <= max(1, good // 100):
        return True
    tolerated = good / 2 if failed.sum() <= _FEW_NUMBERS else good / 20
    return bool((~failed).sum() > _FEW_NUMBERS and bad <= tolerated)


def stray_note(name: str, reading: ParsedColumn, style: CellFormat) -> list[str]:
    """Return a note if cells of the column ``name`` were unreadable, else nothing."""
    if not (strays := reading.strays(style)):
        return []
    expected = reading.form if reading.form in ("number", "date") else "value"
    return [
        f"column {quote(name)} has {count(sum(strays.values()), 'cell')} holding no {expected} "
        f"({listing(strays, 3)}), read as missing."
    ]


def doubt_note(
    name: str, reading: ParsedColumn, style: CellFormat, function: str | None = None
) -> list[str]:
    """Return a note if the column ``name`` could be read in two ways, else nothing.

    ``function`` takes the option that settles the doubt, if the user's own call may not.
    """
    if reading.doubt is None:
        return []
    opening = f"in column {quote(name)}, {quote(reading.doubt)} is ambiguous and was read"
    if reading.form == "date":
        used, other = ("day", "month") if "day" in reading.remarks[0] else ("month", "day")
        option = Option("dates", f"{other}-first", function=function)
        return [
            Note(f"{opening} {used} first. If that is wrong, set ", option, ".", kind="ambiguous")
        ]
    role = "a decimal mark" if style.usual_decimal in reading.doubt else "a thousands mark"
    other = "comma" if style.usual_decimal == "." else "point"
    option = Option("decimal", other, function=function)
    return [
        Note(f"{opening} as having {role}. If that is wrong, set ", option, ".", kind="ambiguous")
    ]
