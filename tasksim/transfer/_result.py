"""The result of a comparison."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tasksim._task import Task
from tasksim._utils.errors import check_choice
from tasksim._utils.types import Progress
from tasksim.rules import Rule
from tasksim.similarity import pairwise_similarity
from tasksim.transfer import _wording
from tasksim.transfer._curve import learning_curve
from tasksim.transfer._explain import Explanation, explain
from tasksim.transfer._model import TransferClassifier
from tasksim.transfer._validation import Target

COLUMNS = (
    "ets",
    "ets_chance",
    "similarity",
    "similarity_low",
    "similarity_high",
    "error_alone",
    "error_with",
    "transfer_efficiency",
    "verdict",
)
DETAILS = ("reason", "expected_gain", "gain_low", "gain_high")


@dataclass(frozen=True, eq=False)
class Study:
    """The rows and settings that a comparison used."""

    target: Task
    sources: dict[str, Task]
    plan: Target
    rule: Rule
    max_rows: int | None

    @property
    def tasks(self) -> list[Task]:
        return [self.target, *self.sources.values()]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of :func:`tasksim.compare`. Its frames have one row a source, best first.

    Attributes
    ----------
    table : DataFrame
        ``ets`` and its level under shuffled labels, ``ets_chance``; the chance-corrected
        ``similarity`` with its 90% interval; cross-validated ``error_alone``, ``error_with``
        and their ratio, ``transfer_efficiency`` (lower is better); and the ``verdict``.
    details : DataFrame
        The ``reason`` for the verdict; ``expected_gain``, which orders the sources; and
        ``gain_low`` to ``gain_high``, an interval for ``error_alone - error_with``. The
        intervals hold for all sources together with 90% confidence.
    scores : DataFrame
        LEEP, NCE, LogME, both H-scores and TransRate, of the source model's probabilities.
    best : str or None
        The first source's name, even if its verdict is unclear; None if no gain is expected.
    balanced : bool
        Whether the errors weigh every class equally.
    notes : tuple of str
        What a reader should know before trusting the numbers.
    """

    table: pd.DataFrame
    details: pd.DataFrame
    scores: pd.DataFrame
    best: str | None
    balanced: bool
    notes: tuple[str, ...]
    _study: Study = field(repr=False)

    def __repr__(self) -> str:
        return f"Comparison({self.headline!r}, best={self.best!r}, sources={len(self.table)})"

    @property
    def headline(self) -> str:
        """The answer in one sentence."""
        return _wording.headline(self.to_frame().iloc[0], self.balanced, len(self.table))

    @property
    def advice(self) -> str:
        """How sure the answer is, and what to do if it is not."""
        leader = self.to_frame().iloc[0]
        return _wording.advice(leader, self.balanced, len(self.table), self.best is not None)

    def model(
        self, source: str | None = None, *, progress: Progress | None = None
    ) -> TransferClassifier:
        """Fit a classifier that takes the target's raw columns and predicts its labels.

        Parameters
        ----------
        source : str or None
            The source to use. By default ``best``, or the target alone if that is None.
            The target's own name also gives the target alone.
        progress : callable or None
            Called with (steps done, steps in all).
        """
        study = self._study
        name = self.best if source is None else source
        task = None if name in (None, study.target.name) else self._source(name)
        model = TransferClassifier(task, balanced=self.balanced, random_state=study.plan.seed)
        return model._fit(study.target, progress)

    def explain(self, source: str | None = None) -> Explanation:
        """Show how the target lies in the cells of a source, by default the first."""
        study = self._study
        return explain(study.target, self._source(source), study.rule, study.plan)

    def learning_curve(
        self,
        source: str | None = None,
        *,
        n_jobs: int | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """Return ``error_alone`` and ``error_with`` by the number of target rows learned from.

        The last row is the table's. ``source`` is by default the first.
        """
        study, task = self._study, self._source(source)
        row = self.table.iloc[0] if source is None else self.table.loc[source]
        errors = row[["error_alone", "error_with"]].to_numpy(dtype=float)
        return learning_curve(study.target, task, study.plan, errors, n_jobs, progress)

    def matrix(
        self, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> pd.DataFrame:
        """Return ``similarity`` for all pairs of tasks, with targets in rows and 1 on the diagonal.

        The target's row is the table's.
        """
        study = self._study
        matrix = pairwise_similarity(
            study.tasks, rule=study.rule, seed=study.plan.seed, n_jobs=n_jobs, progress=progress
        )
        matrix.loc[study.target.name, self.table.index] = self.table["similarity"]
        return matrix

    def to_frame(self) -> pd.DataFrame:
        """Return ``table``, ``details`` and ``scores`` side by side."""
        return pd.concat([self.table, self.details, self.scores], axis=1)

    def to_dict(self) -> dict[str, Any]:
        """Return what ``tasksim compare --json`` prints, except for recovered similarities."""
        return {
            "format_version": 1,
            "target": self._study.target.name,
            "headline": self.headline,
            "advice": self.advice,
            "best": self.best,
            "balanced": self.balanced,
            "seed": self._study.plan.seed,
            "sources": self.to_frame().reset_index(names="name").to_dict("records"),
            "notes": list(self.notes),
        }

    def _source(self, name: str | None) -> Task:
        names = self.table.index.tolist()
        return self._study.sources[
            check_choice("source", names[0] if name is None else name, names)
        ]
