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
        """Name the values on one side, as in ``<= 5``."""
        below, above = ("<=", ">") if self.strict else ("<", ">=")
        sign = above if upper else below
        if self.quantile:
            return f"{sign} median" if self.value == 0.5 else f"{sign} q{self.value:.4g}"
        return f"{sign} {self.value:.12g}"


@dataclass(frozen=True)
class Cut:
    """Thresholds in the label's own units, and the classes that they part, from the lowest."""

    thresholds: tuple[Threshold, ...]
    classes: tuple[str, ...]

    @classmethod
    def fit(cls, asked: list[Threshold], values: Floats) -> Cut:
        """Place the thresholds among ``values``. Within tasks, classes are named by quantile."""
        placed = _resolve(asked, values)
        if asked[0].within:
            return cls(tuple(placed), _class_names(asked))
        placed = sorted(set(placed))
        return cls(tuple(placed), _class_names(placed))

    def apply(self, values: Floats) -> pd.Series[Any]:
        """Return each value's class, missing where the value is."""
        passed = [values > t.value if t.strict else values >= t.value for t in self.thresholds]
        names = np.array(self.classes, dtype=object)
        return pd.Series(names[np.sum(passed, axis=0)]).mask(np.isnan(values))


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
    if text in _NAMED:
        return [Threshold(k / _NAMED[text], quantile=True) for k in range(1, _NAMED[text])]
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


def _resolve(thresholds: list[Threshold], values: Floats) -> list[Threshold]:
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


def _class_names(thresholds: list[Threshold]) -> tuple[str, ...]:
    """Return the classes from lowest to highest, such as ``<= 5`` and ``> 5``."""
    inner = [f"{a.side(upper=True)}, {b.side(upper=False)}" for a, b in pairwise(thresholds)]
    return (thresholds[0].side(upper=False), *inner, thresholds[-1].side(upper=True))
