"""All that the page can compute, as computations that the tabs and the report share.

Slow work may be copied to another process, so each is a function of tasks and results alone.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import pandas as pd

from tasksim import _reports
from tasksim._base import InputError, Progress, stages
from tasksim._differences import Differences, differences
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.compare._settings import BALANCED
from tasksim.dashboard.shell import ON_REQUEST, Computation, Link
from tasksim.dashboard.uploads import ChosenTasks
from tasksim.similarity import (
    CellPlane,
    RecoveredSources,
    RuleMatrix,
    RuleSimilarity,
    cell_plane,
    recover_sources,
    rule_matrix,
    rule_similarity,
    similarity_matrix,
)
from tasksim.transfer import Comparison, Explanation, compare

Value = TypeVar("Value")

_ALL_CORES = -1
#: Each kind of work's rough seconds: for each task, and for a thousand rows of ten columns.
_COSTS = {
    "plane": (0.1, 0.02),
    "similarity": (0.003, 0.004),
    "ets": (0.02, 0.03),
    "differences": (0.15, 0.15),
    "comparison": (0.3, 0.45),
    "baselines": (0.3, 0.6),
    "curve": (0.2, 0.3),
    "explanation": (0.05, 0.05),
    "model": (0.25, 0.3),
}
#: Beyond this many rows of a task, its cells and its similarities cost little more.
_SAMPLED_ROWS = 5_000
_MOST_CONTRASTED_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Work:
    """The tasks, with one as the target, and the link's settings."""

    chosen: ChosenTasks
    target: Task
    link: Link

    @cached_property
    def sources(self) -> list[Task]:
        """The other tasks that there is something to learn from."""
        return [task for task in self.chosen.learnable if task is not self.target]

    @property
    def options(self) -> dict[str, Any]:
        """The settings as ``compare`` takes them."""
        given = {name: self.link[name] for name in ("rule", "max_rows", "seed")}
        return given | {"balanced": BALANCED[self.link["balanced"]]}

    @property
    def contrasted_rows(self) -> int:
        """How many rows of each task the differences use."""
        return min(int(self.link["max_rows"]), _MOST_CONTRASTED_ROWS)

    def plane(self, source: Task, columns: tuple[str, str] | None) -> Computation[CellPlane]:
        pair, rule, seed = (self.target, source), self.link["rule"], self.link["seed"]
        return self._part(
            "plane",
            (pair[0].name, source.name, columns, rule),
            lambda _: cell_plane(*pair, columns, rule, seed),
            ("Cutting the cells", "Draw the cells"),
            self._seconds("plane", pair, _SAMPLED_ROWS) * shell.rule_cost(rule) ** 0.5,
        )

    def similarity(self) -> Computation[RuleMatrix]:
        tasks, seed = self.chosen.learnable, self.link["seed"]
        # Each task meets every other, once for each direction that its classes can differ in.
        meetings = sum(max(len(task.classes) - 1, 1) for task in tasks)
        return self._part(
            "similarity",
            None,
            lambda progress: rule_matrix(tasks, seed, progress=progress),
            ("Comparing all pairs", "Compare all pairs"),
            meetings * self._seconds("similarity", tasks, _SAMPLED_ROWS),
        )

    def pair_similarity(self, source: Task) -> Computation[RuleSimilarity]:
        pair, seed = (self.target, source), self.link["seed"]
        return self._part(
            "pair_similarity",
            (pair[0].name, source.name),
            lambda _: rule_similarity(*pair, seed),
            ("Comparing the pair", "Compare the pair"),
            self._seconds("similarity", pair, _SAMPLED_ROWS),
        )

    def ets(self) -> Computation[pd.DataFrame]:
        tasks, rule, rows = self.chosen.learnable, self.link["rule"], self.link["max_rows"]
        measure = partial(similarity_matrix, max_rows=rows, seed=self.link["seed"])
        return self._part(
            "ets",
            (rows, rule),
            lambda progress: measure(tasks, rule, _ALL_CORES, progress=progress).ets,
            ("Measuring ETS", "Measure ETS"),
            self._seconds("ets", tasks, rows) * shell.rule_cost(rule),
        )

    def recovered(self) -> Computation[RecoveredSources]:
        target, sources, seed = self.target, self.sources, self.link["seed"]
        return self._part(
            "recovered",
            target.name,
            lambda progress: recover_sources(target, sources, seed=seed, progress=progress),
            ("Recovering each task's cells", "Recover TS and ATS"),
            ON_REQUEST,
        )

    def differences(self, source: Task) -> Computation[Differences]:
        pair, seed = (self.target, source), self.link["seed"]
        rows = self.contrasted_rows
        return self._part(
            "differences",
            (pair[0].name, source.name, rows),
            lambda progress: differences(*pair, max_rows=rows, seed=seed, progress=progress),
            ("Looking for differences", "Find the differences"),
            self._seconds("differences", pair, rows),
            keep=max(len(self.chosen.tasks), 8),
        )

    def comparison(self) -> Computation[Comparison]:
        if not self.sources:
            raise InputError(
                f"No task other than {self.target.name} has labels to learn from. Choose another "
                "target, or upload a labelled file."
            )
        target, sources, options = self.target, self.sources, self.options
        tasks = [target, *sources]
        cells = self._seconds("ets", tasks) * (shell.rule_cost(self.link["rule"]) - 1)

        def work(progress: Progress) -> Comparison:
            first, second = stages(progress, 2, 1)
            result = compare(target, sources, **options, n_jobs=_ALL_CORES, progress=first)
            result.measure_similarities(n_jobs=_ALL_CORES, progress=second)
            return result

        return self._part(
            "",
            self._compared,
            work,
            ("Learning with and without each source", "Find out"),
            self._seconds("comparison", tasks) + cells,
            keep=3,
        )

    def with_baselines(self, result: Comparison) -> Computation[Comparison]:
        """Give a comparison that has measured its baselines, which it then keeps."""

        def work(progress: Progress) -> Comparison:
            result.measure_baselines(n_jobs=_ALL_CORES, progress=progress)
            return result

        words = "Fitting plain models", "Compare with plain models"
        seconds = self._seconds("baselines", result.tasks)
        return self._part("baselines", self._compared, work, words, seconds, keep=3)

    def curve(self, result: Comparison) -> Computation[pd.DataFrame]:
        names = _reports.curve_sources(result)
        return self._part(
            "curve",
            self._compared,
            lambda progress: result.learning_curve(names, n_jobs=_ALL_CORES, progress=progress),
            ("Learning from fewer rows", "Draw the learning curve"),
            self._seconds("curve", result.tasks),
        )

    def explanation(self, result: Comparison, source: str) -> Computation[Explanation]:
        return self._part(
            "explanation",
            (self._compared, source),
            lambda _: result.explain(source),
            ("Reading the source's cells", "Read the source's cells"),
            self._seconds("explanation", [self.target, self.chosen.tasks.named(source)]),
        )

    def model(self, result: Comparison, sources: Sequence[str]) -> Computation[Any]:
        tasks = [self.target, *(task for task in self.sources if task.name in sources)]
        return self._part(
            "model",
            (self._compared, frozenset(sources)),
            lambda progress: result.model(sources, n_jobs=_ALL_CORES, progress=progress),
            ("Fitting the model", "Fit the model"),
            self._seconds("model", tasks),
            keep=2,
        )

    def report(
        self,
        result: Comparison,
        source: str,
        columns: tuple[str, str] | None,
        use: list[str] | None,
    ) -> Computation[_reports.ReportParts]:
        rows = self.contrasted_rows
        return self._part(
            "report",
            (self._compared, source, columns, None if use is None else tuple(use)),
            lambda progress: _reports.ReportParts.compute(
                result, source, use, columns, max_rows=rows, n_jobs=_ALL_CORES, progress=progress
            ),
            ("Preparing the report", "Prepare the report"),
            self._seconds("curve", result.tasks) + self._seconds("differences", result.tasks),
            keep=1,
        )

    @property
    def _compared(self) -> Hashable:
        return self.target.name, *self.options.values()

    def _seconds(self, kind: str, tasks: Sequence[Task], rows: int | None = None) -> float:
        """Estimate some work's cost. Trees look at some columns only, so width counts less."""
        each, by_size = _COSTS[kind]
        size = sum(
            min(len(task), rows or self.link["max_rows"]) * max(task.X.shape[1] / 10, 1) ** 0.5
            for task in tasks
        )
        return each * len(tasks) + by_size * size / 1000

    def _part(
        self,
        name: str,
        key: Hashable,
        work: Callable[[Progress], Value],
        words: tuple[str, str],
        seconds: float,
        keep: int = 8,
    ) -> Computation[Value]:
        return Computation(
            f"compare_{name}".rstrip("_"),
            (self.chosen.digest, self.link["seed"], key),
            work,
            label=words[0],
            button=words[1],
            seconds=seconds,
            shared=self.chosen.is_example,
            keep=keep,
        )
