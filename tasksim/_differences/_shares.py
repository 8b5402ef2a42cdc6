"""The second question: do the class shares, or a number's level and spread, differ?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tasksim._base import Floats, quote
from tasksim._differences._finding import (
    LEVEL,
    Finding,
    amounts,
    detectable,
    percent,
    points,
)
from tasksim._differences._outcomes import Outcomes
from tasksim._differences._overlap import CommonGround
from tasksim._differences._rows import PooledRows
from tasksim._differences._score_tests import ScoreTest, two_sided

#: What the inputs explain is estimated only if this share of the target has like source rows.
_LEAST_SHARED = 0.5
_QUANTILES = {"10%": 0.1, "25%": 0.25, "median": 0.5, "75%": 0.75, "90%": 0.9}


@dataclass(frozen=True, eq=False)
class Shares:
    """The answer, its table, the part that the inputs explain, and the difference as a clause.

    ``measures`` has "level", "spread" or both, as far as a numeric outcome differs in them.
    """

    finding: Finding
    table: pd.DataFrame
    explained: float | None = None
    clause: str = ""
    subject: str = "class shares"
    measures: tuple[str, ...] = ()


def compare_shares(rows: PooledRows, ground: CommonGround, outcomes: Outcomes) -> Shares:
    """Compare the class shares."""
    Y, (first, second) = outcomes.Y, rows.names
    target, source = (Y[table].mean(axis=0) for table in rows.tables)
    index = pd.Index(outcomes.classes, name="class", dtype=object)
    table = pd.DataFrame({"target": target, "source": source}, index=index)
    if not (target * source).any():
        words = "The class shares cannot be compared, because the tables have no class in common."
        return Shares(Finding(words), table)
    if expected := _Expected.estimate(rows, ground, outcomes):
        table["expected"] = np.maximum(expected.mean, 0) / np.maximum(expected.mean, 0).sum()
    difference, error = ScoreTest.within(rows.in_target, rows.clusters).estimates(Y)
    tests = Y.shape[1] if Y.shape[1] > 2 else 1
    p_values = two_sided(difference / error, tests)
    p_value, size = float(p_values.min()), float(np.abs(difference).sum() / 2)
    missed = min(1.0, detectable(error.max(), tests))
    if p_value >= LEVEL:
        words = "No difference was found in the class shares. " + (
            f"One of up to {points(missed)} could have been missed."
            if missed < 1
            else "With so few rows, any could have been missed."
        )
        return Shares(Finding(words, p_value, size, missed), table)
    shown = outcomes.telling_class(difference * (p_values < LEVEL))
    clause = (
        f"{quote(outcomes.classes[shown])} is {percent(target[shown])} of {first} against "
        f"{percent(source[shown])} of {second}"
    )
    explained, explanation = _explain(target, source, expected, "that")
    words = f"The class shares differ: {clause}.{explanation}"
    return Shares(Finding(words, p_value, size, missed), table, explained, clause)


def compare_levels(rows: PooledRows, ground: CommonGround, outcomes: Outcomes) -> Shares:
    """Compare the level and the spread of a numeric outcome, with extreme values capped."""
    y, (first, second) = outcomes.Y[:, 0], rows.names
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
    p_values, missed = two_sided(difference / error, 2), detectable(error[0], 2)
    p_value, size = float(p_values.min()), float(np.hypot(np.ptp(means), np.ptp(spreads)) / unit)
    if p_value >= LEVEL:
        words = (
            "No difference was found in the outcome's level or spread. One of up to "
            f"{amounts(missed * unit)[0]} in its mean could have been missed."
        )
        return Shares(
            Finding(words, p_value, size, missed), table, subject="outcome's level and spread"
        )
    clauses: list[str] = []
    subjects, explained = [], None
    for subject, measure, pair, p in zip(
        ("level", "spread"), table.index, (means, spreads), p_values, strict=False
    ):
        if p < LEVEL:
            ours, theirs = amounts(*pair)
            places = ("", "") if clauses else (f" in {first}", f" in {second}")
            clauses.append(f"{measure} is {ours}{places[0]} against {theirs}{places[1]}")
            subjects.append(subject)
    clause, subject = "the outcome's " + ", and its ".join(clauses), " and ".join(subjects)
    words = f"The {subject} {'differ' if len(subjects) > 1 else 'differs'}: {clause}."
    if "level" in subjects:
        expected = _Expected.estimate(rows, ground, outcomes)
        explained, explanation = _explain(means[:1], means[1:], expected, "the change in level")
        words += explanation
    return Shares(
        Finding(words, p_value, size, missed), table, explained, clause, subject, tuple(subjects)
    )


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


def _explain(
    target: Floats, source: Floats, expected: _Expected | None, what: str
) -> tuple[float | None, str]:
    """Return the part of the difference between two means that the inputs explain, and words."""
    if expected is None:
        return None, f" The tables overlap too little to say how much of {what} the inputs explain."
    gap = target - source
    part = float(np.clip((expected.mean - source) @ gap / (gap @ gap), 0, 1))
    if part < 0.1:
        return part, f" The inputs explain little or none of {what}."
    if part > 0.9:
        return part, f" The inputs explain all or nearly all of {what}."
    rest = ", and the rest may be chance" * expected.suffices
    return part, f" The inputs explain about {round(part, 1):.0%} of {what}{rest}."
