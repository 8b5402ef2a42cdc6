"""What the server can tell of its visitors."""

from __future__ import annotations

import threading
import time

import streamlit as st

#: Someone who has used a page within this time is taken to be still there.
_ACTIVE_SECONDS = 60

#: When the last two different visitors were seen, the latest last.
_last_seen: dict[object, float] = {}
_lock = threading.Lock()


def note_visit() -> None:
    """Record that this visitor is here. The main script does so on every run."""
    if not st.context.headers:  # a run with no connection, as in a test
        return
    visitor = st.session_state.setdefault("visitor", object())
    with _lock:
        _last_seen.pop(visitor, None)
        _last_seen[visitor] = time.monotonic()
        for earlier in list(_last_seen)[:-2]:
            del _last_seen[earlier]


def other_visitors() -> int:
    """Return how many others have used this server within the last minute."""
    visitor, since = st.session_state.get("visitor"), time.monotonic() - _ACTIVE_SECONDS
    with _lock:
        return sum(other is not visitor and seen > since for other, seen in _last_seen.items())


def on_phone() -> bool:
    """Return whether the visitor's browser says that it is a phone's."""
    return "Mobi" in st.context.headers.get("User-Agent", "")
