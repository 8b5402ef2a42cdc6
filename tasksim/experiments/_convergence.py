"""ETS and recovered similarity of one pair as the samples grow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tasksim._task import Task
from tasksim._utils.progress import stages
from tasksim._utils.types import Progress
from tasksim.distributions import Distribution
from tasksim.similarity import (
    EmpiricalSimilarity,
    RecoveredSimilarity,
    empirical_similarity,
    recovered_similarity,
)


@dataclass(frozen=True, eq=False)
class Convergence:
    """The curves, indexed by rows a task, and the source sample and results at their end."""

    curves: pd.DataFrame
    source: Task
    empirical: EmpiricalSimilarity
    recovered: RecoveredSimilarity


def convergence(
    target: Distribution,
    source: Distribution,
    sizes: Sequence[int],
    rule: Any,
    *,
    seed: int = 0,
    progress: Progress | None = None,
) -> Convergence:
    """Measure ETS and recovered TS on the same samples, at each of these sizes."""
    records = []
    for rows, advance in zip(sizes, stages(progress, *sizes), strict=True):
        advance(0, 1)
        tasks = target.sample(rows, seed=seed), source.sample(rows, seed=seed + 1)
        empirical = empirical_similarity(*tasks, rule, seed=seed)
        recovered = recovered_similarity(*tasks, seed=seed)
        records.append((empirical.ets, recovered.ts, *recovered.ts_interval, recovered.reliable))
    columns = ["ets", "ts", "ts_low", "ts_high", "reliable"]
    curves = pd.DataFrame(records, index=pd.Index(sizes, name="rows"), columns=columns)
    return Convergence(curves, tasks[1], empirical, recovered)
