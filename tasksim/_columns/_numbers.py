"""Numbers as people write them: decimal commas, thousands marks, signs, units, limits and times."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tasksim._base import Booleans, Floats, quote
from tasksim._columns._parsed import CellFormat, ParsedColumn

BOOLEANS = {"true": 1.0, "false": 0.0}
#: A currency or percent sign.
SIGN = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫฿¢%‰]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr|zł)"
_LIMIT = r"^[<>≤≥]=? ?"
#: With fewer exact values than this, cells such as <50 name ranges.
_FEWEST_EXACT = 3
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"

PERCENT = "%"
#: The unit of a column in which percentages stand beside fractions, and are read as fractions.
FRACTION = "fraction"
SECONDS = "s"

#: Only these may follow a number without a space, since 12B and 3rd are no measurements.
SYMBOL = (
    r"(?:[kmμun]?g|[kcmμun]?m[23]?|[mdμu]?[lL]|lbs?|oz|ft|in|mi|mph|km/h|m/s|[mμn]?s|sec|min"
    r"|h|hrs?|yrs?|°[CF]?|[kMG]?Hz|[kKMGT]B|[kM]?Wh?|mAh|mV|kcal|kJ|[hkM]?Pa|mmHg|bpm|ppm|px|cc)"
)
_WORD = r"[\pL°][\pL°/.]*[23]?"
_UNIT = rf"{SYMBOL}|[a-z]{{3,12}}|(?: {_WORD}){{1,3}}| ?/ ?(?:5|10|20|100)"
_WITH_UNIT = rf"^(?P<number>[^\pL/]*[0-9])(?P<unit>{_UNIT})$"
#: Words that make the number before them a date or a time.
_NO_UNITS = frozenset(
    {"am", "pm", "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}
)
#: Words that multiply the number before them.
_SCALES = {"k": 1e3, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7}
_SCALES |= {"billion": 1e9, "bn": 1e9}
_SCALED = rf"(?i)^(?P<number>.*[0-9]) (?P<word>{'|'.join(_SCALES)})s?$"
#: Units of time, the longest first, as patterns, with their seconds.
_TIME_UNITS = {
    "w|wks?|weeks?": 604_800,
    "d|days?": 86_400,
    "h|hrs?|hours?": 3600,
    "m|mins?|minutes?": 60,
    "s|secs?|seconds?": 1,
}
#: Units that convert into each other, by their definitions in seconds, grams and metres.
_MEASURES: tuple[Mapping[str, float], ...] = (
    _TIME_UNITS,
    {"kg": 1000, "g": 1, "mg": 0.001, "lbs?": 453.59237, "oz": 28.349523125},
    {
        "km": 1000,
        "m": 1,
        "cm": 0.01,
        "mm": 0.001,
        "mi|miles?": 1609.344,
        "ft": 0.3048,
        "in": 0.0254,
    },
)
_DURATION = "(?i)^(?:PT)?{}$".format(
    "".join(rf"(?:(?P<in{s}>[0-9]+(?:\.[0-9]+)?) ?(?:{u}),? ?)?" for u, s in _TIME_UNITS.items())
)
_CLOCK = (
    r"^(?:(?P<sign>-)|(?P<days>[0-9]{1,6}) days?,? )?(?P<hours>[0-9]{1,6}):(?P<minutes>[0-5][0-9])"
    r"(?::(?P<seconds>[0-5][0-9]))?(?P<fraction>\.[0-9]+)? ?(?:(?P<half>[AaPp])\.?[Mm]\.?)?$"
)
#: Percentages are this many times larger than fractions of the same thing, at the very least.
_PERCENT_RATIO = 10
#: Fractions may exceed 1, as 120% does, but not as a rule.
_LARGEST_TYPICAL_FRACTION = 2


def _pattern(decimal: str, thousands: str) -> str:
    # Groups of two allow the Indian style, 12,34,567.
    groups = rf"[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+"
    indian = rf"[1-9][0-9]?(?:{thousands}[0-9]{{2}})+{thousands}[0-9]{{3}}"
    whole = rf"(?:[0-9]+|{groups}|{indian})"
    return rf"[+-]?(?:{whole}(?:{decimal}[0-9]*)?|{decimal}[0-9]+){_EXPONENT}"


_WITH_POINT = _pattern(r"\.", "[, ']")
_WITH_COMMA = _pattern(",", "[. ']")


def parse_numbers(
    cells: pd.Series[str], style: CellFormat, *, expected: bool = False
) -> ParsedColumn:
    """Parse distinct cells, to NaN where one is no number.

    ``expected`` says that the column is known to hold numbers.
    """
    parsed = _parse_worded(cells, style, expected)
    return replace(parsed, values=parsed.values.fillna(cells.str.lower().map(BOOLEANS)))


def _parse_worded(cells: pd.Series[str], style: CellFormat, expected: bool) -> ParsedColumn:
    """Try bare numbers, then times, then numbers with a unit or a limit such as <5."""
    text = cells if cells.str.isascii().all() else cells.str.normalize("NFKC")
    parsed = _parse_signed(text, style)
    failed = parsed.values.isna() & text.str.contains("[0-9]")
    if not failed.any():
        return parsed
    seconds = pd.Series(_durations(text))
    if text[failed].str.contains(":").any():
        seconds = seconds.fillna(pd.Series(_parse_times(text)))
    if seconds.count() > parsed.values.count():
        remark = "times as seconds"
        return ParsedColumn("number", seconds, remarks=(remark,), unit=SECONDS, worded=True)

    numbers, words = _extract(text, _SCALED)
    scales = words.str.lower().map(_SCALES).astype(float)
    bare, unit = _without_unit(numbers.fillna(text))
    limited = bare.str.contains(_LIMIT)
    if not (unit or limited.any() or scales.count()):
        return parsed
    parsed = _parse_signed(bare.str.replace(_LIMIT, "", regex=True), style)
    values, remarks = parsed.values * scales.fillna(1).to_numpy(), parsed.remarks
    if scales.count():
        remarks += (f"{quote(words.dropna().iloc[0])} as a factor",)
    if unit:
        remarks += (f"numbers with {quote(unit)}",)
    limited &= values.notna()
    if not expected and values[~limited].count() < _FEWEST_EXACT:
        values = values.mask(limited)
    else:
        # Half the limit of detection is the usual stand-in for a value below it.
        below = limited & bare.str.contains("^[<≤]") & (values > 0)
        values = values.mask(below, values / 2)
        for rows, how in ((below, "half"), (limited & ~below, "equal to")):
            if rows.any():
                remarks += (f"cells such as {quote(cells[rows].iloc[0])} as {how} their limit",)
    return replace(parsed, values=values, remarks=remarks, unit=unit or parsed.unit, worded=True)


def _parse_signed(cells: pd.Series[str], style: CellFormat) -> ParsedColumn:
    """Parse under the given decimal mark, else the one that the cells prove, else the usual."""
    text = cells.str.replace("[−–]", "-", regex=True).str.replace("’", "'")
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    bare = text.str.replace(rf"^([+-]?) ?{SIGN} ?", r"\1", regex=True)
    bare = bare.str.replace(rf" ?{SIGN}$", "", regex=True)
    bare = bare.str.replace(r"^\((.*)\)$|^(.+)-$", r"-\1\2", regex=True)
    point = bare.str.fullmatch(_WITH_POINT).to_numpy(bool)
    comma = bare.str.fullmatch(_WITH_COMMA).to_numpy(bool)
    only_point, only_comma = int(np.sum(point & ~comma)), int(np.sum(comma & ~point))
    shown = None
    if only_point or only_comma:
        shown = "." if only_point >= only_comma else ","
    mark = style.decimal or shown or style.usual_decimal
    as_comma = comma & (~point | (mark == ","))
    as_point = point & ~as_comma

    values = np.full(len(cells), np.nan)
    values[as_point] = _floats(bare[as_point].str.replace("[, ']", "", regex=True))
    values[as_comma] = _floats(
        bare[as_comma].str.replace("[. ']", "", regex=True).str.replace(",", ".")
    )
    either = point & comma & bare.str.contains("[.,]").to_numpy(bool)
    ambiguous = cells[either].iloc[0] if either.any() and not (style.decimal or shown) else None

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
    unit = PERCENT if percent else None
    return ParsedColumn("number", pd.Series(values), {}, shown, ambiguous, mark, found, unit)


def _floats(text: pd.Series[str]) -> Floats:
    values: Floats = pc.cast(pa.array(text, pa.large_string()), pa.float64()).to_numpy(False)
    return values


def _extract(cells: pd.Series[str], pattern: str) -> list[pd.Series[str]]:
    """Return each named group of the pattern, which is missing where a cell does not match."""
    found = pc.extract_regex(pa.array(cells, pa.large_string()), pattern)
    groups = range(found.type.num_fields)
    return [pd.Series(pc.struct_field(found, k), cells.index, "str") for k in groups]


def _without_unit(cells: pd.Series[str]) -> tuple[pd.Series[str], str | None]:
    """Strip the unit that at least half of these distinct cells end with, and return it too."""
    numbers, units = _extract(cells, _WITH_UNIT)
    units = units.dropna().str.strip().str.replace("/ ", "/")
    units = units[~units.str.lower().str.replace(" .*", "", regex=True).isin(_NO_UNITS)]
    if units.empty:
        return cells, None
    keys = units.map({unit: unit_key(unit) for unit in units.unique()})
    key = keys.value_counts().index[0]
    alike = units[keys == key]
    if 2 * len(alike) < cells.str.contains("[0-9]").sum():
        return cells, None
    return numbers.where(cells.index.isin(alike.index), cells), alike.value_counts().index[0]


def unit_key(unit: str) -> str:
    """Return one key for spellings such as ``year`` and ``Years``."""
    key = re.sub("[ .]", "", unit.casefold())
    return key.removesuffix("s") if len(key) > 2 and "/" not in key else key


def in_unit(reading: ParsedColumn, unit: str) -> ParsedColumn | None:
    """Convert a time, a mass or a length. Return None if there is no need, or no way."""
    units = (str(reading.unit).lower(), unit.lower())
    for measure in _MEASURES:
        sizes = [size for u in units for names, size in measure.items() if re.fullmatch(names, u)]
        if len(sizes) == 2 and reading.unit != unit:
            remarks = (f"{quote(reading.unit)} converted to {quote(unit)}",)
            values = reading.values.astype(float) * sizes[0] / sizes[1]
            return replace(reading, values=values, unit=unit, remarks=remarks)
    return None


def _durations(cells: pd.Series[str]) -> Floats:
    """Return durations such as 11h 20m as seconds. A column in one unit stays in that unit."""
    parts = np.column_stack([p.replace("", None).astype(float) for p in _extract(cells, _DURATION)])
    given = ~np.isnan(parts)
    given[cells.str.fullmatch("[0-9]+[A-Z]")] = False  # codes such as 3D
    # Beside hours or seconds, m is minutes. Beside weeks alone, it may be months.
    used = np.flatnonzero(given.any(axis=0))
    mixed = len(used) > 1 and (given.sum(axis=1).max() > 1 or np.all(np.diff(used) == 1))
    mixed |= cells.str.startswith("PT").any()
    seconds = np.nan_to_num(parts) @ list(_TIME_UNITS.values())
    return np.where(given.any(axis=1) & mixed, seconds, np.nan)


def _parse_times(cells: pd.Series[str]) -> Floats:
    """Return times such as 4:35 PM and 26:30:00 as seconds, NaN where a cell is none."""
    found = pc.extract_regex(pa.array(cells, pa.large_string()), _CLOCK)

    def text(name: str) -> pd.Series[str]:
        return pd.Series(pc.struct_field(found, name), dtype="str")

    def number(name: str) -> Floats:
        return text(name).replace("", "0").astype(float).to_numpy()

    half = text("half").str.lower()
    hours = number("hours")
    hours = np.where(half.isin(["a", "p"]), hours % 12 + 12 * (half == "p"), hours)
    seconds = 3600 * (24 * number("days") + hours) + 60 * number("minutes") + number("seconds")
    # In 1:02.5 the fraction shows that the parts are minutes and seconds.
    seconds = np.where((text("seconds") == "") & (text("fraction") != ""), seconds / 60, seconds)
    return np.where(text("sign") == "-", -1, 1) * (seconds + number("fraction"))


def typical_size(values: Floats) -> float:
    """Return the median magnitude of the values other than 0, or 0 if there are none."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if len(sizes) else 0.0


def are_fractions(plain: float, percent: float) -> bool:
    """Return whether plain numbers are fractions, from their typical size and the percentages'."""
    return 0 < plain <= _LARGEST_TYPICAL_FRACTION and percent > _PERCENT_RATIO * plain


def as_percent(fractions: Floats) -> Floats:
    """Return 100 times the fractions, without the error that makes 0.07 into 7.000000000000001."""
    return np.round(100 * fractions, 10)
