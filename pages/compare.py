"""Compare: which source will help my task?"""

import streamlit as st

from tasksim.dashboard import compare
from tasksim.dashboard.compare import answer, ask, recovered_panel
from tasksim.dashboard.shared import ui
from tasksim.dashboard.shared.uploads import choose_tasks, in_page_words

ui.header("Compare", "Which of your other labelled tables will help to learn this one?")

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
    compare.verdict(dossier.result)
with controls:
    ui.notes(map(in_page_words, dossier.result.notes))

tabs = ["All pairs", "Why", "Recovered TS and ATS", "Predict new rows"]
pairs, why, recovered, predict = st.tabs(tabs, key="compare_tab", on_change="rerun")
compare.numbers(dossier, dossier.code(choice.code, question.rule))
if pairs.open:
    with pairs:
        compare.all_pairs(dossier)
if why.open:
    with why:
        compare.why(dossier)
if recovered.open:
    with recovered:
        target, *sources = dossier.study.tasks
        recovered_panel(target, sources, seed=question.seed, key=repr(question))
if predict.open:
    with predict, ui.guard():
        compare.predict(dossier, choice.tasks)
