"""Lessons: short live figures that teach task similarity, and challenges that test it."""

import streamlit as st

from tasksim.dashboard import lessons
from tasksim.dashboard.lessons import LESSONS
from tasksim.dashboard.shared.share import share_bar, show_python

link = lessons.open_link()
lesson = LESSONS[link["lesson"]]

if not link.presenting:
    with st.sidebar:
        lessons.controls(link, lesson)
    lessons.contents(link)

with st.container(horizontal=True, vertical_alignment="center", key="title"):
    st.subheader(lessons.heading(lesson, lesson.title), anchor=False)
    if link.presenting:
        lessons.neighbours(link)
    share_bar(link, f"lesson-{lesson.key}")

st.markdown(lesson.lead)
with st.container(key="lesson_body"):
    lesson.show(link)

if not link.presenting:
    st.markdown(f":material/touch_app: **Try this:** {lesson.try_this}")
    lessons.pads(link, lesson)
st.expander("The formula", key=f"formula.{lesson.key}").markdown(lesson.formula)
if not link.presenting:
    show_python(lambda: lesson.code(link))
