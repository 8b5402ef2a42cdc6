"""The open lesson, the way between lessons, and the handout."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import streamlit as st

from tasksim._lessons import (
    LESSONS,
    Challenges,
    Job,
    Lesson,
    Size,
    Slide,
    Turn,
    numbered,
    render_handout,
)
from tasksim.dashboard import shell
from tasksim.dashboard.lessons._settings import distributions, open_lesson
from tasksim.dashboard.lessons._slides import (
    draw_charts,
    follow_slider,
    opening_angle,
    show_challenge,
)
from tasksim.dashboard.shell import QUICK_SECONDS, Code, Computation, Link
from tasksim.dashboard.toys import drawing_pad

_ORDER = list(LESSONS)
#: The height of a figure, so that a lesson and a slide each fit 1280 × 720.
_HEIGHT = 300
_PRESENTING_HEIGHT = 340
#: When a lesson opens on work that takes longer than this, its tasks are drawn meanwhile.
_PREVIEW_SECONDS = 0.7


def title(link: Link) -> str:
    """Return the open lesson's numbered title."""
    lesson = LESSONS[link["lesson"]]
    return shell.literal(numbered(lesson, lesson.title))


def lead(link: Link) -> str:
    """Return the open lesson's first words."""
    return LESSONS[link["lesson"]].lead


def show(link: Link) -> Code:
    """Draw the open lesson, and fold away its formula."""
    shell.add_style("lessons")
    lesson = open_lesson(link)
    with st.container(gap="xxsmall"):
        slide = _slide(link, lesson)
        if slide is not None and isinstance(lesson, Challenges):
            show_challenge(link, lesson, slide)
        elif slide is not None:
            draw_charts(lesson, slide)
            st.markdown(slide.reading)
            if isinstance(lesson, Turn):
                follow_slider(link)
    if not link.presenting:
        shell.notes(slide.notes if slide is not None else ())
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
    size = Size(height=height, type_size=shell.type_size(link))
    parts = [_computation(job) for job in lesson.jobs()]
    seconds = sum(part.seconds for part in parts if not part.ready)
    opening = not any(part.ready for part in parts)
    bar, meanwhile = st.container(key="lesson_work"), st.empty()
    if seconds > (_PREVIEW_SECONDS if opening else QUICK_SECONDS):
        with meanwhile.container():
            draw_charts(lesson, lesson.preview(size))
    with bar:
        if not shell.run_all("lesson", parts, label="Working it out"):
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
        format_func=lambda key: shell.literal(numbered(LESSONS[key], LESSONS[key].tab)),
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **link.bind("lesson"),
    )


def actions(link: Link) -> None:
    """Offer the handout or, to a presenter, the formula and the lessons before and after."""
    if not link.presenting:
        _handout_menu()
        return
    st.popover("Formula", type="tertiary").markdown(LESSONS[link["lesson"]].formula)
    position = _ORDER.index(link["lesson"])
    for label, icon, other in (("Back", "back", position - 1), ("Next", "forward", position + 1)):
        st.button(
            label,
            icon=f":material/arrow_{icon}:",
            icon_position="right" if other > position else "left",
            type="tertiary",
            key=f"lesson_{icon}",
            disabled=not 0 <= other < len(_ORDER),
            on_click=link.set,
            kwargs={"lesson": _ORDER[other % len(_ORDER)]},
        )


def _computation(job: Job) -> Computation[Any]:
    """Return a lesson's job as a computation. Each kind of job has a cache of its own."""
    seconds = job.seconds * max(map(shell.rule_cost, getattr(job, "rules", ())), default=1)
    name = f"lesson{type(job).__name__}"
    return Computation(name, job, job.run, label="", seconds=seconds, shared=True, keep=job.keep)


def _handout_menu() -> None:
    """Offer the handout. It is made on request, and readies every lesson on the way."""
    menu = st.popover("Handout", icon=":material/description:", key="handout", on_change="rerun")
    if not menu.open:
        return
    with menu:
        st.markdown(
            "One HTML file with all the lessons, at their usual settings. Each main slider still "
            "moves, and students need no server and no network."
        )
        # It runs in the server, to fill the lessons' caches. Its slow jobs go to a worker.
        handout = Computation(
            "handout",
            (),
            lambda progress: render_handout(
                progress=progress, run=lambda job, stage: _computation(job).get(stage)
            ),
            label="Working through the lessons",
            shared=True,
        )
        button = "Make the handout"
        if shell.run_all("handout", [handout], label=handout.label, button=button, on_request=True):
            page = handout.get()
            shell.downloads({"Download the handout": ("tasksim-lessons.html", lambda: page)})
