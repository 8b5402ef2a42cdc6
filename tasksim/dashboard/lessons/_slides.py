"""A lesson's slide on the page: its charts, a challenge's pad, and the turning figure's slider."""

from __future__ import annotations

import streamlit as st

from tasksim._lessons import Challenges, Lesson, Slide, Turn
from tasksim.dashboard import shell
from tasksim.dashboard.lessons._settings import BLANK
from tasksim.dashboard.shell import Link
from tasksim.dashboard.toys import MODIFIERS, DistributionSpec, drawing_pad

_SOURCE = "challenges.source"


def draw_charts(lesson: Lesson, slide: Slide) -> None:
    """Show the charts in a row, over the names of the tasks and the legend."""
    tasks = {role: task.name for role, task in lesson.tasks.items()}
    line = [f"{role}: **{shell.literal(name)}**" for role, name in tasks.items()]
    columns = st.columns([chart.width for chart in slide.charts])
    for chart, column in zip(slide.charts, columns, strict=True):
        with column:
            shell.chart(
                chart.plain_figure,
                chart.key,
                alt=chart.alt,
                title=chart.title,
                tasks=tasks,
                numbers=chart.numbers,
            )
        if chart.classes:
            legend = shell.class_legend(chart.key, chart.classes, ties=chart.ties)
            line += [legend] if chart is slide.legend else []
    st.caption(" &ensp;".join(line))


def show_challenge(link: Link, lesson: Challenges, slide: Slide) -> None:
    """Check the source. Only one that the visitor drew can solve the challenge."""
    spec: DistributionSpec = link[_SOURCE]
    own = spec.drawn and bool(spec.without(*MODIFIERS).changes)
    verdict, pad, picture = st.columns([3, 4, 5])
    with verdict:
        st.markdown(slide.reading)
        if not own:
            st.info("This source is ready-made. To solve the challenge, paint your own.")
            st.button("Start painting", on_click=link.set, kwargs={_SOURCE: BLANK})
        elif lesson.met:
            st.success("Solved.")
        else:
            st.expander("Hint", key=f"hint.{lesson.task}").markdown(lesson.hint)
    with pad:
        drawing_pad(link, _SOURCE)
    with picture:
        draw_charts(lesson, slide)


def follow_slider(link: Link) -> None:
    """Write the figure's angle into the link once its slider comes to rest."""

    def receive() -> None:
        angle = st.session_state.get("turn_script", {}).get("angle")
        if angle in Turn.ANGLES:
            link.set(**{"turn.angle": int(angle)})
            st.session_state["turn.reported"] = True

    shell.run_script("turn", {"angle": link["turn.angle"]}, on_angle_change=receive)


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
