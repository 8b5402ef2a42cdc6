"""Whether a pool of sources bears on the target, and whether its labels correspond."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import optimize, special

from tasksim._base import Floats, Integers
from tasksim.transfer._outcomes import Classes, ClassSummary, Outcome, columns_by_name, take_columns
from tasksim.transfer._pools import Pool

Kind = Literal["named", "matched", "revoted"]

#: A pool is used if it bears on the target with at least this probability.
RELATED = 0.5
#: The log odds that a pool bears on the target in each way, before any target row is seen:
#: with labels as they are named, with classes matched one to one, or through re-voting.
_PRIOR_LOG_ODDS: dict[Kind, float] = {"named": 1.5, "matched": 0.0, "revoted": -1.5}
#: What is added to those if the names say otherwise, or if the pool's labels look like noise.
_AGAINST_NAMES = -1.0
_UNLEARNABLE = -5.5
#: A related pool is as likely to keep any of these shares of its own skill on the target.
_KEPT_SKILL = np.array([0.25, 0.5, 0.75, 1.0])
_SKILL_RANGE = (0.2, 1.0)
#: Labels are taken as they are if that keeps this share of the skill that re-voting reaches.
_NEARLY_AS_GOOD = 0.75
#: Names correspond only if the pool puts at most this share of the target in further classes.
_MOST_IN_FURTHER_CLASSES = 0.3
#: Re-voted evidence is itself fitted, so its skill on noise varies this much more.
_REVOTING_NOISE = 1.2


@dataclass(frozen=True, eq=False)
class SourceLink:
    """How a pool bears on the target.

    Attributes
    ----------
    columns : ndarray of int or None
        The pool's column for each of the target's, or -1. None if the pool is re-voted.
    skill : float
        How well it then predicts the target's rows; 0 is chance.
    probability : float
        That the pool bears on the target at all.
    """

    kind: Kind
    columns: Integers | None
    skill: float
    probability: float


def find_link(
    pool: Pool, direct: Floats, revoted: Floats, outcome: Outcome, draws: int
) -> SourceLink:
    """Weigh the ways to use a pool, on target rows that amount to ``draws`` independent ones.

    ``direct`` is the pool's evidence on its own outcome. ``revoted`` is that of its cells and of
    its outputs on the target's.
    """

    def link(kind: Kind, columns: Integers | None, log_odds: float = 0.0) -> SourceLink:
        evidence = revoted.mean(axis=-1) if columns is None else take_columns(direct, columns)
        skill = outcome.association(evidence)
        root = np.sqrt(draws) / (_REVOTING_NOISE if columns is None else 1)
        expected = _KEPT_SKILL * np.clip(pool.skill, *_SKILL_RANGE) * root
        log_odds += _PRIOR_LOG_ODDS[kind] + (0 if pool.learnable else _UNLEARNABLE)
        log_odds += np.logaddexp.reduce(expected * (skill * root - expected / 2))
        return SourceLink(
            kind, columns, skill, float(special.expit(log_odds - np.log(len(expected))))
        )

    candidates = []
    if (named := _named_columns(pool, direct, outcome)) is not None:
        candidates.append(link("named", named))
    matched = _matched_columns(pool, direct, outcome)
    if matched is not None and (named is None or np.any((matched >= 0) & (matched != named))):
        matchings = special.gammaln(pool.outcome.width + 1)
        candidates.append(link("matched", matched, _AGAINST_NAMES * len(candidates) - matchings))
    revoting = link("revoted", None)
    if not candidates:
        return revoting
    best = max(candidates, key=lambda each: (each.probability, each.skill))
    # With many target rows any fine cells predict well, so only outputs can overrule names.
    mapped = outcome.association(revoted[..., 1])
    beaten = best.skill < _NEARLY_AS_GOOD * mapped - 1 / np.sqrt(max(draws, 1))
    likelier = revoting.probability >= best.probability - 0.01
    return revoting if likelier and (beaten or best.probability < RELATED) else best


def _named_columns(pool: Pool, direct: Floats, outcome: Outcome) -> Integers | None:
    columns = columns_by_name(outcome.summary, pool.outcome)
    if not isinstance(outcome, Classes) or not len(outcome):
        return columns if np.any(columns >= 0) else None
    shared = columns[(outcome.sizes > 0) & (columns >= 0)]
    if len(shared) < min(2, int(np.count_nonzero(outcome.sizes))):
        return None
    placed = special.softmax(direct + pool.outcome.intercept, axis=1).mean(axis=0)
    return columns if 1 - placed[shared].sum() <= _MOST_IN_FURTHER_CLASSES else None


def _matched_columns(pool: Pool, direct: Floats, outcome: Outcome) -> Integers | None:
    """Pair the classes so that the pool's model best tells the target's, if they are as many."""
    if not (isinstance(outcome, Classes) and isinstance(pool.outcome, ClassSummary)):
        return None
    present = np.flatnonzero(outcome.sizes)
    if len(present) != pool.outcome.width:
        return None
    profiles = np.zeros((outcome.width, len(present)))
    np.add.at(profiles, outcome.codes, pool.outcome.outputs(direct))
    profiles = profiles[present] / outcome.sizes[present, None]
    columns = np.full(outcome.width, -1)
    columns[present] = optimize.linear_sum_assignment(profiles, maximize=True)[1]
    return columns
