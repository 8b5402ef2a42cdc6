"""Cap a task's rows, given each row's class number.

New code should use :func:`draw_rows`. The other two caps pick different rows from the same seed,
and released results depend on which.
"""

from __future__ import annotations

import numpy as np

from tasksim._base import Array, Integers


def draw_rows(codes: Integers, size: int, least: int, seed: int) -> Array:
    """Draw about ``size`` rows in proportion to class, keeping up to ``least`` of every class."""
    sizes = np.bincount(codes)
    quota = np.maximum(sizes * size // len(codes), least)
    order = _shuffled_within_classes(codes, seed)
    place = np.arange(len(codes)) - (np.cumsum(sizes) - sizes)[codes[order]]
    return np.sort(order[place < quota[codes[order]]])


def sample_rows(codes: Integers, size: int, generator: np.random.Generator) -> Array:
    """Draw ``size`` rows whatever their class, and add the first row of every class."""
    firsts = np.unique(codes, return_index=True)[1]
    return np.union1d(generator.permutation(len(codes))[:size], firsts)


def systematic_rows(codes: Integers, size: int, seed: int) -> Array:
    """Draw exactly ``size`` rows, or all, in proportion to class. A rare class may be lost."""
    order = _shuffled_within_classes(codes, seed)
    return order.take(np.linspace(0, len(order) - 1, min(len(order), size)).astype(int))


def _shuffled_within_classes(codes: Integers, seed: int) -> Array:
    order = np.random.default_rng(seed).permutation(len(codes))
    return order[np.argsort(codes[order], kind="stable")]
