"""Cross-validate a target alone and with sources.

Every model answers for a row only when fitted without it, its group and, with times, anything
later. A source is fitted once unless those rows differ between the splits. The weights that
judge a split are then learned from the answers for its training rows.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from tasksim._base import Booleans, Floats, Integers, Progress, run_jobs, stages
from tasksim._tasks import Split
from tasksim.transfer._evidence import Block, Evidence
from tasksim.transfer._features import Rows
from tasksim.transfer._joint import Joint, JointInputs, JointRevote, PooledText
from tasksim.transfer._learners import OWN, POOLED, SOURCE, Committee, committee_weights
from tasksim.transfer._links import RELATED
from tasksim.transfer._outcomes import pooled_outcome
from tasksim.transfer._pools import Pool, Samples, find_pools
from tasksim.transfer._problem import Problem
from tasksim.transfer._revoting import Revote
from tasksim.transfer._stack import Stack

Fitted = TypeVar("Fitted")

TREES = 30
#: The sources share about this many trees, but each has at least ``TREES``.
_SOURCE_TREES = 120
_MOST_POOLED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class SourceAnswers:
    """For each split, one source's evidence, outputs and cells for all the target's rows."""

    direct: list[Floats]
    outputs: list[Floats]
    cells: list[Integers]


@dataclass(frozen=True, eq=False)
class Scores:
    """Held-out scores at the target's class shares, and those that decide its predictions."""

    natural: Floats
    deciding: Floats


