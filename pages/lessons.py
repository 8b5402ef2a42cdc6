"""Lessons: short live figures that teach task similarity, and challenges that test it."""

import streamlit as st

from tasksim.dashboard._lessons import LESSONS, _page
from tasksim.dashboard._share import share_bar, show_python

link = _page.open_link()
lesson = LESSONS[link["lesson"]]

if not link.presenting:
    with st.sidebar:
        _page.controls(link, lesson)
    _page.contents(link)

with st.container(horizontal=True, vertical_alignment="center", key="title"):
    st.subheader(_page.heading(lesson, lesson.title), anchor=False)
    if link.presenting:
        _page.neighbours(link)
    share_bar(link, f"lesson-{lesson.key}")

st.markdown(lesson.lead)
with st.container(key="lesson_body"):
    lesson.show(link)

if not link.presenting:
    st.markdown(f":material/touch_app: **Try this:** {lesson.try_this}")
    _page.pads(link, lesson)
st.expander("The formula", key=f"formula.{lesson.key}").markdown(lesson.formula)
if not link.presenting:
    show_python(lambda: lesson.code(link))
