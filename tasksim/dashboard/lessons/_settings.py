"""The lessons' link, and the controls that change it.

``why.rows`` in the address is the field ``rows`` of the lesson ``why``.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from tasksim._lessons import CHALLENGES, LESSONS, Lesson
from tasksim.dashboard import shell
from tasksim.dashboard.shell import SEED, Field, IntegerField, Link, OneOf, RuleField
from tasksim.dashboard.toys import DistributionField, DistributionSpec, pick_distribution, remember

_MOST_STEPS = 10_000
_DRAWS = (5, 10, 20, 50)
_SLIDERS = {"why": "why.rows", "finer": "finer.side", "convergence": "convergence.rows"}
_SIDEBAR = {
    "rules": {"rules.rows": "Rows of each task", "rules.draws": "Repeated draws"},
    "transfer": {"transfer.rows": "Target rows", "transfer.draws": "Repeated draws"},
}
_PAIRED_FAMILIES = ("xor", "quads", "rxor", "fxor")


def _usual(name: str) -> Any:
    key, _, attribute = name.partition(".")
    return getattr(LESSONS[key], attribute)


def _pair(key: str, target: str, source: str | DistributionSpec) -> dict[str, Field]:
    return {f"{key}.target": DistributionField(target), f"{key}.source": DistributionField(source)}


def _one_of(name: str, options: Any) -> dict[str, Field]:
    return {name: OneOf(_usual(name), options)}


BLANK = DistributionSpec("painted").but(
    rows=("0" * _usual("challenges.SIDE"),) * _usual("challenges.SIDE")
)

FIELDS: dict[str, Field] = {
    "lesson": OneOf(next(iter(LESSONS)), LESSONS),
    "seed": SEED,
    **_pair("why", "xor", "quads"),
    **_one_of("why.rows", _usual("why.ROWS")),
    **_pair("cells", "xor", DistributionSpec("quads").but(rotate=25)),
    "cells.step": IntegerField(_usual("cells.step"), 0, _MOST_STEPS),
    **_pair("ties", "xor", "rxor"),
    "turn.target": DistributionField("xor"),
    "turn.angle": IntegerField(_usual("turn.angle"), 0, max(_usual("turn.ANGLES"))),
    "finer.target": DistributionField("wedges"),
    **_one_of("finer.side", _usual("finer.SIDES")),
    **_pair("rules", "xor", DistributionSpec("rxor").but(noise=0.1)),
    "rules.rule": RuleField(_usual("rules.rule")),
    **_one_of("rules.rows", _usual("rules.ROWS")),
    **_one_of("rules.draws", _DRAWS),
    **_pair("transfer", "xor", DistributionSpec("quads").but(noise=0.2)),
    "transfer.rule": RuleField(_usual("transfer.rule")),
    **_one_of("transfer.rows", _usual("transfer.ROWS")),
    **_one_of("transfer.draws", _DRAWS),
    **_pair("convergence", "rxor", DistributionSpec("xor").but(noise=0.1)),
    **_one_of("convergence.rows", _usual("convergence.ROWS")),
    **_one_of("challenges.task", CHALLENGES),
    "challenges.source": DistributionField(BLANK),
}


def open_link() -> Link:
    """Return the page's settings. The address holds only those of the lesson on show."""
    return Link("lessons", FIELDS, section="lesson")


def open_lesson(link: Link, key: str | None = None) -> Lesson:
    """Return the lesson on show, or the one with this ``key``, at the link's settings."""
    key = key or link["lesson"]
    settings = {
        name.partition(".")[2]: link[name].build() if _holds_distribution(name) else link[name]
        for name in _names(key)
    }
    return replace(LESSONS[key], seed=link["seed"], **settings)


def distributions(link: Link) -> list[str]:
    """Return those of the open lesson's settings that hold a distribution."""
    return [name for name in _names(link["lesson"]) if _holds_distribution(name)]


def _holds_distribution(name: str) -> bool:
    return isinstance(FIELDS[name], DistributionField)


def _names(key: str) -> list[str]:
    return [name for name in FIELDS if name.startswith(f"{key}.")]


def main_control(link: Link) -> None:
    """Show the control that the lesson is about, beside something to try with it."""
    lesson = open_lesson(link)
    pick_stop(link, lesson)
    with st.container(key="try_this"):
        st.markdown(f"**Try this:** {lesson.try_this}")


def pick_stop(link: Link, lesson: Lesson) -> None:
    """Show the control that the lesson is about."""
    if lesson.key in _SLIDERS:
        shell.pick_size(link, _SLIDERS[lesson.key], lesson.control)
    elif lesson.key in _OTHERS:
        _OTHERS[lesson.key](link, lesson)


def _step(link: Link, lesson: Lesson) -> None:
    cells = lesson.tasks["Source"].n_cells
    done = min(link["cells.step"], cells)
    steps = {"Restart": 0, "Previous": done - 1, "Next cell": done + 1, "All": cells}
    leading = "Restart" if done == cells else "Next cell"
    with st.container(horizontal=True, width="content", gap="xsmall"):
        for label, step in steps.items():
            st.button(
                label,
                type="primary" if label == leading else "secondary",
                key=f"cells.{label}",
                disabled=step == done or not 0 <= step <= cells,
                on_click=link.set,
                kwargs={"cells.step": step},
            )


def _pick_pair(link: Link, lesson: Lesson) -> None:
    stops = lesson.stops()
    specs = {spec.build(): spec for spec in map(DistributionSpec, _PAIRED_FAMILIES)}

    def choose(name: str | None) -> None:
        if name is not None:
            target, source = (specs[task] for task in stops[name].tasks.values())
            link.set(**{"ties.target": target, "ties.source": source})

    chosen = next((name for name, stop in stops.items() if stop == lesson), None)
    bound = shell.controlled("ties.case", chosen, choose)
    st.segmented_control(
        lesson.control, list(stops), label_visibility="collapsed", wrap=True, **bound
    )


def _rule(link: Link, lesson: Lesson) -> None:
    shell.pick_rule(link, f"{lesson.key}.rule")


def _challenge(link: Link, lesson: Lesson) -> None:
    """Offer the challenges. The link holds the open one's answer, and the session the others."""

    def choose(task: str) -> None:
        answers = st.session_state.setdefault("challenges.answers", {})
        answers[link["challenges.task"]] = link["challenges.source"]
        link.set(**{"challenges.task": task, "challenges.source": answers.get(task, BLANK)})

    st.segmented_control(
        lesson.control,
        list(CHALLENGES),
        format_func=lambda key: CHALLENGES[key].title,
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **shell.controlled("challenges.task", link["challenges.task"], choose),
    )


#: The turning lesson is in neither table, since its slider is a part of its figure.
_OTHERS: dict[str, Callable[[Link, Lesson], None]] = {
    "cells": _step,
    "ties": _pick_pair,
    "rules": _rule,
    "transfer": _rule,
    "challenges": _challenge,
}


def controls(link: Link) -> None:
    """Show the lesson's other settings, the seed, and the choice of distributions."""
    for name, label in _SIDEBAR.get(link["lesson"], {}).items():
        shell.pick_size(link, name, label)
    shell.pick_seed(link)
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
