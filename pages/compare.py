"""Compare: which source will help my task?"""

import streamlit as st

from tasksim.dashboard import _ui
from tasksim.dashboard._compare import _views
from tasksim.dashboard._compare._state import answer, ask
from tasksim.dashboard._recovered import recovered_panel
from tasksim.dashboard._uploads import choose_tasks, in_page_words

_ui.header("Compare", "Which of your other labelled tables will help to learn this one?")

choice = choose_tasks()
if choice is None:
    st.stop()

controls, results = st.columns([1, 3], gap="medium")
with controls:
    question = ask(choice)
with results:
    dossier = answer(choice, question)
    if dossier is None:
        st.stop()
    _views.verdict(dossier.result)
with controls:
    _ui.notes(map(in_page_words, dossier.result.notes))

tabs = ["All pairs", "Why", "Recovered TS and ATS", "Predict new rows"]
pairs, why, recovered, predict = st.tabs(tabs, key="compare_tab", on_change="rerun")
_views.numbers(dossier, dossier.code(choice.code, question.rule))
if pairs.open:
    with pairs:
        _views.all_pairs(dossier)
if why.open:
    with why:
        _views.why(dossier)
if recovered.open:
    with recovered:
        target, *sources = dossier.study.tasks
        recovered_panel(target, sources, seed=question.seed, key=repr(question))
if predict.open:
    with predict, _ui.guard():
        _views.predict(dossier, choice.tasks)
