"""Both tables as one set of rows, with how they are held out and which of them are related."""

from __future__ import annotations

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from tasksim._base import Booleans, Floats, Integers
from tasksim._columns import Encoder, with_gaps
from tasksim._differences._score_tests import Clusters
from tasksim._tasks import FOLDS, Holdout, PreparedTasks, Split, deal_folds

#: Rounding is no difference if its step is at most this share of a column's spread.
_FINE_STEP = 0.2
#: A column's spread counts as at least this share of its size, far above float32's error.
_LEAST_SPREAD = 1e-5
#: Sums and products of float64 numbers are right to about this many digits.
_DIGITS = 12
#: So many digits beyond the fine step are kept if a table holds float32 numbers.
_SINGLE_DIGITS = 3


@dataclass(frozen=True, eq=False)
class PooledRows:
    """The target's rows, then the source's.

    Attributes
    ----------
    X, values : ndarray of shape (rows, features)
        The encoded rows, with gaps filled and with gaps as NaN.
    texts : dict of str to list of str
        The strings of each column of free text.
    categories : dict of str to Series
        The cells of each column of categories, with the rare ones too.
    decimals : dict of int to int
        The places to which each numeric feature was rounded, by its position.
    scored : ndarray of bool
        The rows that ``splits`` test: with times, all but the earliest of each table.
    order : ndarray or None
        With times, how far through its own table's period each row lies, from 0 to 1.
    """

    names: tuple[str, str]
    encoder: Encoder
    X: Floats
    values: Floats
    texts: dict[str, list[str]]
    categories: dict[str, pd.Series[str]]
    decimals: dict[int, int]
    in_target: Booleans
    groups: Integers
    clusters: Clusters
    splits: list[Split]
    scored: Booleans
    order: Floats | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @classmethod
    def pool(cls, pair: PreparedTasks) -> PooledRows:
        """Lay both tables end to end. Labels play no part in how rows are held out."""
        (target, source), encoder, found, seed = pair.tasks, pair.encoder, pair.groups, pair.seed
        X, groups = np.concatenate(pair.X), np.concatenate(found.numbers)
        in_target = np.arange(len(X)) < len(target)
        numbers = [k for k, feature in enumerate(encoder.features) if feature.kind == "number"]
        decimals = {k: _common_decimals(X[in_target, k], X[~in_target, k]) for k in numbers}
        X = rounded(X, decimals)
        order, related = None, [groups]
        if any(map(_is_timed, pair.times)):
            rng = np.random.default_rng(seed)
            order = np.concatenate(
                [
                    _order(times, len(task), rng)
                    for task, times in zip(pair.tasks, pair.times, strict=True)
                ]
            )
            # Rows close in time are alike, so tests also count each stretch of time once.
            stretches = np.where(in_target, len(target), len(source)) ** 0.5
            related.append(pd.factorize(2 * np.floor(order * stretches) + in_target)[0])
        splits = Holdout.plan(in_target.astype(np.intp), groups, seed, order).splits()
        theirs = encoder.texts(source.X)
        return cls(
            (target.name, source.name),
            encoder,
            X,
            with_gaps(X, encoder.features),
            {name: own + theirs[name] for name, own in encoder.texts(target.X).items()},
            encoder.categories([target.X, source.X]),
            decimals,
            in_target,
            groups,
            Clusters(related),
            splits,
            np.any([split.test for split in splits], axis=0),
            order,
            (*pair.notes, *found.notes),
            (*found.warnings, *encoder.warnings),
        )

    @property
    def tables(self) -> tuple[Booleans, Booleans]:
        """Which rows are the target's, and which the source's."""
        return self.in_target, ~self.in_target

    @property
    def positions(self) -> dict[str, list[int]]:
        """Where each column's features are."""
        found: dict[str, list[int]] = {}
        for position, feature in enumerate(self.encoder.features):
            found.setdefault(feature.column, []).append(position)
        return found

    @property
    def larger(self) -> int:
        """The table whose rule is better known: 0 for the target, 1 for the source."""
        target, source = (len(np.unique(self.groups[table])) for table in self.tables)
        return int(source >= target)

    def fewest_groups(self, among: Booleans | bool = True) -> int:
        """Return the number of groups in the table that has fewer of them among these rows."""
        return min(len(np.unique(self.groups[table & among])) for table in self.tables)

    def halve(self, rng: np.random.Generator) -> tuple[Booleans, Booleans]:
        """Return two halves with no group in common: with times, the earlier and the later."""
        first = deal_folds(2, rng, self.in_target.astype(np.intp), groups=self.groups) == 0
        if self.order is None:
            return first, ~first
        early = self.order <= np.median(self.order[self.scored])
        in_both = np.isin(self.groups, np.intersect1d(self.groups[early], self.groups[~early]))
        return early & (first | ~in_both), ~early & (~first | ~in_both)


def rounded(X: Floats, decimals: dict[int, int]) -> Floats:
    """Return a copy of encoded rows, with these features rounded to so many places."""
    X = X.copy()
    for feature, places in decimals.items():
        X[:, feature] = X[:, feature].round(places)
    return X


def _common_decimals(target: Floats, source: Floats) -> int:
    """Return the coarser table's places, so that 0.33 equals 1/3 and float32 equals float64."""
    distinct = np.unique(np.concatenate([target, source]))
    size = np.median(np.abs(distinct)) or 1.0
    spread = max(np.median(np.abs(distinct - np.median(distinct))), _LEAST_SPREAD * size)
    fewest = int(np.clip(np.ceil(-np.log10(_FINE_STEP * spread)), 0, sys.float_info.max_10_exp / 2))
    single = any(np.array_equal(part, part.astype(np.float32)) for part in (target, source))
    most = fewest + (_SINGLE_DIGITS if single else _DIGITS)
    for places in range(fewest, most):
        for part in (target, source):
            if np.all(np.abs(part.round(places) - part) <= (np.abs(part) + spread) / 10**_DIGITS):
                return places
    return most


def _is_timed(times: Floats | None) -> bool:
    """A table with hardly any distinct times, such as one year's, cannot be split by time."""
    return times is not None and len(np.unique(times)) > FOLDS


def _order(times: Floats | None, rows: int, rng: np.random.Generator) -> Floats:
    if times is None or not _is_timed(times):
        times = rng.random(rows)
    return np.asarray((stats.rankdata(times) - 0.5) / rows)
