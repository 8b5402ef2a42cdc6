"""What is common to all lessons: the link, the way between them, and the controls."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.lessons._catalogue import LESSONS
from tasksim.dashboard.lessons._lesson import Lesson
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.controls import SEED, pick_seed
from tasksim.dashboard.shared.link import Field, Link, OneOf
from tasksim.dashboard.shared.toys.drawing import drawing_pad
from tasksim.dashboard.shared.toys.picker import pick_distribution, remember
from tasksim.dashboard.shared.toys.spec import DistributionField

_ORDER = list(LESSONS)


def open_link() -> Link:
    """Return the page's settings. The address holds only those of the lesson on show."""
    fields: dict[str, Field] = {"lesson": OneOf(_ORDER[0], _ORDER), "seed": SEED}
    for lesson in LESSONS.values():
        fields |= lesson.fields
    return Link("lessons", fields, section="lesson")


def title(link: Link) -> str:
    """Return the open lesson's numbered title."""
    lesson = LESSONS[link["lesson"]]
    return _heading(lesson, lesson.title)


def lead(link: Link) -> str:
    """Return the open lesson's first words."""
    lesson: Lesson = LESSONS[link["lesson"]]
    return lesson.lead


def show(link: Link) -> Code:
    """Draw the open lesson, with something to try and its formula."""
    lesson = LESSONS[link["lesson"]]
    with st.container(key="lesson_body"):
        lesson.show(link)
    if not link.presenting:
        st.markdown(f":material/touch_app: **Try this:** {lesson.try_this}")
        _pads(link, lesson)
    st.expander("The formula", key=f"formula.{lesson.key}").markdown(lesson.formula)
    return lambda: lesson.code(link)


def _heading(lesson: Lesson, words: str) -> str:
    """Put the lesson's number before some words. The challenges, which come last, have none."""
    return words if lesson.key == _ORDER[-1] else f"{_ORDER.index(lesson.key) + 1}\\. {words}"


def contents(link: Link) -> None:
    """Show the row of lessons."""
    st.pills(
        "Lesson",
        _ORDER,
        format_func=lambda key: _heading(LESSONS[key], LESSONS[key].tab),
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **link.bind("lesson"),
    )


def neighbours(link: Link) -> None:
    """Show buttons to the lessons before and after, as a presenter needs."""
    if not link.presenting:
        return
    position = _ORDER.index(link["lesson"])
    for label, icon, other in (("Back", "back", position - 1), ("Next", "forward", position + 1)):
        st.button(
            label,
            icon=f":material/arrow_{icon}:",
            type="tertiary",
            key=f"lesson_{icon}",
            disabled=not 0 <= other < len(_ORDER),
            on_click=link.set,
            kwargs={"lesson": _ORDER[other % len(_ORDER)]},
        )


def controls(link: Link) -> None:
    """Show the lesson's own controls, the seed, and the choice of distributions."""
    lesson = LESSONS[link["lesson"]]
    if lesson.controls is not None:
        lesson.controls(link)
    pick_seed(link)
    for name in _distributions(lesson):
        remember(link, name)
    fold = st.expander(
        "Other distributions", key="distributions", on_change="rerun", type="compact"
    )
    if fold.open:
        for name, role in _distributions(lesson).items():
            pick_distribution(link, name, role)


def _pads(link: Link, lesson: Lesson) -> None:
    """Show a drawing pad for each drawn distribution."""
    drawn = [name for name in _distributions(lesson) if link[name].drawn]
    if drawn and not lesson.own_pad:
        for name, column in zip(drawn, st.columns(3), strict=False):
            with column:
                drawing_pad(link, name)


def _distributions(lesson: Lesson) -> dict[str, str]:
    """Return the lesson's settings that hold a distribution, and what each is called."""
    names = [name for name, field in lesson.fields.items() if isinstance(field, DistributionField)]
    return {name: name.rpartition(".")[2].capitalize() for name in names}
