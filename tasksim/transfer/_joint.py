"""Models of the target's rows and its sources together. These are fitted again for each split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from tasksim._base import Booleans, Floats
from tasksim.transfer._evidence import BOTH_CELLS, POOLED, SOURCE_MODEL
from tasksim.transfer._features import Rows
from tasksim.transfer._learners import Committee
from tasksim.transfer._outcomes import pooled_outcome
from tasksim.transfer._problem import Problem
from tasksim.transfer._revoting import OutputMap

#: Outputs are repeated until they number this share of the target's own features.
_OUTPUT_COLUMNS = 0.6
#: Among pooled sentences, each of the target's counts this many times.
_TARGET_COPIES = 3


@dataclass(frozen=True, eq=False)
class JointInputs:
    """Some target rows in both encodings, and the related sources' outputs for them."""

    own: Rows
    shared: Rows
    outputs: Sequence[Floats]

    def __getitem__(self, rows: Booleans) -> JointInputs:
        return JointInputs(self.own[rows], self.shared[rows], [each[rows] for each in self.outputs])


class JointRevote:
    """For sources with other labels: learns the target from all their outputs at once.

    One member is a forest that also has the target's own columns, and the other is linear.
    """

    shares: Sequence[tuple[str, float]] = ((BOTH_CELLS, 0.45), (SOURCE_MODEL, 0.2))

    def __init__(self, inputs: JointInputs, train: Booleans, problem: Problem, trees: int) -> None:
        inputs, outcome = inputs[train], problem.outcome[train]
        settings = replace(problem.settings, estimator=None)
        self._forest = Committee({"forest": 1}, _extended(inputs), outcome, settings, trees=trees)
        self._map = OutputMap(inputs.outputs, outcome)

    def evidence(self, inputs: JointInputs) -> Floats:
        by_forest = self._forest.evidence(_extended(inputs))[..., 0]
        return np.stack([by_forest, self._map.evidence(inputs.outputs)], axis=-1)


class PooledText:
    """For text: one linear model of all sentences, since the target's bring words of their own.

    ``allowed`` has the rows to learn from, for each source by position.
    """

    def __init__(self, train: Booleans, allowed: Mapping[int, Booleans], problem: Problem) -> None:
        rows = [problem.shared_rows[train]] * _TARGET_COPIES
        rows += [problem.sources[number].rows[mask] for number, mask in allowed.items()]
        outcomes = [problem.outcome[train]] * _TARGET_COPIES
        outcomes += [problem.sources[number].outcome[mask] for number, mask in allowed.items()]
        data = Rows.concatenate(rows), pooled_outcome(outcomes)
        self._model = Committee({"words": 1}, *data, replace(problem.settings, estimator=None))
        self._width = problem.outcome.width  # the target's classes come first among the pooled
        self.shares: Sequence[tuple[str, float]] = [(POOLED, 0.8)] * len(self._model.weights)

    def evidence(self, inputs: JointInputs) -> Floats:
        return self._model.evidence(inputs.shared)[:, : self._width]


Joint: TypeAlias = JointRevote | PooledText


def _extended(inputs: JointInputs) -> Rows:
    """Append the outputs to the target's columns, repeated until trees often choose one."""
    X, joined = inputs.own.X, np.column_stack(inputs.outputs)
    copies = max(1, round(_OUTPUT_COLUMNS * X.shape[1] / joined.shape[1]))
    return Rows(np.column_stack([X, np.tile(joined, copies)]).astype(np.float32))
