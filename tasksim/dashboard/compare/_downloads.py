"""The report and the JSON. Their parts are computed first, so that a download only formats."""

from __future__ import annotations

from functools import partial

import streamlit as st

from tasksim._base import to_json
from tasksim._reports import ReportParts, contrasts, render_report, unless_refused
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.compare._alike import chosen_columns
from tasksim.dashboard.compare._script import report_script
from tasksim.dashboard.compare._settings import Choices
from tasksim.dashboard.compare._work import Work
from tasksim.dashboard.shell import Computation
from tasksim.transfer import Comparison, comparison_fields


def offer_report(work: Work, source: Task, choices: Choices) -> None:
    """Show a button that prepares the report from what the tabs computed, and then its files."""
    source = source if source in work.sources else work.sources[0]
    columns = chosen_columns(work, source, choices)
    key = work.comparison().key, source.name, columns, work.recovered().ready
    # It starts other computations, which show their own progress, so it has no cost of its own.
    report = Computation(
        "compare_report", key, lambda _: _prepare(work, source, columns), label="", keep=1
    )
    slot = st.empty()
    if not report.ready:
        with slot.container(horizontal=True, vertical_alignment="center"):
            if not st.button("Prepare the report", "compare_report_start"):
                st.caption("One HTML file with the answers of all the tabs, and the same as JSON.")
                return
        with slot.container(), shell.guard():
            st.button("Cancel", "compare_report_cancel")  # any click ends this run
            report.get()
        if not report.ready:
            return
    result, parts = report.get()
    code = report_script(work)
    with slot.container():
        shell.downloads(
            {
                "Report (HTML)": ("comparison.html", partial(render_report, result, parts, code)),
                "JSON": (
                    "comparison.json",
                    lambda: to_json(comparison_fields(result, parts.recovered)),
                ),
            }
        )


def _prepare(
    work: Work, source: Task, columns: tuple[str, str] | None
) -> tuple[Comparison, ReportParts]:
    result = work.with_baselines(work.comparison().run_now()).run_now()
    omissions: list[str] = []
    attempt, several = partial(unless_refused, omissions), len(work.chosen.learnable) > 1
    found = {
        name: attempt(work.differences(work.chosen.tasks.named(name)).run_now)
        for name in contrasts(result, source.name)
    }
    recovered = work.recovered()
    return result, ReportParts(
        source.name,
        attempt(work.similarity().run_now) if several else None,
        attempt(work.ets().run_now) if several else None,
        attempt(work.plane(source, columns).run_now),
        {name: part for name, part in found.items() if part is not None},
        work.explanation(result, source.name).run_now() if result.measured else None,
        work.curve(result).run_now() if result.measured else None,
        recovered.get() if recovered.ready else None,
        tuple(omissions),
    )
