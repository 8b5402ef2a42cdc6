"""The regions where the rule differs, and the answer on the rule, as a table and in words."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Booleans, Floats, quote
from tasksim._differences._conditions import Region, describe, inside
from tasksim._differences._finding import LEVEL, Finding, amounts, percent, points
from tasksim._differences._outcomes import Outcomes
from tasksim._differences._rows import PooledRows
from tasksim._differences._rule import RuleTest

#: How well one rule fits both tables is mentioned if that differs this much more than the mix.
_TELLING_FIT = 0.15
#: The gap over all rows is mentioned if it is this share of a region's.
_TELLING_GAP = 0.6


def region_table(
    rows: PooledRows, outcomes: Outcomes | None, regions: dict[Region, float], numeric: bool
) -> pd.DataFrame:
    """Return a row for each region, counted on all the rows that lie in it."""
    measure = "mean" if numeric else "mix"
    columns = [
        "conditions",
        *(f"{side}_{what}" for what in ("rows", measure, "fit") for side in ("target", "source")),
        "p_value",
        "sentence",
    ]
    records = []
    if outcomes is not None:
        records = [_record(rows, outcomes, *entry) for entry in regions.items()]
    numbers = pd.RangeIndex(1, len(records) + 1, name="region")
    return pd.DataFrame(records, index=numbers, columns=columns)


def _record(rows: PooledRows, outcomes: Outcomes, region: Region, p_value: float) -> list[Any]:
    where = describe(region, rows.values, rows.encoder.features)
    within = inside(region, rows.values)
    parts = [within & table for table in rows.tables]
    means = np.array([outcomes.Y[part].mean(axis=0) for part in parts])
    overall = np.array([outcomes.Y[table].mean(axis=0) for table in rows.tables])
    rule = outcomes.predicted[rows.larger]
    fits = [_fit(outcomes, rule, part & rows.scored) for part in parts]
    shown, (target, source) = outcomes.telling_class(means[0] - means[1]), rows.names
    gap, usual_gap = (pair[0, shown] - pair[1, shown] for pair in (means, overall))
    summaries: list[Any]
    if outcomes.numbers is None:
        summaries = [dict(zip(outcomes.classes, mean.tolist(), strict=True)) for mean in means]
        (ours, theirs), usual = (list(map(percent, pair[:, shown])) for pair in (means, overall))
        opening, unit = f"{ours} are {quote(outcomes.classes[shown])}", 1.0
    else:
        summaries = means[:, 0].tolist()
        (ours, theirs), usual = amounts(*summaries), amounts(*overall[:, 0])
        opening, unit = f"the outcome averages {ours}", outcomes.Y.std() or 1.0
    sentence = f"Where {where}, {opening} in {target} against {theirs} in {source}."
    if fits[rows.larger] - fits[1 - rows.larger] > abs(gap) / unit + _TELLING_FIT:
        sentence += _misfit(rows, fits, numeric=outcomes.numbers is not None)
    elif abs(usual_gap) > _TELLING_GAP * abs(gap):
        sentence += f" Over all rows it is {usual[0]} against {usual[1]}."
    return [where, *(int(part.sum()) for part in parts), *summaries, *fits, p_value, sentence]


def _misfit(rows: PooledRows, fits: list[float], *, numeric: bool) -> str:
    """Say how much worse the larger table's rule serves the other table in a region."""
    whose, other = rows.names[rows.larger], rows.names[1 - rows.larger]
    own, lent = fits[rows.larger], fits[1 - rows.larger]
    if numeric:
        return (
            f" There the rule of {whose} has a correlation of {lent:.2f} with the outcome in "
            f"{other}, against {own:.2f} with its own."
        )
    return (
        f" There the rule of {whose} is right for {percent(lent)} of the rows of {other}, against "
        f"{percent(own)} of its own."
    )


def _fit(outcomes: Outcomes, predicted: Floats, part: Booleans) -> float:
    """Return the accuracy of predictions on some rows, or for numbers their correlation."""
    if outcomes.numbers is None:
        return float(np.mean(predicted[part].argmax(axis=1) == outcomes.codes[part]))
    pair = np.array([predicted[part, 0], outcomes.Y[part, 0]])
    return float(np.corrcoef(pair)[0, 1]) if np.ptp(pair, axis=1).all() else 0.0


def rule_finding(test: RuleTest, regions: pd.DataFrame, outcomes: Outcomes) -> Finding:
    """Answer the question."""
    numeric = outcomes.numbers is not None
    beyond = f"beyond a change of {'level and scale' if numeric else 'class shares'}"
    missed = test.detectable if numeric else min(test.detectable, 1.0)
    if test.p_value >= LEVEL:
        change = f"{max(missed, 0.1):.1f} standard deviations" if numeric else points(missed)
        sentence = f"No difference was found in the rule, {beyond}. " + (
            f"A change of up to {change} in a fifth of the rows could have been missed."
            if numeric or missed < 1
            else "With so few rows, any change in a fifth of them could have been missed."
        )
    elif any(change.kind == "swapped" for change in outcomes.labels):
        sentence = "As the labels stand, the rule differs, because some of them seem swapped."
    elif test.throughout:
        sentence = " ".join(["The rule differs throughout.", *regions["sentence"][:1]])
    elif len(regions):
        sentence = f"The rule differs, {beyond}. {regions['sentence'].iloc[0]}"
    else:
        sentence = f"The rule differs, {beyond}, but no one region could be confirmed."
    return Finding(sentence, test.p_value, test.size, missed)
