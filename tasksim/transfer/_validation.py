"""Cross-validate a target with any choice of sources.

Every base model answers for a row only when fitted without it, its group and, with times, anything
later. The weights that judge a split are then learned from the answers for its training rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tasksim._base import Booleans, Floats, ProgressOption, run_jobs
from tasksim._tasks import Split
from tasksim.transfer._features import Rows
from tasksim.transfer._links import (
    Pool,
    PoolLink,
    find_link,
    find_pools,
    mean_over,
    pool_of,
    tried_rows,
)
from tasksim.transfer._members import (
    Answers,
    AsItIs,
    Inputs,
    JointRevote,
    Member,
    Own,
    Pooled,
    PooledSources,
    Revoted,
    Training,
    fit_source,
)
from tasksim.transfer._outcomes import NumberSummary, Outcome, columns_by_name, take_columns
from tasksim.transfer._problem import Problem
from tasksim.transfer._revoting import Revote
from tasksim.transfer._stacking import Stack, link_shares, prior_level

#: How the prior weight is shared of the leading link if it is pooled, and of the first re-voted.
_POOLED_SHARES: dict[type[Member], float] = {Pooled: 0.5, PooledSources: 0.35, AsItIs: 0.15}
_REVOTED_SHARES: dict[type[Member], float] = {JointRevote: 0.65, Revoted: 0.35}


@dataclass(frozen=True, eq=False)
class Part:
    """A kind of base model, the links that it learns from, and its share of one link's weight.

    ``owner`` is that link's position, or None for the target's own weight.
    """

    kind: type[Member]
    links: Sequence[PoolLink] = ()
    owner: int | None = None
    share: float = 1.0

    @property
    def sizes(self) -> dict[int, int]:
        return {number: n for link in self.links for number, n in link.pool.sizes.items()}


@dataclass(frozen=True, eq=False)
class HeldOutPart:
    """A part's evidence for all the target's rows, with each column's strategy and weight."""

    part: Part
    evidence: Floats
    weights: Sequence[tuple[str, float]]


@dataclass(frozen=True, eq=False)
class Scores:
    """Held-out scores at the target's class shares, and those that decide its predictions."""

    natural: Floats
    deciding: Floats


