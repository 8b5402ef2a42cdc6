"""Figure 3, and the same analysis for any classes."""

import streamlit as st

from tasksim.dashboard.languages import show_classes, show_languages
from tasksim.dashboard.shared.ui import guard, header

header(
    "Languages",
    "Does learning to spot one language help to spot another? It should, for relatives.",
)
tabs = st.tabs(["Figure 3", "Your own classes"], key="languages_tab", on_change="rerun")
for tab, show in zip(tabs, (show_languages, show_classes), strict=True):
    if tab.open:
        with tab, guard():
            show()
