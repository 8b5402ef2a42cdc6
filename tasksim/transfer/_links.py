"""Which sources are pooled, and how each pool's labels are read for the target.

Both questions start from the answer that an analyst would assume, that all tasks share one rule,
and leave it only on evidence. A *skill* is a correlation between a model's held-out evidence and
the outcome. On n rows its standard error is about 1 / √n, and by chance it is 0.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import optimize, special
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from tasksim._base import Booleans, Floats, Integers
from tasksim.transfer._outcomes import (
    Classes,
    ClassSummary,
    Outcome,
    Summary,
    columns_by_name,
    joined,
    take_columns,
)
from tasksim.transfer._problem import Problem, Source

Reading = Literal["named", "matched", "revoted"]

#: Two sources disagree if they predict each other with under this share of their own skill, by
#: more than this many standard errors.
_AGREEMENT = 0.5
_STANDARD_ERRORS = 1.5
#: Sources are pooled only if they have this share of the target's columns, and of their classes.
_LEAST_SHARED = 0.6
#: The prior log odds that a pool is related to the target with its labels as they are named, with
#: its classes matched one to one (shared among all matchings), or through re-voting.
PRIOR_LOG_ODDS: dict[Reading, float] = {"named": 2.0, "matched": 0.0, "revoted": -2.5}
#: A related pool is equally likely to keep each of these shares of the skill expected of it.
_KEPT_SKILL = np.array([0.25, 0.5, 0.75, 1.0])
_LEAST_EXPECTED_SKILL = 0.2
#: A pool shows a rule of its own above this z-score, which noise reaches once in fifty.
_CLEAR_Z = 2.0
#: Sources' models are tried on about this many rows of all the sources together.
_ROWS_FOR_SKILLS = 3_000
_FEWEST_FOR_A_SKILL = 50
#: Readings and pools compete by their likelihood on at most this many of the target's rows.
_ROWS_IN_COMPETITION = 30
#: Names correspond only if the pool puts at most this share of the target in further classes.
_MOST_IN_FURTHER_CLASSES = 0.3


@dataclass(frozen=True, eq=False)
class Pool:
    """One source, or several that do not disagree.

    Attributes
    ----------
    sizes : dict of int to int
        Each member's rows, by its position among the sources.
    outcome : ClassSummary or NumberSummary
        Of the members' rows together.
    skill, z : float
        The mean skill of the members' models on the members' rows, and its z-score.
    tried : int
        On how many rows those were measured.
    coverage : float
        The members' mean share of the target's columns.
    available : bool
        False if groups or times forbid every split to learn from it.
    """

    sizes: dict[int, int]
    outcome: Summary
    skill: float
    z: float
    tried: int
    coverage: float
    available: bool

    @property
    def rows(self) -> int:
        return sum(self.sizes.values())

    @property
    def shows_rule(self) -> bool:
        """Whether its labels can clearly be predicted from its columns."""
        return self.z > _CLEAR_Z


def tried_rows(sources: Sequence[Source]) -> Integers:
    """Return on how many rows of each source the others' models are tried."""
    most = max(_ROWS_FOR_SKILLS // max(len(sources), 1), _FEWEST_FOR_A_SKILL)
    return np.array([min(len(source.rows), most) for source in sources], dtype=int)


def pool_of(members: Sequence[int], sources: Sequence[Source], skills: Floats) -> Pool:
    """Join sources. ``skills[i, j]`` is that of source ``i``'s model on source ``j``'s rows."""
    sizes = {member: len(sources[member].rows) for member in members}
    within, n = skills[np.ix_(members, members)], len(members)
    # By chance each term is standard normal, and (i, j) is at worst a copy of (j, i).
    tried = tried_rows(sources)[list(members)]
    z = np.sum(within * np.sqrt(tried)) / np.sqrt(2 * n**2 - n)
    outcome = joined([sources[member].outcome for member in members]).summary
    coverage = float(np.mean([sources[member].coverage for member in members]))
    available = any(np.any(sources[member].allowed) for member in members)
    return Pool(
        sizes, outcome, float(within.mean()), float(z), int(tried.sum()), coverage, available
    )


def find_pools(sources: Sequence[Source], skills: Floats) -> list[Pool]:
    """Cluster the sources by average linkage, keeping apart those that clearly disagree."""
    labels = np.zeros(len(sources), dtype=int)
    if len(sources) > 1:
        own, sizes = np.maximum(np.diag(skills), 0), tried_rows(sources)
        standard_error = np.sqrt(np.add.outer(1 / sizes, 1 / sizes)) / 2
        usual = np.add.outer(own * sizes, own * sizes) / np.add.outer(sizes, sizes)
        shortfall = _AGREEMENT * usual - _STANDARD_ERRORS * standard_error - (skills + skills.T) / 2
        poolable = np.array([s.coverage >= _LEAST_SHARED and np.any(s.allowed) for s in sources])
        alike = np.array([[_alike(a.outcome, b.outcome) for b in sources] for a in sources])
        allowed = np.outer(poolable, poolable) & alike & alike.T
        # Distances below 1 are agreement. One forbidden pair must outweigh all the others.
        distances = np.where(allowed, np.exp(shortfall), 10.0 * len(sources) ** 2)
        tree = hierarchy.linkage(squareform(distances, checks=False), "average")
        labels = hierarchy.fcluster(tree, 1, "distance")
    groups = [np.flatnonzero(labels == label).tolist() for label in dict.fromkeys(labels)]
    return [pool_of(group, sources, skills) for group in groups]


def _alike(one: Outcome, other: Outcome) -> bool:
    return bool(np.mean(columns_by_name(one.summary, other.summary) >= 0) >= _LEAST_SHARED)


@dataclass(frozen=True, eq=False)
class PoolLink:
    """One way to read a pool for the target.

    Attributes
    ----------
    columns : ndarray of int or None
        The pool's column for each of the target's, or -1. None if the pool is re-voted.
    evidence : ndarray of shape (target's rows, target's width)
        What the members' models then say of the target's rows, held out.
    log_odds : float
        That the pool is related in this way, before the target's rows are tried.
    expected : float
        The skill that it would have if it shared the target's rule in full.
    """

    pool: Pool
    reading: Reading
    columns: Integers | None
    evidence: Floats
    log_odds: float
    expected: float

    def probability(self, problem: Problem, rows: Booleans) -> float:
        """Return the posterior probability that the pool is related, given these target rows."""
        skill, draws = problem.outcome[rows].skill(self.evidence[rows]), problem.draws(rows)
        factor = _log_bayes_factor(skill * np.sqrt(draws), self.expected * np.sqrt(draws))
        return float(special.expit(self.log_odds + factor)) * self.pool.available

    def log_likelihood(self, problem: Problem, rows: Booleans) -> float:
        """Return how well it fits these target rows, n · skill² / 2, with the skill's sign."""
        skill = problem.outcome[rows].skill(self.evidence[rows])
        return min(problem.draws(rows), _ROWS_IN_COMPETITION) * skill * abs(skill) / 2


def find_link(
    pool: Pool,
    direct: Floats,
    revoted: Floats,
    target_skill: float,
    problem: Problem,
    rows: Booleans,
) -> PoolLink:
    """Return the reading of a pool that these target rows support best.

    ``direct`` is the pool's evidence on its own outcome, and ``revoted`` that on the target's.
    """
    outcome, expected = problem.outcome[rows], max(pool.skill, target_skill, _LEAST_EXPECTED_SKILL)
    # It counts against a pool if it has rows enough to show a rule, and shows none.
    signal = min(_log_bayes_factor(pool.z, expected * np.sqrt(pool.tried)), 0.0)

    def link(reading: Reading, columns: Integers | None, log_choices: float = 0.0) -> PoolLink:
        evidence = revoted if columns is None else take_columns(direct, columns)
        log_odds = PRIOR_LOG_ODDS[reading] - log_choices + signal
        if reading != "named" and not pool.shows_rule:  # only names earn the benefit of the doubt
            log_odds = -np.inf
        return PoolLink(pool, reading, columns, evidence, log_odds, expected)

    links = [link("revoted", None)]
    named = _named_columns(pool, direct[rows], outcome)
    if named is not None:
        links.append(link("named", named))
    matched = _matched_columns(pool, direct[rows], outcome)
    if matched is not None and (named is None or np.any((matched >= 0) & (matched != named))):
        links.append(link("matched", matched, special.gammaln(pool.outcome.width + 1)))
    related = [each for each in links if each.probability(problem, rows) >= 0.5]
    return max(
        related or links, key=lambda each: each.log_odds + each.log_likelihood(problem, rows)
    )


def mean_over(sizes: Mapping[int, int], evidence: Sequence[Floats]) -> Floats:
    """Average the evidence of a pool's members, each weighted by the root of its rows."""
    weights = np.sqrt(list(sizes.values()))
    return np.asarray(np.average(evidence, axis=0, weights=weights), dtype=np.float32)


def _log_bayes_factor(z: float, expected_z: float) -> float:
    """Weigh z ~ N(k · expected_z, 1), for a random kept share k, against z ~ N(0, 1)."""
    means = _KEPT_SKILL * expected_z
    return float(np.logaddexp.reduce(means * (z - means / 2)) - np.log(len(means)))


def _named_columns(pool: Pool, direct: Floats, outcome: Outcome) -> Integers | None:
    columns = columns_by_name(outcome.summary, pool.outcome)
    if not isinstance(outcome, Classes) or not len(outcome):
        return columns if np.any(columns >= 0) else None
    shared = columns[(outcome.sizes > 0) & (columns >= 0)]
    if len(shared) < min(2, int(np.count_nonzero(outcome.sizes))):
        return None
    placed = special.softmax(direct + pool.outcome.link(pool.outcome.base), axis=1).mean(axis=0)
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
