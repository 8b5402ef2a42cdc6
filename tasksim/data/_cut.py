"""Cut a numeric label into classes at thresholds or quantiles."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Floats, InputError
from tasksim.data._reader import as_list

_NAMED = {"median": 2, "tertiles": 3, "quartiles": 4, "quintiles": 5}
#: Opens a quantile that each task takes of its own rows, as in "task-median".
WITHIN = "task-"
_POINT = re.compile(r"(>=|<=|>|<|≥|≤)?\s*(q)?(.+)")


@dataclass(frozen=True, order=True)
class Threshold:
    """Values above ``value`` fall in the upper class, and so does ``value`` unless ``strict``.

    A quantile is of all tasks' rows together, or ``within`` each task.
    """

    value: float
    strict: bool = True
    quantile: bool = False
    within: bool = False

    def side(self, *, upper: bool) -> str:
        sign = ("<", "<=", ">=", ">")[2 * upper + self.strict]
        if self.quantile:
            return f"{sign} median" if self.value == 0.5 else f"{sign} q{self.value:.4g}"
        return f"{sign} {self.value:.12g}"


def parse_cut(cut: Any) -> list[Threshold] | None:
    """Return the thresholds: None if no cut is given, and none for ``"none"``."""
    parts = [part.strip().lower() for item in as_list(cut) for part in str(item).split(",")]
    if not parts:
        return None
    if parts == ["none"]:
        return []
    found = [threshold for part in parts for threshold in _parse(part.removeprefix(WITHIN))]
    if not any(part.startswith(WITHIN) for part in parts):
        return found
    if not all(threshold.quantile for threshold in found):
        raise InputError(
            f"Cannot cut at {','.join(parts)!r}. Only quantiles can be taken within each task, as "
            f"in {WITHIN}median or {WITHIN}q0.9."
        )
    return sorted({replace(threshold, within=True) for threshold in found})


def _parse(text: str) -> list[Threshold]:
    if classes := _NAMED.get(text):
        return [Threshold(k / classes, quantile=True) for k in range(1, classes)]
    match = _POINT.fullmatch(text.replace("−", "-"))
    try:
        value = float(match[3]) if match else math.nan
    except ValueError:
        value = math.nan
    if not match or not math.isfinite(value) or (match[2] and not 0 < value < 1):
        raise InputError(
            f"Cannot cut at {text!r}. Give numbers (5 means above 5 against the rest; also '>=6' "
            f"or 4,6), quantiles (q0.9, {', '.join(_NAMED)}), each task's own quantiles "
            f"({WITHIN}median) or none."
        )
    return [Threshold(value, match[1] not in (">=", "≥", "<"), bool(match[2]))]


def resolve(thresholds: list[Threshold], values: Floats) -> list[Threshold]:
    """Turn each quantile into a value of the label."""
    present = values[~np.isnan(values)]
    fixed = []
    for threshold in thresholds:
        if threshold.quantile:
            value = float(np.quantile(present, threshold.value, method="lower"))
            # Nothing lies above the largest value, so a tie there goes to the upper class.
            threshold = Threshold(value, threshold.strict and bool(value < present.max()))
        fixed.append(threshold)
    return fixed


def class_names(thresholds: list[Threshold]) -> list[str]:
    """Return the classes from lowest to highest, such as ``<= 5`` and ``> 5``."""
    inner = [f"{a.side(upper=True)}, {b.side(upper=False)}" for a, b in pairwise(thresholds)]
    return [thresholds[0].side(upper=False), *inner, thresholds[-1].side(upper=True)]


def apply_cut(thresholds: list[Threshold], values: Floats, classes: list[str]) -> pd.Series[Any]:
    """Return each value's class among ``classes``, missing where the value is."""
    passed = [values > t.value if t.strict else values >= t.value for t in thresholds]
    names = np.array(classes, dtype=object)
    return pd.Series(names[np.sum(passed, axis=0)]).mask(np.isnan(values))
