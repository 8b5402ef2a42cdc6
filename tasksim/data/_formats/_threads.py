"""Share the reading of a large file between cores. Arrow works without Python's lock."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_THREADS = 4


def map_threads(
    work: Callable[[_Item], _Result], items: Sequence[_Item], *, worthwhile: bool = True
) -> list[_Result]:
    """Return the result for each item, in order."""
    threads = min(len(items), os.cpu_count() or 1, _MOST_THREADS)
    if threads < 2 or not worthwhile:
        return list(map(work, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
