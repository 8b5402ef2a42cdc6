"""Controls that follow a suggestion until the visitor chooses, and then keep that choice.

Their options change as files come and go, which would reset an ordinary widget.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

_CHOSEN = "uploads_chosen"

#: The title of the panel's control for each option of ``read_table`` and ``read_tasks``.
CONTROL_TITLES = {
    "label": "Label",
    "by": "Task column",
    "cut": "Cut",
    "drop": "Drop",
    "keep": "Keep",
    "rename": "Rename",
    "text": "Text",
    "header": "Header",
    "names": "Names",
    "sheet": "Sheet",
    "separator": "Separator",
    "encoding": "Encoding",
    "decimal": "Decimal",
    "dates": "Dates",
    "missing": "Missing",
}


def chosen(key: str, default: Any = None) -> Any:
    """Return what the visitor last set the control ``key`` to."""
    return st.session_state.get(_CHOSEN, {}).get(key, default)


def forget() -> None:
    """Return every control to its suggestion."""
    st.session_state.pop(_CHOSEN, None)


def _show(widget: Callable[..., Any], key: str, value: Any, *args: Any, **options: Any) -> Any:
    def remember() -> None:
        st.session_state.setdefault(_CHOSEN, {})[key] = st.session_state[f"uploads_{key}"]

    st.session_state[f"uploads_{key}"] = value
    return widget(*args, key=f"uploads_{key}", on_change=remember, **options)


def pick_one(
    title: str, key: str, choices: Sequence[Any], suggestion: Any = None, **options: Any
) -> Any:
    """Draw a list from which one choice, or none, is made."""
    value = chosen(key, suggestion)
    value = value if value is None or value in choices else suggestion
    return _show(st.selectbox, key, value, title, choices, index=None, **options)


def pick_many(
    title: str, key: str, choices: Sequence[str], suggestion: Sequence[str] = (), **options: Any
) -> list[str]:
    """Draw a list from which any number of choices is made."""
    wanted = chosen(key, suggestion)
    value = [choice for choice in wanted if choice in choices]
    value = list(suggestion) if wanted and not value else value
    return list(_show(st.multiselect, key, value, title, choices, **options))


def type_in(title: str, key: str, **options: Any) -> str:
    """Draw a line of text."""
    return str(_show(st.text_input, key, chosen(key, ""), title, **options)).strip()
