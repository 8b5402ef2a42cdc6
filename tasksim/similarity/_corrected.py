"""One pair's ETS beside its chance level, and its chance-corrected similarity."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tasksim._tasks import Task, check_tasks
from tasksim.rules import Rule
from tasksim.similarity._agreement import agreement, revote
from tasksim.similarity._chance import SHUFFLES, UNKNOWN, corrected, similarity_interval
from tasksim.similarity._effort import FEWEST_SHUFFLES
from tasksim.similarity._empirical import rule_notes, trivial_note
from tasksim.similarity._source_cells import SourceCells
from tasksim.similarity._task_rows import EncodedRows, HeldOutTasks, TaskRows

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
    target: Task, source: Task, rule: Rule, seed: int, *, encoded: EncodedRows | None = None
) -> CorrectedSimilarity:
    """Compare the source's cells with equally fine cells fitted to its shuffled outcomes.

    Either task may have classes or numbers. A target whose held-out rows cannot differ gets a
    similarity of 0, with the interval -1 to 1 and a note. A caller that has ``encoded`` the
    pair already can pass that, which halves the time on small tasks.
    """
    tasks = check_tasks([target, source], one_class=True, numbers=True)
    pair = HeldOutTasks.of(tasks, rule, SHUFFLES, seed, encoded)
    rows, cells = pair.rows[0], SourceCells.of(pair, 1)
    own = revote(pair.rule.fit(rows.X, rows.outcome, seed), rows.X, rows.outcome)
    ets = [agreement(own, revote(partition, rows.X, rows.outcome)) for partition in cells.whole]
    notes = [*pair.notes, *rule_notes(rule), *trivial_note(target.name, pair.tasks[0], own)]
    value, low, high, remarks = _measure(rows, cells, target.name, source.name)
    chance = float(np.mean(ets[1:]))
    return CorrectedSimilarity(ets[0], chance, value, low, high, (*notes, *remarks), pair.warnings)


def _measure(
    rows: TaskRows, cells: SourceCells, target: str, source: str
) -> tuple[float, float, float, list[str]]:
    """Return the similarity, the ends of its interval, and notes on rows that show nothing."""
    if not rows.usable:
        note = (
            f"{target} has too few rows with different outcomes to hold any out, so similarity "
            "is not measured and is given as 0."
        )
        return *UNKNOWN, [note]
    interval = similarity_interval(cells.credits([rows])[0], rows.holdout, rows.numeric)
    empty = [block.judged for block in cells.blocks([rows])[0] if not block.learned.any()]
    if not empty:
        return *interval, []
    share = np.any(empty, axis=0)[rows.holdout.scored].mean()
    note = (
        f"For {share:.0%} of the held-out rows of {target}, {source} has no earlier rows from "
        "other groups. It lends those no cells, which draws its similarity toward 0."
    )
    return *(UNKNOWN if share == 1 else interval), [note]


def self_similarity(
    task: Task, rule: Rule, seed: int, *, encoded: EncodedRows | None = None
) -> float:
    """Return the similarity of one half of a task to the other: a yardstick for its sources.

    Each half is judged in the cells of the other. A task with too few rows to hold any out gets 0.
    """
    tasks = check_tasks([task], one_class=True, numbers=True)
    alone = HeldOutTasks.of(tasks, rule, FEWEST_SHUFFLES, seed, encoded, _YARDSTICK_ROWS)
    if not (rows := alone.rows[0]).usable:
        return 0.0
    return corrected(SourceCells.of(alone, 0).credits([rows])[0], rows.holdout, rows.numeric)
