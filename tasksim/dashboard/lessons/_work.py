"""The lessons' jobs and the handout, as work that all visitors share."""

from __future__ import annotations

from typing import Any

import streamlit as st

from tasksim import _lessons
from tasksim.dashboard.shell.computing import Computation
from tasksim.dashboard.shell.controls import rule_cost
from tasksim.dashboard.shell.export import downloads

_HANDOUT_SECONDS = 25


def computation(job: _lessons.Job) -> Computation[Any]:
    """Return a lesson's job as a computation. Each kind of job has a cache of its own."""
    seconds = job.seconds * max(map(rule_cost, getattr(job, "rules", ())), default=1)
    name = f"lesson{type(job).__name__}"
    return Computation(name, job, job.run, label="", seconds=seconds, shared=True, keep=job.keep)


def handout_menu() -> None:
    """Offer the handout. It is made on request, and readies every lesson on the way."""
    menu = st.popover("Handout", icon=":material/description:", key="handout", on_change="rerun")
    if not menu.open:
        return
    with menu:
        st.markdown(
            "One HTML file with all the lessons, at their usual settings. Each main slider still "
            "moves, and students need no server and no network."
        )
        page = Computation(
            "handout",
            (),
            lambda progress: _lessons.render_handout(
                progress=progress, run=lambda job, stage: computation(job).get(stage)
            ),
            label="Working through the lessons",
            seconds=_HANDOUT_SECONDS,
            button="Make the handout",
            shared=True,
            keep=1,
        ).run()
        if page is not None:
            downloads({"Download the handout": ("tasksim-lessons.html", lambda: page)})
