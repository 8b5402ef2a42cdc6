"""The first question: do the inputs differ, and does the target lie beyond the source's rows?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.neighbors import NearestNeighbors

from tasksim._base import Floats, Integers, listing
from tasksim._differences._columns import column_table
from tasksim._differences._conditions import Candidates
from tasksim._differences._finding import LEVEL, Finding, detectable, percent, points
from tasksim._differences._rows import PooledRows
from tasksim._differences._score_tests import ScoreTest, combined, two_sided
from tasksim._tasks import CROSS_VALIDATION_INFLATION, PreparedTasks
from tasksim.similarity import HeldOutFit, Predictor

#: The columns' tests get this share of the level, and the classifier's test the rest.
_COLUMNS_SHARE = 0.8
_MOST_CONDITIONS = 1000
_PARTS = 10
#: A row is outside the source if it is farther from it than this share of the source's own rows.
_USUAL_GAPS = 0.99
#: So is a row that passes a column's range in the source by this share of that range.
_BEYOND = 0.1
_MOST_MEASURED = 1500
_WORTH_SAYING = 0.03
_MOST_NAMED = 2


@dataclass(frozen=True, eq=False)
class InputShift:
    """The inputs' differences.

    ``table`` predicts which table each row is in. ``kinds`` has, for each column, the kind of
    its feature that shifted most, such as "missing".
    """

    rows: PooledRows
    candidates: Candidates
    table: HeldOutFit
    columns: pd.DataFrame
    kinds: dict[str, str]
    outside: float

    @classmethod
    def measure(cls, rows: PooledRows, predictor: Predictor, seed: int) -> InputShift:
        """Compare the columns one by one, and all together."""
        width = rows.X.shape[1]
        parts = int(np.clip(_MOST_CONDITIONS // width, 2, _PARTS))
        candidates = Candidates.at_quantiles(rows.values, range(width), parts)
        table = predict_table(rows, predictor, seed)
        columns, kinds = column_table(rows, candidates)
        return cls(rows, candidates, table, columns, kinds, _outside(rows, seed))

    def p_value(self, strata: Integers | None = None) -> float:
        """Test whether the inputs differ, over all rows or within each stratum."""
        test = ScoreTest.within(self.rows.in_target, self.rows.clusters, strata)
        z = test.z_scores(self.candidates.met)
        joint = test.among(self.rows.scored).z_scores(self._ranks[:, None])[0]
        return combined(
            (two_sided(z, len(z)).min(initial=1), _COLUMNS_SHARE),
            (special.ndtr(-joint / CROSS_VALIDATION_INFLATION**0.5), 1 - _COLUMNS_SHARE),
        )

    @property
    def _ranks(self) -> Floats:
        score = (self.table.linear + self.table.trees)[:, 1]
        ranks = np.zeros(len(score))
        for split in self.rows.splits:
            ranks[split.test] = (stats.rankdata(score[split.test]) - 0.5) / split.test.sum()
        return ranks

    def finding(self) -> Finding:
        """Answer the question."""
        rows, columns, p_value = self.rows, self.columns, self.p_value()
        test = ScoreTest.within(rows.in_target, rows.clusters)
        # The mean ranks of two samples differ by the area under the ROC curve, less a half.
        separation = 2 * test.among(rows.scored).estimates(self._ranks[:, None])[0][0]
        shifted = columns[columns["differs"]]
        size = float(np.clip(max([separation, *shifted["shift"]]), 0, 1))
        errors = test.estimates(self.candidates.met)[1]
        missed = min(1.0, detectable(errors.max(initial=0), max(len(errors), 1) / _COLUMNS_SHARE))
        if p_value >= LEVEL:
            sentence = "No difference was found in the inputs. " + (
                f"A shift of up to {points(missed)} in the share of rows above some value of a "
                "column could have been missed."
                if missed < 1
                else "With so few rows, any shift could have been missed."
            )
            return Finding(sentence, p_value, size, missed)
        if len(shifted):
            clauses = listing(shifted["sentence"][:_MOST_NAMED], quoted=False)
            which = f" in {len(shifted):,} of {len(columns):,} columns" * (len(columns) > 1)
            sentence = f"The inputs differ{which}: {clauses}."
        else:
            sentence = "The inputs differ in how their columns go together, not in any one column."
        if self.outside >= _WORTH_SAYING:
            target, source = rows.names
            sentence += f" {percent(self.outside)} of {target} lies where {source} has no rows."
        return Finding(sentence, p_value, size, missed)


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
