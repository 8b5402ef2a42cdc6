"""One pair's ETS beside its chance level, and its chance-corrected similarity."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tasksim._encoding.encoder import Encoder
from tasksim._task import Task, check_tasks, subsample
from tasksim.rules import Rule
from tasksim.similarity._agreement import agreement, revote
from tasksim.similarity._chance import SHUFFLES, UNKNOWN, corrected, similarity_interval
from tasksim.similarity._effort import FEWEST_SHUFFLES
from tasksim.similarity._empirical import rule_notes, trivial_note
from tasksim.similarity._held_out import HeldOutTasks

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
    target: Task, source: Task, rule: Rule, seed: int, *, encoder: Encoder | None = None
) -> CorrectedSimilarity:
    """Compare the source's cells with equally fine cells fitted to its shuffled outcomes.

    Either task may have classes or numbers. A target whose held-out rows cannot differ gets a
    similarity of 0, with the interval -1 to 1 and a note. An ``encoder`` of the pair, if the
    caller has one, saves fitting another.
    """
    tasks = check_tasks([target, source], one_class=True, numbers=True)
    pair = HeldOutTasks.of(tasks, rule, SHUFFLES, seed, encoder)
    rows, cells = pair.rows[0], pair.source(1)
    own = revote(pair.rule.fit(rows.X, rows.outcome, seed), rows.X, rows.outcome)
    ets = [agreement(own, revote(partition, rows.X, rows.outcome)) for partition in cells.whole]
    notes = [*pair.notes, *rule_notes(rule), *trivial_note(target.name, pair.tasks[0], own)]
    if rows.usable:
        interval = similarity_interval(cells.credits([rows])[0], rows.holdout, rows.numeric)
        unserved = sum(b.judged for b in cells.blocks([rows])[0] if not b.learned.any())
        if share := np.mean(unserved * rows.holdout.scored) / rows.holdout.scored.mean():
            interval = UNKNOWN if share == 1 else interval
            notes.append(
                f"{source.name} has no rows earlier than {share:.0%} of the judged rows of "
                f"{target.name}. It lends those no cells, which draws its similarity toward 0."
            )
    else:
        interval = UNKNOWN
        notes.append(
            f"{target.name} has too few rows with different outcomes to hold any out, so "
            "similarity is not measured and is given as 0."
        )
    return CorrectedSimilarity(
        ets[0], float(np.mean(ets[1:])), *interval, tuple(notes), pair.warnings
    )


def self_similarity(task: Task, rule: Rule, seed: int, *, encoder: Encoder | None = None) -> float:
    """Return the similarity of one half of a task to the other: a yardstick for its sources.

    Each half is judged in the cells of the other. A task with too few rows to hold any out gets 0.
    """
    (task,) = check_tasks([task], one_class=True, numbers=True)
    sample = subsample(task, _YARDSTICK_ROWS, seed)
    alone = HeldOutTasks.of([sample], rule, FEWEST_SHUFFLES, seed, encoder)
    if not (rows := alone.rows[0]).usable:
        return 0.0
    return corrected(alone.source(0).credits([rows])[0], rows.holdout, rows.numeric)
