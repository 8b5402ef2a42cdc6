"""Which columns have shifted between the tables, how far and which way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tasksim._base import Floats, quote
from tasksim._columns import from_days, word_flags
from tasksim._differences._conditions import Candidates, Condition, describe
from tasksim._differences._finding import LEVEL, amounts, percent
from tasksim._differences._rows import PooledRows
from tasksim._differences._score_tests import ScoreTest, two_sided

#: A shift is one of spread if it is at least this share as large the other way.
_BOTH_WAYS = 0.5


@dataclass(frozen=True)
class _Shift:
    """The condition on one feature that most tells the tables apart."""

    condition: Condition
    target: float
    source: float
    both_ways: bool = False

    @property
    def size(self) -> float:
        return abs(self.target - self.source)


def column_table(rows: PooledRows, candidates: Candidates) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return a row for each column, the most shifted first, and the kind of each one's shift."""
    features = rows.encoder.features
    z = ScoreTest.within(rows.in_target, rows.clusters).z_scores(candidates.met)
    least = np.ones(len(features))
    np.minimum.at(least, [c.feature for c in candidates.conditions], two_sided(z, len(z)))
    members: dict[str, list[int]] = {}
    for position, feature in enumerate(features):
        members.setdefault(feature.column, []).append(position)
    records, kinds = {}, dict[str, str]()
    for column, positions in members.items():
        shift = _largest([_shift(rows, position) for position in positions])
        condition = shift.condition.rounded(rows.values, features)
        kinds[column] = features[condition.feature].kind
        direction, words = _direction(rows, shift)
        p_value = float(least[positions].min())
        records[column] = {
            "shift": shift.size,
            "p_value": p_value,
            "differs": p_value < LEVEL,
            "direction": direction,
            "condition": describe((condition,), rows.values, features)
            if np.isfinite(condition.cut)
            else "",
            "target_share": shift.target,
            "source_share": shift.source,
            "sentence": words,
        }
        if column in rows.texts:
            records[column] |= _telling_word(rows, column)
    table = pd.DataFrame.from_dict(records, orient="index").rename_axis("column")
    return table.sort_values(["differs", "shift"], ascending=False, kind="stable"), kinds


def _telling_word(rows: PooledRows, column: str) -> dict[str, str | float]:
    """Describe a text column by the word whose share of the rows differs most, if any does."""
    words, flags = word_flags(rows.texts[column])
    target, source = (flags[table].mean(axis=0) for table in rows.tables)
    if not (gaps := np.abs(target - source)).any():
        return {"condition": ""}
    k = int(gaps.argmax())
    often = f"{'more' if target[k] > source[k] else 'less'} often"
    return {
        "condition": f"{column} has {words[k]}",
        "target_share": float(target[k]),
        "source_share": float(source[k]),
        "sentence": f"{column} {often} has {words[k]} in {rows.names[0]} "
        f"({percent(target[k])} against {percent(source[k])})",
    }


def _largest(shifts: Sequence[_Shift]) -> _Shift:
    """Of two categories that shift equally, name the one that the target has more of."""
    return max(shifts, key=lambda shift: (round(shift.size, 9), shift.target > shift.source))


def _present(rows: PooledRows, feature: int) -> list[Floats]:
    column = rows.values[:, feature]
    return [np.sort(column[table & ~np.isnan(column)]) for table in rows.tables]


def _shift(rows: PooledRows, feature: int) -> _Shift:
    """Find the widest gap between the cumulative distributions, as Kolmogorov and Smirnov do."""
    parts = _present(rows, feature)
    cuts = np.unique(np.concatenate(parts))[:-1]
    if not len(cuts) or not all(map(len, parts)):
        return _Shift(Condition(feature, np.inf, True), 0.0, 0.0)
    target, source = (1 - np.searchsorted(part, cuts, "right") / len(part) for part in parts)
    gaps = target - source
    widest = int(np.abs(gaps).argmax())
    both_ways = min(gaps.max(), -gaps.min()) > _BOTH_WAYS * abs(gaps[widest])
    condition = Condition(feature, float(cuts[widest]), True)
    return _Shift(condition, float(target[widest]), float(source[widest]), bool(both_ways))


def _direction(rows: PooledRows, shift: _Shift) -> tuple[str, str]:
    """Say how the target's column lies beside the source's, in a word or two and in a clause."""
    feature, name = rows.encoder.features[shift.condition.feature], rows.names[0]
    column, more = feature.column, shift.target > shift.source
    if not shift.size:
        return "same", f"{column} is the same in both"
    if feature.kind == "text":
        return "other wording", f"{column} is worded differently"
    often = f"{'more' if more else 'less'} often"
    shares = f"in {name} ({percent(shift.target)} against {percent(shift.source)})"
    if feature.kind == "missing":
        return f"{often} missing", f"{column} is {often} missing {shares}"
    if feature.kind == "level":
        direction = f"{often} {quote(feature.level)}"
        return direction, f"{column} is {direction} {shares}"
    parts = _present(rows, shift.condition.feature)
    if len(both := np.unique(np.concatenate(parts))) == 2 and feature.kind == "number":
        return "higher" if more else "lower", f"{column} is {often} {both[1]:g} {shares}"
    if shift.both_ways:
        ranges = [np.ptp(np.quantile(part, [0.1, 0.9])) for part in parts]
        direction = "more spread out" if ranges[0] > ranges[1] else "less spread out"
        return direction, f"{column} is {direction} in {name}"
    measure, centres = "median", [float(np.median(part)) for part in parts]
    if centres[0] == centres[1]:
        measure, centres = "mean", [float(part.mean()) for part in parts]
    direction, texts = "higher" if more else "lower", amounts(*centres)
    if feature.kind == "date":
        direction = "later" if more else "earlier"
        texts = [str(day)[:10] for day in from_days(np.array(centres) + feature.first_day)]
    if (centres[0] > centres[1]) != more:
        return direction, f"{column} is mostly {direction} in {name}"
    return direction, f"{column} is {direction} in {name} ({measure} {' against '.join(texts)})"
