"""Keep the many fits behind a corrected similarity affordable on very large tasks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tasksim._task import Task, subsample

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


def afford(
    tasks: Sequence[Task], features: int, shuffles: int, seed: int
) -> tuple[list[Task], int, list[str]]:
    """Return the tasks and shuffles that the budget allows, and notes on what was given up.

    Shuffles go first, then classes beyond the commonest, then rows.
    """
    each_fit = _BUDGET / (min(shuffles, FEWEST_SHUFFLES) + _OTHER_FITS)
    kept = [_shrink(task, features, each_fit, seed) for task in tasks]
    fits = int(_BUDGET / max(_work(task, features) for task in kept))
    allowed = min(shuffles, max(fits - _OTHER_FITS, FEWEST_SHUFFLES))
    notes = [
        f"{task.name}: to save time, similarity uses {len(part):,} of its {len(task):,} rows"
        + (
            f", from the {len(part.classes):,} commonest of its {len(task.classes):,} classes."
            if len(part.classes) < len(task.classes)
            else "."
        )
        for task, part in zip(tasks, kept, strict=True)
        if len(part) < len(task)
    ]
    if allowed < shuffles:
        notes.append(
            f"To save time on tasks this large, similarity's chance level rests on {allowed} "
            f"shuffles in place of {shuffles}."
        )
    return kept, allowed, notes


def _work(task: Task, features: int) -> float:
    """Estimate the cost of growing a full tree, which visits every value at every level."""
    levels = np.log2(len(task) + 1) + len(task.classes) / _CLASSES_A_LEVEL
    return float(len(task) * features * levels * (_SORTING + len(task.classes)))


def _shrink(task: Task, features: int, work: float, seed: int) -> Task:
    if _work(task, features) > work and len(task.classes) > _MOST_CLASSES:
        commonest = np.argsort(-np.bincount(task.codes), kind="stable")[:_MOST_CLASSES]
        task = task.take(np.flatnonzero(np.isin(task.codes, commonest)))
    return subsample(task, max(int(len(task) * work / _work(task, features)), _FEWEST_ROWS), seed)
