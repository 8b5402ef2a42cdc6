"""The Compare page: the files, the pair of tasks, a tab for each question, and the report."""

from __future__ import annotations

from functools import partial

import streamlit as st

from tasksim._base import distinct_notes
from tasksim.dashboard import shell
from tasksim.dashboard.compare import _alike, _differs, _help, _predict
from tasksim.dashboard.compare._downloads import offer_report
from tasksim.dashboard.compare._parts import Answer
from tasksim.dashboard.compare._script import script
from tasksim.dashboard.compare._settings import TABS, Choices, choose_pair, tab_controls
from tasksim.dashboard.compare._work import Work
from tasksim.dashboard.shell import Code, Link
from tasksim.dashboard.uploads import FORMATS_HELP, choose_tasks, show_warnings, uploads_were_lost

_VIEWS = {"alike": _alike, "differs": _differs, "help": _help, "predict": _predict}
_INVITATION = "Bring two or more tables, or one with a task column."
_STORIES = {
    "clinics": "**a generated example**: Alder is a small clinic. Birch and Cedar are "
    "like it, Elm has older patients, and Maple changed its drug.",
    "digits": "**an example**: 100 handwritten digits labelled odd or even, and three "
    "larger sets of other images with other labels.",
}
_LOST = (
    "This address was made with uploaded files, which a link or a reload does not keep. Upload "
    "them again; until then, these are example tasks."
)


def show(link: Link) -> Code | None:
    """Draw the page, and return the Python for its open tab."""
    shell.add_style("compare")
    story = partial(_introduce_example, link)
    chosen = choose_tasks(
        link["example"], unlabelled=True, presenting=link.presenting, beside=story
    )
    if chosen is None:
        return None
    choices = Choices(link, chosen)
    with st.container(gap="xsmall", key="compare_answers"):
        target, source = choose_pair(choices)
        work = Work(chosen, target, link)
        if not link.presenting:
            with st.sidebar:
                tab_controls(choices, target)
        with shell.lazy_tabs(TABS, link) as tab:
            answer = Answer(chosen.tasks.warnings)
            with shell.guard():
                _VIEWS[tab].show(work, source, choices, answer)
            warnings = distinct_notes(answer.warnings)
            with answer.top:
                show_warnings(warnings, presenting=link.presenting)
            if not link.presenting:
                shell.notes(distinct_notes([*warnings, *answer.notes])[len(warnings) :])
    if not link.presenting and work.sources:
        offer_report(work, source, choices)
    return partial(script, work, source, choices, [link["tab"]])


def _introduce_example(link: Link) -> None:
    if uploads_were_lost(link):
        st.info(_LOST)
    elif link.presenting:
        st.caption(f"This is {_STORIES[link['example']]}")
    else:
        st.caption(f"{_INVITATION} Until then, {_STORIES[link['example']]}", help=FORMATS_HELP)
