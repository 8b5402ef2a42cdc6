"""Learn together: four multi-task methods, each beside its single-task baseline."""

from importlib import import_module

import streamlit as st

from tasksim.dashboard._together._study import choose_study
from tasksim.dashboard._ui import guard, header

#: Titles are part of the page's address, so they never change.
TABS = {
    "Kernel learning": "_kernel",
    "Bayesian tuning": "_tuning",
    "Evolution": "_evolution",
    "Gradient bargaining": "_gradients",
}

title, choice = st.columns([2, 1], vertical_alignment="bottom")
study = None
with choice, guard():
    study = choose_study()
with title:
    question = "Do related tasks learn better together?"
    header("Learn together", f"{question} {study.describe()}" if study else question)

if study is not None:
    tabs = st.tabs(list(TABS), key="method", on_change="rerun", bind="query-params")
    for tab, module in zip(tabs, TABS.values(), strict=True):
        if tab.open:
            with tab, guard():
                import_module(f"tasksim.dashboard._together.{module}").show(study)
