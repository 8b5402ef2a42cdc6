"""Import the slow libraries while the first visitor's browser is still loading the page."""

from __future__ import annotations

import importlib
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_FIRST_PICTURE = ("tasksim.similarity._empirical", "tasksim.distributions", "tasksim.plots._theme")

_loading = threading.Lock()


@asynccontextmanager
async def preload(app: object) -> AsyncIterator[None]:
    """Start the imports with the server; pass this as ``st.App``'s ``lifespan``."""
    threading.Thread(target=load_libraries, daemon=True).start()
    yield


def load_libraries() -> None:
    """Return once the libraries are loaded, by this thread or another.

    Scripts call this first: two threads that enter a package with circular imports at the
    same time can each see it half initialised.
    """
    with _loading:
        for name in _FIRST_PICTURE:
            importlib.import_module(name)
