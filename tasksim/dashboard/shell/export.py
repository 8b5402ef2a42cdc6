"""Taking a page elsewhere: its link, its figures as images, its files and presentation mode."""

from __future__ import annotations

import ipaddress
import mimetypes
from collections.abc import Callable, Mapping
from urllib.parse import urlsplit

import streamlit as st

from tasksim.dashboard.shell.charts import image_captions
from tasksim.dashboard.shell.link import Link
from tasksim.dashboard.shell.web import add_style, component


def share_bar(link: Link) -> None:
    """Show the Share and Present buttons."""
    with st.container(horizontal=True, wrap=False, width="content", gap="xsmall"):
        if link.presenting:
            add_style("present")
        else:
            _share_menu(link)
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


def downloads(files: Mapping[str, tuple[str, Callable[[], str | bytes]]]) -> None:
    """Show a row of download buttons. Each label maps to a file name and what writes the file.

    The writing happens on a click, outside the page's run, so it should only format results
    that are finished.
    """
    with st.container(horizontal=True):
        for label, (name, write) in files.items():
            st.download_button(
                label,
                write,
                name,
                mimetypes.guess_type(name)[0],
                key=f"download.{name}",
                on_click="ignore",
                icon=":material/download:",
            )
