"""A challenge beside the pad on which its answer is painted."""

from __future__ import annotations

import streamlit as st

from tasksim._lessons import Challenges, Slide
from tasksim.dashboard.lessons._settings import BLANK
from tasksim.dashboard.lessons._slides import draw_charts
from tasksim.dashboard.shell.link import Link
from tasksim.dashboard.toys.drawing import drawing_pad
from tasksim.dashboard.toys.families import MODIFIERS
from tasksim.dashboard.toys.spec import DistributionSpec

_SOURCE = "challenges.source"


def show_challenge(link: Link, lesson: Challenges, slide: Slide) -> None:
    """Check the source. Only one that the visitor drew can solve the challenge."""
    spec: DistributionSpec = link[_SOURCE]
    own = spec.drawn and bool(spec.without(*MODIFIERS).changes)
    verdict, pad, picture = st.columns(3)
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
