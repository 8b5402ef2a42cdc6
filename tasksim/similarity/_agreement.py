"""The two steps of every ETS (Eq. 3): vote in some cells, then count agreements."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tasksim._utils.types import Floats, Integers

if TYPE_CHECKING:
    from tasksim.rules import Transformer


def revote(transformer: Transformer, X: Floats, codes: Integers) -> Integers:
    """Return the class each row is given once these rows have voted in the cells."""
    return transformer.relabel(transformer.transform(X), codes, np.array([0, len(X)]))


def agreement(own: Integers, borrowed: Integers) -> float:
    """Return ETS, given each target row's class by its own rule and through a source's cells."""
    return int(np.count_nonzero(own == borrowed)) / len(own)
