"""Keeps the link in step with the turning figure, whose slider moves without the server."""

from __future__ import annotations

import streamlit as st

from tasksim._lessons import Turn
from tasksim.dashboard.shell.link import Link
from tasksim.dashboard.shell.web import component


def follow_slider(link: Link) -> None:
    """Write the figure's angle into the link once its slider comes to rest."""

    def receive() -> None:
        angle = st.session_state.get("turn_report", {}).get("angle")
        if angle in Turn.ANGLES:
            link.set(**{"turn.angle": int(angle)})
            st.session_state["turn.reported"] = True

    component("turn")(
        key="turn_report", data={"angle": link["turn.angle"]}, on_angle_change=receive
    )


def opening_angle(link: Link) -> int:
    """Return the angle at which the figure is sent.

    The figure moves by itself and reports its angle afterwards. If that is all that changed, it
    is left as it was sent: a new figure would interrupt a drag that had begun meanwhile.
    """
    others = {name: text for name, text in link.query.items() if name != "turn.angle"}
    sent_with, angle = st.session_state.get("turn.sent", (None, 0))
    if not st.session_state.pop("turn.reported", False) or sent_with != others:
        angle = link["turn.angle"]
    st.session_state["turn.sent"] = others, angle
    return int(angle)
