"""The first question: do the inputs differ, and does the target lie beyond the source's rows?"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.neighbors import NearestNeighbors

from tasksim._base import Floats, Integers
from tasksim._columns import Feature, word_flags
from tasksim._differences._conditions import Candidates, Condition
from tasksim._differences._rows import PooledRows
from tasksim._differences._score_tests import (
    LEVEL,
    Measurement,
    ScoreTest,
    combined,
    detectable,
    two_sided,
)
from tasksim._tasks import CROSS_VALIDATION_INFLATION, PreparedTasks
from tasksim.similarity import HeldOutFit, Predictor

#: The level is shared by tests of the columns' cuts, of values that one table lacks, and of a
#: classifier of the tables.
_CUTS_SHARE = 0.65
_UNSEEN_SHARE = 0.2
_CLASSIFIER_SHARE = 0.15
_MOST_CONDITIONS = 1000
_PARTS = 10
#: A shift is one of spread if it is at least this share as large the other way.
_BOTH_WAYS = 0.5
#: Chernoff's bound holds at any of these exponents, and the best is taken.
_EXPONENTS = np.geomspace(0.01, 20, 30)
#: A row is outside the source if it is farther from it than this share of the source's own rows.
_USUAL_GAPS = 0.99
#: So is a row that passes a column's range in the source by this share of that range.
_BEYOND = 0.1
_MOST_MEASURED = 1500


@dataclass(frozen=True)
class UnseenValues:
    """Values that only one table has, the commonest first. ``side`` is 0 if that is the target."""

    side: int
    values: list[Any]
    rows: int
    share: float
    p_value: float


@dataclass(frozen=True, eq=False)
class ColumnShift:
    """What most tells the tables apart in one column, and the share of each that it holds for.

    That is ``unseen`` if there is one, or else ``word`` for a text, or else ``condition``.
    ``parts`` are each table's sorted values of the feature, and ``size`` is the gap in shares.
    """

    feature: Feature
    condition: Condition
    parts: list[Floats]
    shares: tuple[float, float] = (0.0, 0.0)
    size: float = 0.0
    both_ways: bool = False
    p_value: float = 1.0
    word: str | None = None
    unseen: UnseenValues | None = None

    @property
    def differs(self) -> bool:
        return self.p_value < LEVEL


@dataclass(frozen=True, eq=False)
class InputShift:
    """The inputs' differences. ``table`` predicts which table each row is in."""

    rows: PooledRows
    candidates: Candidates
    table: HeldOutFit
    unseen: dict[str, UnseenValues]
    outside: float

    @classmethod
    def measure(cls, rows: PooledRows, predictor: Predictor, seed: int) -> InputShift:
        """Compare the columns one by one, and all together."""
        width = rows.X.shape[1]
        parts = int(np.clip(_MOST_CONDITIONS // width, 2, _PARTS))
        candidates = Candidates.at_quantiles(rows.values, range(width), parts)
        table = predict_table(rows, predictor, seed)
        return cls(rows, candidates, table, _unseen_values(rows), _outside(rows, seed))

    @cached_property
    def columns(self) -> list[ColumnShift]:
        """Each column's shift, the largest first."""
        rows, found = self.rows, []
        z = ScoreTest.within(rows.in_target, rows.clusters).z_scores(self.candidates.met)
        owners = [condition.feature for condition in self.candidates.conditions]
        p_values = two_sided(z, len(z) / _CUTS_SHARE)
        for column, positions in rows.positions.items():
            # Of two categories that shift equally, name the one that the target has more of.
            shifts = (_widest_gap(rows, position) for position in positions)
            shift = max(shifts, key=lambda s: (round(s.size, 9), s.shares[0] > s.shares[1]))
            p_value = float(p_values[np.isin(owners, positions)].min(initial=1))
            shift = replace(shift, p_value=p_value)
            if column in rows.texts:
                shift = _with_telling_word(rows, shift)
            elif column in self.unseen:
                shift = _with_unseen(shift, self.unseen[column])
            found.append(shift)
        return sorted(found, key=lambda shift: (not shift.differs, -shift.size))

    @property
    def moved(self) -> list[ColumnShift]:
        """The columns that differ."""
        return [shift for shift in self.columns if shift.differs]

    def p_value(self, strata: Integers | None = None) -> float:
        """Test whether the inputs differ, over all rows or within each stratum."""
        test = ScoreTest.within(self.rows.in_target, self.rows.clusters, strata)
        z = test.z_scores(self.candidates.met)
        joint = test.among(self.rows.scored).z_scores(self._ranks[:, None])[0]
        return combined(
            (two_sided(z, len(z)).min(initial=1), _CUTS_SHARE),
            (min((each.p_value for each in self.unseen.values()), default=1), _UNSEEN_SHARE),
            (special.ndtr(-joint / CROSS_VALIDATION_INFLATION**0.5), _CLASSIFIER_SHARE),
        )

    @property
    def _ranks(self) -> Floats:
        score = (self.table.linear + self.table.trees)[:, 1]
        ranks = np.zeros(len(score))
        for split in self.rows.splits:
            ranks[split.test] = (stats.rankdata(score[split.test]) - 0.5) / split.test.sum()
        return ranks

    @cached_property
    def measured(self) -> Measurement:
        """The answer to the question."""
        test = ScoreTest.within(self.rows.in_target, self.rows.clusters)
        # The mean ranks of two samples differ by the area under the ROC curve, less a half.
        separation = 2 * test.among(self.rows.scored).estimates(self._ranks[:, None])[0][0]
        size = float(np.clip(max([separation, *(shift.size for shift in self.moved)]), 0, 1))
        errors = test.estimates(self.candidates.met)[1]
        missed = detectable(errors.max(initial=0), max(len(errors), 1) / _CUTS_SHARE)
        return Measurement(self.p_value(), size, min(missed, 1.0))


def _widest_gap(rows: PooledRows, position: int) -> ColumnShift:
    """Find the widest gap between the cumulative distributions, as Kolmogorov and Smirnov do."""
    column, features = rows.values[:, position], rows.encoder.features
    parts = [np.sort(column[table & ~np.isnan(column)]) for table in rows.tables]
    cuts = np.unique(np.concatenate(parts))[:-1]
    if not len(cuts) or not all(map(len, parts)):
        return ColumnShift(features[position], Condition(position, np.inf, True), parts)
    target, source = (1 - np.searchsorted(part, cuts, "right") / len(part) for part in parts)
    gaps = target - source
    widest = int(np.abs(gaps).argmax())
    size = float(abs(gaps[widest]))
    both_ways = bool(min(gaps.max(), -gaps.min()) > _BOTH_WAYS * size)
    shares = float(target[widest]), float(source[widest])
    condition = Condition(position, float(cuts[widest]), True)
    return ColumnShift(features[position], condition, parts, shares, size, both_ways)


def _with_telling_word(rows: PooledRows, shift: ColumnShift) -> ColumnShift:
    """Describe a text column by the word whose share of the rows differs most, if any does."""
    words, flags = word_flags(rows.texts[shift.feature.column])
    target, source = (flags[table].mean(axis=0) for table in rows.tables)
    if np.array_equal(target, source):
        return shift
    k = int(np.abs(target - source).argmax())
    return replace(shift, word=words[k], shares=(float(target[k]), float(source[k])))


def _with_unseen(shift: ColumnShift, unseen: UnseenValues) -> ColumnShift:
    """Describe a column by the values that one table lacks, if they are most of its shift."""
    p_value = min(shift.p_value, unseen.p_value / _UNSEEN_SHARE)
    if unseen.p_value >= LEVEL * _UNSEEN_SHARE or (shift.differs and 2 * unseen.share < shift.size):
        return replace(shift, p_value=p_value)
    shares = (0.0, unseen.share) if unseen.side else (unseen.share, 0.0)
    size = max(shift.size, unseen.share)
    return replace(shift, unseen=unseen, shares=shares, size=size, p_value=p_value)


def _unseen_values(rows: PooledRows) -> dict[str, UnseenValues]:
    """Test for categories that only one table has, and for a code at the end of a number's range.

    A category is taken to be new in the target, unless only the source's side is significant.
    """
    cells: dict[str, pd.Series[Any]] = dict(rows.categories)
    for position in rows.decimals:
        column = pd.Series(rows.values[:, position])
        codes = column.isin([column.min(), column.max()]) & column.duplicated(keep=False)
        if codes.any():
            cells[rows.encoder.features[position].column] = column.where(codes)
    found = {}
    for name, values in cells.items():
        target, source = (_only_in(rows, values, side, 2 * len(cells)) for side in (0, 1))
        clear = target.p_value < max(source.p_value, LEVEL * _UNSEEN_SHARE)
        found[name] = target if clear else source
    return found


def _only_in(rows: PooledRows, cells: pd.Series[Any], side: int, tests: int) -> UnseenValues:
    """Count one table's rows whose value the other lacks, and bound the chance of so many.

    If the tables are alike, a value held by n groups is in this one alone with the chance q^n,
    where q is its share of the groups. Chernoff's bound on the total of those n is the p-value.
    """
    codes, values = pd.factorize(cells)
    table, known = rows.tables[side], codes >= 0
    counts = np.bincount(codes[known], minlength=len(values))
    alone = ~np.isin(np.arange(len(values)), codes[~table])
    # Each pair of a value and a group is counted once.
    stride = rows.groups.max() + 1
    pairs = np.unique(codes[known] * stride + rows.groups[known])
    groups = np.bincount(pairs // stride, minlength=len(values))
    own, other = (len(np.unique(rows.groups[part])) for part in (table, ~table))
    log_chance = groups[:, None] * np.log(own / (own + other))
    moments = np.logaddexp(np.log1p(-np.exp(log_chance)), log_chance + groups[:, None] * _EXPONENTS)
    bound = np.exp(np.min(moments.sum(axis=0) - groups[alone].sum() * _EXPONENTS, initial=0))
    commonest = values[alone][np.argsort(-counts[alone], kind="stable")].tolist()
    held = int(counts[alone].sum())
    return UnseenValues(side, commonest, held, held / table.sum(), float(min(bound * tests, 1)))


def predict_table(rows: PooledRows, predictor: Predictor, seed: int) -> HeldOutFit:
    """Predict each row's table from its inputs; the second column is the target."""
    tables = np.column_stack([~rows.in_target, rows.in_target]).astype(float)
    return predictor.held_out(tables, rows.splits, np.ones(len(tables), dtype=bool), seed)


def share_outside(pair: PreparedTasks) -> float:
    """Return ``differences(target, source).outside``, without asking its questions."""
    return _outside(PooledRows.pool(pair), pair.seed)


def _outside(rows: PooledRows, seed: int) -> float:
    """Return the share of the target beyond the source's rows, less what similar data would give.

    Rows of both tables are measured against source rows of other groups.
    """
    rng = np.random.default_rng(seed)
    source = rows.X[~rows.in_target]
    low, high = source.min(axis=0), source.max(axis=0)
    margin, target = _BEYOND * (high - low), rows.X[rows.in_target]
    beyond = ((target < low - margin) | (target > high + margin)).any(axis=1)
    flags = np.array([feature.kind in ("level", "missing") for feature in rows.encoder.features])
    spread = np.where(flags | (high == low), 2 * np.ptp(rows.X, axis=0), source.std(axis=0))
    X = np.round((rows.X - low) / np.where(spread > 0, spread, 1), 6)
    gaps = np.full(len(X), np.nan)
    measured = rng.random(len(X)) * np.where(rows.in_target, len(target), len(source))
    for split in rows.splits:
        known = rng.permutation(X[split.train & ~rows.in_target])[: 2 * _MOST_MEASURED]
        if len(known) and (asked := split.test & (measured < _MOST_MEASURED)).any():
            index = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(known)
            gaps[asked] = np.round(index.kneighbors(X[asked])[0][:, 0], 4)
    own, theirs = gaps[~rows.in_target], gaps[rows.in_target]
    own, seen = own[~np.isnan(own)], ~np.isnan(theirs)
    if not len(own) or not seen.any():
        return float(beyond.mean())
    far = beyond[seen] | (theirs[seen] > np.quantile(own, _USUAL_GAPS, method="higher"))
    return float(max(beyond.mean(), (far.mean() - 1 + _USUAL_GAPS) / _USUAL_GAPS))
