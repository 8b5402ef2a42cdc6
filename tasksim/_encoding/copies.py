"""Which rows must be held out together: those of one group, and copies of each other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from tasksim._encoding.encoder import Encoder
from tasksim._task import Task
from tasksim._utils.folds import FOLDS
from tasksim._utils.notes import distinct_notes
from tasksim._utils.types import Floats, Integers

_FEW_LEVELS = 32
_ROWS_A_PATTERN = 10


@dataclass(frozen=True, eq=False)
class RowGroups:
    """The group of every row of some tasks.

    Attributes
    ----------
    numbers : list of ndarray
        For each task, its rows' groups. They are numbered together, in order of first
        appearance, so the first task's run from 0 without gaps.
    notes : tuple of str
        What was held out together, and why.
    warnings : tuple of str
        Suspected leaks, which belong beside a result's headline.
    """

    numbers: list[Integers]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def row_groups(tasks: Sequence[Task], encoded: Sequence[Floats], encoder: Encoder) -> RowGroups:
    """Join the rows that share a group or are copies. ``encoded`` holds each task's rows."""
    numbers = identities(np.concatenate(encoded), encoder)
    keys = np.concatenate([[""] * len(t) if t.groups is None else t.groups for t in tasks])
    if len(named := np.flatnonzero(keys != "")):
        size = 2 * len(numbers)
        ends = numbers[named], len(numbers) + pd.factorize(keys[named])[0]
        links = sparse.coo_array((np.ones(len(named)), ends), shape=(size, size))
        numbers = pd.factorize(sparse.csgraph.connected_components(links)[1][numbers])[0]
    warnings = distinct_notes(warning for task in tasks for warning in task.warnings)
    return RowGroups(np.split(numbers, np.cumsum([len(task) for task in tasks])[:-1]), (), warnings)


def pattern_numbers(X: Floats) -> Integers:
    """Number the distinct rows in order of first appearance."""
    rows = np.ascontiguousarray(X + 0.0)  # adding 0 turns -0.0 into 0.0
    keys = rows.view(np.dtype((np.void, rows.strides[0]))).ravel()
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers]


def identities(X: Floats, encoder: Encoder) -> Integers:
    """Give copies of a row one number, and every other row its own.

    A few columns of a few levels each repeat rows by coincidence. Holding those out together
    would measure how well unseen combinations are guessed, so they count as different rows.
    """
    numbers = pattern_numbers(X)
    patterns = int(numbers.max()) + 1
    crowded = len(X) >= _ROWS_A_PATTERN * patterns or patterns < 2 * FOLDS
    if crowded and all(len(np.unique(column)) <= _FEW_LEVELS for column in X.T):
        rng = np.random.default_rng(0)
        orders = {name: rng.permutation(len(X)) for name in encoder.columns}
        mixed = [X[orders[f.column], k] for k, f in enumerate(encoder.features)]
        if pattern_numbers(np.column_stack(mixed)).max() < 3 * patterns:
            return np.arange(len(X))
    return numbers
