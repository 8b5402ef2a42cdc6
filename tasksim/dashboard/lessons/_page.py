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
from tasksim.dashboard.lessons._settings import distributions, open_lesson, pick_stop
from tasksim.dashboard.lessons._slides import (
    draw_charts,
    follow_slider,
    opening_angle,
    show_challenge,
)
from tasksim.dashboard.shell import QUICK_SECONDS, Code, Computation, Link
from tasksim.dashboard.toys import drawing_pad

_ORDER = list(LESSONS)
#: The height of a figure that leaves room for the rest of a lesson at 1280 × 720.
_HEIGHT = 360
#: The height of a figure on a slide, over the size of its type. Both grow with the window.
_SLIDE_LINES = 25
#: When a lesson opens on work that takes longer than this, its tasks are drawn meanwhile.
_PREVIEW_SECONDS = 0.7
#: Enough slides of one lesson for every stop of its control, in a few sizes.
_SLIDES_KEPT = 48


def title(link: Link) -> str:
    """Return the open lesson's numbered title."""
    lesson = LESSONS[link["lesson"]]
    return shell.literal(numbered(lesson, lesson.title))


def lead(link: Link) -> str:
    """Return the open lesson's first words."""
    return LESSONS[link["lesson"]].lead


def show(link: Link) -> Code:
    """Draw the open lesson. A slide has its control under the picture, beside the reading."""
    shell.add_style("lessons")
    lesson = open_lesson(link)
    with st.container(gap="xxsmall"):
        picture = reading = st.container(gap="xxsmall")
        if link.presenting:
            reading = st.container(horizontal=True, vertical_alignment="center", key="foot")
            with reading:
                pick_stop(link, lesson)
        with picture:
            slide = _finish(link, lesson)
            if slide is not None and isinstance(lesson, Challenges):
                show_challenge(link, lesson, slide)
            elif slide is not None:
                draw_charts(lesson, slide)
                reading.container(key="reading").markdown(slide.reading)
                if isinstance(lesson, Turn):
                    follow_slider(link)
    if link.presenting:
        _prepare_next(link)
    else:
        _details(link, lesson, slide)
    return lesson.code


def _details(link: Link, lesson: Lesson, slide: Slide | None) -> None:
    """Show the pads of any drawn tasks, and fold away the notes and the formula."""
    shell.notes(slide.notes if slide is not None else ())
    drawn = [name for name in distributions(link) if link[name].drawn]
    if drawn and not isinstance(lesson, Challenges):
        for name, column in zip(drawn, st.columns(3), strict=False):
            with column:
                drawing_pad(link, name)
    st.expander("The formula", key=f"formula.{lesson.key}").markdown(lesson.formula)


def _finish(link: Link, lesson: Lesson) -> Slide | None:
    """Do the lesson's work and return its slide, or None while the work waits for its button.

    Neither a slide nor a stop of the lesson as it comes ever waits, since a clicker cannot press
    the button and one visitor does that work for the whole class.
    """
    size, parts = _size(link), [_computation(job) for job in lesson.jobs()]
    seconds = sum(part.seconds for part in parts if not part.ready)
    opening = not any(part.ready for part in parts)
    bar, meanwhile = st.container(key="lesson_work"), st.empty()
    waits = seconds > QUICK_SECONDS and not (
        link.presenting or lesson in LESSONS[lesson.key].stops().values()
    )
    if waits or (opening and seconds > _PREVIEW_SECONDS):
        with meanwhile.container():
            draw_charts(lesson, lesson.preview(size))
    with bar:
        if not shell.run_all("lesson", parts, label="Working it out", on_request=waits):
            return None
    meanwhile.empty()
    if isinstance(lesson, Turn):
        lesson = replace(lesson, angle=opening_angle(link))
    return _slide(lesson, size).get()


def _size(link: Link) -> Size:
    type_size = shell.type_size(link)
    height = _SLIDE_LINES * type_size if link.presenting else _HEIGHT
    return Size(height=height, type_size=type_size)


def _slide(lesson: Lesson, size: Size) -> Computation[Slide]:
    """Return the drawing of a slide, which is done once for all who follow the lesson."""
    return Computation(
        f"slide.{lesson.key}",
        (lesson, *size.values()),
        lambda progress: lesson.slide([_computation(job).get() for job in lesson.jobs()], size),
        label="",
        shared=True,
        keep=_SLIDES_KEPT,
    )


def _prepare_next(link: Link) -> None:
    """Work out the next slide while the teacher talks about this one, unless that is slow."""
    for key in _ORDER[_ORDER.index(link["lesson"]) + 1 :][:1]:
        lesson = open_lesson(link, key)
        if sum(_computation(job).seconds for job in lesson.jobs()) <= QUICK_SECONDS:
            _slide(lesson, _size(link)).prefetch()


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
    """Offer the handout or, to a presenter, the lesson's extras and the ways to turn it."""
    if not link.presenting:
        _handout_menu()
        return
    lesson, position = LESSONS[link["lesson"]], _ORDER.index(link["lesson"])
    st.popover("Try this", type="tertiary").markdown(lesson.try_this)
    st.popover("Formula", type="tertiary").markdown(lesson.formula)
    shell.run_script("clicker", {})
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
