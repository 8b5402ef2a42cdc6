"""Keep the many fits behind a corrected similarity affordable on very large tasks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tasksim._task import Task
from tasksim._utils.sampling import draw_rows
from tasksim._utils.types import Integers

#: The work that one source's fits may take, in the units of ``_work``: about 12 seconds.
_BUDGET = 12e9
#: What sorting a value costs, where counting one class at a cut costs 1.
_SORTING = 60
#: A tree gains a level for about this many classes, since it peels them off a few at a time.
_CLASSES_A_LEVEL = 15
#: Beside the shuffles: the target's own cells, and the source's with and without shared rows.
_OTHER_FITS = 3
FEWEST_SHUFFLES = 5
_MOST_CLASSES = 200
_FEWEST_ROWS = 200
#: A sample keeps up to this many rows of a rare class.
_KEPT_OF_A_CLASS = 50


def afford(
    tasks: Sequence[Task], features: int, shuffles: int, seed: int, most_rows: int | None = None
) -> tuple[list[Integers], int, list[str]]:
    """Return each task's rows and the shuffles that the budget allows, and notes on any loss.

    Shuffles are given up first, then classes beyond the commonest, then rows.
    """
    each_fit = _BUDGET / (min(shuffles, FEWEST_SHUFFLES) + _OTHER_FITS)
    kept = [_rows(task, features, each_fit, most_rows or len(task), seed) for task in tasks]
    works, notes = [], []
    for task, rows in zip(tasks, kept, strict=True):
        works.append(_work(len(rows), features, classes := _classes(task, rows)))
        if len(rows) < len(task):
            note = f"to save time, similarity uses {len(rows):,} of its {len(task):,} rows"
            if classes < len(task.classes):
                note += f", from the {classes:,} commonest of its {len(task.classes):,} classes"
            notes.append(f"{task.name}: {note}.")
    allowed = min(shuffles, max(int(_BUDGET / max(works)) - _OTHER_FITS, FEWEST_SHUFFLES))
    if allowed < shuffles:
        notes.append(
            f"To save time on tasks this large, similarity's chance level rests on {allowed} "
            f"shuffles in place of {shuffles}."
        )
    return kept, allowed, notes


def _work(rows: int, features: int, classes: int) -> float:
    """Estimate the cost of growing a full tree, which visits every value at every level."""
    levels = np.log2(rows + 1) + classes / _CLASSES_A_LEVEL
    return float(rows * features * levels * (_SORTING + classes))


def _classes(task: Task, rows: Integers) -> int:
    return len(np.unique(task.codes[rows])) if task.outcome == "class" else 0


def _rows(task: Task, features: int, work: float, most: int, seed: int) -> Integers:
    rows = np.arange(len(task))
    if len(task.classes) > _MOST_CLASSES and _work(len(rows), features, len(task.classes)) > work:
        commonest = np.argsort(-np.bincount(task.codes), kind="stable")[:_MOST_CLASSES]
        rows = rows[np.isin(task.codes, commonest)]
    affordable = int(len(rows) * work / _work(len(rows), features, _classes(task, rows)))
    if (size := min(most, max(affordable, _FEWEST_ROWS))) >= len(rows):
        return rows
    least = max(2, min(_KEPT_OF_A_CLASS, size // (4 * len(np.unique(task.codes[rows])))))
    return np.asarray(rows[draw_rows(task.codes[rows], size, least, seed)])
