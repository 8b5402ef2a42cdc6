"""What differs: the inputs, the class shares and the rule of the target and one source."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from tasksim import _reports, plots
from tasksim._base import InputError
from tasksim._differences import Differences, Finding
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.compare._parts import headline, table, warn
from tasksim.dashboard.compare._settings import Choices
from tasksim.dashboard.compare._work import Work


def show(work: Work, source: Task, choices: Choices) -> None:
    """Draw the tab."""
    found = work.differences(source).run()
    if found is None:
        return
    headline(found.headline)
    warn(work, found.further_warnings)
    first, *others = _reports.telling_figures(found)
    picture, answers = st.columns([5, 4], gap="medium")
    with picture:
        _figure(found, first)
    with answers:
        for question, finding in found.findings.items():
            st.markdown(f"{_badge(found, question)}  \n{shell.message(finding.sentence)}")
    if len(work.chosen.tasks) > 2:
        _every_source(work)
    for place, kind in zip(st.columns(2, gap="medium"), others, strict=False):
        with place:
            st.markdown(f"##### {plots.difference_title(found, kind)}", anchors=False)
            _figure(found, kind)
    if not work.link.presenting:
        fold = st.expander("The tests, and every column", key="compare_tests", on_change="rerun")
        if fold.open:
            with fold:
                table(_tests(found))
                table(
                    found.columns[["sentence"]]
                    .rename_axis("Column")
                    .rename(columns={"sentence": "Finding"})
                )
        shell.notes(found.notes)


def _badge(found: Differences, question: str) -> str:
    mark = " :orange-badge[different]" if found.findings[question].differs else ""
    return f"**{_reports.finding_title(found, question)}**{mark}"


def _figure(found: Differences, kind: str) -> None:
    question = {"columns": found.inputs, "shares": found.shares, "regions": found.rule}[kind]
    shell.chart(
        found.plot(kind=kind),
        f"compare_{kind}",
        alt=question.sentence,
        title=plots.difference_title(found, kind),
        tasks={"Target": found.target, "Source": found.source},
    )
    st.caption(shell.literal(plots.difference_caption(found, kind)))


def _tests(found: Differences) -> pd.DataFrame:
    def row(finding: Finding) -> tuple[str, str]:
        if finding.p_value is None or finding.size is None:
            return "–", "–"
        return f"{finding.size:.2f}", _reports.p_value_text(finding.p_value)

    rows = {
        _reports.finding_title(found, question): row(each)
        for question, each in found.findings.items()
    }
    return pd.DataFrame(rows, ["Size", "p-value"]).T.rename_axis("Question")


def _every_source(work: Work) -> None:
    """List what differs most in each of the other tasks, so that the odd one is easy to find."""
    st.markdown(f"##### Every source against {shell.literal(work.target.name)}", anchors=False)
    parts = {t.name: work.differences(t) for t in work.chosen.tasks if t is not work.target}
    label, button = "Looking at every source", "Look at every source"
    try:
        if not shell.run_all("compare_every", list(parts.values()), label=label, button=button):
            return
    except InputError as error:
        st.info(shell.message(error))
        return
    briefs = {name: part.get().brief or "no difference found" for name, part in parts.items()}
    table(pd.Series(briefs, name="What differs").rename_axis("Source").to_frame())
