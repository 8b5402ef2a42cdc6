"""Taking a page elsewhere: its link, its figures as images, presentation mode and its Python."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable
from urllib.parse import urlsplit

import streamlit as st

from tasksim.dashboard.shared.link import Link
from tasksim.dashboard.shared.web import add_style, component


def share_bar(link: Link, name: str) -> None:
    """Show the Share and Present buttons. Saved images are called ``name``."""
    with st.container(horizontal=True, wrap=False, width="content"):
        if link.presenting:
            add_style("present")
        else:
            share_menu(link, name)
        st.button(
            "Stop presenting" if link.presenting else "Present",
            icon=":material/close:" if link.presenting else ":material/present_to_all:",
            type="tertiary" if link.presenting else "secondary",
            key="present",
            on_click=lambda: link.set(present=not link.presenting),
        )


def type_size(link: Link) -> int:
    """Return the size of the type in figures, which style sheets cannot enlarge."""
    return 20 if link.presenting else 14


@st.fragment
def share_menu(link: Link, name: str) -> None:
    """Show the Share button alone."""
    menu = st.popover("Share", icon=":material/share:", key="share", on_change="rerun")
    if not menu.open:
        return
    with menu:
        st.markdown("This link reopens the page exactly as you see it.")
        component("share")(key="share_tools", data={"url": link.url, "name": name})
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


def show_python(code: str | Callable[[], str]) -> None:
    """Fold away the Python that reproduces the page; it is written only when unfolded."""
    fold = st.expander("Python for this page", key="python", on_change="rerun")
    if fold.open:
        fold.code(code if isinstance(code, str) else code(), language="python", wrap_lines=True)
