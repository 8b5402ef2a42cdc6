"""What differs: the inputs, the class shares and the rule of the target and one source."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from tasksim import _reports, plots
from tasksim._differences import Differences
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.compare._parts import Answer, fold, table
from tasksim.dashboard.compare._settings import Choices
from tasksim.dashboard.compare._work import Work

_HEIGHT = 340


def show(work: Work, source: Task, choices: Choices, answer: Answer) -> None:
    """Draw the tab."""
    found = work.differences(source).run()
    if found is None:
        return
    answer.say(found.headline)
    answer.warnings = list(found.further_warnings)  # those of other tasks do not bear on this pair
    answer.notes += found.notes
    _picture(found)
    if work.link.presenting:
        return
    fold("The tests, and every column", "tests", lambda: _tests(found))
    if len(work.chosen.tasks) > 2:
        fold(f"Every source against {work.target.name}", "every_fold", lambda: _every_source(work))


def _picture(found: Differences) -> None:
    """Draw the most telling figure, and offer the others and every column's effect."""
    views: dict[str, tuple[str, str | None]]
    views = {plots.difference_title(found, kind): (kind, None) for kind in found.figures}
    views |= {f"The effect of {column}": ("effects", column) for column in found.curves}
    picture = st.container()
    caption, choice = st.columns([3, 1], vertical_alignment="center")
    key = f"compare_view_{hash((found.target, found.source, *views))}"
    title = next(iter(views))
    if len(views) > 1:
        title = choice.selectbox("Picture", list(views), key=key, label_visibility="collapsed")
    kind, column = views[title]
    alt = found.headline if column is None else str(found.effects.loc[column, "sentence"])
    tasks = {"Target": found.target, "Source": found.source}
    figure = found.plot(kind=kind, column=column).update_layout(height=_HEIGHT)
    with picture:
        shell.chart(figure, f"compare_{kind}", alt=alt, title=title, tasks=tasks)
    caption.caption(shell.literal(plots.difference_caption(found, kind)))


def _tests(found: Differences) -> None:
    for question, finding in found.findings.items():
        title = f"**{_reports.finding_title(found, question)}: {finding.verdict}.**"
        st.markdown(
            f"{title} {shell.message(finding.sentence)} {_reports.size_and_p_value(finding)}"
        )
    table(_reports.column_findings(found))


def _every_source(work: Work) -> None:
    """List what differs most in each of the other tasks, so that the odd one is easy to find."""
    parts = {t.name: work.differences(t) for t in work.chosen.tasks if t is not work.target}
    label, button = "Looking at every source", "Look at every source"
    if not shell.run_all("compare_every", list(parts.values()), label=label, button=button):
        return
    briefs = {name: part.get().brief or "no difference found" for name, part in parts.items()}
    table(pd.Series(briefs, name="What differs").rename_axis("Source").to_frame())
