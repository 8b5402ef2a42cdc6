"""The second question: do the class shares, or a number's level and spread, differ?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tasksim._base import Floats
from tasksim._differences._outcomes import Outcomes
from tasksim._differences._overlap import CommonGround
from tasksim._differences._rows import PooledRows
from tasksim._differences._score_tests import LEVEL, Measurement, ScoreTest, detectable, two_sided

#: What the inputs explain is estimated only if this share of the target has like source rows.
_LEAST_SHARED = 0.5
_QUANTILES = {"10%": 0.1, "25%": 0.25, "median": 0.5, "75%": 0.75, "90%": 0.9}


@dataclass(frozen=True, eq=False)
class Shares:
    """Each table's outcomes, and their test; none if the tables have no class in common.

    Attributes
    ----------
    shown : tuple of int
        The rows of ``table`` to report: the most telling class, or the measures that differ.
    explained : float or None
        The part of the difference that the inputs explain.
    rest_by_chance : bool
        Whether the remaining part is within chance.
    """

    table: pd.DataFrame
    measured: Measurement | None = None
    shown: tuple[int, ...] = ()
    explained: float | None = None
    rest_by_chance: bool = False


def compare_shares(rows: PooledRows, ground: CommonGround, outcomes: Outcomes) -> Shares:
    """Compare the class shares."""
    Y = outcomes.Y
    target, source = (Y[table].mean(axis=0) for table in rows.tables)
    index = pd.Index(outcomes.classes, name="class", dtype=object)
    table = pd.DataFrame({"target": target, "source": source}, index=index)
    if not (target * source).any():
        return Shares(table)
    expected = _Expected.estimate(rows, ground, outcomes)
    if expected:
        table["expected"] = np.maximum(expected.mean, 0) / np.maximum(expected.mean, 0).sum()
    difference, error = ScoreTest.within(rows.in_target, rows.clusters).estimates(Y)
    tests = Y.shape[1] if Y.shape[1] > 2 else 1
    p_values = two_sided(difference / error, tests)
    missed = min(1.0, detectable(error.max(), tests))
    measured = Measurement(float(p_values.min()), float(np.abs(difference).sum() / 2), missed)
    if not measured.differs:
        return Shares(table, measured)
    shown = (outcomes.telling_class(difference * (p_values < LEVEL)),)
    if expected is None:
        return Shares(table, measured, shown)
    return Shares(table, measured, shown, expected.part(target, source), expected.suffices)


def compare_levels(rows: PooledRows, ground: CommonGround, outcomes: Outcomes) -> Shares:
    """Compare the level and the spread of a numeric outcome, with extreme values capped."""
    y = outcomes.Y[:, 0]
    parts = [y[table] for table in rows.tables]
    table = pd.DataFrame(
        {
            side: [part.mean(), part.std(), *np.quantile(part, list(_QUANTILES.values()))]
            for side, part in zip(("target", "source"), parts, strict=True)
        },
        index=pd.Index(["mean", "standard deviation", *_QUANTILES], name="measure"),
    )
    means, spreads = table.to_numpy()[:2]
    unit = float(np.sqrt(np.mean(spreads**2))) or float(np.ptp(means)) or 1.0
    deviations = np.abs(y - np.where(rows.in_target, *table.to_numpy()[4]))
    quantities = np.column_stack([y - y.mean(), deviations]) / unit
    difference, error = ScoreTest.within(rows.in_target, rows.clusters).estimates(quantities)
    p_values = two_sided(difference / error, 2)
    size = float(np.hypot(np.ptp(means), np.ptp(spreads)) / unit)
    measured = Measurement(float(p_values.min()), size, detectable(error[0], 2))
    shown = tuple(np.flatnonzero(p_values < LEVEL).tolist())
    expected = _Expected.estimate(rows, ground, outcomes) if 0 in shown else None
    if expected is None:
        return Shares(table, measured, shown)
    return Shares(table, measured, shown, expected.part(means[:1], means[1:]), expected.suffices)


@dataclass(frozen=True, eq=False)
class _Expected:
    """The mean outcome that the source's rule would give on the target's inputs.

    ``suffices`` says that the target's own differs from that by no more than chance.
    """

    mean: Floats
    suffices: bool

    @classmethod
    def estimate(
        cls, rows: PooledRows, ground: CommonGround, outcomes: Outcomes
    ) -> _Expected | None:
        """Correct the source's predictions by its errors, weighted to resemble the target."""
        target, like = rows.in_target & rows.scored, ~rows.in_target & ground.shared
        if not rows.fewest_groups(ground.shared) or ground.shared[target].mean() < _LEAST_SHARED:
            return None
        errors = outcomes.Y - outcomes.predicted[1]
        odds = np.exp(ground.logit * like) * like
        rest, terms = np.zeros(errors.shape[1]), np.zeros(errors.shape)
        for weights in (target / target.sum(), -odds / odds.sum()):
            rest += weights @ errors
            terms += weights[:, None] * (errors - np.abs(weights) @ errors)
        z = rest / np.sqrt(np.maximum(rows.clusters.variance(terms), np.finfo(float).tiny))
        suffices = two_sided(z, len(z) if len(z) > 2 else 1).min() >= LEVEL
        return cls(outcomes.Y[rows.in_target].mean(axis=0) - rest, bool(suffices))

    def part(self, target: Floats, source: Floats) -> float:
        """Return the part of the difference between two means that the inputs explain."""
        gap = target - source
        return float(np.clip((self.mean - source) @ gap / (gap @ gap), 0, 1))
