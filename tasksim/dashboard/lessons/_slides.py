"""A lesson's slide on the page."""

from __future__ import annotations

import streamlit as st

from tasksim._lessons import Lesson, Slide
from tasksim.dashboard.shell import ui


def draw_charts(lesson: Lesson, slide: Slide) -> None:
    """Show the charts in a row, over the names of the tasks and the legend."""
    tasks = {role: task.name for role, task in lesson.tasks.items()}
    line = [f"{role}: **{ui.literal(name)}**" for role, name in tasks.items()]
    columns = st.columns([chart.width for chart in slide.charts])
    for chart, column in zip(slide.charts, columns, strict=True):
        with column:
            ui.chart(
                chart.figure,
                chart.key,
                alt=chart.alt,
                title=chart.title,
                tasks=tasks,
                numbers=chart.numbers,
            )
        if chart.classes:
            legend = ui.class_legend(chart.key, chart.classes, ties=chart.ties)
            line += [legend] if chart is slide.legend else []
    st.caption(" &ensp;".join(line))
