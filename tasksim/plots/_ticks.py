"""Ticks in a column's own units, for an axis that Plotly knows only as a unit length."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tasksim._base import Floats, shorten
from tasksim.plots._theme import plain

if TYPE_CHECKING:
    from tasksim.similarity import Axis

_MOST_TICKS = 7
_LONGEST_LEVEL = 18
#: Steps between dates, as a NumPy unit and a number of them, shortest first.
_DATE_STEPS = (
    *(("m", n) for n in (1, 10, 30, 60, 180, 360, 720)),
    *(("D", n) for n in (1, 2, 7, 14)),
    *(("M", n) for n in (1, 3, 6)),
    *(("Y", n) for n in (1, 2, 5, 10, 25, 50, 100, 1000)),
)
_MINUTES_A_DAY = 1440


def axis_ticks(axis: Axis) -> tuple[Floats, list[str]]:
    """Return the values at which an axis has ticks, and their texts."""
    if axis.levels:
        names = [plain(shorten(name, _LONGEST_LEVEL)) for name in axis.levels]
        return np.arange(len(names), dtype=float), names
    low, high = axis.limits
    if axis.feature.kind == "date":
        return _dates(low, high, axis.feature.first_day)
    least = (high - low) / _MOST_TICKS
    power = 10 ** np.floor(np.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    values = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
    if axis.marks is not None and len(axis.marks) <= len(values):
        values = axis.marks
    comma = "," if np.abs(values).max(initial=0) >= 10_000 else ""
    return values, [f"{value:{comma}.10g}" for value in values]


def _dates(low: float, high: float, first_day: float) -> tuple[Floats, list[str]]:
    minutes = np.round((np.array([low, high]) + first_day) * _MINUTES_A_DAY).astype(np.int64)
    for unit, step in _DATE_STEPS:
        first, last = minutes.astype("datetime64[m]").astype(f"datetime64[{unit}]").astype(np.int64)
        if (last - first) // step < _MOST_TICKS - 1:
            break
    moments = (np.arange(first // step + 1, last // step + 1) * step).astype(f"datetime64[{unit}]")
    days = moments.astype("datetime64[m]").astype(np.int64) / _MINUTES_A_DAY
    return days - first_day, [str(moment).replace("T", " ") for moment in moments]
