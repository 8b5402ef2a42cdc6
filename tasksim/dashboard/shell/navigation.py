"""The seven pages."""

from __future__ import annotations

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from tasksim._base import APP_ROOT

#: Script name to title. The names are the pages' addresses, so they never change.
PAGES = {
    "explore": "Explore",
    "lessons": "Lessons",
    "figure1": "Figure 1",
    "compare": "Compare",
    "languages": "Languages",
    "pretraining": "Pre-training",
    "learn_together": "Learn together",
}
#: The page at the root of the site.
HOME = "explore"


def page(name: str) -> StreamlitPage:
    """Return a page, for ``st.navigation``, ``st.page_link`` or ``st.switch_page``."""
    return st.Page(APP_ROOT / "pages" / f"{name}.py", title=PAGES[name], default=name == HOME)
