"""Where both tables have rows, and each row's chance of being the target's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from tasksim._base import Booleans, Floats, logistic
from tasksim._differences._inputs import InputShift, predict_table
from tasksim._differences._rows import PooledRows
from tasksim._differences._score_tests import LEVEL, two_sided
from tasksim.similarity import Predictor

#: Both tables have rows where neither is more than this many times as dense as the other.
_MOST_RATIO = 20
#: A column parts the tables if it has shifted by this much; a date or its gaps, by the second.
PARTING = 0.95
_PARTING_STAMP = 0.5
_SUREST = 1e-3
#: A table with fewer groups than this where both have rows is not compared.
FEWEST_GROUPS = 10


@dataclass(frozen=True, eq=False)
class CommonGround:
    """What the outcomes of two tables can be compared on.

    Attributes
    ----------
    features : ndarray of bool
        The features that count; ``predictor`` sees no others.
    logit : ndarray
        The log odds that a row is the target's, judged by its inputs.
    shared : ndarray of bool
        The scored rows that lie where both tables have rows.
    aside : list of str
        The columns of the other features.
    """

    features: Booleans
    predictor: Predictor
    logit: Floats
    shared: Booleans
    aside: list[str]

    @classmethod
    def find(
        cls, inputs: InputShift, predictor: Predictor, outcome: Floats, seed: int
    ) -> CommonGround:
        """Set aside columns that merely name the table, and find the rows that overlap."""
        rows, table = inputs.rows, inputs.table
        aside = _stamps(inputs, outcome)
        features = np.array([feature.column not in aside for feature in rows.encoder.features])
        if aside:
            predictor = Predictor.prepare(rows.X[:, features])
            table = predict_table(rows, predictor, seed)
        chances = np.column_stack([table.linear[:, 1], table.blended[:, 1]])
        logits = special.logit(np.clip(chances, _SUREST, 1 - _SUREST))
        logit = table_logit(rows, logits, rows.scored)
        prior = special.logit(rows.in_target.mean())
        shared = rows.scored & (np.abs(logit - prior) < np.log(_MOST_RATIO))
        return cls(features, predictor, logit, shared, aside)

    @property
    def chance(self) -> Floats:
        """Each row's chance of being the target's."""
        return np.asarray(special.expit(self.logit))

    def weights(self, in_target: Booleans) -> Floats:
        """Weigh the rows so that both tables have the same inputs: those that they share."""
        return np.asarray(np.abs(in_target - self.chance) * self.shared)


def table_logit(rows: PooledRows, terms: Floats, among: Booleans) -> Floats:
    """Fit the log odds of being in the target to a few terms."""
    if not rows.fewest_groups(among):
        return np.full(len(terms), special.logit(rows.in_target.mean()))
    model = logistic(0.1, max_iter=1000)
    return np.asarray(model.fit(terms[among], rows.in_target[among]).decision_function(terms))


def _stamps(inputs: InputShift, outcome: Floats) -> list[str]:
    """Return the columns that part the tables by dates or gaps, or say nothing of the outcome.

    A year, a batch number or a measurement that one site skips would otherwise leave no rows to
    compare. ``outcome`` is centred within each table.
    """
    rows, features, aside = inputs.rows, inputs.rows.encoder.features, []
    dates = {feature.column for feature in features if feature.kind == "date"}
    owners = np.array([features[c.feature].column for c in inputs.candidates.conditions])
    for shift in inputs.moved:
        column = shift.feature.column
        if (column in dates or shift.feature.kind == "missing") and shift.size >= _PARTING_STAMP:
            aside.append(column)
        elif shift.size >= PARTING:
            met = inputs.candidates.met[:, owners == column].astype(float)
            for table in rows.tables:
                met[table] -= met[table].mean(axis=0)
            terms = (met[:, :, None] * outcome[:, None, :]).reshape(len(met), -1)
            z = terms.sum(axis=0) / np.sqrt(rows.clusters.variance(terms) + 1e-12)
            if two_sided(z, len(z)).min(initial=1) > LEVEL / 10:
                aside.append(column)
    return aside if len(aside) < len(inputs.columns) else []