@dataclass(frozen=True, eq=False)
class Validation:
    """The sources' models' answers for the target, from which any choice of them is judged.

    Attributes
    ----------
    rows : ndarray of bool
        The target rows that may be learned from. All are tested.
    answers : list of list of Answers
        For each source and split, on all the target's rows.
    skills : ndarray of shape (sources, sources)
        Of each source's model on each source's rows; on the diagonal, out of bag.
    out_of_bag : list of ndarray
        For each numeric source, its forest's held-out prediction of each row, or NaN.
    """

    problem: Problem
    rows: Booleans
    answers: list[list[Answers]]
    skills: Floats
    out_of_bag: list[Floats]

    @classmethod
    def run(
        cls, problem: Problem, n_jobs: int | None = None, progress: ProgressOption = None
    ) -> Validation:
        """Fit each source's own models."""
        n = len(problem.sources)
        samples = []
        for source, size in zip(problem.sources, tried_rows(problem.sources), strict=True):
            spaced = np.linspace(0, len(source.rows) - 1, size).astype(int)
            samples.append((source.rows[spaced], source.outcome[spaced]))
        done = run_jobs(_fit_source, range(n), problem, samples, n_jobs=n_jobs, progress=progress)
        skills = np.reshape([row for _, row, _ in done], (n, n))
        rows = np.full(len(problem.outcome), problem.measured)
        return cls(problem, rows, [each[0] for each in done], skills, [each[2] for each in done])

    @cached_property
    def splits(self) -> list[Split]:
        return [replace(split, train=split.train & self.rows) for split in self.problem.splits]

    @cached_property
    def own(self) -> HeldOutPart:
        return _held_out(Part(Own), self)

    @cached_property
    def alone(self) -> Combination:
        """The model of the target alone."""
        return self.combine([])

    def links(self, sources: Sequence[int]) -> list[PoolLink]:
        """Pool these sources as far as they agree, and read each pool. The best link is first."""
        problem, chosen = self.problem, set(sources)
        groups = [[n for n in pool.sizes if n in chosen] for pool in self._pools]
        links = [
            self._link(pool_of(group, problem.sources, self.skills)) for group in groups if group
        ]
        shares = link_shares(links, problem, self.rows)
        return [links[k] for k in np.argsort(-shares, kind="stable")]

    def combine(
        self,
        links: Sequence[PoolLink],
        *,
        pooled: bool = True,
        n_jobs: int | None = None,
        progress: ProgressOption = None,
    ) -> Combination:
        """Cross-validate the base models of these links. ``pooled=False`` spares the slow ones."""
        parts, revoted = [], [link for link in links if link.columns is None]
        for owner, link in enumerate(links):
            shares: dict[type[Member], float] = {Revoted if link.columns is None else AsItIs: 1.0}
            if link in revoted[:1]:
                shares = _REVOTED_SHARES
            elif owner == 0 and pooled:
                shares = _POOLED_SHARES
            for kind, share in shares.items():
                parts.append(Part(kind, links if kind is JointRevote else [link], owner, share))
        found = run_jobs(_held_out, parts, self, n_jobs=n_jobs, progress=progress) if parts else []
        return Combination(self, links, [self.own, *found])

    def inputs(self, split: int | None, sources: Sequence[int]) -> Inputs:
        """Return all the target's rows as a split sees them or, for None, as each is tested."""
        problem = self.problem
        answers = {n: self.tested(n) if split is None else self.answers[n][split] for n in sources}
        return Inputs(problem.own_rows, problem.shared_rows, answers)

    def tested(self, source: int) -> Answers:
        """Return a source's answer for each row, from the split that tests it or else the first."""
        found = self.answers[source]
        evidence, outputs = found[0].evidence.copy(), found[0].outputs.copy()
        for split, each in zip(self.splits, found, strict=True):
            evidence[split.test] = each.evidence[split.test]
            outputs[split.test] = each.outputs[split.test]
        return Answers(evidence, outputs, found[0].cells)

    def assemble(self, parts: Sequence[Floats]) -> Floats:
        """Put each split's answers for its test rows in one array. Untested rows get 0."""
        whole = np.zeros((len(self.rows), *parts[0].shape[1:]), dtype=parts[0].dtype)
        for split, part in zip(self.splits, parts, strict=True):
            whole[split.test] = part
        return whole

    @cached_property
    def _pools(self) -> list[Pool]:
        return find_pools(self.problem.sources, self.skills)

    @cached_property
    def _revoted(self) -> list[Floats]:
        """Each source's held-out evidence when the target's rows vote in its cells."""
        found = []
        for answers in self.answers:
            parts = []
            for split, each in zip(self.splits, answers, strict=True):
                train, test = each[split.train], each[split.test]
                votes = Revote(train.cells, train.outputs, self.problem.outcome[split.train])
                parts.append(votes.evidence(test.cells, test.outputs).mean(axis=-1))
            found.append(self.assemble(parts))
        return found

    def _link(self, pool: Pool) -> PoolLink:
        problem, rows = self.problem, self.rows
        direct = [
            take_columns(
                self.tested(number).evidence,
                columns_by_name(pool.outcome, problem.sources[number].outcome.summary),
            )
            for number in pool.sizes
        ]
        revoted = mean_over(pool.sizes, [self._revoted[number] for number in pool.sizes])
        own = self.own.evidence[rows] @ np.array([weight for _, weight in self.own.weights])
        skill = problem.outcome[rows].skill(own)
        return find_link(pool, mean_over(pool.sizes, direct), revoted, skill, problem, rows)


