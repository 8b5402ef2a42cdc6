"""Learn together: four multi-task methods, each beside its single-task baseline."""

from importlib import import_module

import streamlit as st

from tasksim.dashboard._link import controlled
from tasksim.dashboard._together._settings import TABS, open_link
from tasksim.dashboard._together._study import choose_study
from tasksim.dashboard._ui import guard, header

link = open_link()
title, choice = st.columns([5, 3], vertical_alignment="bottom")
study = None
with choice, guard():
    study = choose_study(link)
with title:
    question = "Do related tasks learn better together?"
    header("Learn together", f"{question} {study.describe()}" if study else question)

if study is not None:
    keys = {title: key for key, title in TABS.items()}
    bound = controlled("tab", TABS[link["tab"]], lambda title: link.set(tab=keys[title]))
    tabs = dict(zip(TABS, st.tabs(list(keys), **bound), strict=True))
    with tabs[link["tab"]], guard():
        import_module(f"tasksim.dashboard._together._{link['tab']}").show(study, link)
