"""The script that Streamlit runs for every page."""

import streamlit as st

from tasksim.dashboard._preload import wait_for_libraries
from tasksim.dashboard.shell.navigation import PAGES, page
from tasksim.dashboard.shell.turns import turn
from tasksim.dashboard.shell.visitors import note_visit
from tasksim.dashboard.shell.web import add_style, asset

st.set_page_config(layout="wide", page_icon=asset("mark.svg"))
st.logo(asset("mark.svg"), size="large")
add_style("page", "gallery", "toy")
note_visit()
current = st.navigation([page(name) for name in PAGES], position="top")
st.set_page_config(page_title=f"{current.title} · tasksim")
wait_for_libraries()

from tasksim.dashboard.shell.ui import guard  # noqa: E402  (needs the libraries loaded above)

with turn(), guard():
    current.run()
