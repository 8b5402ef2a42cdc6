"""The Compare page, from the uploads to the downloads."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.compare import _views as views
from tasksim.dashboard.compare._recovered import show_recovered
from tasksim.dashboard.compare._settings import TABS, choose_target
from tasksim.dashboard.compare._work import FollowUps, comparison
from tasksim.dashboard.shared import ui
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.controls import lazy_tabs
from tasksim.dashboard.shared.link import Link
from tasksim.dashboard.shared.uploads import choose_tasks
from tasksim.transfer import comparison_script


def show(link: Link) -> Code | None:
    """Draw the upload panel, and the comparison once there is one."""
    chosen = choose_tasks()
    if chosen is None:
        return None
    picker, answer = st.columns([1, 3], gap="medium")
    with picker:
        settings = choose_target(link, chosen)
    work = comparison(chosen, settings)
    with answer:
        invitation = st.empty()
        if not work.ready:
            others = len(chosen.tasks) - 1
            sources = f"each of the {others} other tasks" if others > 1 else "the other task"
            invitation.markdown(
                f"Find out whether {sources} helps **{ui.literal(settings.target)}**."
            )
        if (result := work.run()) is None:
            return None
        with invitation.container():
            views.verdict(result)
    views.intervals(result)
    ui.notes(result.notes)

    follow_ups = FollowUps(result, work)
    code = comparison_script(result, chosen.code, settings.rule)
    tabs = st.container()  # filled after the cheap numbers below it, as a tab can take seconds
    report = views.numbers(result)
    with tabs, lazy_tabs(TABS, link) as tab:
        if tab == "pairs":
            views.all_pairs(follow_ups)
        elif tab == "why":
            views.why(follow_ups)
        elif tab == "predict":
            views.predict(follow_ups, chosen.tasks)
        elif (recovered := follow_ups.recovered().run()) is not None:
            show_recovered(recovered)
    with report:
        views.report(follow_ups, code)
    return code
