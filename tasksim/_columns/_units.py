"""Units after numbers, clock times, and percentages against fractions."""

from __future__ import annotations

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tasksim._base import Floats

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
_LARGEST_TYPICAL_FRACTION = 2


def without_unit(cells: pd.Series[str]) -> tuple[pd.Series[str], str | None]:
    """Strip the unit that at least half of these distinct cells end with, and return it too."""
    found = pc.extract_regex(pa.array(cells, pa.large_string()), _WITH_UNIT)
    numbers, units = (pd.Series(pc.struct_field(found, k), cells.index, "str") for k in (0, 1))
    spellings = units.str.replace(" ", "").value_counts()
    tally = Counter[str]()
    for spelling, number in spellings.items():
        tally[unit_key(str(spelling))] += number
    key, number = next(iter(tally.most_common(1)), ("", 0))
    if not number or 2 * number < cells.str.contains("[0-9]").sum() or key in _NO_UNITS:
        return cells, None
    alike = [str(spelling) for spelling in spellings.index if unit_key(str(spelling)) == key]
    return numbers.where(units.str.replace(" ", "").isin(alike), cells), alike[0]


def unit_key(unit: str) -> str:
    """Return one key for spellings such as ``year`` and ``Years``."""
    key = unit.casefold().rstrip(".")
    return key.removesuffix("s") if len(key) > 2 and "/" not in key else key


def parse_times(cells: pd.Series[str]) -> Floats:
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
