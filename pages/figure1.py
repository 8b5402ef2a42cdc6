"""Figure 1: TS, ATS and ETS between every pair of some toy tasks."""

import streamlit as st

from tasksim.dashboard import _figure1 as parts
from tasksim.dashboard._link import Link
from tasksim.dashboard._share import share_bar, show_python
from tasksim.dashboard._ui import notes
from tasksim.dashboard._web import add_style

add_style("toy")
link = Link("figure1", parts.FIELDS)
settings = parts.Settings.of(link)

with st.container(horizontal=True, vertical_alignment="center", key="title"):
    with st.container(gap=None):
        st.subheader("Figure 1: every pair, exact and estimated", anchor=False)
        st.markdown(
            "Rows are targets and columns are sources; the paper has them the other way round. "
            "Click an entry to explore it."
        )
    share_bar(link, "figure1")
if not link.presenting:
    parts.controls(link)

if len(settings.tasks) < 2:
    st.info("Choose at least two distributions to compare.")
elif parts.wanted(settings):
    result = parts.compute(settings)
    parts.samples(link, result)
    parts.matrices(link, result)
    recovered = parts.recover(settings, result)
    parts.recovered_matrices(link, result, recovered)
    if not link.presenting:
        notes([*result.notes, *recovered.notes])
        show_python(settings.python)
