"""The script that Streamlit runs for every page."""

import streamlit as st

from tasksim.dashboard import shell
from tasksim.dashboard._preload import wait_for_libraries
from tasksim.dashboard.shell import PAGES

st.set_page_config(layout="wide", page_icon=shell.asset("mark.svg"))
st.logo(shell.asset("mark.svg"), size="large")
shell.add_style("page", "streamlit")
current = st.navigation([shell.page(name) for name in PAGES], position="top")
st.set_page_config(page_title=f"{current.title} · tasksim")
wait_for_libraries()

with shell.turn(), shell.guard():
    current.run()
