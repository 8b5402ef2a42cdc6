"""With more rows, ETS drifts toward 1 while the recovered estimate settles on the exact TS."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import pandas as pd

from tasksim import distributions as d
from tasksim._base import Progress
from tasksim._lessons._lesson import Chart, Lesson, Size, Slide, classes_of, exact
from tasksim.plots import (
    Panel,
    common_bounds,
    convergence_figure,
    learned_panel,
    partition_figure,
    recovered_panel,
)
from tasksim.rules import Tree
from tasksim.similarity import empirical_similarity, recovered_similarity

_SIZES = (100, 300, 1000, 3000, 10_000, 30_000)
#: The measured cost of both estimates: a fixed part, and a part for the rows.
_LEAST_SECONDS = 0.1
_ROWS_A_SECOND = 5000
_TARGET = d.rotated_xor()
_SOURCE = d.xor().with_label_noise(0.1)


@dataclass(frozen=True, eq=False)
class _Estimates:
    """What one pair of samples gives. ``point`` is a row of the curves."""

    point: dict[str, Any]
    panels: list[Panel]
    cells: int
    reason: str


@dataclass(frozen=True)
class _Estimation:
    """ETS and recovered similarity, from the same rows."""

    target: d.Distribution
    source: d.Distribution
    rows: int
    seed: int
    keep: ClassVar[int] = 36

    @property
    def seconds(self) -> float:
        return _LEAST_SECONDS + self.rows / _ROWS_A_SECOND

    def run(self, progress: Progress) -> _Estimates:
        target = self.target.sample(self.rows, seed=self.seed)
        source = self.source.sample(self.rows, seed=self.seed + 1)
        empirical = empirical_similarity(target, source, Tree(max_depth=None), seed=self.seed)
        found = recovered_similarity(target, source, seed=self.seed, progress=progress)
        bounds = common_bounds(self.target, self.source)
        point = {name: getattr(found, name) for name in ("ts", "ts_low", "ts_high", "reliable")}
        panels = [
            learned_panel("Tree's cells", empirical.source_transformer, source, bounds),
            recovered_panel("Recovered cells", found.source_fit, source, bounds),
        ]
        point["ets"] = empirical.ets
        return _Estimates(point, panels, len(found.cells), found.reason)


@dataclass(frozen=True)
class Convergence(Lesson):
    """ETS and recovered TS from ever larger samples, up to ``rows`` a task."""

    key = "convergence"
    tab = "Recovery"
    title = "More rows do not bring ETS to the truth"
    lead = (
        "With more rows, a full tree's empirical task similarity (ETS) drifts up, while recovered "
        "cells give the exact task similarity (TS)."
    )
    try_this = "Raise the rows to 30,000. Which line stays with the exact TS?"
    formula = r"""If the cells $\mathcal{A}_n$ shrink to points as the rows $n$ grow, then for every
target (the paper's Theorem 4.4)

$$
\mathrm{TS}(F^T, F^S_n) \to 1
$$

The recovered estimate instead lets each row's neighbours vote on its label, and joins rows of one
label into connected cells $\hat{A}$, which do not join through a point. With the target's labels
$\hat{h}_T$ voted likewise, it counts

$$
\frac{1}{n} \sum_{\hat{A}} \max_y \, \#\{i : x_i \in \hat{A},\ \hat{h}_T(x_i) = y\}
$$

and corrects for blurred boundaries. That it settles on TS is measured, not proved."""
    control = "Most rows a task"
    ROWS = _SIZES[1:]

    target: d.Distribution = _TARGET
    source: d.Distribution = _SOURCE
    rows: int = 3000

    @property
    def _sizes(self) -> list[int]:
        return [rows for rows in _SIZES if rows <= self.rows]

    def stops(self) -> Mapping[str, Self]:
        return {f"{rows:,}": replace(self, rows=rows) for rows in self.ROWS}

    def jobs(self) -> Sequence[_Estimation]:
        return [_Estimation(self.target, self.source, rows, self.seed) for rows in self._sizes]

    def slide(self, results: Sequence[Any], size: Size) -> Slide:
        last: _Estimates = results[-1]
        curves = pd.DataFrame([found.point for found in results], self._sizes)
        truth, ets, ts = exact(self.target, self.source), last.point["ets"], last.point["ts"]
        numbers = {"Exact TS": f"{truth.ts:.2f}", f"ETS from {self.rows:,} rows": f"{ets:.2f}"}
        reading = (
            f"The exact TS is **{truth.ts:.2f}**. From {self.rows:,} rows, ETS is **{ets:.2f}**"
        )
        if last.reason:
            reading += ", and the recovered TS is not reliable."
        else:
            numbers["Recovered TS"] = f"{ts:.2f}"
            reading += f", while the {last.cells} recovered cells give **{ts:.2f}**."
        finding = reading.replace("*", "")
        if curves["reliable"].sum() > 1:
            reading += " The band is a 95% interval."
        if not curves["reliable"].all():
            reading += " Hollow points are not reliable."
        charts = [
            Chart(
                "convergence_cells",
                partition_figure(last.panels, columns=2, **size),
                "The source's cells, learned by a tree and recovered",
                f"A tree's cells beside the {last.cells} recovered from {self.rows:,} source rows.",
                numbers,
                width=4,
                classes=classes_of(self.source),
            ),
            Chart(
                "convergence",
                convergence_figure(curves, truth.ts, **size),
                "ETS and recovered TS against the rows drawn",
                f"ETS and recovered TS as the rows grow. {finding}",
                numbers,
                width=3,
            ),
        ]
        return Slide(charts, reading, [last.reason] if last.reason else [])

    def _script(self) -> str:
        seed = self.seed
        return f"""
print(f"Exact TS {{tasksim.exact_similarity(target, source).ts:.2f}}")
tree = tasksim.rules.Tree(max_depth=None)
for rows in {self._sizes}:
    tasks = target.sample(rows, seed={seed}), source.sample(rows, seed={seed + 1})
    ets = tasksim.empirical_similarity(*tasks, tree, seed={seed}).ets
    recovered = tasksim.recovered_similarity(*tasks, seed={seed})
    print(f"{{rows}} rows: ETS {{ets:.2f}}, recovered TS {{recovered.ts:.2f}}")"""
