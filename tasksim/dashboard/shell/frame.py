"""The frame that every page is drawn in."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import nullcontext

import streamlit as st

from tasksim.dashboard.shell.charts import image_captions
from tasksim.dashboard.shell.code import Code, show_python
from tasksim.dashboard.shell.controls import lazy_tabs
from tasksim.dashboard.shell.export import share_bar
from tasksim.dashboard.shell.link import Link
from tasksim.dashboard.shell.ui import guard
from tasksim.dashboard.shell.wording import forget_offers

_WELCOME = (
    "tasksim shows how similar two tasks are, and whether one helps to learn the other. "
    "Start with **Lessons**, or bring your own tables to **Compare**."
)


def frame(
    link: Link,
    *,
    title: str,
    lead: str,
    controls: Callable[[Link], None],
    body: Callable[[Link], Code | None],
    tabs: Mapping[str, str] | None = None,
    main_control: Callable[[Link], None] | None = None,
    actions: Callable[[Link], None] | None = None,
    contents: Callable[[Link], None] | None = None,
) -> None:
    """Draw a page. A refusal of bad input is shown in place of the part that raised it.

    Parameters
    ----------
    link : Link
        The page's settings. Each of the functions below is called with it.
    title, lead : str
        The heading, and a sentence on what the page answers, as Markdown.
    controls : callable
        Draws the widgets that change the link. It is not called while presenting, so the body
        must read its settings from the link. Controls for uploads belong in the body.
    body : callable
        Draws the answer, and returns the Python that reproduces it, or None if there is no
        answer yet.
    tabs : mapping of str to str, or None
        The titles of the page's tabs, by the values of the link's ``tab``. The main control and
        the body are drawn in the open one.
    main_control : callable or None
        Draws the one or two widgets that the page is about, in a row above the body. They stay
        on the slide while presenting, and in sight on a phone. Leave them out of ``controls``.
    actions : callable or None
        Draws the page's own buttons beside Share and Present.
    contents : callable or None
        Draws a way to the page's other parts above the title, except while presenting.
    """
    forget_offers()
    with st.container(key="above_title"):
        if not link.presenting:
            with st.sidebar, guard():
                controls(link)
            st.caption(_WELCOME)
            if contents is not None:
                contents(link)
    with st.container(horizontal=True, vertical_alignment="center", key="title"):
        st.subheader(title, anchor=False)
        if actions is not None:
            actions(link)
        share_bar(link)
    image_captions().clear()
    if lead:
        st.markdown(lead)
    with lazy_tabs(tabs, link) if tabs else nullcontext():
        if main_control is not None:
            row = st.container(horizontal=True, vertical_alignment="bottom", key="main_control")
            with row, guard():
                main_control(link)
        with guard():
            code = body(link)
            if code is not None and not link.presenting:
                show_python(code)
