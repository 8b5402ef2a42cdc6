"""Which encoded rows are copies of each other."""

from __future__ import annotations

import numpy as np

from tasksim._encoding.encoder import Encoder
from tasksim._utils.folds import FOLDS
from tasksim._utils.types import Floats, Integers

_FEW_LEVELS = 32
_ROWS_A_PATTERN = 10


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
