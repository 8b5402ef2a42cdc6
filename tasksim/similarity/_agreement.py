"""The two steps of every ETS (Eq. 3): vote in some cells, then measure the agreement."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tasksim._base import Array, Floats
from tasksim.rules import is_numeric, standard_outcome

if TYPE_CHECKING:
    from tasksim._tasks import Task
    from tasksim.rules import Transformer

#: Votes on a standardised outcome that differ by less than this are equal but for rounding.
_ROUNDING = 1e-9


def outcome_of(task: Task) -> Array:
    """Return what a task's rows vote with: class numbers, or a standardised numeric outcome."""
    return standard_outcome(task.y) if task.outcome == "number" else task.codes


def revote(transformer: Transformer, X: Floats, outcome: Array) -> Array:
    """Return the class or the mean that each row is given once these rows have voted."""
    return transformer.relabel(transformer.transform(X), outcome, np.array([0, len(X)]))


def agreement(own: Array, borrowed: Array) -> float:
    """Return ETS, given each target row's vote by its own rule and through a source's cells.

    For classes it is the share of equal votes. For means it is Lin's concordance, or 0 if that
    is negative.
    """
    if not is_numeric(own):
        return int(np.count_nonzero(own == borrowed)) / len(own)
    if is_constant(own) or is_constant(borrowed):
        return float(is_constant(own) and is_constant(borrowed))
    if_unrelated = own.var() + borrowed.var() + (own.mean() - borrowed.mean()) ** 2
    return max(float(1 - np.mean((own - borrowed) ** 2) / if_unrelated), 0.0)


def is_constant(votes: Array) -> bool:
    """Return whether every row gets the same vote."""
    return bool(np.ptp(votes) < _ROUNDING)
