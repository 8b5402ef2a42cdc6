"""The browser: our style sheets and scripts in ``_assets``, and whether it is a phone's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st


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


def on_phone() -> bool:
    """Return whether the visitor's browser says that it is a phone's."""
    return "Mobi" in st.context.headers.get("User-Agent", "")
