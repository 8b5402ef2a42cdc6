"""Figure 1: TS, ATS and ETS between every pair of some toy tasks."""

import streamlit as st

from tasksim.dashboard import figure1
from tasksim.dashboard.shared.link import Link
from tasksim.dashboard.shared.share import share_bar, show_python
from tasksim.dashboard.shared.ui import notes
from tasksim.dashboard.shared.web import add_style

add_style("toy")
link = Link("figure1", figure1.FIELDS)
settings = figure1.Settings.of(link)

with st.container(horizontal=True, vertical_alignment="center", key="title"):
    with st.container(gap=None):
        st.subheader("Figure 1: every pair, exact and estimated", anchor=False)
        st.markdown(
            "Rows are targets and columns are sources; the paper has them the other way round. "
            "Click an entry to explore it."
        )
    share_bar(link, "figure1")
if not link.presenting:
    figure1.controls(link)

if len(settings.tasks) < 2:
    st.info("Choose at least two distributions to compare.")
elif figure1.wanted(settings):
    result = figure1.compute(settings)
    figure1.samples(link, result)
    figure1.matrices(link, result)
    recovered = figure1.recover(settings, result)
    figure1.recovered_matrices(link, result, recovered)
    if not link.presenting:
        notes([*result.notes, *recovered.notes])
        show_python(settings.python)
