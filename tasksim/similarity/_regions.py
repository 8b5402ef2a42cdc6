"""A region of the inputs in words. Every cell and region that a result names is written here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tasksim._base import listing
from tasksim._columns import Feature
from tasksim.rules import Box

#: So many significant digits tell any two floats apart.
_MOST_DIGITS = 17
_SECONDS_A_DAY = 86_400


def describe_box(
    box: Box,
    features: Sequence[Feature],
    *,
    value_names: Mapping[int, Mapping[Any, str]] | None = None,
    words: Sequence[str] = (),
    digits: int = 4,
) -> str:
    """Return a box as conditions, such as "dose > 40 and site is York".

    Parameters
    ----------
    box : dict
        The interval (low, high] of each feature that is bounded, by its position.
    features : sequence of Feature
        What each position stands for.
    value_names : dict, optional
        For features that take a few values, by position, the name of each value.
    words : sequence of str
        Positions beyond the features are 0/1 flags, of whether the text has these words.
    digits : int
        The fewest significant digits of a bound.
    """
    value_names = value_names or {}
    bounded = {k: ends for k, ends in box.items() if ends != (-np.inf, np.inf)}
    plain = {k: ends for k, ends in bounded.items() if k < len(features)}
    named_columns = {features[k].column for k, (_, high) in plain.items() if high == np.inf}
    conditions, excluded = [], dict[str, list[str]]()
    for position, (low, high) in plain.items():
        feature = features[position]
        if position in value_names:
            conditions.append(_some_values(feature, value_names[position], low, high))
        elif feature.kind == "level" and high < np.inf:
            excluded.setdefault(feature.column, []).append(str(feature.level))
        else:
            conditions.append(_condition(feature, low, high, digits))
    for column, levels in excluded.items():
        if column not in named_columns:  # "site is York" makes "site is not Leeds" needless
            conditions.append(f"{column} is not {_any_of(levels)}")
    has = {words[k - len(features)]: box[k][1] == np.inf for k in bounded if k not in plain}
    if has:
        conditions.append(_text_condition(has))
    return " and ".join(filter(None, conditions)) or "all rows"


def _condition(feature: Feature, low: float, high: float, digits: int) -> str:
    above = high == np.inf
    if feature.kind == "level":
        return f"{feature.column} is {feature.level}"
    if feature.kind == "missing":
        return f"{feature.column} is {'missing' if above else 'present'}"
    if feature.kind == "date":
        name, (lower, upper) = feature.column, _dates(feature, low, high)
    else:
        name, (lower, upper) = feature.name, _numbers(low, high, digits)
    if above:
        return f"{name} > {lower}"
    return f"{name} ≤ {upper}" if low == -np.inf else f"{lower} < {name} ≤ {upper}"


def _some_values(feature: Feature, names: Mapping[float, str], low: float, high: float) -> str:
    """Name the values inside the interval, or those outside it if they are clearly fewer."""
    inside = [name for value, name in names.items() if low < value <= high]
    outside = [name for value, name in names.items() if not low < value <= high]
    subject = feature.name if feature.kind == "number" else feature.column
    if not outside:
        return ""
    if len(inside) > len(outside) + 1:
        return f"{subject} is not {_any_of(outside)}"
    return f"{subject} is {_any_of(inside) or 'nothing'}"


def _text_condition(has: Mapping[str, bool]) -> str:
    """Write, for example, "the text has “good” but not “not” or “bad”"."""
    present = listing([word for word in has if has[word]], len(has), quoted=False)
    absent = _any_of([word for word in has if not has[word]])
    if present and absent:
        return f"the text has {present} but not {absent}"
    return f"the text has {present}" if present else f"the text has no {absent}"


def _any_of(names: Sequence[str]) -> str:
    return listing(names, len(names), quoted=False, conjunction="or")


def _numbers(low: float, high: float, digits: int) -> list[str]:
    """Write both ends with enough digits to differ, and with a decimal beyond the whole part."""
    while digits < _MOST_DIGITS and f"{low:.{digits}g}" == f"{high:.{digits}g}":
        digits += 1
    return [f"{end:.{max(digits, len(f'{abs(end):.0f}') + 1)}g}" for end in (low, high)]


def _dates(feature: Feature, low: float, high: float) -> list[str]:
    """Write both ends as days, or to the second where a cut falls within a day's times."""
    days = np.nan_to_num([low, high], posinf=0, neginf=0) + feature.first_day
    moments = np.round(days * _SECONDS_A_DAY).astype(np.int64).astype("datetime64[s]")
    # Cuts between whole days fall at midnight or noon.
    if np.allclose(2 * days, np.round(2 * days), rtol=0, atol=0.01):
        moments = (np.round(2 * days) // 2).astype(np.int64).astype("datetime64[D]")
    return [str(moment).replace("T", " ") for moment in moments]
