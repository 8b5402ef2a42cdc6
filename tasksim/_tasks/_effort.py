"""Sample tasks whose categories would make them too large to encode."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np

from tasksim._base import Note, Option
from tasksim._columns import Encoder
from tasksim._tasks._sampling import subsample
from tasksim._tasks._task import Task


def encodable(
    tasks: Sequence[Task], encoder: Encoder, seed: int, *, stratified: bool = True, copies: int = 2
) -> list[Task]:
    """Return the tasks, or samples with a note if they are too large to hold encoded at once.

    Stratified samples keep rare classes, at the cost of the class shares. ``copies`` leaves room
    for the working copies that the caller will make.
    """
    if encoder.most_rows is None or copies * sum(map(len, tasks)) <= encoder.most_rows:
        return list(tasks)
    size = max(encoder.most_rows // (copies * len(tasks)), 1)
    note = Note(
        f"Categories make {len(encoder.features):,} features, so to save memory only about "
        f"{size:,} rows of each task were used. Leave out columns with many categories, with ",
        Option("drop", function="read_tasks"),
        ", to use more rows.",
    )
    random, samples = np.random.default_rng(seed), []
    for task in tasks:
        if stratified:
            sample = copy.copy(subsample(task, size, seed))
        else:
            sample = task.take(np.sort(random.permutation(len(task))[:size]))
        sample.notes = (*sample.notes, *[note] * (len(sample) < len(task)))
        samples.append(sample)
    return samples
