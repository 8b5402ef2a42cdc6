"""Each lesson's main control, which stays on the slide, and its other controls."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from tasksim._lessons import CHALLENGES, Lesson
from tasksim.dashboard.lessons._settings import distributions, open_lesson
from tasksim.dashboard.shell.controls import pick_rule, pick_seed, pick_size
from tasksim.dashboard.shell.link import Link, controlled
from tasksim.dashboard.toys.picker import pick_distribution, remember
from tasksim.dashboard.toys.spec import DistributionSpec

_SLIDERS = {"why": "why.rows", "finer": "finer.side", "convergence": "convergence.rows"}
_SIDEBAR = {
    "rules": {"rules.rows": "Rows of each task", "rules.draws": "Repeated draws"},
    "transfer": {"transfer.rows": "Target rows", "transfer.draws": "Repeated draws"},
}
_PAIRED_FAMILIES = ("xor", "quads", "rxor", "fxor")


def main_control(link: Link) -> None:
    """Show the control that the lesson is about, beside something to try with it."""
    lesson = open_lesson(link)
    if lesson.key in _SLIDERS:
        pick_size(link, _SLIDERS[lesson.key], lesson.control)
    elif lesson.key in _OTHERS:
        _OTHERS[lesson.key](link, lesson)
    with st.container(key="try_this"):
        st.markdown(f":material/touch_app: **Try this:** {lesson.try_this}")


def _step(link: Link, lesson: Lesson) -> None:
    cells = lesson.tasks["Source"].n_cells
    done = min(link["cells.step"], cells)
    with st.container(horizontal=True, width="content", gap="xsmall"):
        for label, step in (("Previous", done - 1), ("Next cell", done + 1), ("All", cells)):
            st.button(
                label,
                type="primary" if label == "Next cell" else "secondary",
                key=f"cells.{label}",
                disabled=step == done or not 0 <= step <= cells,
                on_click=link.set,
                kwargs={"cells.step": step},
            )


def _pair(link: Link, lesson: Lesson) -> None:
    stops = lesson.stops()
    specs = {spec.build(): spec for spec in map(DistributionSpec, _PAIRED_FAMILIES)}

    def choose(name: str | None) -> None:
        if name is not None:
            target, source = (specs[task] for task in stops[name].tasks.values())
            link.set(**{"ties.target": target, "ties.source": source})

    chosen = next((name for name, stop in stops.items() if stop == lesson), None)
    bound = controlled("ties.case", chosen, choose)
    st.segmented_control(
        lesson.control, list(stops), label_visibility="collapsed", wrap=True, **bound
    )


def _rule(link: Link, lesson: Lesson) -> None:
    pick_rule(link, f"{lesson.key}.rule")


def _challenge(link: Link, lesson: Lesson) -> None:
    st.segmented_control(
        lesson.control,
        list(CHALLENGES),
        format_func=lambda key: CHALLENGES[key].title,
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **link.bind("challenges.task"),
    )


#: The turning lesson is in neither table, since its slider is a part of its figure.
_OTHERS: dict[str, Callable[[Link, Lesson], None]] = {
    "cells": _step,
    "ties": _pair,
    "rules": _rule,
    "transfer": _rule,
    "challenges": _challenge,
}


def controls(link: Link) -> None:
    """Show the lesson's other settings, the seed, and the choice of distributions."""
    for name, label in _SIDEBAR.get(link["lesson"], {}).items():
        pick_size(link, name, label)
    pick_seed(link)
    for name in distributions(link):
        remember(link, name)
    if link["lesson"] == "challenges":  # its source is to be painted, not picked
        return
    fold = st.expander(
        "Other distributions", key="distributions", on_change="rerun", type="compact"
    )
    if fold.open:
        for name in distributions(link):
            pick_distribution(link, name, name.rpartition(".")[2].capitalize())
