"""Let visitors' runs take turns.

They share one interpreter. A hundred threads that compete for it get a fraction of the work done
that they would in a queue.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field

#: A run that takes longer than this goes on, but no longer holds up the next.
TURN_SECONDS = 0.25


@dataclass
class _Turn:
    deadline: Future[float] = field(default_factory=Future)
    over: threading.Event = field(default_factory=threading.Event)


_latest: _Turn | None = None
_lock = threading.Lock()


@contextmanager
def turn() -> Iterator[None]:
    """Enter the block once the run that came before has finished, or has had its time."""
    global _latest
    own = _Turn()
    with _lock:
        before, _latest = _latest, own
    if before is not None:
        before.over.wait(before.deadline.result() - time.monotonic())
    own.deadline.set_result(time.monotonic() + TURN_SECONDS)
    try:
        yield
    finally:
        own.over.set()
