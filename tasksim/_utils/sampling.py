"""Choose some of a task's rows without losing a class."""

from __future__ import annotations

import numpy as np

from tasksim._utils.types import Array, Integers


def draw_rows(codes: Integers, size: int, least: int, seed: int) -> Array:
    """Draw about ``size`` rows in proportion to class, keeping up to ``least`` of every class."""
    sizes = np.bincount(codes)
    quota = np.maximum(sizes * size // len(codes), least)
    order = np.random.default_rng(seed).permutation(len(codes))
    order = order[np.argsort(codes[order], kind="stable")]
    place = np.arange(len(codes)) - (np.cumsum(sizes) - sizes)[codes[order]]
    return np.sort(order[place < quota[codes[order]]])
