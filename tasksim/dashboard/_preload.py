"""Import the slow libraries while the first visitor's browser is still loading the page.

Streamlit has no means of its own for this. Without it, the first picture takes about half as long
again; a thread that only imports gains little, so the rest of this module is needed too.
"""

from __future__ import annotations

import gc
import logging
import os
import sys
from collections.abc import AsyncIterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache
from pkgutil import resolve_name

import streamlit as st

_DRAWING = ("numpy", "pandas", "plotly.graph_objects")
_COMPUTING = (
    "tasksim.similarity:empirical_similarity",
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


def _load(names: tuple[str, ...]) -> None:
    interval = sys.getswitchinterval()
    sys.setswitchinterval(interval / 20)  # the server needs frequent turns to send its scripts
    gc.disable()  # modules live for ever, so spare the collector from visiting them
    try:
        for name in names:
            resolve_name(name)
    finally:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(interval)


@cache
def _start() -> tuple[Future[None], Future[None]]:
    # One thread imports and all others wait: two that enter a package with circular imports
    # together can each see it half initialised.
    importer = ThreadPoolExecutor(max_workers=1)
    return importer.submit(_load, _DRAWING), importer.submit(_load, _COMPUTING)


@asynccontextmanager
async def preload(app: object) -> AsyncIterator[None]:
    """Start the imports with the server; pass this as ``st.App``'s ``lifespan``."""
    # Visitors and jobs already share the cores, and idle BLAS threads would spin on them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Streamlit's first element resolves the path of every loaded module. Beside the imports that
    # takes a second, so one is drawn now, without the warning that it has no page to go to.
    logging.disable(logging.WARNING)
    st.empty()
    logging.disable(logging.NOTSET)
    _start()
    yield


def wait_for_libraries() -> None:
    """Return once the libraries are loaded. Call this before a page imports anything."""
    drawing, computing = _start()
    drawing.result()
    slot = st.empty()
    if not computing.done():
        with slot.container():
            _fetch_elements()
    computing.result()
    slot.empty()


def _fetch_elements() -> None:
    """Show the usual elements, as the browser fetches the code of each when it first meets it."""
    st.plotly_chart(_WAITING, config={"staticPlot": True})
    st.html("<style>div.st-key-starting { display: none }</style>")
    with st.container(key="starting"):
        for widget in (st.slider, st.number_input, st.button, st.checkbox):
            widget("Starting", disabled=True)
        for chooser in (st.selectbox, st.multiselect, st.pills):
            chooser("Starting", ["…"], disabled=True)
        st.progress(0)
        st.components.v2.component("tasksim_starting", html="<i></i>")()
