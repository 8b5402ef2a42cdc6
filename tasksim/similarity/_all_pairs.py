"""Chance-corrected similarity between all pairs of some tasks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Floats, Progress, check_integer, check_seed, distinct_names, run_jobs
from tasksim._tasks import FEW_SHARED, Task, check_tasks
from tasksim.rules import as_rule
from tasksim.similarity._chance import SHUFFLES, corrected
from tasksim.similarity._frames import target_by_source
from tasksim.similarity._source_cells import SourceCells
from tasksim.similarity._task_rows import HeldOutTasks, TaskRows


def pairwise_similarity(
    tasks: Iterable[Task],
    *,
    rule: Any = None,
    shuffles: int = SHUFFLES,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Return ``similarity`` with targets in rows and sources in columns, and 1 on the diagonal.

    Each source's real and shuffled cells are fitted once, and all targets vote in them
    together. A target with too few rows to hold any out gets 0. The frame's ``attrs`` hold
    ``"notes"`` and ``"warnings"``, the latter on suspected leaks.
    """
    listed = check_tasks(tasks, one_class=True, numbers=True)
    shuffles = check_integer("shuffles", shuffles, 1)
    held_out = HeldOutTasks.of(listed, as_rule(rule), shuffles, check_seed(seed))
    columns = run_jobs(_column, range(len(listed)), held_out, n_jobs=n_jobs, progress=progress)
    frame = target_by_source(np.transpose(columns), distinct_names([task.name for task in listed]))
    frame.attrs = {"notes": held_out.notes, "warnings": held_out.warnings}
    return frame


def _column(source: int, tasks: HeldOutTasks) -> Floats:
    cells = SourceCells.of(tasks, source)
    others = [k for k, rows in enumerate(tasks.rows) if k != source and rows.usable]
    targets = [_spare_refit(tasks.rows[k], cells.source) for k in others]
    column = np.zeros(len(tasks.rows))
    column[source] = 1
    for k, target, credits in zip(others, targets, cells.credits(targets), strict=True):
        column[k] = corrected(credits, target.holdout, target.numeric)
    return column


def _spare_refit(target: TaskRows, source: TaskRows) -> TaskRows:
    """Leave a few shared rows unjudged, so that the source need not be fitted without them."""
    codes, shared = target.holdout.codes, np.isin(target.groups, source.groups)
    if not shared.any() or np.any(np.bincount(codes, shared) > FEW_SHARED * np.bincount(codes)):
        return target
    spared = target.without_judging(shared)
    return spared if spared.usable else target
