"""The frame that every page is drawn in, with its Share menu, presentation mode and Python."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import TypeAlias
from urllib.parse import urlsplit

import streamlit as st

from tasksim.dashboard.shell._charts import image_captions
from tasksim.dashboard.shell._controls import lazy_tabs
from tasksim.dashboard.shell._link import Link, mark_controls_sent
from tasksim.dashboard.shell._messages import forget_offers, guard
from tasksim.dashboard.shell._site import HOME
from tasksim.dashboard.shell._web import component, watch_window

_WELCOME = (
    "tasksim shows how similar two tasks are, and whether one helps to learn the other. "
    "Start with **Lessons**, or bring your own tables to **Compare**."
)
#: A script, or a function that writes it when the visitor asks to see it.
Code: TypeAlias = str | Callable[[], str]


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
    with st.container(gap="xsmall"):
        if link.presenting:
            watch_window(on_change=link.hold)
        else:
            with st.sidebar, guard():
                controls(link)
            if link.page == HOME:
                st.caption(_WELCOME)
            if contents is not None:
                contents(link)
    with st.container(horizontal=True, vertical_alignment="center", key="title"):
        st.subheader(title, anchor=False)
        if actions is not None:
            actions(link)
        _share_bar(link)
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
                _show_python(code)
    mark_controls_sent()


def _show_python(code: Code) -> None:
    fold = st.expander("Python for this page", key="python", on_change="rerun")
    if fold.open:
        fold.code(code if isinstance(code, str) else code(), language="python", wrap_lines=True)


def _share_bar(link: Link) -> None:
    """Show the Share and Present buttons."""
    key = "presenting" if link.presenting else None  # the style sheets look for it
    with st.container(horizontal=True, wrap=False, width="content", gap="xsmall", key=key):
        if not link.presenting:
            _share_menu(link)
        st.button(
            "Stop presenting" if link.presenting else "Present",
            icon=":material/close:" if link.presenting else ":material/present_to_all:",
            type="tertiary" if link.presenting else "secondary",
            key="present",
            on_click=lambda: link.set(present=not link.presenting),
        )


@st.fragment
def _share_menu(link: Link) -> None:
    menu = st.popover("Share", icon=":material/share:", key="share", on_change="rerun")
    if not menu.open:
        return
    with menu:
        st.markdown("This link reopens the page with these settings. It never holds an upload.")
        data = {"url": link.url, "name": link.name, "captions": image_captions()}
        component("share")(key="share_tools", data=data)
        if is_local(link.url):
            st.warning(
                "The link is to localhost, so it will not open on other people's computers "
                "unless they run tasksim too. To serve a class, start `tasksim --host 0.0.0.0` "
                "and open it by this computer's network address."
            )


def is_local(url: str) -> bool:
    """Return whether an address means whichever computer it is opened on."""
    host = urlsplit(url).hostname or "localhost"
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
