"""The Python that reproduces a page."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import streamlit as st

#: A script, or a function that writes it when the visitor asks to see it.
Code: TypeAlias = str | Callable[[], str]


def show_python(code: Code) -> None:
    """Fold away a script. The frame does this with whatever a page's body returns."""
    fold = st.expander("Python for this page", key="python", on_change="rerun")
    if fold.open:
        fold.code(code if isinstance(code, str) else code(), language="python", wrap_lines=True)
