"""Recovered TS and ATS of one pair, and whether to believe them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Integers, Note, ProgressOption, Result, listing, stages
from tasksim._tasks import Task
from tasksim.similarity._cells import CellTable, pair_frame
from tasksim.similarity._recovered._fit import RecoveredTask, recover_tasks
from tasksim.similarity._recovered._table import TableEstimate, estimate_table

#: Labels that depend on d columns need this many rows times 2 to the power d.
_ROWS_PER_ORTHANT = 20
#: Neighbours must explain this share of the labels' variance, and this many standard errors.
_LEAST_SKILL = 0.02
_SKILL_ERRORS = 3.5
#: This many rows must have a Bayes label other than the commonest.
_FEWEST_MINORITY_ROWS = 10
#: Limits on the measures of a :class:`TableEstimate`. Beyond any, the estimate is not reliable.
_MOST_OUTSIDE = 0.2
_MOST_UNSTABLE = 0.3
_MOST_REGROUPED = 0.15
_MOST_RESAMPLING_SHIFT = 0.04
_MOST_COLUMN_SHIFT = 0.12
_WIDEST_INTERVAL = 1 / 3


@dataclass(frozen=True, eq=False)
class RecoveredSimilarity(Result):
    """The result of :func:`recovered_similarity`.

    Attributes
    ----------
    ts, ats : float
        Estimates of the true task similarity and adjusted task similarity.
    ts_interval, ats_interval : tuple of float
        Approximate 95% intervals; (0, 1) where the estimate is not reliable. No sample can
        show a tie to be exact, so the second reaches as high as the first.
    reliable : bool
        Whether the estimate passed its checks. If not, do not report it.
    reason : str
        Why it is not reliable; empty if it is.
    cells : CellTable
        The target's estimated Bayes labels in the source's recovered cells, largest cell first.
    target_columns, source_columns : tuple of str
        The features that each task's labels were found to depend on.
    notes : tuple of str
        What else a reader should know.
    target_fit, source_fit : object
        Each task's recovered cells, which the pictures draw. Their attributes may change.
    ts_low, ts_high, ats_low, ats_high : float
        The ends of the two intervals.

    Notes
    -----
    ``plot()`` draws both estimates with their intervals. It draws no estimate that is not
    reliable.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> result = recovered_similarity(d.xor().sample(20), d.quads().sample(20))
    >>> result.reliable, result.reason
    (False, 'XOR has too few rows (20); at least 40 are needed.')
    """

    ts: float
    ats: float
    ts_interval: tuple[float, float]
    ats_interval: tuple[float, float]
    reliable: bool
    reason: str
    cells: CellTable
    target_columns: tuple[str, ...]
    source_columns: tuple[str, ...]
    notes: tuple[str, ...]
    target_fit: RecoveredTask = field(repr=False)
    source_fit: RecoveredTask = field(repr=False)

    _figure = "recovered_figure"

    def __repr__(self) -> str:
        verdict = "reliable=True" if self.reliable else f"reliable=False, reason={self.reason!r}"
        return (
            f"RecoveredSimilarity(ts={self.ts:.3f}, ats={self.ats:.3f}, "
            f"cells={len(self.cells)}, {verdict})"
        )

    @property
    def ts_low(self) -> float:
        """The lower end of ``ts_interval``."""
        return self.ts_interval[0]

    @property
    def ts_high(self) -> float:
        """The upper end of ``ts_interval``."""
        return self.ts_interval[1]

    @property
    def ats_low(self) -> float:
        """The lower end of ``ats_interval``."""
        return self.ats_interval[0]

    @property
    def ats_high(self) -> float:
        """The upper end of ``ats_interval``."""
        return self.ats_interval[1]

    def to_frame(self) -> pd.DataFrame:
        """Return one row, indexed by target and source: estimates, intervals and ``reliable``."""
        columns = "ts", "ts_low", "ts_high", "ats", "ats_low", "ats_high", "reliable"
        values = {column: getattr(self, column) for column in columns}
        return pair_frame(self.target_fit.name, self.source_fit.name, **values)

    def _summary(self) -> str:
        if self.reliable:
            return "Recovered task similarity, with 95% intervals"
        return f"Not reliable. {self.reason}"

    def _fields(self) -> dict[str, Any]:
        return {
            "ts": self.ts,
            "ts_interval": self.ts_interval,
            "ats": self.ats,
            "ats_interval": self.ats_interval,
            "reliable": self.reliable,
            "reason": self.reason,
            "cells": len(self.cells),
            "tied_cells": int(self.cells.tied.sum()),
            "target_columns": list(self.target_columns),
            "source_columns": list(self.source_columns),
        }


def recovered_similarity(
    target: Task,
    source: Task,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> RecoveredSimilarity:
    """Estimate the true TS and ATS (Eq. 1 and 2) from rows.

    The source's connected Bayes cells are estimated from its rows and filled with the
    target's estimated Bayes labels. Unlike ETS, the result does not drift toward 1 as rows
    are added. It needs labels that depend on a few columns; other data give a result with
    ``reliable=False`` and a reason, not an error.

    Parameters
    ----------
    target, source : Task
        Tasks over the same columns. Their labels need not correspond, nor depend on the
        same columns. The columns' units do not matter.
    seed : int
        Seeds the resampling.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable, bool or None
        Called with (steps done, steps in all). True shows a bar.

    Returns
    -------
    RecoveredSimilarity
        The estimates, their intervals, and whether they are ``reliable``.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Eqs. 1 and 2. The paper defines TS and ATS, and leaves their estimation
    open.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> target, source = d.rotated_xor().sample(2000, seed=0), d.xor().sample(2000, seed=1)
    >>> result = recovered_similarity(target, source)
    >>> round(result.ts, 1), result.ats, len(result.cells), result.reliable
    (0.5, 0.0, 4, True)
    """
    fitting, comparing = stages(progress, 1, 1)
    fits = recover_tasks([target, source], seed=seed, n_jobs=n_jobs, progress=fitting)
    result = recovered_pair(*fits)
    comparing(1, 1)
    return result


def recovered_pair(target: RecoveredTask, source: RecoveredTask) -> RecoveredSimilarity:
    """Compare two tasks that one call of :func:`recover_tasks` fitted."""
    notes = [*target.notes, *source.notes]
    ts_interval = ats_interval = 0.0, 1.0
    reason = target.declined or source.declined
    reason = reason or unreliable_task_reason(target) or unreliable_task_reason(source)
    if target.partition is None or source.partition is None:
        everywhere = np.zeros_like(target.codes)
        table = CellTable.tally(everywhere, target.codes, target.classes, n_cells=source.n_cells)
    else:
        found = estimate_table(target.partition, source.partition, target.classes)
        table, reason = found.table, reason or _unreliable_pair_reason(target, source, found)
        if not reason:
            ts_interval, ats_interval = found.ts_interval, found.ats_interval
            notes += _lost_classes(target, target.partition.labels)
            notes += _lost_classes(source, source.cell_labels)
    return RecoveredSimilarity(
        ts=table.ts,
        ats=table.ats,
        ts_interval=ts_interval,
        ats_interval=ats_interval,
        reliable=not reason,
        reason=reason,
        cells=table,
        target_columns=target.columns,
        source_columns=source.columns,
        notes=tuple(notes),
        target_fit=target,
        source_fit=source,
    )


def unreliable_task_reason(task: RecoveredTask) -> str:
    """Return why no pair with this task is reliable, or an empty string."""
    if task.partition is None:
        return task.declined
    rows, dimension = len(task.codes), len(task.columns)
    skill, error = task.partition.skill
    if skill < max(_LEAST_SKILL, _SKILL_ERRORS * error):
        return (
            f"The labels of {task.name} look like noise: nearby rows predict them little "
            "better than a guess."
        )
    needed = _ROWS_PER_ORTHANT * 2**dimension
    if rows < needed:
        return (
            f"{task.name} has too few rows ({rows:,}) for the {dimension} columns that its "
            f"labels depend on; at least {needed:,} are needed."
        )
    if task.partition.incomplete:
        return (
            f"The labels of {task.name} depend a little on each of many columns, and the rows "
            "are too few to trace cells in so many dimensions."
        )
    if rows - np.bincount(task.partition.labels).max() < _FEWEST_MINORITY_ROWS:
        return (
            f"One class of {task.name} is the likeliest nearly everywhere, so its labels are "
            "mostly noise around that class and no boundary can be traced."
        )
    return ""


def _unreliable_pair_reason(
    target: RecoveredTask, source: RecoveredTask, found: TableEstimate
) -> str:
    if found.outside > _MOST_OUTSIDE:
        return (
            f"{found.outside:.0%} of the rows of {target.name} lie away from those of "
            f"{source.name}, where its cells are unknown."
        )
    if found.regrouped > _MOST_REGROUPED or found.resampling_shift > _MOST_RESAMPLING_SHIFT:
        return (
            f"The cells of {source.name} are unstable under resampling: they split or merge "
            f"for {found.regrouped:.0%} of the target's rows, which moves TS "
            f"by {found.resampling_shift:.2f}."
        )
    if found.column_shift > _MOST_COLUMN_SHIFT:
        return (
            f"The cells are unstable: other columns predict the labels of {target.name} or "
            f"{source.name} as well as those chosen, and move TS by {found.column_shift:.2f}."
        )
    if found.unstable > _MOST_UNSTABLE:
        return (
            f"The boundaries are unstable under resampling: {found.unstable:.0%} of the rows of "
            f"{target.name} change cell or label. There are too few rows for such fine or "
            "noisy boundaries."
        )
    low, high = found.ts_interval
    if high - low > _WIDEST_INTERVAL:
        return (
            f"The cells of {source.name} are too unstable for these rows to settle TS, which "
            f"could be anywhere from {low:.2f} to {high:.2f}."
        )
    return ""


def _lost_classes(task: RecoveredTask, present: Integers) -> list[str]:
    lost = np.delete(task.classes, present).tolist()
    remark = (
        "no region was found in which these classes are the likeliest, so recovered similarity "
        f"does not count them: {listing(map(repr, lost), quoted=False)}."
    )
    return [Note(remark, kind="classes not recovered", subject=task.name)] if lost else []
