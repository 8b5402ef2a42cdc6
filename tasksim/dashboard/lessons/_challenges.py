"""Challenges: draw a source, and have it checked."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.lessons._lesson import Lesson, dots, draw, exact, script, size
from tasksim.dashboard.shared.link import Link, OneOf
from tasksim.dashboard.shared.toys.drawing import drawing_pad
from tasksim.dashboard.shared.toys.spec import DistributionField, DistributionSpec
from tasksim.experiments import CHALLENGES
from tasksim.plots import overlay_panel, partition_figure

_BLANK = DistributionSpec("painted").but(rows=("0" * 8,) * 8)


def _show(link: Link) -> None:
    st.segmented_control(
        "Challenge",
        list(CHALLENGES),
        format_func=lambda key: CHALLENGES[key].title,
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **link.bind("challenges.task"),
    )
    challenge, source = CHALLENGES[link["challenges.task"]], link["challenges.source"].build()
    target = challenge.target
    result = exact(target, source)
    verdict, pad, picture = st.columns(3)
    with verdict:
        st.markdown(f"**{challenge.task}**")
        conditions = challenge.check(result)
        for condition in conditions:
            mark = ":green[:material/check:] Met" if condition.met else ":material/close: Not yet"
            st.markdown(f"{mark}: {condition.wanted} ({condition.found}).")
        if all(condition.met for condition in conditions):
            st.success("Solved.")
        else:
            st.expander("Hint", key=f"hint.{challenge.title}").markdown(challenge.hint)
    with pad:
        drawing_pad(link, "challenges.source")
    with picture:
        title = f"Your cells over {target.name}"
        panel = overlay_panel(title, target, source, result, task=dots(link, target))
        draw(partition_figure([panel], **size(link)), "challenge", "Your cells over the target")


def _code(link: Link) -> str:
    body = """
result = tasksim.exact_similarity(target, source)
print(f"{source.n_cells} cells: TS {result.ts:.3f}, ATS {result.ats:.3f}")
print(f"Swapped: ATS {result.reverse.ats:.3f}")"""
    target = CHALLENGES[link["challenges.task"]].target
    return script(body, target=target, source=link["challenges.source"].build())


LESSON = Lesson(
    key="challenges",
    tab="Challenges",
    title="Challenges",
    lead="Paint a source on the grid. It is checked after every stroke; hatched cells are tied.",
    try_this="Solve all four. **Share** gives a link that holds your drawing.",
    formula=r"""With $m(A, k)$ the target's mass of class $k$ in your cell $A$,

$$
\mathrm{TS} = \sum_A \max_k \, m(A, k) \qquad
\mathrm{ATS} = \sum_{A \text{ not tied}} \max_k \, m(A, k)
$$

Squares of one colour that share an edge are one cell. A source is adversarial when ATS is 0, and
orthogonal when ATS is also 0 with the two tasks swapped.""",
    fields={
        "challenges.task": OneOf("adversarial", CHALLENGES),
        "challenges.source": DistributionField(_BLANK),
    },
    show=_show,
    code=_code,
    own_pad=True,
)
