"""How the page names the options in a note or a refusal.

A view says which options it has controls for. Any other option is given as Python, so that no
message sends a visitor to look for a control that is not there.
"""

from __future__ import annotations

from collections.abc import Mapping

import streamlit as st

from tasksim._base import Option, as_argument

_OFFERED = "offered_controls"


def offer(titles: Mapping[str, str], where: str = "") -> None:
    """Say that this view has controls with these titles, for options with these Python names.

    Call it before drawing the notes. ``where`` locates controls that are somewhere else, as in
    "on the Compare page".
    """
    offered = st.session_state.setdefault(_OFFERED, {})
    offered.update({name: (title, where) for name, title in titles.items()})


def forget_offers() -> None:
    """Start a view with no controls. The frame does this on every run."""
    st.session_state.pop(_OFFERED, None)


def as_control(option: Option) -> str:
    """Word an option for the page: ``“Header: yes”``, or else ``header=True (in Python)``."""
    title, where = st.session_state.get(_OFFERED, {}).get(option.name, ("", ""))
    if not title:
        return f"{as_argument(option)} (in Python)"
    control = f"“{title}: {option.typed_value}”" if option.typed_value else f"“{title}”"
    return f"{control} ({where})" if where else control
