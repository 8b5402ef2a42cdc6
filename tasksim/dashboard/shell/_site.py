"""The seven pages, and the queue in which visitors' runs of them take turns."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st

from tasksim._base import APP_ROOT

#: Script name to title. The names are the pages' addresses, so they never change.
PAGES = {
    "explore": "Explore",
    "lessons": "Lessons",
    "figure1": "Figure 1",
    "compare": "Compare",
    "languages": "Languages and classes",
    "pretraining": "Pre-training",
    "learn_together": "Learn together",
}
#: The page at the root of the site.
HOME = "explore"
#: About two redraws. A run that takes longer goes on, but no longer holds up the next.
TURN_SECONDS = 0.25


def page(name: str) -> st.Page:
    """Return a page, for ``st.navigation``, ``st.page_link`` or ``st.switch_page``."""
    return st.Page(APP_ROOT / "pages" / f"{name}.py", title=PAGES[name], default=name == HOME)


@dataclass
class _QueuedRun:
    deadline: Future[float] = field(default_factory=Future)
    over: threading.Event = field(default_factory=threading.Event)


_latest: _QueuedRun | None = None
_lock = threading.Lock()


@contextmanager
def turn() -> Iterator[None]:
    """Enter the block once the run that came before has finished, or has had its time.

    Visitors share one interpreter, and a hundred threads that compete for it get a fraction of
    the work done that they would in a queue.
    """
    global _latest
    own = _QueuedRun()
    with _lock:
        before, _latest = _latest, own
    if before is not None:
        before.over.wait(before.deadline.result() - time.monotonic())
    own.deadline.set_result(time.monotonic() + TURN_SECONDS)
    try:
        yield
    finally:
        own.over.set()
