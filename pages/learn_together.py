"""Learn together: four multi-task methods, each beside its single-task baseline."""

from importlib import import_module

import streamlit as st

from tasksim.dashboard.learn_together import TABS, choose_study, open_link
from tasksim.dashboard.shared.link import controlled
from tasksim.dashboard.shared.ui import guard, header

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
        import_module(f"tasksim.dashboard.learn_together._{link['tab']}").show(study, link)
