"""The report and the JSON. Their parts are computed first, so that a download only formats."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import streamlit as st

from tasksim._base import to_json
from tasksim._reports import render_report, report_fields
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.compare._alike import chosen_columns
from tasksim.dashboard.compare._predict import chosen_sources
from tasksim.dashboard.compare._script import script
from tasksim.dashboard.compare._settings import TABS, Choices
from tasksim.dashboard.compare._work import Work


def offer_report(work: Work, source: Task, choices: Choices) -> None:
    """Show a button that prepares the report for the page's choices, and then its files."""
    source = source if source in work.sources else work.sources[0]
    shown = source.name, chosen_columns(work, source, choices), chosen_sources(work, choices)
    asked = work.comparison().key, shown
    slot = st.empty()
    if choices.get("report") != asked:
        with slot.container(horizontal=True, vertical_alignment="center"):
            ask = partial(choices.set, report=asked)
            st.button("Prepare the report", "compare_report_start", on_click=ask)
            st.caption("How alike, what differs and what helps, as one HTML file or as JSON.")
        return
    with slot.container():
        st.button("Cancel", "compare_report_cancel", on_click=lambda: choices.set(report=None))
        result = work.with_baselines(work.comparison().run_now()).run_now()
        parts = work.report(result, *shown).run_now()
    if work.recovered().ready:
        parts = replace(parts, recovered=work.recovered().get())
    code = script(work, source, choices, TABS)
    with slot.container():
        shell.downloads(
            {
                "Report (HTML)": ("comparison.html", partial(render_report, result, parts, code)),
                "JSON": ("comparison.json", lambda: to_json(report_fields(result, parts))),
            }
        )
