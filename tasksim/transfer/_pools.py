"""Which sources agree well enough to be learned from as one table. The target has no say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from tasksim._base import Floats, Integers
from tasksim.transfer._features import Rows
from tasksim.transfer._learners import Committee
from tasksim.transfer._outcomes import (
    Outcome,
    Summary,
    columns_by_name,
    pooled_outcome,
    take_columns,
)
from tasksim.transfer._problem import Source

#: Two sources agree if each predicts the other this well, relative to predicting itself.
_AGREEMENT = 0.55
#: A source's labels can be learned if its own forest beats chance by this z-score.
_LEARNABLE_Z = 2.5
#: Sources are pooled only if they have this share of the target's columns, and of their classes.
_LEAST_SHARED = 0.6
#: Agreement is measured on this many rows of a source, and fewer if there are many sources.
_ROWS_FOR_AGREEMENT = 500
_ROWS_IN_ALL = 5_000


@dataclass(frozen=True, eq=False)
class Pool:
    """One source, or several that agree.

    Attributes
    ----------
    members : tuple of int
        The sources' positions.
    outcome : ClassSummary or NumberSummary
        Of the members' rows together.
    sizes : ndarray
        Each member's rows.
    skill : float
        How well the members' models predict held-out rows of their own; 0 is chance.
    learnable : bool
        False if the labels look like noise to the source's own model and to the others'.
    """

    members: tuple[int, ...]
    outcome: Summary
    sizes: Integers
    skill: float
    learnable: bool


@dataclass(frozen=True, eq=False)
class Samples:
    """Evenly spaced rows of every source, on which the other sources' models are tried."""

    rows: Rows
    outcomes: list[Outcome]

    @classmethod
    def of(cls, sources: Sequence[Source]) -> Samples:
        most = min(_ROWS_FOR_AGREEMENT, max(_ROWS_IN_ALL // len(sources), 50))
        spaced = [
            np.linspace(0, len(s.rows) - 1, min(most, len(s.rows))).astype(int) for s in sources
        ]
        pairs = list(zip(sources, spaced, strict=True))
        return cls(
            Rows.concatenate([source.rows[rows] for source, rows in pairs]),
            [source.outcome[rows] for source, rows in pairs],
        )

    def skills(self, committee: Committee, learned: Summary) -> Floats:
        """Return how well a model of ``learned`` predicts each source, with classes by name."""
        ends = np.cumsum([len(outcome) for outcome in self.outcomes])[:-1]
        parts = np.split(committee.answers(self.rows)[0], ends)
        return np.array(
            [
                outcome.association(
                    take_columns(evidence, columns_by_name(outcome.summary, learned))
                )
                for outcome, evidence in zip(self.outcomes, parts, strict=True)
            ]
        )


def find_pools(sources: Sequence[Source], skills: Floats) -> tuple[list[Pool], list[Pool]]:
    """Return a pool for each source by itself, and the pools of sources that agree.

    ``skills[i, j]`` is how well source ``i``'s model predicts source ``j``; on the diagonal,
    held out.
    """
    sizes = np.array([len(source.rows) for source in sources])
    own = np.maximum(np.diag(skills), 0)
    learnable = own * np.sqrt(sizes) > _LEARNABLE_Z
    if learnable.any():
        # A small source may be too small to learn from alone, yet follow the others' rule.
        borrowed = skills[learnable].mean(axis=0)
        follows = ~learnable & (borrowed > _AGREEMENT * own[learnable].mean())
        own, learnable = np.where(follows, np.maximum(own, borrowed), own), learnable | follows

    def pool(members: Sequence[int]) -> Pool:
        return Pool(
            tuple(members),
            pooled_outcome([sources[member].outcome for member in members]).summary,
            sizes[list(members)],
            float(np.average(own[list(members)], weights=sizes[list(members)])),
            bool(learnable[members[0]]),
        )

    singles = [pool([number]) for number in range(len(sources))]
    if len(sources) < 2:
        return singles, singles
    noise = np.sqrt(np.add.outer(1 / sizes, 1 / sizes)) / 2
    mutual = (skills + skills.T) / 2
    shortfall = np.maximum(_AGREEMENT * np.sqrt(np.outer(own, own)) - noise, 0) - mutual
    poolable = learnable & [s.coverage >= _LEAST_SHARED and np.any(s.allowed) for s in sources]
    alike = np.array([[_alike(a.outcome, b.outcome) for b in sources] for a in sources])
    allowed = np.outer(poolable, poolable) & alike & alike.T
    # Distances below 1 are agreement. One forbidden pair must outweigh all the others' mean.
    distances = np.where(allowed, np.exp(shortfall), 10.0 * len(sources) ** 2)
    tree = hierarchy.linkage(squareform(distances, checks=False), "average")
    labels = hierarchy.fcluster(tree, 1, "distance")
    groups = [np.flatnonzero(labels == label).tolist() for label in dict.fromkeys(labels)]
    return singles, [singles[group[0]] if len(group) == 1 else pool(group) for group in groups]


def _alike(one: Outcome, other: Outcome) -> bool:
    return bool(np.mean(columns_by_name(one.summary, other.summary) >= 0) >= _LEAST_SHARED)
