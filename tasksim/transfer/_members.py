"""The base models whose evidence is stacked. The same classes serve each fold and the final model.

Each is built from a :class:`Training`, keeps none of its rows, and gives evidence of shape
(rows, target's width, columns) with a strategy and a relative prior weight for each column.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from tasksim._base import Array, Booleans, Floats, Integers
from tasksim.transfer._features import Rows
from tasksim.transfer._learners import SINGLE, WITH_TARGET, WITHOUT_TARGET, Committee
from tasksim.transfer._links import PoolLink, mean_over
from tasksim.transfer._outcomes import Classes, columns_by_name, joined, take_columns
from tasksim.transfer._problem import Problem
from tasksim.transfer._revoting import OutputMap, Revote

#: The sources' forests share about this many trees, but each has at least this many.
_SOURCE_TREES = 70
_FEWEST_SOURCE_TREES = 12
#: A forest that is fitted for one split has this many trees, and half as many if it is pooled.
_FOLD_TREES = 14
#: The forests that are kept have more.
_FINAL_TREES = 160
_MOST_POOLED_ROWS = 20_000
#: Outputs are repeated until they number this share of the target's own features.
_OUTPUT_COLUMNS = 0.6


@dataclass(frozen=True, eq=False)
class Answers:
    """What one source's models say of some rows: their evidence, outputs and leaves."""

    evidence: Floats
    outputs: Floats
    cells: Integers

    @classmethod
    def of(cls, committee: Committee, rows: Rows) -> Answers:
        return cls(*committee.answers(rows), committee.cells(rows))

    def __getitem__(self, rows: Array) -> Answers:
        return Answers(self.evidence[rows], self.outputs[rows], self.cells[rows])


