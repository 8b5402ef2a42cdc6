"""Controls that follow a suggestion until the visitor chooses, and then keep that choice.

Their options change as files come and go, which would reset an ordinary widget. Choices are kept
apart from the widgets, so that they can also be read on a page that does not draw them.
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
    "outcome": "Outcome",
    "group": "Group",
    "time": "Time",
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


def choices_made() -> dict[str, Any]:
    """Return what the visitor last set each control to. Changing it changes the controls."""
    made: dict[str, Any] = st.session_state.setdefault(_CHOSEN, {})
    return made


def chosen(key: str, default: Any = None) -> Any:
    """Return what the visitor last set the control ``key`` to."""
    return choices_made().get(key, default)


def one_of(key: str, choices: Sequence[Any], suggestion: Any = None) -> Any:
    """Return the visitor's choice while it is on offer, and otherwise the suggestion."""
    value = chosen(key, suggestion)
    return value if value is None or value in choices else suggestion


def some_of(key: str, choices: Sequence[str], suggestion: Sequence[str] = ()) -> list[str]:
    """Return those of the visitor's choices that are on offer, or else the suggestion."""
    wanted = chosen(key, suggestion)
    value = [choice for choice in wanted if choice in choices]
    return list(suggestion) if wanted and not value else value


def control(widget: Callable[..., Any], key: str, value: Any, *args: Any, **options: Any) -> None:
    """Draw a widget that shows ``value`` and records a change as the choice ``key``."""

    def remember() -> None:
        choices_made()[key] = st.session_state[f"uploads_{key}"]

    st.session_state[f"uploads_{key}"] = value
    widget(*args, key=f"uploads_{key}", on_change=remember, **options)


def pick_one(
    title: str,
    key: str,
    choices: Sequence[Any],
    value: Any,
    *,
    required: bool = False,
    **options: Any,
) -> None:
    """Draw a list from which one choice is made, or none unless it is ``required``."""
    control(st.selectbox, key, value, title, choices, index=0 if required else None, **options)


def pick_many(
    title: str, key: str, choices: Sequence[str], value: Sequence[str], **options: Any
) -> None:
    """Draw a list from which any number of choices is made."""
    control(st.multiselect, key, list(value), title, choices, **options)


def type_in(title: str, key: str, **options: Any) -> None:
    """Draw a line of text."""
    control(st.text_input, key, chosen(key, ""), title, **options)
