"""Will it help: the recommendation and the errors to expect. Its reasons are one click away."""

from __future__ import annotations

import streamlit as st

from tasksim import _reports, plots
from tasksim._base import count, to_csv
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.compare._parts import Answer, fold, table
from tasksim.dashboard.compare._settings import Choices, pick_task
from tasksim.dashboard.compare._work import Work
from tasksim.transfer import Comparison


def compared(work: Work, answer: Answer) -> Comparison | None:
    """Return the comparison, or None while it waits for its button under a question."""
    comparison = work.comparison()
    if not comparison.ready:
        sources = work.sources
        who = sources[0].name if len(sources) == 1 else f"the {count(len(sources), 'other task')}"
        answer.say(f"Will {who} help to learn {work.target.name}?")
    result = comparison.run()
    if result is not None:
        answer.warn(result.warnings)
    return result


def show(work: Work, source: Task, choices: Choices, answer: Answer) -> None:
    """Draw the tab."""
    result = compared(work, answer)
    if result is None:
        return
    answer.say(result.headline)
    answer.notes += result.notes
    title, tasks = "The error to expect", {"Target": work.target.name}
    shell.chart(result.plot(), "compare_help_errors", alt=result.headline, title=title, tasks=tasks)
    st.caption(_reports.errors_caption(result))
    if work.link.presenting:
        return
    fold("How sure this is, and each source", "fold_sources", lambda: _sources(result))
    if result.measured:
        fold("Beside plain models", "fold_baselines", lambda: _baselines(work, result))
        fold("With fewer target rows", "fold_curve", lambda: _curve(work, result))
        title = f"{work.target.name} in the cells of a source"
        fold(title, "fold_cells", lambda: _explain(work, result, source, choices))


def _sources(result: Comparison) -> None:
    st.markdown(shell.literal(result.advice))
    table(_reports.ranking(result))
    if result.measured:
        st.caption(f"{_reports.RANKING} {_reports.SCORES}")
        table(_reports.other_scores(result))
    shell.downloads({"All numbers (CSV)": ("comparison.csv", lambda: to_csv(result.to_frame()))})


def _baselines(work: Work, result: Comparison) -> None:
    measured = work.with_baselines(result).run()
    if measured is not None:
        st.markdown(shell.literal(_reports.against_baselines(measured)))
        table(_reports.baseline_table(measured))


def _curve(work: Work, result: Comparison) -> None:
    curve = work.curve(result).run()
    if curve is not None:
        figure = plots.learning_curves(result, curve, _reports.curve_sources(result))
        alt = f"The {result.error_name} alone and with the sources, by the number of target rows."
        tasks = {"Target": work.target.name}
        shell.chart(figure, "compare_curve", alt=alt, title="The learning curve", tasks=tasks)
        st.caption(_reports.CURVE)


def _explain(work: Work, result: Comparison, source: Task, choices: Choices) -> None:
    if len(work.chosen.tasks) > 2:
        pick_task(choices, "source", work.target.name, source.name)
    explanation = work.explanation(result, source.name).run()
    if explanation is None:
        return
    st.markdown(
        shell.literal(f"{_reports.cells_caption(explanation)} {_reports.reach(explanation)}")
    )
    words, picture = st.columns([3, 2], gap="medium")
    with words:
        table(_reports.largest_cells(explanation))
    with picture:
        alt = "The target's rows in each of the cells that the table beside it lists."
        title = f"{work.target.name} in the cells of {source.name}"
        shell.chart(explanation.plot(), "compare_why", alt=alt, title=title)
