"""What Explore computes and draws for one target and one source.

Samples and panels are cached on only the settings that they depend on. Toy data is nobody's
secret, so visitors share the caches.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import tasksim
from tasksim import plots
from tasksim._base import ProgressOption, stages, to_csv
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.toys import RECOVERY_COST, TOY_ROWS_A_SECOND
from tasksim.distributions import Distribution
from tasksim.similarity import EmpiricalSimilarity, ExactSimilarity

if TYPE_CHECKING:
    from tasksim.similarity import RecoveredSimilarity

#: The browser's cost of a redraw grows with the dots, and more would crowd the small panels.
SMALL_PANEL_DOTS = 160
_OVERLAY_DOTS = 500

_HEIGHT = 368
_KEPT = 32


@dataclass(frozen=True)
class Sample:
    """The rows that a distribution gives for a size and a seed."""

    distribution: Distribution
    rows: int
    seed: int

    @property
    def task(self) -> Task:
        return _draw(self)

    def to_csv(self) -> str:
        """Return the rows as a file that Compare reads."""
        frame = pd.DataFrame(np.asarray(self.task.X), columns=["x1", "x2"])
        return to_csv(frame.assign(label=self.task.y), index=False)


@dataclass(frozen=True, eq=False)
class Learned:
    """What was found in two samples, and a row of panels for each.

    ``cells_overlap`` says whether the rule puts a point in several cells, as a forest does.
    """

    empirical: EmpiricalSimilarity
    recovered: RecoveredSimilarity | None
    panels: list[plots.Panel]
    cells_overlap: bool

    def figure(self, type_size: int) -> plots.Figure:
        """Draw each sample over its true, learned and, if any, recovered cells."""
        return _partitions(self, type_size)


@dataclass(frozen=True)
class SamplePair:
    """Two samples, and the rule that learns from them."""

    target: Sample
    source: Sample
    rule: str

    @property
    def exact(self) -> ExactSimilarity:
        return _exact(self.target.distribution, self.source.distribution)

    def seconds(self, recovered: bool) -> float:
        """Return a rough cost of :meth:`learn`."""
        cost = shell.rule_cost(self.rule) + (RECOVERY_COST if recovered else 0)
        return cost * (self.target.rows + self.source.rows) / TOY_ROWS_A_SECOND

    def learn(self, recovered: bool, progress: ProgressOption = None) -> Learned:
        """Return what the rule, and if asked the recovery, find in the samples."""
        target, source = self.target, self.source
        fitting, recovering = stages(
            progress, shell.rule_cost(self.rule), (RECOVERY_COST if recovered else 0)
        )
        tasks, seed = (target.task, source.task), target.seed
        empirical = tasksim.empirical_similarity(*tasks, self.rule, seed=seed, progress=fitting)
        found = None
        if recovered:
            found = tasksim.recovered_similarity(*tasks, seed=seed, progress=recovering)
        bounds = plots.common_bounds(target.distribution, source.distribution)
        panels = []
        for role, sample, transformer, recovery in (
            ("Target", target, empirical.target_transformer, found.target_fit if found else None),
            ("Source", source, empirical.source_transformer, found.source_fit if found else None),
        ):
            panels += [
                plots.true_panel(f"<b>{role}</b>, true", sample.distribution, sample.task, bounds),
                plots.learned_panel("learned", transformer, sample.task, bounds),
            ]
            if recovery is not None:
                panels.append(plots.recovered_panel("recovered", recovery, sample.task, bounds))
        overlap = empirical.source_transformer.transform(np.zeros((1, 2))).shape[1] > 1
        return Learned(empirical, found, [p.thinned(SMALL_PANEL_DOTS) for p in panels], overlap)

    def overlay(self, cell: int | None, type_size: int) -> plots.Figure:
        """Draw the source's cells over the target."""
        return _overlay(self.target, self.source.distribution, cell, type_size)

    def python(self, recovered: bool) -> str:
        """Return a script that prints the page's numbers."""
        target, source = self.target, self.source
        lines = [
            "import tasksim",
            "from tasksim import distributions as d, rules",
            "",
            f"target = {target.distribution.to_python()}",
            f"source = {source.distribution.to_python()}",
            "exact = tasksim.exact_similarity(target, source)",
            'print(f"TS {exact.ts:.3f}, ATS {exact.ats:.3f}")',
            "",
            f"target_rows = target.sample({target.rows}, seed={target.seed})",
            f"source_rows = source.sample({source.rows}, seed={source.seed})",
            f"rule = {shell.rule_code(self.rule)}",
            "empirical = tasksim.empirical_similarity("
            f"target_rows, source_rows, rule, seed={target.seed})",
            'print(f"ETS {empirical.ets:.3f}")',
        ]
        if recovered:
            lines += [
                "",
                "recovered = tasksim.recovered_similarity("
                f"target_rows, source_rows, seed={target.seed})",
                'print(f"Recovered TS {recovered.ts:.3f}, ATS {recovered.ats:.3f}")',
            ]
        return "\n".join(lines)


@lru_cache(_KEPT)
def _draw(sample: Sample) -> Task:
    return sample.distribution.sample(sample.rows, seed=sample.seed)


@lru_cache(_KEPT)
def _exact(target: Distribution, source: Distribution) -> ExactSimilarity:
    return tasksim.exact_similarity(target, source)


@lru_cache(_KEPT)
def _overlay(
    target: Sample, source: Distribution, cell: int | None, type_size: int
) -> plots.Figure:
    result = _exact(target.distribution, source)
    title = "<b>The source's cells over the target</b>"
    panel = plots.overlay_panel(title, target.distribution, source, result, cell, target.task)
    return plots.partition_figure(
        [panel.thinned(_OVERLAY_DOTS)], height=_HEIGHT, type_size=type_size
    )


@lru_cache(_KEPT)
def _partitions(learned: Learned, type_size: int) -> plots.Figure:
    columns = len(learned.panels) // 2
    return plots.partition_figure(
        learned.panels, columns=columns, height=_HEIGHT, type_size=type_size
    )
