"""Chance-corrected similarity: of a pair, of a task with itself, and of all pairs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Floats, Integers, Note, Progress, check_integer, run_jobs
from tasksim._tasks import FEW_SHARED, PreparedTasks, Task, check_tasks, prepare
from tasksim.rules import Rule, as_rule
from tasksim.similarity._cells import target_by_source
from tasksim.similarity._chance import SHUFFLES, UNKNOWN, corrected, similarity_interval
from tasksim.similarity._effort import FEWEST_SHUFFLES
from tasksim.similarity._empirical import agreement, revote, rule_notes, trivial_note
from tasksim.similarity._source_cells import SourceCells
from tasksim.similarity._task_rows import HeldOutTasks, TargetRows

#: The yardstick is measured on about this many of a task's rows.
_YARDSTICK_ROWS = 2000


@dataclass(frozen=True)
class CorrectedSimilarity:
    """The similarity columns of a comparison's table, notes on them, and suspected leaks."""

    ets: float
    ets_chance: float
    similarity: float
    similarity_low: float
    similarity_high: float
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def corrected_similarity(
    target: Task, source: Task, rule: Rule, seed: int, *, max_rows: int | None = None
) -> CorrectedSimilarity:
    """Compare the source's cells with equally fine cells fitted to its shuffled outcomes.

    Either task may have classes or numbers. A target whose held-out rows cannot differ gets a
    similarity of 0, with the interval -1 to 1 and a note.
    """
    tasks = check_tasks([target, source], one_class=True, numbers=True)
    return pair_similarity(prepare(tasks, seed, max_rows=max_rows), rule)


def pair_similarity(prepared: PreparedTasks, rule: Rule) -> CorrectedSimilarity:
    """Return :func:`corrected_similarity` of a target and a source that are prepared."""
    pair = HeldOutTasks.of(prepared, rule, SHUFFLES)
    (target, source), seed = pair.prepared.tasks, prepared.seed
    rows, cells = pair.target(0), SourceCells.of(pair, 1)
    own = revote(pair.rule.fit(rows.X, rows.outcome, seed), rows.X, rows.outcome)
    ets = [agreement(own, revote(partition, rows.X, rows.outcome)) for partition in cells.whole]
    notes = [
        *pair.notes,
        *rule_notes(rule, (rows.X, rows.outcome), seed),
        *trivial_note(target.name, target, own),
    ]
    value, low, high, remarks = _measure(rows, cells, target.name, source.name)
    chance = float(np.mean(ets[1:]))
    return CorrectedSimilarity(
        ets[0], chance, value, low, high, (*notes, *remarks), pair.prepared.groups.warnings
    )


def _measure(
    rows: TargetRows, cells: SourceCells, target: str, source: str
) -> tuple[float, float, float, list[str]]:
    """Return the similarity, the ends of its interval, and notes on rows that show nothing."""
    if not rows.usable:
        note = (
            f"{target} has too few rows with different outcomes to hold any out, so similarity "
            "is not measured and is given as 0."
        )
        return *UNKNOWN, [Note(note, kind="similarity not measured")]
    interval = similarity_interval(cells.credits([rows])[0], rows.holdout, rows.numeric)
    empty = [block.judged for block in cells.blocks([rows])[0] if not block.learned.any()]
    if not empty:
        return *interval, []
    share = np.any(empty, axis=0)[rows.holdout.scored].mean()
    note = (
        f"For {share:.0%} of the held-out rows of {target}, {source} has no earlier rows from "
        "other groups. It lends those no cells, which draws its similarity toward 0."
    )
    return *(UNKNOWN if share == 1 else interval), [Note(note, kind="no earlier rows")]


def self_similarity(task: Task, rule: Rule, seed: int, *, max_rows: int | None = None) -> float:
    """Return the similarity of one half of a task to the other: a yardstick for its sources.

    Each half is judged in the cells of the other. A task with too few rows to hold any out gets 0.
    """
    tasks = check_tasks([task], one_class=True, numbers=True)
    prepared = prepare(tasks, seed, max_rows=min(max_rows or _YARDSTICK_ROWS, _YARDSTICK_ROWS))
    alone = HeldOutTasks.of(prepared, rule, FEWEST_SHUFFLES)
    rows = alone.target(0)
    if not rows.usable:
        return 0.0
    return corrected(SourceCells.of(alone, 0).credits([rows])[0], rows.holdout, rows.numeric)


def pairwise_similarity(
    tasks: Iterable[Task],
    *,
    rule: Any = None,
    shuffles: int = SHUFFLES,
    max_rows: int | None = None,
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
    held_out = HeldOutTasks.of(prepare(listed, seed, max_rows=max_rows), as_rule(rule), shuffles)
    positions = range(len(listed))
    targets = [held_out.target(position) for position in positions]
    columns = run_jobs(_column, positions, held_out, targets, n_jobs=n_jobs, progress=progress)
    frame = target_by_source(np.transpose(columns), held_out.prepared.names)
    frame.attrs = {"notes": held_out.notes, "warnings": held_out.prepared.groups.warnings}
    return frame


def _column(source: int, tasks: HeldOutTasks, every: list[TargetRows]) -> Floats:
    cells = SourceCells.of(tasks, source)
    others = [k for k, rows in enumerate(every) if k != source and rows.usable]
    targets = [_spare_refit(every[k], cells.groups) for k in others]
    column = np.zeros(len(every))
    column[source] = 1
    for k, target, credits in zip(others, targets, cells.credits(targets), strict=True):
        column[k] = corrected(credits, target.holdout, target.numeric)
    return column


def _spare_refit(target: TargetRows, source_groups: Integers) -> TargetRows:
    """Leave a few shared rows unjudged, so that the source need not be fitted without them."""
    codes, shared = target.holdout.codes, np.isin(target.groups, source_groups)
    if not shared.any() or np.any(np.bincount(codes, shared) > FEW_SHARED * np.bincount(codes)):
        return target
    spared = target.without_judging(shared)
    return spared if spared.usable else target