@dataclass(frozen=True, eq=False)
class Validation:
    """The held-out answers of all models, from which any choice of sources is judged.

    Attributes
    ----------
    splits : list of Split
        The problem's, less any rows that are not among ``learnable_rows``.
    singles, pools : list of Pool
        Each source by itself, and the sources that agree.
    pooled : dict
        For the members of each pool that has models of its own, their evidence.
    """

    problem: Problem
    splits: list[Split]
    learnable_rows: Booleans
    own: Floats
    answers: list[SourceAnswers]
    revoted: list[Floats]
    singles: list[Pool]
    pools: list[Pool]
    pooled: dict[tuple[int, ...], Floats]

    @classmethod
    def run(
        cls, problem: Problem, n_jobs: int | None = None, progress: Progress | None = None
    ) -> Validation:
        """Fit every model."""
        sources, splits = problem.sources, problem.splits
        first, second = stages(progress, 3, 1)
        samples = Samples.of(sources) if len(sources) > 1 else None
        jobs: list[Any] = [partial(_source_answers, number) for number in range(len(sources))]
        jobs += [partial(_own_evidence, split, TREES) for split in splits]
        done = run_jobs(_call, jobs, problem, samples, n_jobs=n_jobs, progress=first)
        fitted, own = done[: len(sources)], _assemble(splits, done[len(sources) :])
        skills = np.reshape([row for *_, row in fitted], (len(sources), len(sources)))
        singles, pools = find_pools(sources, skills)
        large = [p for p in pools if p.learnable and (len(p.members) > 1 or len(sources) == 1)]
        pooled = run_jobs(_pooled_evidence, large, problem, n_jobs=n_jobs, progress=second)
        second(1, 1)
        return cls(
            problem,
            splits,
            np.full(len(problem.outcome), problem.measured),
            own,
            [answers for answers, *_ in fitted],
            [revoted for _, revoted, _ in fitted],
            singles,
            pools,
            {pool.members: found for pool, found in zip(large, pooled, strict=True)},
        )

    def limited_to(self, rows: Booleans, trees: int = TREES) -> Validation:
        """Learn from these target rows only. All rows are still tested."""
        problem = self.problem
        splits = [replace(split, train=split.train & rows) for split in self.splits]
        own = _assemble(splits, [_own_evidence(split, trees, problem, None) for split in splits])
        revoted = [_revoted(found, splits, problem) for found in self.answers]
        return replace(self, splits=splits, learnable_rows=rows, own=own, revoted=revoted)

    def evidence(self, pools: Sequence[Pool]) -> Evidence:
        """Return the held-out evidence of the target's own models and of these pools."""
        problem = self.problem
        weights = committee_weights(
            OWN, problem.own_rows, problem.outcome.summary, problem.settings
        )
        evidence = Evidence(self.own, np.array([*weights.values()]), [*map(self._block, pools)])
        sources, by_name = self.joint_sources(evidence)
        if not sources:
            return evidence
        inputs, parts = self._inputs(sources), []
        for number, split in enumerate(self.splits):
            joint = self.fit_joint(sources, by_name, number, TREES)
            parts.append(joint.evidence(inputs[split.test]))
        return replace(evidence, joint=_assemble(self.splits, parts), joint_shares=joint.shares)

    def joint_sources(self, evidence: Evidence) -> tuple[list[int], bool]:
        """Return the sources that need a joint model, and whether their labels correspond by name.

        If some do, only they count, and they need one only for text.
        """
        rows = self.learnable_rows
        related: dict[int, bool] = {}
        for block in evidence.blocks if self.problem.measured else ():
            link = block[rows].link(self.problem.outcome[rows], self.draws(rows))
            if link.probability >= RELATED:
                related |= dict.fromkeys(block.pool.members, link.kind == "named")
        if named := [member for member, by_name in related.items() if by_name]:
            return [] if self.problem.shared_rows.words is None else named, True
        return list(related), False

    def fit_joint(self, sources: list[int], by_name: bool, split: int | None, trees: int) -> Joint:
        """Fit the joint model for a split, by its position, or for None to all rows."""
        train = self.learnable_rows if split is None else self.splits[split].train
        if not by_name:
            return JointRevote(self._inputs(sources), train, self.problem, trees)
        masks = {number: self.problem.sources[number].allowed for number in sources}
        allowed = {n: np.ones_like(m[0]) if split is None else m[split] for n, m in masks.items()}
        return PooledText(train, allowed, self.problem)

    def stack(self, evidence: Evidence, rows: Booleans | None = None) -> Stack:
        """Learn weights from these rows, by default from all."""
        rows = self.learnable_rows if rows is None else rows
        return Stack(evidence[rows], self.problem.outcome[rows], self.draws(rows))

    def scores(self, evidence: Evidence) -> Scores:
        """Score each split's test rows with weights learned from its training rows."""
        natural, deciding = [], []
        for split in self.splits:
            stack = self.stack(evidence, split.train)
            natural.append(stack.scores(evidence[split.test]))
            deciding.append(stack.balanced(natural[-1]) if self.problem.balanced else natural[-1])
        return Scores(_assemble(self.splits, natural), _assemble(self.splits, deciding))

    def outputs(self, source: int) -> Floats:
        """Return a source's probabilities, or its number, for the target's rows."""
        return _held_out(self.splits, self.answers[source].outputs)

    def draws(self, rows: Booleans) -> int:
        """Return how many independent draws these rows amount to."""
        return len(np.unique(self.problem.holdout.clusters[rows]))

    def _inputs(self, sources: list[int]) -> JointInputs:
        problem = self.problem
        return JointInputs(problem.own_rows, problem.shared_rows, [*map(self.outputs, sources)])

    def _direct(self, source: int) -> Floats:
        return _held_out(self.splits, self.answers[source].direct)

    def _block(self, pool: Pool) -> Block:
        problem, pooled = self.problem, None
        if pool.members in self.pooled:
            weights = committee_weights(POOLED, problem.shared_rows, pool.outcome, problem.settings)
            pooled = weights, self.pooled[pool.members]
        singles = [
            (problem.sources[m].outcome.summary, self._direct(m), self.revoted[m])
            for m in pool.members
        ]
        return Block.of(pool, singles, pooled)


def fit_own(rows: Booleans, problem: Problem, trees: int) -> Committee:
    """Fit the target's own models to some of its rows."""
    return Committee(
        OWN, problem.own_rows[rows], problem.outcome[rows], problem.settings, trees=trees
    )


