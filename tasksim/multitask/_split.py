"""Splits that keep every task, and every class within it, on the training side."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tasksim._task import Task, check_tasks
from tasksim._utils.errors import InputError, check_number
from tasksim._utils.seeds import check_seed
from tasksim._utils.types import Integers


def split_tasks(
    tasks: Iterable[Task], share: float = 0.7, seed: int = 0
) -> tuple[list[Task], list[Task]]:
    """Return each task's training rows and test rows, with the classes in proportion.

    Each class trains on at least one row and, if it has two, is tested on at least one.

    Parameters
    ----------
    tasks : iterable of Task
        The tasks to split.
    share : float
        Below 1, the share of each task's rows to train on. From 1 up, their number.
    seed : int
        Seeds the choice of rows.

    Returns
    -------
    train, test : list of Task
        The two parts of each task, in the order given.

    Examples
    --------
    >>> from tasksim.multitask import toy_family
    >>> train, test = split_tasks(toy_family(100), 0.7)
    >>> len(train[0]), len(test[0])
    (70, 30)
    """
    if check_number("share", share) <= 0:
        raise InputError(f"share must be above 0; got {share!r}.")
    generator = np.random.default_rng(check_seed(seed))
    train, test = [], []
    for task in check_tasks(tasks, one_class=True):
        counts = np.bincount(task.codes)
        if counts.max() < 2:
            raise InputError(
                f"{task.name}: no class has two rows, so none can be held out for testing. "
                "Add rows, or choose a label with fewer classes."
            )
        fraction = share if share < 1 else share / len(task)
        wanted = np.clip(np.round(fraction * counts), 1, np.maximum(counts - 1, 1))
        chosen = _ranks(task.codes, generator) < wanted[task.codes]
        train.append(task.take(np.flatnonzero(chosen)))
        test.append(task.take(np.flatnonzero(~chosen)))
    return train, test


def _ranks(groups: Integers, generator: np.random.Generator) -> Integers:
    """Number the rows of each group from 0, in random order."""
    order = np.lexsort((generator.random(len(groups)), groups))
    ranks = np.empty(len(groups), dtype=np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
