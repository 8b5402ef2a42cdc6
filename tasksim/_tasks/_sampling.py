"""The cap on a task's rows.

The rows that are drawn depend on the seed and on which rows share a class, not on what the
classes are called. A smaller sample from the same seed lies within a larger one.
"""

from __future__ import annotations

import numpy as np

from tasksim._base import Integers
from tasksim._tasks._task import Task

#: A stratified sample keeps up to this many rows of a rare class, enough to learn it from.
_KEPT_OF_A_CLASS = 200
#: The rows that are kept for rare classes may add at most this share to the sample.
_RARE_SHARE = 0.25


def subsample(task: Task, max_rows: int | None, seed: int, *, stratified: bool = True) -> Task:
    """Return ``task``, or the rows that :func:`draw_rows` picks if it has over ``max_rows``."""
    if max_rows is None or len(task) <= max_rows:
        return task
    return task.take(draw_rows(task.codes, max_rows, seed, stratified=stratified))


def draw_rows(
    codes: Integers, size: int, seed: int, *, stratified: bool = True, least: int | None = None
) -> Integers:
    """Return the sorted positions of a random sample of rows, given each row's class number.

    A stratified sample has about ``size`` rows, in proportion to class, but keeps ``least`` rows
    of a rare class, by default as many as there is room for. A uniform one has exactly ``size``
    and ignores the classes, as it must where their shares are in question.
    """
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    if not stratified:
        return np.sort(shuffled[:size])
    sizes = np.bincount(codes)
    if least is None:
        least = int(np.clip(_RARE_SHARE * size // len(sizes), 2, _KEPT_OF_A_CLASS))
    quota = np.maximum(sizes * size // len(codes), least)
    by_class = shuffled[np.argsort(codes[shuffled], kind="stable")]
    place_in_class = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.sort(by_class[place_in_class < np.repeat(quota, sizes)])