def fit_source(number: int, rows: Booleans, problem: Problem) -> Committee:
    """Fit a source's own models to some of its rows."""
    source = problem.sources[number]
    trees = max(_SOURCE_TREES // max(len(problem.sources), 2), _FEWEST_SOURCE_TREES)
    data = source.rows[rows], source.outcome[rows]
    return Committee(SINGLE, *data, problem.settings, trees=trees, bagged=True)


@dataclass(frozen=True, eq=False)
class Inputs:
    """Some target rows in both encodings, with each source's answers by its position."""

    own: Rows
    shared: Rows
    answers: Mapping[int, Answers]

    def __getitem__(self, rows: Array) -> Inputs:
        answers = {number: each[rows] for number, each in self.answers.items()}
        return Inputs(self.own[rows], self.shared[rows], answers)


@dataclass(frozen=True, eq=False)
class Training:
    """The target ``rows`` to learn from, their ``inputs``, and the split, or None for all."""

    problem: Problem
    rows: Booleans
    inputs: Inputs
    split: int | None

    @property
    def trees(self) -> int:
        return _FINAL_TREES if self.split is None else _FOLD_TREES


class Member(ABC):
    """A fitted base model."""

    #: False if it learns from the sources alone, so that one fit may serve several splits.
    learns_from_target: ClassVar[bool] = True
    weights: Sequence[tuple[str, float]]

    @abstractmethod
    def __init__(self, training: Training, links: Sequence[PoolLink]) -> None: ...

    @abstractmethod
    def evidence(self, inputs: Inputs) -> Floats: ...


class Own(Member):
    """The target's rows alone."""

    def __init__(self, training: Training, links: Sequence[PoolLink]) -> None:
        problem = training.problem
        data = training.inputs.own, problem.outcome[training.rows]
        self._models = Committee(SINGLE, *data, problem.settings, trees=training.trees)
        self.weights = [("the target's own cells", w) for w in self._models.weights.values()]

    def evidence(self, inputs: Inputs) -> Floats:
        return self._models.evidence(inputs.own)


class AsItIs(Member):
    """The mean of the models of a pool's single sources, with their labels read as linked."""

    learns_from_target = False
    weights = (("the source's model as it is", 1.0),)

    def __init__(self, training: Training, links: Sequence[PoolLink]) -> None:
        (link,) = links
        self._sizes = link.pool.sizes
        self._columns = {n: _source_columns(link, n, training.problem) for n in self._sizes}

    def evidence(self, inputs: Inputs) -> Floats:
        each = [take_columns(inputs.answers[n].evidence, c) for n, c in self._columns.items()]
        return mean_over(self._sizes, each)[..., None]


class Pooled(Member):
    """Quick models of one table of the target's rows and a pool's."""

    kinds: ClassVar[Mapping[str, float]] = WITH_TARGET

    def __init__(self, training: Training, links: Sequence[PoolLink]) -> None:
        (link,), problem = links, training.problem
        own = np.full(len(training.inputs.own), self.learns_from_target)
        parts, outcomes = [training.inputs.shared[own]], [problem.outcome[training.rows][own]]
        generator = np.random.default_rng(problem.settings.seed)
        for number in link.pool.sizes:
            source, outcome = problem.sources[number], problem.sources[number].outcome
            sampled = generator.random(len(outcome)) * link.pool.rows < _MOST_POOLED_ROWS
            kept = source.usable(training.split) & sampled
            if isinstance(outcome, Classes) and isinstance(problem.outcome, Classes):
                same = outcome.codes[:, None] == _source_columns(link, number, problem)
                outcome = Classes(problem.outcome.names, same.argmax(axis=1))
                kept &= same.any(axis=1)
            parts.append(source.rows[kept])
            outcomes.append(outcome[kept])
        sites = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        data = Rows.concatenate(parts), joined(outcomes)
        self._models = Committee(
            self.kinds, *data, problem.settings, trees=training.trees // 2, sites=sites
        )
        self.weights = [("pooled rows", weight) for weight in self._models.weights.values()]

    def evidence(self, inputs: Inputs) -> Floats:
        return self._models.evidence(inputs.shared)


class PooledSources(Pooled):
    """Slower models of a pool's rows, which leave out the target's so as to be fitted once."""

    learns_from_target = False
    kinds = WITHOUT_TARGET


class Revoted(Member):
    """For a pool with other labels: the target's rows vote in each source's cells and outputs."""

    weights = (("the source's cells, re-voted", 0.5), ("the source's model, relabelled", 0.5))

    def __init__(self, training: Training, links: Sequence[PoolLink]) -> None:
        (link,), outcome = links, training.problem.outcome[training.rows]
        self._sizes, answers = link.pool.sizes, training.inputs.answers
        self._votes = {
            n: Revote(answers[n].cells, answers[n].outputs, outcome) for n in self._sizes
        }

    def evidence(self, inputs: Inputs) -> Floats:
        answers = inputs.answers
        each = [v.evidence(answers[n].cells, answers[n].outputs) for n, v in self._votes.items()]
        return mean_over(self._sizes, each)


class JointRevote(Member):
    """Learns the target from all sources' outputs at once: linearly, and with its own columns."""

    weights = (
        ("the target's cells cut along the source's predictions", 0.7),
        ("the source's model, relabelled", 0.3),
    )

    def __init__(self, training: Training, links: Sequence[PoolLink]) -> None:
        problem, inputs = training.problem, training.inputs
        self._sources = [number for link in links for number in link.pool.sizes]
        outcome = problem.outcome[training.rows]
        settings = replace(problem.settings, estimator=None)
        self._forest = Committee(
            {"forest": 1}, self._extended(inputs), outcome, settings, trees=training.trees
        )
        self._map = OutputMap(self._outputs(inputs), outcome)

    def evidence(self, inputs: Inputs) -> Floats:
        by_forest = self._forest.evidence(self._extended(inputs))[..., 0]
        return np.stack([by_forest, self._map.evidence(self._outputs(inputs))], axis=-1)

    def _outputs(self, inputs: Inputs) -> list[Floats]:
        return [inputs.answers[number].outputs for number in self._sources]

    def _extended(self, inputs: Inputs) -> Rows:
        """Append the outputs to the target's columns, repeated until trees often choose one."""
        X, outputs = inputs.own.X, np.column_stack(self._outputs(inputs))
        copies = max(1, round(_OUTPUT_COLUMNS * X.shape[1] / outputs.shape[1]))
        return Rows(np.column_stack([X, np.tile(outputs, copies)]).astype(np.float32))


def _source_columns(link: PoolLink, number: int, problem: Problem) -> Integers:
    """Return one source's column for each of the target's, or -1."""
    assert link.columns is not None
    of_pool = columns_by_name(link.pool.outcome, problem.sources[number].outcome.summary)
    return np.where(link.columns >= 0, of_pool[link.columns], -1)
