"""Numbers as people write them: decimal commas, thousands marks, signs, units, limits and times."""

from __future__ import annotations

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
    r"|h|hrs?|yrs?|°[CF]?|[kMG]?Hz|[kKMGT]B|[kM]?Wh?|mAh|mV|kcal|kJ|[hkM]?Pa|mmHg|bpm|ppm|px)"
)
_WORD = r"[\pL°][\pL°/.]{0,19}[23]?"
_WITH_UNIT = rf"^(?P<number>[^\pL/]*[0-9])(?P<unit>{SYMBOL}| {_WORD}| ?/ ?(?:5|10|20|100))$"
#: Words that change the number before them, or make it a date or a time.
_NO_UNITS = frozenset(
    {"am", "pm", "k", "thousand", "million", "billion", "bn", "lakh", "crore"}
    | {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}
)
_CLOCK = (
    r"^(?:(?P<sign>-)|(?P<days>[0-9]{1,6}) days?,? )?(?P<hours>[0-9]{1,6}):(?P<minutes>[0-5][0-9])"
    r"(?::(?P<seconds>[0-5][0-9]))?(?P<fraction>\.[0-9]+)? ?(?:(?P<half>[AaPp])\.?[Mm]\.?)?$"
)
_ISO_DURATION = r"^PT([0-9]+)H([0-9]+)M([0-9.]+)S$"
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
    if text[failed].str.contains(":|^PT").any():
        seconds = pd.Series(_parse_times(text))
        if seconds.count() > parsed.values.count():
            remark = "times as seconds"
            return ParsedColumn("number", seconds, remarks=(remark,), unit=SECONDS, worded=True)

    bare, unit = _without_unit(text)
    limited = bare.str.contains(_LIMIT)
    if not (unit or limited.any()):
        return parsed
    parsed = _parse_signed(bare.str.replace(_LIMIT, "", regex=True), style)
    values, remarks = parsed.values, parsed.remarks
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


def _without_unit(cells: pd.Series[str]) -> tuple[pd.Series[str], str | None]:
    """Strip the unit that at least half of these distinct cells end with, and return it too."""
    found = pc.extract_regex(pa.array(cells, pa.large_string()), _WITH_UNIT)
    numbers, units = (pd.Series(pc.struct_field(found, k), cells.index, "str") for k in (0, 1))
    units = units.dropna().str.replace(" ", "")
    if units.empty:
        return cells, None
    keys = units.map({unit: unit_key(unit) for unit in units.unique()})
    key = keys.value_counts().index[0]
    alike = units[keys == key]
    if 2 * len(alike) < cells.str.contains("[0-9]").sum() or key in _NO_UNITS:
        return cells, None
    return numbers.where(cells.index.isin(alike.index), cells), alike.value_counts().index[0]


def unit_key(unit: str) -> str:
    """Return one key for spellings such as ``year`` and ``Years``."""
    key = unit.casefold().rstrip(".")
    return key.removesuffix("s") if len(key) > 2 and "/" not in key else key


def _parse_times(cells: pd.Series[str]) -> Floats:
    """Return clock times and durations as seconds, NaN where a cell is none."""
    cells = cells.str.replace(_ISO_DURATION, r"\1:\2:\3", regex=True)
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
