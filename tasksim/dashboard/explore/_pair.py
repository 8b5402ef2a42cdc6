"""What Explore computes and draws for one target and one source.

Each result is cached on only the settings it depends on. Toy data is nobody's secret, so
visitors share the caches.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

import tasksim
from tasksim import plots
from tasksim._task import Task
from tasksim._utils.output import to_csv
from tasksim.dashboard.shared.controls import rule_code
from tasksim.distributions import Distribution
from tasksim.rules import Transformer
from tasksim.similarity import EmpiricalSimilarity, ExactSimilarity

if TYPE_CHECKING:
    from tasksim.similarity import RecoveredSimilarity

#: The browser's cost of a redraw grows with the dots, and more would crowd the small panels.
SMALL_PANEL_DOTS = 250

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


@dataclass(frozen=True)
class SamplePair:
    """Two samples, and the rule that learns from them."""

    target: Sample
    source: Sample
    rule: str

    @property
    def exact(self) -> ExactSimilarity:
        return _exact(self.target.distribution, self.source.distribution)

    @property
    def empirical(self) -> EmpiricalSimilarity:
        return _empirical(self)

    @property
    def recovered(self) -> RecoveredSimilarity:
        return _recovered(self.target, self.source)

    @property
    def cells_overlap(self) -> bool:
        """Whether the rule puts a point in several cells, as a forest does."""
        return bool(self.empirical._source_transformer.transform(np.zeros((1, 2))).shape[1] > 1)

    def overlay(self, cell: int | None, type_size: int) -> go.Figure:
        """Draw the source's cells over the target."""
        return _overlay(self.target, self.source.distribution, cell, type_size)

    def partitions(self, recovered: bool, type_size: int) -> go.Figure:
        """Draw each sample over its true, learned and, if asked, recovered cells."""
        return _partitions(self, recovered, type_size)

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
            f"rule = {rule_code(self.rule)}",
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
def _empirical(pair: SamplePair) -> EmpiricalSimilarity:
    target, source = pair.target, pair.source
    return tasksim.empirical_similarity(target.task, source.task, pair.rule, seed=target.seed)


@lru_cache(_KEPT)
def _recovered(target: Sample, source: Sample) -> RecoveredSimilarity:
    return tasksim.recovered_similarity(target.task, source.task, seed=target.seed)


@lru_cache(_KEPT)
def _true_panel(title: str, sample: Sample, bounds: plots.Bounds) -> plots.Panel:
    return plots.true_panel(title, sample.distribution, sample.task, bounds)


@dataclass(frozen=True)
class _Fit:
    """A transformer, known by what it was fitted from."""

    sample: Sample
    rule: str
    seed: int
    transformer: Transformer = field(compare=False)


@lru_cache(_KEPT)
def _learned_panel(fit: _Fit, bounds: plots.Bounds) -> plots.Panel:
    return plots.learned_panel("learned", fit.transformer, fit.sample.task, bounds)


@lru_cache(_KEPT)
def _overlay(target: Sample, source: Distribution, cell: int | None, type_size: int) -> go.Figure:
    result = _exact(target.distribution, source)
    title = "<b>The source's cells over the target</b>"
    return result.plot(
        cell=cell, sample=target.task, title=title, height=_HEIGHT, type_size=type_size
    )


@lru_cache(_KEPT)
def _partitions(pair: SamplePair, recovered: bool, type_size: int) -> go.Figure:
    bounds = plots.common_bounds(pair.target.distribution, pair.source.distribution)
    panels = []
    for role, sample, transformer in (
        ("Target", pair.target, pair.empirical._target_transformer),
        ("Source", pair.source, pair.empirical._source_transformer),
    ):
        panels += [
            _true_panel(f"<b>{role}</b>, true", sample, bounds),
            _learned_panel(_Fit(sample, pair.rule, pair.target.seed, transformer), bounds),
        ]
        if recovered:
            recovery = pair.recovered._target if role == "Target" else pair.recovered._source
            panels.append(plots.recovered_panel("recovered", recovery, sample.task, bounds))
    panels = [panel.thinned(SMALL_PANEL_DOTS) for panel in panels]
    return plots.partition_figure(
        panels, columns=len(panels) // 2, height=_HEIGHT, type_size=type_size
    )
