"""Results that take seconds, kept for every visitor. Toy data is nobody's secret.

Streamlit's caches replay what a function drew, so they cannot hold one that moves a progress bar.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from tasksim._utils.types import Progress
from tasksim.dashboard.shared.ui import cancellable, progress

Result = TypeVar("Result")

_KEPT = 48
_results: dict[Hashable, Any] = {}
_lock = threading.Lock()


def peek(key: Hashable) -> Any:
    """Return what was kept under ``key``, or None."""
    with _lock:
        if key in _results:
            _results[key] = _results.pop(key)
        return _results.get(key)


def keep(key: Hashable, result: Result) -> Result:
    """Keep and return ``result``, forgetting the one that has gone unused for longest."""
    with _lock:
        _results[key] = result
        if len(_results) > _KEPT:
            del _results[next(iter(_results))]
    return result


def cached(
    key: Hashable, label: str, compute: Callable[[Progress], Result], *, slow: bool = False
) -> Result | None:
    """Return ``compute(progress)``. If it is ``slow``, return None until a button starts it."""
    slot = st.empty()  # always there, so that the charts below keep their place
    result: Result | None = peek(key)
    if result is None:
        with slot.container():
            if slow and not st.button("Run", type="primary", key="run"):
                st.caption("These settings take some seconds. Press Run to see the figure.")
                return None
            with cancellable(label, "run") if slow else progress(label) as advance:
                result = keep(key, compute(advance))
        slot.empty()
    return result
