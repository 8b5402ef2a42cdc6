"""Keep the many fits behind a corrected similarity affordable on very large tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tasksim._base import Integers, Note
from tasksim._tasks import Task, draw_rows

#: The work that one source's fits may take, in the units of ``_work``: about 12 seconds.
_BUDGET = 12e9
#: What sorting a value costs, where counting one class at a cut costs 1.
_SORTING = 60
#: With this many columns, one cut can often set a single class apart. A tree then peels the
#: classes off one by one, and the average row lies half as deep as there are classes.
_SEPARATING_FEATURES = 75
#: Beside the shuffles: the target's own cells, and the source's with and without shared rows.
_OTHER_FITS = 3
FEWEST_SHUFFLES = 5
_FEWEST_CLASSES = 10
_ROWS_A_CLASS = 20
#: The share of the rows or classes that is kept at each step of thinning.
_STEP = 0.9
_FEWEST_ROWS = 200


def afford(
    tasks: Sequence[Task], features: int, shuffles: int, seed: int
) -> tuple[list[Integers], int, list[str]]:
    """Return each task's rows and the shuffles that the budget allows, and notes on any loss.

    Shuffles are given up first, then rows, then the rarest classes.
    """
    each_fit = _BUDGET / (min(shuffles, FEWEST_SHUFFLES) + _OTHER_FITS)
    totals = Counter[Any]()
    for task in tasks:
        totals.update(dict(zip(task.classes.tolist(), np.bincount(task.codes), strict=False)))
    kept = [_rows(task, totals, features, each_fit, seed) for task in tasks]
    works, notes = [], list[str]()
    for task, rows in zip(tasks, kept, strict=True):
        works.append(_work(len(rows), features, classes := _classes(task, rows)))
        if len(rows) < len(task):
            note = f"to save time, similarity uses {len(rows):,} of its {len(task):,} rows"
            if classes < len(task.classes):
                note += f", from the {classes:,} commonest of its {len(task.classes):,} classes"
            notes.append(Note(note, ".", kind="sampled for similarity", subject=task.name))
    allowed = min(shuffles, max(int(_BUDGET / max(works)) - _OTHER_FITS, FEWEST_SHUFFLES))
    if allowed < shuffles:
        note = (
            f"To save time on tasks this large, similarity's chance level rests on {allowed} "
            f"shuffles in place of {shuffles}."
        )
        notes.append(Note(note, kind="fewer shuffles"))
    return kept, allowed, notes


def _work(rows: int, features: int, classes: int) -> float:
    """Estimate the cost of growing a full tree, which visits every value at every level."""
    levels = np.log2(rows + 1) + classes / 2 * min(features / _SEPARATING_FEATURES, 1)
    return float(rows * features * levels * (_SORTING + classes))


def _classes(task: Task, rows: Integers) -> int:
    return len(np.unique(task.codes[rows])) if task.outcome == "class" else 0


def _rows(task: Task, totals: Counter[Any], features: int, work: float, seed: int) -> Integers:
    """Thin the rows step by step; once classes have few rows each, drop the rarest instead.

    Rarity goes by the ``totals`` over all tasks, so that they keep the same classes.
    """
    sizes = np.bincount(task.codes)
    overall = [totals[label] for label in task.classes.tolist()] or sizes
    commonest = np.argsort(np.negative(overall), kind="stable")
    held, kept, size = np.cumsum(sizes[commonest]), len(sizes), len(task)
    while _work(size, features, kept if task.outcome == "class" else 0) > work:
        if size > max(_ROWS_A_CLASS * kept, _FEWEST_ROWS):
            size = int(size * _STEP)
        elif kept > _FEWEST_CLASSES:
            kept = int(kept * _STEP)
            size = min(size, held[kept - 1])
        else:
            break
    rows = np.flatnonzero(np.isin(task.codes, commonest[:kept]))
    if size >= len(rows):
        return rows
    return np.asarray(rows[draw_rows(task.codes[rows], size, seed)])
