"""The open lesson, and the way between lessons."""

from __future__ import annotations

from dataclasses import replace

import streamlit as st

from tasksim._lessons import LESSONS, Challenges, Lesson, Size, Slide, Turn, numbered
from tasksim.dashboard.lessons._challenges import show_challenge
from tasksim.dashboard.lessons._settings import distributions, open_lesson
from tasksim.dashboard.lessons._slides import draw_charts
from tasksim.dashboard.lessons._turn import follow_slider, opening_angle
from tasksim.dashboard.lessons._work import computation, handout_menu
from tasksim.dashboard.shell import ui
from tasksim.dashboard.shell.code import Code
from tasksim.dashboard.shell.computing import QUICK_SECONDS, run_all
from tasksim.dashboard.shell.export import type_size
from tasksim.dashboard.shell.link import Link
from tasksim.dashboard.shell.web import add_style
from tasksim.dashboard.toys.drawing import drawing_pad

_ORDER = list(LESSONS)
_HEIGHT, _PRESENTING_HEIGHT = 300, 340
#: When a lesson opens on work that takes longer than this, its tasks are drawn meanwhile.
_PREVIEW_SECONDS = 0.7


def title(link: Link) -> str:
    """Return the open lesson's numbered title."""
    lesson = LESSONS[link["lesson"]]
    return ui.literal(numbered(lesson, lesson.title))


def lead(link: Link) -> str:
    """Return the open lesson's first words."""
    return LESSONS[link["lesson"]].lead


def show(link: Link) -> Code:
    """Draw the open lesson, and fold away its formula."""
    add_style("lessons")
    lesson = open_lesson(link)
    with st.container(key="lesson_body"):
        slide = _slide(link, lesson)
        if slide is not None and isinstance(lesson, Challenges):
            show_challenge(link, lesson, slide)
        elif slide is not None:
            draw_charts(lesson, slide)
            st.markdown(slide.reading)
            if isinstance(lesson, Turn):
                follow_slider(link)
    if not link.presenting:
        ui.notes(slide.notes if slide is not None else ())
        drawn = [name for name in distributions(link) if link[name].drawn]
        if drawn and not isinstance(lesson, Challenges):
            for name, column in zip(drawn, st.columns(3), strict=False):
                with column:
                    drawing_pad(link, name)
        st.expander("The formula", key=f"formula.{lesson.key}").markdown(lesson.formula)
    return lesson.code


def _slide(link: Link, lesson: Lesson) -> Slide | None:
    """Do the lesson's work and return its slide, or None while the work waits for its button."""
    height = _PRESENTING_HEIGHT if link.presenting else _HEIGHT
    size = Size(height=height, type_size=type_size(link))
    parts = [computation(job) for job in lesson.jobs()]
    seconds = sum(part.seconds for part in parts if not part.ready)
    opening = not any(part.ready for part in parts)
    bar, meanwhile = st.container(key="lesson_work"), st.empty()
    if seconds > (_PREVIEW_SECONDS if opening else QUICK_SECONDS):
        with meanwhile.container():
            draw_charts(lesson, lesson.preview(size))
    with bar:
        if not run_all("lesson", parts, label="Working it out"):
            return None
    meanwhile.empty()
    if isinstance(lesson, Turn):
        lesson = replace(lesson, angle=opening_angle(link))
    return lesson.slide([part.get() for part in parts], size)


def contents(link: Link) -> None:
    """Show the row of lessons."""
    st.pills(
        "Lesson",
        _ORDER,
        format_func=lambda key: ui.literal(numbered(LESSONS[key], LESSONS[key].tab)),
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **link.bind("lesson"),
    )


def actions(link: Link) -> None:
    """Offer the handout or, to a presenter, the formula and the lessons before and after."""
    if not link.presenting:
        handout_menu()
        return
    st.popover("Formula", type="tertiary").markdown(LESSONS[link["lesson"]].formula)
    position = _ORDER.index(link["lesson"])
    for label, icon, other in (("Back", "back", position - 1), ("Next", "forward", position + 1)):
        st.button(
            label,
            icon=f":material/arrow_{icon}:",
            icon_position="right" if label == "Next" else "left",
            type="tertiary",
            key=f"lesson_{icon}",
            disabled=not 0 <= other < len(_ORDER),
            on_click=link.set,
            kwargs={"lesson": _ORDER[other % len(_ORDER)]},
        )