def fit_source(number: int, rows: Booleans, problem: Problem) -> Committee:
    """Fit a source's models to some of its rows."""
    trees = max(TREES, _SOURCE_TREES // max(len(problem.sources), 2))
    data = problem.sources[number].rows[rows], problem.sources[number].outcome[rows]
    return Committee(SOURCE, *data, problem.settings, trees=trees, bagged=True)


def fit_pooled(pool: Pool, rows: Booleans, problem: Problem) -> Committee:
    """Fit models to some of the rows of a pool's sources, laid end to end."""
    chosen = np.flatnonzero(rows)
    if len(chosen) > _MOST_POOLED_ROWS:
        generator = np.random.default_rng(problem.settings.seed)
        chosen = generator.choice(chosen, _MOST_POOLED_ROWS, replace=False)
    every = Rows.concatenate([problem.sources[member].rows for member in pool.members])
    outcome = pooled_outcome([problem.sources[member].outcome for member in pool.members])
    sites = np.repeat(np.arange(len(pool.sizes)), pool.sizes)[chosen]
    return Committee(
        POOLED, every[chosen], outcome[chosen], problem.settings, trees=TREES, sites=sites
    )


def _call(job: Callable[..., Fitted], *shared: Any) -> Fitted:
    return job(*shared)


def _own_evidence(split: Split, trees: int, problem: Problem, _: object) -> Floats:
    return fit_own(split.train, problem, trees).evidence(problem.own_rows[split.test])


def _source_answers(
    number: int, problem: Problem, samples: Samples | None
) -> tuple[SourceAnswers, Floats, Floats]:
    """Return a source's answers, its re-voted evidence and its skill on every source."""
    source, rows = problem.sources[number], problem.shared_rows
    widest, skills = max(source.allowed, key=np.count_nonzero), np.zeros(len(problem.sources))

    def answer(allowed: Booleans) -> tuple[Floats, Floats, Integers]:
        committee = fit_source(number, allowed, problem)
        if np.array_equal(allowed, widest):
            skills[:] = 0 if samples is None else samples.skills(committee, source.outcome.summary)
            skills[number] = committee.out_of_bag_skill(source.outcome[allowed])
        direct, flexible = committee.answers(rows)
        return direct, source.outcome.summary.outputs(flexible), committee.cells(rows)

    answers = SourceAnswers(*map(list, zip(*_once_each(answer, source.allowed), strict=True)))
    return answers, _revoted(answers, problem.splits, problem), skills


def _revoted(answers: SourceAnswers, splits: list[Split], problem: Problem) -> Floats:
    parts = []
    for split, outputs, cells in zip(splits, answers.outputs, answers.cells, strict=True):
        revote = Revote(cells[split.train], outputs[split.train], problem.outcome[split.train])
        parts.append(revote.evidence(cells[split.test], outputs[split.test]))
    return _assemble(splits, parts)


def _pooled_evidence(pool: Pool, problem: Problem) -> Floats:
    allowed = zip(*(problem.sources[member].allowed for member in pool.members), strict=True)
    found = _once_each(
        lambda rows: fit_pooled(pool, rows, problem).evidence(problem.shared_rows),
        [np.concatenate(masks) for masks in allowed],
    )
    return _held_out(problem.splits, found)


def _once_each(function: Callable[[Booleans], Fitted], masks: list[Booleans]) -> list[Fitted]:
    """Apply a function to each mask, without repeating the work for equal ones."""
    done = {key: function(mask) for key, mask in {m.tobytes(): m for m in masks}.items()}
    return [done[mask.tobytes()] for mask in masks]


def _assemble(splits: Sequence[Split], parts: Sequence[Floats]) -> Floats:
    """Put each split's answers for its test rows in one array. Untested rows get 0."""
    whole = np.zeros((len(splits[0].test), *parts[0].shape[1:]), dtype=parts[0].dtype)
    for split, part in zip(splits, parts, strict=True):
        whole[split.test] = part
    return whole


def _held_out(splits: Sequence[Split], answers: Sequence[Floats]) -> Floats:
    """Take each row's answer from the split that tests it, or else from the first."""
    whole = answers[0].copy()
    for split, found in zip(splits, answers, strict=True):
        whole[split.test] = found[split.test]
    return whole
