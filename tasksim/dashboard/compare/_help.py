"""Will it help: the recommendation, beside plain models, with its reasons."""

from __future__ import annotations

import streamlit as st

from tasksim import _reports, plots
from tasksim._base import count, to_csv
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.compare._parts import headline, table, warn
from tasksim.dashboard.compare._settings import Choices
from tasksim.dashboard.compare._work import Work
from tasksim.transfer import Comparison


def compared(work: Work) -> Comparison | None:
    """Return the comparison, or None while it waits for its button under a question."""
    comparison, question = work.comparison(), st.empty()
    if not comparison.ready:
        sources = work.sources
        who = sources[0].name if len(sources) == 1 else f"the {count(len(sources), 'other task')}"
        with question:
            headline(f"Will {who} help to learn {work.target.name}?")
    result = comparison.run()
    if result is not None:
        question.empty()
    return result


def show(work: Work, source: Task, choices: Choices) -> None:
    """Draw the tab. All that the comparison holds comes first, and further work fills in after."""
    result = compared(work)
    if result is None:
        return
    headline(result.headline)
    warn(work, result.warnings)
    st.markdown(shell.literal(result.advice))
    errors, baselines = st.columns(2, gap="medium")
    with errors:
        _figure(result, "errors", result.headline, "The error to expect")
        st.caption(_reports.errors_caption(result))
    st.markdown("##### Each source", anchors=False)
    table(_reports.ranking(result))
    if not result.measured:
        shell.notes(result.notes)
        return

    curve, similarity = st.columns(2, gap="medium")
    with similarity:
        caption = _reports.similarity_caption(result.self_similarity, work.target.name)
        _figure(result, "similarity", caption, "Similarity, corrected for chance")
        st.caption(shell.literal(caption))
    why, folds = st.container(), st.container()
    with baselines, shell.guard():
        measured = work.with_baselines(result).run()
        if measured is not None:
            sentence = _reports.against_baselines(measured)
            _figure(measured, "baselines", sentence, "Beside plain models")
            st.caption(shell.literal(sentence))
    if not work.link.presenting:
        with folds:
            _details(result, measured)
    with curve, shell.guard():
        _curve(work, result)
    if source in work.sources:
        with why, shell.guard():
            _explain(work, result, source.name)


def _figure(result: Comparison, kind: str, alt: str, title: str) -> None:
    figure, tasks = result.plot(kind=kind), {"Target": result.tasks[0].name}
    shell.chart(figure, f"compare_help_{kind}", alt=alt, title=title, tasks=tasks)


def _curve(work: Work, result: Comparison) -> None:
    curve = work.curve(result).run()
    if curve is None:
        return
    first = curve.iloc[0]
    alone, helped = (result.format_error(first[key]) for key in ("error_alone", "error_with"))
    shell.chart(
        plots.learning_curves(result, curve, _reports.curve_sources(result)),
        "compare_curve",
        alt=f"A learning curve. With {curve.index[0]:,} target rows, the {result.error_name} is "
        f"{alone} alone and {helped} with the sources.",
        title="The learning curve",
        tasks={"Target": work.target.name},
    )
    st.caption(_reports.CURVE)


def _explain(work: Work, result: Comparison, source: str) -> None:
    title = f"Why: {work.target.name} in the cells of {source}, over all columns"
    st.markdown(f"##### {shell.literal(title)}", anchors=False)
    explanation = work.explanation(result, source).run()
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
        shell.chart(explanation.plot(), "compare_why", alt=alt, title=title)


def _details(result: Comparison, measured: Comparison | None) -> None:
    title = "What the columns mean, and more scores"
    fold = st.expander(title, key="compare_scores", on_change="rerun")
    if fold.open:
        with fold:
            meanings = _reports.column_meanings(result).items()
            st.markdown("\n".join(f"- **{name}**: {meaning}" for name, meaning in meanings))
            if measured is not None:
                table(_reports.baseline_table(measured))
            st.caption(f"{_reports.SCORES} {_reports.ETS_CAPTION}")
            table(_reports.other_scores(result))
            shell.downloads(
                {"All numbers (CSV)": ("comparison.csv", lambda: to_csv(result.to_frame()))}
            )
    shell.notes(result.notes)
