"""The frame around a lesson: its link, the way to the others, and its controls."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.lessons._catalogue import LESSONS
from tasksim.dashboard.lessons._lesson import Lesson
from tasksim.dashboard.shared.link import Choice, Field, Link
from tasksim.dashboard.shared.toys.drawing import drawing_pad
from tasksim.dashboard.shared.toys.picker import pick_distribution, remember
from tasksim.dashboard.shared.toys.recipe import RecipeField
from tasksim.dashboard.shared.toys.sampling import SEED, pick_seed

_ORDER = list(LESSONS)


def open_link() -> Link:
    """Return the page's settings. The address holds only those of the lesson on show."""
    fields: dict[str, Field] = {"lesson": Choice(_ORDER[0], _ORDER), "seed": SEED}
    shared = list(fields)
    for lesson in LESSONS.values():
        fields |= lesson.fields
    return Link("lessons", fields, relevant=lambda link: [*shared, *LESSONS[link["lesson"]].fields])


def heading(lesson: Lesson, words: str) -> str:
    """Put the lesson's number before some words. The challenges, which come last, have none."""
    return words if lesson.key == _ORDER[-1] else f"{_ORDER.index(lesson.key) + 1}\\. {words}"


def contents(link: Link) -> None:
    """Show the row of lessons."""
    st.pills(
        "Lesson",
        _ORDER,
        format_func=lambda key: heading(LESSONS[key], LESSONS[key].tab),
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **link.bind("lesson"),
    )


def neighbours(link: Link) -> None:
    """Show buttons to the lessons before and after, as a presenter needs."""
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


def controls(link: Link, lesson: Lesson) -> None:
    """Show the lesson's own controls, the seed, and the choice of distributions."""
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


def pads(link: Link, lesson: Lesson) -> None:
    """Show a drawing pad for each drawn distribution."""
    drawn = [name for name in _distributions(lesson) if link[name].drawn]
    if drawn and not lesson.own_pad:
        for name, column in zip(drawn, st.columns(3), strict=False):
            with column:
                drawing_pad(link, name)


def _distributions(lesson: Lesson) -> dict[str, str]:
    """Return the lesson's settings that hold a distribution, and what each is called."""
    names = [name for name, field in lesson.fields.items() if isinstance(field, RecipeField)]
    return {name: name.rpartition(".")[2].capitalize() for name in names}
