"""One bar of progress over work that has several stages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

from tasksim._base._types import Progress

Item = TypeVar("Item")

_STEPS = 1000


def stages(progress: Progress | None, *weights: float) -> list[Progress]:
    """Return a callback for each stage, which moves ``progress`` through that stage's share.

    Examples
    --------
    >>> first, second = stages(print, 1, 3)
    >>> first(2, 2), second(1, 3)
    250 1000
    500 1000
    (None, None)
    """
    whole = sum(weights)

    def stage(start: float, weight: float) -> Progress:
        def advance(done: int, total: int) -> None:
            if progress is not None:
                progress(round(_STEPS * (start + weight * done / max(total, 1)) / whole), _STEPS)

        return advance

    return list(map(stage, accumulate(weights, initial=0), weights))


def tracked(items: Sequence[Item], progress: Progress | None) -> Iterator[Item]:
    """Yield the items of a loop, and report each once the loop's body is through with it."""
    for done, item in enumerate(items, 1):
        yield item
        if progress is not None:
            progress(done, len(items))


def counted(results: Iterable[Item], total: int, progress: Progress | None) -> Iterator[Item]:
    """Yield results that take time to arrive, and report each as it does."""
    for done, result in enumerate(results, 1):
        if progress is not None:
            progress(done, total)
        yield result
