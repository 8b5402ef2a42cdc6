"""A tree's cell in words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tasksim._columns import Feature
from tasksim.rules import Box

_LEAST_DIGITS = 4
_SECONDS_A_DAY = 86_400


def describe_box(box: Box, features: Sequence[Feature]) -> str:
    """Return a box of ``Leaves.boxes`` as conditions, such as "dose > 40 and site is York"."""
    parts = [_condition(features[column], *ends) for column, ends in box.items()]
    return " and ".join(parts) or "all rows"


def _condition(feature: Feature, low: float, high: float) -> str:
    holds = high == np.inf
    if feature.kind == "level":
        return f"{feature.column} {'is' if holds else 'is not'} {feature.level}"
    if feature.kind == "missing":
        return f"{feature.column} is {'missing' if holds else 'present'}"
    if feature.kind == "date":
        name, (lower, upper) = feature.column, _dates(feature, low, high)
    else:
        name, (lower, upper) = feature.name, _numbers(low, high)
    if holds:
        return f"{name} > {lower}"
    return f"{name} ≤ {upper}" if low == -np.inf else f"{lower} < {name} ≤ {upper}"


def _numbers(low: float, high: float) -> list[str]:
    """Write both ends with enough digits to differ, and with a decimal beyond the whole part."""
    digits = next((d for d in range(_LEAST_DIGITS, 17) if f"{low:.{d}g}" != f"{high:.{d}g}"), 17)
    return [f"{end:.{max(digits, len(f'{abs(end):.0f}') + 1)}g}" for end in (low, high)]


def _dates(feature: Feature, low: float, high: float) -> list[str]:
    """Write both ends as days, or to the second where a cut falls within a day's times."""
    days = np.nan_to_num([low, high], posinf=0, neginf=0) + feature.first_day
    moments = np.round(days * _SECONDS_A_DAY).astype(np.int64).astype("datetime64[s]")
    # Cuts between whole days fall at midnight or noon.
    if np.allclose(2 * days, np.round(2 * days), rtol=0, atol=0.01):
        moments = (np.round(2 * days) // 2).astype(np.int64).astype("datetime64[D]")
    return [str(moment).replace("T", " ") for moment in moments]
