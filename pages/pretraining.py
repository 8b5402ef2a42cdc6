"""Figure 2: choosing a pretrained model."""

import streamlit as st

from tasksim.dashboard.pretraining import show_miniature, show_recorded, show_uploaded
from tasksim.dashboard.shared.ui import guard, header

header("Pre-training", "Can ETS tell which pretrained network will serve a new task best?")
tabs = st.tabs(
    ["Figure 2, recorded", "Live miniature", "Your run"], key="pretraining_tab", on_change="rerun"
)
for tab, show in zip(tabs, (show_recorded, show_miniature, show_uploaded), strict=True):
    if tab.open:
        with tab, guard():
            show()
