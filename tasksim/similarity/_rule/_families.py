"""The similarity of all pairs of some tasks, and the families that follow one rule.

Tasks whose similarities are high form cores. Each core, with its rows pooled, then joins a family
or founds one. Pooling is what places tasks that are too small to be compared two at a time.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.special import comb, logit, softmax

from tasksim._base import Floats, Integers, ProgressOption, distinct_notes, run_jobs
from tasksim._tasks import Task
from tasksim.similarity._cells import target_by_source
from tasksim.similarity._rule._dependence import deal
from tasksim.similarity._rule._pairs import CLEAR_LOG_FACTOR, RuleSimilarity, TaskPairs, reading
from tasksim.similarity._rule._posterior import Correlation, WeightedRows, correlations
from tasksim.similarity._rule._wording import ALIKE, families_headline

#: The positions of some tasks, with the one that stands for them first.
Members: TypeAlias = tuple[int, ...]

_PASSES = 2
#: Draws cannot show a chance that is closer to 1 than this.
_SUREST = 0.995
#: A task with no clear rule of its own joins a family that has this posterior probability.
_LIKELY = 0.6
#: A pool is thinned to about this many rows.
_POOLED_ROWS = 3_000


@dataclass(frozen=True, eq=False)
class RuleMatrix:
    """The result of :func:`rule_matrix`.

    ``pairs`` is keyed by the names of target and source. ``families`` ends with a list of one for
    each task that is ``unplaced``. ``swapped`` tasks run against most of their family.
    """

    names: list[str]
    pairs: dict[tuple[str, str], RuleSimilarity]
    families: list[list[str]]
    unplaced: list[str]
    swapped: list[str]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def frame(self, name: str, diagonal: float = 1.0) -> pd.DataFrame:
        """Return one attribute of every pair, with targets in rows."""
        values = [
            [diagonal if a == b else getattr(self.pairs[a, b], name) for b in self.names]
            for a in self.names
        ]
        return target_by_source(values, self.names)

    @property
    def order(self) -> list[str]:
        """The names, family by family."""
        return [name for family in self.families for name in family]

    @property
    def sections(self) -> dict[str, list[str]]:
        """The same names under titles: each family, the odd ones out, and the unplaced."""
        joined = [family for family in self.families if len(family) > 1]
        alone = [name for name in self.order[sum(map(len, joined)) :] if name not in self.unplaced]
        titled = {f"Family {k + 1}": family for k, family in enumerate(joined)}
        titled |= {"In no family": alone, "Cannot be placed": self.unplaced}
        return {title: names for title, names in titled.items() if names}

    @property
    def headline(self) -> str:
        if len(self.names) == 2:
            return self.pairs[self.names[0], self.names[1]].headline
        placed = self.families[: len(self.families) - len(self.unplaced)]
        return families_headline(placed, self.unplaced, self.swapped)


def rule_matrix(
    tasks: Iterable[Task],
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> RuleMatrix:
    """Return :func:`rule_similarity` for all pairs of two or more tasks, and their families."""
    study = TaskPairs.of(tasks, seed)
    prepared, names = study.prepared, study.prepared.names
    positions = list(combinations(range(len(names)), 2))
    found = run_jobs(_correlate, positions, study, n_jobs=n_jobs, progress=progress)
    pools, pairs = _Pools(study), {}
    for (i, j), both in zip(positions, found, strict=True):
        for (a, b), one in zip(((i, j), (j, i)), both, strict=True):
            pools.known[(a,), (b,)] = one
            pairs[names[a], names[b]] = reading(one, prepared.tasks[a], prepared.tasks[b])

    alike = np.array([[1 if a == b else pairs[a, b].value for b in names] for a in names])
    families, unplaced = _place(_cores(np.minimum(alike, alike.T)), pools)
    swapped = [names[k] for family in families for k in pools.swapped(family)]
    return RuleMatrix(
        names,
        pairs,
        [[names[k] for k in sorted(family)] for family in families]
        + [[names[k]] for k in unplaced],
        [names[k] for k in unplaced],
        swapped,
        distinct_notes([*prepared.notes, *prepared.groups.notes]),
        prepared.groups.warnings,
    )


def _correlate(positions: tuple[int, int], study: TaskPairs) -> tuple[Correlation, Correlation]:
    return study.correlate(positions)


def _cores(similarity: Floats) -> list[Members]:
    """Cut an average-linkage tree. Each core starts with its most typical task."""
    tree = hierarchy.linkage(1 - similarity[np.triu_indices(len(similarity), 1)], "average")
    labels = hierarchy.fcluster(tree, 1 - ALIKE, "distance")
    typical = np.argsort(
        -np.sum(similarity * np.equal.outer(labels, labels), axis=1), kind="stable"
    )
    return [tuple(typical[labels[typical] == label].tolist()) for label in pd.unique(labels)]


def _place(cores: list[Members], pools: _Pools) -> tuple[list[Members], list[int]]:
    """Return the families, the largest first, and the tasks that cannot be placed."""
    # Early choices are made against small pools, so the families are then placed again as cores.
    for _ in range(_PASSES):
        factors = {core: pools.log_factor(core) for core in cores}
        families: list[Members] = []
        unplaced: list[Members] = []
        for core in sorted(cores, key=lambda core: -factors[core]):
            found = [pools.correlate(core, family) for family in families]
            place = _choose(found, len(core), np.array(list(map(len, families))), factors[core])
            if place is None:
                unplaced.append(core)
            elif place < len(families):
                families[place] += core
            else:
                families.append(core)
        cores = families + unplaced
    if not families:  # no core shows a rule alone, but all together they may
        together = tuple(k for core in cores if pools.fits_the_rest(core) for k in core)
        if len(together) > 1 and pools.log_factor(together) >= CLEAR_LOG_FACTOR:
            families, unplaced = [together], [core for core in cores if core[0] not in together]
    families.sort(key=lambda family: (-len(family), min(family)))
    return families, sorted(k for core in unplaced for k in core)


def _choose(found: list[Correlation], size: int, sizes: Integers, log_factor: float) -> int | None:
    """Return the family that a core joins, one past the last if it founds one, or None.

    A core with a clear rule is weighed by its chance of being alike. The more ways there are to
    pick it out of the family, the likelier it is to look different by luck, so the prior odds of
    joining are the root of that number.

    Any other core is weighed by how the family's rule fits its rows, against having some other
    rule or none. The prior odds are the family's size, as in a Chinese restaurant process.
    """
    if log_factor >= CLEAR_LOG_FACTOR:
        chances = np.minimum([one.chance_alike for one in found], _SUREST)
        return int(np.argmax([*(logit(chances) + np.log(comb(size + sizes, size)) / 2), 0]))
    odds = np.array([one.fit for one in found]) - np.logaddexp(0, log_factor) + np.log(2)
    chances = softmax([*(odds + np.log(sizes)), 0])[:-1]
    return int(chances.argmax()) if np.any(chances >= _LIKELY) else None


@dataclass(frozen=True, eq=False)
class _Pools:
    """Measures the pooled rows of some tasks against those of others."""

    study: TaskPairs
    known: dict[tuple[Members, Members], Correlation] = field(default_factory=dict)

    def correlate(self, target: Members, source: Members) -> Correlation:
        if (target, source) not in self.known:
            (one, groups), (other, other_groups) = self._pool(target), self._pool(source)
            rows, other_rows = deal(groups, other_groups, np.intersect1d(groups, other_groups))
            self.known[target, source] = correlations(
                one.take(rows), other.take(other_rows), self.study.columns, self.study.prepared.seed
            )[0]
        return self.known[target, source]

    def log_factor(self, core: Members) -> float:
        """Return the log Bayes factor that a core has a rule, helped by the other tasks' rows."""
        others = self._rest(core)
        if not others:
            return float(self.correlate(core[::2], core[1::2]).log_factors.min())
        return float(self.correlate(core, others).log_factors[0])

    def fits_the_rest(self, core: Members) -> bool:
        """Return whether a core with no clear rule would join a family of all the other tasks."""
        others = self._rest(core)
        found = [self.correlate(core, others)] if others else []
        return _choose(found, len(core), np.full(len(found), len(others)), 0) == 0

    def _rest(self, core: Members) -> Members:
        return tuple(k for k in range(len(self.study.samples)) if k not in core)

    def swapped(self, family: Members) -> list[int]:
        """Return the smaller side of a family whose labels run two ways."""
        against = [k for k in family if self._runs_against(k, family[0])]
        rest = [k for k in family if k not in against]
        return sorted(against if len(against) <= len(rest) else rest)

    def _runs_against(self, k: int, first: int) -> bool:
        tasks = self.study.prepared.tasks
        return k != first and reading(self.known[(first,), (k,)], tasks[first], tasks[k]).swapped

    def _pool(self, members: Members) -> tuple[WeightedRows, Integers]:
        """Return the rows and groups of the members that are labelled as the first is."""
        tasks, first = self.study.prepared.tasks, members[0]
        agreeing = [
            k
            for k in members
            if tasks[k].classes.tolist() == tasks[first].classes.tolist()
            and not self._runs_against(k, first)
        ]
        step = 1 + sum(len(tasks[k]) for k in agreeing) // _POOLED_ROWS
        parts = [self.study.samples[k].take(slice(None, None, step)) for k in agreeing]
        arrays = zip(*((part.X, part.Y, part.weights, part.sites) for part in parts), strict=True)
        pool = WeightedRows(*map(np.concatenate, arrays))
        groups = np.concatenate([self.study.prepared.groups.numbers[k][::step] for k in agreeing])
        # A group that several members have counts once, in the first of them.
        _, starts, numbers = np.unique(groups, return_index=True, return_inverse=True)
        once = pool.sites == pool.sites[starts][numbers]
        return pool.take(once), groups[once]
