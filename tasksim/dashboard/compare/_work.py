"""A comparison and what can follow it, as computations that tabs and downloads share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from tasksim._task import Task
from tasksim._utils.types import Progress
from tasksim.dashboard.compare._settings import ComparisonSettings
from tasksim.dashboard.shared.computing import ON_REQUEST, Computation
from tasksim.dashboard.shared.uploads import ChosenTasks
from tasksim.similarity import RecoveredSources
from tasksim.transfer import (
    Comparison,
    Explanation,
    TransferClassifier,
    all_pairs,
    compare,
    recover_comparison,
)

Value = TypeVar("Value")

#: Roughly how many rows, or how many tasks, the work after a comparison gets through in a second.
_ROWS_A_SECOND, _TASKS_A_SECOND = 2000, 3


def comparison(chosen: ChosenTasks, settings: ComparisonSettings) -> Computation[Comparison]:
    """The example, as the page opens on it, is shared and starts by itself."""
    opening = chosen.is_example and settings == ComparisonSettings(
        chosen.digest, chosen.tasks.names[0]
    )

    def work(progress: Progress) -> Comparison:
        target = chosen.tasks.named(settings.target)
        return compare(
            target,
            [task for task in chosen.tasks if task is not target],
            rule=settings.rule,
            balanced=settings.balanced,
            max_rows=settings.max_rows,
            seed=settings.seed,
            progress=progress,
        )

    return Computation(
        "compare",
        settings,
        work,
        label="Cross-validating each source",
        seconds=0 if opening else ON_REQUEST,
        button="Compare",
        shared=opening,
        keep=3,
    )


@dataclass(frozen=True, eq=False)
class FollowUps:
    """The costlier work that can follow ``result``, which ``origin`` computed."""

    result: Comparison
    origin: Computation[Comparison]

    def matrices(self) -> Computation[tuple[pd.DataFrame, pd.DataFrame]]:
        return self._part(
            "matrices",
            "",
            lambda progress: all_pairs(self.result, progress=progress),
            label="Comparing all pairs",
            button="Compare all pairs",
            tasks=self.result.tasks,
        )

    def recovered(self) -> Computation[RecoveredSources]:
        return self._part(
            "recovered",
            "",
            lambda progress: recover_comparison(self.result, progress),
            label="Recovering each task's cells",
            button="Recover TS and ATS",
            tasks=self.result.tasks,
        )

    def explanation(self, source: str) -> Computation[Explanation]:
        return self._part(
            "explanation",
            source,
            lambda _: self.result.explain(source),
            label="Reading the source's cells",
            keep=8,
        )

    def curve(self, source: str) -> Computation[pd.DataFrame]:
        return self._part(
            "curve",
            source,
            lambda progress: self.result.learning_curve(source, progress=progress),
            label="Learning from fewer rows",
            button="Draw the learning curve",
            tasks=self.result.tasks,
            keep=64,
        )

    def model(self, source: str) -> Computation[TransferClassifier]:
        return self._part(
            "model",
            source,
            lambda progress: self.result.model(source, progress=progress),
            label="Fitting the model",
            button="Fit the model",
            tasks=self.result.tasks,
            keep=2,
        )

    def _part(
        self,
        name: str,
        source: str,
        work: Callable[[Progress], Value],
        *,
        label: str,
        button: str = "Run",
        tasks: Sequence[Task] = (),
        keep: int = 3,
    ) -> Computation[Value]:
        return Computation(
            f"compare_{name}",
            (self.origin.key, source),
            work,
            label=label,
            seconds=max(sum(map(len, tasks)) / _ROWS_A_SECOND, len(tasks) / _TASKS_A_SECOND),
            button=button,
            shared=self.origin.shared,
            keep=keep,
        )
