"""Import the slow libraries while the first visitor's browser is still loading the page."""

from __future__ import annotations

import gc
import importlib
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st


class _Imports:
    """Modules that one thread imports while any others wait.

    Two threads that enter a package with circular imports together can each see it half
    initialised.
    """

    def __init__(self, *names: str) -> None:
        self._names = names
        self._lock = threading.Lock()
        self.done = False

    def load(self) -> None:
        with self._lock:
            if not self.done:
                for name in self._names:
                    importlib.import_module(name)
                self.done = True


_DRAWING = _Imports("numpy", "pandas", "plotly.graph_objects")
_COMPUTING = _Imports(
    "tasksim.similarity._empirical",
    "tasksim.distributions",
    "scipy.sparse.csgraph",
    "scipy.spatial",
    "contourpy",
    "PIL.PngImagePlugin",
)

_HIDDEN = {"visible": False}
_WAITING = {
    "data": [{"type": "scatter"}],
    "layout": {
        "height": 120,
        "xaxis": _HIDDEN,
        "yaxis": _HIDDEN,
        "annotations": [{"text": "Starting…", "showarrow": False}],
    },
}


@asynccontextmanager
async def preload(app: object) -> AsyncIterator[None]:
    """Start the imports with the server; pass this as ``st.App``'s ``lifespan``."""

    def load() -> None:
        # The server sends the browser its scripts meanwhile, and needs frequent turns for that.
        interval = sys.getswitchinterval()
        sys.setswitchinterval(interval / 20)
        gc.disable()  # modules live for ever, so spare the collector from visiting them
        try:
            _DRAWING.load()
            _COMPUTING.load()
        finally:
            gc.freeze()
            gc.enable()
            sys.setswitchinterval(interval)

    threading.Thread(target=load, daemon=True).start()
    yield


def wait_for_libraries() -> None:
    """Return once the libraries are loaded. Call this before a page imports anything."""
    _DRAWING.load()
    slot = st.empty()
    if not _COMPUTING.done:
        # A chart, because the browser fetches Plotly only when it first meets one.
        slot.plotly_chart(_WAITING, config={"staticPlot": True})
        _COMPUTING.load()
        slot.empty()
