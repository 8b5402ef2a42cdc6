"""Explore: two toy tasks, their cells, and how similar they are."""

import streamlit as st

from tasksim.dashboard import explore
from tasksim.dashboard.explore import chosen_pair, controls, open_link, swap_button
from tasksim.dashboard.shared.share import share_bar, show_python
from tasksim.dashboard.shared.toys.drawing import drawing_pad
from tasksim.dashboard.shared.ui import literal
from tasksim.dashboard.shared.web import add_style

add_style("toy")
link = open_link()
pair = chosen_pair(link)
drawn = [role for role in ("target", "source") if link[role].drawn and not link.presenting]

with st.spinner("Measuring"):
    explore.prepare(link, pair)

if not link.presenting:
    with st.sidebar:
        controls(link)

with st.container(horizontal=True, vertical_alignment="center", key="title"):
    target, source = literal(link["target"].title), literal(link["source"].title)
    st.subheader(
        f"How well do the cells of :primary[{source}] fit :primary[{target}]?", anchor=False
    )
    if not link.presenting:
        swap_button(link)
    share_bar(link, "explore")

if link.presenting:  # the numbers move aside, to leave the pictures the whole height
    explore.verdict(pair)
    numbers, pictures = st.columns([1, 4])
else:
    st.container(key="narrow_hint").caption("The controls are behind » at the top left.")
    numbers, pictures = st.container(), st.container()

with numbers:
    explore.headline(link, pair)
    if not link.presenting:
        explore.verdict(pair)

with pictures, st.container(key="pictures"):
    if drawn:
        *pads, last = st.columns(len(drawn) + 1)
        for role, column in zip(drawn, pads, strict=True):
            with column:
                drawing_pad(link, role)
        with last:
            explore.overlay(link, pair)
        explore.partitions(link, pair)
    else:
        left, right = st.columns([3, 4] if link["recovered"] else 2)
        with left:
            explore.overlay(link, pair)
        with right:
            explore.partitions(link, pair)

if not link.presenting:
    explore.details(pair)
    show_python(lambda: pair.python(link["recovered"]))
