"""The browser: our style sheets and scripts in ``_assets``, and what it says of its screen."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st

#: The sizes of type in a slide's figures, in pixels. They are few, so that visitors share figures.
_SLIDE_TYPES = (16, 20, 24, 30)
#: The size on a 1280 × 720 screen, which is assumed until the browser reports another.
_USUAL_SLIDE_TYPE = 20
_SLIDE_TYPE = "slide_type"


@cache
def asset(name: str) -> str:
    """Return the text of a file in ``_assets``."""
    return files("tasksim.dashboard").joinpath("_assets", name).read_text(encoding="utf-8")


def add_style(*names: str) -> None:
    """Apply ``name.css`` to the page, for each name."""
    st.html(f"<style>{''.join(asset(f'{name}.css') for name in names)}</style>")


@cache
def component(name: str) -> Callable[..., object]:
    """Return the component made of ``name.html``, ``name.css`` and ``name.js``."""
    html, css, js = (asset(f"{name}.{kind}") for kind in ("html", "css", "js"))
    return st.components.v2.component(f"tasksim_{name}", html=html, css=css, js=js)


def run_script(name: str, data: Mapping[str, object], **callbacks: Any) -> None:
    """Call the default export of ``name.js`` with ``data``. It takes no room on the page.

    What it reports to ``callbacks`` is in the session state, under ``{name}_script``.
    """
    script = st.components.v2.component(f"tasksim_{name}_script", js=asset(f"{name}.js"))
    script(key=f"{name}_script", data=data, **callbacks)


def slide_type() -> int:
    """Return the size of type that suits the window, as :func:`watch_window` last heard it."""
    return int(st.session_state.get(_SLIDE_TYPE, _USUAL_SLIDE_TYPE))


def watch_window(on_change: Callable[[], None]) -> None:
    """Have the page drawn again when its window calls for another size of type in figures."""

    def receive() -> None:
        on_change()
        size = st.session_state.get("window_script", {}).get("size")
        if size in _SLIDE_TYPES:
            st.session_state[_SLIDE_TYPE] = size

    run_script("window", {"size": slide_type(), "sizes": _SLIDE_TYPES}, on_size_change=receive)


def on_phone() -> bool:
    """Return whether the visitor's browser says that it is a phone's."""
    return "Mobi" in st.context.headers.get("User-Agent", "")
