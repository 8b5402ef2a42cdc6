"""Our own style sheets and scripts, which are kept in ``_assets``."""

from __future__ import annotations

from functools import cache
from importlib.resources import files

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer


@cache
def asset(name: str) -> str:
    """Return the text of a file in ``_assets``."""
    return files("tasksim.dashboard").joinpath("_assets", name).read_text(encoding="utf-8")


def add_style(*names: str) -> None:
    """Apply ``name.css`` to the page, for each name."""
    st.html(f"<style>{''.join(asset(f'{name}.css') for name in names)}</style>")


@cache
def component(name: str) -> ComponentRenderer:
    """Return the component made of ``name.html``, ``name.css`` and ``name.js``."""
    html, css, js = (asset(f"{name}.{kind}") for kind in ("html", "css", "js"))
    return st.components.v2.component(f"tasksim_{name}", html=html, css=css, js=js)


def run_script(name: str, **data: object) -> None:
    """Call the default export of ``name.js`` with ``data``. It takes no room on the page."""
    script = st.components.v2.component(f"tasksim_{name}_script", js=asset(f"{name}.js"))
    script(key=f"{name}_script", data=data)