@dataclass(frozen=True, eq=False)
class Combination:
    """The held-out evidence of the target's own models and of some links' models."""

    validation: Validation
    links: Sequence[PoolLink]
    parts: Sequence[HeldOutPart]

    @property
    def corresponding(self) -> list[int]:
        """The sources whose outcomes correspond to the target's, and so are not re-voted."""
        return [n for link in self.links if link.columns is not None for n in link.pool.sizes]

    @cached_property
    def stack(self) -> Stack:
        """The weights that all the rows give, which are the final model's."""
        return self._stack(self.validation.rows)

    @cached_property
    def scores(self) -> Scores:
        """Each split's test rows, scored with weights learned from its training rows."""
        validation, natural, deciding = self.validation, [], []
        for split in validation.splits:
            stack = self._stack(split.train)
            scores = stack.scores(self._evidence[split.test])
            natural.append(scores)
            deciding.append(stack.balanced(scores) if validation.problem.balanced else scores)
        return Scores(validation.assemble(natural), validation.assemble(deciding))

    def influence(self) -> tuple[dict[str, float], dict[int, float]]:
        """Return the share of the evidence from each strategy and each source, greatest first."""
        strategies: dict[str, float] = {}
        sources: dict[int, float] = {}
        columns = [(each.part, strategy) for each in self.parts for strategy, _ in each.weights]
        for (part, strategy), share in zip(columns, self.stack.influence.tolist(), strict=True):
            strategies[strategy] = strategies.get(strategy, 0) + share
            sizes = part.sizes
            for number, rows in sizes.items():
                sources[number] = sources.get(number, 0) + share * rows / sum(sizes.values())
        return (
            dict(sorted(strategies.items(), key=lambda item: -item[1])),
            dict(sorted(sources.items(), key=lambda item: -item[1])),
        )

    @cached_property
    def _evidence(self) -> Floats:
        return np.concatenate([each.evidence for each in self.parts], axis=-1)

    def _stack(self, rows: Booleans) -> Stack:
        problem = self.validation.problem
        shares, outcome = link_shares(self.links, problem, rows), problem.outcome[rows]
        weights = []
        for each in self.parts:
            owned = max(1 - shares.sum(), 0) if each.part.owner is None else shares[each.part.owner]
            weights += [owned * each.part.share * weight for _, weight in each.weights]
        level = prior_level(self.links, shares, outcome)
        return Stack(self._evidence[rows], outcome, problem.draws(rows), np.array(weights), level)


def _held_out(part: Part, validation: Validation) -> HeldOutPart:
    problem, sources, found = validation.problem, list(part.sizes), []
    fitted: dict[bytes, Member] = {}  # by the rows that it learns from
    for number, split in enumerate(validation.splits):
        inputs = validation.inputs(number, sources)
        masks = [problem.sources[source].usable(number) for source in sources]
        key = np.concatenate([split.train & part.kind.learns_from_target, *masks]).tobytes()
        if key not in fitted:
            training = Training(problem, split.train, inputs[split.train], number)
            fitted = {key: part.kind(training, part.links)}
        found.append(fitted[key].evidence(inputs[split.test]))
    return HeldOutPart(part, validation.assemble(found), fitted[key].weights)


def _fit_source(
    number: int, problem: Problem, samples: Sequence[tuple[Rows, Outcome]]
) -> tuple[list[Answers], Floats, Floats]:
    """Return a source's answers for each split, its skills and its out-of-bag predictions."""
    source, skills = problem.sources[number], np.zeros(len(samples))
    masks = {mask.tobytes(): mask for mask in source.allowed}
    answers = {}
    for key in sorted(masks, key=lambda key: masks[key].sum()):  # the last fit has the most rows
        committee, outcome = fit_source(number, masks[key], problem), source.outcome[masks[key]]
        answers[key] = Answers.of(committee, problem.shared_rows)
    if len(samples) > 1:
        evidence = committee.answers(Rows.concatenate([rows for rows, _ in samples]))[0]
        parts = np.split(evidence, np.cumsum([len(rows) for rows, _ in samples])[:-1])
        for other, ((_, theirs), part) in enumerate(zip(samples, parts, strict=True)):
            columns = columns_by_name(theirs.summary, outcome.summary)
            skills[other] = theirs.skill(take_columns(part, columns))
    evidence, summary = committee.pop_out_of_bag(len(outcome)), outcome.summary
    skills[number], means = outcome.skill(evidence), np.full(len(source.rows), np.nan)
    if isinstance(summary, NumberSummary):
        means[masks[key]] = summary.means(evidence + summary.link(summary.base))
    return [answers[mask.tobytes()] for mask in source.allowed], skills, means
