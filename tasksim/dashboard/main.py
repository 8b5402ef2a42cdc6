"""The script that Streamlit runs for every page."""

import streamlit as st

from tasksim.dashboard._preload import wait_for_libraries
from tasksim.dashboard.shared.navigation import PAGES, page
from tasksim.dashboard.shared.turns import turn
from tasksim.dashboard.shared.visitors import note_visit
from tasksim.dashboard.shared.web import add_style, asset

st.set_page_config(layout="wide", page_icon=asset("mark.svg"))
st.logo(asset("mark.svg"), size="large")
add_style("page", "gallery", "toy")
note_visit()
current = st.navigation([page(name) for name in PAGES], position="top")
st.set_page_config(page_title=f"{current.title} · tasksim")
wait_for_libraries()

from tasksim.dashboard.shared.ui import guard  # noqa: E402  (needs the libraries loaded above)

with turn(), guard():
    current.run()
