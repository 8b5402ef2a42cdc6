"""The models that predict new rows: fitted to all rows, and weighted as validation found."""

from __future__ import annotations

from typing import Any

import numpy as np

from tasksim._base import Floats, Progress, tracked
from tasksim.transfer._evidence import Block, Evidence
from tasksim.transfer._features import Rows
from tasksim.transfer._joint import JointInputs
from tasksim.transfer._learners import Committee
from tasksim.transfer._outcomes import Summary
from tasksim.transfer._revoting import Revote
from tasksim.transfer._validation import (
    Validation,
    fit_own,
    fit_pooled,
    fit_source,
)

#: The target's forests that are kept have more trees than those that are only measured.
_TREES = 100
#: Rows are predicted in batches of about this many rows × (features + classes).
_BATCH = 1_000_000


class Ensemble:
    """Scores raw rows. It holds models and summaries, and none of the rows that it learned from.

    Attributes
    ----------
    stack : Stack
        The weights.
    strategies, sources : dict
        The share of the evidence that comes from each strategy, and from each source by position.
    """

    def __init__(
        self, validation: Validation, evidence: Evidence, progress: Progress | None = None
    ) -> None:
        problem, rows = validation.problem, validation.learnable_rows
        self.outcome, self.stack = problem.outcome.summary, validation.stack(evidence)
        self.strategies, self.sources = self.stack.influence(evidence)
        self.own_features, self.shared_features = problem.own_features, problem.shared_features
        self._own, self._own_starts = fit_own(rows, problem, _TREES), evidence.own_starts
        self._joined, by_name = validation.joint_sources(evidence)
        self._singles: dict[int, tuple[Summary, Committee, Revote]] = {}
        for number in tracked(sorted({*self.sources, *self._joined}), progress):
            source = problem.sources[number]
            committee = fit_source(number, np.ones(len(source.rows), dtype=bool), problem)
            committee.forget_rows()
            # Rows that are also the source's vote by the answers of models that had not seen them.
            votes = committee.cells(problem.shared_rows)[rows], validation.outputs(number)[rows]
            revote = Revote(*votes, problem.outcome[rows])
            self._singles[number] = source.outcome.summary, committee, revote
        self._pools = []
        for pool in (b.pool for b in evidence.blocks if b.pool.members in self.stack.used):
            every = np.ones(pool.sizes.sum(), dtype=bool)
            has_models = pool.members in validation.pooled
            self._pools.append((pool, fit_pooled(pool, every, problem) if has_models else None))
        self._joint = None
        if self._joined:
            self._joint = validation.fit_joint(self._joined, by_name, None, _TREES)

    def scores(self, X: Any) -> Floats:
        """Return the scores of raw rows, at the target's own class shares."""
        width = len(self.shared_features.encoder.features) + len(self.stack.possible)
        step, rows = max(_BATCH // width, 1), getattr(X, "iloc", X)
        parts: list[Floats] = [np.empty((0, len(self.stack.possible)))]
        for start in range(0, len(X), step):
            batch = rows[start : start + step]
            own = self.own_features.transform(batch)
            shared = self.shared_features.transform(batch) if self._singles else own
            parts.append(self.stack.scores(self._evidence(own, shared)))
        return np.concatenate(parts)

    def _evidence(self, own: Rows, shared: Rows) -> Evidence:
        singles, outputs = {}, {}
        for number, (outcome, committee, revote) in self._singles.items():
            direct, flexible = committee.answers(shared)
            outputs[number] = outcome.outputs(flexible)
            revoted = revote.evidence(committee.cells(shared), outputs[number])
            singles[number] = outcome, direct, revoted
        blocks = []
        for pool, pooled in self._pools:
            found = None if pooled is None else (pooled.weights, pooled.evidence(shared))
            blocks.append(Block.of(pool, [singles[member] for member in pool.members], found))
        inputs = JointInputs(own, shared, [outputs[number] for number in self._joined])
        joint = None if self._joint is None else self._joint.evidence(inputs)
        return Evidence(self._own.evidence(own), self._own_starts, blocks, joint)
