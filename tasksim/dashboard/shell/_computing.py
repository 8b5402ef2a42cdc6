"""Work that takes time: its cache, its progress bar, and its Run and Cancel buttons.

Streamlit's caches replay what a function drew, so they cannot hold one that moves a progress
bar, and they cannot be asked whether a result is ready.
"""

from __future__ import annotations

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

import streamlit as st

from tasksim._base import InputError, Progress, ProgressOption, as_progress, stages
from tasksim.dashboard.shell._worker import run_in_worker

Value = TypeVar("Value")

#: Work that is estimated to take at most this long starts by itself, in the server. Slower work
#: waits for its button and runs in a worker process, where it holds up no other visitor.
QUICK_SECONDS = 4.0
#: The ``seconds`` of work that always waits for its button.
ON_REQUEST = math.inf

#: Work that started by itself offers Cancel once it has taken this long.
_PATIENCE_SECONDS = 1.5
#: The least time between two redraws of a progress bar.
_REDRAW_SECONDS = 0.1
_CANCELLED = "cancelled_work"
_OWN_CACHES = "computed"
_SHARED_CACHES: dict[str, _Cache] = {}
_BACKGROUND = ThreadPoolExecutor(max_workers=1)


class _Cache:
    """The most recently used results of one kind of work. Threads may share it."""

    def __init__(self) -> None:
        self._results: OrderedDict[Hashable, Any] = OrderedDict()
        self._running: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def fetch(self, computation: Computation[Value], progress: Progress) -> Value:
        """Return the result. If another thread is already working on it, wait for that one."""
        key = computation.key
        with self._lock:
            running = self._running.setdefault(key, threading.Lock())
        while not running.acquire(timeout=2 * _REDRAW_SECONDS):
            progress(0, 1)  # lets Streamlit interrupt the wait
        try:
            with self._lock:
                if key in self._results:
                    self._results.move_to_end(key)
                    kept: Value = self._results[key]
                    return kept
            if computation.seconds > QUICK_SECONDS:
                value = run_in_worker(computation.work, progress)
            else:
                value = computation.work(progress)
            with self._lock:
                self._results[key] = value
                while len(self._results) > computation.keep:
                    self._results.popitem(last=False)
            return value
        finally:
            running.release()


@dataclass(frozen=True, eq=False)
class Computation(Generic[Value]):
    """A piece of work, done once for its ``key``. Making one does nothing; call :meth:`run`.

    Parameters
    ----------
    name : str
        The kind of work. Each kind has its own cache, and buttons with the keys
        ``{name}_start`` and ``{name}_cancel``.
    key : hashable
        Everything that the result depends on. Give an upload by its digest.
    work : callable
        Takes a progress callback and returns the result. It must draw nothing, and callers
        must not change what it returns. Slow work runs on a copy in another process, so it
        must be picklable by cloudpickle, and must have no effect but its result.
    label : str
        The words on the progress bar.
    seconds : float
        A rough cost on one core. Above ``QUICK_SECONDS`` the work is slow.
    button : str
        The words on that button.
    shared : bool
        Whether all visitors share the result. Never share what comes from an upload.
    keep : int
        How many results of this kind are kept. The least recently used makes way.
    """

    name: str
    key: Hashable
    work: Callable[[Progress], Value]
    _: KW_ONLY
    label: str
    seconds: float = 0.0
    button: str = "Run"
    shared: bool = False
    keep: int = 8

    @property
    def ready(self) -> bool:
        """Whether the result is there already."""
        return self.key in self._cache

    def run(self) -> Value | None:
        """Return the result, or None while slow work shows its button."""
        started = run_all(self.name, [self], label=self.label, button=self.button)
        return self.get() if started else None

    def run_now(self) -> Value:
        """Return the result, with a progress bar and no button, whatever it costs."""
        slot = st.empty()
        if self.ready:
            return self.get()
        with _progress_bar(slot, self.label) as progress:
            return self.get(progress)

    def get(self, progress: ProgressOption = None) -> Value:
        """Return the result without drawing, as other work needs it.

        A download's callback cannot see a visitor's results, so call this before, not in it.
        """
        return self._cache.fetch(self, as_progress(progress))

    def prefetch(self) -> None:
        """Start shared work in the background, so that it is ready when it is asked for."""
        if not self.ready:
            _BACKGROUND.submit(self.get)

    @property
    def _cache(self) -> _Cache:
        caches = _SHARED_CACHES if self.shared else st.session_state.setdefault(_OWN_CACHES, {})
        return caches.setdefault(self.name, _Cache())


def run_all(
    name: str,
    parts: Sequence[Computation[Any]],
    *,
    label: str,
    button: str = "Run",
    on_request: bool | None = None,
) -> bool:
    """Finish several computations under one button and bar; return whether all are ready.

    ``on_request`` says whether they wait for the button. By default they do if those that are
    not ready are slow together.
    """
    slot = st.empty()  # always there, so that what follows keeps its place
    missing = [part for part in parts if not part.ready]
    if not missing:
        return True
    cancelled: dict[str, list[Hashable]] = st.session_state.setdefault(_CANCELLED, {})
    keys = [part.key for part in parts]
    if on_request is None:
        on_request = sum(part.seconds for part in missing) > QUICK_SECONDS
    waits = on_request or cancelled.get(name) == keys
    if waits:
        with slot.container(horizontal=True, vertical_alignment="center"):
            if not st.button(button, key=f"{name}_start", type="primary"):
                st.caption("This may take more than a few seconds. You can cancel it.")
                return False
    cancel = {"key": f"{name}_cancel", "on_click": lambda: cancelled.update({name: keys})}
    with _progress_bar(slot, label, cancel, 0 if waits else _PATIENCE_SECONDS) as progress:
        for part, stage in zip(missing, stages(progress, *[1] * len(missing)), strict=True):
            part.get(stage)
    return True


@contextmanager
def _progress_bar(
    slot: Any, label: str, cancel: dict[str, Any] | None = None, cancel_after: float = 0
) -> Iterator[Progress]:
    """Fill ``slot`` with a bar while the block runs, and yield the callback that moves it.

    ``cancel`` holds the arguments of a button that appears after ``cancel_after`` seconds.
    Streamlit interrupts a script where it draws, so any click, on Cancel or elsewhere, stops
    the work at the callback's next call.
    """
    row = slot.container(horizontal=True, vertical_alignment="center")
    bar = row.progress(0.0, label)
    started = drawn = time.monotonic()

    def offer_cancel() -> None:
        nonlocal cancel
        if cancel is not None and drawn - started >= cancel_after:
            row.button("Cancel", **cancel)
            cancel = None

    def advance(done: int, total: int) -> None:
        nonlocal drawn
        if time.monotonic() - drawn > _REDRAW_SECONDS:
            bar.progress(min(done / max(total, 1), 1.0), label)
            drawn = time.monotonic()
            offer_cancel()

    offer_cancel()
    try:
        yield advance
    except InputError:
        slot.empty()
        raise
    slot.empty()


def forget_results() -> None:
    """Free every result that is this visitor's own, as when they remove an upload."""
    st.session_state.pop(_OWN_CACHES, None)
